"""Calls that recur take a shortcut through the recorder, and must come out the same."""

import json

import pytest
from harness import mpirun, program, ranktrace, record

INT, DOUBLE = 4, 8


@pytest.fixture(scope="module", params=["openmpi", "mpich"])
def job(request, tmp_path_factory):
    trace = tmp_path_factory.mktemp("recurring") / "t"
    return trace, record(trace, *mpirun(1, request.param), program("recurring", request.param))


@pytest.fixture(scope="module")
def rounds(job):
    """The events of each round, without the calls' entries and exits."""
    trace, _ = job
    found = [[]]
    for line in ranktrace("dump", trace, "--format", "jsonl").stdout.splitlines():
        event = json.loads(line)
        if event.get("operation") == "barrier":
            found.append([])
        elif event["event"] not in ("enter", "leave", "overhead"):
            found[-1].append(event)
    return found


def outline(events):
    return [(event["event"], event.get("tag"), event.get("bytes")) for event in events]


def test_sizes_follow_each_calls_own_count(rounds):
    for number, events in enumerate(rounds[:6]):
        items = number + 1
        assert outline(events) == [
            ("recv_post", 3, None), ("send", 3, items * INT), ("recv", 3, items * INT),
            ("send", 4, items * DOUBLE), ("recv", 4, items * DOUBLE), ("send_done", None, None),
            ("collective", None, 0 if number == 3 else items * DOUBLE)]
        assert events[0]["request"] == events[2]["request"] != events[3]["request"]
        assert events[3]["request"] == events[5]["request"]


def test_a_familiar_call_can_still_fail_or_be_cancelled(job, rounds):
    truncated, cancelled = ([event["event"] for event in events[:4]] for events in rounds[6:8])
    # Open MPI does not always notice that a message to oneself was truncated.
    assert truncated == ["recv_post", "send", "recv",
                         "failed" if "wait failed" in job[1].stdout else "send"]
    assert cancelled == ["recv_post", "failed", "cancelled", "send"]


def test_a_reused_handle_has_its_new_meaning(rounds):
    made = set()
    for number, events in enumerate(rounds[8:11]):
        [comm] = [event["comm"] for event in events if event["event"] == "comm_new"]
        made.add(comm)
        sends = [event for event in events if event["event"] == "send"]
        assert [event["bytes"] for event in sends if event["tag"] == 3] == [(number + 1) * INT] * 4
        assert [event["comm"] for event in sends if event["tag"] == 4] == [comm] * 4
    assert len(made) == 3
