"""Other ways to build ranktrace, and other MPIs. Each takes minutes: `make test-builds`."""

import os
import re
import shutil

import pytest
from harness import BUILD, ROOT, mpirun, run
from installed import as_user, build_example, check_main_job, open_folder

JOBS = len(os.sched_getaffinity(0))
LONG = 1800


@pytest.fixture
def folder():
    with open_folder() as path:
        yield path


@pytest.mark.parametrize("family, other, lacking", [("openmpi", "mpich", "the MPICH family"),
                                                    ("mpich", "openmpi", "Open MPI")])
def test_a_build_from_git_with_one_mpi_and_no_otf2_works_and_says_what_it_lacks(
        folder, family, other, lacking):
    run("git", "clone", "--bare", "--no-hardlinks", ROOT, folder / "ranktrace.git")
    if os.geteuid() == 0:
        run("chown", "-R", "nobody", folder / "ranktrace.git")
    as_user(folder, "git", "clone", f"file://{folder}/ranktrace.git", "source")
    as_user(folder, "cmake", "-S", "source", "-B", "build", "-DCMAKE_BUILD_TYPE=Debug",
            f"-DRANKTRACE_MPICC=mpicc.{family}", "-DRANKTRACE_OTF2=OFF")
    as_user(folder, "cmake", "--build", "build", "-j", JOBS, timeout=LONG)
    as_user(folder, "cmake", "--install", "build", "--prefix", "first")
    for used in ("source", "build"):
        shutil.rmtree(folder / used)
    prefix = (folder / "first").rename(folder / "moved")
    check_main_job(prefix, folder, family)
    tool = prefix / "bin" / "ranktrace"
    assert re.findall(r"lacks: (.*)", as_user(folder, tool, "--version").stdout) == [
        lacking, "OTF2"]
    assert "without the OTF2 library" in as_user(
        folder, tool, "export", "run.rtrace", "--format", "otf2", "-o", "out", status=1).stderr
    assert "-DRANKTRACE_MPICC" in as_user(folder, tool, "doctor", "--", *mpirun(2, family)).stdout
    assert "unknown to this build" in as_user(
        folder, tool, "record", "--", *mpirun(4, other), build_example(folder, other)).stderr


@pytest.mark.skipif(not shutil.which("micromamba"), reason="micromamba is not in PATH")
@pytest.mark.parametrize("package", ["openmpi>=5", "mpich"])
def test_this_build_records_programs_of_conda_forge(folder, package):
    conda = folder / "conda"
    run("micromamba", "create", "-q", "-y", "--always-copy", "-p", conda, "-c", "conda-forge",
        package, timeout=LONG)
    run("cmake", "--install", BUILD, "--prefix", folder / "prefix")
    run("cc", "-g", ROOT / "examples" / "imbalance.c", f"-I{conda}/include", f"-L{conda}/lib",
        f"-Wl,-rpath,{conda}/lib", "-lmpi", "-o", folder / "imbalance")
    launcher = [conda / "bin" / "mpirun", "-n", 4,
                *(["--map-by", ":oversubscribe"] if "openmpi" in package else [])]
    check_main_job(folder / "prefix", folder,
                   launch=["env", "-u", "OMPI_MCA_btl", *launcher, folder / "imbalance"])
