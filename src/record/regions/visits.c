/* The short ways into and out of functions and regions, for paths that the thread has met. */
#include <dlfcn.h>

#include "record/recorder.h"
#include "record/regions.h"
#include "record/regions/handles.h"
#include "record/regions/levels.h"

/* Each function here ends by jumping to the next, so none saves a register. */

static ALWAYS_INLINE bool is_ready(const struct thread *thread)
{
    return thread_is_ready(thread) && !here.busy;
}

static NOT_INLINE void open_top_slowly(struct thread *thread)
{
    uintptr_t mark;
    if (!levels_begin(&mark)) {
        thread->stack.top--;
        return;
    }
    stack_settle(thread, levels_now(thread));
    levels_end(thread);
}

static NOT_INLINE void review_and_end(struct thread *thread, struct subject *subject)
{
    uintptr_t mark;
    thread_mark(thread, &mark);
    subject_review(thread, subject);
    levels_end(thread);
}

static ALWAYS_INLINE void seal_if_full(struct thread *thread, uint64_t now)
{
    const struct encoder *encoder = &thread->encoder;
    if (UNLIKELY(encoder->interval > encoder->interval_limit ||
                 encoder->code > encoder->code_limit))
        thread_do_chores(thread, now);
}

static NOT_INLINE void open_top(struct thread *thread, struct level *level,
                                const struct path *path)
{
    struct stack *stack = &thread->stack;
    uint64_t now = clock_cycles();
    bool is_plain = is_ready(thread);
    if (LIKELY(is_plain)) {
        /* Until the mark is set, a signal handler may settle the level. */
        uintptr_t mark;
        thread_mark(thread, &mark);
        atomic_signal_fence(memory_order_seq_cst);
        is_plain = stack->settled + 1 == level && thread->encoder.depth < stack->quick_depth &&
                   encoder_is_near(&thread->encoder, now);
        if (LIKELY(is_plain)) {
            stack->settled = level;
            level_note_entry(thread, level, path, now);
            encoder_commit_enter(&thread->encoder, path->site, path->enter, now);
        }
        JOURNAL_STORE(thread->active, NULL);
    }
    if (LIKELY(is_plain))
        seal_if_full(thread, now);
    else
        open_top_slowly(thread);
}

static NOT_INLINE void close_top(struct thread *thread, struct level *level)
{
    struct stack *stack = &thread->stack;
    uint64_t now = clock_cycles();
    if (UNLIKELY(!is_ready(thread) || !level->open || !stack->quick_depth)) {
        levels_leave(level->key, 0, 1, 0);
        return;
    }
    struct subject *subject = level->path->subject;
    bool is_near;
    {
        uintptr_t mark;
        thread_mark(thread, &mark);
        atomic_signal_fence(memory_order_seq_cst);
        is_near = encoder_is_near(&thread->encoder, now);
        if (LIKELY(is_near)) {
            encoder_commit_leave(&thread->encoder, now);
            level_note_exit(thread, level, now, 1);
            stack->settled = stack->top = level - 1;
        }
        JOURNAL_STORE(thread->active, NULL);
    }
    if (UNLIKELY(!is_near))
        levels_leave(level->key, 0, 1, 0);
    else if (UNLIKELY(!--subject->countdown))
        review_and_end(thread, subject);
    else
        seal_if_full(thread, now);
}

/* False if the path is new, or the thread is. */
static ALWAYS_INLINE bool enter(uint64_t key, struct origin origin)
{
    struct thread *thread = here.thread;
    struct level *top;
    struct path *path;
    if (UNLIKELY(!thread || (top = thread->stack.top) >= thread->stack.last ||
                 !(path = paths_find(&thread->paths, top->scope, key))))
        return false;
    levels_push(&thread->stack, top, key, path, path->scope, origin);
    if (path->loud)
        open_top(thread, top + 1, path);
    return true;
}

/* False if the top level is another. `mask` has the bits of its key that must be those of `key`.
 */
static ALWAYS_INLINE bool leave(uint64_t key, uint64_t mask)
{
    struct thread *thread = here.thread;
    struct level *top;
    if (UNLIKELY(!thread || ((top = thread->stack.top)->key & mask) != key))
        return false;
    if (top > thread->stack.settled) {
        uint32_t tally = top->path->quiet;
        JOURNAL_STORE(thread->stack.top, top - 1);
        if (LIKELY(top > thread->stack.settled)) {
            stack_count(&thread->stack, tally, 1);
            return true;
        }
        /* A signal handler has just given it an ENTER. */
        thread->stack.top = top;
    }
    close_top(thread, top);
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): compilers call these for -finstrument-functions. */
EXPORTED void __cyg_profile_func_enter(void *function, void *caller)
{
    struct origin origin = {(uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)caller,
                            (uintptr_t)__builtin_return_address(0)};
    if (!enter((uintptr_t)function, origin))
        levels_enter((uintptr_t)function, origin.caller, origin.stack, origin.place);
}

EXPORTED void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (!leave((uintptr_t)function, UINT64_MAX))
        levels_leave((uintptr_t)function, 0, 1, 0);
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

static NOT_INLINE void enter_region_slowly(uint32_t region, const void *return_address)
{
    if (is_region(region))
        levels_enter(key_of_region(region, return_address), 0, 0, 0);
}

void regions_enter(uint32_t region, const void *return_address)
{
    if (!enter(key_of_region(region, return_address), (struct origin){0}))
        enter_region_slowly(region, return_address);
}

void regions_begin(uint32_t region)
{
    if (!enter(key_of_region(region, NULL), (struct origin){0}))
        enter_region_slowly(region, NULL);
}

void regions_leave(uint32_t region)
{
    if (!leave(key_of_region(region, NULL), KEY_REGION | MOST_HANDLES))
        regions_leave_as(region, 0, 1, 0);
}

NOT_INLINE void regions_leave_as(uint32_t region, uint64_t ticks, uint64_t count, uint64_t inside)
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
