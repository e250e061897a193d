#include "view/index/stops.h"

#include <stdlib.h>

#include "analysis/hangs.h"
#include "formats/json.h"

/* Thousands of ranks in one collective would each list thousands of others. */
enum {
    MOST_AWAITED = 32
};

static json_t *stop_json(const struct standstill *standstill, const struct location *location,
                         nanoseconds cut, bool in_deadlock)
{
    static const char *const fates[] = {[RANK_EXITED] = "exited",
                                        [RANK_DIED] = "died",
                                        [RANK_RUNNING] = "running",
                                        [RANK_MISSING] = "missing"};
    const struct trace *definitions = standstill->trace;
    const struct rank *rank = &definitions->ranks.items[location->rank];
    const struct stance *stance = &standstill->ranks[location->rank];
    const struct last_state *last = &location->last;
    bool limited = rank->limit == LIMIT_STOPPED || rank->limit == LIMIT_COUNTS;
    nanoseconds time = limited ? MIN(rank->limit_time, location->end) : location->end;
    if ((rank->finalized && !limited) || (cut && time >= cut))
        return json_null();
    uint32_t id = limited ? NONE : last->open_site != NONE ? last->open_site : last->last_site;
    const struct site *site = id == NONE ? NULL : &definitions->sites.items[id];
    size_t awaited = site && stance->last == last ? MIN(stance->waits_for.count, MOST_AWAITED) : 0;
    json_t *stop = json_object();
    json_put(stop, "fate", json_text(limited ? "limit" : fates[rank->fate]));
    json_put(stop, "time_ns", json_integer(time));
    json_put(stop, "inside", json_boolean(site && last->open_site != NONE));
    json_put(stop, "call", json_text(site ? definitions->regions.items[site->region].name : NULL));
    json_put(stop, "site", json_text(site ? site_place(site).text : NULL));
    json_put(stop, "since_ns", json_integer(site ? last->since : time));
    json_put(stop, "lasted_ns", json_integer(site ? MAX(rank->news, time) - last->since : 0));
    /* A deadlock is ended from outside, in no order that means anything. */
    bool first = standstill->first_dead == location->rank && !standstill->deadlock.count;
    json_put(stop, "first", json_boolean(first));
    json_put(stop, "deadlocked", json_boolean(awaited && in_deadlock));
    json_put(stop, "waits_for", json_ranks(stance->waits_for.items, awaited));
    return stop;
}

json_t *stops_list(const struct trace *definitions, nanoseconds cut)
{
    struct standstill standstill;
    standstill_find(&standstill, definitions);
    json_t *list = json_array();
    bool *in_deadlock = NEW(bool, definitions->ranks.count);
    for (size_t i = 0; i < standstill.deadlock.count; i++)
        in_deadlock[standstill.deadlock.items[i]] = true;
    for (size_t i = 0; i < definitions->locations.count; i++) {
        const struct location *location = &definitions->locations.items[i];
        json_array_append_new(list,
                              stop_json(&standstill, location, cut, in_deadlock[location->rank]));
    }
    free(in_deadlock);
    standstill_free(&standstill);
    return list;
}
