#include "record/pause.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "record/mpi/binding.h"
#include "record/mpi/requests.h"
#include "record/recorder.h"

static bool is_set;
static uint64_t set_at; /* ticks */

/* Where a thread's counts go during a pause. Only the pages that they reach exist. Without memory
 * for it, they go on counting. */
static struct site_tally *scratch_of(struct thread *thread)
{
    if (!thread->scratch) {
        void *memory = mmap(NULL, JOURNAL_MAX_BYTES, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        thread->scratch = memory == MAP_FAILED ? NULL : memory;
    }
    return thread->scratch ? thread->scratch : thread->own_tallies;
}

void pause_free(struct thread *thread)
{
    if (thread->scratch)
        munmap(thread->scratch, JOURNAL_MAX_BYTES);
}

bool pause_is_set(void)
{
    return SHARED_LOAD(is_set);
}

/* Throttled functions never ask whether there is a pause, so their counts are turned for them. */
static void point_at_counts(struct thread *thread)
{
    bool off = is_set || SHARED_LOAD(recorder.live.header->stopped);
    __atomic_store_n(&thread->stack.counts, off ? scratch_of(thread) : thread->own_tallies,
                     __ATOMIC_RELEASE);
}

void pause_point_at_tallies(struct thread *thread)
{
    thread->own_tallies = journal_tallies(thread->encoder.journal);
    thread->tallies = thread->paused ? scratch_of(thread) : thread->own_tallies;
    point_at_counts(thread);
}

void pause_notify(struct thread *thread)
{
    static const uint64_t switched = 1;
    point_at_counts(thread);
    if (thread->paused != is_set)
        SHARED_STORE(thread->stopped, &switched);
}

static void time_pauses(struct thread *thread, uint64_t change)
{
    if (thread->pauses == NONE)
        thread->pauses = thread_add_tally(thread, TALLY_PAUSES, 0, NONE);
    if (thread->pauses != NONE)
        thread->own_tallies[thread->pauses].ticks += change;
}

static void begin_pause(struct thread *thread, uint64_t ticks)
{
    if (thread->polls)
        thread_end_polls(thread);
    thread->paused_at = MAX(ticks, thread->encoder.time);
    stack_suspend(thread, thread->paused_at);
    thread_seal(thread);
    struct guard guard = recorder_lock();
    struct state *state = &thread->encoder.journal->state;
    if (state->limit == LIMITED_NOT)
        JOURNAL_STORE(state->limit, LIMITED_PAUSED);
    thread->paused = true;
    time_pauses(thread, -thread->paused_at);
    pause_point_at_tallies(thread);
    recorder_unlock(guard);
}

static void end_pause(struct thread *thread)
{
    if (thread->polls)
        thread_end_polls(thread);
    struct guard outer = guard_begin();
    struct pending pending = requests_pending(thread);
    struct guard guard = recorder_lock();
    struct clock_pair now = recorder_now();
    now.ticks = MAX(now.ticks, thread->encoder.time);
    thread->paused = false;
    time_pauses(thread, now.ticks);
    pause_point_at_tallies(thread);
    recorder_unlock(guard);
    struct journal *journal = thread->encoder.journal;
    journal_reset(journal, false, now);
    encoder_resume(&thread->encoder, thread->paused_at, now.ticks, pending.events, pending.count,
                   pending.more);
    if (journal->state.limit == LIMITED_PAUSED)
        JOURNAL_STORE(journal->state.limit, LIMITED_NOT);
    free(pending.events);
    guard_end(outer);
    stack_settle(thread, now.ticks);
    if (encoder_is_full(&thread->encoder))
        thread_seal(thread);
    encoder_commit(&thread->encoder);
}

void pause_follow(struct thread *thread)
{
    struct guard guard = recorder_lock();
    SHARED_STORE(thread->stopped, &recorder.live.header->stopped);
    bool wanted = is_set;
    uint64_t ticks = set_at;
    recorder_unlock(guard);
    if (thread->paused == wanted)
        return;
    const uintptr_t *outer = thread->active;
    uintptr_t mark;
    thread_mark(thread, &mark);
    if (wanted)
        begin_pause(thread, ticks);
    else
        end_pause(thread);
    thread->chores &= ~(unsigned)CHORE_NOTE_OVERHEAD;
    thread->active = outer;
}

void pause_set(bool paused)
{
    if (here.busy || recorder.phase == PHASE_OFF)
        return;
    struct guard guard = recorder_lock();
    if (paused && !is_set && recorder.phase == PHASE_RECORDING)
        set_at = recorder_now().ticks;
    SHARED_STORE(is_set, paused);
    for (struct thread *thread = living_threads; thread; thread = thread->next)
        pause_notify(thread);
    recorder_unlock(guard);
    if (here.thread && !thread_is_in_call(here.thread, &guard))
        thread_get(false);
}

/* The standard gives levels 0 and 1 their meaning. Level 2 asks for a flush, which a journal never
 * needs. The Fortran bindings call one of these two, and other tools may want more arguments. */
typedef int control(int level, ...);

static int switch_and_go_on(control *_Atomic *next, const char *name, const void *caller,
                            int level, void *first, void *second)
{
    if (level == 0 || level == 1)
        pause_set(level == 0);
    if (!*next)
        *next = (control *)binding_find_next(name, caller);
    return *next ? (*next)(level, first, second) : 0;
}

EXPORTED int MPI_Pcontrol(int level, void *first, void *second)
{
    static control *_Atomic next;
    return switch_and_go_on(&next, __func__, __builtin_return_address(0), level, first, second);
}

EXPORTED int PMPI_Pcontrol(int level, void *first, void *second)
{
    static control *_Atomic next;
    return switch_and_go_on(&next, __func__, __builtin_return_address(0), level, first, second);
}
