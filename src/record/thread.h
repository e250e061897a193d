/* A thread that makes events has a journal of its own, and shares nothing on its usual path. */
#pragma once

#include "record/mpi/workspace.h"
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
    const uint64_t *stopped; /* the node's */
    struct known_site *sites;
    uint32_t site_mask;
    uint32_t site_count;
    struct site_tally *tallies;
    uint64_t polls; /* in the present run */
    unsigned chores;
    bool counts_cycles;
    struct interrupted { /* by a call from one of its callbacks */
        const uintptr_t *active;
        uint32_t site;
        struct await await;
    } interrupted;
    struct thread *next_idle;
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

extern _Thread_local struct thread_local_state here __attribute__((tls_model("initial-exec")));

/* The calling thread, set up if it is new; NULL if it is not recorded. */
struct thread *thread_get(void);

static ALWAYS_INLINE uint32_t thread_site_home(const struct thread *thread, uint64_t key)
{
    return (uint32_t)((key * 0x9e3779b97f4a7c15U) >> 44) & thread->site_mask;
}

/* Notes that the thread is in a call, for as long as this word of the stack stays as it is. */
static ALWAYS_INLINE void thread_mark(struct thread *thread, uintptr_t *mark)
{
    *mark = ~(uintptr_t)mark;
    thread->active = mark;
}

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

/* In a forked child: forgets the journal, which is the parent's. */
void thread_disown(void);
