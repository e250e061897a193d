#include "store/event.h"

static const char *const requests[] = {"send", "recv", "collective", "other"};

static const char *const collectives[COLLECTIVE_KINDS] = {
    "barrier",
    "bcast",
    "gather",
    "gatherv",
    "scatter",
    "scatterv",
    "allgather",
    "allgatherv",
    "alltoall",
    "alltoallv",
    "alltoallw",
    "allreduce",
    "reduce",
    "reduce_scatter",
    "reduce_scatter_block",
    "scan",
    "exscan",
    "neighbor_allgather",
    "neighbor_allgatherv",
    "neighbor_alltoall",
    "neighbor_alltoallv",
    "neighbor_alltoallw",
    "create",
    "free",
    "fence",
    "file",
};

static const char *const rma_operations[RMA_KINDS] = {
    "put",         "get",    "accumulate", "fetch_and_op", "compare_and_swap", "lock_exclusive",
    "lock_shared", "unlock", "flush",      "epoch",
};

static const char *const io_operations[IO_KINDS] = {"read", "write", "other"};
static const char *const gap_causes[GAP_KINDS] = {"damage", "overwritten", "paused", "cut"};
static const char *const scopes[SCOPE_KINDS] = {"declared", "openmp"};
static const char *const dependences[DEPEND_KINDS] = {"task", "in", "out", "mutexinoutset",
                                                      "inoutset"};

#define WITH(names) names, COUNT_OF(names)

static const struct {
    const char *name;
    const char *const *operations;
    unsigned operation_count;
} kinds[EVENT_KINDS] = {
    [EVENT_ENTER] = {.name = "enter"},
    [EVENT_LEAVE] = {.name = "leave"},
    [EVENT_SEND] = {.name = "send"},
    [EVENT_SEND_DONE] = {.name = "send_done"},
    [EVENT_RECV_POST] = {.name = "recv_post"},
    [EVENT_RECV] = {.name = "recv"},
    [EVENT_PROBE] = {.name = "probe"},
    [EVENT_NULL_PEER] = {"null_peer", WITH(requests)},
    [EVENT_CANCELLED] = {"cancelled", WITH(requests)},
    [EVENT_RELEASED] = {"released", WITH(requests)},
    [EVENT_COLLECTIVE] = {"collective", WITH(collectives)},
    [EVENT_COLLECTIVE_START] = {"collective_start", WITH(collectives)},
    [EVENT_COLLECTIVE_DONE] = {"collective_done", WITH(collectives)},
    [EVENT_COMM_NEW] = {.name = "comm_new"},
    [EVENT_RMA] = {"rma", WITH(rma_operations)},
    [EVENT_IO] = {"io", WITH(io_operations)},
    [EVENT_REQUEST_DONE] = {.name = "request_done"},
    [EVENT_FAILED] = {.name = "failed"},
    [EVENT_OVERHEAD] = {.name = "overhead"},
    [EVENT_GAP] = {"gap", WITH(gap_causes)},
    [EVENT_PENDING] = {.name = "pending"},
    [EVENT_TOTAL] = {"total", WITH(requests)},
    [EVENT_TASK_CREATE] = {"task_create", WITH(scopes)},
    [EVENT_TASK_DEPEND] = {"task_depend", WITH(dependences)},
    [EVENT_TASK_RUN] = {"task_run", WITH(scopes)},
    [EVENT_TEAM] = {.name = "team"},
    [EVENT_COUNTER] = {.name = "counter"},
};

const char *event_kind_name(enum event_kind kind)
{
    return kinds[kind].name;
}

const char *event_operation_name(const struct event *event)
{
    if (event->operation >= kinds[event->kind].operation_count)
        return "";
    return kinds[event->kind].operations[event->operation];
}

unsigned event_operation_count(enum event_kind kind)
{
    return MAX(kinds[kind].operation_count, 1);
}
