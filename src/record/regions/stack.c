#include "record/regions/stack.h"

#include <stdlib.h>

#include "record/recorder.h"
#include "record/regions/handles.h"
#include "record/regions/levels.h"

enum {
    /* Each block starts with the open regions, which may take this part of its codes. */
    CODES_A_LEVEL = 16,
    LEVELS_FOR_MPI = 8
};

void stack_init(struct stack *stack)
{
    struct level *ground = &stack->first_ground;
    *stack = (struct stack){.top = ground, .last = ground, .settled = ground, .ground = ground};
}

void stack_free(struct stack *stack)
{
    if (stack->ground != &stack->first_ground)
        free(stack->ground);
}

struct thread *levels_begin(uintptr_t *mark)
{
    if (here.busy || (here.thread && thread_is_in_call(here.thread, mark)))
        return NULL;
    struct thread *thread = thread_get(false);
    if (thread)
        thread_mark(thread, mark);
    atomic_signal_fence(memory_order_seq_cst);
    return thread;
}

void levels_make_room(struct thread *thread)
{
    if (thread->polls)
        thread_end_polls(thread);
    if (encoder_is_full(&thread->encoder))
        thread_seal(thread);
}

static void complain_of_depth(const struct stack *stack)
{
    recorder_warn(TROUBLE_DEPTH,
                  "functions and regions nest over %u deep, by recursion or because a region is "
                  "never ended; deeper visits are only counted",
                  stack->most_open);
}

static bool allocate_levels(struct thread *thread)
{
    struct stack *stack = &thread->stack;
    struct guard guard = guard_begin();
    /* One for the ground, and one for the excess. Pages that are not reached cost nothing. */
    struct level *levels = calloc(MOST_LEVELS + 2, sizeof *levels);
    guard_end(guard);
    if (!levels)
        return false;
    stack->most_open = MIN(MAX_REGION_DEPTH - LEVELS_FOR_MPI,
                           thread->encoder.journal->shape.codes / CODES_A_LEVEL);
    stack->top = stack->settled = stack->ground = levels;
    JOURNAL_STORE(stack->last, levels + MOST_LEVELS);
    return true;
}

static void add_excess(struct thread *thread, uint64_t key)
{
    struct stack *stack = &thread->stack;
    struct level *top = stack->top;
    struct path *spare = paths_get_spare(thread, key);
    paths_count_quietly(thread, spare);
    stack_count(stack, spare->quiet, 1);
    if (!stack->excess++)
        levels_push(stack, top, KEY_EXCESS, &thread->paths.nothing, top->scope,
                    (struct origin){0});
    if (path_is_shown(spare))
        complain_of_depth(stack);
}

void levels_add(struct thread *thread, uint64_t key, struct origin origin)
{
    struct stack *stack = &thread->stack;
    if (stack->ground == &stack->first_ground && !allocate_levels(thread))
        return;
    struct level *top = stack->top;
    if (top >= stack->last) {
        add_excess(thread, key);
        return;
    }
    /* Paths that could have no events would only use up the room for others. */
    struct path *path = thread->encoder.depth < stack->most_open
                            ? paths_get(thread, top->scope, key)
                            : paths_get_spare(thread, key);
    bool is_placed = path->subject && path != &path->subject->spare;
    if (thread->paths.sink != NONE)
        levels_push(stack, top, key, path, is_placed ? path->scope : top->scope, origin);
}

void level_open(struct thread *thread, struct level *level, uint64_t now)
{
    level_note_entry(thread, level, level->path, now);
    encoder_put(&thread->encoder, EVENT_ENTER,
                &(struct event){.time = (nanoseconds)now, .site = level->path->site});
}

void level_close(struct thread *thread, struct level *level, uint64_t now, uint64_t count,
                 uint64_t inside)
{
    level_note_exit(thread, level, count > 1 ? level->entered + inside : now, count);
    encoder_put(&thread->encoder, EVENT_LEAVE,
                &(struct event){
                    .time = (nanoseconds)now, .count = count, .duration = (nanoseconds)inside});
    if (!--level->path->subject->countdown)
        subject_review(thread, level->path->subject);
}

void stack_settle(struct thread *thread, uint64_t ticks)
{
    struct stack *stack = &thread->stack;
    stack->quick_depth = thread->counts_cycles && !thread->paused ? stack->most_open : 0;
    while (!thread->paused && stack->settled < stack->top) {
        struct level *level = stack->settled + 1;
        bool shown = path_is_shown(level->path);
        level->open = level->carried = false;
        if (shown && thread->encoder.depth >= stack->most_open) {
            paths_count_quietly(thread, level->path);
            complain_of_depth(stack);
        } else if (shown) {
            levels_make_room(thread);
            level_open(thread, level, MAX(ticks, thread->encoder.time));
        }
        stack->settled = level;
    }
}

void levels_pop(struct thread *thread, uint64_t now, uint64_t count, uint64_t inside)
{
    struct stack *stack = &thread->stack;
    struct level *level = stack->top;
    if (level <= stack->settled && level->open) {
        levels_make_room(thread);
        now = MAX(now, thread->encoder.time);
        level_close(thread, level, now, count, count > 1 ? MIN(inside, now - level->entered) : 0);
    } else {
        stack_count(stack, level->path->quiet, count);
    }
    stack->excess = 0;
    stack->settled = MIN(stack->settled, level - 1);
    JOURNAL_STORE(stack->top, level - 1);
}

void stack_suspend(struct thread *thread, uint64_t ticks)
{
    struct stack *stack = &thread->stack;
    stack->quick_depth = 0;
    for (; stack->settled > stack->ground; stack->settled--) {
        levels_make_room(thread);
        if (stack->settled->open)
            level_close(thread, stack->settled, MAX(ticks, thread->encoder.time), 0, 0);
    }
}

uint32_t stack_place_call(struct thread *thread, uint32_t site, uint32_t otherwise)
{
    struct stack *stack = &thread->stack;
    uint32_t tally = otherwise;
    if (thread->paused || here.busy || stack_find_call(stack, &thread->paths, site, &tally))
        return tally;
    if (!paths_find(&thread->paths, stack->top->scope, KEY_CALL | site))
        levels_drop_dead(thread, (struct origin){.stack = (uintptr_t)&tally});
    stack_settle(thread, levels_now(thread));
    if (encoder_is_full(&thread->encoder))
        levels_make_room(thread);
    encoder_commit(&thread->encoder);
    stack->calls++;
    return paths_get_call(thread, stack->top->scope, site, otherwise);
}

void stack_close(const char *cause)
{
    uintptr_t mark;
    struct thread *thread = here.thread ? levels_begin(&mark) : NULL;
    if (!thread)
        return;
    uint64_t now = levels_now(thread);
    for (const struct stack *stack = &thread->stack; stack_is_in_region(stack);) {
        const struct handle *region = handle_at(key_handle(stack->top->key));
        if (region && region->paradigm == PARADIGM_USER && stack->top->path->loud)
            recorder_warn(TROUBLE_UNCLOSED,
                          "the region '%.200s' was still open when %s, and was closed there",
                          region->name, cause);
        levels_pop(thread, now, 1, 0);
    }
    levels_end(thread);
}
