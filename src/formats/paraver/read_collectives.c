/* The k-th collective of each member on a communicator is one operation. */
#include <stdlib.h>

#include "formats/paraver/reader.h"

/* A thread's own view of a communicator. */
struct membership {
    uint32_t comm;
    uint32_t place;
    uint64_t number; /* of its latest collective, from 1 */
    bool is_lost;    /* that is not known, after a gap */
    struct lane_reader roots;
};

bool collectives_note(struct collective_facts *facts, int64_t type, int64_t value)
{
    if (type == TYPE_SENT_BYTES) {
        facts->sizes.sent = (uint64_t)MAX(value, 0);
    } else if (type == TYPE_RECEIVED_BYTES) {
        facts->sizes.received = (uint64_t)MAX(value, 0);
    } else if (type == TYPE_ROOT) {
        facts->is_root = value != 0;
    } else if (type == TYPE_COMM) {
        facts->comm = value;
        facts->has_comm = true;
    } else if (type == TYPE_COLLECTIVE_NUMBER) {
        facts->number = (uint32_t)value;
        facts->has_number = true;
    } else if (type == TYPE_OTHER_COLLECTIVE) {
        facts->other = value >= COLLECTIVE_CREATE && value < COLLECTIVE_KINDS ? (uint8_t)value : 0;
    } else {
        return false;
    }
    return true;
}

/* Other tools may leave out the communicator if it is the world. We do for a call that failed or
 * never ended. */
static uint32_t find_comm(const struct player *player)
{
    const struct reader *reader = player->reader;
    if (!player->facts.has_comm)
        return reader->file.is_ours ? NONE : reader->worlds[player->application];
    return map_get(&reader->file.comms,
                   (uint64_t)player->application << 32 | (uint32_t)player->facts.comm);
}

/* Counts the collective that the facts describe. NULL if it cannot be matched. */
static struct membership *count_collective(struct player *player)
{
    struct reader *reader = player->reader;
    uint32_t comm = find_comm(player);
    if (comm == NONE)
        return NULL;
    uint32_t at = map_get(&player->by_comm, comm);
    if (at >= player->memberships.count) {
        at = (uint32_t)player->memberships.count;
        struct membership added = {.comm = comm,
                                   .place = places_find(&reader->places, comm, player->rank),
                                   .roots = lane_read(&reader->roots, comm)};
        map_put(&player->by_comm, comm, at);
        ARRAY_PUSH(player->memberships, added);
    }
    struct membership *membership = &player->memberships.items[at];
    membership->number++;
    if (player->facts.has_number) {
        membership->number = player->facts.number;
        membership->is_lost = !membership->number;
    }
    return membership->is_lost || membership->place == NONE ? NULL : membership;
}

static void find_thread_roots(struct reader *reader, uint32_t location)
{
    uint32_t rank = reader->trace->locations.items[location].rank;
    struct player player = {.reader = reader,
                            .rank = rank,
                            .application =
                                prv_heading_parent(&reader->file.heading, LEVEL_TASK, rank)};
    struct lane_reader events = lane_read(&reader->lanes[LANE_EVENTS], location);
    for (const struct lane_row *row; (row = lane_peek(&events));) {
        events.next++;
        if (!extrae_is_mpi_type(row->field[0]) || !row->field[1])
            continue;
        bool is_collective = row->field[0] == TYPE_MPI_COLLECTIVE;
        player.facts = (struct collective_facts){0};
        nanoseconds time = row->time;
        for (; lane_time(&events) == time && family_of(events.next->field[0]) == FAMILY_KINDS;
             events.next++)
            collectives_note(&player.facts, events.next->field[0], events.next->field[1]);
        if (!is_collective && !player.facts.other)
            continue;
        const struct membership *membership = count_collective(&player);
        if (membership && player.facts.is_root)
            LANES_PUT(&reader->roots, membership->comm, (int64_t)membership->number,
                      membership->place);
    }
    lane_reader_close(&events);
    collectives_free(&player);
}

bool collectives_find_roots(struct reader *reader, struct error *error)
{
    lanes_open(&reader->roots, reader->trace->comms.count, 1);
    for (uint32_t i = 0; reader->has_roots && i < reader->trace->locations.count; i++)
        find_thread_roots(reader, i);
    return lanes_finish(&reader->roots, error);
}

static int32_t find_root(struct membership *membership, uint8_t operation)
{
    bool is_rooted = (operation >= COLLECTIVE_BCAST && operation <= COLLECTIVE_SCATTERV) ||
                     operation == COLLECTIVE_REDUCE;
    if (!is_rooted)
        return PEER_NONE;
    while (lane_time(&membership->roots) < (int64_t)membership->number)
        membership->roots.next++;
    return lane_time(&membership->roots) == (int64_t)membership->number
               ? (int32_t)membership->roots.next->field[0]
               : PEER_NONE;
}

void collectives_enter(struct player *player, struct visit *call)
{
    const struct known_region *known = &player->reader->regions.items[call->known];
    struct membership *membership = count_collective(player);
    uint8_t operation = player->facts.other ? player->facts.other : known->collective;
    bool nonblocking = known->nonblocking && !player->facts.other;
    player->started_collectives +=
        nonblocking && (player->facts.has_comm || !player->reader->file.is_ours);
    if (!membership || operation == COLLECTIVE_KINDS)
        return;
    struct collective_part part = {operation, player->facts.is_root, membership->place,
                                   player->reader->trace->comms.items[membership->comm].size};
    struct collective_sizes sizes = extrae_blocks(part, player->facts.sizes);
    struct event event = {.kind = nonblocking ? EVENT_COLLECTIVE_START : EVENT_COLLECTIVE,
                          .time = call->entered,
                          .operation = operation,
                          .comm = membership->comm,
                          .peer = find_root(membership, operation),
                          .bytes = sizes.sent,
                          .received = sizes.received};
    if (player->facts.has_number)
        transcript_put(&player->transcript, (struct event){.kind = EVENT_TOTAL,
                                                           .time = call->entered,
                                                           .operation = REQUEST_COLLECTIVE,
                                                           .comm = membership->comm,
                                                           .peer = PEER_NONE,
                                                           .count = membership->number - 1});
    if (nonblocking)
        messages_start_collective(player, event);
    else
        call->collective = event;
}

void collectives_free(struct player *player)
{
    for (size_t i = 0; i < player->memberships.count; i++)
        lane_reader_close(&player->memberships.items[i].roots);
    free(player->memberships.items);
    map_free(&player->by_comm);
}
