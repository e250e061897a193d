#include "analysis/deadlock.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Half of the ranks may wait for the other half, so a larger job has shorter lists. */
    LONGEST_LIST = 4096,
    SHORTEST_LIST = 64,
    ALL_LISTS = 1 << 25
};

/* Ranks are not seen at one instant, so a wait counts towards a deadlock only after a while; after
 * a long while if a message that could end it may be on its way. */
#define SETTLED_WAIT (2 * MILLISECOND)
#define SETTLED_WAIT_WITH_MESSAGES SECOND

/* What one rank needs of others. */
struct needs {
    ARRAY(uint32_t) all;    /* it cannot go on without each of these */
    ARRAY(uint32_t) one_of; /* any of these would do */
    bool has_way_out;       /* something besides those would do too */
};

struct search {
    struct standstill *standstill;
    const struct trace *trace;
    struct needs *needs;
    size_t longest_list;
    struct dictionary gathering_ids;
    bool *stuck;
    bool messages_under_way; /* sent, and not yet seen to be received */
};

/* How many collectives a rank has started on a communicator; -1 if that is not known. */
static int64_t collectives_of(const struct trace *trace, uint32_t id, uint32_t comm)
{
    const struct rank *rank = &trace->ranks.items[id];
    int64_t count = -1;
    for (uint32_t i = 0; i < rank->location_count; i++) {
        const struct location *location = &trace->locations.items[rank->first_location + i];
        for (uint32_t j = 0; j < location->collective_count; j++)
            if (location->collectives[j].comm == comm)
                count = MAX(count, 0) + (int64_t)location->collectives[j].count;
    }
    return count;
}

static const struct event *blocking_collective(const struct stance *stance)
{
    bool in_one = stance_waits(stance) && stance->last->await_count &&
                  stance->last->awaits[0].kind == EVENT_COLLECTIVE;
    return in_one ? &stance->last->awaits[0] : NULL;
}

/* `place` counts the collective among those on its communicator, from 1; 0 if it is not known. */
static struct gathering gather(const struct search *search, const struct event *awaited,
                               int64_t place)
{
    const struct comm *comm = &search->trace->comms.items[awaited->comm];
    struct gathering gathering = {.comm = awaited->comm};
    for (uint32_t i = 0; i < comm->size + comm->second_size; i++) {
        uint32_t member = comm->members[i];
        if (member == NONE)
            continue;
        const struct stance *stance = &search->standstill->ranks[member];
        const struct event *own = blocking_collective(stance);
        int64_t started = collectives_of(search->trace, member, awaited->comm);
        bool comparable = place && started >= 0;
        if (own && own->comm == awaited->comm && own->operation == awaited->operation &&
            awaited->kind == EVENT_COLLECTIVE &&
            (comm->second_size || own->peer == awaited->peer) &&
            (!comparable || started + 1 == place))
            continue;
        if (comparable && started >= place)
            continue;
        if (own)
            ARRAY_PUSH(gathering.elsewhere, member);
        else
            ARRAY_PUSH(gathering.missing, member);
    }
    return gathering;
}

static const struct gathering *join_gathering(struct search *search, uint32_t rank,
                                              const struct event *awaited)
{
    struct standstill *standstill = search->standstill;
    int64_t place = collectives_of(search->trace, rank, awaited->comm);
    if (awaited->kind == EVENT_COLLECTIVE)
        place++;
    else if (place <= 0)
        return NULL;
    bool inter = search->trace->comms.items[awaited->comm].second_size;
    int64_t key[] = {awaited->comm, awaited->kind, awaited->operation, inter ? 0 : awaited->peer,
                     place};
    uint32_t *id = dictionary_at(&search->gathering_ids, key, sizeof key);
    if (*id == NONE) {
        *id = (uint32_t)standstill->gatherings.count;
        ARRAY_PUSH(standstill->gatherings, gather(search, awaited, place));
        standstill->gatherings.items[*id].site = standstill->ranks[rank].site;
    }
    struct gathering *gathering = &standstill->gatherings.items[*id];
    if (!gathering->present.count ||
        gathering->present.items[gathering->present.count - 1] != rank)
        ARRAY_PUSH(gathering->present, rank);
    return gathering;
}

/* Whether the partner is in the call that takes or gives this very message. */
static bool is_being_served(const struct search *search, uint32_t rank,
                            const struct event *awaited)
{
    const struct stance *partner = &search->standstill->ranks[awaited->partner];
    for (uint32_t i = 0; stance_waits(partner) && i < partner->last->await_count; i++) {
        const struct event *other = &partner->last->awaits[i];
        const struct event *recv = awaited->kind == EVENT_SEND ? other : awaited;
        const struct event *send = awaited->kind == EVENT_SEND ? awaited : other;
        if (send->kind == EVENT_SEND && recv->kind == EVENT_RECV_POST &&
            other->comm == awaited->comm && (other->partner == rank || other->peer == PEER_ANY) &&
            (recv->tag == send->tag || recv->tag == TAG_ANY))
            return true;
    }
    return false;
}

/* False if the list is full. */
static bool need(struct search *search, uint32_t rank, uint32_t other, bool as_choice)
{
    struct needs *needs = &search->needs[rank];
    bool has_room = (as_choice ? needs->one_of.count : needs->all.count) < search->longest_list;
    if (has_room && as_choice)
        ARRAY_PUSH(needs->one_of, other);
    else if (has_room)
        ARRAY_PUSH(needs->all, other);
    needs->has_way_out |= as_choice && !has_room;
    return has_room;
}

static void need_each(struct search *search, uint32_t rank, const uint32_t *others, size_t count,
                      bool as_choice)
{
    for (size_t i = 0; i < count; i++)
        if (!need(search, rank, others[i], as_choice))
            return;
}

/* Two ranks that are in the two ends of one message are in no deadlock, even if one died there. */
static void need_partner(struct search *search, uint32_t rank, const struct event *awaited,
                         bool as_choice)
{
    struct stance *stances = search->standstill->ranks;
    if (!is_being_served(search, rank, awaited))
        need(search, rank, awaited->partner, as_choice);
    else if (stances[awaited->partner].dead)
        ARRAY_PUSH(stances[rank].waits_for, awaited->partner);
}

static void need_any_source(struct search *search, uint32_t rank, const struct comm *comm)
{
    for (uint32_t peer = 0; peer < MAX(comm->size, comm->second_size); peer++) {
        uint32_t source = comm_partner(comm, rank, (int32_t)peer);
        if (source != NONE && source != rank &&
            search->standstill->ranks[source].activity != STANCE_FINALIZED &&
            !need(search, rank, source, true))
            return;
    }
}

static void find_needs(struct search *search, uint32_t rank)
{
    const struct stance *stance = &search->standstill->ranks[rank];
    const char *call =
        search->trace->regions.items[search->trace->sites.items[stance->site].region].name;
    bool any_will_do = strstr(call, "any") || strstr(call, "some");
    /* Of several requests some may be complete already, and which is not known. Then the rank is
     * surely stuck only if all its partners are. */
    bool unsure = stance->last->await_count > 1 && search->messages_under_way;
    struct needs *needs = &search->needs[rank];
    for (uint32_t i = 0; i < stance->last->await_count; i++) {
        const struct event *awaited = &stance->last->awaits[i];
        size_t before = needs->all.count + needs->one_of.count;
        if (awaited->kind == EVENT_COLLECTIVE || awaited->kind == EVENT_COLLECTIVE_START) {
            const struct gathering *gathering = join_gathering(search, rank, awaited);
            if (gathering) {
                need_each(search, rank, gathering->missing.items, gathering->missing.count,
                          any_will_do);
                need_each(search, rank, gathering->elsewhere.items, gathering->elsewhere.count,
                          any_will_do);
            }
        } else if (awaited->kind == EVENT_RECV_POST && awaited->peer == PEER_ANY) {
            need_any_source(search, rank, &search->trace->comms.items[awaited->comm]);
        } else if (awaited->kind != EVENT_NULL_PEER && awaited->partner != NONE) {
            need_partner(search, rank, awaited, any_will_do || unsure);
        }
        needs->has_way_out |= any_will_do && before == needs->all.count + needs->one_of.count;
    }
}

static int ascending(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void list_needs(struct stance *stance, const struct needs *needs)
{
    for (size_t i = 0; i < needs->all.count; i++)
        ARRAY_PUSH(stance->waits_for, needs->all.items[i]);
    for (size_t i = 0; i < needs->one_of.count; i++)
        ARRAY_PUSH(stance->waits_for, needs->one_of.items[i]);
    ARRAY_SORT(stance->waits_for, ascending);
    size_t kept = 0;
    for (size_t i = 0; i < stance->waits_for.count; i++)
        if (!kept || stance->waits_for.items[kept - 1] != stance->waits_for.items[i])
            stance->waits_for.items[kept++] = stance->waits_for.items[i];
    stance->waits_for.count = kept;
}

/* A stuck rank that this one cannot do without, or NONE. */
static uint32_t blocker_of(const struct search *search, uint32_t rank)
{
    const struct needs *needs = &search->needs[rank];
    for (size_t i = 0; i < needs->all.count; i++)
        if (search->stuck[needs->all.items[i]])
            return needs->all.items[i];
    for (size_t i = 0; i < needs->one_of.count; i++)
        if (!search->stuck[needs->one_of.items[i]])
            return NONE;
    return needs->one_of.count && !needs->has_way_out ? needs->one_of.items[0] : NONE;
}

static bool has_messages_under_way(const struct trace *trace)
{
    uint64_t in_flight = 0;
    for (size_t i = 0; i < trace->locations.count; i++)
        in_flight +=
            trace->locations.items[i].messages.sent - trace->locations.items[i].messages.received;
    return in_flight != 0;
}

/* All who wait are taken for stuck, and then those are let go whom a free rank could serve. */
static void find_cycle(struct search *search)
{
    uint32_t count = (uint32_t)search->trace->ranks.count;
    nanoseconds settled = search->messages_under_way ? SETTLED_WAIT_WITH_MESSAGES : SETTLED_WAIT;
    for (uint32_t i = 0; i < count; i++)
        search->stuck[i] = search->standstill->ranks[i].lasted >= settled &&
                           !search->standstill->ranks[i].works_aside;
    /* Sweeping both ways lets a chain of waits go in one pass, whichever way it points. */
    for (bool changed = true, upwards = true; changed; upwards = !upwards) {
        changed = false;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t rank = upwards ? i : count - 1 - i;
            if (search->stuck[rank] && blocker_of(search, rank) == NONE) {
                search->stuck[rank] = false;
                changed = true;
            }
        }
    }
    const bool *first = memchr(search->stuck, true, count);
    if (!first)
        return;
    uint32_t start = (uint32_t)(first - search->stuck);
    for (uint32_t steps = 0; steps < count; steps++)
        start = blocker_of(search, start);
    uint32_t lowest = start;
    for (uint32_t rank = blocker_of(search, start); rank != start; rank = blocker_of(search, rank))
        lowest = MIN(lowest, rank);
    for (uint32_t rank = lowest; rank != lowest || !search->standstill->deadlock.count;
         rank = blocker_of(search, rank))
        ARRAY_PUSH(search->standstill->deadlock, rank);
}

void deadlock_find(struct standstill *standstill)
{
    size_t count = standstill->trace->ranks.count;
    struct search search = {standstill, standstill->trace, NEW(struct needs, count),
                            .stuck = NEW(bool, count)};
    search.longest_list = MAX(SHORTEST_LIST, MIN(ALL_LISTS / MAX(count, 1), LONGEST_LIST));
    search.messages_under_way = has_messages_under_way(standstill->trace);
    for (uint32_t i = 0; i < count; i++) {
        if (stance_waits(&standstill->ranks[i]) && standstill->ranks[i].site != NONE)
            find_needs(&search, i);
        list_needs(&standstill->ranks[i], &search.needs[i]);
    }
    find_cycle(&search);
    for (size_t i = 0; i < standstill->gatherings.count; i++) {
        ARRAY_SORT(standstill->gatherings.items[i].missing, ascending);
        ARRAY_SORT(standstill->gatherings.items[i].elsewhere, ascending);
    }
    for (size_t i = 0; i < count; i++) {
        free(search.needs[i].all.items);
        free(search.needs[i].one_of.items);
    }
    free(search.needs);
    free(search.stuck);
    dictionary_free(&search.gathering_ids);
}
