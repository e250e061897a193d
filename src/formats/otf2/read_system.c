/* Turns an archive's system tree, location groups and locations into nodes, ranks and locations.
 */
#include <stdlib.h>
#include <string.h>

#include "formats/claims.h"
#include "formats/otf2/reader.h"

enum {
    DEEPEST_TREE = 64 /* a damaged tree may have a cycle */
};

static void find_worlds(struct reader *reader)
{
    CATALOG_EACH (group, &reader->catalog, ENTRY_GROUP) {
        const struct entry **world = &reader->worlds[group->paradigm];
        if (group->type == OTF2_GROUP_TYPE_COMM_LOCATIONS &&
            (!*world || (*world)->member_count < group->member_count))
            *world = group;
    }
}

/* The nearest tree node at or above `id` that stands for a host, else `id` itself. */
static struct entry *find_host(const struct catalog *catalog, uint32_t id)
{
    struct entry *own = catalog_find(catalog, ENTRY_TREE_NODE, id);
    struct entry *node = own;
    for (int depth = 0; node && depth < DEEPEST_TREE; depth++) {
        if (node->type || strcmp(catalog_text(catalog, node->second), "node") == 0)
            return node;
        node = catalog_find(catalog, ENTRY_TREE_NODE, node->parent);
    }
    return own;
}

/* The locations follow later. */
static uint32_t add_rank(struct reader *reader, struct entry *group, uint32_t *unknown_node)
{
    struct trace *trace = reader->trace;
    struct entry *host = group ? find_host(&reader->catalog, group->parent) : NULL;
    uint32_t *node = host ? &host->model : unknown_node;
    if (*node == NONE) {
        *node = (uint32_t)trace->nodes.count;
        ARRAY_PUSH(trace->nodes,
                   (struct node){host ? catalog_text(&reader->catalog, host->name) : "", 0});
    }
    uint32_t rank = trace_add_rank(trace, *node, 0);
    if (group && group->model == NONE)
        group->model = rank;
    return rank;
}

static struct entry *group_of(const struct catalog *catalog, const struct entry *location)
{
    return location ? catalog_find(catalog, ENTRY_LOCATION_GROUP, location->parent) : NULL;
}

/* An accelerator's group belongs to the process that made it, else to the first on its host. */
static uint32_t find_owner(const struct reader *reader, const struct entry *group)
{
    const struct entry *creator =
        catalog_find(&reader->catalog, ENTRY_LOCATION_GROUP, group->second);
    if (creator && creator->model != NONE)
        return creator->model;
    const struct entry *host = find_host(&reader->catalog, group->parent);
    for (uint32_t rank = 0; host && rank < reader->trace->ranks.count; rank++)
        if (reader->trace->ranks.items[rank].node == host->model)
            return rank;
    return reader->trace->ranks.count ? 0 : NONE;
}

/* MPI's processes come first, in its order, and then the others that have a thread. */
static void assign_ranks(struct reader *reader)
{
    const struct catalog *catalog = &reader->catalog;
    const struct entry *world = reader->worlds[OTF2_PARADIGM_MPI];
    uint32_t unknown_node = NONE;
    for (uint32_t i = 0; world && i < world->member_count; i++) {
        struct entry *location = catalog_find(catalog, ENTRY_LOCATION, world->members[i]);
        uint32_t rank = add_rank(reader, group_of(catalog, location), &unknown_node);
        if (location && location->model == NONE) {
            location->model = rank;
            location->second = true;
        }
    }
    for (int threads = 1; threads >= 0; threads--)
        CATALOG_EACH (location, catalog, ENTRY_LOCATION) {
            if (location->model != NONE ||
                (threads && location->type != OTF2_LOCATION_TYPE_CPU_THREAD))
                continue;
            struct entry *group = group_of(catalog, location);
            if (group && group->model == NONE && !threads)
                group->model = find_owner(reader, group);
            location->model = group && group->model != NONE
                                  ? group->model
                                  : add_rank(reader, group, &unknown_node);
        }
}

static enum location_kind kind_of(const struct entry *location)
{
    if (location->type == OTF2_LOCATION_TYPE_METRIC)
        return LOCATION_METRIC;
    return location->type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM ? LOCATION_ACCELERATOR
                                                                   : LOCATION_THREAD;
}

static int by_rank_and_thread(const void *first, const void *second)
{
    const struct entry *one = *(const struct entry *const *)first;
    const struct entry *other = *(const struct entry *const *)second;
    if (one->model != other->model)
        return COMPARE(one->model, other->model);
    if (one->second != other->second)
        return COMPARE(other->second, one->second);
    if (kind_of(one) != kind_of(other))
        return COMPARE(kind_of(one), kind_of(other));
    return COMPARE(one->id, other->id);
}

static void add_location(struct reader *reader, uint32_t rank, const struct entry *origin)
{
    uint32_t id = trace_add_location(reader->trace, rank,
                                     origin ? catalog_text(&reader->catalog, origin->name) : "",
                                     origin ? kind_of(origin) : LOCATION_THREAD);
    reader->origins[id] = origin;
}

static void add_locations(struct reader *reader)
{
    struct trace *trace = reader->trace;
    size_t count = 0;
    const struct entry **sorted =
        NEW(const struct entry *, reader->catalog.tables[ENTRY_LOCATION].count);
    CATALOG_EACH (location, &reader->catalog, ENTRY_LOCATION)
        sorted[count++] = location;
    memory_sort(sorted, count, sizeof *sorted, by_rank_and_thread);
    reader->origins = NEW(const struct entry *, count + trace->ranks.count);
    size_t next = 0;
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++) {
        while (next < count && sorted[next]->model == rank)
            add_location(reader, rank, sorted[next++]);
        if (!trace->ranks.items[rank].location_count)
            add_location(reader, rank, NULL);
    }
    free(sorted);
}

bool read_system(struct reader *reader, struct error *error)
{
    const struct catalog *catalog = &reader->catalog;
    CATALOG_EACH (domain, catalog, ENTRY_SHARED_MEMORY) {
        struct entry *node = catalog_find(catalog, ENTRY_TREE_NODE, domain->parent);
        if (node)
            node->type = true;
    }
    find_worlds(reader);
    const struct entry *world = reader->worlds[OTF2_PARADIGM_MPI];
    if (world && !claims_check_threads(world->member_count, reader->trace->stored_bytes, error))
        return false;
    assign_ranks(reader);
    add_locations(reader);
    CATALOG_EACH (property, catalog, ENTRY_NODE_PROPERTY) {
        const struct entry *node = catalog_find(catalog, ENTRY_TREE_NODE, property->parent);
        if (node && node->model != NONE && property->number <= LONGEST_TIME &&
            strcmp(catalog_text(catalog, property->name), OTF2_CLOCK_UNCERTAINTY) == 0)
            reader->trace->nodes.items[node->model].clock_uncertainty =
                (nanoseconds)property->number;
    }
    return true;
}

static void set_number(struct rank *rank, const char *name, uint64_t value)
{
    enum rank_number which = 0;
    while (which < RANK_NUMBERS && strcmp(name, otf2_rank_numbers[which]) != 0)
        which++;
    if (which == RANK_NUMBER_PID)
        rank->pid = (uint32_t)value;
    else if (which == RANK_NUMBER_FATE && value <= RANK_MISSING)
        rank->fate = (enum rank_fate)value;
    else if (which == RANK_NUMBER_FINALIZED)
        rank->finalized = value;
    else if (which == RANK_NUMBER_UNSELECTED)
        rank->unselected = value;
    else if (which == RANK_NUMBER_LIMIT && value <= LIMIT_KEPT_LAST)
        rank->limit = (enum rank_limit)value;
    else if (which == RANK_NUMBER_LIMIT_TIME && value <= LONGEST_TIME)
        rank->limit_time = (nanoseconds)value;
    else if (which == RANK_NUMBER_NEWS && value <= LONGEST_TIME)
        rank->news = (nanoseconds)value;
}

/* A group's properties follow one another, so all of them fit one list in that order. */
void read_rank_properties(struct reader *reader)
{
    const struct catalog *catalog = &reader->catalog;
    size_t prefix = strlen(OTF2_OUR_PREFIX);
    struct property *next = ARENA_NEW(&reader->trace->arena, struct property,
                                      catalog->tables[ENTRY_GROUP_PROPERTY].count);
    CATALOG_EACH (property, catalog, ENTRY_GROUP_PROPERTY) {
        const struct entry *group = catalog_find(catalog, ENTRY_LOCATION_GROUP, property->parent);
        const char *name = catalog_text(catalog, property->name);
        if (!group || group->model == NONE || strncmp(name, OTF2_OUR_PREFIX, prefix) != 0)
            continue;
        struct rank *rank = &reader->trace->ranks.items[group->model];
        if (property->type != OTF2_TYPE_STRING) {
            if (rank->fate != RANK_MISSING)
                set_number(rank, name, property->number);
            continue;
        }
        if (!rank->property_count)
            rank->properties = next;
        if (rank->properties + rank->property_count == next) {
            *next++ = (struct property){name + prefix, catalog_text(catalog, property->number)};
            rank->property_count++;
        }
    }
}
