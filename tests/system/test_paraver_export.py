"""Exports for Paraver follow Extrae's conventions, and read back as the same run."""

import gzip
import resource
from collections import Counter

import pytest

from archives import of_kind, pick
from harness import dump, ranktrace, ranktrace_json, sample, synth
from paraver import (MPI_TYPES, cells, event, events_of, export, paramedir, read_trace, state,
                     write_trace, write_view)

CALLS = "rank thread time_s event region count"
MESSAGES = "rank thread event partner tag bytes"

RANKS = "rank host calls finalized open_call useful_s mpi_s"

# Task B runs within task A, and both within a phase of the runtime.
TASKS = [state(1, 0, 1000, 1), event(1, 50, 8001002, 11), event(1, 100, 8000000, 1, 8000002, 7),
         event(1, 200, 8000000, 2), event(1, 300, 8000000, 0), event(1, 600, 8000000, 0),
         event(1, 600, 8001002, 0), event(1, 700, 60000019, 1), event(1, 900, 60000019, 0)]
NAME = 'naïve <T> "x" # y'
TASK_LABELS = ("EVENT_TYPE\n0 8000000 Task\nVALUES\n1 A\n2 B\n"
               "EVENT_TYPE\n0 8001002 Runtime\nVALUES\n11 Task Running\n"
               f"EVENT_TYPE\n0 60000019 User function\nVALUES\n1 {NAME}\u240aEVENT_TYPE\n")


def nanoseconds(row):
    return round(row["time_s"] * 1e9)


def ends_by_call(trace):
    ends, entered = Counter(), None
    for row in dump(trace):
        if row["event"] == "enter":
            entered = row["rank"], row["time_s"]
        elif row["event"] in ("send", "recv"):
            ends[entered, row["event"], row["tag"], row["bytes"]] += 1
    return ends


def assert_same_waits(ours, original):
    """In OTF2 a collective begins a little after its call does. No record says which wait ended a
    send, so late receivers may differ."""
    for name, seconds in original["waits_s"].items():
        if name != "late_receiver":
            assert ours["waits_s"][name] == pytest.approx(seconds, rel=0.03), name
    assert ours["waits_s"]["late_sender"] == original["waits_s"]["late_sender"]


@pytest.fixture(scope="module")
def allwaits(tmp_path_factory):
    trace = sample("otf2/generated-allwaits")
    return trace, export(trace, tmp_path_factory.mktemp("paraver") / "run.prv")


def test_records_are_sorted_and_states_cover_each_thread(allwaits):
    records = read_trace(allwaits[1])
    assert records.keys == sorted(records.keys)
    assert records.header.endswith(f":1(6):1:6({','.join(['1:1'] * 6)}),{len(records.comms)}")
    assert records.comms[0] == [1, 1, 6, 1, 2, 3, 4, 5, 6]
    for task in range(1, 7):
        states = [record[1:] for record in records.states if record[0] == (task, 1)]
        assert [begin for begin, _, _ in states] == [0] + [end for _, end, _ in states[:-1]]
        assert (1, 1) not in zip((one[2] for one in states), (one[2] for one in states[1:]))
    assert (len(records.messages), sum(one[6] for one in records.messages)) == (173, 116048)


def test_calls_have_extraes_numbers_and_states(allwaits):
    known = {"MPI_Send": (50000001, 1, 4), "MPI_Recv": (50000001, 2, 3),
             "MPI_Isend": (50000001, 3, 10), "MPI_Irecv": (50000001, 4, 11),
             "MPI_Waitall": (50000001, 6, 8), "MPI_Bcast": (50000002, 7, 13),
             "MPI_Barrier": (50000002, 8, 5), "MPI_Allreduce": (50000002, 10, 13),
             "MPI_Init": (50000003, 31, 15), "MPI_Finalize": (50000003, 32, 15)}
    records = read_trace(allwaits[1])
    states = {record[:2]: record[3] for record in records.states}
    events, seen = set(records.events), set()
    for row in of_kind(dump(allwaits[0]), "enter"):
        if row["region"] in known:
            kind, value, expected = known[row["region"]]
            place = (row["rank"] + 1, 1), nanoseconds(row)
            assert (*place, kind, value) in events and states[place] == expected
            seen.add(row["region"])
    assert len(seen) >= 8


def test_a_message_runs_from_call_to_call(tmp_path):
    records = read_trace(export(synth(tmp_path / "run", "halo3d", 8, 2), tmp_path / "run.prv"))
    calls = {}
    for thread, time, kind, value in records.events:
        if kind in MPI_TYPES:
            calls.setdefault(thread, []).append((time, value))
    spans = {(thread, value, enter, leave) for thread, edges in calls.items()
             for (enter, value), (leave, _) in zip(edges[::2], edges[1::2])}
    assert len(records.messages) == 8 * 2 * 6
    for sender, logical, physical, receiver, posted, arrived, size, _ in records.messages:
        assert (sender, 3, logical, physical) in spans and size == 1024
        assert any(span[:3] == (receiver, 4, posted) for span in spans)
        assert any((*span[:2], span[3]) == (receiver, 6, arrived) for span in spans)


def test_extraes_own_trace_comes_out_as_it_was(tmp_path):
    original = tmp_path / "original.prv"
    original.write_bytes(gzip.decompress(sample("paraver/epoch/epoch_4proc.prv.gz").read_bytes()))
    theirs, ours = read_trace(original), read_trace(export(original, tmp_path / "ours.prv"))
    assert Counter(ours.messages) == Counter(theirs.messages)
    kinds = {*MPI_TYPES, 50100001, 50100002, 50100003, 50100004}
    assert (Counter(one for one in ours.events if one[2] in kinds)
            == Counter(one for one in theirs.events if one[2] in kinds))
    # The time in which Extrae starts up comes out as that of a flush.
    assert ({one for one in ours.states if one[3] not in (12, 15)}
            == {one for one in theirs.states if one[3] not in (12, 15)})


def test_a_round_trip_keeps_calls_messages_and_waits(allwaits):
    trace, prv = allwaits
    before, after = dump(trace), dump(prv)
    assert pick(of_kind(after, "enter", "leave"), CALLS) == pick(
        of_kind(before, "enter", "leave"), CALLS)
    assert Counter(pick(of_kind(after, "send", "recv"), MESSAGES)) == Counter(
        pick(of_kind(before, "send", "recv"), MESSAGES))
    first, second = (ranktrace_json("report", path) for path in (trace, prv))
    for key in ("complete", "duration_s", "messages"):
        assert second[key] == first[key], key
    assert pick(second["per_rank"], RANKS) == pick(first["per_rank"], RANKS)
    assert_same_waits(second, first)


def test_a_part_keeps_its_times_ranks_and_partners(tmp_path):
    trace = synth(tmp_path / "run", "halo3d", 8, 20, "--slow-ranks", "2")
    part = ["--from", "400us", "--to", "1.5ms"]
    prv = export(trace, tmp_path / "cut.prv", *part)
    records = read_trace(prv)
    assert ":1500000_ns:" in records.header
    assert {one[1:] for one in records.states if one[1] < 400000} == {(0, 400000, 14)}
    first, second = ranktrace_json("report", trace, *part), ranktrace_json("report", prv)
    assert second["messages"] == first["messages"] and first["messages"]["matched"]
    assert second["waits_s"] == first["waits_s"] and second["regions"] == first["regions"]
    assert of_kind(dump(prv), "gap") == of_kind(dump(trace, *part), "gap") != []
    records = read_trace(export(trace, tmp_path / "few.prv", "--ranks", "0,1"))
    assert {(one[0][0], one[3][0]) for one in records.messages} == {(1, 2), (2, 1)}
    assert {one[0][0] for one in records.events if one[2] in MPI_TYPES} == {1, 2}


def test_messages_that_lack_an_end_stay_in_their_calls_and_take_no_other_partner(
        allwaits, tmp_path):
    trace, prv = allwaits[0], tmp_path / "part.prv"
    times = sorted(nanoseconds(row) for row in of_kind(dump(trace), "recv"))
    for part in (["--ranks", "1-3"], ["--from", f"{times[20]}ns", "--to", f"{times[-40]}ns"]):
        ranktrace("export", trace, "--format", "rtrace", "-o", tmp_path / "part", "--force", *part)
        export(trace, prv, "--force", *part)
        first, second = (ranktrace_json("report", path) for path in (tmp_path / "part", prv))
        counts = first["messages"]
        assert second["messages"] == counts
        assert counts["matched"] < min(counts["sent"], counts["received"])
        assert second["waits_s"]["late_sender"] == first["waits_s"]["late_sender"]
        assert ends_by_call(prv) == ends_by_call(tmp_path / "part")
        assert read_trace(prv).keys == sorted(read_trace(prv).keys)


def test_collectives_that_a_cut_splits_do_not_shift_the_later_ones(allwaits, tmp_path):
    ends = sorted(nanoseconds(row) for row in of_kind(dump(allwaits[0]), "collective"))
    part = ["--from", f"{ends[2]}ns"]
    first = ranktrace_json("report", allwaits[0], *part)
    second = ranktrace_json("report", export(allwaits[0], tmp_path / "cut.prv", *part))
    assert_same_waits(second, first)
    assert second["clock"]["violations_before"] == 0


def test_compss_views_show_tasks_and_phases(tmp_path):
    made = write_trace(tmp_path, TASKS, pcf=TASK_LABELS)
    prv = export(made, tmp_path / "out.prv")
    assert dump(prv) == dump(made)
    views = sample("paraver/cfgs/compss")
    steps = ranktrace("table", prv, views / "compss_tasks.cfg", "--csv").stdout.splitlines()
    assert [step for step in steps[1:] if not step.endswith(",0")] == [
        "1.1.1,0.1,0.1,1", "1.1.1,0.2,0.1,2", "1.1.1,0.3,0.3,1"]
    phases = cells(ranktrace("table", prv, views / "2dp_runtime_state.cfg").stdout)
    assert phases["THREAD 1.1.1"] == {"Task Running": 100}


def test_paramedir_shows_tasks_and_odd_names(tmp_path):
    prv = export(write_trace(tmp_path, TASKS, pcf=TASK_LABELS), tmp_path / "out.prv")
    for view in [*sorted(sample("paraver/cfgs/compss").iterdir()), tmp_path / "out.functions.cfg"]:
        assert paramedir(prv, view, tmp_path) == ranktrace("table", prv, view).stdout, view


def test_names_stay_text(tmp_path):
    recording = tmp_path / "run.rtrace"
    ranktrace("export", write_trace(tmp_path, TASKS, pcf=TASK_LABELS), "--format", "rtrace",
              "-o", recording)
    prv = export(recording, tmp_path / "out.prv")
    assert f"1   {NAME}\u240aEVENT_TYPE" in prv.with_suffix(".pcf").read_text().split("\n")
    for trace in (recording, prv):
        assert f"{NAME}\nEVENT_TYPE" in {row.get("region") for row in dump(trace)}


def test_nothing_is_overwritten_or_left_half_written(tmp_path):
    trace = synth(tmp_path / "run", "ring", 4, 3000)
    command = ["export", trace, "--format", "paraver", "-o"]
    assert "must end in .prv" in ranktrace(*command, tmp_path / "out", status=2).stderr
    (tmp_path / "out.pcf").write_text("mine")
    assert "out.pcf" in ranktrace(*command, tmp_path / "out.prv", status=1).stderr
    done = ranktrace(*command, tmp_path / "big.prv", status=1, preexec_fn=lambda:
                     resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)))
    assert "big.prv" in done.stderr and "File too large" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.pcf", "run"]


def test_the_labels_of_the_input_are_never_replaced(tmp_path):
    made = write_trace(tmp_path, TASKS, pcf=TASK_LABELS).rename(tmp_path / "made.prv.gz")
    done = ranktrace("export", made, "--format", "paraver", "-o", tmp_path / "made.prv", "--force",
                     status=1)
    assert "destroy the input" in done.stderr
    assert (tmp_path / "made.pcf").read_text() == TASK_LABELS


def test_counters_keep_their_names_units_and_fractions(tmp_path):
    pcf = ("EVENT_TYPE\n0 93000007 kinds\nEVENT_TYPE\n0 94000000 steps []\n"
           "EVENT_TYPE\n0 94000001 residual [m]\nPRECISION 12\n")
    made = write_trace(tmp_path, [state(1, 0, 1000, 1), event(1, 100, 94000000, -3),
                                  event(1, 150, 94000001, 7),
                                  event(1, 200, 94000001, 1500 * 10**12)], pcf=pcf)
    prv = export(made, tmp_path / "out.prv")
    assert pick(dump(prv), "counter value") == [("steps", -3), ("residual", 7e-12),
                                                ("residual", 1500)]
    assert "94000001    residual [m]\nPRECISION 15\n" in prv.with_suffix(".pcf").read_text()
    view = write_view(tmp_path / "v.cfg", events_of(94000001))
    steps = ranktrace("table", prv, view).stdout
    assert steps.endswith("1.1.1\t200.00\t800.00\t1500.00\n")
    assert paramedir(prv, view, tmp_path) == steps
