#include "record/openmp/callbacks.h"

#include <stdlib.h>

#include "record/openmp/constructs.h"
#include "record/openmp/runtime.h"
#include "record/recorder.h"
#include "record/regions.h"

/* A task's data is its id, above its spot. The id is 0 if the task is to be folded. */
#define TASK_DATA(id, spot) ((id) << SPOT_BITS | (spot))

enum {
    IDS_TAKEN_AT_ONCE = 1024,
    CLAUSES_KEPT = 8
};

struct team {
    uint64_t id;    /* 0 if it is folded */
    uint64_t ended; /* in ticks; 0 before */
    uint32_t users;
    uint32_t spot;
};

static _Thread_local struct {
    uint64_t next_id;
    uint64_t lock_wanted; /* ticks */
    /* The runtime runs a task with if(0) as a wait with its clauses, and then a task with none. */
    struct {
        const struct open_construct *wait;
        bool has_ended; /* and nothing has happened since */
        int count;
        ompt_dependence_t list[CLAUSES_KEPT];
    } clauses;
} local __attribute__((tls_model("initial-exec")));

static uint64_t new_id(void)
{
    static uint64_t taken;
    if (local.next_id % IDS_TAKEN_AT_ONCE == 0)
        local.next_id = __atomic_fetch_add(&taken, IDS_TAKEN_AT_ONCE, __ATOMIC_RELAXED);
    return ++local.next_id;
}

/* The runtime gives no address for some constructs, and its own for others. */
static uint32_t find_spot(enum construct construct, const void *address)
{
    if (!address || runtime_holds(address)) {
        const struct open_construct *outer = constructs_at(0);
        address = outer ? spot_address(outer->spot) : NULL;
    }
    return spot_find(construct, address);
}

static void enter(enum construct construct, const void *address)
{
    uint32_t spot = find_spot(construct, address);
    local.clauses.has_ended = false;
    constructs_enter(spot, constructs_would_fold(spot));
}

static bool is_task(const struct open_construct *open)
{
    return spot_construct(open->spot) <= CONSTRUCT_TASK;
}

static void leave_many(uint32_t count, uint64_t ticks)
{
    while (count--)
        constructs_leave(ticks, 1);
}

/* Also leaves what the runtime has never ended within it. A barrier or wait may hold a task for
 * which that is so. */
static void leave(enum construct construct, uint64_t ticks)
{
    bool waits = construct >= CONSTRUCT_BARRIER && construct != CONSTRUCT_TASK_GROUP;
    const struct open_construct *open;
    for (uint32_t depth = 0; (open = constructs_at(depth)); depth++) {
        enum construct found = spot_construct(open->spot);
        if (found == construct)
            leave_many(depth + 1, ticks);
        if (found == construct || found == CONSTRUCT_PARALLEL ||
            (found == CONSTRUCT_TASK && !waits))
            return;
    }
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
    return parallel ? __atomic_load_n(&((struct team *)parallel->own)->ended, __ATOMIC_RELAXED)
                    : 0;
}

static void drop_team(struct team *team)
{
    if (__atomic_sub_fetch(&team->users, 1, __ATOMIC_ACQ_REL) == 0)
        free(team);
}

static void join_team(struct team *team, unsigned index)
{
    if (team->id)
        regions_put(&(struct event){.kind = EVENT_TEAM, .request = team->id, .tag = (int)index});
    struct open_construct *open = constructs_enter(team->spot, !team->id);
    if (open) {
        open->own = team;
        __atomic_fetch_add(&team->users, 1, __ATOMIC_RELAXED);
    }
}

static void leave_team(uint64_t ticks)
{
    uint32_t depth;
    const struct open_construct *parallel = find_parallel(&depth);
    if (!parallel)
        return;
    struct team *team = parallel->own;
    leave_many(depth + 1, ticks);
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
    uint32_t spot = find_spot(CONSTRUCT_PARALLEL, address);
    *team = (struct team){constructs_would_fold(spot) ? 0 : new_id(), 0, 1, spot};
    join_team(team, 0);
}

static void on_parallel_end(ompt_data_t *parallel, ompt_data_t *task, int flags,
                            const void *address)
{
    (void)task, (void)flags, (void)address;
    uint32_t depth;
    const struct open_construct *open = find_parallel(&depth);
    /* For a nested team, `parallel` may already belong to the next. */
    struct team *team = open ? open->own : NULL;
    (void)parallel;
    if (!team)
        return;
    uint64_t now = regions_now();
    __atomic_store_n(&team->ended, now, __ATOMIC_RELAXED);
    leave_team(now);
    drop_team(team);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    (void)size;
    if (endpoint == ompt_scope_begin)
        task->value = 0;
    if (!index || flags & ompt_task_initial)
        return;
    if (endpoint != ompt_scope_begin)
        leave_team(end_of_team());
    else if (parallel && parallel->ptr)
        join_team(parallel->ptr, index);
}

/* A loop that is cancelled, and sections in a program of GCC's, get no end. */
static void end_worksharing(void)
{
    const struct open_construct *open = constructs_at(0);
    if (open && !is_task(open) && spot_construct(open->spot) <= CONSTRUCT_WORKSHARE)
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
            leave(CONSTRUCT_TASK_LOOP, 0);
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
        leave(construct, end_of_team());
    }
}

static void on_scope(enum construct construct, ompt_scope_endpoint_t endpoint, const void *address)
{
    if (endpoint == ompt_scope_begin)
        enter(construct, address);
    else
        leave(construct, 0);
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

/* Events that only describe another take its time, which costs no space. */
static void put_detail(struct event event)
{
    event.time = 1;
    regions_put(&event);
}

static void put_clauses(uint64_t id, const ompt_dependence_t *clauses, int count)
{
    static const uint8_t kinds[] = {[ompt_dependence_type_in] = DEPEND_IN,
                                    [ompt_dependence_type_out] = DEPEND_OUT,
                                    [ompt_dependence_type_inout] = DEPEND_OUT,
                                    [ompt_dependence_type_mutexinoutset] = DEPEND_MUTEX_SET,
                                    [ompt_dependence_type_inoutset] = DEPEND_SET};
    for (int i = 0; i < count; i++) {
        size_t type = clauses[i].dependence_type;
        if (type < COUNT_OF(kinds) && kinds[type])
            put_detail((struct event){.kind = EVENT_TASK_DEPEND,
                                      .operation = kinds[type],
                                      .request = id,
                                      .received = clauses[i].variable.value});
    }
}

static bool is_in_task_loop(void)
{
    const struct open_construct *open = constructs_at(0);
    return open && spot_construct(open->spot) == CONSTRUCT_TASK_LOOP;
}

static void on_task_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *address)
{
    (void)parent, (void)frame;
    bool has_waited = local.clauses.has_ended && flags & ompt_task_undeferred && !has_dependences;
    local.clauses.has_ended = false;
    task->value = 0;
    if (flags & ompt_task_taskwait)
        enter(CONSTRUCT_DEPENDENCE_WAIT, address);
    if (flags & ompt_task_taskwait || !(flags & (ompt_task_explicit | ompt_task_target)))
        return;
    runtime_note_use();
    if (flags & ompt_task_undeferred && (!address || runtime_holds(address)) && !is_in_task_loop())
        address = runtime_find_caller();
    uint32_t spot = find_spot(CONSTRUCT_TASK, address);
    uint64_t id = spot_is_throttled(spot) ? 0 : new_id();
    task->value = TASK_DATA(id, spot);
    if (id)
        regions_put(
            &(struct event){.kind = EVENT_TASK_CREATE, .operation = SCOPE_RANK, .request = id});
    if (id && has_waited)
        put_clauses(id, local.clauses.list, local.clauses.count);
}

static void on_dependences(ompt_data_t *task, const ompt_dependence_t *clauses, int count)
{
    const struct open_construct *open = constructs_at(0);
    if (task->value >> SPOT_BITS)
        put_clauses(task->value >> SPOT_BITS, clauses, count);
    if (task->value || !open || spot_construct(open->spot) != CONSTRUCT_DEPENDENCE_WAIT)
        return;
    if (!open->folded)
        put_clauses(0, clauses, count);
    local.clauses.wait = open;
    local.clauses.count = MIN(count, CLAUSES_KEPT);
    for (int i = 0; i < local.clauses.count; i++)
        local.clauses.list[i] = clauses[i];
}

/* The innermost task, explicit or not, and how deep it lies. */
static struct open_construct *find_task(uint32_t *depth)
{
    struct open_construct *open;
    for (*depth = 0; (open = constructs_at(*depth)) && !is_task(open);)
        ++*depth;
    return open;
}

static void begin_task(ompt_data_t *task, ompt_data_t *outer)
{
    uint64_t id = task->value >> SPOT_BITS;
    uint32_t spot = task->value % MOST_SPOTS;
    struct open_construct *open = spot ? constructs_enter(spot, !id) : NULL;
    if (!open)
        return;
    open->own = task;
    open->outer = outer;
    if (id)
        put_detail((struct event){.kind = EVENT_TASK_RUN, .operation = SCOPE_RANK, .request = id});
}

/* On a thread, tasks nest: an untied one is suspended by going back to the task that it had
 * interrupted. If its parts race, the thread that runs the last one is not told of its end. */
static void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    local.clauses.has_ended =
        status == ompt_taskwait_complete && local.clauses.wait == constructs_at(0);
    if (status == ompt_taskwait_complete)
        leave(CONSTRUCT_DEPENDENCE_WAIT, 0);
    if (status == ompt_taskwait_complete || status == ompt_task_early_fulfill ||
        status == ompt_task_late_fulfill)
        return;
    uint32_t depth;
    const struct open_construct *open = find_task(&depth);
    if (open && open->own != prior && open->outer == prior) {
        leave_many(depth + 1, 0);
        open = find_task(&depth);
    }
    bool ends = status != ompt_task_switch && status != ompt_task_yield;
    if (open && open->own == prior && (ends || open->outer == next)) {
        leave_many(depth, 0);
        constructs_leave(0, ends);
    } else if (!ends && next) {
        begin_task(next, prior);
    }
}

/* A test that fails has no second callback, so the visit is written once the lock is held. */
static void on_lock_wanted(ompt_mutex_t kind, unsigned hint, unsigned implementation,
                           ompt_wait_id_t lock, const void *address)
{
    (void)hint, (void)implementation, (void)lock, (void)address;
    bool in_team = constructs_at(0) != NULL;
    local.lock_wanted = in_team && kind != ompt_mutex_atomic ? regions_now() : 0;
}

static void on_lock_held(ompt_mutex_t kind, ompt_wait_id_t lock, const void *address)
{
    (void)lock;
    if (local.lock_wanted)
        constructs_add_past(find_spot(kind == ompt_mutex_critical  ? CONSTRUCT_CRITICAL
                                      : kind == ompt_mutex_ordered ? CONSTRUCT_ORDERED
                                                                   : CONSTRUCT_LOCK,
                                      address),
                            local.lock_wanted);
    local.lock_wanted = 0;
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
        CALLBACK(task_create, task_create, on_task_create),
        CALLBACK(dependences, dependences, on_dependences),
        CALLBACK(task_schedule, task_schedule, on_task_schedule),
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
