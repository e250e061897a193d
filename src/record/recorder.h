/* The recorder of one process: its place in the node's recording, and its definitions. It starts
 * with the process's first event, and it is a guest: nothing here ends the process, raises a
 * signal or is seen in errno. */
#pragma once

#include <errno.h>
#include <pthread.h>

#include "record/attributes.h"
#include "record/ring.h"
#include "store/definition.h"
#include "store/outlet.h"

/* A journal may take this part of the process's share of the size bound. */
enum {
    JOURNAL_PART = 16
};

enum recorder_phase {
    PHASE_IDLE,
    PHASE_RECORDING,
    PHASE_OFF /* no trace was named, starting failed, or the process is exiting */
};

struct recorder {
    _Atomic enum recorder_phase phase;
    pid_t pid;
    uint64_t process;
    int64_t share;          /* of the size bound, in bytes */
    unsigned seal_every;    /* for tests: calls a block, or 0 */
    bool journals_in_trace; /* and so safe even if the keeper dies too */
    _Atomic bool uses_mpi;
    _Atomic bool exiting; /* some thread has begun to end the recording */
    bool forked;          /* from a process that was recorded */
    bool forked_from_mpi; /* so its MPI is the parent's, and is left alone */
    const char *trace;
    struct clock_pair start;
    struct live live;
    struct settings settings;

    pthread_mutex_t lock;        /* guards what follows, and the sites */
    struct journal *definitions; /* NULL once the process is exiting */
    struct outlet outlet;
    struct packer packer;
    struct ring ring;
    uint32_t threads;
};

extern struct recorder recorder;

/* Slow paths make system calls, which set errno and are points where a thread can be cancelled.
 * They also take locks, so an MPI call from a signal handler passes by unrecorded while one runs.
 */
struct guard {
    int error_number;
    int cancel_state;
    bool was_busy;
};

struct guard guard_begin(void);
void guard_end(struct guard guard);

/* Takes the lock, within a guard. The calls below need it held. */
struct guard recorder_lock(void);
void recorder_unlock(struct guard guard);

/* Starts the recorder if it is idle. True if it is recording. */
bool recorder_start(void);

struct clock_pair recorder_now(void);

void recorder_define(const struct definition *definition);

/* Says, or corrects, who the process is and at which tick it began. */
void recorder_define_process(uint64_t start);

/* Turns the definitions so far into a block. */
void recorder_seal_definitions(void);

/* Says who this process is in its world, and adjusts its share. */
void recorder_set_rank(int64_t rank, int64_t size);

/* The first limit stays. Only LIMITED_KEPT_LAST replaces one, as readers would otherwise take the
 * overwritten blocks for damage. */
void recorder_set_limit(enum limit limit, uint64_t ticks);

/* Writes the process's definitions and state to the trace now. False if that failed. */
bool recorder_save(void);

/* Makes the keeper look at the new call sites, without waiting for it. */
void recorder_wake_keeper(void);

enum trouble {
    TROUBLE_NO_KEEPER,
    TROUBLE_COUNTING,
    TROUBLE_OVERWRITING,
    TROUBLE_THREAD,
    TROUBLE_DEFINITIONS,
    TROUBLE_MEMORY,
    TROUBLE_WRONG_LAUNCHER,
    TROUBLE_CROSSED,
    TROUBLE_NOT_OPEN,
    TROUBLE_UNCLOSED,
    TROUBLE_JUMPED,
    TROUBLE_DEPTH,
    TROUBLE_PATHS,
    TROUBLE_NAMES,
    TROUBLE_FILTER,
    TROUBLE_TOPOLOGY,
    TROUBLE_OPENMP
};

/* Says what went wrong on standard error and notes it in the trace, once a node. */
void recorder_complain(enum trouble trouble, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same for a thread that does not hold the lock. */
void recorder_warn(enum trouble trouble, const char *format, ...) PRINTF_LIKE(2, 3);

/* True for the node's first caller, which is then the one to speak of this trouble. */
bool recorder_claim_complaint(enum trouble trouble);

/* Needs no lock. */
static inline bool recorder_has_complained(enum trouble trouble)
{
    return SHARED_LOAD(recorder.live.header->messages) >> trouble & 1;
}

/* Whether the process is recorded, or will be from its first event. Needs no lock. */
bool recorder_has_trace(void);

/* Ends the recording as exit does. Needs no lock. */
void recorder_finish(void);

/* Notes that the process has finished with MPI. Needs no lock. */
void recorder_note_finalized(void);

/* Says something on standard error, if that is safe. Needs no lock. */
void recorder_say(const char *format, ...) PRINTF_LIKE(1, 2);
