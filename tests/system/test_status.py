"""What `status` says of running and dead jobs, and --hang-timeout."""

import re
import shutil
import signal
import sys
import time

import pytest
from actor import FOR_EVER, check_no_step_is_lost, line_of, signal_all, wait_until
from harness import mpirun, ranktrace, ranktrace_json


def column(status, key):
    return [rank[key] for rank in status["per_rank"]]


def wait_for_calls(job, *calls):
    return job.wait_for_status(lambda status: column(status, "open_call") == list(calls))


def test_a_deadlock_shows_its_cycle_while_it_lasts_and_afterwards(start_job, family):
    job = start_job(4, "0=receive_from:1 1=send_to:3 2=wait_for:1 3=receive_from:2", family)
    wait_for_calls(job, "MPI_Recv", "MPI_Ssend", "MPI_Waitall", "MPI_Recv")
    running = job.wait_for_status(lambda status: status["deadlock"])  # waits must first settle
    assert column(running, "state") == ["in_call"] * 4 and running["first_dead"] is None
    text = ranktrace("status", job.trace).stdout
    assert "deadlock" in text.lower() and "tag 7" in text and line_of("MPI_Waitall") in text

    signal_all([rank.pid for rank in job.progress], signal.SIGKILL)
    job.finish(None)
    ranktrace("export", job.trace, "--format", "rtrace", "-o", job.folder / "one.rtrace")
    for status in (running, job.status(), ranktrace_json("status", job.folder / "one.rtrace")):
        assert column(status, "waits_for") == [[1], [3], [1], [2]]
        assert status["deadlock"] == [1, 2, 3]
    assert column(job.status(), "site")[1] == line_of("MPI_Ssend")
    assert "this news is" in " ".join(text.split())
    assert re.search(r"ended after [^,]+, [^,]+ ago ",
                     " ".join(ranktrace("status", job.trace).stdout.split()))


def test_a_wildcard_that_a_free_rank_could_serve_is_no_deadlock(start_job):
    job = start_job(3, "0=receive_from:-1 1=receive_from:0 2=sleep_until:0")
    status = wait_for_calls(job, "MPI_Recv", "MPI_Recv", None)
    assert column(status, "waits_for") == [[1, 2], [0], []]
    assert status["deadlock"] == []


def test_ranks_missing_from_a_collective_or_in_another_are_named(start_job):
    job = start_job(5, "barrier 3=sleep_until:0 4=barrier allreduce")
    wait_for_calls(job, *["MPI_Allreduce"] * 3, None, "MPI_Barrier")
    status = job.wait_for_status(lambda status: column(status, "site")[0].startswith("actor.c"))
    [allreduce] = [item for item in status["collectives"] if item["region"] == "MPI_Allreduce"]
    assert (allreduce["missing"], allreduce["elsewhere"]) == ([3], [4])
    assert column(status, "waits_for")[0] == [3, 4]
    assert (f"3 ranks in MPI_Allreduce at {line_of('MPI_Allreduce')}"
            in ranktrace("status", job.trace).stdout)


def test_a_rank_outside_mpi_shows_its_last_call_and_its_cpu_use(start_job):
    job = start_job(2, "barrier 0=steps:1 0=compute_until:0 1=sleep_until:0")
    status = job.wait_for_status(lambda status: (column(status, "cpu_percent")[0] or 0) >= 10
                                 and min(column(status, "since_s")) > 1.5
                                 and column(status, "cpu_percent")[1] < 10)
    assert column(status, "state") == ["computing"] * 2
    assert column(status, "last_call") == ["MPI_Sendrecv", "MPI_Barrier"]
    assert column(status, "waits_for") == [[], []]


def test_polling_in_vain_is_waiting(start_job, family):
    job = start_job(2, "0=poll_for:1 1=receive_from:0", family)
    status = job.wait_for_status(lambda status: column(status, "state") == ["polling", "in_call"]
                                 and status["deadlock"])
    assert column(status, "waits_for") == [[1], [0]]
    assert status["deadlock"] == [0, 1]


def test_the_news_of_a_copied_trace_grows_old(start_job, tmp_path):
    job = start_job(1, "sleep_until:0")
    job.wait_for_status(lambda status: status["news_age_s"] < 2)
    shutil.copytree(job.trace, tmp_path / "copy")
    job.end()
    time.sleep(1)
    assert 1 <= ranktrace_json("status", tmp_path / "copy")["news_age_s"] < 60


def test_report_works_on_a_running_job(start_job):
    job = start_job(2, f"steps:10000 pace:20 {FOR_EVER}")
    job.wait_for_steps(10000)
    for _ in range(10):
        before = job.progress
        report = ranktrace_json("report", job.trace)
        assert not report["complete"]
        for rank, earlier, later in zip(report["per_rank"], before, job.progress):
            assert earlier.steps <= rank["calls"] - 1 <= later.steps + 1
        assert ranktrace_json("check", job.trace)["damaged"] == []
    job.open_gate()
    job.finish()
    assert column(job.status(), "state") == ["finalized"] * 2


@pytest.mark.parametrize("family, per_rank", [("openmpi", False), ("mpich", False),
                                              ("openmpi", True)])
def test_hang_timeout_ends_a_job_that_is_stuck(start_job, family, per_rank):
    job = start_job(2, "steps:100 0=poll_for:1 1=receive_from:0", family,
                    flags=["--hang-timeout", "1s"], per_rank=per_rank)
    job.finish(124)
    assert "deadlock" in job.said.lower() and line_of("MPI_Recv") in job.said
    check_no_step_is_lost(job.trace, job.progress)
    assert job.status()["deadlock"] == [0, 1]


def test_hang_timeout_does_not_wait_for_a_driver_that_sleeps(start_job):
    driver = """if True:
        import ranktrace, subprocess, sys
        with ranktrace.region("prepare"):
            pass
        with ranktrace.region("drive"):
            subprocess.run(sys.argv[1:])"""
    job = start_job(1, "0=receive_from:0", flags=["--hang-timeout", "500ms"],
                    launcher=[sys.executable, "-Bc", driver, *mpirun(1)])
    job.finish(124)
    assert len(job.status()["per_rank"]) == 2


@pytest.mark.parametrize("work", ["compute_until:0", "write_until:0"])
def test_hang_timeout_only_warns_while_a_rank_works(start_job, work):
    job = start_job(2, f"0={work} barrier", flags=["--hang-timeout", "500ms"])
    wait_until(lambda: "MPI_Barrier" in job.said)
    time.sleep(1.5)
    job.open_gate()
    job.finish(0)


def test_hang_timeout_spares_a_job_that_is_always_in_mpi_but_advances(start_job):
    job = start_job(2, f"{FOR_EVER} barrier", flags=["--hang-timeout", "500ms"])
    job.wait_for_steps(1)
    time.sleep(2)
    job.open_gate()
    job.finish(0)
