#include "analysis/collective_waits.h"

#include "analysis/notes.h"

struct meeting {
    struct engine *engine;
    const struct member *const *members;
    uint32_t count;
    uint32_t comm;
    uint32_t second_group; /* the first place in an intercommunicator's other group, or NONE */
    uint8_t kind;
    /* Whether a member cannot finish before its cause begins. If it may, and does, it has not
     * waited for it; and the call synchronises it with the cause alone. */
    bool binding;
    bool with_data; /* only senders hold others up, and only receivers are held up */
};

static nanoseconds waiting_begin(const struct member *member)
{
    return member->nonblocking ? member->end.enter : member->begin;
}

static nanoseconds wait_of(const struct member *member, const struct member *cause)
{
    return MAX(0, MIN(cause->begin, member->finish) - waiting_begin(member));
}

static nanoseconds completion_of(const struct member *member, const struct member *cause,
                                 nanoseconds first_finish)
{
    return MAX(0, member->finish - MAX(MIN(cause->begin, member->finish), first_finish));
}

static const struct member *later(const struct member *latest, const struct member *member)
{
    return !latest || member->begin > latest->begin ? member : latest;
}

/* `first_finish` is that of the members that synchronise. */
static void note_pair(const struct meeting *meeting, const struct member *member,
                      const struct member *cause, nanoseconds first_finish)
{
    if (member->finish < cause->begin) {
        if (!meeting->binding)
            return;
        meeting->engine->violations++;
    }
    struct note note = {.kind = meeting->kind,
                        .call = member->end,
                        .cause = cause->start,
                        .wait = wait_of(member, cause)};
    if (!member->nonblocking) {
        note.completion = completion_of(member, cause, first_finish);
        note.cause_completion = completion_of(cause, cause, first_finish);
    } else {
        note.completion = member->finish - cause->begin;
        note.cause_completion = cause->start.leave - cause->start.enter;
    }
    if (note.wait && member->blocks)
        note_post(meeting->engine, &note);
}

/* The member that began last, in each group. */
static void find_latest(const struct meeting *meeting, bool senders_only,
                        const struct member *latest[2])
{
    latest[0] = latest[1] = NULL;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct member *member = meeting->members[i];
        bool group = member->place >= meeting->second_group;
        if (member->sends || !senders_only)
            latest[group] = later(latest[group], member);
    }
}

static const struct member *cause_of(const struct meeting *meeting, const struct member *member,
                                     const struct member *const latest[2])
{
    return latest[meeting->second_group != NONE && member->place < meeting->second_group];
}

static void each_waits_for_latest(const struct meeting *meeting)
{
    const struct member *latest[2];
    find_latest(meeting, meeting->with_data, latest);
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct member *member = meeting->members[i];
        const struct member *cause = cause_of(meeting, member, latest);
        if (cause && (member->receives || !meeting->with_data))
            note_pair(meeting, member, cause, MIN(member->finish, cause->finish));
    }
}

static nanoseconds first_finish_of(const struct meeting *meeting)
{
    nanoseconds first = NEVER;
    for (uint32_t i = 0; i < meeting->count; i++)
        first = MIN(first, meeting->members[i]->finish);
    return first;
}

/* Whether a member synchronises, where only those that exchange data do. */
static bool takes_part(const struct meeting *meeting, const struct member *member,
                       const struct member *const latest[2])
{
    const struct member *cause = cause_of(meeting, member, latest);
    return member == latest[0] || member == latest[1] ||
           (cause && member->receives && member->begin < cause->begin);
}

static void all_to_all(const struct meeting *meeting)
{
    if (!meeting->binding && meeting->kind != NOTE_INIT && meeting->kind != WAIT_FINALIZE) {
        each_waits_for_latest(meeting);
        return;
    }
    const struct member *latest[2];
    find_latest(meeting, false, latest);
    nanoseconds first_finish = first_finish_of(meeting);
    const struct member *last = latest[1] ? later(latest[0], latest[1]) : latest[0];
    bool partial = meeting->with_data && last && first_finish <= last->begin;
    if (partial) {
        find_latest(meeting, true, latest);
        first_finish = NEVER;
        for (uint32_t i = 0; i < meeting->count; i++)
            if (takes_part(meeting, meeting->members[i], latest))
                first_finish = MIN(first_finish, meeting->members[i]->finish);
    }
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct member *member = meeting->members[i];
        const struct member *cause = cause_of(meeting, member, latest);
        if (partial && !takes_part(meeting, member, latest))
            continue;
        cause = cause ? cause : member;
        meeting->engine->violations += meeting->binding && member->finish < cause->begin;
        note_post(meeting->engine,
                  &(struct note){.kind = meeting->kind,
                                 .joins = true,
                                 .comm = meeting->comm,
                                 .call = member->end,
                                 .cause = cause->start,
                                 .wait = meeting->kind == NOTE_INIT ? 0 : wait_of(member, cause),
                                 .completion = completion_of(member, cause, first_finish)});
    }
}

static const struct member *find_root(const struct meeting *meeting)
{
    for (uint32_t i = 0; i < meeting->count; i++)
        if (meeting->members[i]->root == meeting->members[i]->rank)
            return meeting->members[i];
    return NULL;
}

static void one_to_all(const struct meeting *meeting)
{
    const struct member *root = find_root(meeting);
    nanoseconds first_finish = NEVER;
    for (uint32_t i = 0; root && i < meeting->count; i++)
        if (meeting->members[i]->receives && meeting->members[i]->begin < root->begin)
            first_finish = MIN(first_finish, meeting->members[i]->finish);
    for (uint32_t i = 0; root && i < meeting->count; i++)
        if (meeting->members[i]->receives && meeting->members[i]->begin < root->begin)
            note_pair(meeting, meeting->members[i], root, first_finish);
}

static void all_to_one(const struct meeting *meeting)
{
    const struct member *root = find_root(meeting);
    const struct member *latest[2];
    find_latest(meeting, true, latest);
    const struct member *cause = root ? cause_of(meeting, root, latest) : NULL;
    if (cause)
        note_pair(meeting, root, cause, MIN(root->finish, cause->finish));
}

static void scan(const struct meeting *meeting)
{
    const struct member *cause = NULL;
    for (uint32_t i = 0; i < meeting->count; i++) {
        const struct member *member = meeting->members[i];
        if (member->sends)
            cause = later(cause, member);
        if (cause)
            note_pair(meeting, member, cause, member->finish);
    }
}

/* Operations without a row have no waits. */
static const struct pattern {
    void (*find)(const struct meeting *meeting);
    uint8_t kind;
    bool binding;
    bool with_data;
} patterns[] = {
    [COLLECTIVE_BARRIER] = {all_to_all, WAIT_BARRIER, true, false},
    [COLLECTIVE_BCAST] = {one_to_all, WAIT_LATE_BROADCAST, true, true},
    [COLLECTIVE_SCATTER] = {one_to_all, WAIT_LATE_BROADCAST, true, true},
    [COLLECTIVE_SCATTERV] = {one_to_all, WAIT_LATE_BROADCAST, true, true},
    [COLLECTIVE_GATHER] = {all_to_one, WAIT_EARLY_REDUCE, true, true},
    [COLLECTIVE_GATHERV] = {all_to_one, WAIT_EARLY_REDUCE, true, true},
    [COLLECTIVE_REDUCE] = {all_to_one, WAIT_EARLY_REDUCE, true, true},
    [COLLECTIVE_ALLGATHER] = {all_to_all, WAIT_NXN, true, true},
    [COLLECTIVE_ALLGATHERV] = {all_to_all, WAIT_NXN, true, true},
    [COLLECTIVE_ALLTOALL] = {all_to_all, WAIT_NXN, true, true},
    [COLLECTIVE_ALLREDUCE] = {all_to_all, WAIT_NXN, true, true},
    [COLLECTIVE_REDUCE_SCATTER] = {all_to_all, WAIT_NXN, true, true},
    [COLLECTIVE_REDUCE_SCATTER_BLOCK] = {all_to_all, WAIT_NXN, true, true},
    [COLLECTIVE_ALLTOALLV] = {all_to_all, WAIT_ALLTOALLV, false, true},
    [COLLECTIVE_ALLTOALLW] = {all_to_all, WAIT_ALLTOALLV, false, true},
    [COLLECTIVE_SCAN] = {scan, WAIT_EARLY_SCAN, true, true},
    [COLLECTIVE_EXSCAN] = {scan, WAIT_EARLY_SCAN, true, true},
    [COLLECTIVE_FENCE] = {all_to_all, WAIT_FENCE, false, false},
    [COLLECTIVE_INIT] = {all_to_all, NOTE_INIT, false, false},
    [COLLECTIVE_FINALIZE] = {all_to_all, WAIT_FINALIZE, false, false},
};

static bool moves_data(const struct instance *instance)
{
    for (uint32_t i = 0; i < instance->count; i++)
        if (instance->members[i]->sends || instance->members[i]->receives)
            return true;
    return false;
}

void collective_waits_find(struct engine *engine, const struct instance *instance)
{
    const struct member *first = instance->members[0];
    const struct pattern *pattern = &patterns[first->operation];
    if (!pattern->find || (pattern->with_data && !moves_data(instance)))
        return;
    const struct comm *comm =
        instance->comm == NONE ? NULL : &engine->trace->comms.items[instance->comm];
    pattern->find(&(struct meeting){.engine = engine,
                                    .members = instance->members,
                                    .count = instance->count,
                                    .comm = instance->comm,
                                    .second_group = comm && comm->second_size ? comm->size : NONE,
                                    .kind = first->nonblocking ? WAIT_NONBLOCKING : pattern->kind,
                                    .binding = pattern->binding && !first->nonblocking,
                                    .with_data = pattern->with_data});
}
