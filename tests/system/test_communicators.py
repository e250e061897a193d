"""Communicators, topologies, windows and files; see the programs of those names."""

from collections import defaultdict

import pytest
from recording import ANY, NO_PEER, builds, definitions, recorded

INT = 4
WORLD, REVERSED, EVENS, ODDS = [0, 1, 2, 3], [3, 2, 1, 0], [0, 2], [1, 3]

# The groups of each communicator that a scenario makes.
MADE = {
    "duplicates": [[WORLD]] * 2,
    "of_self": [[[rank]] for rank in WORLD],
    "splits": [[[2, 0]], [[3, 1]], [[3, 2, 1]], [[3, 1]], [[2]], [[3, 0, 1, 2]]],
    "immediate": [[REVERSED], [WORLD], [REVERSED]],
    "from_groups": [[[3, 1]], [[3, 2]], [[3, 1]], [[2, 0, 3]]],
    "intercommunicators": [[EVENS], [ODDS], *[[EVENS, ODDS]] * 3, [[0], [1]], [[2], [3]],
                           [ODDS + EVENS]],
    "reused_handles": [[EVENS], [ODDS], [[0, 1]], [[2, 3]]] * 2,
    "freed_early": [[REVERSED], [WORLD]],
    "grids": [[WORLD], [EVENS], [ODDS], [[0, 1, 2]]],
    "graphs": [[[0, 1]], [WORLD]],
    "without_parent": [[[2, 0]], [[3, 1]], [[2, 0], [3, 1]]],
}


def groups(event):
    return sorted(group for group in (event["members"], event.get("second_members")) if group)


def made_in(recording, function):
    """The events that announce a scenario's communicators, by communicator."""
    found = defaultdict(list)
    for calls in recording.calls.values():
        for call in calls:
            for event in call.events:
                if event["event"] == "comm_new" and call.enter["function"] == function:
                    found[event["comm"]].append(event)
    return found


@pytest.fixture
def communicators(family):
    return recorded(f"{family}/communicators")


@pytest.mark.parametrize("function", MADE)
def test_each_communicator_is_one_with_its_members_in_order(communicators, function):
    if function == "without_parent" and communicators.family == "openmpi":
        pytest.skip("Open MPI 4 lacks these calls")
    made = made_in(communicators, function).values()
    assert sorted(groups(events[0]) for events in made) == sorted(MADE[function])
    for events in made:
        assert sorted(event["rank"] for event in events) == sorted(sum(groups(events[0]), []))


def test_partners_are_the_ranks_that_really_sent(communicators):
    assert communicators.facts(0)["handles_reused"]
    receives = communicators.of_kind("recv")
    assert len(receives) > 80
    assert [event["partner"] for event in receives] == [event["tag"] for event in receives]


def test_a_receive_keeps_a_communicator_that_was_freed_meanwhile(communicators):
    split, _, _, _, _, wait = communicators.scenario("freed_early", 0)
    assert wait.did == [("recv", 0, 3, INT)]
    assert wait.events[0]["comm"] in [event["comm"] for event in split.events
                                      if event["event"] == "comm_new"]


def test_communicators_know_their_parents(communicators):
    made = {tuple(events[0]["members"]): events[0]
            for events in made_in(communicators, "splits").values()}
    world = communicators.scenario("splits", 0)[0].events[0]
    assert made[2, 0]["parent"] == world["comm"] and world["comm_name"] == "MPI_COMM_WORLD"
    assert made[(2,)]["parent"] == made[3, 2, 1]["comm"]


def test_cartesian_communicators_keep_dimensions_and_coordinates(communicators):
    grids = made_in(communicators, "grids")
    for rank in WORLD:
        seen = [(event["dims"], event["periodic"], event["coords"])
                for event in communicators.of_kind("comm_new", rank=rank)
                if event["comm"] in grids]
        assert seen == [([2, 1, 2], [True, False, False], [rank // 2, 0, rank % 2]),
                        ([2], [True], [rank // 2]), *[([3], [False], [rank])] * (rank < 3)]
    assert len(definitions(communicators.trace, "topology")) == len(grids)


def test_messages_through_ports_sockets_and_to_children_are_recorded():
    dynamic = recorded("openmpi/dynamic")
    for rank in range(2):
        exchanges = [events for name, *events in dynamic.story("greet", rank)
                     if name == "MPI_Sendrecv"]
        assert exchanges == [[("send", 0, 1, INT), ("recv", 0, 1, INT)]] * 3


@pytest.fixture(params=builds("windows"))
def windows(request):
    return recorded(request.param)


def access(name, operation, put=0, fetched=0, target=1):
    return (f"MPI_{name}", ("rma", operation, target, put * INT, fetched * INT))


def test_one_sided_calls_have_their_target_and_bytes(windows):
    fence = ("MPI_Win_fence", ("collective", "fence", NO_PEER, 0, 0))
    assert windows.story("fences", 0) == [
        fence, access("Put", "put", 1), access("Get", "get", 0, 2),
        access("Accumulate", "accumulate", 3), fence]
    assert windows.story("atomics", 0) == [
        access("Win_lock", "lock_exclusive"), access("Get_accumulate", "fetch_and_op", 4, 4),
        access("Get_accumulate", "fetch_and_op", 0, 5),
        access("Fetch_and_op", "fetch_and_op", 1, 1),
        access("Compare_and_swap", "compare_and_swap", 2, 1), access("Win_flush", "flush"),
        access("Win_flush_local", "flush"), access("Win_unlock", "unlock"),
        access("Win_lock", "lock_shared"), access("Win_unlock", "unlock")]
    assert windows.story("epochs", 0) == [
        access(f"Win_{name}", "epoch", target=NO_PEER)
        for name in "post start complete wait post start complete test".split()]


def test_one_sided_requests_complete(windows):
    assert windows.story("with_requests", 0) == [
        access("Win_lock_all", "lock_shared", target=ANY), access("Rput", "put", 6),
        access("Rget", "get", 0, 7), access("Raccumulate", "accumulate", 8),
        access("Rget_accumulate", "fetch_and_op", 9, 9), ("MPI_Waitall", *[("request_done",)] * 4),
        access("Win_flush_all", "flush", target=ANY),
        access("Win_flush_local_all", "flush", target=ANY),
        access("Win_sync", "epoch", target=NO_PEER),
        access("Win_unlock_all", "unlock", target=ANY)]


def test_a_window_has_the_members_of_its_communicator(windows):
    made = [events[0] for events in made_in(windows, "kinds").values()]
    assert [(event["comm_kind"], event["members"]) for event in made] == [
        ("communicator", [1, 0]), *[("window", [1, 0])] * 3]
    put = windows.of_kind("rma", rank=0)[-1]
    assert (put["comm"], put["peer"], put["partner"]) == (made[1]["comm"], 0, 1)


@pytest.fixture(params=builds("files"))
def files(request):
    return recorded(request.param)


def test_every_read_and_write_has_its_file_and_bytes(files):
    [opened] = files.of_kind("comm_new", rank=1)
    assert (opened["comm_kind"], opened["members"]) == ("file", [0, 1])
    assert opened["comm_name"].endswith("numbers.bin")
    transfers = [(event["comm"], event["operation"], event["bytes"])
                 for event in files.of_kind("io", rank=1) if event["operation"] != "other"]
    assert transfers[:-1] == [(opened["comm"], "write" if ints <= 14 else "read", ints * INT)
                              for ints in range(1, 29)]
    waits = [events for function in ("writes", "reads")
             for name, *events in files.story(function, 1) if name == "MPI_Wait"]
    alone, together = [("request_done",)], [("collective_done", "file", NO_PEER, 0, 0)]
    assert waits == [alone, together, alone, together, alone] * 2


def test_a_read_at_the_end_of_a_file_has_the_bytes_that_came(files):
    assert files.story("short_read", 0) == [("MPI_File_read_at", ("io", "read", 12))]
