/* Turns a thread's tallies into the totals of its location. */
#include <stdlib.h>

#include "model/rtrace/reader.h"

struct tallier {
    const struct reader *reader;
    const struct strand *strand;
    struct location *location;
    struct site_total *totals;
    /* For each tally, 1 plus the place of its total. A filtered function has its caller's. */
    uint32_t *places;
    ARRAY(struct counter_total) counters;
};

static bool is_open(const struct site_tally *tally)
{
    return (int64_t)tally->ticks < 0;
}

/* What is still open lasts as long as the thread. */
static nanoseconds length_of(const struct tallier *tallier, const struct site_tally *tally)
{
    const struct strand *strand = tallier->strand;
    uint64_t end = MAX(strand->last_time, strand->open_site == NONE ? 0 : strand->open_time);
    end = MAX(end, strand->polls ? strand->polls->last_exit : 0);
    uint64_t ticks = tally->ticks + (is_open(tally) ? end : 0);
    return (int64_t)ticks < 0 ? 0 : reader_span(tallier->reader, strand, ticks);
}

static uint32_t add_visits(struct tallier *tallier, const struct site_tally *tally,
                           uint32_t caller)
{
    uint32_t site = reader_event_site(tallier->reader, tallier->strand->process, tally->site);
    if (site == SITE_FILTERED)
        return caller;
    nanoseconds time = length_of(tallier, tally);
    if (caller)
        tallier->totals[caller - 1].time = MAX(tallier->totals[caller - 1].time - time, 0);
    tallier->totals[tallier->location->total_count] = (struct site_total){.site = site,
                                                                          .calls = tally->calls,
                                                                          .time = time,
                                                                          .caller = caller,
                                                                          .open = is_open(tally)};
    return ++tallier->location->total_count;
}

static void add_counter(struct tallier *tallier, const struct site_tally *samples)
{
    uint32_t counter = map_get(&tallier->strand->process->counters, samples->site);
    const struct site_tally *bounds = samples + 1;
    if (counter != NONE && samples->calls && bounds->kind == TALLY_BOUNDS)
        ARRAY_PUSH(tallier->counters,
                   (struct counter_total){counter, samples->calls,
                                          counter_value(COUNTER_DOUBLE, samples->ticks),
                                          counter_value(COUNTER_DOUBLE, bounds->calls),
                                          counter_value(COUNTER_DOUBLE, bounds->ticks)});
}

/* Adds to the total of the tally that this one links to. */
static void add_detail(struct tallier *tallier, const struct site_tally *tally, uint32_t place)
{
    struct site_total *total = &tallier->totals[place - 1];
    if (total->site != reader_event_site(tallier->reader, tallier->strand->process, tally->site))
        return;
    if (tally->kind == TALLY_UNTIMED) {
        total->untimed += tally->calls;
        total->calls += tally->calls;
    } else if (tally->kind == TALLY_SENDS) {
        total->messages.sent += tally->calls;
        total->messages.bytes += tally->ticks;
    } else if (tally->kind == TALLY_RECEIVES) {
        total->messages.received += tally->calls;
        total->bytes_received += tally->ticks;
    }
}

/* Keeps the totals that have something in them or below them. */
static void drop_empty(struct location *location, struct site_total *totals, uint32_t *places)
{
    for (uint32_t i = 0; i < location->total_count; i++)
        places[i] = totals[i].calls || totals[i].time || totals[i].open;
    for (uint32_t i = location->total_count; i--;)
        if (places[i] && totals[i].caller)
            places[totals[i].caller - 1] = 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < location->total_count; i++) {
        if (!places[i])
            continue;
        totals[kept] = totals[i];
        totals[kept].caller = totals[i].caller ? places[totals[i].caller - 1] : 0;
        places[i] = ++kept;
    }
    location->total_count = kept;
}

void reader_apply_tallies(struct reader *reader, const struct strand *strand,
                          const struct site_tally *tallies, uint32_t count,
                          struct location *location)
{
    struct tallier tallier = {reader, strand, location, NEW(struct site_total, count),
                              .places = NEW(uint32_t, count)};
    for (uint32_t i = 0; i < count; i++) {
        const struct site_tally *tally = &tallies[i];
        uint32_t linked = tally->link ? tallier.places[tally->link - 1] : 0;
        if (tally->kind == TALLY_VISITS)
            tallier.places[i] = add_visits(&tallier, tally, linked);
        else if (tally->kind == TALLY_PAUSES)
            location->paused = length_of(&tallier, tally);
        else if (tally->kind == TALLY_SAMPLES && i + 1 < count)
            add_counter(&tallier, tally);
        else if (linked)
            add_detail(&tallier, tally, linked);
    }
    drop_empty(location, tallier.totals, tallier.places);
    struct arena *arena = &reader->trace->arena;
    location->totals =
        arena_copy(arena, tallier.totals, location->total_count * sizeof *tallier.totals);
    location->counter_count = (uint32_t)tallier.counters.count;
    if (location->counter_count)
        location->counters = arena_copy(arena, tallier.counters.items,
                                        location->counter_count * sizeof *location->counters);
    free(tallier.counters.items);
    free(tallier.places);
    free(tallier.totals);
}
