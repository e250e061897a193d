"""However a job ends, its trace opens as it lies and has every completed call exactly once."""

import os
import random
import signal

import pytest
from actor import FOR_EVER, check_no_step_is_lost, is_alive, signal_all, wait_until
from harness import ranktrace, ranktrace_json

SEED = int(os.environ.get("RANKTRACE_TEST_SEED", 1))
# The other ranks live on when one is killed.
SURVIVE = {"OMPI_MCA_orte_enable_recovery": "1"}


def check_every_command_opens(trace):
    for command in ("report", "status", "check"):
        assert ranktrace(command, trace).stdout
    for form in ("otf2", "rtrace"):
        ranktrace("export", trace, "--format", form, "-o", trace.with_name(f"export.{form}"))


@pytest.mark.parametrize("ending, open_call", [
    ("raise_signal:9", None), ("raise_signal:15", None), ("segfault", None), ("quit:3", None),
    ("abort_job:3", "MPI_Abort")])
def test_one_rank_ends_the_job(start_job, family, ending, open_call):
    job = start_job(2, f"steps:5000 barrier 0=receive_from:1 sleep_until:0 sleep_ms:250 {ending}",
                    family)
    job.wait_for_status(lambda status: status["per_rank"][0]["open_call"] == "MPI_Recv")
    job.open_gate()
    assert job.finish(None) != 0
    report = check_no_step_is_lost(job.trace, job.progress).report
    assert not report["complete"]
    assert [(rank["calls"], rank["finalized"], rank["open_call"])
            for rank in report["per_rank"]] == [
        (5002, False, "MPI_Recv"), (5002, False, open_call)]
    assert job.status()["first_dead"] == 1
    check_every_command_opens(job.trace)


def test_an_exit_straight_after_mpi_finalize_is_a_clean_end(start_job, family):
    job = start_job(2, "steps:5000 finalize quit:0", family)
    job.finish()
    assert check_no_step_is_lost(job.trace, job.progress).report["complete"]
    assert job.status()["first_dead"] is None


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_whole_job_and_its_keeper(start_job, family, number):
    job = start_job(2, f"steps:5000 pace:100 {FOR_EVER}", family)
    job.wait_for_steps(5100)
    wait_until(lambda: job.keepers)
    signal_all([*job.keepers, *(rank.pid for rank in job.progress)], number)
    os.killpg(job.process.pid, number)
    job.finish(None)
    recording = check_no_step_is_lost(job.trace, job.progress)
    assert recording.scenario("steps", 1)[0].enter["line"] > 0 or number == signal.SIGKILL
    assert [rank["state"] for rank in job.status()["per_rank"]] == ["died"] * 2
    check_every_command_opens(job.trace)


def test_sigterm_to_record_alone_ends_the_job(start_job, family):
    job = start_job(2, f"pace:100 {FOR_EVER}", family)
    job.wait_for_steps(100)
    job.process.terminate()
    job.finish(None)
    check_no_step_is_lost(job.trace, job.progress)


def test_a_job_outlives_its_keeper(start_job):
    job = start_job(2, "steps:10 sleep_until:0 steps:10000")
    job.wait_for_steps(10)
    signal_all(wait_until(lambda: job.keepers), signal.SIGKILL)
    job.open_gate()
    job.finish()
    assert check_no_step_is_lost(job.trace, job.progress).report["complete"]


def test_no_rank_waits_for_the_keeper(start_job):
    job = start_job(2, "steps:10 sleep_until:0 steps:10000")
    job.wait_for_steps(10)
    keepers = wait_until(lambda: job.keepers)
    signal_all(keepers, signal.SIGSTOP)
    try:
        job.open_gate()
        wait_until(lambda: not any(is_alive(rank.pid) for rank in job.progress))
    finally:
        signal_all(keepers, signal.SIGCONT)
    job.finish()
    assert check_no_step_is_lost(job.trace, job.progress).report["complete"]


@pytest.mark.parametrize("ranks, seal_every, latest_ns, kill_keeper", [
    (64, 3, 600_000, False), (64, 2, 600_000, True), (64, 8, 600_000, False),
    (64, 100, 500_000, True), (16, 0, 3_000_000, False)])
def test_kills_at_random_moments(start_job, ranks, seal_every, latest_ns, kill_keeper):
    """The ranks take turns, so that each is running when its timer kills it. Sealing every few
    calls takes most of a rank's time, so that is where most of those kills land."""
    chance = random.Random(f"{SEED} {seal_every} {kill_keeper}")
    dooms = " ".join(f"{rank}=sleep_ms:{3 * rank} {rank}=doom:{chance.randrange(1, latest_ns)}"
                     for rank in range(ranks))
    sealing = {"RANKTRACE_TEST_SEAL_EVERY": str(seal_every)} if seal_every else {}
    job = start_job(ranks, f"steps:10 sleep_until:0 {dooms} steps:1000000",
                    env={**SURVIVE, **sealing})
    job.wait_for_steps(10)
    if kill_keeper:
        signal_all(wait_until(lambda: job.keepers), signal.SIGKILL)
    job.open_gate()
    job.finish(None)
    for number, rank in enumerate(job.progress):  # each lived until it set its own timer
        assert rank.word > 3 + 2 * number
    assert len({rank.steps for rank in job.progress}) > 2
    check_no_step_is_lost(job.trace, job.progress)
    if seal_every:
        steps = sum(rank.steps for rank in job.progress)
        assert ranktrace_json("check", job.trace)["blocks"] > steps / seal_every / 3
