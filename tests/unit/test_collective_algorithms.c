/* Runs each algorithm's steps without time, and checks what the operation promises: every message
 * is received, and each member ends with the contributions that it needs. */
#include <stdlib.h>
#include <string.h>

#include "replay/collectives/gathering.h"
#include "screenplay.h"
#include "unit.h"

enum {
    MOST = 40,
    BLOCK = 960
};

struct letter {
    uint32_t from, to, phase, round;
    uint64_t bytes;
    uint64_t knows; /* a bit for each member whose data it may carry */
};

struct member {
    struct gathering gathering;
    struct walk walk;
    struct step step;
    bool waiting;
    bool done;
    uint64_t knows;
    uint64_t received;
};

struct run {
    struct member members[MOST];
    ARRAY(struct letter) letters;
};

static bool receive(struct run *run, uint32_t rank)
{
    struct member *member = &run->members[rank];
    for (size_t i = 0; i < run->letters.count; i++) {
        struct letter *letter = &run->letters.items[i];
        if (letter->to != rank || letter->phase != member->walk.phase ||
            letter->round != member->step.round ||
            letter->from != gathering_rank(&member->gathering, member->step.from))
            continue;
        assert_int_equal(letter->bytes, member->step.bytes);
        member->knows |= letter->knows;
        member->received += letter->bytes;
        *letter = run->letters.items[--run->letters.count];
        return true;
    }
    return false;
}

static bool advance(struct run *run, uint32_t rank)
{
    struct member *member = &run->members[rank];
    if (member->done || member->waiting) {
        bool received = member->waiting && receive(run, rank);
        member->waiting &= !received;
        return received;
    }
    member->done = !walk_next(&member->walk, &member->gathering, &member->step);
    if (!member->done && member->step.to != NONE)
        ARRAY_PUSH(run->letters,
                   (struct letter){rank, gathering_rank(&member->gathering, member->step.to),
                                   member->walk.phase, member->step.round, member->step.bytes,
                                   member->knows});
    member->waiting = !member->done && member->step.from != NONE;
    return true;
}

static void play(struct run *run, enum collective operation, const char *name, uint32_t size,
                 uint32_t root)
{
    struct error error;
    struct protocol protocol = {0};
    enum family family = collective_family(operation);
    assert_true(algorithm_find(family, name, &protocol.algorithms[family], &error));
    struct trace *trace = screenplay_new(size, 1);
    *run = (struct run){0};
    for (uint32_t rank = 0; rank < size; rank++) {
        struct member *member = &run->members[rank];
        assert_true(
            gathering_locate(&member->gathering, trace, operation, 0, rank, (int32_t)root));
        member->gathering.block = BLOCK;
        member->walk = walk_begin(&protocol, operation, &member->gathering);
        member->knows = (uint64_t)1 << rank;
    }
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t rank = 0; rank < size; rank++)
            moved |= advance(run, rank);
    }
    assert_int_equal(run->letters.count, 0);
    free(run->letters.items);
    trace_close(trace);
}

static uint64_t needed(enum collective operation, uint32_t rank, uint32_t size, uint32_t root)
{
    uint64_t everybody = ((uint64_t)1 << size) - 1;
    switch (collective_family(operation)) {
    case FAMILY_BCAST:
    case FAMILY_SCATTER:
        return (uint64_t)1 << root;
    case FAMILY_REDUCE:
    case FAMILY_GATHER:
        return rank == root ? everybody : 0;
    case FAMILY_SCAN:
        return ((uint64_t)2 << rank) - 1;
    default:
        return everybody;
    }
}

static void every_algorithm_brings_each_member_what_it_needs(void **state)
{
    static const struct {
        enum collective operation;
        const char *names[5];
    } cases[] = {
        {COLLECTIVE_BARRIER, {"tree", "dissemination", "recursive-doubling"}},
        {COLLECTIVE_BCAST, {"binary", "binomial", "linear", "scatter-allgather"}},
        {COLLECTIVE_REDUCE, {"binary", "binomial", "linear"}},
        {COLLECTIVE_ALLREDUCE, {"tree", "recursive-doubling", "ring", "rabenseifner"}},
        {COLLECTIVE_GATHER, {"binomial", "linear"}},
        {COLLECTIVE_GATHERV, {"binomial"}},
        {COLLECTIVE_SCATTER, {"binomial", "linear"}},
        {COLLECTIVE_SCATTERV, {"binomial"}},
        {COLLECTIVE_ALLGATHER, {"auto", "bruck", "ring"}},
        {COLLECTIVE_ALLGATHERV, {"auto", "bruck", "ring"}},
        {COLLECTIVE_ALLTOALL, {"auto", "bruck", "pairwise", "windowed"}},
        {COLLECTIVE_ALLTOALLW, {"windowed", "pairwise"}},
        {COLLECTIVE_REDUCE_SCATTER, {"ring", "pairwise"}},
        {COLLECTIVE_SCAN, {"recursive-doubling", "chain"}},
    };
    static const uint32_t sizes[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 16, 17, 33, 34, MOST};
    static struct run run;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases) * COUNT_OF(sizes); i++) {
        enum collective operation = cases[i % COUNT_OF(cases)].operation;
        uint32_t size = sizes[i / COUNT_OF(cases)];
        for (const char *const *name = cases[i % COUNT_OF(cases)].names; *name; name++) {
            play(&run, operation, *name, size, size / 3);
            for (uint32_t rank = 0; rank < size; rank++) {
                uint64_t need = needed(operation, rank, size, size / 3);
                if (!run.members[rank].done || (run.members[rank].knows & need) != need)
                    fail_msg("%s of operation %d, rank %u of %u", *name, operation, rank, size);
            }
        }
    }
}

static void gathers_bring_one_block_of_each_other_member(void **state)
{
    static struct run run;
    (void)state;
    for (uint32_t size = 1; size <= 18; size++) {
        play(&run, COLLECTIVE_ALLGATHER, "bruck", size, 0);
        assert_int_equal(run.members[size / 2].received, (size - 1) * BLOCK);
        play(&run, COLLECTIVE_GATHER, "binomial", size, size - 1);
        assert_int_equal(run.members[size - 1].received, (size - 1) * BLOCK);
    }
    /* The algorithms for long vectors move 2 (P - 1) / P of one. */
    play(&run, COLLECTIVE_ALLREDUCE, "ring", 8, 0);
    assert_int_equal(run.members[3].received, 2 * 7 * BLOCK / 8);
    play(&run, COLLECTIVE_ALLREDUCE, "rabenseifner", 8, 0);
    assert_int_equal(run.members[3].received, 2 * 7 * BLOCK / 8);
}

/* Events count one block for each partner, oneself included unless the data is in place. */
static void the_block_is_found_from_the_bytes_of_an_event(void **state)
{
    static const struct {
        enum collective operation;
        uint32_t rank;
        uint64_t sent, received;
    } cases[] = {
        {COLLECTIVE_BCAST, 0, 40, 8},      {COLLECTIVE_BCAST, 0, 32, 0},
        {COLLECTIVE_BCAST, 3, 0, 8},       {COLLECTIVE_REDUCE, 0, 0, 32},
        {COLLECTIVE_GATHER, 2, 8, 0},      {COLLECTIVE_SCATTERV, 0, 132, 100},
        {COLLECTIVE_ALLREDUCE, 1, 40, 40}, {COLLECTIVE_ALLREDUCE, 1, 32, 32},
        {COLLECTIVE_ALLGATHERV, 1, 5, 40}, {COLLECTIVE_ALLTOALL, 4, 40, 40},
        {COLLECTIVE_SCAN, 1, 32, 16},      {COLLECTIVE_EXSCAN, 1, 24, 8},
    };
    struct trace *trace = screenplay_new(5, 1);
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct gathering gathering;
        struct event event = {.operation = (uint8_t)cases[i].operation,
                              .bytes = cases[i].sent,
                              .received = cases[i].received};
        assert_true(gathering_locate(&gathering, trace, cases[i].operation, 0, cases[i].rank, 0));
        assert_int_equal(gathering_block(&gathering, &event), 8);
    }
    trace_close(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_algorithm_brings_each_member_what_it_needs),
        cmocka_unit_test(gathers_bring_one_block_of_each_other_member),
        cmocka_unit_test(the_block_is_found_from_the_bytes_of_an_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
