#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/workers.h"
#include "model/rtrace/reader.h"

enum {
    PROCESSES_PER_THREAD = 4096
};

/* Every process's definitions, which are decompressed side by side. */
struct unpacking {
    const struct inventory *inventory;
    struct buffer *definitions;
};

/* False if a block is damaged; the others are unpacked all the same. */
static bool unpack_share(struct worker *worker, void *context, struct error *error)
{
    const struct unpacking *unpacking = context;
    size_t count = unpacking->inventory->processes.count;
    size_t end = count * (worker->index + 1) / worker->count;
    bool sound = true;
    for (size_t i = count * worker->index / worker->count; i < end; i++) {
        const struct stored_stream *stored = &unpacking->inventory->processes.items[i].definitions;
        for (size_t j = 0; j < stored->blocks.count; j++)
            sound &= inventory_unpack(&stored->blocks.items[j], &unpacking->definitions[i]);
    }
    return sound || FAIL(error, "damaged definitions");
}

static struct buffer *unpack_definitions(struct reader *reader)
{
    size_t count = reader->inventory.processes.count;
    struct unpacking unpacking = {&reader->inventory, NEW(struct buffer, count)};
    cpu_set_t allowed;
    size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
    struct error ignored;
    if (!workers_run((uint32_t)MIN(count / PROCESSES_PER_THREAD, cpus), NULL, unpack_share,
                     &unpacking, &ignored))
        reader->trace->damaged = true;
    return unpacking.definitions;
}

/* Fills in who the process is. False if it does not say. */
static bool identify(struct reader *reader, struct process *process)
{
    bool identified = false;
    struct scanner in = definitions_of(&process->definitions);
    process->place = (struct rank_definition){-1, -1};
    const uint32_t always = 1U << DEFINE_PROCESS | 1U << DEFINE_RANK | 1U << DEFINE_RUN;
    const uint32_t until_mpi = 1U << DEFINE_REGION | 1U << DEFINE_PROPERTY;
    for (struct definition definition;
         definition_find(&in, always | (process->uses_mpi ? 0 : until_mpi), &definition);) {
        if (definition.type == DEFINE_PROCESS) {
            process->identity = definition.process;
            identified = true;
        } else if (definition.type == DEFINE_RANK) {
            process->place = definition.rank;
        } else if (definition.type == DEFINE_RUN) {
            reader->run = definition.run;
            reader->has_run = true;
        } else if (definition.type == DEFINE_REGION) {
            process->uses_mpi |= definition.region.paradigm == PARADIGM_MPI;
        } else if (definition.type == DEFINE_PROPERTY) {
            process->is_worker |= strcmp(definition.property.name, WORKER_PROPERTY) == 0;
        }
    }
    return identified;
}

static void collect_processes(struct reader *reader)
{
    size_t nameless = 0;
    struct buffer *definitions = unpack_definitions(reader);
    for (size_t i = 0; i < reader->inventory.processes.count; i++) {
        struct process process = {.stored = &reader->inventory.processes.items[i],
                                  .definitions = definitions[i]};
        if (identify(reader, &process)) {
            ARRAY_PUSH(reader->processes, process);
        } else {
            ARRAY_PUSH(reader->loose_definitions, process.definitions);
            nameless += process.stored->threads.count > 0;
        }
    }
    free(definitions);
    if (nameless) {
        reader->trace->damaged = true;
        trace_warn(reader->trace,
                   "the events of %zu process%s cannot be used, as both copies of "
                   "their definitions are lost",
                   nameless, nameless == 1 ? "" : "es");
    }
}

/* Processes inherit the launcher's word on who they are, so it counts first for those that have
 * the best claim to it. */
static int standing(const struct process *process)
{
    return process->uses_mpi ? 0 : process->is_worker ? 3 : process->place.size > 1 ? 1 : 2;
}

static int by_start(const void *left, const void *right)
{
    const struct process *a = left;
    const struct process *b = right;
    if (standing(a) != standing(b))
        return COMPARE(standing(a), standing(b));
    if (a->identity.clock_wall != b->identity.clock_wall)
        return COMPARE(a->identity.clock_wall, b->identity.clock_wall);
    return COMPARE(a->stored->id, b->stored->id);
}

static int by_rank(const void *left, const void *right)
{
    return COMPARE(((const struct process *)left)->rank, ((const struct process *)right)->rank);
}

static bool refuse_ranks(struct error *error)
{
    return FAIL(error, "it claims more than the limit of %s ranks",
                units_count(TRACE_MOST_RANKS).text);
}

/* A process that died in MPI_Init may know its rank but not the size, or neither. */
static bool complete_places(struct reader *reader, struct error *error)
{
    struct map sizes = {0}; /* the largest of each world */
    struct process *first = reader->processes.items;
    const struct process *end = first + reader->processes.count;
    for (struct process *process = first; process < end; process++) {
        struct rank_definition *place = &process->place;
        if (place->rank >= TRACE_MOST_RANKS || place->size > TRACE_MOST_RANKS) {
            map_free(&sizes);
            return refuse_ranks(error);
        }
        if (place->rank < 0)
            *place = (struct rank_definition){0, 1};
        uint32_t size = map_get(&sizes, (uint64_t)process->identity.world);
        uint32_t least = (uint32_t)MAX(place->rank + 1, place->size);
        if (size == NONE || least > size)
            map_put(&sizes, (uint64_t)process->identity.world, least);
    }
    for (struct process *process = first; process < end; process++)
        if (process->place.size <= process->place.rank)
            process->place.size = map_get(&sizes, (uint64_t)process->identity.world);
    map_free(&sizes);
    return true;
}

/* In the order of their starts, processes join the first world of their key and size that lacks
 * their rank. One without MPI whose place is taken is a world of its own. */
static bool assign_ranks(struct reader *reader, struct error *error)
{
    struct dictionary takers = {0}; /* how many processes had each key, size and rank */
    struct dictionary world_ids = {0};
    uint64_t ranks = 0;
    for (size_t i = 0; i < reader->processes.count && ranks <= TRACE_MOST_RANKS; i++) {
        struct process *process = &reader->processes.items[i];
        int64_t key[] = {process->identity.world, process->place.size, process->place.rank};
        uint32_t *earlier = dictionary_at(&takers, key, sizeof key);
        if (*earlier != NONE && !process->uses_mpi) {
            process->place = (struct rank_definition){0, 1};
            key[1] = 1;
            key[2] = 0;
            earlier = dictionary_at(&takers, key, sizeof key);
        }
        key[2] = ++*earlier;
        uint32_t *world = dictionary_at(&world_ids, key, sizeof key);
        if (*world == NONE) {
            *world = (uint32_t)reader->worlds.count;
            ARRAY_PUSH(reader->worlds,
                       (struct world){key[0], (uint32_t)ranks, (uint32_t)process->place.size,
                                      process->uses_mpi});
            ranks += (uint64_t)process->place.size;
        }
        process->world = *world;
        process->rank = reader->worlds.items[*world].first_rank + (uint32_t)process->place.rank;
    }
    dictionary_free(&takers);
    dictionary_free(&world_ids);
    if (ranks > TRACE_MOST_RANKS)
        return refuse_ranks(error);
    const size_t rank_bytes =
        sizeof(struct rank) + sizeof(struct location) + sizeof(struct strand);
    return reader_claim(reader, (ranks - reader->processes.count) * rank_bytes, "missing ranks") ||
           reader_claims_hold(reader, error);
}

static uint32_t find_node(struct reader *reader, struct dictionary *node_ids, const char *host)
{
    uint32_t *node = dictionary_at(node_ids, host, strlen(host));
    if (*node == NONE) {
        *node = (uint32_t)reader->trace->nodes.count;
        ARRAY_PUSH(reader->trace->nodes,
                   (struct node){.name = arena_string(&reader->trace->arena, host)});
        ARRAY_PUSH(reader->timelines, (struct timeline){0});
    }
    return *node;
}

static int by_thread_number(const void *number, const void *stream)
{
    return COMPARE(*(const int64_t *)number, ((const struct stored_stream *)stream)->thread);
}

uint32_t reader_location(const struct reader *reader, const struct process *process,
                         int64_t thread)
{
    uint32_t first = reader->trace->ranks.items[process->rank].first_location;
    const struct stored_stream *threads = process->stored->threads.items;
    if (!threads)
        return thread ? NONE : first;
    const struct stored_stream *found = bsearch(&thread, threads, process->stored->threads.count,
                                                sizeof *threads, by_thread_number);
    return found ? first + (uint32_t)(found - threads) : NONE;
}

static void name_threads(struct reader *reader, const struct process *process)
{
    struct trace *trace = reader->trace;
    struct scanner in = definitions_of(&process->definitions);
    for (struct definition definition; definition_find(&in, 1U << DEFINE_THREAD, &definition);) {
        const struct thread_definition *thread = &definition.thread;
        uint32_t id = reader_location(reader, process, thread->thread);
        if (id == NONE)
            continue;
        struct location *location = &trace->locations.items[id];
        location->name = arena_string(&trace->arena, thread->name);
        if (thread->kind == LOCATION_ACCELERATOR || thread->kind == LOCATION_METRIC)
            location->kind = (enum location_kind)thread->kind;
    }
}

static void add_present_rank(struct reader *reader, const struct process *process)
{
    const struct stored_process *stored = process->stored;
    struct timeline *timeline = &reader->timelines.items[process->node];
    uint32_t threads = (uint32_t)MAX(stored->threads.count, 1);
    uint32_t id = trace_add_rank(reader->trace, process->node, threads);
    reader->trace->ranks.items[id].pid = (uint32_t)process->identity.pid;
    for (uint32_t i = 0; i < threads; i++)
        ARRAY_PUSH(
            reader->strands,
            (struct strand){.process = process,
                            .stored = stored->threads.count ? &stored->threads.items[i] : NULL,
                            .open_site = NONE});
    name_threads(reader, process);
    ARRAY_PUSH(timeline->knots, (struct clock_pair){(uint64_t)process->identity.clock_ticks,
                                                    process->identity.clock_wall});
    for (size_t i = 0; i < stored->pairs.count; i++)
        ARRAY_PUSH(timeline->knots, stored->pairs.items[i]);
}

static void add_ranks(struct reader *reader)
{
    struct dictionary node_ids = {0};
    struct process *next = reader->processes.items;
    const struct process *end = next + reader->processes.count;
    for (struct process *process = next; process < end; process++)
        process->node = find_node(reader, &node_ids, process->identity.host);
    const struct world *last = &reader->worlds.items[reader->worlds.count - 1];
    for (uint32_t id = 0; id < last->first_rank + last->size; id++) {
        if (next < end && next->rank == id) {
            add_present_rank(reader, next++);
            continue;
        }
        trace_add_rank(reader->trace, find_node(reader, &node_ids, "unknown"), 1);
        reader->trace->ranks.items[id].fate = RANK_MISSING;
        reader->trace->ranks.items[id].finalized = false;
        ARRAY_PUSH(reader->strands, (struct strand){.open_site = NONE});
    }
    dictionary_free(&node_ids);
}

bool reader_place_processes(struct reader *reader, struct error *error)
{
    collect_processes(reader);
    if (!reader->processes.count)
        return FAIL(error, reader->inventory.faults.count || reader->inventory.blocks
                               ? "it is too damaged to tell which ranks it held"
                               : "it holds no rank: no process of the job has called MPI");
    ARRAY_SORT(reader->processes, by_start);
    if (!complete_places(reader, error) || !assign_ranks(reader, error))
        return false;
    ARRAY_SORT(reader->processes, by_rank);
    add_ranks(reader);
    return true;
}
