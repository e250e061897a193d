/* A trace is the definitions of a run, in memory, and its events, which stay in their files and
 * are streamed by cursors (model/cursor.h). No user of this model knows the file format behind it.
 *
 * An id is a position in one of the trace's arrays, or NONE. Strings are never NULL, and live as
 * long as the trace. Times count from the start of the trace. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/memory.h"
#include "store/counter.h"
#include "store/definition.h"
#include "store/event.h"
#include "store/region.h"

struct node {
    const char *name;
    /* How far this node's times may be off before messages are used to correct them, or 0. */
    nanoseconds clock_uncertainty;
};

/* A fact about how a process was run, for comparing runs. Names are "command", "executable",
 * "directory", "cpus" (the binding, as "0-3,8"), "ran_on" (the CPU where it was seen most), "cpu",
 * "mpi.version", "mpi.library", "mpi.threads", "env.NAME" for a setting (loaded modules are
 * "env.LOADEDMODULES") and "library.PATH", whose value is the build id. */
struct property {
    const char *name;
    const char *value;
};

enum rank_fate {
    RANK_EXITED,  /* it ended by returning from main or calling exit */
    RANK_DIED,    /* it ended any other way, or without a word */
    RANK_RUNNING, /* it was alive at `news`, and nothing later is known */
    RANK_MISSING, /* the trace holds nothing of it */
};

/* Why a rank's events stop before the rank does. */
enum rank_limit {
    LIMIT_NONE,
    LIMIT_STOPPED,   /* the recording was stopped on request */
    LIMIT_COUNTS,    /* the space ran out; only `totals` go on */
    LIMIT_KEPT_LAST, /* the space ran out; the oldest events are gone, `totals` are whole */
};

/* A process. Its id is its rank in MPI_COMM_WORLD; further worlds and processes follow the first.
 */
struct rank {
    uint32_t node;           /* never NONE: a missing rank is on the node "unknown" */
    uint32_t first_location; /* its locations are consecutive, the main thread first */
    uint32_t location_count; /* at least 1, even if the rank is missing */
    uint32_t pid;            /* 0 if unknown */
    bool finalized;          /* it returned from MPI_Finalize, or never used MPI and exited */
    bool unselected;         /* its events were left out on purpose (model/selection.h) */
    enum rank_fate fate;
    enum rank_limit limit;
    nanoseconds limit_time; /* when the limit set in */
    nanoseconds news;       /* when it was last seen alive, or was found to have ended */
    int32_t cpu_percent;    /* its use of one CPU in the second before `news`, or -1 */
    bool does_io;           /* it read or wrote more than a few lines in that second */
    const struct property *properties;
    uint32_t property_count;
};

enum location_kind {
    LOCATION_THREAD,
    LOCATION_ACCELERATOR,
    LOCATION_METRIC
};

/* What a thread was doing when its events end. Formats that do not say leave both sites NONE. */
struct last_state {
    uint32_t open_site; /* the call that it is in, whose ENTER is its last event */
    uint32_t last_site; /* the last call that it completed */
    nanoseconds since;  /* when it entered the open call, began to poll, or left the last call */
    uint64_t polls;     /* unsuccessful polls since then */
    nanoseconds last_poll;   /* when the latest of them ended */
    nanoseconds poll_inside; /* the time inside them */
    /* What the open call or the polls wait for, as SEND, RECV_POST, RMA, IO and COLLECTIVE
     * events without sizes. Long lists are cut. */
    const struct event *awaits;
    uint32_t await_count;
    int32_t cpu_percent; /* the thread's part of the rank's, or -1 */
};

/* A thread's point-to-point messages, counted as it ran, whether or not events were kept. */
struct message_totals {
    uint64_t sent;
    uint64_t received;
    uint64_t bytes; /* sent */
};

/* The same for its completed visits on one call path. Several totals may have the same path. */
struct site_total {
    uint32_t site;
    uint32_t caller; /* 1 plus the place of its caller's total, which is earlier; 0 for a root */
    uint64_t calls;
    uint64_t untimed; /* those of them that have no events, and whose time is the caller's */
    nanoseconds time; /* exclusive */
    bool open;        /* a region that the thread is in where its events end */
    /* These two are known in profiles only. */
    struct message_totals messages;
    uint64_t bytes_received;
};

/* The same for the finite values that it gave a counter. */
struct counter_total {
    uint32_t counter;
    uint64_t samples;
    double sum;
    double least;
    double most;
};

/* How many collectives a thread has started on a communicator, not counting an open call. */
struct collective_total {
    uint32_t comm;
    uint64_t count;
};

/* A thread, or another source of events. */
struct location {
    const char *name;
    enum location_kind kind;
    uint32_t rank;
    uint32_t thread;   /* its place among the rank's locations */
    nanoseconds begin; /* no event lies outside these two */
    nanoseconds end;
    struct last_state last;
    const struct site_total *totals; /* empty if the format has none */
    uint32_t total_count;
    struct message_totals messages;
    const struct counter_total *counters;
    uint32_t counter_count;
    nanoseconds paused; /* for how long the program had recording off, if the totals say */
    const struct collective_total *collectives; /* on the communicators that it used last */
    uint32_t collective_count;
};

struct region {
    const char *name;
    const char *mangled; /* the linker's name, or the same as `name` */
    const char *file;
    uint32_t first_line; /* 0 if unknown */
    uint32_t last_line;
    enum paradigm paradigm;
    enum role role;
    const char *runtime; /* NULL, or a constant that says more than `paradigm`, such as "CUDA" */
};

/* A place from which one region is entered. What is not known is "" or 0. */
struct site {
    uint32_t region;
    const char *function;
    const char *file;
    uint32_t line;
    const char *module; /* the path of the executable or library */
    uint64_t offset;    /* of the return address, as the module's own symbols count */
    /* Where its function was called, where that one was, and so on, if the recording kept that.
     * They have no region and no callers of their own. */
    const struct site *callers;
    uint32_t caller_count;
};

/* A quantity of the program's own, whose values are events. */
struct counter {
    const char *name;
    const char *unit;
    enum counter_type type;
};

/* A group of ranks with an order of collectives of its own. Each MPI_COMM_SELF is one too. */
struct comm {
    const char *name; /* "MPI_COMM_WORLD", "MPI_COMM_SELF", a file's name, or "" */
    enum comm_kind kind;
    uint32_t parent;
    uint32_t size;        /* of its first or only group */
    uint32_t second_size; /* of the other group of an intercommunicator, else 0 */
    /* The trace's rank of each member, the second group after the first; NONE where unknown. */
    const uint32_t *members;
};

struct dimension {
    const char *name;
    uint32_t size;
    bool periodic;
};

/* Where one location stands on a grid. */
struct grid_place {
    uint32_t location;
    const int32_t *point; /* a coordinate for each dimension, all within range */
};

/* Ranks or threads on a Cartesian grid, as the program or a file declares it. Those who show
 * topologies use analysis/grids.h, which adds the automatic and the inferred. */
struct topology {
    const char *name;
    uint32_t comm;
    const struct dimension *dimensions;
    uint32_t dimension_count;
    /* `dimension_count` coordinates for each member of `comm`, in its order; -1 where unknown. */
    const int32_t *coordinates;
    /* If threads were placed one by one: all that were, by ascending location. `coordinates` then
     * has each rank's first. If empty, a rank's threads stand where the rank does. */
    const struct grid_place *places;
    uint32_t place_count;
};

struct trace {
    const char *path;
    const char *command;   /* the command line that was recorded */
    int64_t start_epoch;   /* time 0 in nanoseconds since 1970, or 0 if unknown */
    nanoseconds duration;  /* the latest end of any location */
    uint64_t stored_bytes; /* the size of its files */
    bool damaged;          /* a part that was written cannot be read */
    bool clocks_corrected; /* all nodes' times are already on one clock */
    bool spans_measured;   /* main threads are known to compute from `begin` to `end` */
    bool only_totals;      /* it was recorded as a profile, and has no events (model/totals.h) */
    ARRAY(struct node) nodes;
    ARRAY(struct rank) ranks;
    ARRAY(struct location) locations;
    ARRAY(struct region) regions;
    ARRAY(struct site) sites;
    ARRAY(struct counter) counters;
    ARRAY(struct comm) comms;
    ARRAY(struct topology) topologies;
    ARRAY(const char *) warnings; /* sentences about what is missing or odd, for the user */

    struct arena arena; /* owns the strings and lists above */
    const struct trace_source *source;
    void *source_state;
};

/* An empty trace, for a reader or a generator to fill. */
struct trace *trace_new(const char *path);

void trace_close(struct trace *trace);

/* Adds a rank with `threads` locations of kind LOCATION_THREAD, as one that ran to its end. */
uint32_t trace_add_rank(struct trace *trace, uint32_t node, uint32_t threads);

/* Adds a location to a rank whose others, if any, are the trace's last. `name` is not copied. */
uint32_t trace_add_location(struct trace *trace, uint32_t rank, const char *name,
                            enum location_kind kind);

/* Adds a region that has no source, and a site that says no more than its region. */
uint32_t trace_add_region(struct trace *trace, const char *name, enum paradigm paradigm,
                          enum role role);
uint32_t trace_add_site(struct trace *trace, uint32_t region);

void trace_warn(struct trace *trace, const char *format, ...) PRINTF_LIKE(2, 3);

/* Whether every rank ran to the end of MPI_Finalize and all its events are there. */
bool trace_is_complete(const struct trace *trace);

/* The value of a rank's property, or NULL. */
const char *rank_property(const struct rank *rank, const char *name);

/* The trace's rank for `peer` in an event of `rank`, or NONE. */
uint32_t comm_partner(const struct comm *comm, uint32_t rank, int32_t peer);

struct site_label {
    char text[256];
};

/* The shortest text that locates a site: "halo.c:24", else its function, else "lmp+0x4f2a",
 * else "". Its callers follow, as in "send.c:9 < halo.c:24 < main.c:51". */
struct site_label site_place(const struct site *site);
