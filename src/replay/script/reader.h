/* The inside of a script, for the files of this folder. */
#pragma once

#include "replay/script/script.h"

enum region_trait {
    TRAIT_MPI = 1 << 0,
    TRAIT_WAITS = 1 << 1, /* its time is communication even if it has no events */
    TRAIT_SYNCHRONOUS = 1 << 2,
    TRAIT_BUFFERED = 1 << 3,
    TRAIT_MARKER = 1 << 4,
    TRAIT_LOOP = 1 << 5,
    TRAIT_INIT = 1 << 6,
    TRAIT_FINALIZE = 1 << 7
};

/* A send, receive or collective between its start and its completion. Until they are numbered,
 * the operations of both hold its place in `transfers` as their id. */
struct pending {
    uint64_t id; /* once its start is numbered; of a free one, the next free place */
    uint64_t bytes;
    uint64_t request;
    nanoseconds since;
    uint32_t comm;
    uint32_t peer;
    int32_t tag;
    uint8_t kind; /* of its start */
    uint8_t flags;
    uint8_t operation;
    bool settled;   /* all is known that its start needs */
    bool abandoned; /* it has no effect */
};

enum {
    RECENT_REQUESTS = 32
};

/* How often a rank has used each channel. All zero is empty. */
struct channel_counts {
    struct channel_count {
        uint64_t end;
        uint64_t count; /* 0 in a free slot */
    } * slots;
    uint32_t mask;
    uint32_t used;
};

struct script {
    struct playbook *playbook;
    struct feed feed;
    uint32_t rank;
    bool begun;
    bool ended;
    bool spent; /* its last batch is given out, and its tables are freed */

    op_list ops;     /* the playbook's desk during a read, and else those that were held back */
    size_t numbered; /* these are ready */

    /* requests.c */
    ARRAY(struct pending) transfers;
    uint32_t free_transfer;
    /* Requests mostly ascend, so the last few fit here by their low bits, as places plus 1. Those
     * that are pushed out go to the map. */
    uint32_t recent[RECENT_REQUESTS];
    struct map by_request;
    ARRAY(uint32_t) blocking; /* sends that the present call has yet to wait for */
    struct channel_counts counts;
    struct map indices; /* by communicator */
    struct census *tally;

    /* script.c */
    nanoseconds now;      /* of the last event */
    nanoseconds since;    /* recorded time up to here is dealt with */
    nanoseconds interval; /* computation that has not yet become work */
    picoseconds work;     /* for the next operation */
    bool outside_span;
    struct {
        uint32_t depth;
        uint32_t site; /* NONE outside a call */
        uint8_t traits;
        bool modelled;
        bool unmodelled;
        bool posted;
    } call;
    struct script_totals totals;
    uint64_t progress_due; /* the task that gets the next MARK_TASK */
    bool has_task;

    /* markers.c */
    ARRAY(uint32_t) suspended; /* regions that were left only so that others nest */
    struct {
        uint32_t region;
        uint32_t left; /* iterations, with the present one; 0 outside the loop */
        nanoseconds begin;
    } loop;
};

/* Appends an operation that has the work before it and the present call. */
static inline struct op *script_put(struct script *script, enum op_kind kind)
{
    ARRAY_PUSH(
        script->ops,
        (struct op){.work = script->work, .site = script->call.site, .kind = (uint8_t)kind});
    script->work = 0;
    return &script->ops.items[script->ops.count - 1];
}

/* Counts a task as TraceR does: an interval of computation or an operation. */
static inline void script_count_task(struct script *script)
{
    uint64_t task = script->totals.tasks++;
    if (UNLIKELY(task == script->progress_due)) {
        struct op *mark = script_put(script, OP_MARK);
        mark->operation = MARK_TASK;
        mark->id = task;
        script->progress_due += script->playbook->progress_each;
    }
}

/* Notes that the replay reaches this recorded time here, if anchors are kept. */
void script_anchor(struct script *script, unsigned kind, nanoseconds time);

/* requests.c: takes an event of a message or collective. */
void requests_take(struct script *script, const struct event *event);

/* Waits for the blocking sends of the call that ends. */
void requests_end_call(struct script *script);

/* numbering.c: numbers operations up to the first start that is not settled. */
void requests_number(struct script *script);

/* requests.c: settles the starts that hold up the script, by looking ahead unless its events have
 * ended. */
void requests_settle(struct script *script);

/* markers.c: takes the ENTER or LEAVE of a marker. */
void markers_take(struct script *script, const struct event *event);
