/* The functions and regions that a thread is in. One that is throttled has a level here too, and
 * gets its ENTER as soon as something below it has an event, so no call path has a hole. */
#pragma once

#include "record/regions/paths.h"
#include "store/state.h"

enum {
    MOST_LEVELS = 4096,
    KEY_EXCESS = 1 /* of the level that stands for all beyond those */
};

/* Where a function was entered, which later tells whether it still runs. All 0 for a region. */
struct origin {
    uintptr_t stack;
    uintptr_t caller; /* the return address of its frame, which inlined functions share */
    uintptr_t place;  /* the address after its call of the hook */
};

struct level {
    uint64_t key; /* 0 in the ground level only */
    struct path *path;
    const struct path *scope;
    struct origin origin;
    /* The rest is valid in settled levels only. */
    uint64_t entered;
    uint32_t calls; /* the stack's, at that time */
    bool open;      /* it has had its ENTER */
    bool carried;   /* a region that outlasted the function in which it began */
};

struct stack {
    struct level *top;
    struct level *last;        /* the highest for which there is room */
    struct level *settled;     /* up to here, each level has had its ENTER or is to have none */
    struct site_tally *counts; /* the journal's tallies, or scratch space during a pause */
    uint32_t calls;            /* of MPI from within regions, modulo 2^32 */
    uint32_t most_open;
    uint32_t quick_depth; /* the same, or 0 where every event must take the long way */
    struct level *ground;
    uint64_t excess; /* visits that the level KEY_EXCESS stands for */
    uint32_t misses;
    bool was_crossed;
    struct level first_ground; /* until there is a region */
};

void stack_init(struct stack *stack);
void stack_free(struct stack *stack);

static ALWAYS_INLINE bool stack_is_in_region(const struct stack *stack)
{
    return stack->top->key;
}

/* Counts visits that have no events. Another thread may turn `counts` at any time. */
static ALWAYS_INLINE void stack_count(struct stack *stack, uint32_t tally, uint64_t visits)
{
    __atomic_load_n(&stack->counts, __ATOMIC_ACQUIRE)[tally].calls += visits;
}

/* For an MPI call in a region, once the thread is marked: gives the levels their ENTER, and
 * returns the call's tally, or else `otherwise`. The journal may move, or be sealed. */
uint32_t stack_place_call(struct thread *thread, uint32_t site, uint32_t otherwise);

/* The same where it takes no more than a look-up, and false elsewhere. */
static ALWAYS_INLINE bool stack_find_call(struct stack *stack, const struct paths *paths,
                                          uint32_t site, uint32_t *tally)
{
    const struct path *path = paths_find(paths, stack->top->scope, KEY_CALL | site);
    if (!path || stack->settled != stack->top)
        return false;
    stack->calls++;
    *tally = path->tally;
    return true;
}

/* Ends the calling thread's visits, with a warning that gives `cause` for a region among them. */
void stack_close(const char *cause);

/* For a pause, with the thread marked: leaves all regions with a count of 0, and enters them. */
void stack_suspend(struct thread *thread, uint64_t ticks);
void stack_settle(struct thread *thread, uint64_t ticks);
