/* The long ways into and out of a region. They keep the events properly nested, whatever the
 * program does. */
#include <string.h>

#include "record/own_stack.h"
#include "record/recorder.h"
#include "record/regions/handles.h"
#include "record/regions/levels.h"

enum {
    /* A function's stack pointer may move this far after its entry, for arguments. */
    STACK_SLACK = 512,
    LONGEST_SEARCH = 4096, /* in bytes, for a return address */
    LEVELS_CHECKED = 64,
    MISSES_A_CHECK = 256 /* where every visit takes the long way */
};

/* While a function runs, its return address lies between its stack and its caller's. */
static bool has_lost_its_frame(const struct stack *stack, const struct level *level)
{
#if defined(__x86_64__)
    const struct origin *origin = &level->origin;
    const struct level *outer = level - 1;
    while (outer > stack->ground && level - outer < LEVELS_CHECKED &&
           (!outer->origin.stack || outer->origin.caller == origin->caller))
        outer--;
    uintptr_t end = MIN(outer->origin.stack + STACK_SLACK, own_stack().end);
    if (outer->origin.stack <= origin->stack || end - origin->stack > LONGEST_SEARCH)
        return false;
    for (uintptr_t at = origin->stack; at + sizeof at <= end; at += sizeof at)
        if (*(const uintptr_t *)at == origin->caller) /* NOLINT(performance-no-int-to-ptr) */
            return false;
    return true;
#else
    (void)stack;
    (void)level;
    return false;
#endif
}

static bool is_dead(const struct stack *stack, const struct level *level, struct origin now)
{
    const struct origin *then = &level->origin;
    return span_holds(own_stack(), then->stack) &&
           (then->stack + STACK_SLACK < now.stack ||
            (then->stack == now.stack && then->place == now.place) ||
            has_lost_its_frame(stack, level));
}

static void pop_dead(struct thread *thread, uint64_t now)
{
    if (path_is_shown(thread->stack.top->path))
        recorder_warn(TROUBLE_JUMPED,
                      "functions were left by longjmp or an exception, without returning; their "
                      "visits end where that was noticed");
    levels_pop(thread, now, 1, 0);
}

static void drop_dead(struct thread *thread, struct origin origin)
{
    struct stack *stack = &thread->stack;
    if (!span_holds(own_stack(), origin.stack))
        return;
    for (const struct level *level = stack->top;
         level > stack->ground && stack->top - level < LEVELS_CHECKED; level--)
        for (bool dead = is_dead(stack, level, origin); dead && stack->top >= level;)
            pop_dead(thread, levels_now(thread));
}

void levels_drop_dead(struct thread *thread, struct origin origin)
{
    struct stack *stack = &thread->stack;
    bool is_habit =
        thread->paths.full || stack->excess || thread->encoder.depth >= stack->most_open;
    if (stack_is_in_region(stack) && (!is_habit || ++stack->misses % MISSES_A_CHECK == 0))
        drop_dead(thread, origin);
}

static bool is_level_of(const struct level *level, uint64_t key)
{
    return key_is_function(key) ? level->key == key : key_handle(level->key) == key_handle(key);
}

static struct level *find_level(const struct stack *stack, uint64_t key)
{
    struct level *level = stack->top;
    while (level > stack->ground && !is_level_of(level, key))
        level--;
    return level > stack->ground ? level : NULL;
}

static const char *name_of(uint64_t key)
{
    return handle_at(key_handle(key))->name;
}

static bool is_hidden(const struct level *level)
{
    return !path_is_shown(level->path);
}

/* A level without events leaves no trace, wherever it is. */
static void take_out(struct stack *stack, struct level *level, uint64_t count)
{
    stack_count(stack, level->path->quiet, count);
    memmove(level, level + 1, (size_t)(stack->top - level) * sizeof *level);
    stack->settled -= level <= stack->settled;
    stack->top--;
}

/* Of the levels above one that ends, some go on after it: the functions that end a region, or the
 * regions that a function has begun. They are left for a moment, and entered again. */
static bool outlasts(const struct level *level, const struct level *ending)
{
    return key_is_function(level->key) != key_is_function(ending->key) ||
           (!key_is_function(level->key) && is_hidden(level));
}

static void end_level(struct thread *thread, struct level *ending, uint64_t now, uint64_t count,
                      uint64_t inside)
{
    struct stack *stack = &thread->stack;
    const struct level *highest = stack->top;
    if (ending < highest && is_hidden(ending) && (ending > stack->settled || !ending->open)) {
        take_out(stack, ending, count);
        return;
    }
    while (stack->top > ending) {
        bool goes_on = outlasts(stack->top, ending);
        if (!goes_on && !key_is_function(ending->key)) {
            stack->was_crossed = true;
            recorder_warn(TROUBLE_CROSSED,
                          "regions are crossed: '%.200s' was still open when '%.200s' ended, "
                          "and was closed there",
                          name_of(stack->top->key), name_of(ending->key));
        }
        levels_pop(thread, now, !goes_on, 0);
    }
    const struct level ended = *ending;
    levels_pop(thread, now, count, inside);
    for (const struct level *level = ending + 1; level <= highest; level++) {
        if (!outlasts(level, &ended))
            continue;
        levels_add(thread, level->key, level->origin);
        if (!is_hidden(stack->top))
            stack_settle(thread, now);
        stack->top->carried = !key_is_function(stack->top->key);
    }
}

/* The functions above one that returns are gone, and with them the regions that they began. */
static void drop_callees(struct thread *thread, const struct level *returning, uint64_t now)
{
    const struct level *callee = returning + 1;
    while (callee <= thread->stack.top && !key_is_function(callee->key))
        callee++;
    while (thread->stack.top >= callee)
        pop_dead(thread, now);
}

void levels_leave(uint64_t key, uint64_t ticks, uint64_t count, uint64_t inside)
{
    uintptr_t mark;
    struct thread *thread = here.thread || !key_is_function(key) ? levels_begin(&mark) : NULL;
    if (!thread)
        return;
    struct stack *stack = &thread->stack;
    uint64_t now = ticks ? ticks : levels_now(thread);
    if (!key_is_function(key) && !is_level_of(stack->top, key) && !stack->excess)
        drop_dead(thread, (struct origin){.stack = (uintptr_t)&mark});
    struct level *level = stack->excess ? NULL : find_level(stack, key);
    if (level && key_is_function(key))
        drop_callees(thread, level, now);
    if (level)
        end_level(thread, level, now, count, inside);
    else if (stack->excess > 1)
        stack->excess--;
    else if (stack->excess)
        levels_pop(thread, now, 0, 0);
    else if (!key_is_function(key) && !stack->was_crossed && !recorder.forked &&
             !recorder_has_complained(TROUBLE_JUMPED) &&
             handle_at(key_handle(key))->paradigm == PARADIGM_USER)
        recorder_warn(TROUBLE_NOT_OPEN,
                      "the region '%.200s' was ended in a thread where it was not open, which "
                      "is ignored",
                      name_of(key));
    levels_end(thread);
}

/* A region that outlasted its function, and now begins again, was never going to end. */
static void end_if_carried(struct thread *thread, uint64_t key)
{
    struct level *level = find_level(&thread->stack, key);
    if (!level || level > thread->stack.settled || !level->carried)
        return;
    recorder_warn(TROUBLE_UNCLOSED,
                  "the region '%.200s' was still open when its function returned, and was "
                  "closed when it began again",
                  name_of(key));
    end_level(thread, level, levels_now(thread), 1, 0);
}

void levels_enter(uint64_t key, uintptr_t caller, uintptr_t stack, uintptr_t place)
{
    uintptr_t mark;
    /* Most children only go on to exec, so their functions alone do not start a recording. */
    if (key_is_function(key) && recorder.forked && recorder.phase == PHASE_IDLE)
        return;
    struct thread *thread = levels_begin(&mark);
    if (!thread)
        return;
    struct origin origin = {stack, caller, place};
    levels_drop_dead(thread, stack ? origin : (struct origin){.stack = (uintptr_t)&mark});
    if (!key_is_function(key) && !thread->stack.excess)
        end_if_carried(thread, key);
    levels_add(thread, key, origin);
    if (stack_is_in_region(&thread->stack) && thread->stack.top->path->loud)
        stack_settle(thread, levels_now(thread));
    levels_end(thread);
}
