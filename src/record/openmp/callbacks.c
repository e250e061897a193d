#include "record/openmp/callbacks.h"

#include <stdlib.h>

#include "record/openmp/explicit_tasks.h"
#include "record/openmp/nesting.h"
#include "record/openmp/runtime.h"
#include "record/recorder.h"
#include "record/regions.h"

/* The runtime orders a team's making before its workers' start, unseen by ThreadSanitizer. */
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define RUNTIME_HANDS_ON(team) __tsan_release(team)
#define RUNTIME_HAS_HANDED(team) __tsan_acquire(team)
#else
#define RUNTIME_HANDS_ON(team) (void)(team)
#define RUNTIME_HAS_HANDED(team) (void)(team)
#endif

struct team {
    uint64_t id;    /* 0 if it is folded */
    uint64_t ended; /* in ticks; 0 before */
    uint32_t users; /* the threads that are in it; the last frees it */
    uint32_t spot;
};

static THREAD_LOCAL uint64_t lock_wanted; /* ticks */

static void enter(enum construct construct, const void *address)
{
    uint32_t spot = nesting_find_spot(construct, address);
    explicit_tasks_forget_wait();
    constructs_enter(spot, constructs_would_fold(spot));
}

/* The innermost parallel region, and how deep it lies. */
static struct open_construct *find_parallel(uint32_t *depth)
{
    struct open_construct *open;
    for (*depth = 0; (open = constructs_at(*depth)); ++*depth)
        if (spot_construct(open->spot) == CONSTRUCT_PARALLEL)
            break;
    return open;
}

/* A worker hears that a region has ended only when it is woken for the next. */
static uint64_t end_of_team(void)
{
    uint32_t depth;
    const struct open_construct *parallel = find_parallel(&depth);
    return parallel ? SHARED_LOAD(((struct team *)parallel->own)->ended) : 0;
}

static void drop_team(struct team *team)
{
    if (__atomic_sub_fetch(&team->users, 1, __ATOMIC_ACQ_REL) == 0)
        free(team);
}

/* False if the thread is not recorded, or nests too deeply. */
static bool join_team(struct team *team, unsigned index)
{
    __atomic_fetch_add(&team->users, 1, __ATOMIC_RELAXED);
    if (team->id)
        regions_put(&(struct event){.kind = EVENT_TEAM, .request = team->id, .tag = (int)index});
    struct open_construct *open = constructs_enter(team->spot, !team->id);
    if (open)
        open->own = team;
    else
        drop_team(team);
    return open;
}

static void leave_team(uint64_t ticks)
{
    uint32_t depth;
    const struct open_construct *parallel = find_parallel(&depth);
    if (!parallel)
        return;
    struct team *team = parallel->own;
    nesting_leave_many(depth + 1, ticks);
    drop_team(team);
}

/* The master joins here, before any worker is woken. */
static void on_parallel_begin(ompt_data_t *task, const ompt_frame_t *frame, ompt_data_t *parallel,
                              unsigned size, int flags, const void *address)
{
    (void)task, (void)frame, (void)size, (void)flags;
    runtime_note_use();
    int error_number = errno;
    struct team *team = parallel->ptr = malloc(sizeof *team);
    errno = error_number;
    if (!team)
        return;
    uint32_t spot = nesting_find_spot(CONSTRUCT_PARALLEL, address);
    *team = (struct team){constructs_would_fold(spot) ? 0 : nesting_new_id(), 0, 0, spot};
    if (join_team(team, 0))
        RUNTIME_HANDS_ON(team);
    else
        parallel->ptr = NULL;
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags,
                            const void *address)
{
    /* For a nested team, `parallel` may already belong to the next. */
    (void)parallel, (void)task, (void)flags, (void)address;
    uint32_t depth;
    const struct open_construct *open = find_parallel(&depth);
    struct team *team = open ? open->own : NULL;
    if (!team)
        return;
    uint64_t now = regions_now();
    SHARED_STORE(team->ended, now);
    leave_team(now);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    (void)size;
    if (endpoint == ompt_scope_begin)
        SHARED_STORE(task->value, 0);
    if (!index || flags & ompt_task_initial)
        return;
    if (endpoint != ompt_scope_begin) {
        leave_team(end_of_team());
    } else if (parallel && parallel->ptr) {
        RUNTIME_HAS_HANDED(parallel->ptr);
        join_team(parallel->ptr, index);
    }
}

/* A loop that is cancelled, and sections in a program of GCC's, get no end. */
static void end_worksharing(void)
{
    const struct open_construct *open = constructs_at(0);
    if (open && !nesting_is_task(open) && spot_construct(open->spot) <= CONSTRUCT_WORKSHARE)
        constructs_leave(0, 1);
}

static void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, uint64_t count, const void *address)
{
    (void)parallel, (void)task, (void)count;
    /* GCC's code does not tell the runtime where `single` ends. */
    if (kind == ompt_work_single_executor || kind == ompt_work_single_other ||
        kind == ompt_work_distribute || kind == ompt_work_scope)
        return;
    if (kind == ompt_work_taskloop) {
        if (endpoint == ompt_scope_begin)
            enter(CONSTRUCT_TASK_LOOP, runtime_holds(address) ? runtime_find_caller() : address);
        else
            nesting_leave(CONSTRUCT_TASK_LOOP, 0);
        return;
    }
    end_worksharing();
    if (endpoint == ompt_scope_begin)
        enter(kind == ompt_work_sections    ? CONSTRUCT_SECTIONS
              : kind == ompt_work_workshare ? CONSTRUCT_WORKSHARE
                                            : CONSTRUCT_LOOP,
              address);
}

static void on_barrier(enum construct construct, ompt_scope_endpoint_t endpoint,
                       const void *address)
{
    if (endpoint == ompt_scope_begin) {
        end_worksharing();
        enter(construct, address);
    } else {
        nesting_leave(construct, end_of_team());
    }
}

static void on_scope(enum construct construct, ompt_scope_endpoint_t endpoint, const void *address)
{
    if (endpoint == ompt_scope_begin)
        enter(construct, address);
    else
        nesting_leave(construct, 0);
}

static void on_sync(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, const void *address)
{
    (void)parallel, (void)task;
    if (kind == ompt_sync_region_taskwait)
        on_scope(CONSTRUCT_TASK_WAIT, endpoint, address);
    else if (kind == ompt_sync_region_taskgroup)
        on_scope(CONSTRUCT_TASK_GROUP, endpoint, address);
    else if (kind == ompt_sync_region_barrier_explicit)
        on_barrier(CONSTRUCT_BARRIER, endpoint, address);
    else if (kind != ompt_sync_region_reduction)
        on_barrier(CONSTRUCT_IMPLICIT_BARRIER, endpoint, address);
}

static void on_sync_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint,
                         ompt_data_t *parallel, ompt_data_t *task, const void *address)
{
    (void)parallel, (void)task, (void)address;
    if (kind == ompt_sync_region_taskgroup)
        on_scope(CONSTRUCT_GROUP_WAIT, endpoint, NULL);
}

/* A test that fails has no second callback, so the visit is written once the lock is held. */
static void on_lock_wanted(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                           ompt_wait_id_t lock, const void *address)
{
    (void)hint, (void)implementation, (void)lock, (void)address;
    bool in_team = constructs_at(0) != NULL;
    lock_wanted = in_team && kind != ompt_mutex_atomic ? regions_now() : 0;
}

static void on_lock_held(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    (void)lock;
    if (lock_wanted)
        constructs_add_past(nesting_find_spot(kind == ompt_mutex_critical  ? CONSTRUCT_CRITICAL
                                              : kind == ompt_mutex_ordered ? CONSTRUCT_ORDERED
                                                                           : CONSTRUCT_LOCK,
                                              address),
                            lock_wanted);
    lock_wanted = 0;
}

static void on_thread_end(ompt_data_t *thread)
{
    (void)thread;
    constructs_end_thread();
}

bool callbacks_register(ompt_function_lookup_t lookup)
{
    /* The conditional checks a function's type. */
#define CALLBACK(name, type, function)                                                            \
    {                                                                                             \
        ompt_callback_##name, (ompt_callback_t)(true ? (function) : (ompt_callback_##type##_t)0)  \
    }
    const struct {
        ompt_callbacks_t event;
        ompt_callback_t function;
    } callbacks[] = {
        CALLBACK(parallel_begin, parallel_begin, on_parallel_begin),
        CALLBACK(parallel_end, parallel_end, on_parallel_end),
        CALLBACK(implicit_task, implicit_task, on_implicit_task),
        CALLBACK(work, work, on_work),
        CALLBACK(sync_region, sync_region, on_sync),
        CALLBACK(sync_region_wait, sync_region, on_sync_wait),
        CALLBACK(task_create, task_create, explicit_tasks_create),
        CALLBACK(dependences, dependences, explicit_tasks_depend),
        CALLBACK(task_schedule, task_schedule, explicit_tasks_schedule),
        CALLBACK(mutex_acquire, mutex_acquire, on_lock_wanted),
        CALLBACK(mutex_acquired, mutex, on_lock_held),
        CALLBACK(thread_end, thread_end, on_thread_end),
    };
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
    for (size_t i = 0; set && i < COUNT_OF(callbacks); i++)
        set(callbacks[i].event, callbacks[i].function);
    pthread_atfork(NULL, NULL, constructs_forget);
    return set != NULL;
}

void callbacks_finish(void)
{
    constructs_end_thread();
}
