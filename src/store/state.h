/* The state of a thread or process is what its blocks of events do not say: how many there are,
 * what it is doing now, its running totals, and how it ended. It lives in the journal, and is
 * written as a block when the journal ends and whenever the keeper copies it. */
#pragma once

#include "base/map.h"
#include "store/block.h"
#include "store/event.h"

enum {
    POLL_SITES = 8,
    AWAITS = 32,
    RECENT_COMMS = 32
};

/* Unsuccessful polls that are not yet events. */
struct poll_run {
    uint64_t first_entry;
    uint64_t last_exit;
    uint32_t site_count;
    struct poll_site {
        uint32_t site;
        uint64_t count;
        uint64_t inside;
    } sites[POLL_SITES];
};

/* The ENTER and LEAVE of one site of a run. The sites follow one another, each with its own time
 * and a share of the time between polls, so that together they span the run. */
void poll_run_events(const struct poll_run *run, uint32_t index, struct event *enter,
                     struct event *leave);

/* Something that a call waits for, in the terms of an event. */
struct await {
    uint8_t kind;
    uint8_t operation;
    uint32_t comm;
    int32_t peer;
    int32_t tag;
};

/* Beside each kind, what `calls` and `ticks` hold. The numbers are stored in traces. */
enum tally_kind {
    /* Completed visits of a call path, and their length with all below them. A region's entry is
     * subtracted at once, so the length is negative while the region is open. */
    TALLY_VISITS,
    TALLY_UNTIMED, /* further visits of the path that it links to, which have no events */
    TALLY_PAUSES,  /* nothing, and the length of the thread's pauses, kept as a region's is */
    TALLY_SINK,    /* nothing: it takes what is not to be counted */
    /* For these two, `site` is a counter, and sums and bounds are the bits of a double. */
    TALLY_SAMPLES, /* the number of values, and their sum */
    TALLY_BOUNDS,  /* the least and the greatest; it follows the counter's TALLY_SAMPLES */
    /* In profiles, the messages of the MPI call that they link to, and their bytes. */
    TALLY_SENDS,
    TALLY_RECEIVES,
    TALLY_KINDS
};

/* Tallies form the thread's call tree. */
struct site_tally {
    uint64_t calls;
    uint64_t ticks;
    uint32_t site;
    uint32_t link : 24; /* 1 plus the place of its caller's, which is earlier; 0 for none */
    uint32_t kind : 8;
};

enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_DIED,
    ENDING_ABSENT /* a copy of a trace that lacked this process */
};

/* The first four are also the numbers of enum rank_limit. */
enum limit {
    LIMITED_NOT,
    LIMITED_STOPPED,
    LIMITED_COUNTS,
    LIMITED_KEPT_LAST,
    LIMITED_PROFILE, /* the thread was never to keep events */
    LIMITED_PAUSED   /* the program has switched recording off for now */
};

/* Under these limits, the columns of a thread's journal are just scratch space. */
static inline bool limit_drops_events(uint32_t limit)
{
    return limit == LIMITED_COUNTS || limit >= LIMITED_PROFILE;
}

struct state {
    uint64_t first_time; /* when its journal began */
    uint64_t last_time;  /* of the last event */
    uint64_t open_time;
    uint32_t open_site; /* or NONE */
    uint32_t last_site; /* or NONE */
    uint32_t await_count;
    uint32_t tally_count; /* struct site_tally, which lie apart */
    uint64_t sent;
    uint64_t received;
    uint64_t bytes_sent;
    struct await awaits[AWAITS];
    struct poll_run polls;
    /* How many collectives the thread has begun on a communicator, at its id modulo the length. */
    struct recent_comm {
        uint32_t comm;
        uint32_t collectives;
    } recent[RECENT_COMMS];
    uint32_t blocks; /* of events or definitions that a reader should find */
    uint32_t finalized;
    uint32_t unselected; /* an export left its events out */
    uint32_t ending;
    uint32_t limit;
    uint64_t limit_time;
    int32_t cpu_percent; /* or -1 */
    uint32_t does_io;
};

void state_init(struct state *state);

/* Builds a BLOCK_STATE. Of `header`, process, thread and clock count; the state is as of that
 * clock's ticks. */
MUST_CHECK bool state_pack(struct packer *packer, struct block_header header,
                           const struct state *state, const struct site_tally *tallies);

/* Reads the payload's unpacked section. `*tallies` is to be freed, also after a failure. */
MUST_CHECK bool state_parse(struct scanner section, struct state *state,
                            struct site_tally **tallies);
