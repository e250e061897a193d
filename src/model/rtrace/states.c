#include <stdlib.h>

#include "model/rtrace/reader.h"

static bool load_state(struct reader *reader, const struct stored_stream *stream,
                       struct state *state, struct site_tally **tallies)
{
    struct buffer section = {0};
    *tallies = NULL;
    bool loaded = stream && stream->state.copy && inventory_unpack(&stream->state, &section) &&
                  state_parse(scanner_over(section.data, section.size), state, tallies);
    buffer_free(&section);
    if (!loaded)
        state_init(state);
    if (!loaded && stream && stream->state.copy)
        reader->unreadable_states++;
    return loaded;
}

static nanoseconds unbounded_time(const struct reader *reader, const struct process *process,
                                  uint64_t ticks)
{
    struct segment segment = {0};
    nanoseconds time = timeline_time(&reader->timelines.items[process->node], &segment, ticks);
    return MAX(time, 0);
}

nanoseconds reader_time(const struct reader *reader, const struct process *process, uint64_t ticks)
{
    nanoseconds time = unbounded_time(reader, process, ticks);
    return MIN(time, LATEST_TIME);
}

nanoseconds reader_span(const struct reader *reader, const struct strand *strand, uint64_t ticks)
{
    const struct timeline *timeline = &reader->timelines.items[strand->process->node];
    struct segment segment = timeline_segment(timeline, strand->last_time);
    uint64_t span = (uint64_t)segment_span(&segment, (int64_t)(ticks & INT64_MAX));
    return (nanoseconds)MIN(span, LATEST_TIME);
}

/* Blocks that were written after the state was copied outdate what it says is going on. */
static void merge_with_blocks(struct strand *strand, struct state *state, bool has_state)
{
    size_t count = strand->stored ? strand->stored->blocks.count : 0;
    const struct stored_block *blocks = count ? strand->stored->blocks.items : NULL;
    strand->blocks = state->blocks;
    strand->first_time = has_state || !count ? state->first_time : blocks[0].begin;
    strand->last_time = state->last_time;
    if (!count)
        return;
    const struct stored_block *last = &blocks[count - 1];
    strand->first_time = MIN(strand->first_time, blocks[0].begin);
    if (last->sequence >= state->blocks || last->end > state->last_time) {
        strand->blocks = last->sequence + 1;
        strand->last_time = MAX(last->end, state->last_time);
        state->open_site = state->last_site = NONE;
        state->polls.site_count = state->await_count = 0;
    }
}

static void copy_awaits(struct reader *reader, const struct strand *strand,
                        const struct state *state, struct last_state *last)
{
    struct event *awaits = ARENA_NEW(&reader->trace->arena, struct event, state->await_count);
    last->awaits = awaits;
    for (const struct await *await = state->awaits; await < state->awaits + state->await_count;
         await++) {
        if (await->kind >= EVENT_KINDS || !(event_fields(await->kind) & FIELD_COMM) ||
            await->operation >= event_operation_count(await->kind))
            continue;
        struct event *event = &awaits[last->await_count];
        *event = (struct event){.time = last->since,
                                .kind = await->kind,
                                .operation = await->operation,
                                .comm = await->comm,
                                .peer = await->peer,
                                .tag = await->tag};
        reader_address(strand->process, event);
        last->await_count += event->comm != NONE;
    }
}

static void apply_activity(struct reader *reader, struct strand *strand, const struct state *state,
                           struct location *location)
{
    const struct process *process = strand->process;
    const struct poll_run *polls = &state->polls;
    struct last_state *last = &location->last;
    last->since = location->end;
    last->cpu_percent = state->cpu_percent;
    if (state->last_site != NONE)
        last->last_site = reader_site(reader, process, state->last_site);
    if (polls->site_count) {
        strand->polls = arena_copy(&reader->trace->arena, polls, sizeof *polls);
        last->last_site = reader_site(reader, process, polls->sites[polls->site_count - 1].site);
        last->since = reader_time(reader, process, polls->first_entry);
        last->last_poll = reader_time(reader, process, polls->last_exit);
        for (uint32_t i = 0; i < polls->site_count; i++) {
            last->polls += polls->sites[i].count;
            last->poll_inside += reader_span(reader, strand, polls->sites[i].inside);
            last->poll_inside = MIN(last->poll_inside, LATEST_TIME);
        }
        location->end = MAX(location->end, last->last_poll);
    }
    if (state->open_site != NONE) {
        strand->open_site = state->open_site;
        strand->open_time = state->open_time;
        last->open_site = reader_site(reader, process, state->open_site);
        location->end = MAX(location->end, reader_time(reader, process, state->open_time));
        /* A thread that is caught inside one more poll is still polling. */
        bool polling = false;
        for (uint32_t i = 0; i < polls->site_count; i++)
            polling |= polls->sites[i].site == state->open_site;
        if (!polling) {
            last->since = location->end;
            last->polls = 0;
        }
    }
    copy_awaits(reader, strand, state, last);
}

static void apply_totals(struct reader *reader, const struct strand *strand,
                         const struct state *state, const struct site_tally *tallies,
                         struct location *location)
{
    struct arena *arena = &reader->trace->arena;
    reader_apply_tallies(reader, strand, tallies, tallies ? state->tally_count : 0, location);
    location->messages = (struct message_totals){state->sent, state->received, state->bytes_sent};
    struct collective_total recent[RECENT_COMMS];
    for (uint32_t i = 0; i < RECENT_COMMS; i++) {
        struct event named = {.kind = EVENT_COMM_NEW, .comm = state->recent[i].comm};
        if (named.comm % RECENT_COMMS != i)
            continue;
        reader_address(strand->process, &named);
        if (named.comm != NONE)
            recent[location->collective_count++] =
                (struct collective_total){named.comm, state->recent[i].collectives};
    }
    location->collectives = arena_copy(arena, recent, location->collective_count * sizeof *recent);
}

/* The earliest limit of the process and its threads counts. */
static void apply_limit(struct rank *rank, const struct state *state, nanoseconds time)
{
    if (state->limit == LIMITED_NOT || state->limit > LIMITED_KEPT_LAST ||
        (rank->limit != LIMIT_NONE && rank->limit_time <= time))
        return;
    rank->limit = (enum rank_limit)state->limit;
    rank->limit_time = time;
}

static void apply_thread(struct reader *reader, uint32_t id, bool overwrites)
{
    struct strand *strand = &reader->strands.items[id];
    struct location *location = &reader->trace->locations.items[id];
    struct rank *rank = &reader->trace->ranks.items[location->rank];
    struct state state;
    struct site_tally *tallies;
    merge_with_blocks(strand, &state, load_state(reader, strand->stored, &state, &tallies));
    strand->counts_only = limit_drops_events(state.limit);
    strand->overwrites = overwrites;
    strand->has_no_events = state.limit == LIMITED_PROFILE;
    reader->trace->only_totals |= strand->has_no_events;
    location->begin = reader_time(reader, strand->process, strand->first_time);
    location->end = MAX(location->begin, reader_time(reader, strand->process, strand->last_time));
    apply_activity(reader, strand, &state, location);
    apply_totals(reader, strand, &state, tallies, location);
    apply_limit(rank, &state, reader_time(reader, strand->process, state.limit_time));
    rank->news = MAX(rank->news, location->end);
    reader->trace->duration = MAX(reader->trace->duration, location->end);
    free(tallies);
}

/* OpenMP's workers sleep in their last barrier. */
static bool is_between_regions(const struct trace *trace, const struct rank *rank)
{
    for (uint32_t thread = 0; thread < rank->location_count; thread++) {
        const struct location *location = &trace->locations.items[rank->first_location + thread];
        for (uint32_t i = 0; i < location->total_count; i++) {
            const struct site *site = &trace->sites.items[location->totals[i].site];
            enum paradigm paradigm = trace->regions.items[site->region].paradigm;
            if (location->totals[i].open && (!thread || paradigm != PARADIGM_OPENMP))
                return false;
        }
    }
    return true;
}

static void apply_process(struct reader *reader, const struct process *process)
{
    static const enum rank_fate fates[] = {[ENDING_NONE] = RANK_RUNNING,
                                           [ENDING_EXITED] = RANK_EXITED,
                                           [ENDING_DIED] = RANK_DIED,
                                           [ENDING_ABSENT] = RANK_MISSING};
    const struct stored_stream *stream = &process->stored->definitions;
    struct rank *rank = &reader->trace->ranks.items[process->rank];
    struct state state;
    struct site_tally *tallies;
    if (load_state(reader, stream, &state, &tallies))
        rank->news = reader_time(reader, process, stream->state.end);
    free(tallies);
    rank->fate = fates[state.ending];
    if (rank->fate == RANK_RUNNING && process->stored->seen_dead)
        rank->fate = RANK_DIED;
    rank->finalized = state.finalized != 0;
    rank->unselected = state.unselected != 0;
    rank->cpu_percent = state.cpu_percent;
    rank->does_io = state.does_io != 0;
    apply_limit(rank, &state, reader_time(reader, process, state.limit_time));
    for (uint32_t i = 0; i < rank->location_count && process->stored->threads.count; i++)
        apply_thread(reader, rank->first_location + i, state.limit == LIMITED_KEPT_LAST);
    if (process->is_worker && !process->uses_mpi && rank->fate == RANK_DIED &&
        is_between_regions(reader->trace, rank)) {
        rank->fate = RANK_EXITED;
        rank->finalized = true;
    }
}

/* Time 0 is when the first process began, unless the trace's writer said otherwise. */
static void set_origin(struct reader *reader)
{
    int64_t origin = INT64_MAX;
    for (size_t i = 0; i < reader->timelines.count; i++)
        timeline_fit(&reader->timelines.items[i]);
    for (size_t i = 0; i < reader->processes.count; i++) {
        const struct process *process = &reader->processes.items[i];
        nanoseconds start = unbounded_time(reader, process, (uint64_t)process->identity.start);
        origin = MIN(origin, start);
    }
    reader->trace->start_epoch = origin;
    if (reader->has_run && reader->run.origin > 0) {
        origin = reader->run.origin;
        reader->trace->start_epoch = reader->run.epoch;
    }
    for (size_t i = 0; i < reader->timelines.count; i++)
        reader->timelines.items[i].origin = origin;
}

void reader_apply_states(struct reader *reader)
{
    set_origin(reader);
    for (size_t i = 0; i < reader->processes.count; i++)
        apply_process(reader, &reader->processes.items[i]);
}
