/* A thread's call tree, as far as it has met it. One look-up by caller and key says all about a
 * visit: whether it has events, and where it is counted. The counts lie in the journal's tallies,
 * so they outlive the process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"
#include "record/attributes.h"
#include "store/stencil.h"

struct thread;

enum {
    MOST_SUBJECTS = 1 << 16, /* of a process */
    MOST_PATHS = 49152,      /* of a thread, and for its MPI calls this many more: */
    FURTHER_CALL_PATHS = 8192
};

/* A function's key is its address. The others have one of the top bits, which addresses leave. */
#define KEY_REGION ((uint64_t)1 << 63)
#define KEY_CALL ((uint64_t)1 << 62)
#define KEY_COUNTER ((uint64_t)1 << 61)

static inline uint64_t key_of_region(uint32_t handle, const void *return_address)
{
    uintptr_t address = (uintptr_t)return_address;
    return KEY_REGION | (address >> 47 ? 0 : address << 16) | handle;
}

static inline bool key_is_function(uint64_t key)
{
    return key < KEY_COUNTER;
}

/* 0 if the key is no region's. */
static inline uint32_t key_handle(uint64_t key)
{
    return key & KEY_REGION ? (uint16_t)key : 0;
}

static inline uintptr_t key_address(uint64_t key)
{
    return (key & ~KEY_REGION) >> 16;
}

struct path {
    uint64_t key;              /* another thread changes it when the function is unloaded */
    const struct path *caller; /* NULL for a root */
    const struct path *scope;  /* the caller of what it calls: itself, unless it is filtered */
    struct path *chain;        /* in the same bucket */
    uint32_t quiet;            /* the tally of its visits that have no events */
    bool loud;                 /* it is neither filtered nor throttled */
    uint32_t site;
    struct enter_stencil enter;
    uint32_t tally; /* of its other visits */
    uint32_t timer; /* of their time: the same, or the sink */
    struct subject *subject;
    struct path *next; /* of the same subject */
};

/* A function or region, on whichever path. */
struct subject {
    uint64_t ticks;     /* in its visits since the last review */
    uint32_t countdown; /* of visits, to the next */
    bool communicated;  /* an MPI call was below one of them */
    bool pending;       /* it may yet turn out to be filtered */
    bool hidden;        /* it is filtered, or has no site */
    bool throttled;
    uint32_t ranges_seen; /* the node's `ranges_ready` when it was last judged */
    uint64_t reviewed;    /* visits */
    /* Takes its visits where no more paths fit. It is counted as a root, without time, and heads
     * the list of the subject's paths. */
    struct path spare;
    struct subject *next;
};

/* Whether its visits are in the trace at all, as events or as counts. */
static inline bool path_is_shown(const struct path *path)
{
    return path->subject && !path->subject->hidden;
}

struct paths {
    struct path **buckets;
    uint32_t mask;
    uint32_t count;   /* of all but the spare ones */
    uint32_t entries; /* in the buckets */
    uint32_t sink;    /* a tally, or NONE until there is a path */
    bool full;
    struct subject *subjects;
    /* A path that is never shown or counted. As a caller, it files what belongs to no path. */
    struct path nothing;
};

void paths_init(struct paths *paths);
void paths_free(struct paths *paths);

static ALWAYS_INLINE struct path **paths_bucket(const struct paths *paths,
                                                const struct path *caller, uint64_t key)
{
    return &paths->buckets[(uint32_t)(key + (uintptr_t)caller) * 0x9e3779b1U >> 15 & paths->mask];
}

/* NULL if the thread has not met it. */
static ALWAYS_INLINE struct path *paths_find(const struct paths *paths, const struct path *caller,
                                             uint64_t key)
{
    struct path *path = *paths_bucket(paths, caller, key);
    while (LIKELY(path) && UNLIKELY(SHARED_LOAD(path->key) != key || path->caller != caller))
        path = path->chain;
    return path;
}

/* The calls below may move the journal. They take the recorder's lock when they need it. */

/* The path of a function or region: found, added, or else the spare one, or else `nothing`. */
struct path *paths_get(struct thread *thread, const struct path *caller, uint64_t key);

/* The subject's spare path, or `nothing`. */
struct path *paths_get_spare(struct thread *thread, uint64_t key);

/* The tally of an MPI call below `caller`; `otherwise` where no more paths fit. */
uint32_t paths_get_call(struct thread *thread, const struct path *caller, uint32_t site,
                        uint32_t otherwise);

/* These give the first of two tallies, or NONE if there is no room: a counter's samples and
 * bounds, and the sends and receives of the MPI call that has this tally. */
uint32_t paths_get_counter(struct thread *thread, uint32_t counter);
uint32_t paths_get_traffic(struct thread *thread, uint32_t tally);

/* Makes `path->quiet` a tally that counts, if there is room and the path is not filtered. */
void paths_count_quietly(struct thread *thread, struct path *path);

/* When its countdown is over: throttles the subject, ends that, or hides it, as is due. */
void subject_review(struct thread *thread, struct subject *subject);

/* Forgets the functions whose modules are gone. Any thread may call it, holding the lock. */
void paths_drop_unloaded(struct paths *paths);
