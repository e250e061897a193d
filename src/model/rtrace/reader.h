/* The parts of the reader of our own format, and what they share. They run in the order below. */
#pragma once

#include "model/rtrace/inventory.h"
#include "model/rtrace/timeline.h"
#include "model/source.h"
#include "store/definition.h"
#include "store/limits.h"

/* In place of the site of a function that the filter excludes. It may have events from before its
 * process knew that, which are left out. */
#define SITE_FILTERED (NONE - 1)

/* A communicator as one process knows it. */
struct local_comm {
    uint32_t comm; /* the trace's id, or NONE */
    uint32_t rank; /* the process's place among `members` */
    bool in_second_group;
    uint32_t peer_count;
    const uint32_t *peers;
};

/* A process that is a rank. */
struct process {
    const struct stored_process *stored;
    struct buffer definitions; /* released when opening ends */
    struct process_definition identity;
    struct rank_definition place;
    bool uses_mpi;
    bool is_worker; /* see WORKER_PROPERTY */
    uint32_t world;
    uint32_t rank; /* in the trace */
    uint32_t node;
    ARRAY(uint32_t) sites; /* the trace's id for each of its own, or NONE */
    ARRAY(struct local_comm) comms;
    struct map counters; /* the trace's ids, by its own */
};

struct world {
    int64_t key;
    uint32_t first_rank;
    uint32_t size;
    bool uses_mpi;
};

/* What a location's stream needs. */
struct strand {
    const struct process *process; /* NULL for a missing rank */
    const struct stored_stream *stored;
    uint32_t blocks;     /* how many there should be */
    uint64_t first_time; /* ticks */
    uint64_t last_time;
    bool counts_only; /* from its last block on */
    bool has_no_events;
    bool overwrites; /* its process has replaced old blocks, whatever the rank's limit says */
    struct poll_run *polls; /* that are not yet in a block, or NULL */
    uint32_t open_site;     /* the process's own id, or NONE */
    uint64_t open_time;
};

struct reader {
    struct trace *trace;
    struct inventory inventory;
    bool with_events;
    ARRAY(struct process) processes;        /* by rank, in the end */
    ARRAY(struct buffer) loose_definitions; /* of keepers and writers, which are no ranks */
    ARRAY(struct world) worlds;
    ARRAY(struct timeline) timelines; /* by node */
    ARRAY(struct strand) strands;     /* by location */
    struct run_definition run;
    bool has_run;
    uint32_t unknown_site; /* for ids whose definitions are lost */
    struct rtrace_health health;
    size_t unreadable_states; /* whose checksums hold */
    uint64_t allowance;       /* bytes that may yet be claimed */
    const char *excess;       /* what was claimed beyond that, or NULL */
};

/* claims.c: sets the allowance, and refuses a trace that would unpack to too much. */
MUST_CHECK bool reader_grant(struct reader *reader, struct error *error);

/* Asks for memory whose amount the trace merely states, for `what`, a plural. After one refusal
 * all are refused, the parts leave their work undone, and reader_claims_hold fails. */
MUST_CHECK bool reader_claim(struct reader *reader, uint64_t bytes, const char *what);
MUST_CHECK bool reader_claims_hold(const struct reader *reader, struct error *error);

/* The same for a table of `count` items that is to hold `id`, which is not negative. A process
 * counts its ids up from 0, so only lost definitions make them jump. */
MUST_CHECK bool reader_claim_ids(struct reader *reader, size_t count, int64_t id, size_t size);

/* processes.c: who the processes are; adds nodes, ranks and locations to the trace. */
MUST_CHECK bool reader_place_processes(struct reader *reader, struct error *error);

/* A thread's location, or NONE. Numbers have gaps where a thread had no event or is lost. */
uint32_t reader_location(const struct reader *reader, const struct process *process,
                         int64_t thread);

/* sites.c: regions, sites and their symbols. */
void reader_unify_sites(struct reader *reader);

/* comms.c: communicators. */
void reader_unify_comms(struct reader *reader);

/* topologies.c: those of communicators, and those of the program's own. */
void reader_unify_topologies(struct reader *reader);

/* properties.c: properties and notes. */
void reader_gather_properties(struct reader *reader);

/* states.c: times, fates, last states and totals. */
void reader_apply_states(struct reader *reader);

/* tallies.c, for states.c: a location's totals, once its strand is known. */
void reader_apply_tallies(struct reader *reader, const struct strand *strand,
                          const struct site_tally *tallies, uint32_t count,
                          struct location *location);

/* A time of a process, and the length of so many of a strand's ticks: from 0 to LATEST_TIME. */
nanoseconds reader_time(const struct reader *reader, const struct process *process,
                        uint64_t ticks);
nanoseconds reader_span(const struct reader *reader, const struct strand *strand, uint64_t ticks);

/* health.c: what is damaged or missing, as warnings too. */
void reader_judge_health(struct reader *reader);

/* stream.c: the events. */
extern const struct trace_source rtrace_source;

void reader_free(void *reader);

static inline struct scanner definitions_of(const struct buffer *definitions)
{
    return scanner_over(definitions->data, definitions->size);
}

/* It may be SITE_FILTERED. */
static inline uint32_t reader_event_site(const struct reader *reader,
                                         const struct process *process, uint32_t site)
{
    uint32_t known = site < process->sites.count ? process->sites.items[site] : NONE;
    return known == NONE ? reader->unknown_site : known;
}

static inline uint32_t reader_site(const struct reader *reader, const struct process *process,
                                   uint32_t site)
{
    uint32_t known = reader_event_site(reader, process, site);
    return known == SITE_FILTERED ? reader->unknown_site : known;
}

static inline const struct local_comm *local_comm(const struct process *process, int64_t id)
{
    bool known = (uint64_t)id < process->comms.count && process->comms.items[id].comm != NONE;
    return known ? &process->comms.items[id] : NULL;
}

/* Replaces an event's own comm id by the trace's, or by NONE, and finds its partner. */
static inline void reader_address(const struct process *process, struct event *event)
{
    const struct local_comm *local =
        event->comm < process->comms.count ? &process->comms.items[event->comm] : NULL;
    event->partner = event->peer == PEER_ROOT ? process->rank : NONE;
    if (UNLIKELY(!local || local->comm == NONE)) {
        event->comm = NONE;
        return;
    }
    event->comm = local->comm;
    if ((uint32_t)event->peer < local->peer_count && event_fields(event->kind) & FIELD_PEER)
        event->partner = local->peers[event->peer];
}
