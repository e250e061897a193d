"""OTF2 archives of other tools, read through `dump` and `report`."""

import os
import resource
import shutil

import _otf2 as lib
import otf2
import pytest

from archives import UNDEFINED, Archive, of_kind, pick
from harness import dump, ranktrace, ranktrace_json, sample

# From the samples' README: locations, enters, messages, bytes.
SAMPLES = {
    "otf2/pingpong": (2, 42, 16, 8355840),
    "otf2/pingpong-papi": (2, 42, 16, 8355840),
    "otf2/mi300-gpu-metrics": (32, 40, 0, 0),
    "otf2/generated-lammps": (4, 25476, 8448, 120264288),
    "otf2/generated-allwaits": (6, 974, 173, 116048),
    "otf2/generated-skewed-clock": (2, 10, 1, 8),
    "tracer/stencil4d-otf/traces-32": (32, 1251, 512, 67108864),
}


def definitions(trace, kind):
    return [item for item in dump(trace, "--definitions") if item["definition"] == kind]


@pytest.fixture
def copy(tmp_path):
    shutil.copytree(sample("otf2/generated-allwaits"), tmp_path / "copy",
                    copy_function=shutil.copyfile)
    for folder in ("copy", "copy/traces"):
        (tmp_path / folder).chmod(0o755)
    return tmp_path / "copy"


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_have_their_known_counts(name):
    locations, enters, messages, size = SAMPLES[name]
    report = ranktrace_json("report", sample(name))
    assert sum(rank["threads"] for rank in definitions(sample(name), "rank")) == locations
    assert sum(region["calls"] for region in report["regions"]) == enters
    assert [report["messages"][key] for key in ("sent", "received", "matched", "bytes")] == [
        messages, messages, messages, size]


def test_times_are_the_librarys_with_its_clock_offsets_rounded_to_nanoseconds():
    anchor = sample("otf2/pingpong/traces.otf2")
    with otf2.reader.open(str(anchor)) as trace:
        clock = trace.definitions.clock_properties
        expected = sorted(((event.time - clock.global_offset) * 10**9
                           + clock.timer_resolution // 2) // clock.timer_resolution
                          for _, event in trace.events if isinstance(event, otf2.events.Enter))
    assert sorted(round(event["time_s"] * 1e9)
                  for event in of_kind(dump(anchor), "enter")) == expected


def test_a_cartesian_topology_has_its_ranks_in_row_major_order():
    [grid] = definitions(sample("otf2/generated-lammps"), "topology")
    assert (grid["dims"], grid["periodic"]) == ([1, 2, 2], [True] * 3)
    assert grid["coords"] == [0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 1, 1]


@pytest.mark.parametrize("anchor", ["anchor", "other.otf2", "traces.txt"])
def test_an_anchor_opens_under_any_name(copy, tmp_path, anchor):
    (copy / "traces.otf2").rename(copy / anchor)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    expected = ranktrace("dump", sample("otf2/generated-allwaits")).stdout
    for path in (copy, copy / anchor):
        assert ranktrace("dump", path, env={"TMPDIR": str(scratch)}).stdout == expected
    assert not os.listdir(scratch)


@pytest.mark.parametrize("harm, words", [
    (os.remove, "is missing"),
    (lambda path: os.truncate(path, 0), "is cut short"),
    (lambda path: os.truncate(path, 1000), "is cut short"),
    (lambda path: path.write_bytes(path.read_bytes()[:500] + bytes(900) + b"\2\1"), "is damaged"),
])
def test_a_bad_rank_file_costs_only_its_rank(copy, harm, words):
    whole = dump(copy)
    harm(copy / "traces/2.evt")
    assert dump(copy) == [event for event in whole if event["rank"] != 2]
    [warning] = ranktrace("dump", copy).stderr.splitlines()
    assert f"traces/2.evt {words}" in warning and "rank 2 has no events" in warning
    assert ranktrace_json("report", copy)["complete"] is False


@pytest.mark.parametrize("harm, words", [
    (lambda folder: os.remove(folder / "traces.def"), "traces.def, are missing"),
    (lambda folder: os.truncate(folder / "traces.def", 300), "traces.def is cut short"),
    (lambda folder: os.truncate(folder / "traces.otf2", 30), "anchor file"),
    (lambda folder: shutil.rmtree(folder / "traces"), "none of its events can be read"),
    (lambda folder: shutil.copy(folder / "traces.otf2", folder / "b.otf2"), "2 OTF2 archives"),
])
def test_an_unusable_archive_gets_one_clear_error(copy, harm, words):
    harm(copy)
    [line] = ranktrace("dump", copy, status=1).stderr.splitlines()
    assert line.startswith(f"ranktrace: cannot read {copy}: ") and words in line


def story(trace):
    return [(round(event["time_s"] * 1e9), event["event"], event.get("region"), event.get("count"))
            for event in dump(trace)]


def test_regions_that_cross_or_are_never_left_come_out_nested(tmp_path):
    archive = Archive(tmp_path / "a", 1)
    steps = "Leave stray,Enter a,Enter b,Enter forgotten,Leave a,Leave b,Enter open"
    for time, step in enumerate(steps.split(",")):
        archive.put(0, time, *step.split())
    assert story(archive.close()) == [
        (1, "enter", "a", None), (2, "enter", "b", None), (3, "enter", "forgotten", None),
        (4, "leave", "forgotten", 1), (4, "leave", "b", 0), (4, "leave", "a", 1),
        (4, "enter", "b", None), (5, "leave", "b", 1), (6, "enter", "open", None)]


def test_recording_switched_off_is_a_gap_that_no_region_spans(tmp_path):
    archive = Archive(tmp_path / "a", 1)
    archive.put(0, 0, "Enter", "main")
    archive.put(0, 10, "MeasurementOnOff", lib.MEASUREMENT_OFF)
    archive.put(0, 40, "MeasurementOnOff", lib.MEASUREMENT_ON)
    archive.put(0, 50, "Leave", "main")
    anchor = archive.close()
    assert story(anchor) == [(0, "enter", "main", None), (10, "leave", "main", 0),
                             (10, "gap", None, None), (40, "enter", "main", None),
                             (50, "leave", "main", 1)]
    assert pick(of_kind(dump(anchor), "gap"), "operation duration_s") == [("paused", 30e-9)]


def test_a_rank_that_switches_recording_off_for_good_has_not_died(tmp_path):
    archive = Archive(tmp_path / "a", 2)
    for rank in range(2):
        archive.call(rank, 0, "MPI_Init")
    archive.put(0, 20, "MeasurementOnOff", lib.MEASUREMENT_OFF)
    status = ranktrace_json("status", archive.close())
    assert [rank["state"] for rank in status["per_rank"]] == ["untraced", "died"]


@pytest.mark.parametrize("starter, finisher", [(0, 0), (0, 1), (1, 0)])
def test_a_nonblocking_collective_has_its_comm_from_the_start(tmp_path, starter, finisher):
    archive = Archive(tmp_path / "a", 1, threads=2)
    archive.call((0, starter), 0, "MPI_Ibcast", ("NonBlockingCollectiveRequest", 0))
    archive.call((0, starter), 20, "MPI_Ibarrier", ("NonBlockingCollectiveRequest", 1))
    archive.call((0, finisher), 50, "MPI_Wait",
                 ("NonBlockingCollectiveComplete", lib.COLLECTIVE_OP_BCAST, 0, 0, 8, 4, 0))
    events = dump(archive.close())
    [start], [done] = of_kind(events, "collective_start"), of_kind(events, "collective_done")
    assert pick([start], "thread time_s operation comm_name peer bytes received") == [
        (starter, 0, "bcast", "MPI_COMM_WORLD", 0, 8, 4)]
    assert start["request"] == done["request"] != 0


def test_peers_are_translated_through_every_kind_of_communicator(tmp_path):
    archive = Archive(tmp_path / "a", 4)
    none = lib.COMM_FLAG_NONE
    archive.define("Comm", 1, "reversed", archive.group([3, 1]), 0, none)
    archive.define("InterComm", 2, "inter", archive.group([0, 1]), archive.group([3, 2]), 0, none)
    archive.define("Comm", 3, "global", archive.group([3, 1], lib.GROUP_FLAG_GLOBAL_MEMBERS), 0,
                   none)
    for comm, peer in (1, 0), (2, 1), (3, 3):
        archive.call(1, comm * 20, "MPI_Send", ("MpiSend", peer, comm, 7, 8))
    archive.call(3, 0, "MPI_Send", ("MpiSend", 1, 2, 7, 8))
    assert pick(of_kind(dump(archive.close()), "send"), "rank comm_name peer partner") == [
        (1, "reversed", 0, 3), (1, "inter", 1, 2), (1, "global", 0, 3), (3, "inter", 1, 1)]


def test_a_late_rank_makes_the_other_wait_in_a_fence(tmp_path):
    archive = Archive(tmp_path / "a", 2)
    archive.define("RmaWin", 0, "win", 0, lib.RMA_WIN_FLAG_NONE)
    for rank, time in enumerate([100, 700]):
        archive.call(rank, 0, "MPI_Put", ("RmaPut", 0, 1 - rank, 64, 0))
        archive.put(rank, time, "Enter", "MPI_Win_fence")
        archive.put(rank, time, "RmaCollectiveBegin")
        archive.put(rank, 800, "RmaCollectiveEnd", lib.COLLECTIVE_OP_BARRIER,
                    lib.RMA_SYNC_LEVEL_PROCESS, 0, UNDEFINED, 0, 0)
        archive.put(rank, 800, "Leave", "MPI_Win_fence")
    events = dump(archive.close())
    assert pick(of_kind(events, "collective"), "operation comm_name duration_s") == [
        ("fence", "win", 700e-9), ("fence", "win", 100e-9)]
    assert pick(of_kind(events, "rma"), "operation partner bytes") == [
        ("put", 1, 64), ("put", 0, 64)]


def test_a_cancelled_send_is_no_message(tmp_path):
    archive = Archive(tmp_path / "a", 2)
    archive.call(0, 0, "MPI_Isend", ("MpiIsend", 1, 0, 5, 100, 9))
    archive.call(0, 20, "MPI_Wait", ("MpiRequestCancelled", 9))
    assert pick(of_kind(dump(archive.close()), "cancelled"), "operation partner tag bytes") == [
        ("send", 1, 5, 100)]


def test_many_ranks_and_events_need_few_files_and_leave_none(tmp_path):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    ranktrace("synth", "halo3d", "--ranks", 125, "--steps", 150, "-o", tmp_path / "run")
    ranktrace("export", tmp_path / "run", "--format", "otf2", "-o", tmp_path / "out",
              "--raw-clocks", preexec_fn=few_files)
    (tmp_path / "scratch").mkdir()
    report = ranktrace_json("report", tmp_path / "out", preexec_fn=few_files,
                            env={"TMPDIR": str(tmp_path / "scratch")})
    assert report["messages"]["matched"] == 125 * 150 * 6
    assert not os.listdir(tmp_path / "scratch")
    failed = ranktrace("report", tmp_path / "out", env={"TMPDIR": str(tmp_path / "absent")},
                       status=1)
    assert "set TMPDIR" in failed.stderr
