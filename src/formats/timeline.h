/* A timeline takes one location's events as another tool wrote them and stores them as the model
 * wants them: regions nest, none is open across a gap, and time never goes back. */
#pragma once

#include "formats/event_file.h"

struct timeline {
    const struct trace *trace;
    struct event_file *file;
    bool has_time;
    nanoseconds begin;
    nanoseconds end;
    ARRAY(struct open_region {
        uint32_t site;
        nanoseconds since;
        /* The latest of its amendments. If it has any, its visit stands as ended. */
        uint32_t amendment;
    })
    open;
    /* What to store if such a region is left after all. */
    ARRAY(struct amendment {
        uint64_t place;
        uint32_t earlier;
        uint8_t kind;
    })
    amendments;
    bool paused; /* since `end` */
    enum gap_cause cause;
    uint32_t last_call; /* the site of the last MPI call that ended, or NONE */
    nanoseconds last_return;
    bool initialized; /* MPI_Init was entered */
    bool finalized;   /* MPI_Finalize was left */
    bool irregular;   /* regions crossed, or one was left that was not entered */
};

/* Starts a location afresh, in a timeline that has its `trace` and `file`. */
void timeline_begin(struct timeline *timeline, uint32_t location);

/* Notes that the location existed at `time`. */
void timeline_touch(struct timeline *timeline, nanoseconds time);

/* Any event but a gap. A LEAVE ends the innermost visit of its site's region. Regions that were
 * entered since end with it, unless their own LEAVE comes later: then they are only interrupted.
 * Ends a pause. */
void timeline_put(struct timeline *timeline, struct event event);

/* Like event_file_reserve. */
uint64_t timeline_reserve(struct timeline *timeline, nanoseconds time);

/* A pause becomes a gap when it ends. */
void timeline_pause(struct timeline *timeline, nanoseconds time, enum gap_cause cause);
void timeline_resume(struct timeline *timeline, nanoseconds time);

/* Fills in the location's `begin`, `end` and `last`. */
void timeline_describe(const struct timeline *timeline, struct location *location);

void timeline_free(struct timeline *timeline);
