#include "cli/report/excerpt.h"

#include "model/cursor.h"

static uint32_t count_left_out(const struct trace *definitions)
{
    uint32_t count = 0;
    for (size_t id = 0; id < definitions->ranks.count; id++)
        count += definitions->ranks.items[id].unselected;
    return count;
}

struct excerpt excerpt_of_profile(const struct profile *profile)
{
    return (struct excerpt){profile->from, profile->to, count_left_out(profile->definitions)};
}

static bool is_cut(const struct event *event)
{
    return event && event->kind == EVENT_GAP && event->operation == GAP_CUT;
}

static bool has_cut_edge(const struct trace *trace, uint32_t location, bool at_end)
{
    struct error error;
    struct cursor *cursor = cursor_open(trace, location, &error);
    if (!cursor)
        return false;
    bool cut = false;
    if (!at_end)
        cut = is_cut(cursor_peek(cursor));
    else if (cursor_seek(cursor, trace->locations.items[location].end, &error))
        for (const struct event *event; (event = cursor_next(cursor));)
            cut = is_cut(event);
    return cursor_close(cursor, &error) && cut;
}

/* A cut marks every location that reaches it, so the earliest and the latest tell. */
struct excerpt excerpt_of_trace(const struct trace *trace)
{
    struct excerpt excerpt = {.left_out = count_left_out(trace)};
    const struct location *all = trace->locations.items;
    uint32_t first = NONE;
    uint32_t last = NONE;
    for (uint32_t id = 0; id < trace->locations.count; id++) {
        const struct rank *rank = &trace->ranks.items[all[id].rank];
        if (rank->unselected || rank->fate == RANK_MISSING)
            continue;
        first = first == NONE || all[id].begin < all[first].begin ? id : first;
        last = last == NONE || all[id].end > all[last].end ? id : last;
    }
    if (first != NONE && all[first].begin > 0 && has_cut_edge(trace, first, false))
        excerpt.from = all[first].begin;
    if (last != NONE && has_cut_edge(trace, last, true))
        excerpt.to = all[last].end;
    return excerpt;
}
