/* Turns an archive's communicators, windows, files and topologies into the model's. */
#include <stdlib.h>
#include <string.h>

#include "base/affixes.h"
#include "formats/claims.h"
#include "formats/otf2/reader.h"
#include "model/topology.h"

static const struct entry *member_of(const struct reader *reader, const struct entry *group,
                                     size_t at)
{
    uint64_t id = group->members[at];
    if (group->type == OTF2_GROUP_TYPE_COMM_GROUP) {
        const struct entry *world = reader->worlds[group->paradigm];
        if (!world || id >= world->member_count)
            return NULL;
        id = world->members[id];
    }
    return catalog_find(&reader->catalog, ENTRY_LOCATION, id);
}

static uint32_t rank_of_member(const struct reader *reader, const struct entry *group, size_t at)
{
    const struct entry *location = member_of(reader, group, at);
    return location ? location->model : NONE;
}

static const struct entry *find_group(const struct reader *reader, uint32_t id)
{
    return catalog_find(&reader->catalog, ENTRY_GROUP, id);
}

static uint32_t add_comm(struct trace *trace, struct comm comm)
{
    ARRAY_PUSH(trace->comms, comm);
    return (uint32_t)trace->comms.count - 1;
}

/* The size of the first group if one of our archives joined two into this one, else 0. */
static uint32_t first_of_two(const struct reader *reader, const struct entry *group)
{
    const char *name = reader->ours ? catalog_text(&reader->catalog, group->name) : "";
    if (!text_starts_with(name, OTF2_TWO_GROUPS))
        return 0;
    unsigned long size = strtoul(name + strlen(OTF2_TWO_GROUPS), NULL, 10);
    return size < group->member_count ? (uint32_t)size : 0;
}

/* Does nothing for one that is like MPI_COMM_SELF. Comms on one group share its list. */
static void add_shared_comm(struct reader *reader, struct entry *entry)
{
    struct trace *trace = reader->trace;
    struct entry *first = catalog_find(&reader->catalog, ENTRY_GROUP, entry->group);
    const struct entry *second = find_group(reader, entry->second);
    if (entry->model != NONE || !first || !first->member_count ||
        first->type == OTF2_GROUP_TYPE_COMM_SELF)
        return;
    const struct entry *parent = catalog_find(&reader->catalog, ENTRY_COMM, entry->parent);
    struct comm comm = {.name = catalog_text(&reader->catalog, entry->name),
                        .parent = parent ? parent->model : NONE,
                        .size = first->member_count,
                        .second_size = second ? second->member_count : 0};
    if (first->model != NONE && !second) {
        comm.members = trace->comms.items[first->model].members;
    } else {
        uint32_t *members =
            ARENA_NEW(&trace->arena, uint32_t, (size_t)comm.size + comm.second_size);
        for (uint32_t i = 0; i < comm.size; i++)
            members[i] = rank_of_member(reader, first, i);
        for (uint32_t i = 0; i < comm.second_size; i++)
            members[comm.size + i] = rank_of_member(reader, second, i);
        comm.members = members;
    }
    uint32_t split = second ? 0 : first_of_two(reader, first);
    if (split) {
        comm.second_size = comm.size - split;
        comm.size = split;
    }
    first->model = entry->model = add_comm(trace, comm);
}

static bool is_mpi(const struct reader *reader, const struct entry *comm)
{
    const struct entry *group = comm ? find_group(reader, comm->group) : NULL;
    return group && group->paradigm == OTF2_PARADIGM_MPI;
}

/* A communicator that is not MPI's has threads for members, as for Score-P's user topologies. */
static void add_thread_topology(struct reader *reader, const struct entry *entry,
                                const struct entry *group, struct topology_plan plan)
{
    struct map locations = {0};
    for (uint32_t id = 0; id < reader->trace->locations.count; id++)
        map_put(&locations, (uintptr_t)reader->origins[id], id);
    CATALOG_EACH (point, &reader->catalog, ENTRY_COORDINATE) {
        if (point->parent != entry->id || point->member_count != plan.dimension_count ||
            point->number >= group->member_count)
            continue;
        const struct entry *member = member_of(reader, group, point->number);
        int32_t place[MOST_DIMENSIONS];
        for (uint32_t i = 0; i < plan.dimension_count; i++)
            place[i] = (int32_t)MIN(point->members[i], INT32_MAX);
        if (member && map_get(&locations, (uintptr_t)member) != NONE)
            topology_plan_place(&plan, reader->trace, map_get(&locations, (uintptr_t)member),
                                place);
    }
    topology_plan_add(&plan, reader->trace);
    free(plan.places.items);
    map_free(&locations);
}

/* True if its ranks are yet to be placed. */
static bool add_topology(struct reader *reader, struct entry *entry)
{
    const struct catalog *catalog = &reader->catalog;
    struct trace *trace = reader->trace;
    struct entry *comm = catalog_find(catalog, ENTRY_COMM, entry->parent);
    const char *name = catalog_text(catalog, entry->name);
    /* That one places threads, not ranks, and says no more than the locations do. */
    if (!comm || strcmp(name, "Process x Thread") == 0)
        return false;
    if (entry->member_count > MOST_DIMENSIONS) {
        trace_warn(trace, "%s: the topology '%.100s' has more than %d dimensions, and is left out",
                   trace->path, name, MOST_DIMENSIONS);
        return false;
    }
    struct dimension *dimensions = ARENA_NEW(&trace->arena, struct dimension, entry->member_count);
    for (uint32_t i = 0; i < entry->member_count; i++) {
        const struct entry *axis = catalog_find(catalog, ENTRY_DIMENSION, entry->members[i]);
        if (!axis || !axis->number || axis->number > INT32_MAX)
            return false;
        dimensions[i] = (struct dimension){catalog_text(catalog, axis->name),
                                           (uint32_t)axis->number, axis->type};
    }
    const struct entry *group = find_group(reader, comm->group);
    if (group && !is_mpi(reader, comm) && entry->member_count) {
        add_thread_topology(reader, entry, group,
                            (struct topology_plan){.name = name,
                                                   .dimensions = dimensions,
                                                   .dimension_count = entry->member_count});
        return false;
    }
    add_shared_comm(reader, comm);
    if (comm->model == NONE)
        return false;
    size_t count = (size_t)trace->comms.items[comm->model].size * entry->member_count;
    int32_t *coordinates = ARENA_NEW(&trace->arena, int32_t, count);
    memset(coordinates, -1, count * sizeof *coordinates);
    ARRAY_PUSH(trace->topologies, (struct topology){name, comm->model, dimensions,
                                                    entry->member_count, coordinates, NULL, 0});
    return true;
}

static void place_rank(struct reader *reader, const struct entry *point)
{
    const struct entry *entry = catalog_find(&reader->catalog, ENTRY_TOPOLOGY, point->parent);
    if (!entry || entry->model == NONE)
        return;
    const struct topology *topology = &reader->trace->topologies.items[entry->model];
    if (point->member_count != topology->dimension_count ||
        point->number >= reader->trace->comms.items[topology->comm].size)
        return;
    int32_t *coordinates = (int32_t *)topology->coordinates + point->number * point->member_count;
    for (uint32_t i = 0; i < point->member_count; i++)
        if (point->members[i] < topology->dimensions[i].size)
            coordinates[i] = (int32_t)point->members[i];
}

static uint64_t group_size(const struct reader *reader, uint32_t id)
{
    const struct entry *group = find_group(reader, id);
    return group ? group->member_count : 0;
}

/* A few bytes define an intercommunicator or a topology, and each needs a list of its own. */
static uint64_t claimed_members(const struct reader *reader)
{
    uint64_t count = 0;
    CATALOG_EACH (comm, &reader->catalog, ENTRY_COMM)
        if (find_group(reader, comm->second))
            count += group_size(reader, comm->group) + group_size(reader, comm->second);
    CATALOG_EACH (topology, &reader->catalog, ENTRY_TOPOLOGY) {
        const struct entry *comm = catalog_find(&reader->catalog, ENTRY_COMM, topology->parent);
        count += topology->member_count * (is_mpi(reader, comm) ? group_size(reader, comm->group)
                                                                : reader->trace->ranks.count);
    }
    return count;
}

bool read_groups(struct reader *reader, struct error *error)
{
    const struct catalog *catalog = &reader->catalog;
    if (!claims_check_members(claimed_members(reader), reader->trace->stored_bytes, error))
        return false;
    CATALOG_EACH (comm, catalog, ENTRY_COMM)
        if (is_mpi(reader, comm))
            add_shared_comm(reader, comm);
    CATALOG_EACH (topology, catalog, ENTRY_TOPOLOGY)
        if (add_topology(reader, topology))
            topology->model = (uint32_t)reader->trace->topologies.count - 1;
    CATALOG_EACH (point, catalog, ENTRY_COORDINATE)
        place_rank(reader, point);
    return true;
}

/* One definition stands for a comm of each rank's own. */
static uint32_t private_comm(struct reader *reader, enum entry_kind kind,
                             const struct entry *entry, struct comm comm)
{
    uint64_t place = (uint64_t)(entry - reader->catalog.tables[kind].items);
    uint64_t key = (place * ENTRY_KINDS + kind) << 32 | reader->rank;
    uint32_t id = map_get(&reader->private_comms, key);
    if (id == NONE) {
        comm.size = 1;
        comm.members = arena_copy(&reader->trace->arena, &reader->rank, sizeof reader->rank);
        id = add_comm(reader->trace, comm);
        map_put(&reader->private_comms, key, id);
    }
    return id;
}

/* Left out: windows that model an accelerator's memory, and files below another, whose bytes would
 * count twice. */
static uint32_t window_or_file(struct reader *reader, enum entry_kind kind, struct entry *entry)
{
    const struct catalog *catalog = &reader->catalog;
    const struct entry *group = catalog_find(catalog, ENTRY_COMM, entry->parent);
    if (kind == ENTRY_WINDOW ? !is_mpi(reader, group) : entry->second != OTF2_UNDEFINED_IO_HANDLE)
        return NONE;
    const struct entry *file =
        kind == ENTRY_HANDLE ? catalog_find(catalog, ENTRY_FILE, entry->file) : NULL;
    struct comm comm = {.name = catalog_text(catalog, file ? file->name : entry->name),
                        .kind = kind == ENTRY_WINDOW ? COMM_WINDOW : COMM_FILE,
                        .parent = read_comm(reader, ENTRY_COMM, entry->parent)};
    if (!group || group->model == NONE)
        return private_comm(reader, kind, entry, comm);
    comm.size = reader->trace->comms.items[comm.parent].size;
    comm.members = reader->trace->comms.items[comm.parent].members;
    return entry->model = add_comm(reader->trace, comm);
}

uint32_t read_comm(struct reader *reader, enum entry_kind kind, uint32_t id)
{
    struct entry *entry = catalog_find(&reader->catalog, kind, id);
    if (!entry || entry->model != NONE)
        return entry ? entry->model : NONE;
    if (kind != ENTRY_COMM)
        return window_or_file(reader, kind, entry);
    const struct entry *group = find_group(reader, entry->group);
    if (group && group->type == OTF2_GROUP_TYPE_COMM_SELF) {
        const char *name = catalog_text(&reader->catalog, entry->name);
        return private_comm(reader, kind, entry, (struct comm){.name = name, .parent = NONE});
    }
    add_shared_comm(reader, entry);
    return entry->model;
}

int32_t read_peer(const struct reader *reader, OTF2_CommRef id, uint32_t peer)
{
    if (peer > INT32_MAX)
        return peer == OTF2_COLLECTIVE_ROOT_SELF ? PEER_ROOT : PEER_NONE;
    const struct entry *comm = catalog_find(&reader->catalog, ENTRY_COMM, id);
    if (reader->ours && comm && comm->model != NONE) {
        const struct comm *known = &reader->trace->comms.items[comm->model];
        return (int32_t)(known->second_size && peer >= known->size ? peer - known->size : peer);
    }
    const struct entry *group = comm ? find_group(reader, comm->group) : NULL;
    if (!group || !(group->number & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) ||
        (peer < group->member_count && group->members[peer] == peer))
        return (int32_t)peer;
    for (uint32_t i = 0; i < group->member_count; i++)
        if (group->members[i] == peer)
            return (int32_t)i;
    return PEER_NONE;
}
