"""`stop`, stop files, and the variables of Intel's collector."""

import re
import signal
import time

import pytest
from actor import FOR_EVER, check_no_step_is_lost, recorded_steps, wait_until
from call_trees import build
from harness import RANKTRACE, finish, mpirun, program, ranktrace, ranktrace_json, run, start
from recording import Recording, report_text

PACED = f"pace:1000 {FOR_EVER}"


def check_the_job_goes_on_untraced(job, stop):
    job.wait_for_steps(20)
    earliest = job.progress
    stop()
    time.sleep(2)
    latest = job.progress
    job.wait_for_steps(max(rank.steps for rank in latest) + 20)
    job.open_gate()
    job.finish(0)
    recording = Recording(job.trace)
    for rank in range(job.ranks):
        steps = recorded_steps(recording, rank)
        assert steps == list(range(len(steps)))
        assert earliest[rank].steps <= len(steps) <= latest[rank].steps + 1
    assert not recording.report["complete"]
    assert "stopped" in report_text(job.trace)


def test_stop_ends_the_recording_and_not_the_job(start_job, family):
    job = start_job(2, PACED, family)
    check_the_job_goes_on_untraced(job, lambda: ranktrace("stop", job.trace))


def test_an_empty_stop_file_at_a_relative_path_does_the_same(start_job, tmp_path):
    job = start_job(2, PACED, flags=["--stop-file", "STOP"], per_rank=True)
    check_the_job_goes_on_untraced(job, (tmp_path / "STOP").touch)
    assert f"{tmp_path}/STOP" in job.said


def test_a_node_looks_for_each_stop_file_once_a_second_whatever_its_ranks(tmp_path):
    watched = [tmp_path / "STOP", tmp_path / "run.rtrace" / "stop"]
    run("strace", "-f", "--seccomp-bpf", "-ttt", "-o", "looks", "-e", "trace=%file",
        *(f"-P{path}" for path in watched), *mpirun(4), RANKTRACE, "record", "-o", "run.rtrace",
        "--stop-file", "STOP", "--", program("actor"), "pace:100000", "steps:35", cwd=tmp_path)
    looks = (tmp_path / "looks").read_text()
    keeper = re.findall(rf'(?m)^(\d+) .*"{watched[0]}"', looks)[-1]
    for path in watched:
        pids, times = zip(*re.findall(rf'(?m)^(\d+) +(\S+) .*"{path}"', looks))
        assert 2 <= pids.count(keeper) <= float(times[-1]) - float(times[0]) + 2
        assert len(pids) - pids.count(keeper) <= 2 * 4  # as the ranks start


@pytest.mark.parametrize("way", ["command", "flag", "variable"])
def test_a_stop_can_end_a_job_whose_ranks_are_all_blocked(start_job, tmp_path, way):
    """The path has a tilde that no shell has expanded."""
    home = tmp_path / "home"
    home.mkdir()
    job = start_job(2, "steps:100 0=receive_from:1 1=receive_from:0",
                    "mpich" if way == "flag" else "openmpi",
                    flags=["--stop-file", "~/halt", "--on-stop", "exit"] if way == "flag" else [],
                    env={"HOME": str(home),
                         **({"VT_STOPFILE_NAME": "~/halt"} if way == "variable" else {})})
    job.wait_for_status(lambda status: status["deadlock"])
    if way == "command":
        ranktrace("stop", job.trace, "--exit")
    else:
        assert job.said.count(f"{home}/halt") == 1
        (home / "halt").touch()
    job.finish(None)
    report = check_no_step_is_lost(job.trace, job.progress).report
    assert [rank["open_call"] for rank in report["per_rank"]] == ["MPI_Recv"] * 2


STOP_REQUESTS = {
    "an empty line of Windows": (b"\r\n", False),
    "two bytes": (b"1\n", False),
    "another word": (b"exiting soon\n", False),
    "more than is read": (b"x" * 2**21, False),
    "a full disk's continue": (b"\0", False),
    "a full disk's exit": (b"\0\0", True),
    "words after a full disk": (b"\0exit\n", True),
    "a mark, blank lines and tabs": (b"\xef\xbb\xbf\r\n\texit\tfor lunch\r\n", True),
    "UTF-16, no last newline": ("Exit for lunch".encode("utf-16"), True),
}


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    return build(tmp_path_factory.mktemp("annotated"), "gcc", "annotated.c")


def start_until_stopped(annotated, trace, *flags):
    job = start(RANKTRACE, "record", "--no-report", "-o", trace, *flags, "--", annotated,
                "until_stopped")
    assert job.stdout.readline() == "recorded\n"
    return job


def test_only_the_word_exit_in_the_traces_own_stop_file_ends_a_job(tmp_path, annotated):
    """The jobs run side by side, as each waits a second for its keeper."""
    jobs = {}
    for name, (request, _) in STOP_REQUESTS.items():
        jobs[name] = start_until_stopped(annotated, tmp_path / name)
        (tmp_path / name / "stop").write_bytes(request)
    for name, (request, ends_job) in STOP_REQUESTS.items():
        finish(jobs[name], 128 + signal.SIGTERM if ends_job else 0)
        notes = ranktrace_json("report", tmp_path / name)["warnings"]
        assert ("stopped for lunch; the job is ended" in str(notes)) == (
            b"lunch" in request.replace(b"\0", b""))


def test_a_stop_file_also_stops_a_program_without_mpi(tmp_path, annotated):
    job = start_until_stopped(annotated, tmp_path / "run", "--stop-file", tmp_path / "STOP")
    (tmp_path / "STOP").touch()
    assert finish(job, 0, 30).stderr.endswith(
        f"stopped by the file {tmp_path}/STOP; the job goes on untraced\n")


def test_a_stop_file_of_an_earlier_run_acts_only_when_touched_again(start_job, tmp_path):
    (tmp_path / "STOP").touch()
    job = start_job(2, PACED, flags=["--stop-file", "STOP", "--on-stop", "exit"])
    job.wait_for_steps(1)
    time.sleep(2)
    assert job.process.poll() is None and "touch" in job.said
    (tmp_path / "STOP").touch()
    job.finish(None)
    check_no_step_is_lost(job.trace, job.progress)


def test_a_stop_file_in_another_letter_case_gets_a_message(start_job, tmp_path):
    job = start_job(2, PACED, flags=["--stop-file", "STOP", "--on-stop", "exit"])
    job.wait_for_steps(1)
    (tmp_path / "Stop").touch()
    wait_until(lambda: "/Stop" in job.said)
    job.open_gate()
    job.finish(0)
    assert ranktrace_json("report", job.trace)["complete"]


def test_stop_says_when_it_ends_the_job_unasked(start_job):
    job = start_job(1, PACED, flags=["--on-stop", "exit"])
    job.wait_for_steps(1)
    assert "the job end" in ranktrace("stop", job.trace).stderr
    job.finish(None)
    assert not ranktrace_json("report", job.trace)["complete"]


def test_stopping_a_finished_recording_changes_nothing(start_job):
    job = start_job(1, "steps:3")
    job.finish()
    assert ranktrace("stop", job.trace, status=None).stderr
    assert ranktrace_json("report", job.trace)["complete"]


@pytest.mark.parametrize("form, per_rank", [("STF", False), ("stfsingle", False),
                                            ("SingleStf", True)])
def test_the_logfile_variables_name_and_shape_the_trace(start_job, tmp_path, form, per_rank):
    (tmp_path / "traces").mkdir()
    job = start_job(2, "steps:5000", trace=None, per_rank=per_rank, env={
        "VT_LOGFILE_NAME": "solver", "VT_LOGFILE_PREFIX": "traces", "VT_LOGFILE_FORMAT": form})
    job.finish()

    def finished():
        found = list((tmp_path / "traces").iterdir())
        return len(found) == 1 and found[0].is_file() == (form != "STF") and found[0]

    trace = wait_until(finished, timeout=10)
    assert trace.name.startswith("solver")
    assert check_no_step_is_lost(trace, job.progress).report["complete"]
