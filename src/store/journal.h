/* A journal is the memory in which a thread's newest events, or a process's newest definitions,
 * wait to become a block. In a recording it is a shared mapping of a file, so it outlives its
 * writer. It is valid after any store: what is appended counts once `fill` says so. */
#pragma once

#include <stdatomic.h>

#include "store/state.h"

enum {
    JOURNAL_MAGIC = 0x4a545289, /* 89 'R' 'T' 'J' */
    JOURNAL_MAX_BYTES = 4 << 20,
    /* What a block may hold, which bounds a cursor's memory. */
    MAX_INTERVALS = 8192,
    MAX_CODE_BYTES = 40 << 10,
    MAX_SIZE_BYTES = 16 << 10
};

/* The room in each column. The columns follow the header in this order. */
struct journal_shape {
    uint32_t intervals; /* uint32_t: ticks since the previous timed event */
    uint32_t codes;     /* bytes: events without their times and sizes, or definitions */
    uint32_t sizes;     /* bytes */
    uint32_t tallies;   /* struct site_tally */
};

struct journal {
    uint32_t magic;
    uint32_t slot_size; /* the bytes that it takes in its file */
    uint32_t in_use;
    uint32_t thread; /* WHOLE_PROCESS for a journal of definitions */
    uint64_t process;
    struct journal_shape shape;
    uint32_t pid;      /* of the process, or the id of the thread */
    uint32_t sequence; /* of the block that it will become */
    uint64_t begin;    /* the ticks from which the first interval counts */
    struct clock_pair clock;
    uint64_t fill;       /* see journal_fill */
    uint64_t polls_mark; /* `fill` when the run of polls began; any other run is stale */
    uint64_t open_mark;  /* `fill` plus the count of the run when the open call began */
    struct state state;
};

_Static_assert(sizeof(struct journal) == 1184, "journals are stored as they lie in memory");

/* How much of each column counts, in one word so that one store commits. */
static ALWAYS_INLINE uint64_t journal_fill(size_t intervals, size_t codes, size_t sizes)
{
    return (uint64_t)intervals << 40 | (uint64_t)sizes << 20 | codes;
}

static inline uint32_t journal_code_bytes(const struct journal *journal)
{
    return journal->fill & 0xfffff;
}

/* Stores a word after all earlier stores and before all later ones, as a kill would see them. */
#define JOURNAL_STORE(place, value)                                                               \
    do {                                                                                          \
        __atomic_store_n(&(place), (value), __ATOMIC_RELEASE);                                    \
        atomic_signal_fence(memory_order_seq_cst);                                                \
    } while (0)

static inline uint32_t *journal_intervals(const struct journal *journal)
{
    return (uint32_t *)(journal + 1);
}

static inline uint8_t *journal_codes(const struct journal *journal)
{
    return (uint8_t *)(journal_intervals(journal) + journal->shape.intervals);
}

static inline uint8_t *journal_sizes(const struct journal *journal)
{
    return journal_codes(journal) + journal->shape.codes;
}

static inline struct site_tally *journal_tallies(const struct journal *journal)
{
    return (struct site_tally *)(journal_sizes(journal) + journal->shape.sizes);
}

/* The largest shape that fits `budget` bytes, or the smallest that works. */
struct journal_shape journal_shape_for_events(uint64_t budget);
struct journal_shape journal_shape_for_definitions(uint64_t budget);

size_t journal_bytes(struct journal_shape shape);

/* Makes an empty journal of memory that has journal_bytes. Leaves `magic` and `slot_size`. */
void journal_init(struct journal *journal, struct journal_shape shape, uint64_t process,
                  uint32_t thread, struct clock_pair now);

/* Whether `size` bytes read from a file are a journal that is safe to use. */
bool journal_is_sound(const struct journal *journal, size_t size);

/* Builds the block of its events or definitions; none if it has nothing to keep. */
MUST_CHECK bool journal_pack(const struct journal *journal, struct packer *packer);

/* Builds the block of its state, as of `now`. */
MUST_CHECK bool journal_pack_state(const struct journal *journal, struct packer *packer,
                                   struct clock_pair now, bool with_tallies);

/* Empties it for the next block. `kept` says whether its contents became one. */
void journal_reset(struct journal *journal, bool kept, struct clock_pair now);
