/* The numbers that Extrae and COMPSs give to states, event types and MPI calls, on which Paraver's
 * stock views rely, and a few of our own for what those cannot say. */
#pragma once

#include "model/trace.h"

enum prv_state {
    STATE_IDLE = 0,
    STATE_RUNNING = 1,
    STATE_NOT_CREATED = 2,
    STATE_RECEIVE = 3,
    STATE_SEND = 4,
    STATE_SYNCHRONIZATION = 5,
    STATE_PROBE = 6,
    STATE_SCHEDULING = 7,
    STATE_WAIT = 8,
    STATE_BLOCKED = 9,
    STATE_START_SEND = 10,
    STATE_START_RECEIVE = 11,
    STATE_IO = 12,
    STATE_COLLECTIVE = 13,
    STATE_DISABLED = 14,
    STATE_OTHERS = 15,
    STATE_EXCHANGE = 16,
    STATE_TRANSFER = 17,
    STATE_KINDS
};

enum prv_event_type {
    TYPE_TASK = 8000000,
    TYPE_OLD_RUNTIME = 8000001,
    TYPE_TASK_ID = 8000002,
    TYPE_API = 8001001,
    TYPE_RUNTIME = 8001002,
    TYPE_APPLICATION = 40000001,
    TYPE_TRACER_START = 40000002,
    TYPE_FLUSH = 40000003,
    TYPE_TRACING = 40000012,
    TYPE_PID = 40000036,
    TYPE_MPI_POINT_TO_POINT = 50000001,
    TYPE_MPI_COLLECTIVE = 50000002,
    TYPE_MPI_OTHER = 50000003,
    TYPE_MPI_ONE_SIDED = 50000004,
    TYPE_MPI_IO = 50000005,
    TYPE_SENT_BYTES = 50100001,
    TYPE_RECEIVED_BYTES = 50100002,
    TYPE_ROOT = 50100003,
    TYPE_COMM = 50100004,
    TYPE_PARALLEL_FUNCTION = 60000018,
    TYPE_FUNCTION = 60000019,
    TYPE_OPENMP_TASK = 60000023,
    TYPE_CALLER = 70000001, /* and the next, for each further depth */
    TYPE_CALLER_LINE = 80000001,

    /* Ours. The first three stand before the event that they describe. */
    TYPE_VISITS = 93000001, /* how many end here, if not 1 */
    TYPE_INSIDE = 93000002, /* the nanoseconds inside folded visits */
    /* The next call or task only gives way to one nested in it, or goes on after it. Views of the
     * last value would otherwise lose the outer one. */
    TYPE_SEAM = 93000003,
    /* After a gap: the place of this collective on its communicator, from 1, or 0 if unknown. */
    TYPE_COLLECTIVE_NUMBER = 93000004,
    /* A non-blocking collective completes: which of the thread's, from 1. */
    TYPE_COLLECTIVE_DONE = 93000005,
    TYPE_FATE = 93000006, /* an enum prv_fate, where a rank did not run to its end */
    /* In the .pcf only: "PARADIGM ROLE" of regions, as numbers, under extrae_kind_value. */
    TYPE_REGION_KIND = 93000007,
    /* A message record needs both ends. One end alone is a line of the next three and then one of
     * the two after them, at the entry of the call that sends or posts. */
    TYPE_LONE_BYTES = 93000008,
    TYPE_LONE_TAG = 93000009,
    TYPE_LONE_LATER = 93000010, /* the nanoseconds until the receive completes */
    TYPE_LONE_SEND = 93000011,  /* the partner's task, or 0 if unknown */
    TYPE_LONE_RECEIVE = 93000012,
    /* The enum collective of a call that Extrae does not take for one, such as MPI_Comm_dup. */
    TYPE_OTHER_COLLECTIVE = 93000013,
    /* Before tracing is switched off, unless the program did that: the enum gap_cause, plus 1. */
    TYPE_GAP_CAUSE = 93000014,
    TYPE_COUNTER = 94000000, /* plus the id of one of the program's own counters */
};

enum {
    MOST_CALLER_LEVELS = 99
};

/* A region's value, with a further digit for its type. */
static inline int64_t extrae_kind_value(int64_t type, int64_t value)
{
    return (int64_t)((uint64_t)value * 10 + (type == TYPE_TASK       ? 1
                                             : type == TYPE_FUNCTION ? 0
                                                                     : 2));
}

enum prv_fate {
    FATE_DIED = 1,
    FATE_UNFINALIZED,
    FATE_RUNNING,
    FATE_MISSING,
    FATE_UNSELECTED,
    FATE_STOPPED
};

static inline bool extrae_is_mpi_type(int64_t type)
{
    return type >= TYPE_MPI_POINT_TO_POINT && type <= TYPE_MPI_IO;
}

const char *extrae_state_name(enum prv_state state);

/* The customary colour of a state or any other code, as 0xRRGGBB. */
uint32_t extrae_colour(uint64_t code);

/* The state of a thread in this region. STATE_RUNNING means that the region changes nothing. */
enum prv_state extrae_state(const struct region *region);

/* Extrae's number for a call, or 0; and the call of a number, or NULL. */
uint32_t extrae_call_number(const char *name);
const char *extrae_call_name(int64_t number);

enum prv_event_type extrae_call_type(const struct region *region);

/* What a call can do with messages. */
enum manner {
    MANNER_SENDS = 1 << 0,
    MANNER_POSTS = 1 << 1,
    MANNER_COMPLETES = 1 << 2, /* receives */
    MANNER_WAITS = 1 << 3,     /* it is sure to complete some request */
    MANNER_RETURNS = 1 << 4,   /* what it starts ends in another call */
    MANNER_MANY = 1 << 5,
    MANNER_ALL = 1 << 6,
    MANNER_FREES = 1 << 7,
};

unsigned extrae_manner(const char *name);

/* The enum collective that a call performs, or COLLECTIVE_KINDS. */
uint8_t extrae_collective(const char *name, bool *nonblocking);

struct collective_sizes {
    uint64_t sent;
    uint64_t received;
};

/* A rank's part in a collective. */
struct collective_part {
    uint8_t operation;
    bool is_root;
    uint32_t place;
    uint32_t size;
};

/* Extrae gives the sizes of a rank's own buffers, and the model one block for each partner. */
struct collective_sizes extrae_buffers(struct collective_part part,
                                       struct collective_sizes blocks);
struct collective_sizes extrae_blocks(struct collective_part part,
                                      struct collective_sizes buffers);
