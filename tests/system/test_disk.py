"""Bounds on a trace's size, disks that fill or fail, and spooling."""

import errno
import re
import shutil
import signal
import time

import pytest
from actor import ROOM, check_no_step_is_lost, signal_all, size_on_disk, wait_until
from harness import RANKTRACE, dump, program, ranktrace, ranktrace_json
from recording import region_calls, report_text

MIB = 1 << 20
STEPS = 1_000_000


def step_numbers(trace, rank):
    """Reads far faster than a Recording does."""
    text = ranktrace("dump", trace, "--ranks", rank, "--format", "jsonl").stdout
    return [int(tag) for tag in re.findall(r'"event": ?"send".*"tag": ?(\d+)', text)]


def check_counts_are_exact(trace, progress):
    ranktrace("check", trace)
    report = ranktrace_json("report", trace)
    assert not report["complete"]
    assert region_calls(report)["MPI_Sendrecv"] == sum(rank.steps for rank in progress)
    assert [rank["calls"] for rank in report["per_rank"]] == [rank.steps + 2 for rank in progress]
    assert report["messages"]["bytes"] == sum(step % ROOM for rank in progress
                                              for step in range(rank.steps))
    assert all(rank["finalized"] for rank in report["per_rank"])
    assert re.search(r"(more|further) for ranks? [\d-]+ at [\d.]+ m?s.* missing",
                     " ".join(report_text(trace).split()))


def check_events_kept(trace, progress, when_full):
    for rank, own in enumerate(progress):
        kept = step_numbers(trace, rank)
        assert 0 < len(kept) < own.steps
        first = 0 if when_full == "count" else own.steps - len(kept)
        assert kept == list(range(first, first + len(kept)))


@pytest.mark.parametrize("when_full", ["count", "keep-last"])
def test_max_size_bounds_the_trace_at_every_moment(start_job, when_full):
    job = start_job(2, f"steps:{STEPS}", flags=["--max-size", "1MiB", "--when-full", when_full])
    largest = 0
    while job.process.poll() is None:
        largest = max(largest, size_on_disk(job.trace))
        time.sleep(0.001)
    job.finish()
    assert MIB / 4 < size_on_disk(job.trace) <= MIB and largest <= MIB
    check_counts_are_exact(job.trace, job.progress)
    check_events_kept(job.trace, job.progress, when_full)


def test_the_ranks_of_a_node_pool_their_shares(start_job):
    job = start_job(4, f"0=steps:{STEPS}", flags=["--max-size", "2MiB"])
    job.finish()
    [data] = job.trace.glob("*.data")
    assert 2 * MIB / 4 < data.stat().st_size < size_on_disk(job.trace) <= 2 * MIB


@pytest.mark.parametrize("when_full", ["count", "keep-last"])
def test_counts_past_the_bound_survive_a_kill(start_job, when_full):
    """The keeper's last copy of the journal is from the first steps, which are overwritten."""
    job = start_job(1, f"steps:10 sleep_until:0 steps:{STEPS - 10} sleep_until:1",
                    flags=["--max-size", "512KiB", "--when-full", when_full])
    job.wait_for_steps(10)
    wait_until(lambda: any(path.stat().st_size for path in job.trace.glob("*.tail")))
    signal_all(job.keepers, signal.SIGSTOP)
    try:
        job.open_gate()
        job.wait_for_steps(STEPS)
    finally:
        signal_all([*job.keepers, job.progress[0].pid], signal.SIGKILL)
    job.finish(None)
    ranktrace("check", job.trace)
    assert region_calls(ranktrace_json("report", job.trace))["MPI_Sendrecv"] == STEPS
    check_events_kept(job.trace, job.progress, when_full)


def test_a_bound_too_small_for_anything_is_refused_before_the_job(start_job):
    job = start_job(2, "steps:100", flags=["--max-size", "1KiB"])
    job.finish(2)
    assert "--max-size must allow at least 64" in job.said
    assert not job.progress and not job.trace.exists()


def on_a_small_disk(cluster, start_job, tmp_path, script, **options):
    cluster.front.mount_small_disk(tmp_path / "small", "4m")
    return start_job(2, script, trace="small/run.rtrace", node=cluster.front, **options)


def copied_out(cluster, job):
    cluster.front.run("cp", "-r", job.trace, job.folder / "copy")
    return job.folder / "copy"


def test_the_default_bound_is_printed_and_leaves_most_of_the_disk(cluster, start_job, tmp_path):
    job = on_a_small_disk(cluster, start_job, tmp_path, f"steps:{STEPS}")
    job.finish()
    assert re.search(r"[\d.]+ ?[KM]iB", job.said.splitlines()[0])
    trace = copied_out(cluster, job)
    assert size_on_disk(trace) < 4 * MIB / 2
    check_counts_are_exact(trace, job.progress)


@pytest.mark.parametrize("when_full", ["count", "keep-last"])
def test_a_disk_that_others_fill_harms_nobody(cluster, start_job, tmp_path, when_full):
    job = on_a_small_disk(cluster, start_job, tmp_path, "steps:50000 sleep_until:0 steps:200000",
                          flags=["--max-size", "1GiB", "--when-full", when_full])
    job.wait_for_steps(50000)
    cluster.front.run("cp", "/dev/zero", tmp_path / "small" / "filler", status=1)
    job.open_gate()
    job.finish(0)
    assert "space" in job.said
    trace = copied_out(cluster, job)
    check_counts_are_exact(trace, job.progress)
    check_events_kept(trace, job.progress, when_full)


def test_a_disk_that_fills_before_mpi_init_harms_nobody(cluster, start_job, tmp_path):
    fill = ["sh", "-c", 'cp /dev/zero small/filler; exec mpirun.openmpi -n 2 "$@"', "sh"]
    job = on_a_small_disk(cluster, start_job, tmp_path, "steps:10000", launcher=fill)
    job.finish(0)
    assert [rank.steps for rank in job.progress] == [10000] * 2
    assert re.search(r"ranktrace.*space", job.said)


def test_a_disk_that_is_full_from_the_start_is_left_as_it_was(cluster, tmp_path):
    small = tmp_path / "small"
    cluster.front.mount_small_disk(small, "64k")
    cluster.front.run("cp", "/dev/zero", small / "filler", status=1)
    done = cluster.front.run(RANKTRACE, "record", "-o", small / "run", "--", "true", status=1)
    assert "No space left" in done.stderr
    assert cluster.front.run("ls", small).stdout == "filler\n"


@pytest.mark.parametrize("number", [errno.EIO, errno.EDQUOT], ids=errno.errorcode.get)
def test_writes_that_fail_harm_nobody(start_job, tmp_path, number):
    job = start_job(2, "steps:20000 sleep_until:0 steps:50000", env={
        "LD_PRELOAD": str(program("libfailing_disk.so", "preload")), "DISK_ERROR": str(number),
        "DISK_SWITCH": str(tmp_path / "gate.0")})
    job.wait_for_steps(20000)
    job.open_gate()
    job.finish(0)
    check_counts_are_exact(job.trace, job.progress)
    check_events_kept(job.trace, job.progress, "count")


def test_a_limit_on_file_size_raises_no_signal(start_job):
    job = start_job(2, "limit_files:100000 steps:200000")
    job.finish(0)
    check_counts_are_exact(job.trace, job.progress)


def test_a_network_disk_that_goes_away_harms_nobody(cluster, start_job, tmp_path):
    server = cluster.front.mount_network_disk(tmp_path / "store", tmp_path / "net")
    job = start_job(2, "steps:20000 sleep_until:0 steps:50000", trace="net/run.rtrace",
                    node=cluster.front)
    job.wait_for_steps(20000)
    cluster.front.kill(cluster.front.pids_of("bindfs"))
    server.communicate()
    job.open_gate()
    job.finish(0)
    assert [rank.steps for rank in job.progress] == [70000] * 2
    assert dump(tmp_path / "store" / "run.rtrace", "--ranks", "0")


@pytest.mark.parametrize("way, ending", [("flag", "barrier"), ("variable", "raise_signal:9")])
def test_a_spool_holds_the_data_visibly_until_the_end(start_job, tmp_path, way, ending):
    spool = tmp_path / "spool"
    spool.mkdir()
    job = start_job(2, f"steps:20000 sleep_until:0 {ending}",
                    flags=["--spool", "spool"] if way == "flag" else [],
                    env={"VT_FLUSH_PREFIX": str(spool)} if way == "variable" else {})
    job.wait_for_steps(20000)
    [data] = spool.rglob("*.data")
    assert data.stat().st_size > 20000 and not list(job.trace.glob("*.data"))
    job.wait_for_status(lambda status: [rank["last_call"] for rank in status["per_rank"]]
                        == ["MPI_Sendrecv"] * 2)
    job.open_gate()
    job.finish(None)
    wait_until(lambda: not list(spool.iterdir()), timeout=10)
    shutil.rmtree(spool)
    check_no_step_is_lost(job.trace, job.progress)
