"""Jobs on several nodes, and on a network file system; see nodes.py."""

import re
import shutil
import sys
import time

import pytest
from actor import FOR_EVER, check_no_step_is_lost, recorded_steps, size_on_disk, wait_until
from harness import RANKTRACE, program, ranktrace, ranktrace_json
from recording import Recording, report_text


@pytest.fixture
def on_two_nodes(cluster, start_job):
    """Starts a job with `ranks` on each of n1 and n2."""
    def start(ranks, script, family="openmpi", n2_setting="", **options):
        cluster.add("n1")
        cluster.add("n2", n2_setting)
        return start_job(2 * ranks, script, family, launcher=cluster.mpirun(ranks, family),
                         node=cluster.front, **options)
    return start


@pytest.fixture
def store(cluster, tmp_path):
    """Nodes see this folder as "net", through FUSE. Reading it here is reading from elsewhere."""
    cluster.front.mount_network_disk(tmp_path / "store", tmp_path / "net")
    return tmp_path / "store"


@pytest.mark.parametrize("per_rank", [False, True])
def test_the_recorder_crosses_the_launcher(on_two_nodes, family, per_rank):
    ranks = 2 if family == "openmpi" else 1
    job = on_two_nodes(ranks, "steps:5000 ring:20", family, per_rank=per_rank)
    job.finish()
    recording = check_no_step_is_lost(job.trace, job.progress)
    recording.check_sends_equal_receives()
    assert recording.report["complete"] and recording.report["nodes"] == 2
    assert [rank["host"] for rank in recording.report["per_rank"]] == [
        host for host in ("n1", "n2") for _ in range(ranks)]
    assert {path.name for path in job.trace.iterdir()} - {"stop"} == {
        "settings", "n1.data", "n1.defs", "n2.data", "n2.defs"}


def test_a_missing_node_costs_only_its_ranks(on_two_nodes, tmp_path):
    job = on_two_nodes(2, "steps:100 ring:20")
    job.finish()
    for pattern, gone in (("n1.*", [0, 1]), ("n2.data", [2, 3])):
        trace = shutil.copytree(job.trace, tmp_path / f"without-{gone[0]}",
                                ignore=shutil.ignore_patterns(pattern))
        recording = Recording(trace)
        assert not recording.report["complete"]
        assert [len(recorded_steps(recording, rank)) for rank in range(4)] == [
            0 if rank in gone else 100 for rank in range(4)]
        assert recording.report["messages"]["matched"] == 2 * 100 + 20
        assert re.search(rf"ranks {gone[0]}.{gone[1]}|rank {gone[0]} .*rank {gone[1]} ",
                         report_text(trace), re.DOTALL | re.IGNORECASE)


def test_planted_clock_skew_is_seen_and_removed(on_two_nodes):
    job = on_two_nodes(1, "ring:200 sleep_ms:300 ring:200",
                       n2_setting="RANKTRACE_TEST_CLOCK=5000000000,300")
    job.finish()
    raw = ranktrace_json("report", job.trace, "--raw-clocks")
    report = ranktrace_json("report", job.trace)
    assert raw["duration_s"] > 5 and report["clock"]["violations_before"] > 0
    assert report["clock"]["violations_after"] == 0
    assert report["duration_s"] == pytest.approx(raw["duration_s"] - 5, abs=0.5)


def test_max_size_is_shared_between_nodes(on_two_nodes):
    job = on_two_nodes(1, "steps:1000000", flags=["--max-size", "1MiB"])
    job.finish()
    assert size_on_disk(job.trace) <= 1 << 20
    assert [rank["calls"] for rank in ranktrace_json("report", job.trace)["per_rank"]] == [
        1000002] * 2


def test_a_deadlock_across_nodes_is_seen_from_elsewhere_and_stopped(store, on_two_nodes):
    job = on_two_nodes(1, "steps:100 0=receive_from:1 1=receive_from:0", trace="net/run.rtrace")
    job.trace = store / "run.rtrace"
    assert job.wait_for_status(lambda status: status["deadlock"])["deadlock"] == [0, 1]
    ranktrace("stop", job.trace, "--exit")
    job.finish(None)
    check_no_step_is_lost(job.trace, job.progress)


def test_hang_timeout_sees_all_nodes(store, on_two_nodes):
    job = on_two_nodes(1, "1=sleep_until:0 0=receive_from:1 1=receive_from:0",
                       trace="net/run.rtrace", flags=["--hang-timeout", "1s"])
    wait_until(lambda: "MPI_Recv" in job.said)
    time.sleep(1)
    assert job.process.poll() is None
    job.open_gate()
    job.finish(124)


def test_on_a_network_disk_the_death_of_all_ranks_loses_nothing(cluster, store, on_two_nodes):
    job = on_two_nodes(1, f"steps:5000 pace:200 {FOR_EVER}", trace="net/run.rtrace")
    job.wait_for_steps(5100)
    nodes = [cluster.nodes[name] for name in ("n1", "n2")]
    for node, rank in zip(nodes, job.progress):
        assert str(job.trace) not in node.proc(f"root/proc/{rank.pid}/maps").read_text()
    for node, rank in zip(nodes, job.progress):
        node.kill([rank.pid])
    # mpirun does not always notice that a node has gone, so the other rank is ended here.
    cluster.nodes["n1"].kill([job.progress[0].pid])
    wait_until(lambda: not (store / "run.rtrace/n1.keeper").exists())
    job.end()
    check_no_step_is_lost(store / "run.rtrace", job.progress)
    assert not [path for node in nodes for path in node.proc("root/dev/shm").glob("*ranktrace*")]


@pytest.mark.parametrize("disaster", ["node", "keeper and ranks"])
def test_the_two_exceptions_cost_at_most_two_seconds(cluster, store, on_two_nodes, disaster):
    job = on_two_nodes(1, f"pace:2000 {FOR_EVER}", trace="net/run.rtrace")
    job.wait_for_steps(100)
    node, safe = cluster.nodes["n2"], job.progress[1].steps
    time.sleep(2)
    if disaster == "node":
        node.power_off()
    else:
        node.kill([*node.pids_of("keeper"), job.progress[1].pid])
    job.finish(None)
    recording = Recording(store / "run.rtrace")
    for rank, least in enumerate([job.progress[0].steps, safe]):
        steps = recorded_steps(recording, rank)
        assert steps == list(range(len(steps)))
        assert least <= len(steps) <= job.progress[rank].steps + 1


def test_a_spool_on_each_node_is_moved_to_the_network_disk(store, on_two_nodes):
    job = on_two_nodes(1, "steps:10000", trace="net/run.rtrace", flags=["--spool", "/dev/shm"])
    job.finish()
    assert check_no_step_is_lost(store / "run.rtrace", job.progress).report["complete"]


def test_abandoned_journals_are_cleared_from_shared_memory(cluster, store, tmp_path):
    old, new = (f"/dev/shm/ranktrace-{name}-{tmp_path.name}.live" for name in ("old", "new"))
    cluster.front.run("sh", "-c", f"touch -d '2 hours ago' {old}; touch {new}")
    cluster.front.run(RANKTRACE, "record", "-o", tmp_path / "net/t", "--",
                      program("actor", "mpich"), "steps:1")
    cluster.front.run("sh", "-c", f"rm {new} && ! test -e {old}")


def test_tasks_on_several_nodes_form_one_graph(cluster, tmp_path):
    worker = """if True:
        import ranktrace, sys
        for number in map(int, sys.argv[1:]):
            with ranktrace.task("step", id=number, depends={number - 1: 10 ** number}):
                pass"""
    for name, numbers in [("n1", [1, 2]), ("n2", [3])]:
        cluster.add(name).run(RANKTRACE, "record", "--join", "-o", tmp_path / "t", "--",
                              sys.executable, "-Bc", worker, *numbers)
    report = ranktrace_json("report", tmp_path / "t")
    assert report["complete"] and report["nodes"] == 2
    tasks = report["tasks"]
    assert [task["id"] for task in tasks["critical_path"]["tasks"]] == ["1", "2", "3"]
    assert (tasks["never_ran"], tasks["bytes_between_nodes"]) == (1, 1000)
