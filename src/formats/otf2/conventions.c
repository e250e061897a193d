#include "formats/otf2/conventions.h"

const struct note_type otf2_notes[NOTE_KINDS] = {
    [NOTE_SOURCE] = {"SOURCE_CODE_LOCATION", "Source code location",
                     OTF2_TYPE_SOURCE_CODE_LOCATION},
    [NOTE_CALLER] = {"caller", "The function that makes the call", OTF2_TYPE_STRING},
    [NOTE_ADDRESS] = {"call_address", "The return address, as module+offset", OTF2_TYPE_STRING},
    [NOTE_COUNT] = {"count", "The calls that end here: folded polls, or 0 at a gap",
                    OTF2_TYPE_UINT64},
    [NOTE_INSIDE] = {"inside_ns", "The time inside the folded polls", OTF2_TYPE_INT64},
    [NOTE_STILL_OPEN] = {"still_open", "The region was never left", OTF2_TYPE_UINT64},
    [NOTE_NEW_COMM] = {"new_comm", "The communicator that the call made", OTF2_TYPE_COMM},
    [NOTE_GAP_CAUSE] = {"gap_cause", "0 damage, 1 overwritten, 2 paused, 3 cut", OTF2_TYPE_UINT64},
    [NOTE_RELEASED] = {"released", "The request was freed or failed", OTF2_TYPE_UINT64},
    [NOTE_TOTAL_COUNT] = {"total_count", "Earlier events of this series, missing ones included",
                          OTF2_TYPE_UINT64},
    [NOTE_TOTAL_TAGS] = {"total_tags", "The sum of their tags' hashes", OTF2_TYPE_UINT64},
    [NOTE_EVENT] = {"event", "The kind of an event that has no record", OTF2_TYPE_UINT64},
    [NOTE_OPERATION] = {"event_operation", "Its operation", OTF2_TYPE_UINT64},
    [NOTE_COMM] = {"event_comm", "Its communicator", OTF2_TYPE_COMM},
    [NOTE_WINDOW] = {"event_window", "Its window", OTF2_TYPE_RMA_WIN},
    [NOTE_FILE] = {"event_file", "Its file", OTF2_TYPE_IO_HANDLE},
    [NOTE_PEER] = {"event_peer", "Its peer or root", OTF2_TYPE_INT64},
    [NOTE_TAG] = {"event_tag", "Its tag or error class", OTF2_TYPE_INT64},
    [NOTE_REQUEST] = {"event_request", "Its request", OTF2_TYPE_UINT64},
    [NOTE_BYTES] = {"event_bytes", "Its size", OTF2_TYPE_UINT64},
    [NOTE_RECEIVED] = {"event_received", "The bytes that it received", OTF2_TYPE_UINT64},
    [NOTE_DURATION] = {"event_duration_ns", "Its duration", OTF2_TYPE_INT64},
    [NOTE_EARLIER] = {"event_earlier_ns", "How long before the record it was", OTF2_TYPE_INT64},
    [NOTE_PID] = {"ProcessId", "Process identifier", OTF2_TYPE_UINT64},
};

const char *const otf2_rank_numbers[RANK_NUMBERS] = {
    "ranktrace:pid",      "ranktrace:finalized", "ranktrace:unselected", "ranktrace:limit",
    "ranktrace:limit_ns", "ranktrace:news_ns",   "ranktrace:fate",
};

/* In either direction, the first row that fits decides. */
struct pair {
    int ours;
    uint8_t theirs;
};

static const struct pair collectives[] = {
    {COLLECTIVE_BARRIER, OTF2_COLLECTIVE_OP_BARRIER},
    {COLLECTIVE_ALLREDUCE, OTF2_COLLECTIVE_OP_ALLREDUCE},
    {COLLECTIVE_BCAST, OTF2_COLLECTIVE_OP_BCAST},
    {COLLECTIVE_GATHER, OTF2_COLLECTIVE_OP_GATHER},
    {COLLECTIVE_GATHERV, OTF2_COLLECTIVE_OP_GATHERV},
    {COLLECTIVE_SCATTER, OTF2_COLLECTIVE_OP_SCATTER},
    {COLLECTIVE_SCATTERV, OTF2_COLLECTIVE_OP_SCATTERV},
    {COLLECTIVE_ALLGATHER, OTF2_COLLECTIVE_OP_ALLGATHER},
    {COLLECTIVE_ALLGATHERV, OTF2_COLLECTIVE_OP_ALLGATHERV},
    {COLLECTIVE_ALLTOALL, OTF2_COLLECTIVE_OP_ALLTOALL},
    {COLLECTIVE_ALLTOALLV, OTF2_COLLECTIVE_OP_ALLTOALLV},
    {COLLECTIVE_ALLTOALLW, OTF2_COLLECTIVE_OP_ALLTOALLW},
    {COLLECTIVE_REDUCE, OTF2_COLLECTIVE_OP_REDUCE},
    {COLLECTIVE_REDUCE_SCATTER, OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
    {COLLECTIVE_REDUCE_SCATTER_BLOCK, OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
    {COLLECTIVE_SCAN, OTF2_COLLECTIVE_OP_SCAN},
    {COLLECTIVE_EXSCAN, OTF2_COLLECTIVE_OP_EXSCAN},
    {COLLECTIVE_CREATE, OTF2_COLLECTIVE_OP_CREATE_HANDLE},
    {COLLECTIVE_CREATE, OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE},
    {COLLECTIVE_FREE, OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
    {COLLECTIVE_FREE, OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE},
};

static const struct pair paradigms[] = {
    {PARADIGM_USER, OTF2_PARADIGM_USER},
    {PARADIGM_COMPILER, OTF2_PARADIGM_COMPILER},
    {PARADIGM_COMPILER, OTF2_PARADIGM_SAMPLING},
    {PARADIGM_MPI, OTF2_PARADIGM_MPI},
    {PARADIGM_OPENMP, OTF2_PARADIGM_OPENMP},
    {PARADIGM_PTHREAD, OTF2_PARADIGM_PTHREAD},
    {PARADIGM_MEASUREMENT, OTF2_PARADIGM_MEASUREMENT_SYSTEM},
    {PARADIGM_ACCELERATOR, OTF2_PARADIGM_CUDA},
    {PARADIGM_ACCELERATOR, OTF2_PARADIGM_HIP},
    {PARADIGM_ACCELERATOR, OTF2_PARADIGM_OPENCL},
    {PARADIGM_ACCELERATOR, OTF2_PARADIGM_OPENACC},
    {PARADIGM_OTHER, OTF2_PARADIGM_NONE},
    {PARADIGM_IO, OTF2_PARADIGM_NONE},
    {PARADIGM_MEMORY, OTF2_PARADIGM_NONE},
    {PARADIGM_USER, OTF2_PARADIGM_UNKNOWN},
};

static const struct pair roles[] = {
    {ROLE_FUNCTION, OTF2_REGION_ROLE_FUNCTION},
    {ROLE_LOOP, OTF2_REGION_ROLE_LOOP},
    {ROLE_ARTIFICIAL, OTF2_REGION_ROLE_ARTIFICIAL},
    {ROLE_POINT_TO_POINT, OTF2_REGION_ROLE_POINT2POINT},
    {ROLE_PROBE, OTF2_REGION_ROLE_POINT2POINT},
    {ROLE_BARRIER, OTF2_REGION_ROLE_BARRIER},
    {ROLE_IMPLICIT_BARRIER, OTF2_REGION_ROLE_IMPLICIT_BARRIER},
    {ROLE_TASK, OTF2_REGION_ROLE_TASK},
    {ROLE_TASK, OTF2_REGION_ROLE_TASK_UNTIED},
    {ROLE_RUNTIME, OTF2_REGION_ROLE_TASK_CREATE},
    {ROLE_PARALLEL, OTF2_REGION_ROLE_PARALLEL},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_WORKSHARE},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_SECTIONS},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_SECTION},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_SINGLE},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_SINGLE_SBLOCK},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_MASTER},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_CRITICAL_SBLOCK},
    {ROLE_WORKSHARE, OTF2_REGION_ROLE_ORDERED_SBLOCK},
    {ROLE_TASK_WAIT, OTF2_REGION_ROLE_TASK_WAIT},
    {ROLE_DEPENDENCE_WAIT, OTF2_REGION_ROLE_TASK_WAIT},
    {ROLE_LOCK_WAIT, OTF2_REGION_ROLE_CRITICAL},
    {ROLE_LOCK_WAIT, OTF2_REGION_ROLE_ORDERED},
    {ROLE_ONE_TO_ALL, OTF2_REGION_ROLE_COLL_ONE2ALL},
    {ROLE_ALL_TO_ONE, OTF2_REGION_ROLE_COLL_ALL2ONE},
    {ROLE_ALL_TO_ALL, OTF2_REGION_ROLE_COLL_ALL2ALL},
    {ROLE_SCAN, OTF2_REGION_ROLE_COLL_OTHER},
    {ROLE_RMA, OTF2_REGION_ROLE_RMA},
    {ROLE_RMA_SYNC, OTF2_REGION_ROLE_RMA},
    {ROLE_ATOMIC, OTF2_REGION_ROLE_ATOMIC},
    {ROLE_FILE_IO, OTF2_REGION_ROLE_FILE_IO},
    {ROLE_FILE_METADATA, OTF2_REGION_ROLE_FILE_IO_METADATA},
};

static int find_theirs(const struct pair *pairs, size_t count, int ours, int otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (pairs[i].ours == ours)
            return pairs[i].theirs;
    return otherwise;
}

static int find_ours(const struct pair *pairs, size_t count, uint8_t theirs, int otherwise)
{
    for (size_t i = 0; i < count; i++)
        if (pairs[i].theirs == theirs)
            return pairs[i].ours;
    return otherwise;
}

bool otf2_from_collective(enum collective collective, OTF2_CollectiveOp *operation)
{
    int found = find_theirs(collectives, COUNT_OF(collectives), (int)collective, -1);
    *operation = (OTF2_CollectiveOp)found;
    /* Scalasca aborts on these two. */
    return found >= 0 && collective != COLLECTIVE_CREATE && collective != COLLECTIVE_FREE;
}

bool otf2_to_collective(OTF2_CollectiveOp operation, enum collective *collective)
{
    *collective = (enum collective)find_ours(collectives, COUNT_OF(collectives), operation,
                                             COLLECTIVE_KINDS);
    return *collective != COLLECTIVE_KINDS;
}

OTF2_Paradigm otf2_from_paradigm(enum paradigm paradigm)
{
    return (OTF2_Paradigm)find_theirs(paradigms, COUNT_OF(paradigms), (int)paradigm,
                                      OTF2_PARADIGM_UNKNOWN);
}

enum paradigm otf2_to_paradigm(OTF2_Paradigm paradigm)
{
    return (enum paradigm)find_ours(paradigms, COUNT_OF(paradigms), paradigm, PARADIGM_OTHER);
}

OTF2_RegionRole otf2_from_role(enum role role)
{
    return (OTF2_RegionRole)find_theirs(roles, COUNT_OF(roles), (int)role,
                                        OTF2_REGION_ROLE_FUNCTION);
}

enum role otf2_to_role(OTF2_RegionRole role)
{
    return (enum role)find_ours(roles, COUNT_OF(roles), role, ROLE_FUNCTION);
}

static _Thread_local const char *complaint;

static OTF2_ErrorCode note_complaint(void *data, const char *file, uint64_t line,
                                     const char *function, OTF2_ErrorCode code, const char *format,
                                     va_list arguments)
{
    (void)data, (void)file, (void)line, (void)function, (void)format, (void)arguments;
    if (!complaint && code != OTF2_WARNING && code != OTF2_DEPRECATED)
        complaint = OTF2_Error_GetDescription(code);
    return code;
}

void otf2_listen(void)
{
    complaint = NULL;
    OTF2_Error_RegisterCallback(note_complaint, NULL);
}

const char *otf2_complaint(void)
{
    return complaint;
}
