/* The short ways into and out of functions and regions, for paths that the thread has met. */
#include <dlfcn.h>

#include "record/recorder.h"
#include "record/regions.h"
#include "record/regions/handles.h"
#include "record/regions/levels.h"

#define EXPORTED __attribute__((visibility("default")))
#define NOT_INLINE __attribute__((noinline))

static ALWAYS_INLINE bool is_ready(const struct thread *thread)
{
    return !((uintptr_t)thread->active | thread->polls | thread_needs_care(thread) |
             (uint64_t)thread->paused | (uint64_t)here.busy);
}

static NOT_INLINE void open_top_slowly(struct stack *stack)
{
    uintptr_t mark;
    struct thread *thread = levels_begin(&mark);
    if (!thread) {
        stack->top--;
        return;
    }
    stack_settle(thread, levels_now(thread));
    levels_end(thread);
}

static NOT_INLINE void open_top(struct thread *thread, struct level *level)
{
    struct stack *stack = &thread->stack;
    if (UNLIKELY(!is_ready(thread))) {
        open_top_slowly(stack);
        return;
    }
    /* Until the mark is set, a signal handler may settle the level. */
    uintptr_t mark;
    thread_mark(thread, &mark);
    atomic_signal_fence(memory_order_seq_cst);
    if (LIKELY(stack->settled + 1 == level && thread->encoder.depth < stack->most_open)) {
        stack->settled = level;
        level_open(thread, level, levels_now(thread));
    } else {
        stack_settle(thread, levels_now(thread));
    }
    levels_end(thread);
}

static NOT_INLINE void close_top(struct thread *thread, struct level *level)
{
    struct stack *stack = &thread->stack;
    if (UNLIKELY(!is_ready(thread) || !level->open)) {
        levels_leave(level->key, 0, 1, 0);
        return;
    }
    uintptr_t mark;
    thread_mark(thread, &mark);
    JOURNAL_STORE(stack->settled, level - 1);
    level_close(thread, level, levels_now(thread), 1, 0);
    JOURNAL_STORE(stack->top, level - 1);
    levels_end(thread);
}

static ALWAYS_INLINE void enter(uint64_t key, struct origin origin)
{
    struct thread *thread = here.thread;
    struct level *top;
    struct path *path;
    if (UNLIKELY(!thread || (top = thread->stack.top) >= thread->stack.last ||
                 !(path = paths_find(&thread->paths, top->scope, key)))) {
        if (!here.off && recorder.phase != PHASE_OFF)
            levels_enter(key, origin.stack, origin.caller, origin.place);
        return;
    }
    levels_push(&thread->stack, top, key, path, path->scope, origin);
    if (path->loud)
        open_top(thread, top + 1);
}

/* `mask` has the bits of the top level's key that must be those of `key`. */
static ALWAYS_INLINE void leave(uint64_t key, uint64_t mask)
{
    struct thread *thread = here.thread;
    struct level *top;
    if (UNLIKELY(!thread || ((top = thread->stack.top)->key & mask) != key)) {
        levels_leave(key, 0, 1, 0);
        return;
    }
    if (top > thread->stack.settled) {
        uint32_t tally = top->path->quiet;
        JOURNAL_STORE(thread->stack.top, top - 1);
        if (LIKELY(top > thread->stack.settled)) {
            thread->stack.counts[tally].calls++;
            return;
        }
        /* A signal handler has just given it an ENTER. */
        thread->stack.top = top;
    }
    close_top(thread, top);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): compilers call these for -finstrument-functions. */
EXPORTED void __cyg_profile_func_enter(void *function, void *caller)
{
    enter((uintptr_t)function, (struct origin){(uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)caller,
                                               (uintptr_t)__builtin_return_address(0)});
}

EXPORTED void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    leave((uintptr_t)function, UINT64_MAX);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* The next library may come to the same addresses, with other functions. */
EXPORTED int dlclose(void *library)
{
    static __typeof__(dlclose) *_Atomic next;
    if (!next)
        next = (__typeof__(dlclose) *)dlsym(RTLD_NEXT, "dlclose");
    int result = next ? next(library) : -1;
    if (recorder.phase != PHASE_RECORDING || here.busy)
        return result;
    struct guard guard = recorder_lock();
    for (struct thread *thread = living_threads; thread; thread = thread->next)
        paths_drop_unloaded(&thread->paths);
    recorder_unlock(guard);
    return result;
}

uint32_t regions_define(const char *name, const char *file, int line, enum paradigm paradigm,
                        enum role role)
{
    return handles_intern((struct handle){
        .name = name, .detail = file, .line = MAX(line, 0), .paradigm = paradigm, .role = role});
}

static bool is_region(uint32_t number)
{
    const struct handle *handle = handle_at(number);
    return handle && !handle->is_counter;
}

void regions_enter(uint32_t region, const void *return_address)
{
    if (LIKELY(is_region(region)))
        enter(key_of_region(region, return_address), (struct origin){0});
}

void regions_leave(uint32_t region)
{
    if (LIKELY(is_region(region)))
        leave(key_of_region(region, NULL), KEY_REGION | MOST_HANDLES);
}

void regions_leave_as(uint32_t region, uint64_t ticks, uint64_t count, uint64_t inside)
{
    if (is_region(region))
        levels_leave(key_of_region(region, NULL), ticks, count, inside);
}

/* Steps down from `*level`, or from the top if that is NULL. NULL below the last region. */
static const struct handle *next_region(const struct level **level)
{
    if (!here.thread)
        return NULL;
    *level = *level ? *level - 1 : here.thread->stack.top;
    while ((*level)->key && !key_handle((*level)->key))
        --*level;
    return handle_at(key_handle((*level)->key));
}

uint32_t regions_find_named(const char *name)
{
    const struct level *level = NULL;
    for (const struct handle *region; (region = next_region(&level));)
        if (handle_is_named(region, name))
            return key_handle(level->key);
    return 0;
}

uint32_t regions_find_role(enum role role)
{
    const struct level *level = NULL;
    for (const struct handle *region; (region = next_region(&level));)
        if (region->role == role)
            return key_handle(level->key);
    return 0;
}

void regions_put(const struct event *event)
{
    uintptr_t mark;
    struct thread *thread = levels_begin(&mark);
    if (!thread)
        return;
    struct event timed = *event;
    timed.time = event->time ? event->time : (nanoseconds)levels_now(thread);
    levels_make_room(thread);
    encoder_put_any(&thread->encoder, &timed);
    levels_end(thread);
}

uint64_t regions_now(void)
{
    const struct thread *thread = here.thread || here.busy ? here.thread : thread_get(false);
    return thread ? clock_ticks(thread->counts_cycles) : 0;
}

bool regions_may_throttle(void)
{
    return recorder.settings.throttle;
}
