#include "model/rtrace/describer.h"

#include <stdlib.h>

#include "model/topology.h"
#include "store/host.h"

enum {
    /* Any wall time but 0, which means "unknown", serves as the origin. */
    ORIGIN = 1,
    DEFINITION_BLOCK_BYTES = 1 << 20
};

/* A rank's place in a communicator. */
struct seat {
    uint32_t comm;
    uint32_t member;
};

struct description {
    struct buffer definitions;
    struct map sites; /* its own ids, by the trace's */
    struct map comms;
    struct map regions;
    struct map counters;
    ARRAY(struct seat) seats; /* by ascending comm */
};

struct describer {
    const struct trace *trace;
    struct description *ranks;
    struct map topology_comms; /* the communicators that have one */
    struct map written_sets;
};

struct describer *describer_new(const struct trace *trace)
{
    struct describer *describer = NEW(struct describer, 1);
    describer->trace = trace;
    describer->ranks = NEW(struct description, trace->ranks.count);
    for (uint32_t id = 0; id < trace->comms.count; id++) {
        const struct comm *comm = &trace->comms.items[id];
        for (uint32_t i = 0; i < comm->size + comm->second_size; i++)
            if (comm->members[i] < trace->ranks.count)
                ARRAY_PUSH(describer->ranks[comm->members[i]].seats, (struct seat){id, i});
    }
    for (size_t i = 0; i < trace->topologies.count; i++)
        if (!trace->topologies.items[i].place_count)
            map_put(&describer->topology_comms, trace->topologies.items[i].comm, 0);
    return describer;
}

static void free_description(struct description *description)
{
    buffer_free(&description->definitions);
    map_free(&description->sites);
    map_free(&description->comms);
    map_free(&description->regions);
    map_free(&description->counters);
    free(description->seats.items);
    *description = (struct description){0};
}

void describer_free(struct describer *describer)
{
    for (size_t i = 0; i < describer->trace->ranks.count; i++)
        free_description(&describer->ranks[i]);
    free(describer->ranks);
    map_free(&describer->topology_comms);
    map_free(&describer->written_sets);
    free(describer);
}

/* Gives the next own id. */
static uint32_t number(struct map *ids, uint32_t id)
{
    map_put(ids, id, (uint32_t)ids->count);
    return (uint32_t)ids->count - 1;
}

/* Level 0 is the site itself, and its callers follow. */
static const struct site *site_at_level(const struct site *site, uint32_t level)
{
    return level ? &site->callers[level - 1] : site;
}

static int64_t label_of(uint32_t site, uint32_t level)
{
    return (int64_t)level << 32 | site;
}

static void define_place(struct description *own, const struct site *site, uint32_t id,
                         uint32_t local, uint32_t level)
{
    const struct site *place = site_at_level(site, level);
    int64_t module = place->module[0] ? label_of(local, level) : -1;
    if (module >= 0)
        definition_write(&own->definitions, DEFINITION(MODULE, module, module, place->module, ""));
    definition_write(
        &own->definitions,
        &(struct definition){level ? DEFINE_CALLER : DEFINE_SITE,
                             .site = {local, level ? -1 : (int64_t)site->region, module,
                                      (int64_t)place->offset, label_of(id, level)}});
}

uint32_t describer_site(struct describer *describer, uint32_t rank, uint32_t id)
{
    struct description *own = &describer->ranks[rank];
    uint32_t local = map_get(&own->sites, id);
    if (local != NONE || id == NONE)
        return local;
    const struct site *site = &describer->trace->sites.items[id];
    const struct region *region = &describer->trace->regions.items[site->region];
    if (map_get(&own->regions, site->region) == NONE) {
        number(&own->regions, site->region);
        definition_write(&own->definitions,
                         DEFINITION(REGION, region, site->region, region->name,
                                    region->mangled == region->name ? "" : region->mangled,
                                    region->file, region->first_line, region->last_line,
                                    region->paradigm, region->role));
    }
    local = number(&own->sites, id);
    for (uint32_t level = 1; level <= site->caller_count; level++)
        define_place(own, site, id, local, level);
    define_place(own, site, id, local, 0);
    return local;
}

void describer_counter(struct describer *describer, uint32_t rank, uint32_t id)
{
    struct description *own = &describer->ranks[rank];
    const struct counter *counter = &describer->trace->counters.items[id];
    if (map_get(&own->counters, id) != NONE)
        return;
    number(&own->counters, id);
    definition_write(&own->definitions, DEFINITION(COUNTER, counter, id, counter->name,
                                                   counter->unit, counter->type));
}

static void define_point(struct buffer *out, const struct topology *topology, const int32_t *point)
{
    for (uint32_t d = 0; d < topology->dimension_count; d++) {
        const struct dimension *dimension = &topology->dimensions[d];
        definition_write(out, DEFINITION(DIMENSION, dimension, dimension->size,
                                         dimension->periodic, point[d], dimension->name));
    }
}

static void define_topologies(struct describer *describer, struct description *own,
                              struct seat seat, uint32_t local)
{
    for (size_t i = 0; i < describer->trace->topologies.count; i++) {
        const struct topology *topology = &describer->trace->topologies.items[i];
        if (topology->comm != seat.comm || topology->place_count)
            continue;
        definition_write(&own->definitions, DEFINITION(TOPOLOGY, topology, local, topology->name));
        define_point(&own->definitions, topology,
                     topology->coordinates + (size_t)seat.member * topology->dimension_count);
    }
}

static void define_places(const struct trace *trace, const struct rank *rank, struct buffer *out)
{
    for (size_t i = 0; i < trace->topologies.count; i++) {
        const struct topology *topology = &trace->topologies.items[i];
        for (uint32_t thread = 0; topology->place_count && thread < rank->location_count;
             thread++) {
            const int32_t *point = grid_place_find(topology->places, topology->place_count,
                                                   rank->first_location + thread);
            if (!point)
                continue;
            definition_write(out, DEFINITION(PLACE, place, thread, topology->name));
            define_point(out, topology, point);
        }
    }
}

/* `seat.member` is NONE where a rank names a communicator that it is not in. */
static uint32_t define_comm(struct describer *describer, struct description *own, struct seat seat)
{
    const struct comm *comm = &describer->trace->comms.items[seat.comm];
    bool second = seat.member != NONE && seat.member >= comm->size;
    uint32_t parent = map_get(&own->comms, comm->parent);
    uint32_t local = number(&own->comms, seat.comm);
    int64_t place = seat.member == NONE ? -1 : (int64_t)seat.member - (second ? comm->size : 0);
    definition_write(
        &own->definitions,
        DEFINITION(COMM, comm, .id = local, .origin = ORIGIN_NUMBERED, .kind = comm->kind,
                   .parent = parent == NONE ? -1 : (int64_t)parent, .index = seat.comm,
                   .leader = second, .rank = place,
                   .size = second ? comm->second_size : comm->size,
                   .remote_size = second ? comm->size : comm->second_size, .name = comm->name));
    if (seat.member < comm->size && map_get(&describer->topology_comms, seat.comm) != NONE)
        define_topologies(describer, own, seat, local);
    return local;
}

static void define_own_comms(struct describer *describer, struct description *own)
{
    for (size_t i = 0; i < own->seats.count; i++)
        define_comm(describer, own, own->seats.items[i]);
    own->seats.count = 0;
}

uint32_t describer_comm(struct describer *describer, uint32_t rank, uint32_t comm)
{
    struct description *own = &describer->ranks[rank];
    define_own_comms(describer, own);
    uint32_t local = map_get(&own->comms, comm);
    return local != NONE || comm == NONE ? local
                                         : define_comm(describer, own, (struct seat){comm, NONE});
}

/* Cuts the definitions into blocks between records. */
static bool pack_definitions(struct packer *packer, uint64_t process,
                             const struct buffer *definitions)
{
    struct block_header header = {
        .type = BLOCK_DEFINITIONS, .thread = WHOLE_PROCESS, .process = process};
    struct scanner in = scanner_over(definitions->data, definitions->size);
    bool packed = !definitions->failed;
    packer->out.size = 0;
    for (; packed && scanner_left(&in); header.sequence++) {
        const uint8_t *start = in.at;
        for (struct definition skipped;
             in.at - start < DEFINITION_BLOCK_BYTES && definition_read(&in, &skipped);)
            header.extent = (uint32_t)(in.at - start);
        packed = packer_put_block(packer, header, start, header.extent);
    }
    return packed;
}

bool describer_pack_run(struct describer *describer, struct packer *packer)
{
    const struct trace *trace = describer->trace;
    struct buffer definitions = {0};
    definition_write(&definitions,
                     DEFINITION(RUN, run, trace->command, ORIGIN, trace->start_epoch,
                                trace->clocks_corrected, trace->damaged, trace->spans_measured));
    for (uint32_t i = 0; i < trace->sites.count; i++)
        for (uint32_t level = 0; level <= trace->sites.items[i].caller_count; level++) {
            const struct site *site = site_at_level(&trace->sites.items[i], level);
            if (site->function[0] || site->file[0])
                definition_write(&definitions, DEFINITION(SYMBOL, symbol, "", label_of(i, level),
                                                          site->function, site->file, site->line));
        }
    for (size_t i = 0; i < trace->warnings.count; i++)
        definition_write(&definitions, DEFINITION(NOTE, note, trace->warnings.items[i]));
    bool packed = pack_definitions(packer, 0, &definitions);
    buffer_free(&definitions);
    return packed;
}

static void describe_activity(struct describer *describer, const struct location *location,
                              struct state *state)
{
    const struct last_state *last = &location->last;
    state->open_site = describer_site(describer, location->rank, last->open_site);
    state->last_site = describer_site(describer, location->rank, last->last_site);
    state->cpu_percent = last->cpu_percent;
    state->open_time = state->last_time;
    state->await_count = MIN(last->await_count, AWAITS);
    for (uint32_t i = 0; i < state->await_count; i++) {
        const struct event *event = &last->awaits[i];
        state->awaits[i] = (struct await){event->kind, event->operation,
                                          describer_comm(describer, location->rank, event->comm),
                                          event->peer, event->tag};
    }
    for (uint32_t i = 0; i < location->collective_count; i++) {
        uint32_t comm = describer_comm(describer, location->rank, location->collectives[i].comm);
        state->recent[comm % RECENT_COMMS] =
            (struct recent_comm){comm, (uint32_t)location->collectives[i].count};
    }
}

/* A tally's time includes all below it, and an open one's lacks the thread's end. */
static struct site_tally *make_tallies(struct describer *describer,
                                       const struct location *location, struct state *state)
{
    uint32_t count = location->total_count;
    struct site_tally *tallies =
        NEW(struct site_tally, 2 * ((size_t)count + location->counter_count) + 1);
    for (uint32_t i = 0; i < location->total_count; i++) {
        const struct site_total *total = &location->totals[i];
        uint32_t site = describer_site(describer, location->rank, total->site);
        tallies[i] = (struct site_tally){total->calls - total->untimed, (uint64_t)total->time,
                                         site, total->caller & 0xffffff, TALLY_VISITS};
        if (total->untimed)
            tallies[count++] =
                (struct site_tally){total->untimed, 0, site, (i + 1) & 0xffffff, TALLY_UNTIMED};
    }
    for (uint32_t i = location->total_count; i--;) {
        if (tallies[i].link)
            tallies[tallies[i].link - 1].ticks += tallies[i].ticks;
        if (location->totals[i].open && tallies[i].ticks < state->last_time)
            tallies[i].ticks -= state->last_time;
    }
    for (uint32_t i = 0; i < location->counter_count; i++) {
        const struct counter_total *total = &location->counters[i];
        describer_counter(describer, location->rank, total->counter);
        tallies[count++] = (struct site_tally){total->samples, counter_bits(total->sum),
                                               total->counter, 0, TALLY_SAMPLES};
        tallies[count++] =
            (struct site_tally){counter_bits(total->least), counter_bits(total->most),
                                total->counter, 0, TALLY_BOUNDS};
    }
    if (location->paused)
        tallies[count++] = (struct site_tally){0, (uint64_t)location->paused, 0, 0, TALLY_PAUSES};
    state->tally_count = count;
    return tallies;
}

bool describer_pack_thread(struct describer *describer, uint32_t id, const struct journal *journal,
                           struct packer *packer)
{
    const struct location *location = &describer->trace->locations.items[id];
    struct state state = journal->state;
    state.blocks = journal->sequence;
    state.last_time = MAX(state.last_time, (uint64_t)MAX(location->end, 0));
    state.sent = location->messages.sent;
    state.received = location->messages.received;
    state.bytes_sent = location->messages.bytes;
    describe_activity(describer, location, &state);
    struct site_tally *tallies = make_tallies(describer, location, &state);
    definition_write(&describer->ranks[location->rank].definitions,
                     DEFINITION(THREAD, thread, location->thread, location->kind, location->name));
    struct block_header header = {.process = journal->process, .thread = journal->thread};
    packer->out.size = 0;
    bool packed = state_pack(packer, header, &state, tallies);
    free(tallies);
    return packed;
}

/* Ranks with equal properties share one set. */
static void define_properties(struct describer *describer, const struct rank *rank,
                              struct buffer *out)
{
    uint64_t digest = 0;
    for (uint32_t i = 0; i < rank->property_count; i++)
        digest =
            text_digest(text_digest(digest, rank->properties[i].name), rank->properties[i].value);
    int64_t set = (int64_t)(digest >> 1 | 1);
    if (!rank->property_count)
        return;
    definition_write(out, DEFINITION(PROPERTY_SET, property_set, set));
    if (map_get(&describer->written_sets, digest) != NONE)
        return;
    map_put(&describer->written_sets, digest, 0);
    for (uint32_t i = 0; i < rank->property_count; i++)
        definition_write(out, DEFINITION(PROPERTY, property, set, rank->properties[i].name,
                                         rank->properties[i].value));
}

bool describer_pack_process(struct describer *describer, uint32_t id, struct packer *packer)
{
    static const enum ending endings[] = {[RANK_EXITED] = ENDING_EXITED,
                                          [RANK_DIED] = ENDING_DIED,
                                          [RANK_RUNNING] = ENDING_NONE,
                                          [RANK_MISSING] = ENDING_ABSENT};
    const struct trace *trace = describer->trace;
    const struct rank *rank = &trace->ranks.items[id];
    struct description *own = &describer->ranks[id];
    define_own_comms(describer, own);
    definition_write(&own->definitions,
                     DEFINITION(PROCESS, process, .host = trace->nodes.items[rank->node].name,
                                .pid = rank->pid, .clock_wall = ORIGIN));
    definition_write(&own->definitions, DEFINITION(RANK, rank, id, (int64_t)trace->ranks.count));
    define_properties(describer, rank, &own->definitions);
    define_places(trace, rank, &own->definitions);
    struct state state;
    state_init(&state);
    state.finalized = rank->finalized;
    state.unselected = rank->unselected;
    state.ending = endings[rank->fate];
    state.limit = rank->limit;
    state.limit_time = (uint64_t)MAX(rank->limit_time, 0);
    state.cpu_percent = rank->cpu_percent;
    state.does_io = rank->does_io;
    struct block_header header = {.process = describer_process(id),
                                  .thread = WHOLE_PROCESS,
                                  .clock.ticks = (uint64_t)MAX(rank->news, 0)};
    bool packed = pack_definitions(packer, header.process, &own->definitions) &&
                  state_pack(packer, header, &state, NULL);
    free_description(own);
    return packed;
}
