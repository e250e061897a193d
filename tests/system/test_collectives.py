"""Roots and sizes of collectives, which count one block a partner; see collectives.c."""

import pytest
from recording import NO_PEER, ROOT_HERE, builds, recorded

RANKS, ROOT, BLOCK, INT = range(3), 1, 20, 4
ROOTED = ["bcast", "reduce", "gather", "scatter", "gatherv", "scatterv"]
UNROOTED = ["allreduce", "allgather", "allgatherv", "alltoall", "alltoallv", "alltoallw",
            "reduce_scatter", "reduce_scatter_block", "scan", "exscan"]
NEIGHBOURLY = ["neighbor_allgather", "neighbor_alltoall", "neighbor_allgatherv",
               "neighbor_alltoallv", "neighbor_alltoallw"]


def block(operation, source, target, in_place):
    """The bytes that one rank passes to another."""
    if in_place and source == target:
        return 0
    if in_place and operation in ("alltoallv", "alltoallw"):
        return (source + target + 1) * INT
    items = source + 2 * target + 1
    return {
        "bcast": BLOCK * (source == ROOT), "scatter": BLOCK * (source == ROOT),
        "reduce": BLOCK * (target == ROOT), "gather": BLOCK * (target == ROOT),
        "gatherv": (source + 1) * INT * (target == ROOT),
        "scatterv": (target + 1) * INT * (source == ROOT),
        "allgatherv": (source + 1) * INT, "reduce_scatter": (target + 1) * INT,
        "alltoallv": items * INT, "alltoallw": items * (INT if source else 2),
        "scan": BLOCK * (source <= target), "exscan": BLOCK * (source < target),
        **dict.fromkeys(NEIGHBOURLY[:2], BLOCK * (source < target)),
        **dict.fromkeys(NEIGHBOURLY[2:], (source + 1) * INT * (source < target)),
    }.get(operation, BLOCK)


def expected(operation, rank, in_place=False):
    return (operation, ROOT if operation in ROOTED else NO_PEER,
            sum(block(operation, rank, other, in_place) for other in RANKS),
            sum(block(operation, other, rank, in_place) for other in RANKS))


@pytest.fixture(params=builds("collectives"))
def collectives(request):
    return recorded(request.param)


@pytest.mark.parametrize("function, operations", [
    ("rooted", ROOTED), ("unrooted", UNROOTED), ("neighbours", NEIGHBOURLY)])
def test_blocking_and_immediate_forms_have_the_sizes_of_the_standard(collectives, function,
                                                                     operations):
    for rank in RANKS:
        story = collectives.story(function, rank)
        assert (story[1:-1] if function == "neighbours" else story) == [
            (name, (kind, *expected(operation, rank))) for operation in operations
            for name, kind in [(f"MPI_{operation.capitalize()}", "collective"),
                               (f"MPI_I{operation}", "collective_start"),
                               ("MPI_Wait", "collective_done")]]


def test_each_start_of_a_persistent_form_is_one_collective(collectives):
    for rank in RANKS:
        story = collectives.story("start", rank)
        barriers = [("barrier", NO_PEER, 0, 0)] * (0 if collectives.large_counts else 2)
        others = [expected(operation, rank) for operation in ROOTED + UNROOTED + NEIGHBOURLY]
        assert story == [
            (name, (kind, *fields)) for fields in barriers + others
            for name, kind in [("MPI_Start", "collective_start"), ("MPI_Wait", "collective_done")]]


def test_in_place_leaves_out_the_own_block(collectives):
    for rank in RANKS:
        assert collectives.story("in_place", rank) == [
            (f"MPI_{operation.capitalize()}", ("collective", *expected(operation, rank, True)))
            for operation in ROOTED[1:] + UNROOTED]


def test_on_an_intercommunicator_the_partners_are_the_other_group(collectives):
    by_rank = [
        [("bcast", NO_PEER, 0, 0), ("gatherv", NO_PEER, 0, 0), ("allgather", NO_PEER, 20, 20)],
        [("bcast", ROOT_HERE, 20, 0), ("gatherv", ROOT_HERE, 0, 4),
         ("allgather", NO_PEER, 20, 20)],
        [("bcast", 1, 0, 20), ("gatherv", 1, 4, 0), ("allgather", NO_PEER, 40, 40)]]
    for rank in RANKS:
        story = collectives.story("between_groups", rank)
        assert [event[1:] for _, event in story[2:5]] == by_rank[rank]


def test_sizes_beyond_32_bits_are_kept(collectives):
    assert collectives.story("huge", 2) == [
        ("MPI_Bcast", ("collective", "bcast", 0, 2**33, 2**33))]
