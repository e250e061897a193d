"""The viewer's timeline against the schedule from which a trace was written."""

import json
import math
import random
import shutil
from collections import Counter, namedtuple

import pytest
from archives import Archive
from harness import ROOT, ranktrace_json, sample, synth
from viewing import NO_PATH, TILE_COLUMNS, View

STEPS, HICCUP_STEP, CHECKPOINT_STEP = 1500, 700, 1100
START = 1000
LATENCY = 300

Piece = namedtuple("Piece", "begin end name state")
Visit = namedtuple("Visit", "begin end name")


class Schedule:
    """Rank 0 solves and sends; rank 1 solves for less long, and waits for the message."""

    def __init__(self, folder):
        self.archive = Archive(folder, 2)
        self.pieces, self.visits, self.messages = ([], []), ([], []), []
        self.now, self.stacks = [START, START], ([], [])
        chance = random.Random(1)
        for rank in (0, 1):
            self.enter(rank, "main")
        for step in range(STEPS):
            work = chance.randrange(20_000, 40_000) + (step == HICCUP_STEP) * 400_000
            self.solve(0, work, chance)
            self.solve(1, chance.randrange(5000, 15_000), chance)
            if step == CHECKPOINT_STEP:
                self.visit(0, "checkpoint", 50)
            self.exchange(8 * step)
        for rank in (0, 1):
            self.leave(rank)
        self.anchor = self.archive.close()

    def enter(self, rank, name):
        self.archive.put(rank, self.now[rank], "Enter", name)
        self.stacks[rank].append((self.now[rank], name))

    def spend(self, rank, time, state="work"):
        self.pieces[rank].append(Piece(self.now[rank], self.now[rank] + time,
                                       self.stacks[rank][-1][1], state))
        self.now[rank] += time

    def leave(self, rank):
        begin, name = self.stacks[rank].pop()
        self.archive.put(rank, self.now[rank], "Leave", name)
        self.visits[rank].append(Visit(begin, self.now[rank], name))

    def visit(self, rank, name, time):
        self.enter(rank, name)
        self.spend(rank, time)
        self.leave(rank)

    def solve(self, rank, time, chance):
        """`solve` has no time of its own before `kernel`."""
        self.enter(rank, "solve")
        self.visit(rank, "kernel", time)
        self.spend(rank, chance.randrange(100, 900))
        self.leave(rank)

    def exchange(self, size):
        sent = self.now[0]
        self.enter(0, "MPI_Bsend")
        self.archive.put(0, sent, "MpiSend", 1, 0, 0, size)
        self.spend(0, LATENCY, "mpi")
        self.leave(0)
        self.enter(1, "MPI_Recv")
        self.messages.append([0, sent, 1, sent + LATENCY, size, sent - self.now[1]])
        self.spend(1, sent - self.now[1], "wait")
        self.spend(1, LATENCY, "mpi")
        self.archive.put(1, self.now[1], "MpiRecv", 0, 0, 0, size)
        self.leave(1)

    def times(self, rank, begin, end, key=lambda piece: piece.state):
        totals = Counter()
        for piece in self.pieces[rank]:
            if piece.begin < end and piece.end > begin:
                totals[key(piece)] += min(end, piece.end) - max(begin, piece.begin)
        return totals


@pytest.fixture(scope="module")
def schedule(tmp_path_factory):
    return Schedule(tmp_path_factory.mktemp("schedule") / "archive")


@pytest.fixture(scope="module")
def view(schedule):
    with View(schedule.anchor) as started:
        yield started


def test_a_close_tile_has_the_shares_and_regions_of_each_column(schedule, view):
    names, shift, x = view.path_names(), 10, 77
    for rank, row in enumerate(view.tile(shift, x)):
        for column, found in enumerate(row, x * TILE_COLUMNS):
            span = rank, column << shift, (column + 1) << shift
            times = schedule.times(*span)
            for state, share in zip(("work", "mpi", "wait"), found[3:6]):
                assert share == pytest.approx(255 * times[state] / 2**shift, abs=1.6)
                assert (share > 0) == (times[state] > 0)
            work = schedule.times(*span, key=lambda piece: piece.state == "work" and piece.name)
            del work[False]
            assert (found.work == NO_PATH if not work
                    else work[names[found.work]] == max(work.values()))


@pytest.mark.parametrize("shift", [16, 18, 21])
def test_a_wide_tile_keeps_the_time_of_each_state(schedule, view, shift):
    rows = view.tile(shift)
    for rank, row in enumerate(rows):
        times = schedule.times(rank, 0, TILE_COLUMNS << shift)
        for field, state in enumerate(("work", "mpi", "wait"), 3):
            shown = sum(column[field] for column in row) / 255 * 2**shift
            assert shown == pytest.approx(times[state], abs=sum(times.values()) / 150)
    busy = rows[1][1:min(TILE_COLUMNS, (schedule.now[1] >> shift) - 1)]
    assert all(column.mpi_share for column in busy if column.work_share), "1% must stay visible"
    for merged, *parts in zip(view.tile(shift, group="node")[0], *rows):
        assert merged.wait_share == pytest.approx(sum(p.wait_share for p in parts) / 2, abs=2)


def test_useful_durations_run_from_one_mpi_call_to_the_next(schedule, view):
    lengths = [visit.end - visit.begin for rank in (0, 1) for visit in schedule.visits[rank]
               if visit.name == "solve"]
    lengths[CHECKPOINT_STEP] += 50
    classes = view.get("histograms")["useful_durations"]
    assert sum(row["count"] for row in classes) >= len(lengths)
    for row in (row for row in classes if row["min_ns"] > START + 40_000 or row["count"] > 50):
        expected = sum(row["min_ns"] <= length <= row["max_ns"] for length in lengths)
        assert row["count"] == pytest.approx(expected, abs=2)
    hiccup = [visit for visit in schedule.visits[0] if visit.name == "solve"][HICCUP_STEP]
    middle = (hiccup.begin + hiccup.end) // 2
    column = view.tile(10, middle >> 18)[0][(middle >> 10) % TILE_COLUMNS]
    assert column.burst == int(4 * math.log2(hiccup.end - hiccup.begin)) + 1
    assert view.get("at", lane=0, time=middle)["useful_ns"] == hiccup.end - hiccup.begin


def test_short_events_that_matter_are_marked_when_zoomed_out(schedule, view):
    names = view.path_names()
    marks = {(lane, begin, end, names[path], why)
             for lane, begin, end, path, why in view.overlay(20)["marks"]}
    kernels = [visit for visit in schedule.visits[0] if visit.name == "kernel"]
    receives = [visit for visit in schedule.visits[1] if visit.name == "MPI_Recv"]
    checkpoint, = (visit for visit in schedule.visits[0] if visit.name == "checkpoint")
    assert marks == {(0, *kernels[HICCUP_STEP], "long"), (1, *receives[HICCUP_STEP], "wait"),
                     (0, *checkpoint, "rare")}


def test_arrows_are_the_messages_in_view_and_else_the_longest_waited_for(schedule, view):
    begin, end = 30 << 20, 31 << 20
    close = view.overlay(12, 30)
    assert sorted(close["messages"]) == [message for message in schedule.messages
                                         if message[3] >= begin and message[1] < end]
    wide = view.overlay(20)
    assert wide["message_count"] == STEPS
    assert ([message[5] for message in wide["messages"]]
            == sorted((message[5] for message in schedule.messages), reverse=True)[:256])


def test_details_give_the_nested_visits_and_the_wait(schedule, view):
    names, chance = view.path_names(), random.Random(2)
    for rank, time in ((rank, chance.randrange(START, schedule.now[0])) for rank in [0, 1] * 20):
        found = view.get("at", lane=rank, time=time)
        stack = [Visit(row["begin_ns"], row["end_ns"], names[row["path"]])
                 for row in found["stack"]]
        expected = [visit for visit in reversed(schedule.visits[rank])
                    if visit.begin <= time < visit.end]
        assert stack[-len(expected):] == expected
        assert found["critical"] == (rank == 0)
        if expected[-1].name == "MPI_Recv":
            message, = (each for each in schedule.messages if each[3] == expected[-1].end)
            assert found["messages"] == [message]
            assert found["wait"] == {"begin_ns": expected[-1].begin, "end_ns": message[1],
                                     "kind": 0, "cause_lane": 0}


@pytest.mark.parametrize("begin, end", [(START, 10**9), (1_234_567, 41_000_001), (5000, 5001)])
def test_the_statistics_of_an_interval_are_exact(schedule, view, begin, end):
    names = view.path_names()
    for rank in (0, 1):
        found = view.get("interval", from_=begin, to=end, first_lane=rank, lanes=1)
        times = schedule.times(rank, begin, end)
        assert [found[key] for key in ("work_ns", "mpi_ns", "waiting_ns")] == [
            times["work"], times["mpi"], times["wait"]]
        rows = [(names[row["path"]], row) for row in found["paths"]]
        assert {name: row["time_ns"] for name, row in rows if row["time_ns"]} == schedule.times(
            rank, begin, end, key=lambda piece: piece.name)
        visits = Counter(visit.name for visit in schedule.visits[rank]
                         if begin <= visit.begin < end)
        assert {name: row["visits"] for name, row in rows if name in visits} == visits
    received = [message[4] for message in schedule.messages if begin <= message[3] < end]
    assert (found["messages"], found["bytes"]) == (len(received), sum(received))


def test_search_steps_from_visit_to_visit(schedule, view):
    regions = {region["name"]: id for id, region in enumerate(view.get("run")["regions"])}

    def find(name, time, direction):
        found = view.get("find", regions=regions[name], time=time, direction=direction,
                         first_lane=0, lanes=1)["found"]
        return found and Visit(found["begin_ns"], found["end_ns"], name)

    solves = [visit for visit in schedule.visits[0] if visit.name == "solve"]
    for step in (0, 84, 85, 86, 341, STEPS - 2):
        assert find("solve", solves[step].begin, "next") == solves[step + 1]
        assert find("solve", solves[step + 1].begin, "previous") == solves[step]
    checkpoint = find("checkpoint", -1, "next")
    assert checkpoint in schedule.visits[0] and checkpoint == find("checkpoint", 10**9, "previous")
    assert find("checkpoint", checkpoint.begin, "next") is None


def test_many_ranks_merge_without_losing_the_slow_one(tmp_path):
    ranks, slow, steps = 4096, 1234, 6
    trace = synth(tmp_path / "t", "allreduce", ranks, steps, "--slow-ranks", slow)
    with View(trace, "--jobs", 2) as view:
        # In each step of 213 us, all but one rank wait from 110 us to 210 us.
        column = 160_000 >> 12
        rows = view.tile(12, merge=6)
        assert [row[column].work_share for row in rows] == [
            round(255 / 64) if row == slow // 64 else 0 for row in range(64)]
        assert [lane for lane, begin, end in view.overlay(13, merge=6)["critical"]
                if end - begin > 20_000] == [slow]
        strip = view.get("strip")
        assert sum(strip["waiting"]) * strip["column_ns"] == pytest.approx(steps * 100_000,
                                                                           rel=0.01)
        show = view.get("report")["findings"][0]["show"]
        assert (show["cause_lane"], show["end_ns"] - show["begin_ns"]) == (slow, 100_000)


def test_corrected_clocks_leave_no_arrow_pointing_back(tmp_path):
    trace = synth(tmp_path / "t", "ring", 8, 20, "--ranks-per-node", 2, "--clock-offset", "50us")
    for flags, backward in (((), False), (("--raw-clocks",), True)):
        with View(trace, *flags) as view:
            arrows = view.overlay(16)["messages"]
        assert len(arrows) == 8 * 20
        assert any(received < sent for _, sent, _, received, _, _ in arrows) == backward


def test_a_dead_run_says_where_each_rank_stopped(tmp_path):
    """Rank 0 was killed while it waited for rank 1, which was computing."""
    with View(shutil.copytree(ROOT / "tests/fixtures/format-1/killed.rtrace",
                              tmp_path / "t")) as view:
        waiting, computing = (lane["stop"] for lane in view.get("run")["lanes"])
        assert [waiting[key] for key in ("fate", "inside", "call", "waits_for")] == [
            "died", True, "MPI_Recv", [1]]
        assert (computing["inside"], computing["call"]) == (False, "MPI_Sendrecv")
        status = ranktrace_json("status", tmp_path / "t")["per_rank"][0]
        assert waiting["lasted_ns"] / 1e9 == pytest.approx(status["since_s"])
        visit = view.get("at", lane=0, time=waiting["time_ns"] - 1)["stack"][-1]
        assert "before MPI_Recv" in view.path_names()[visit["path"]]
        assert view.get("at", lane=0, time=waiting["time_ns"])["stack"] == []


def test_locations_that_hold_only_counters_have_no_row(tmp_path):
    """otf2-print -G lists 32 locations, of which 29 are of the type METRIC."""
    with View(shutil.copytree(sample("otf2/mi300-gpu-metrics"), tmp_path / "gpu")) as view:
        assert [lane["name"] for lane in view.get("run")["lanes"]] == [
            "Master thread", "HIP[0:0]", "HIP[1:0]"]
        assert all(any(column.work_share for column in row) for row in view.tile(25))


def test_a_paraver_view_has_the_values_that_paramedir_gives(tmp_path):
    samples = sample("paraver")
    folder = shutil.copytree(samples / "compss-cholesky", tmp_path / "run")
    expected = (samples / "expected/cholesky_autoparallel.compss_tasks.txt.csv").read_text()
    steps = [line.split("\t") for line in expected.splitlines()]
    threads = sorted({step[0] for step in steps}, key=lambda name: [*map(int, name.split("."))])
    with View(folder / "cholesky_autoparallel.prv") as view:
        cfg = samples / "cfgs/compss/compss_tasks.cfg"
        layer = json.loads(view.raw("cfg", cfg.read_bytes()))
        lanes = [(lane["rank"], lane["thread"]) for lane in view.get("run")["lanes"]]
        shift, shown = 22, []
        tiles = [view.tile(shift, x, layer=layer["layer"]) for x in range(16)]
    for name, begin, length, value in steps:
        if float(length) * 1000 > 2 << shift:
            x, column = divmod(int((float(begin) + float(length) / 2) * 1000) >> shift, 256)
            work = tiles[x][lanes.index(sorted(lanes)[threads.index(name)])][column].work
            shown.append(0 if work == NO_PATH else layer["values"][work]["value"])
            assert shown[-1] == float(value)
    assert layer["categorical"] and len(set(shown)) > 3
