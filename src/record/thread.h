/* A thread that makes events has a journal of its own, and shares nothing on its usual path. */
#pragma once

#include "record/attributes.h"
#include "record/mpi/workspace.h"
#include "record/regions/stack.h"
#include "record/sites.h"
#include "store/encoder.h"

struct known_site {
    uint64_t key; /* 0 in a free entry */
    uint32_t id;
    uint32_t tally; /* its place among the journal's */
};

/* What must be done when the present call ends. */
enum chore {
    CHORE_NOTE_OVERHEAD = 1,
    CHORE_SAVE = 2,  /* write everything to the trace */
    CHORE_RESUME = 4 /* show the interrupted call as open again */
};

struct thread {
    const uintptr_t *active; /* a word on the stack of the call that it is in; see thread_mark */
    /* The node's; or, while the thread has yet to follow a switch, a word that is not 0. */
    const uint64_t *stopped;
    struct known_site *sites;
    uint32_t site_mask;
    uint32_t site_count;
    struct site_tally *tallies; /* the journal's, or scratch space during a pause */
    uint64_t polls;             /* in the present run */
    unsigned chores;
    bool counts_cycles;
    bool paused;
    bool profiles;
    uint64_t bytes_received;
    struct stack stack;
    struct paths paths;
    struct interrupted { /* by a call from one of its callbacks */
        const uintptr_t *active;
        uint32_t site;
        struct await await;
    } interrupted;
    struct thread *next_idle;
    struct thread *next;                         /* among the living */
    void (*before_event)(struct thread *thread); /* see thread_call_before_event */
    uint64_t paused_at;
    struct site_tally *own_tallies; /* the journal's, for whoever holds the lock */
    struct site_tally *scratch;     /* NULL until its first pause */
    uint64_t traffic_counted[4];    /* see visit_count_traffic */
    uint32_t pauses;                /* the tally of their time, or NONE */
    struct workspace mpi;
    struct encoder encoder;
};

struct thread_local_state {
    struct thread *thread;
    /* The site of a call that is on its way to its wrapper, through a Fortran binding or past a
     * shortcut. */
    const void *site;
    const void *fortran_requests;
    bool through_profiling; /* that call came in under its PMPI name */
    bool off;
    bool busy; /* in the recorder's own slow work, which a signal handler may interrupt */
};

extern THREAD_LOCAL struct thread_local_state here;

/* The calling thread, set up if it is new; NULL if it is not recorded. `for_mpi` says that an MPI
 * call asks, which makes a process's first such thread its main one. */
struct thread *thread_get(bool for_mpi);

/* The threads that are recorded, under the recorder's lock. */
extern struct thread *living_threads HIDDEN;

/* Not 0 if the recording has been stopped or switched, which thread_get attends to. */
static ALWAYS_INLINE uint64_t thread_needs_care(const struct thread *thread)
{
    return SHARED_LOAD(*SHARED_LOAD(thread->stopped));
}

/* Whether its next event may take a short way. */
static ALWAYS_INLINE bool thread_is_ready(const struct thread *thread)
{
    return !((uintptr_t)thread->active | thread->polls | thread_needs_care(thread));
}

/* Has `call` run once, before the calling thread's next event, or in the next thread_get. */
void thread_call_before_event(struct thread *thread, void (*call)(struct thread *thread));

static ALWAYS_INLINE uint32_t thread_site_home(const struct thread *thread, uint64_t key)
{
    return (uint32_t)((key * HASH_MULTIPLIER) >> 44) & thread->site_mask;
}

/* Notes that the thread is in a call, for as long as this word of the stack stays as it is. */
static ALWAYS_INLINE void thread_mark(struct thread *thread, uintptr_t *mark)
{
    *mark = ~(uintptr_t)mark;
    thread->active = mark;
}

/* Whether the caller, which `local` is a variable of, runs inside the thread's marked call. An
 * error handler may have left that call for good, by longjmp or an exception: then the caller is
 * no deeper on the stack, or the call's frame has been written over. */
static inline bool thread_is_in_call(const struct thread *thread, const void *local)
{
    const uintptr_t *outer = thread->active;
    return outer && (uintptr_t)local < (uintptr_t)outer && *outer == ~(uintptr_t)outer;
}

/* Appends a tally to the journal, which may move. NONE if there is no room. The recorder's lock
 * must be held. */
uint32_t thread_add_tally(struct thread *thread, enum tally_kind kind, uint32_t site,
                          uint32_t link);

/* NULL if the thread has not met it. */
const struct known_site *thread_known_site(const struct thread *thread, uint64_t key);

/* Adds it if it is new. NULL if not even memory for it is left. */
const struct known_site *thread_find_site(struct thread *thread, enum mpi_call_id call,
                                          const void *return_address);

/* Turns the run of polls into events. */
void thread_end_polls(struct thread *thread);

/* Commits, turns the journal into a block, and goes on with an empty one. */
void thread_seal(struct thread *thread);

/* Does the chores, and seals if the journal is full, after a call that ended at `left`. */
void thread_do_chores(struct thread *thread, uint64_t left);

/* Writes the calling thread's journal to the trace and ends its recording. The recorder's lock
 * must be held. */
void thread_close(void);

/* In a forked child: forgets all journals, which are the parent's. */
void threads_forget(void);
