#include "record/tasks.h"

#include <unistd.h>

#include "record/recorder.h"
#include "record/regions.h"
#include "record/thread.h"

static _Atomic bool is_worker;
static pid_t first_pid; /* another means that the process has been forked */

__attribute__((constructor)) static void note_pid(void)
{
    first_pid = getpid();
}

void tasks_submit(uint64_t id)
{
    regions_put(
        &(struct event){.kind = EVENT_TASK_CREATE, .operation = SCOPE_TRACE, .request = id});
}

void tasks_depends(uint64_t id, uint64_t on, uint64_t bytes)
{
    regions_put(&(struct event){.kind = EVENT_TASK_DEPEND,
                                .operation = DEPEND_TASK,
                                .request = id,
                                .received = on,
                                .bytes = bytes});
}

void tasks_begin(const char *type, uint64_t id)
{
    regions_enter(regions_define(type, NULL, 0, PARADIGM_USER, ROLE_TASK), NULL);
    regions_put(&(struct event){
        .kind = EVENT_TASK_RUN, .time = WITH_LAST_EVENT, .operation = SCOPE_TRACE, .request = id});
}

static void end(enum role role, const char *what)
{
    uint32_t region = regions_find_role(role);
    if (region)
        regions_leave(region);
    else if (!recorder.forked && regions_now() && !here.off)
        recorder_warn(TROUBLE_NOT_OPEN,
                      "a %s was ended in a thread where none had begun, which is ignored", what);
}

void tasks_end(void)
{
    end(ROLE_TASK, "task");
}

void tasks_phase_begin(const char *name)
{
    regions_enter(regions_define(name, NULL, 0, PARADIGM_USER, ROLE_RUNTIME), NULL);
}

void tasks_phase_end(void)
{
    end(ROLE_RUNTIME, "phase");
}

void tasks_note_worker(void)
{
    if (is_worker || (first_pid && first_pid != getpid()))
        recorder_define(DEFINITION(PROPERTY, property, 0, WORKER_PROPERTY, "yes"));
}

void tasks_worker(void)
{
    is_worker = true;
    if (recorder.phase != PHASE_RECORDING || here.busy)
        return;
    struct guard guard = recorder_lock();
    tasks_note_worker();
    recorder_unlock(guard);
}
