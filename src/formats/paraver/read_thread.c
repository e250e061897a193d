/* Turns one thread's events and states into visits of regions. */
#include <stdlib.h>

#include "formats/paraver/reader.h"

enum {
    MOST_DEPTH = 4096
};

uint64_t player_request(struct player *player)
{
    const struct rank *rank = &player->reader->trace->ranks.items[player->rank];
    return player->request += rank->location_count;
}

static void put_edge(struct player *player, uint8_t kind, uint32_t site, nanoseconds time,
                     uint64_t count)
{
    transcript_put(&player->transcript,
                   (struct event){.kind = kind,
                                  .time = time,
                                  .site = site,
                                  .count = count,
                                  .duration = count > 1 ? player->inside : 0});
}

static void finish_entry(struct player *player)
{
    enum family family = player->entering;
    struct visit *visit = &player->open[family].items[player->open[family].count - 1];
    player->entering = FAMILY_KINDS;
    visit->site = reader_site(player->reader, visit->known, &player->chain);
    put_edge(player, EVENT_ENTER, visit->site, visit->entered, 0);
    if (family != FAMILY_MPI)
        return;
    messages_enter(player, visit);
    if (visit->is_collective || player->facts.other)
        collectives_enter(player, visit);
}

static void leave(struct player *player, enum family family, nanoseconds time)
{
    uint64_t visits = player->visits;
    player->visits = 1;
    if (UNLIKELY(player->ignored[family])) {
        player->ignored[family]--;
        return;
    }
    if (!player->open[family].count)
        return;
    struct visit *visit = &player->open[family].items[player->open[family].count - 1];
    if (family == FAMILY_MPI && visits)
        messages_leave(player, visit, time);
    if (visit->collective.kind == EVENT_COLLECTIVE) {
        visit->collective.duration = time - visit->entered;
        visit->collective.time = time;
        transcript_put(&player->transcript, visit->collective);
    }
    put_edge(player, EVENT_LEAVE, visit->site, time, visits);
    player->stateful -= player->reader->regions.items[visit->known].has_state;
    player->open[family].count--;
}

static void enter(struct player *player, enum family family, nanoseconds time, int64_t type,
                  int64_t value)
{
    /* One value replaces another, as in Paraver's views of MPI. */
    if (family == FAMILY_MPI && player->open[family].count && !player->nests)
        leave(player, family, time);
    player->nests = false;
    if (UNLIKELY(player->open[family].count == MOST_DEPTH)) {
        player->reader->is_too_deep = true;
        player->ignored[family]++;
        return;
    }
    uint32_t known = reader_region(player->reader, family, type, value);
    ARRAY_PUSH(player->open[family], (struct visit){.known = known,
                                                    .entered = time,
                                                    .is_collective = type == TYPE_MPI_COLLECTIVE});
    player->stateful += player->reader->regions.items[known].has_state;
    player->entering = family;
    player->chain.levels = 0;
    player->facts = (struct collective_facts){0};
}

static ALWAYS_INLINE bool note_caller(struct chain *chain, int64_t type, int64_t value)
{
    bool is_line = type >= TYPE_CALLER_LINE;
    uint64_t level = (uint64_t)type - (is_line ? TYPE_CALLER_LINE : TYPE_CALLER);
    if (level >= MOST_CALLER_LEVELS)
        return false;
    for (; chain->levels <= level; chain->levels++)
        chain->key[1 + 2 * chain->levels] = chain->key[2 + 2 * chain->levels] = 0;
    chain->key[1 + 2 * level + is_line] = value;
    return true;
}

static void name_task(struct player *player, nanoseconds time, int64_t id)
{
    const struct trace *trace = player->reader->trace;
    const struct transcript *transcript = &player->transcript;
    if (!id || !transcript->open.count)
        return;
    uint32_t site = transcript->open.items[transcript->open.count - 1].site;
    const struct region *region = &trace->regions.items[trace->sites.items[site].region];
    if (region->role == ROLE_TASK)
        transcript_put(&player->transcript,
                       (struct event){.kind = EVENT_TASK_RUN,
                                      .time = time,
                                      .operation = region->paradigm == PARADIGM_OPENMP
                                                       ? SCOPE_RANK
                                                       : SCOPE_TRACE,
                                      .request = (uint64_t)id});
}

static bool is_counter(const struct player *player, int64_t type)
{
    return (uint64_t)type - TYPE_COUNTER < player->reader->trace->counters.count;
}

static void put_counter(struct player *player, nanoseconds time, int32_t id, int64_t value)
{
    double scale = labels_scale(&player->reader->file.heading.labels, (int64_t)TYPE_COUNTER + id);
    bool is_whole = player->reader->trace->counters.items[id].type != COUNTER_DOUBLE;
    transcript_put(
        &player->transcript,
        (struct event){.kind = EVENT_COUNTER,
                       .time = time,
                       .tag = id,
                       .count = is_whole ? (uint64_t)value : counter_bits((double)value / scale)});
}

static void switch_tracing(struct player *player, nanoseconds time, bool on)
{
    if (on) {
        transcript_resume(&player->transcript, time);
    } else {
        transcript_pause(&player->transcript, time, player->cause);
        player->cause = GAP_PAUSED;
        event_file_bridge_gaps(player->transcript.file);
        player->outstanding.count = 0;
    }
}

static void follow_rare(struct player *player, nanoseconds time, int64_t type, int64_t value)
{
    bool acts = type == TYPE_TRACING || type == TYPE_TASK_ID || type == TYPE_COLLECTIVE_DONE ||
                is_counter(player, type);
    if (acts && player->entering != FAMILY_KINDS)
        finish_entry(player);
    if (type == TYPE_FLUSH || type == TYPE_TRACER_START)
        player->flushing = value != 0;
    else if (type == TYPE_TRACING)
        switch_tracing(player, time, value != 0);
    else if (type == TYPE_TASK_ID)
        name_task(player, time, value);
    else if (type == TYPE_PID && !player->reader->trace->ranks.items[player->rank].pid)
        player->reader->trace->ranks.items[player->rank].pid = (uint32_t)value;
    else if (!player->reader->file.is_ours)
        return;
    else if (is_counter(player, type))
        put_counter(player, time, (int32_t)(type - TYPE_COUNTER), value);
    else if (type == TYPE_VISITS)
        player->visits = (uint64_t)MAX(value, 0);
    else if (type == TYPE_INSIDE)
        player->inside = MAX(value, 0);
    else if (type == TYPE_GAP_CAUSE && value >= 1 && value <= GAP_KINDS)
        player->cause = (enum gap_cause)(value - 1);
    else if (type == TYPE_SEAM)
        player->at_seam = true;
    else if (type == TYPE_COLLECTIVE_DONE)
        messages_end_collective(player, (uint64_t)value, time);
    else if (type == TYPE_FATE && value >= FATE_DIED && value <= FATE_STOPPED)
        player->fate = (enum prv_fate)value;
}

static ALWAYS_INLINE void follow_event(struct player *player, nanoseconds time, int64_t type,
                                       int64_t value)
{
    if (note_caller(&player->chain, type, value))
        return;
    enum family family = extrae_is_mpi_type(type) ? FAMILY_MPI : family_of(type);
    if (family == FAMILY_KINDS) {
        if (!collectives_note(&player->facts, type, value))
            follow_rare(player, time, type, value);
        return;
    }
    if (player->entering != FAMILY_KINDS)
        finish_entry(player);
    if (UNLIKELY(player->at_seam)) {
        player->at_seam = false;
        player->nests = !value;
    } else if (value) {
        enter(player, family, time, type, value);
    } else {
        leave(player, family, time);
    }
}

static void end_state(struct player *player, nanoseconds time)
{
    put_edge(player, EVENT_LEAVE, player->state_site, time, 1);
    player->state_end = INT64_MAX;
}

/* Whatever is not computation, and that no event explains, becomes a region of the state's name.
 */
static void begin_state(struct player *player, nanoseconds time, nanoseconds length, int64_t state)
{
    bool is_main = player->reader->trace->locations.items[player->location].thread == 0;
    if (UNLIKELY(player->state_end != INT64_MAX))
        end_state(player, time);
    if (player->flushing) {
        transcript_put(&player->transcript,
                       (struct event){.kind = EVENT_OVERHEAD, .time = time, .duration = length});
    } else if (player->stateful || player->transcript.paused || player->reader->file.is_ours ||
               (state == STATE_IDLE && !is_main)) {
        return;
    } else if (state == STATE_DISABLED) {
        switch_tracing(player, time, false);
        switch_tracing(player, time + length, true);
    } else {
        uint32_t known = reader_region(player->reader, FAMILY_STATE, LABELS_OF_STATES, state);
        player->state_site = reader_site(player->reader, known, NULL);
        player->state_end = time + length;
        put_edge(player, EVENT_ENTER, player->state_site, time, 0);
    }
}

/* Events take effect before the states and messages of their time. */
static void catch_up(struct player *player, nanoseconds until)
{
    struct lane_reader *states = &player->lanes[LANE_STATES];
    if (player->entering != FAMILY_KINDS)
        finish_entry(player);
    for (;;) {
        nanoseconds state = lane_time(states);
        nanoseconds message = messages_next(player);
        nanoseconds next = MIN(MIN(state, message), until);
        if (UNLIKELY(player->state_end != INT64_MAX) && player->state_end <= next) {
            end_state(player, player->state_end);
        } else if (next == until) {
            return;
        } else if (state == next) {
            const struct lane_row *row = states->next++;
            begin_state(player, row->time, row->field[0], row->field[1]);
        } else {
            messages_step(player, message);
        }
    }
}

static void set_fate(const struct player *player, struct rank *rank, const struct location *main)
{
    const struct transcript *transcript = &player->transcript;
    enum prv_fate fate = player->fate;
    bool is_unfinished =
        (transcript->initialized && !transcript->finalized) || main->last.open_site != NONE;
    if (!fate && is_unfinished && (transcript->paused || !player->reader->file.is_ours))
        fate = transcript->paused ? FATE_STOPPED : FATE_DIED;
    rank->news = main->end;
    rank->unselected = fate == FATE_UNSELECTED;
    rank->finalized = !fate || rank->unselected || (fate == FATE_STOPPED && transcript->finalized);
    rank->fate = fate == FATE_DIED      ? RANK_DIED
                 : fate == FATE_RUNNING ? RANK_RUNNING
                 : fate == FATE_MISSING ? RANK_MISSING
                                        : RANK_EXITED;
    if (fate == FATE_STOPPED) {
        rank->limit = LIMIT_STOPPED;
        rank->limit_time = main->end;
    }
}

static void player_free(struct player *player)
{
    for (unsigned kind = 0; kind < LANE_KINDS; kind++)
        lane_reader_close(&player->lanes[kind]);
    for (unsigned family = 0; family < FAMILY_KINDS; family++)
        free(player->open[family].items);
    free(player->arrivals.items);
    free(player->outstanding.items);
    collectives_free(player);
    transcript_free(&player->transcript);
}

void reader_play(struct reader *reader, struct event_file *file, uint32_t id)
{
    struct location *location = &reader->trace->locations.items[id];
    struct player player = {
        .reader = reader,
        .location = id,
        .rank = location->rank,
        .application = prv_heading_parent(&reader->file.heading, LEVEL_TASK, location->rank),
        .transcript = {.trace = reader->trace, .file = file},
        .request = location->thread,
        .entering = FAMILY_KINDS,
        .state_end = INT64_MAX,
        .cause = GAP_PAUSED,
        .visits = 1};
    for (unsigned kind = 0; kind < LANE_KINDS; kind++)
        player.lanes[kind] = lane_read(&reader->lanes[kind], id);
    transcript_begin(&player.transcript, id);
    struct thread_span span = reader->spans[id];
    nanoseconds first = MIN(span.first, messages_next(&player));
    if (first != INT64_MAX)
        transcript_touch(&player.transcript, first);
    /* The analysis takes a process that enters nothing for one that was not recorded. */
    uint32_t whole = NONE;
    if (!span.has_regions && first < span.last && !location->thread && !reader->file.is_ours) {
        whole = reader_site(
            reader, reader_region(reader, FAMILY_STATE, LABELS_OF_STATES, STATE_RUNNING), NULL);
        put_edge(&player, EVENT_ENTER, whole, first, 0);
    }
    nanoseconds now = -1;
    for (const struct lane_row *row; (row = lane_peek(&player.lanes[LANE_EVENTS]));) {
        player.lanes[LANE_EVENTS].next++;
        if (row->time != now)
            catch_up(&player, now = row->time);
        follow_event(&player, now, row->field[0], row->field[1]);
    }
    catch_up(&player, INT64_MAX);
    transcript_touch(&player.transcript, span.last);
    if (whole != NONE)
        put_edge(&player, EVENT_LEAVE, whole, span.last, 1);
    transcript_describe(&player.transcript, location);
    if (!location->thread)
        set_fate(&player, &reader->trace->ranks.items[location->rank], location);
    player_free(&player);
}
