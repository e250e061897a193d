"""Traces that format version 1 stored, which every later version must open whole. They are never
made again. Each is of two ranks of programs/actor.c, which first pass 300 messages round a ring:

whole      then MPI_Barrier, MPI_Allreduce and the end
one-file   the same, exported as one file
counted    200,000 messages instead, under --max-size 256K
killed     then rank 1 gets SIGKILL while rank 0 receives from it
node-lost  then each receives from the other; copied as it ran, so the events are in journals
"""

import pytest
from actor import ROOM
from harness import ROOT, ranktrace, ranktrace_json
from recording import Recording, region_calls

FIXTURES = ROOT / "tests" / "fixtures" / "format-1"
MESSAGES, TAG = 300, 7


@pytest.mark.parametrize("name", ["whole", "one-file", "killed", "node-lost"])
def test_every_message_is_there_with_its_source_line(name):
    trace = FIXTURES / f"{name}.rtrace"
    ranktrace("check", trace)
    recording = Recording(trace)
    recording.check_times_ascend()
    for rank in range(2):
        calls = [call for call in recording.calls[rank] if call.name == "MPI_Sendrecv"]
        assert [call.did for call in calls] == [
            [(kind, 1 - rank, TAG, step % ROOM) for kind in ("send", "recv")]
            for step in range(MESSAGES)]
        assert {call.enter["site"] for call in calls} == {"actor.c:54"}
    assert recording.report["messages"]["matched"] == 2 * MESSAGES
    assert recording.report["complete"] == (name in ("whole", "one-file"))


@pytest.mark.parametrize("name, open_calls, deadlock", [
    ("whole", [None, None], []),
    ("killed", ["MPI_Recv", None], []),
    ("node-lost", ["MPI_Recv", "MPI_Recv"], [0, 1])])
def test_the_last_states_are_there(name, open_calls, deadlock):
    status = ranktrace_json("status", FIXTURES / f"{name}.rtrace")
    assert [rank["open_call"] for rank in status["per_rank"]] == open_calls
    assert status["deadlock"] == deadlock


def test_the_counts_of_a_full_trace_are_there():
    report = ranktrace_json("report", FIXTURES / "counted.rtrace")
    assert region_calls(report)["MPI_Sendrecv"] == 2 * 200_000
