"""Builds for AArch64 against Debian's arm64 libraries, and records jobs under QEMU.

It takes minutes, so it is part of `make test-builds`.
"""

import json
import os
import platform
import shutil
from pathlib import Path

import pytest
from harness import ROOT, mpirun, run
from recording import RANKS, Recording, recorded

pytestmark = pytest.mark.skipif(platform.machine() == "aarch64", reason="`make test` covers it")

LIBRARIES = """libzstd-dev libxxhash-dev libdw-dev libjansson-dev zlib1g-dev libexpat1-dev
               libmicrohttpd-dev libotf2-trace-dev libmpich12""".split()
TRIPLET = "aarch64-linux-gnu"
REGISTRY = "/proc/sys/fs/binfmt_misc"
LONG = 1800


def unpack_libraries(folder):
    """The machine's own packages and their lists stay as they are."""
    for name in ("lists/partial", "archives/partial", "root"):
        (folder / name).mkdir(parents=True)
    (folder / "status").touch()
    apt = ["apt-get", "-qq", *(f"-o{setting}" for setting in (
        "APT::Architecture=arm64", "APT::Architectures=arm64", f"Dir::State={folder}",
        f"Dir::State::status={folder}/status", f"Dir::Cache={folder}"))]
    run(*apt, "update", timeout=LONG)
    run(*apt, "install", "--download-only", "--no-install-recommends", *LIBRARIES, timeout=LONG)
    root = folder / "root"
    for package in folder.glob("archives/*.deb"):
        run("dpkg", "--extract", package, root)
    for link in filter(Path.is_symlink, list(root.rglob("*"))):
        if (target := os.readlink(link)).startswith("/"):
            link.unlink()
            link.symlink_to(f"{root}{target}")
    return root


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.root = unpack_libraries(folder)
        self.tool = folder / "build" / "bin" / "ranktrace"
        libraries = [self.root / place / TRIPLET for place in ("lib", "usr/lib")]
        flags = f"--sysroot={self.root} -Wl,-rpath-link,{libraries[0]}:{libraries[1]}"
        # MPICH's header is the same for both machines.
        headers = next(word for word in run("mpicc.mpich", "-show").stdout.split()
                       if word.startswith("-I"))
        self.mpicc = folder / "mpicc"
        self.mpicc.write_text(
            f'#!/bin/sh\nexec {TRIPLET}-gcc {flags} {headers} "$@" -l:libmpich.so.12\n')
        self.mpicc.chmod(0o755)
        run("cmake", "-S", ROOT, "-B", folder / "build", "-DCMAKE_SYSTEM_NAME=Linux",
            f"-DCMAKE_C_COMPILER={TRIPLET}-gcc", f"-DCMAKE_C_FLAGS={flags}",
            "-DCMAKE_C_FLAGS_RELWITHDEBINFO=-O1", "-DRANKTRACE_WERROR=ON",
            f"-DRANKTRACE_MPICC={self.mpicc}", f"-DCMAKE_PREFIX_PATH={self.root}/usr;{self.root}",
            env={"PKG_CONFIG_SYSROOT_DIR": str(self.root),
                 "PKG_CONFIG_LIBDIR": f"{libraries[1]}/pkgconfig:{self.root}/usr/share/pkgconfig"})
        run("cmake", "--build", folder / "build", "-j", len(os.sched_getaffinity(0)), timeout=LONG)

    def run(self, *command):
        """In namespaces of its own, the kernel hands AArch64 programs to QEMU."""
        return run("unshare", "--map-root-user", "--mount", "sh", "-ec",
                   f"mount -t binfmt_misc none {REGISTRY}\n"
                   f'cat /usr/lib/binfmt.d/qemu-aarch64.conf > {REGISTRY}/register\nexec "$@"',
                   "sh", *command, cwd=self.folder, timeout=600,
                   env={"QEMU_LD_PREFIX": str(self.root), "UCX_TLS": "self,posix"})

    def record(self, source, ranks):
        """The trace of a program."""
        binary = self.folder / source.stem
        run(self.mpicc, "-g", "-O1", "-D_GNU_SOURCE", "-pthread", source, "-o", binary)
        trace = binary.with_suffix(".rtrace")
        self.run(*mpirun(ranks, "mpich"), self.tool, "record", "-o", trace, "--", binary)
        return trace


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    if not shutil.which("apt-get"):
        pytest.skip("the libraries come from Debian")
    if run("unshare", "--map-root-user", "--mount", "mount", "-t", "binfmt_misc", "none", REGISTRY,
           status=None).returncode:
        pytest.skip("a namespace cannot have its own binfmt_misc, which came with Linux 6.7")
    return Machine(tmp_path_factory.mktemp("aarch64"))


def test_the_tool_finds_the_planted_rank(machine):
    trace = machine.record(ROOT / "examples" / "imbalance.c", 4)
    report = json.loads(machine.run(machine.tool, "report", "--json", trace).stdout)
    assert (report["ranks"], report["complete"]) == (4, True)
    assert report["causes"][0]["rank"] == 2
    assert report["causes"][0]["site"].startswith("imbalance.c:")


@pytest.mark.parametrize("name", ["messages", "collectives", "communicators", "files", "threads"])
def test_calls_are_recorded_as_on_this_machine(machine, name):
    """This machine's tool reads both traces. Only polling makes a varying number of calls."""
    def calls(recording):
        return {(rank, call.name, call.enter["line"])
                for rank, made in recording.calls.items() for call in made}

    there = Recording(machine.record(ROOT / "tests" / "programs" / f"{name}.c", RANKS[name]))
    here = recorded(f"mpich/{name}")
    assert calls(there) == calls(here)
    assert there.report["messages"] == here.report["messages"]
    there.check_times_ascend()
    there.check_each_request_ends_once()
