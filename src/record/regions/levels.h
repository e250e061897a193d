/* The steps that all ways into and out of a region share. But for levels_push and levels_begin,
 * they are taken between levels_begin and levels_end. */
#pragma once

#include "record/thread.h"

/* Puts a level on the stack, which has room. A signal handler may use the same place
 * until the top has moved. */
static ALWAYS_INLINE void levels_push(struct stack *stack, struct level *top, uint64_t key,
                                      struct path *path, const struct path *scope,
                                      struct origin origin)
{
    struct level *level = top + 1;
    do {
        JOURNAL_STORE(level->key, key);
        level->path = path;
        level->scope = scope;
        level->origin = origin;
        JOURNAL_STORE(stack->top, level);
    } while (UNLIKELY(level->key != key));
}

/* The calling thread, marked at this word of the stack; NULL if it is not recorded, or is inside
 * the recorder or an MPI call. */
struct thread *levels_begin(uintptr_t *mark);

/* The time of an event that happens now. */
static ALWAYS_INLINE uint64_t levels_now(const struct thread *thread)
{
    uint64_t now = clock_ticks(thread->counts_cycles);
    return MAX(now, thread->encoder.time);
}

static ALWAYS_INLINE void levels_end(struct thread *thread)
{
    encoder_commit(&thread->encoder);
    thread->active = NULL;
    if (UNLIKELY(thread->chores || encoder_is_full(&thread->encoder)))
        thread_do_chores(thread, thread->encoder.time);
}

/* What goes with a level's ENTER, and with its LEAVE. */
static ALWAYS_INLINE void level_note_entry(struct thread *thread, struct level *level,
                                           const struct path *path, uint64_t now)
{
    level->entered = now;
    level->calls = thread->stack.calls;
    level->open = true;
    level->carried = false;
    thread->tallies[path->timer].ticks -= now;
}

static ALWAYS_INLINE void level_note_exit(struct thread *thread, struct level *level, uint64_t now,
                                          uint64_t count)
{
    const struct path *path = level->path;
    struct subject *subject = path->subject;
    level->open = false;
    thread->tallies[path->timer].ticks += now;
    thread->tallies[path->tally].calls += count;
    subject->ticks += now - level->entered;
    if (UNLIKELY(level->calls != thread->stack.calls)) {
        subject->communicated = true;
        /* A review at once ends the throttling. */
        subject->countdown = subject->throttled ? 1 : subject->countdown;
    }
}

/* The same with the event. `count` and `inside` are those of an EVENT_LEAVE. */
void level_open(struct thread *thread, struct level *level, uint64_t now);
void level_close(struct thread *thread, struct level *level, uint64_t now, uint64_t count,
                 uint64_t inside);

/* Makes the journal ready for one more event of a list. */
void levels_make_room(struct thread *thread);

/* Adds a level, on a path that may be new, and gives it no ENTER yet. */
void levels_add(struct thread *thread, uint64_t key, struct origin origin);

/* Takes the top level off, and counts it. */
void levels_pop(struct thread *thread, uint64_t now, uint64_t count, uint64_t inside);

/* The long ways in and out, which also mend what does not nest (repair.c). They need no
 * levels_begin. The key that leaves a region need not have its address. */
void levels_enter(uint64_t key, uintptr_t caller, uintptr_t stack, uintptr_t place);
void levels_leave(uint64_t key, uint64_t ticks, uint64_t count, uint64_t inside);

/* Ends the functions that longjmp or an exception has left without a word. `origin` is that of
 * the code that runs now, and needs only its stack. */
void levels_drop_dead(struct thread *thread, struct origin origin);
