"""The forms of `record`, what it notes about a run, and what it refuses."""

import os
import re
import shutil
import socket
import sys

import pytest
from actor import check_no_step_is_lost
from harness import BUILD, RANKTRACE, mpirun, program, ranktrace, ranktrace_json, record, run
from recording import Recording, definitions, region_calls

ACTOR = program("actor")


def steps_in(trace):
    report = ranktrace_json("report", trace)
    assert report["complete"]
    return report["ranks"], region_calls(report)["MPI_Sendrecv"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("per_rank", [False, True])
def test_around_the_launcher_and_inside_it(start_job, family, per_rank):
    job = start_job(2, "steps:5000 ring:10", family, per_rank=per_rank)
    job.finish()
    recording = check_no_step_is_lost(job.trace, job.progress)
    recording.check_sends_equal_receives()
    host = socket.gethostname()
    assert recording.report["complete"] and recording.report["nodes"] == 1
    assert recording.report["per_rank"] == [
        {**rank, "rank": number, "host": host, "calls": 5012, "finalized": True, "open_call": None}
        for number, rank in enumerate(recording.report["per_rank"])]
    assert {path.name for path in job.trace.iterdir()} - {"stop"} == {
        "settings", f"{host}.data", f"{host}.defs"}


def test_without_a_launcher(tmp_path, family):
    record("run.rtrace", program("actor", family), "steps:7", cwd=tmp_path)
    assert steps_in(tmp_path / "run.rtrace") == (1, 7)


def test_python_without_a_launcher(tmp_path):
    script = "from mpi4py import MPI\nfor _ in range(3): MPI.COMM_WORLD.Barrier()"
    record(tmp_path / "run.rtrace", sys.executable, "-c", script)
    assert region_calls(ranktrace_json("report", tmp_path / "run.rtrace")) == {
        "MPI_Init_thread": 1, "MPI_Barrier": 3, "MPI_Finalize": 1}


def test_the_summary_goes_to_standard_error(tmp_path):
    done = ranktrace("record", "--", *mpirun(2), ACTOR, "steps:100", cwd=tmp_path)
    assert done.stdout == ""
    assert "MPI_Sendrecv" in done.stderr and "run.rtrace" in done.stderr


@pytest.mark.parametrize("per_rank", [False, True])
def test_default_names_never_collide(start_job, tmp_path, per_rank):
    for steps in (1, 2):
        start_job(2, f"steps:{steps}", trace=None, per_rank=per_rank).finish()
    assert steps_in(tmp_path / "run.rtrace") == (2, 2)
    assert steps_in(tmp_path / "run-2.rtrace") == (2, 4)


def test_the_job_id_expands_and_a_requeued_job_gets_a_suffix(tmp_path):
    for restarts in range(2):
        record("job-%j.rtrace", ACTOR, f"steps:{restarts + 1}", cwd=tmp_path,
               env={"SLURM_JOB_ID": "812", "SLURM_RESTART_COUNT": str(restarts),
                    "OMPI_MCA_plm": "^slurm", "OMPI_MCA_ras": "^slurm"})
    [requeued] = set(tmp_path.glob("job-812*")) - {tmp_path / "job-812.rtrace"}
    assert steps_in(tmp_path / "job-812.rtrace") == (1, 1)
    assert steps_in(requeued) == (1, 2)


def test_two_programs_of_one_job_with_forwarded_variables(tmp_path, family):
    shutil.copy(program("actor", family), tmp_path / "second")
    forward = ["-x", "COLOUR=red"] if family == "openmpi" else ["-env", "COLOUR", "red"]
    record("run.rtrace", *mpirun(1, family), *forward, program("actor", family), "ring:3", ":",
           "-n", "1", "./second", "ring:3", "steps:1", cwd=tmp_path)
    assert steps_in(tmp_path / "run.rtrace") == (2, 7)
    ranks = definitions(tmp_path / "run.rtrace", "rank")
    assert [os.path.basename(rank["properties"]["executable"]) for rank in ranks] == [
        "actor", "second"]


def test_scripts_around_the_program_and_around_the_launcher(tmp_path, family):
    wrapper = f"ls >/dev/null; mkdir -p inner; cd inner; env {program('actor', family)} ring:4; :"
    launch = f"cd /; cd {tmp_path}; {' '.join(mpirun(2, family))} sh -c '{wrapper}'; :"
    record("run.rtrace", "bash", "-c", launch, cwd=tmp_path)
    assert steps_in(tmp_path / "run.rtrace") == (2, 8)


def test_a_path_with_spaces_and_a_preload_of_the_users(tmp_path, family):
    script = 'grep -q libz.so /proc/$$/maps && exec "$0" steps:2'
    record(tmp_path / "my run's: trace", *mpirun(2, family), "sh", "-c", script,
           program("actor", family), cwd=tmp_path, env={"LD_PRELOAD": "libz.so.1"})
    assert steps_in(tmp_path / "my run's: trace") == (2, 4)


def test_a_longer_path_in_a_list_does_not_pass_for_ours(tmp_path):
    ours = (BUILD / "lib" / "ranktrace" / "python").resolve()
    for given, expected in [(f"{ours}3", f"{ours}:{ours}3"), (f"/a:{ours}", f"/a:{ours}")]:
        done = record(tmp_path / "run", "printenv", "PYTHONPATH", env={"PYTHONPATH": given})
        assert done.stdout == f"{expected}\n"


def test_a_process_without_events_leaves_nothing(tmp_path, family):
    record("run.rtrace", *mpirun(2, family), "sh", "-c", "ls; true", cwd=tmp_path)
    assert {path.name for path in contents(tmp_path)} <= {"settings"}


@pytest.mark.parametrize("per_rank", [False, True])
def test_the_program_cannot_tell_that_it_is_recorded(tmp_path, family, per_rank):
    launcher, guest = mpirun(1, family), program("guest", family)
    recorder = [RANKTRACE, "record", "--no-report", "-o", "run.rtrace", "--"]
    untraced = run(*launcher, guest, cwd=tmp_path, status=42)
    traced = run(*(launcher + recorder if per_rank else recorder + launcher), guest, cwd=tmp_path,
                 status=42)
    assert traced.stdout == untraced.stdout
    report = ranktrace_json("report", tmp_path / "run.rtrace")
    assert (report["ranks"], report["complete"]) == (1, True)
    assert region_calls(report) == {"MPI_Init": 1, "MPI_Barrier": 40000, "MPI_Finalize": 1}


def test_an_unknown_mpi_is_passed_through(tmp_path):
    foreign = program("foreign_shared", "foreign")
    assert record(tmp_path / "run.rtrace", foreign).stdout == run(foreign).stdout


def test_the_trace_notes_how_the_job_ran_and_no_secrets(tmp_path, family):
    settings = {"OMP_PROC_BIND": "close", "UCX_TLS": "self,sm", "LOADEDMODULES": "gcc/12:fftw/3",
                "OMPI_MCA_btl": "self,vader", "MPIR_CVAR_BCAST_MIN_PROCS": "9"}
    secrets = dict.fromkeys(["AWS_SECRET_ACCESS_KEY", "DATABASE_URL", "OMPI_API_TOKEN"], "hunter2")
    cpu = str(max(os.sched_getaffinity(0)))
    actor, trace = program("actor", family), tmp_path / "run.rtrace"
    record(trace, *mpirun(2, family), "taskset", "-c", cpu, actor, "steps:1", cwd=tmp_path,
           env={**settings, **secrets})

    assert "mpirun" in definitions(trace, "run")[0]["command"]
    version = re.search(r"\d+\.\d+\.\d+", run(f"mpirun.{family}", "--version").stdout)[0]
    library = re.search(r"libmpi(ch)?\.so\S* => (\S+)", run("ldd", actor).stdout)[2]
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", library).stdout)[1]
    for rank in definitions(trace, "rank"):
        noted = rank["properties"]
        assert (noted["command"], noted["cpus"]) == (f"{actor} steps:1", cpu)
        assert version in noted["mpi.library"] and re.fullmatch(r"\d\.\d", noted["mpi.version"])
        assert build_id[:8] in [value[:8] for name, value in noted.items() if "libmpi" in name]
        assert {name: noted.get(f"env.{name}") for name in settings} == settings
        assert "env.PATH" not in noted
        assert not [name for name in noted if "precondition_transports" in name]  # the job's key
    assert "hunter2" not in ranktrace("dump", trace, "--definitions").stdout
    assert not any(b"hunter2" in data for data in contents(trace).values())


def sites_of_steps(trace):
    recording = Recording(trace)
    sites = {tuple(call.enter[key] for key in ("site", "function", "file", "line", "module",
                                               "offset"))
             for calls in recording.calls.values() for call in calls
             if call.name == "MPI_Sendrecv"}
    [(_, *site)] = sites
    return site


def test_sites_outlive_the_binary_and_a_move_of_the_trace(tmp_path, family):
    binary = shutil.copy(program("actor", family), tmp_path / "app")
    record("run.rtrace", *mpirun(2, family), binary, "steps:1", cwd=tmp_path)
    shutil.copy(program("guest", family), binary)
    shutil.copytree(tmp_path / "run.rtrace", tmp_path / "copy")
    shutil.rmtree(tmp_path / "run.rtrace")
    function, file, line, module, offset = sites_of_steps(tmp_path / "copy")
    resolved = run("addr2line", "-f", "-e", program("actor", family), hex(offset - 1)).stdout
    assert [function, f"{file}:{line}"] == resolved.split()[:2]
    assert (function, module) == ("steps", str(binary))


@pytest.mark.parametrize("removed, name", [("--strip-debug", "steps"), ("--strip-all", "")])
def test_a_stripped_binary_gives_its_symbol_or_its_offset(tmp_path, removed, name):
    run("strip", removed, "-o", tmp_path / "app", ACTOR)
    record("run.rtrace", *mpirun(2), "./app", "steps:1", cwd=tmp_path)
    function, file, line, module, offset = sites_of_steps(tmp_path / "run.rtrace")
    assert (function, file, line, module) == (name, "", 0, str(tmp_path / "app"))
    assert run("addr2line", "-f", "-e", ACTOR, hex(offset - 1)).stdout.split()[0] == "steps"


@pytest.mark.parametrize("flags, status, named", [
    (["--frobnicate"], 2, "--frobnicate"),
    (["--max-size", "lots"], 2, "lots"),
    (["--when-full", "panic"], 2, "keep-last"),
    (["--on-stop", "perhaps"], 2, "continue"),
    (["--hang-timeout", "soon"], 2, "soon"),
    (["-o", "plain/run.rtrace"], 1, "plain"),
    (["-o", "/proc/run.rtrace"], 1, "/proc/run.rtrace"),
    (["-o", "plain"], 1, "plain"),
    (["-o", "papers"], 1, "papers"),
    (["-o", "papers", "--force"], 1, "papers"),
    (["--spool", "plain"], 1, "plain"),
])
def test_bad_arguments_stop_it_before_the_job_starts(tmp_path, flags, status, named):
    (tmp_path / "papers").mkdir()
    for name in ("plain", "papers/thesis"):
        (tmp_path / name).write_text("precious")
    before = contents(tmp_path)
    done = ranktrace("record", *flags, "--", *mpirun(1), "touch", "started", cwd=tmp_path,
                     status=status)
    assert named in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("command, status, named", [
    ([], 2, "--"), (["./absent"], 1, "./absent"), (["absent-launcher", "-n", "2"], 1, "absent"),
    ([*mpirun(2), "./absent"], None, "./absent")])
def test_a_missing_program_is_named_and_leaves_no_trace(tmp_path, command, status, named):
    done = ranktrace("record", "-o", "run.rtrace", "--", *command, cwd=tmp_path, status=status)
    assert done.returncode != 0 and named in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("per_rank", [False, True])
def test_a_trace_is_replaced_only_by_force(start_job, per_rank):
    first = start_job(2, "steps:1", per_rank=per_rank)
    first.finish()
    before = contents(first.trace)
    second = start_job(2, "steps:2", per_rank=per_rank)
    second.finish(1)
    assert "run.rtrace" in second.said and "--force" in second.said
    assert not second.progress and contents(first.trace) == before
    start_job(2, "steps:3", flags=["--force"], per_rank=per_rank).finish()
    assert steps_in(first.trace) == (2, 6)


READERS = [["report"], ["dump"], ["status"], ["check"], ["stop"],
           ["export", "--format", "rtrace", "-o", "out"]]


@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
def test_a_folder_that_is_no_trace_is_refused(tmp_path, command):
    (tmp_path / "holiday").mkdir()
    assert "holiday" in ranktrace(*command, "holiday", cwd=tmp_path, status=1).stderr
    assert not contents(tmp_path)


def test_a_newer_format_version_is_refused(tmp_path):
    record("run.rtrace", ACTOR, "steps:1", cwd=tmp_path)
    settings = tmp_path / "run.rtrace" / "settings"
    settings.write_text(re.sub(r"\d+", "77", settings.read_text(), count=1))
    for command in READERS:
        said = ranktrace(*command, "run.rtrace", cwd=tmp_path, status=1).stderr
        assert "version 77" in said and "newer" in said


def test_an_installation_works_after_it_is_moved(tmp_path, family):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "second place")
    (tmp_path / "link").symlink_to(moved / "bin" / "ranktrace")
    run("./link", "record", "--", *mpirun(2, family), program("actor", family), "ring:5",
        cwd=tmp_path)
    assert steps_in(tmp_path / "run.rtrace") == (2, 10)
    assert str(BUILD / "lib") not in str(definitions(tmp_path / "run.rtrace", "rank"))
    tool = moved.rename(tmp_path / "third:place") / "bin" / "ranktrace"
    assert "at a colon" in run(tool, "record", "--", "true", cwd=tmp_path, status=1).stderr
