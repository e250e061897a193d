#include "analysis/values.h"

#include <stdlib.h>

#include "analysis/causes/links.h"

enum {
    /* Values travel in parts, so that the first worker never holds them all beside the profile. */
    ROUNDS = 8
};

/* A slot travels as one of these with its location and path, and then one for each value. */
union record {
    struct {
        uint32_t location;
        uint32_t slot;
        uint32_t path;
        uint32_t values;
    };
    struct {
        double value;
        uint16_t metric;
        uint16_t outside; /* the first ancestor that does not get the value too, or the end */
    };
};

static enum standard_metric time_metric(const struct trace *trace, const struct slot *slot)
{
    if (slot->kind == SLOT_IDLE)
        return METRIC_OMP_IDLE;
    if (slot->kind != PATH_CALL)
        return slot->kind == PATH_OVERHEAD ? METRIC_OVERHEAD : METRIC_COMPUTATION;
    return region_time_metric(&trace->regions.items[trace->sites.items[slot->site].region]);
}

static uint32_t post_value(struct worker *worker, unsigned metric, unsigned outside, double value)
{
    if (value == 0)
        return 0;
    *(union record *)worker_post(worker, 0, sizeof(union record)) =
        (union record){.value = value, .metric = (uint16_t)metric, .outside = (uint16_t)outside};
    return 1;
}

static uint32_t post_values(struct engine *engine, const struct slot *slot)
{
    struct worker *worker = engine->worker;
    const unsigned all = STANDARD_METRICS;
    uint32_t count =
        post_value(worker, time_metric(engine->trace, slot), all, units_seconds(slot->time));
    count += post_value(worker, METRIC_VISITS, all, (double)slot->visits);
    count += post_value(worker, METRIC_CRITICAL_PATH, all, units_seconds(slot->critical));
    for (unsigned i = 0; slot->traffic && i < TRAFFIC_METRICS; i++)
        count += post_value(worker, METRIC_SYNCS + i, all, (double)slot->traffic[i]);
    /* A wait is already part of its call's time. */
    for (unsigned i = METRIC_EXECUTION; slot->waits && i < METRIC_OVERHEAD; i++) {
        unsigned parent = (unsigned)standard_metrics[i].parent;
        count += post_value(worker, i, parent == METRIC_WRONG_ORDER ? METRIC_LATE_SENDER : parent,
                            units_seconds(slot->waits[i]));
    }
    for (unsigned i = 0; slot->costs && i < 2 * DELAY_KINDS; i++)
        count += post_value(worker, delay_metrics[i / 2] + 1 + i % 2, all,
                            (double)slot->costs[i] / COST_SCALE / (double)SECOND);
    return count;
}

static void post_slots(struct engine *engine, const struct thread *thread)
{
    struct buffer *out = &engine->worker->out[0];
    for (uint32_t i = 1; i < thread->slots.count; i++) {
        size_t head = out->size;
        worker_post(engine->worker, 0, sizeof(union record));
        uint32_t values = post_values(engine, &thread->slots.items[i]);
        *(union record *)(out->data + head) = (union record){.location = thread->location,
                                                             .slot = i,
                                                             .path = thread->slots.items[i].path,
                                                             .values = values};
    }
}

static uint64_t slot_key(uint32_t location, uint32_t slot)
{
    return (uint64_t)location << 32 | slot;
}

static void add_values(struct profile *profile, const struct buffer *in, struct map *paths)
{
    const union record *records = (const void *)in->data;
    for (size_t at = 0; at < in->size / sizeof *records; at += 1 + records[at].values) {
        const union record *head = &records[at];
        if (map_get(paths, slot_key(head->location, head->slot)) != NONE)
            map_put(paths, slot_key(head->location, head->slot), head->path);
        for (const union record *value = head + 1; value <= head + head->values; value++)
            for (int metric = value->metric; metric >= 0 && metric != value->outside;
                 metric = standard_metrics[metric].parent)
                profile_edit_row(profile, (uint32_t)metric, head->path)[head->location] +=
                    value->value;
    }
}

static void want_path(struct map *paths, uint32_t location, uint32_t slot)
{
    if (slot != SLOT_NOWHERE)
        map_put(paths, slot_key(location, slot), 0);
}

void values_gather(struct engine *engine, struct analysis *result)
{
    struct map paths = {0};
    struct worst_wait *worst = result->worst_waits.items;
    struct unmatched_message *unmatched = result->unmatched.items;
    for (size_t i = 0; i < result->worst_waits.count; i++)
        want_path(&paths, worst[i].cause_location, worst[i].cause_path);
    for (size_t i = 0; i < result->unmatched.count; i++)
        want_path(&paths, unmatched[i].location, unmatched[i].path);
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t i = round; i < engine->matcher.location_count; i += ROUNDS)
            post_slots(engine, &engine->matcher.threads[i]);
        worker_exchange(engine->worker);
        for (uint32_t i = 0; result->profile && i < engine->worker->count; i++)
            add_values(result->profile, &engine->worker->in[i], &paths);
    }
    for (size_t i = 0; i < result->worst_waits.count; i++)
        worst[i].cause_path =
            map_get(&paths, slot_key(worst[i].cause_location, worst[i].cause_path));
    for (size_t i = 0; i < result->unmatched.count; i++)
        unmatched[i].path = map_get(&paths, slot_key(unmatched[i].location, unmatched[i].path));
    map_free(&paths);
}
