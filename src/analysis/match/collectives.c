/* The k-th collective call of each member of a communicator belongs to one instance. Instances
 * are spread over the workers, and each is reported when no further member can come. */
#include <string.h>

#include "analysis/match/parts.h"

/* A rank's own view of a communicator. */
struct membership {
    struct entry entry;
    struct tally tally;
    uint32_t place;
};

/* A non-blocking collective that has not completed. */
struct started {
    struct request request;
    struct member_record record;
};

struct arrival {
    struct arrival *next;
    struct member member;
};

struct gathering {
    struct entry entry;
    struct arrival *arrivals;
    uint32_t comm;
    uint32_t count;
};

/* Numbers of instances keep 31 bits, and leave the rest to MPI_Init and MPI_Finalize. */
#define IMPLIED_INSTANCE 0x80000000U

static uint64_t instance_key(const struct member_record *record)
{
    return (uint64_t)record->comm << 32 | record->number;
}

static void post_member(struct matcher *matcher, const struct member_record *record)
{
    uint32_t owner = (record->comm + record->number) % matcher->worker->count;
    *(struct member_record *)worker_post(matcher->worker, owner, sizeof *record) = *record;
}

static struct membership *find_membership(struct scene *scene, uint32_t comm)
{
    struct membership *membership = table_find(&scene->rank->comms, comm);
    if (UNLIKELY(!membership)) {
        membership = POOL_TAKE(&scene->matcher->pool, struct membership);
        *membership = (struct membership){
            .place = places_find(&scene->matcher->places, comm, scene->rank->id)};
        table_add(&scene->rank->comms, &membership->entry, comm);
    }
    return membership;
}

void collective_start(struct scene *scene, const struct event *event)
{
    struct matcher *matcher = scene->matcher;
    if (event->comm == NONE || places_count(&matcher->places, event->comm) < 2)
        return;
    struct membership *membership = find_membership(scene, event->comm);
    scene->thread->total.received = 0;
    tally_resume(&membership->tally, scene);
    if (membership->tally.unknown || membership->place == NONE) {
        matcher->counts.unmatched_collectives++;
        return;
    }
    nanoseconds begin = MAX(event->time - event->duration, scene->call.enter);
    struct member_record record = {
        .type = RECORD_MEMBER,
        .comm = event->comm,
        .number = membership->tally.count++ % IMPLIED_INSTANCE,
        .member = {.start = scene->call,
                   .end = scene->call,
                   .begin = event->kind == EVENT_COLLECTIVE ? begin : scene->call.enter,
                   .finish = event->time,
                   .rank = scene->rank->id,
                   .place = membership->place,
                   .root = event->peer >= 0 || event->peer == PEER_ROOT ? event->partner : NONE,
                   .operation = event->operation,
                   .sends = event->bytes > 0,
                   .receives = event->received > 0,
                   .nonblocking = event->kind == EVENT_COLLECTIVE_START,
                   .blocks = event->kind == EVENT_COLLECTIVE}};
    if (!record.member.nonblocking) {
        post_member(matcher, &record);
        return;
    }
    struct started *started = POOL_TAKE(&matcher->pool, struct started);
    *started = (struct started){.request.kind = REQUEST_COLLECTIVE, .record = record};
    table_add(&scene->rank->requests, &started->request.entry, event->request);
}

void collective_end(struct scene *scene, struct request *request, enum event_kind how)
{
    struct started *started = (struct started *)request;
    struct member *member = &started->record.member;
    member->end = scene->call;
    member->finish = scene->call.leave;
    member->blocks = how == EVENT_COLLECTIVE_DONE && !(scene->slot->traits & TRAIT_POLLS);
    post_member(scene->matcher, &started->record);
    POOL_GIVE(&scene->matcher->pool, started);
}

void collective_implied(struct scene *scene, unsigned operation)
{
    struct matcher *matcher = scene->matcher;
    uint32_t world = matcher->worlds[scene->rank->id];
    if (places_count(&matcher->places, world) < 2)
        return;
    post_member(matcher,
                &(struct member_record){
                    .type = RECORD_MEMBER,
                    .comm = world,
                    .number = IMPLIED_INSTANCE + operation,
                    .member = {.start = scene->call,
                               .end = scene->call,
                               .begin = scene->call.enter,
                               .finish = scene->call.leave,
                               .rank = scene->rank->id,
                               .place = places_find(&matcher->places, world, scene->rank->id),
                               .root = NONE,
                               .operation = (uint8_t)operation,
                               .blocks = true}});
}

static uint32_t member_rank(const struct matcher *matcher, uint32_t comm, uint32_t place)
{
    return comm == NONE ? place : matcher->trace->comms.items[comm].members[place];
}

/* Fills `matcher->members` by place. Returns whether all that are selected are there. */
static bool line_up(struct matcher *matcher, const struct gathering *gathering)
{
    uint32_t size = places_count(&matcher->places, gathering->comm);
    if (matcher->members.capacity < size) {
        matcher->members.capacity = size;
        matcher->members.items =
            memory_resize(matcher->members.items, size, sizeof *matcher->members.items);
    }
    const struct member **members = matcher->members.items;
    memset(members, 0, size * sizeof *members);
    for (const struct arrival *arrival = gathering->arrivals; arrival; arrival = arrival->next)
        members[arrival->member.place] = &arrival->member;
    bool whole = true;
    matcher->members.count = 0;
    for (uint32_t place = 0; place < size; place++) {
        if (members[place]) {
            members[matcher->members.count++] = members[place];
        } else {
            uint32_t rank = member_rank(matcher, gathering->comm, place);
            whole = whole && rank != NONE && matcher->trace->ranks.items[rank].unselected;
        }
    }
    return whole;
}

static void close_instance(struct matcher *matcher, struct gathering *gathering)
{
    bool whole = line_up(matcher, gathering);
    struct instance instance = {gathering->comm, matcher->members.items,
                                (uint32_t)matcher->members.count};
    bool agreed = true;
    for (uint32_t i = 1; i < instance.count; i++)
        agreed &= instance.members[i]->operation == instance.members[0]->operation &&
                  instance.members[i]->nonblocking == instance.members[0]->nonblocking;
    if ((!whole || !agreed) && !(gathering->entry.key & IMPLIED_INSTANCE))
        matcher->counts.unmatched_collectives += gathering->count;
    if (agreed && matcher->observer->collective)
        matcher->observer->collective(matcher->observer->context, &instance);
    for (struct arrival *arrival; (arrival = gathering->arrivals);) {
        gathering->arrivals = arrival->next;
        POOL_GIVE(&matcher->pool, arrival);
    }
    table_remove(&matcher->instances, &gathering->entry);
    POOL_GIVE(&matcher->pool, gathering);
}

void instance_deliver(struct matcher *matcher, const struct member_record *record)
{
    struct gathering *gathering = table_find(&matcher->instances, instance_key(record));
    if (!gathering) {
        gathering = POOL_TAKE(&matcher->pool, struct gathering);
        *gathering = (struct gathering){.comm = record->comm};
        table_add(&matcher->instances, &gathering->entry, instance_key(record));
    }
    struct arrival *arrival = POOL_TAKE(&matcher->pool, struct arrival);
    *arrival = (struct arrival){gathering->arrivals, record->member};
    gathering->arrivals = arrival;
    matcher->sweep_debt -= matcher->sweep_debt > 0;
    if (++gathering->count == places_count(&matcher->places, record->comm))
        close_instance(matcher, gathering);
}

static bool awaits_somebody(const struct matcher *matcher, const struct gathering *gathering)
{
    uint32_t size = places_count(&matcher->places, gathering->comm);
    int64_t awaited = 0;
    for (uint32_t place = 0; place < size; place++) {
        uint32_t rank = member_rank(matcher, gathering->comm, place);
        awaited += rank != NONE && !matcher->ended[rank];
    }
    for (const struct arrival *arrival = gathering->arrivals; arrival; arrival = arrival->next)
        awaited -= !matcher->ended[arrival->member.rank];
    return awaited > 0;
}

bool instances_sweep(struct matcher *matcher)
{
    if (matcher->sweep_debt && matcher->horizon != NEVER)
        return true;
    uint64_t closed = 0;
    for (struct gathering *gathering = table_next(&matcher->instances, NULL), *next; gathering;
         gathering = next) {
        next = table_next(&matcher->instances, &gathering->entry);
        if (closed > BACKLOG_PACE * (uint64_t)matcher->round_calls)
            return false;
        if (awaits_somebody(matcher, gathering)) {
            /* Looking again is put off for as long as it took, which keeps the cost linear. */
            matcher->sweep_debt += places_count(&matcher->places, gathering->comm);
        } else {
            closed += gathering->count;
            close_instance(matcher, gathering);
        }
    }
    return true;
}
