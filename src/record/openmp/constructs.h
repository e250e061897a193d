/* The OpenMP constructs that a thread is in. Each becomes a visit of a region, unless it recurs so
 * fast that it is throttled: then many visits are folded into one, which keeps their count and
 * their time. Nothing here knows the interface to the runtime. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/event.h"

enum construct {
    CONSTRUCT_PARALLEL,
    CONSTRUCT_TASK,
    CONSTRUCT_LOOP,
    CONSTRUCT_SECTIONS,
    CONSTRUCT_WORKSHARE,
    CONSTRUCT_TASK_LOOP,
    CONSTRUCT_BARRIER,
    CONSTRUCT_IMPLICIT_BARRIER,
    CONSTRUCT_TASK_WAIT,
    CONSTRUCT_DEPENDENCE_WAIT,
    CONSTRUCT_TASK_GROUP,
    CONSTRUCT_GROUP_WAIT,
    CONSTRUCT_CRITICAL,
    CONSTRUCT_ORDERED,
    CONSTRUCT_LOCK,
    CONSTRUCTS
};

/* A spot is a construct at one address, numbered for the whole process from 1 to below this. */
enum {
    SPOT_BITS = 13,
    MOST_SPOTS = 1 << SPOT_BITS
};

/* Takes no lock. Where there is no room for another address, it is taken as NULL. */
uint32_t spot_find(enum construct construct, const void *address);
enum construct spot_construct(uint32_t spot);
const void *spot_address(uint32_t spot);
uint32_t spot_region(uint32_t spot);
bool spot_is_throttled(uint32_t spot);

/* Notes that one thread has visited it `visits` times within `span`, and may throttle it. `cuts`
 * is how often an event came within a folded visit: where that is usual, folding saves nothing and
 * only hides what belongs to the visit, so it ends for good. */
void spot_review(uint32_t spot, uint32_t visits, uint32_t cuts, nanoseconds span);

struct open_construct {
    uint32_t spot;
    bool folded;
    void *own; /* these two are the caller's */
    void *outer;
};

/* The calling thread's n-th, from the innermost at 0; NULL beyond the outermost. */
struct open_construct *constructs_at(uint32_t depth);

/* Enters a spot, and returns its entry; NULL if the thread is not recorded or nests too deeply, in
 * which case it must not be left. */
struct open_construct *constructs_enter(uint32_t spot, bool folded);

/* Leaves the innermost at `ticks` (0 for now), as `visits` visits: 0 suspends it. */
void constructs_leave(uint64_t ticks, uint64_t visits);

/* Whether a construct other than a task is to be folded, if it is entered now. */
bool constructs_would_fold(uint32_t spot);

/* Adds a whole visit that began at `ticks`, and has nothing in it. */
void constructs_add_past(uint32_t spot, uint64_t ticks);

/* Leaves all of the calling thread's, and releases its memory. */
void constructs_end_thread(void);

/* In a forked child. */
void constructs_forget(void);
