#include "formats/paraver/extrae.h"
#include "base/affixes.h"

#include <string.h>
#include <strings.h>

static const struct {
    const char *name;
    uint32_t colour;
} states[STATE_KINDS] = {
    {"Idle", 0x75c3ff},
    {"Running", 0x0000ff},
    {"Not created", 0xffffff},
    {"Waiting a message", 0xff0000},
    {"Blocking Send", 0xff00ae},
    {"Synchronization", 0xb30000},
    {"Test/Probe", 0x00ff00},
    {"Scheduling and Fork/Join", 0xffff00},
    {"Wait/WaitAll", 0xeb0000},
    {"Blocked", 0x00a200},
    {"Immediate Send", 0xff00ff},
    {"Immediate Receive", 0x6464b1},
    {"I/O", 0xacae29},
    {"Group Communication", 0xff901a},
    {"Tracing Disabled", 0x02ffb1},
    {"Others", 0xc0e000},
    {"Send Receive", 0x424242},
    {"Memory transfer", 0xff0060},
};

/* clang-format off */
static const char *const call_names[] = {
    [1] = "MPI_Send", [2] = "MPI_Recv", [3] = "MPI_Isend", [4] = "MPI_Irecv", [5] = "MPI_Wait",
    [6] = "MPI_Waitall", [7] = "MPI_Bcast", [8] = "MPI_Barrier", [9] = "MPI_Reduce",
    [10] = "MPI_Allreduce", [11] = "MPI_Alltoall", [12] = "MPI_Alltoallv", [13] = "MPI_Gather",
    [14] = "MPI_Gatherv", [15] = "MPI_Scatter", [16] = "MPI_Scatterv", [17] = "MPI_Allgather",
    [18] = "MPI_Allgatherv", [19] = "MPI_Comm_rank", [20] = "MPI_Comm_size",
    [21] = "MPI_Comm_create", [22] = "MPI_Comm_dup", [23] = "MPI_Comm_split",
    [25] = "MPI_Comm_free", [30] = "MPI_Scan", [31] = "MPI_Init", [32] = "MPI_Finalize",
    [33] = "MPI_Bsend", [34] = "MPI_Ssend", [35] = "MPI_Rsend", [36] = "MPI_Ibsend",
    [37] = "MPI_Issend", [38] = "MPI_Irsend", [39] = "MPI_Test", [40] = "MPI_Cancel",
    [41] = "MPI_Sendrecv", [42] = "MPI_Sendrecv_replace", [43] = "MPI_Cart_create",
    [44] = "MPI_Cart_shift", [45] = "MPI_Cart_coords", [49] = "MPI_Cart_sub",
    [54] = "MPI_Graph_create", [59] = "MPI_Waitany", [60] = "MPI_Waitsome", [61] = "MPI_Probe",
    [62] = "MPI_Iprobe", [63] = "MPI_Win_create", [64] = "MPI_Win_free", [65] = "MPI_Put",
    [66] = "MPI_Get", [67] = "MPI_Accumulate", [68] = "MPI_Win_fence", [69] = "MPI_Win_start",
    [70] = "MPI_Win_complete", [71] = "MPI_Win_post", [72] = "MPI_Win_wait", [73] = "MPI_Win_test",
    [74] = "MPI_Win_lock", [75] = "MPI_Win_unlock", [80] = "MPI_Reduce_scatter",
    [96] = "MPI_Intercomm_create", [97] = "MPI_Intercomm_merge", [100] = "MPI_Abort",
    [112] = "MPI_Bsend_init", [114] = "MPI_Buffer_detach", [115] = "MPI_Request_free",
    [116] = "MPI_Recv_init", [117] = "MPI_Send_init", [121] = "MPI_Rsend_init",
    [122] = "MPI_Ssend_init", [123] = "MPI_Start", [124] = "MPI_Startall", [125] = "MPI_Testall",
    [126] = "MPI_Testany", [128] = "MPI_Testsome", [141] = "MPI_File_open",
    [142] = "MPI_File_close", [143] = "MPI_File_read", [144] = "MPI_File_read_all",
    [145] = "MPI_File_write", [146] = "MPI_File_write_all", [147] = "MPI_File_read_at",
    [148] = "MPI_File_read_at_all", [149] = "MPI_File_write_at", [150] = "MPI_File_write_at_all",
    [151] = "MPI_Comm_spawn", [152] = "MPI_Comm_spawn_multiple", [153] = "MPI_Request_get_status",
    [154] = "MPI_Ireduce", [155] = "MPI_Iallreduce", [156] = "MPI_Ibarrier", [157] = "MPI_Ibcast",
    [158] = "MPI_Ialltoall", [159] = "MPI_Ialltoallv", [160] = "MPI_Iallgather",
    [161] = "MPI_Iallgatherv", [162] = "MPI_Igather", [163] = "MPI_Igatherv",
    [164] = "MPI_Iscatter", [165] = "MPI_Iscatterv", [166] = "MPI_Ireduce_scatter",
    [167] = "MPI_Iscan", [168] = "MPI_Reduce_scatter_block", [169] = "MPI_Ireduce_scatter_block",
    [170] = "MPI_Alltoallw", [171] = "MPI_Ialltoallw", [172] = "MPI_Get_accumulate",
    [173] = "MPI_Dist_graph_create", [174] = "MPI_Neighbor_allgather",
    [175] = "MPI_Ineighbor_allgather", [176] = "MPI_Neighbor_allgatherv",
    [177] = "MPI_Ineighbor_allgatherv", [178] = "MPI_Neighbor_alltoall",
    [179] = "MPI_Ineighbor_alltoall", [180] = "MPI_Neighbor_alltoallv",
    [181] = "MPI_Ineighbor_alltoallv", [182] = "MPI_Neighbor_alltoallw",
    [183] = "MPI_Ineighbor_alltoallw", [184] = "MPI_Fetch_and_op", [185] = "MPI_Compare_and_swap",
    [186] = "MPI_Win_flush", [187] = "MPI_Win_flush_all", [190] = "MPI_Mprobe",
    [191] = "MPI_Improbe", [192] = "MPI_Mrecv", [193] = "MPI_Imrecv",
    [194] = "MPI_Comm_split_type", [211] = "MPI_Comm_dup_with_info",
    [212] = "MPI_Dist_graph_create_adjacent", [213] = "MPI_Comm_create_group",
    [214] = "MPI_Exscan", [215] = "MPI_Iexscan",
};
/* clang-format on */

enum {
    BLOCKING_RECEIVE = MANNER_POSTS | MANNER_COMPLETES,
    STARTED_SEND = MANNER_SENDS | MANNER_RETURNS,
    STARTED_RECEIVE = MANNER_POSTS | MANNER_RETURNS,
    WAIT = MANNER_COMPLETES | MANNER_WAITS
};

/* The calls whose role does not say enough. */
static const struct special_call {
    const char *name;
    enum prv_state state;
    unsigned manner;
} special_calls[] = {
    {"MPI_Send", STATE_SEND, MANNER_SENDS},
    {"MPI_Bsend", STATE_SEND, MANNER_SENDS},
    {"MPI_Ssend", STATE_SEND, MANNER_SENDS},
    {"MPI_Rsend", STATE_SEND, MANNER_SENDS},
    {"MPI_Isend", STATE_START_SEND, STARTED_SEND},
    {"MPI_Ibsend", STATE_START_SEND, STARTED_SEND},
    {"MPI_Issend", STATE_START_SEND, STARTED_SEND},
    {"MPI_Irsend", STATE_START_SEND, STARTED_SEND},
    {"MPI_Recv", STATE_RECEIVE, BLOCKING_RECEIVE},
    {"MPI_Irecv", STATE_START_RECEIVE, STARTED_RECEIVE},
    {"MPI_Mprobe", STATE_PROBE, STARTED_RECEIVE},
    {"MPI_Improbe", STATE_PROBE, STARTED_RECEIVE},
    {"MPI_Mrecv", STATE_RECEIVE, MANNER_COMPLETES},
    {"MPI_Imrecv", STATE_START_RECEIVE, 0},
    {"MPI_Sendrecv", STATE_EXCHANGE, MANNER_SENDS | BLOCKING_RECEIVE},
    {"MPI_Sendrecv_replace", STATE_EXCHANGE, MANNER_SENDS | BLOCKING_RECEIVE},
    {"MPI_Isendrecv", STATE_START_SEND, STARTED_SEND | STARTED_RECEIVE},
    {"MPI_Isendrecv_replace", STATE_START_SEND, STARTED_SEND | STARTED_RECEIVE},
    {"MPI_Start", STATE_OTHERS, STARTED_SEND | STARTED_RECEIVE},
    {"MPI_Startall", STATE_OTHERS, STARTED_SEND | STARTED_RECEIVE | MANNER_MANY},
    {"MPI_Wait", STATE_WAIT, WAIT},
    {"MPI_Waitany", STATE_WAIT, WAIT},
    {"MPI_Waitsome", STATE_WAIT, WAIT | MANNER_MANY},
    {"MPI_Waitall", STATE_WAIT, WAIT | MANNER_MANY | MANNER_ALL},
    {"MPI_Test", STATE_WAIT, MANNER_COMPLETES},
    {"MPI_Testany", STATE_WAIT, MANNER_COMPLETES},
    {"MPI_Testsome", STATE_WAIT, MANNER_COMPLETES | MANNER_MANY},
    {"MPI_Testall", STATE_WAIT, MANNER_COMPLETES | MANNER_MANY | MANNER_ALL},
    {"MPI_Request_free", STATE_OTHERS, MANNER_FREES},
};

/* For MPI's calls. A role that is not listed is MPI Other, in the state Others. */
static const struct {
    enum prv_event_type type;
    enum prv_state state;
} by_role[ROLE_KINDS] = {
    [ROLE_POINT_TO_POINT] = {TYPE_MPI_POINT_TO_POINT, STATE_OTHERS},
    [ROLE_PROBE] = {TYPE_MPI_POINT_TO_POINT, STATE_PROBE},
    [ROLE_WAIT] = {TYPE_MPI_POINT_TO_POINT, STATE_WAIT},
    [ROLE_TEST] = {TYPE_MPI_OTHER, STATE_WAIT},
    [ROLE_BARRIER] = {TYPE_MPI_COLLECTIVE, STATE_SYNCHRONIZATION},
    [ROLE_ONE_TO_ALL] = {TYPE_MPI_COLLECTIVE, STATE_COLLECTIVE},
    [ROLE_ALL_TO_ONE] = {TYPE_MPI_COLLECTIVE, STATE_COLLECTIVE},
    [ROLE_ALL_TO_ALL] = {TYPE_MPI_COLLECTIVE, STATE_COLLECTIVE},
    [ROLE_SCAN] = {TYPE_MPI_COLLECTIVE, STATE_COLLECTIVE},
    [ROLE_RMA] = {TYPE_MPI_ONE_SIDED, STATE_TRANSFER},
    [ROLE_ATOMIC] = {TYPE_MPI_ONE_SIDED, STATE_TRANSFER},
    [ROLE_RMA_SYNC] = {TYPE_MPI_ONE_SIDED, STATE_SYNCHRONIZATION},
    [ROLE_FILE_IO] = {TYPE_MPI_IO, STATE_IO},
    [ROLE_FILE_METADATA] = {TYPE_MPI_IO, STATE_IO},
};

const char *extrae_state_name(enum prv_state state)
{
    return states[state].name;
}

uint32_t extrae_colour(uint64_t code)
{
    /* Other codes get a colour that is neither near black nor near white. */
    return code < STATE_KINDS ? states[code].colour
                              : ((uint32_t)hash_mix(code) & 0x9f9f9f) + 0x303030;
}

/* The large-count form of a call, NAME_c, behaves as NAME. */
static size_t plain_length(const char *name)
{
    size_t length = strlen(name);
    return length > 2 && strcmp(name + length - 2, "_c") == 0 ? length - 2 : length;
}

static bool is_call(const char *name, const char *plain)
{
    size_t length = plain_length(name);
    return strncasecmp(name, plain, length) == 0 && !plain[length];
}

static const struct special_call *find_special(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(special_calls); i++)
        if (is_call(name, special_calls[i].name))
            return &special_calls[i];
    return NULL;
}

enum prv_state extrae_state(const struct region *region)
{
    if (region->paradigm == PARADIGM_MPI) {
        const struct special_call *special = find_special(region->name);
        enum prv_state state = special ? special->state : by_role[region->role].state;
        return state ? state : STATE_OTHERS;
    }
    switch (region->role) {
    case ROLE_BARRIER:
    case ROLE_IMPLICIT_BARRIER:
    case ROLE_TASK_WAIT:
    case ROLE_DEPENDENCE_WAIT:
    case ROLE_LOCK_WAIT:
        return STATE_SYNCHRONIZATION;
    default:
        return region->paradigm == PARADIGM_IO ? STATE_IO : STATE_RUNNING;
    }
}

uint32_t extrae_call_number(const char *name)
{
    if (strcmp(name, "MPI_Init_thread") == 0)
        name = "MPI_Init";
    for (uint32_t number = 0; number < COUNT_OF(call_names); number++)
        if (call_names[number] && is_call(name, call_names[number]))
            return number;
    return 0;
}

const char *extrae_call_name(int64_t number)
{
    return (uint64_t)number < COUNT_OF(call_names) ? call_names[number] : NULL;
}

enum prv_event_type extrae_call_type(const struct region *region)
{
    if (strcmp(region->name, "MPI_Cancel") == 0)
        return TYPE_MPI_POINT_TO_POINT;
    return by_role[region->role].type ? by_role[region->role].type : TYPE_MPI_OTHER;
}

unsigned extrae_manner(const char *name)
{
    const struct special_call *special = find_special(name);
    return special ? special->manner : 0;
}

uint8_t extrae_collective(const char *name, bool *nonblocking)
{
    *nonblocking = text_starts_with(name, "MPI_I");
    if (!text_starts_with(name, "MPI_"))
        return COLLECTIVE_KINDS;
    struct event event = {.kind = EVENT_COLLECTIVE};
    for (; event.operation < COLLECTIVE_CREATE; event.operation++)
        if (is_call(name + 4 + *nonblocking, event_operation_name(&event)))
            return event.operation;
    return COLLECTIVE_KINDS;
}

/* How many times the model counts the rank's send buffer, and its receive buffer. */
static struct collective_sizes copies(struct collective_part part)
{
    switch (part.operation) {
    case COLLECTIVE_BCAST:
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV:
        return (struct collective_sizes){part.size, 1};
    case COLLECTIVE_REDUCE:
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:
        return (struct collective_sizes){1, part.size};
    case COLLECTIVE_ALLREDUCE:
        return (struct collective_sizes){part.size, part.size};
    case COLLECTIVE_SCAN:
        return (struct collective_sizes){part.size - part.place, part.place + 1};
    case COLLECTIVE_EXSCAN:
        return (struct collective_sizes){part.size - part.place - 1, part.place};
    default:
        return (struct collective_sizes){1, 1};
    }
}

/* With MPI_IN_PLACE, the rank's own block is not among those counted. */
static uint64_t one_copy(uint64_t bytes, uint64_t copies)
{
    return copies < 2 ? bytes : bytes / (bytes % copies ? copies - 1 : copies);
}

struct collective_sizes extrae_buffers(struct collective_part part, struct collective_sizes blocks)
{
    struct collective_sizes times = copies(part);
    struct collective_sizes buffers = {one_copy(blocks.sent, times.sent),
                                       one_copy(blocks.received, times.received)};
    if (part.is_root && part.operation == COLLECTIVE_BCAST)
        buffers.received = 0;
    if (part.is_root && part.operation == COLLECTIVE_REDUCE)
        buffers.sent = 0;
    return buffers;
}

struct collective_sizes extrae_blocks(struct collective_part part, struct collective_sizes buffers)
{
    struct collective_sizes times = copies(part);
    if (part.is_root && part.operation == COLLECTIVE_BCAST)
        buffers.received = buffers.sent;
    if (part.is_root && part.operation == COLLECTIVE_REDUCE)
        buffers.sent = buffers.received;
    return (struct collective_sizes){buffers.sent * times.sent, buffers.received * times.received};
}
