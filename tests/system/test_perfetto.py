"""`export --format perfetto`."""

import sys
from collections import Counter

import pytest

from archives import Archive, of_kind
from harness import dump, ranktrace, record, sample, synth
from perfetto import Trace


def export(source, folder, *flags):
    ranktrace("export", source, "--format", "perfetto", "-o", folder / "out", "--force", *flags)
    return Trace(folder / "out")


def rank_of(own):
    return int(own.track[1].split()[1])


def calls(trace):
    return [own for own in trace.slices if own.name not in ("send", "receive")]


@pytest.mark.parametrize("name, enters, messages, size", [
    ("otf2/pingpong", 42, 16, 8355840),
    ("otf2/generated-allwaits", 974, 173, 116048),
    ("otf2/generated-skewed-clock", 10, 1, 8),
    ("otf2/mi300-gpu-metrics", 40, 0, 0),
])
def test_calls_are_slices_and_messages_are_flows(tmp_path, name, enters, messages, size):
    trace = export(sample(name), tmp_path)
    assert (len(calls(trace)), len(trace.flows)) == (enters, messages)
    assert sum(send.arguments["bytes"] for send, _ in trace.flows) == size
    for send, receive in trace.flows:
        assert (send.name, receive.name) == ("send", "receive")
        assert send.parent.name.startswith("MPI_")
        assert send.arguments == {**receive.arguments, "peer": rank_of(receive)}
        assert receive.arguments["peer"] == rank_of(send)


def test_times_are_kept_to_the_nanosecond(tmp_path):
    trace = export(sample("otf2/pingpong"), tmp_path, "--raw-clocks")
    assert sum(own.end - own.begin for own in trace.named("MPI_Send")) == pytest.approx(
        3492071, abs=16)
    assert Counter((rank_of(own), own.name, own.begin) for own in calls(trace)) == Counter(
        (event["rank"], event["region"], round(event["time_s"] * 1e9))
        for event in of_kind(dump(sample("otf2/pingpong")), "enter"))


def test_a_flow_begins_before_it_ends_even_in_the_same_nanosecond(tmp_path):
    archive = Archive(tmp_path / "archive", 2)
    archive.call(1, 0, "MPI_Send", ("MpiSend", 0, 0, 5, 8), ("MpiSend", 0, 0, 4, 9))
    archive.call(0, 0, "MPI_Recv", ("MpiRecv", 1, 0, 4, 9), ("MpiRecv", 1, 0, 5, 8))
    archive.call(1, 50, "MPI_Send", ("MpiSend", 0, 0, 6, 1))
    archive.call(0, 20, "MPI_Recv", ("MpiRecv", 1, 0, 6, 1))
    trace = export(archive.close(), tmp_path, "--raw-clocks")
    assert sorted((send.arguments["tag"], receive.arguments["tag"])
                  for send, receive in trace.flows) == [(4, 4), (5, 5)]
    assert len(trace.named("receive")) == 3


def test_a_part_has_only_its_tracks_times_and_flows(tmp_path):
    ring = synth(tmp_path / "ring", "ring", 6, 400, "--ranks-per-node", 2)
    trace = export(ring, tmp_path, "--ranks", "1-2", "--from", "1ms", "--to", "30ms")
    threads = [track for track in trace.tracks.values() if len(track) == 3]
    assert [track[1] for track in threads] == ["rank 1", "rank 2"]
    assert threads[0][0] != threads[1][0]
    assert all(10**6 <= own.begin <= own.end <= 30 * 10**6 for own in trace.slices)
    assert {(rank_of(send), rank_of(receive)) for send, receive in trace.flows} == {(1, 2)}
    assert 0 <= len(trace.named("send")) / 2 - len(trace.flows) <= 1 < len(trace.flows) - 200
    assert all(0 < receive.begin - send.begin < 10**5 for send, receive in trace.flows)


def test_names_stay_text(tmp_path):
    archive = Archive(tmp_path / "archive", 1, threads=2)
    name = "a<b> \"c\"\nü" * 30
    archive.call((0, 1), 0, name)
    [own] = export(archive.close(), tmp_path).slices
    assert (own.track, own.name) == (("node host", "rank 0", "0.1 T1"), name)


def test_the_edges_between_tasks_are_flows(tmp_path):
    script = """import ranktrace
for id, depends in [(1, []), (2, [1]), (3, [1]), (4, [2, 3])]:
    with ranktrace.task("step", id=id, depends=depends):
        pass"""
    record(tmp_path / "tasks", sys.executable, "-c", script)
    flows = export(tmp_path / "tasks", tmp_path).flows
    assert sorted((first.arguments["task"], then.arguments["task"]) for first, then in flows) == [
        (1, 2), (1, 3), (2, 4), (3, 4)]
