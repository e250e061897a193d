/* A transcript takes one location's events as another tool wrote them and stores them as the model
 * wants them: regions nest, none is open across a gap, and time never goes back. */
#pragma once

#include "formats/event_file.h"

enum {
    MOST_OVERTAKEN = 64
};

struct transcript {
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
    size_t overtaken; /* open regions that have amendments */
    bool paused;      /* since `end` */
    enum gap_cause cause;
    uint32_t last_call; /* the site of the last MPI call that ended, or NONE */
    nanoseconds last_return;
    bool initialized; /* MPI_Init was entered */
    bool finalized;   /* MPI_Finalize was left */
    bool irregular;   /* regions crossed, or one was left that was not entered */
};

/* Starts a location afresh, in a transcript that has its `trace` and `file`. */
void transcript_begin(struct transcript *transcript, uint32_t location);

/* Notes that the location existed at `time`. */
void transcript_touch(struct transcript *transcript, nanoseconds time);

/* Any event but a gap. A LEAVE ends the innermost visit of its site's region. Regions that were
 * entered since end with it, unless their own LEAVE comes later: then they are only interrupted.
 * That is waited for with at most MOST_OVERTAKEN regions at once. Ends a pause. */
void transcript_put(struct transcript *transcript, struct event event);

/* Like event_file_reserve. */
uint64_t transcript_reserve(struct transcript *transcript, nanoseconds time);

/* A pause becomes a gap when it ends. */
void transcript_pause(struct transcript *transcript, nanoseconds time, enum gap_cause cause);
void transcript_resume(struct transcript *transcript, nanoseconds time);

/* Fills in the location's `begin`, `end` and `last`. */
void transcript_describe(const struct transcript *transcript, struct location *location);

void transcript_free(struct transcript *transcript);
