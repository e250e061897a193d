#include "record/openmp/explicit_tasks.h"

#include "record/attributes.h"
#include "record/openmp/nesting.h"
#include "record/openmp/runtime.h"
#include "record/regions.h"

/* A task's data is its id, above its spot. The id is 0 if the task is to be folded. */
#define TASK_DATA(id, spot) ((id) << SPOT_BITS | (spot))

enum {
    CLAUSES_KEPT = 8
};

/* The runtime runs a task with if(0) as a wait with its clauses, and then a task with none. */
static THREAD_LOCAL struct {
    const struct open_construct *wait;
    bool has_ended; /* and nothing has happened since */
    int count;
    ompt_dependence_t list[CLAUSES_KEPT];
} waited;

void explicit_tasks_forget_wait(void)
{
    waited.has_ended = false;
}

static void put_detail(struct event event)
{
    event.time = WITH_LAST_EVENT;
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

void explicit_tasks_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *address)
{
    (void)parent, (void)frame;
    bool has_waited = waited.has_ended && flags & ompt_task_undeferred && !has_dependences;
    waited.has_ended = false;
    SHARED_STORE(task->value, 0);
    if (flags & ompt_task_taskwait) {
        uint32_t wait = nesting_find_spot(CONSTRUCT_DEPENDENCE_WAIT, address);
        constructs_enter(wait, constructs_would_fold(wait));
        return;
    }
    if (!(flags & (ompt_task_explicit | ompt_task_target)))
        return;
    runtime_note_use();
    if (flags & ompt_task_undeferred && (!address || runtime_holds(address)) && !is_in_task_loop())
        address = runtime_find_caller();
    uint32_t spot = nesting_find_spot(CONSTRUCT_TASK, address);
    uint64_t id = spot_is_throttled(spot) ? 0 : nesting_new_id();
    SHARED_STORE(task->value, TASK_DATA(id, spot));
    if (id)
        regions_put(
            &(struct event){.kind = EVENT_TASK_CREATE, .operation = SCOPE_RANK, .request = id});
    if (id && has_waited)
        put_clauses(id, waited.list, waited.count);
}

void explicit_tasks_depend(ompt_data_t *task, const ompt_dependence_t *clauses, int count)
{
    const struct open_construct *open = constructs_at(0);
    uint64_t data = SHARED_LOAD(task->value);
    if (data >> SPOT_BITS)
        put_clauses(data >> SPOT_BITS, clauses, count);
    if (data || !open || spot_construct(open->spot) != CONSTRUCT_DEPENDENCE_WAIT)
        return;
    if (!open->folded)
        put_clauses(0, clauses, count);
    waited.wait = open;
    waited.count = MIN(count, CLAUSES_KEPT);
    for (int i = 0; i < waited.count; i++)
        waited.list[i] = clauses[i];
}

/* The innermost task, explicit or not, and how deep it lies. */
static struct open_construct *find_task(uint32_t *depth)
{
    struct open_construct *open;
    for (*depth = 0; (open = constructs_at(*depth)) && !nesting_is_task(open);)
        ++*depth;
    return open;
}

static void begin_task(ompt_data_t *task, ompt_data_t *outer)
{
    uint64_t data = SHARED_LOAD(task->value);
    uint64_t id = data >> SPOT_BITS;
    uint32_t spot = data % MOST_SPOTS;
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
void explicit_tasks_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    waited.has_ended = status == ompt_taskwait_complete && waited.wait == constructs_at(0);
    if (status == ompt_taskwait_complete)
        nesting_leave(CONSTRUCT_DEPENDENCE_WAIT, 0);
    if (status == ompt_taskwait_complete || status == ompt_task_early_fulfill ||
        status == ompt_task_late_fulfill)
        return;
    uint32_t depth;
    const struct open_construct *open = find_task(&depth);
    if (open && open->own != prior && open->outer == prior) {
        nesting_leave_many(depth + 1, 0);
        open = find_task(&depth);
    }
    bool ends = status != ompt_task_switch && status != ompt_task_yield;
    if (open && open->own == prior && (ends || open->outer == next)) {
        nesting_leave_many(depth, 0);
        constructs_leave(0, ends);
    } else if (!ends && next) {
        begin_task(next, prior);
    }
}
