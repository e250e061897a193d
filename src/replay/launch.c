/* Nodes start at different times and their clocks may disagree, but they leave MPI_Init together.
 */
#include <stdlib.h>

#include "model/cursor.h"
#include "replay/replay.h"

enum {
    EVENTS_SEARCHED = 1 << 16,
    UNSEEN = -2,
    UNKNOWN = -1
};

static nanoseconds end_of_init(const struct trace *trace, const struct rank *rank)
{
    struct error ignored; /* the replay meets the same damage, and reports it */
    struct cursor *cursor = cursor_open(trace, rank->first_location, &ignored);
    const struct event *event;
    nanoseconds end = UNKNOWN;
    for (size_t i = 0;
         cursor && end == UNKNOWN && i < EVENTS_SEARCHED && (event = cursor_next(cursor)); i++)
        if (event->kind == EVENT_LEAVE && trace->regions.items[event->region].role == ROLE_INIT)
            end = event->time;
    return cursor_close(cursor, &ignored) ? end : UNKNOWN;
}

static bool all_equal(const nanoseconds *times, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (times[i] != times[0])
            return false;
    return true;
}

void replay_align_nodes(const struct trace *trace, nanoseconds *begins)
{
    size_t count = trace->nodes.count;
    if (all_equal(begins, count))
        return;
    nanoseconds *ends = NEW(nanoseconds, count);
    for (size_t node = 0; node < count; node++)
        ends[node] = UNSEEN;
    nanoseconds longest = 0;
    for (size_t i = 0; i < trace->ranks.count; i++) {
        const struct rank *rank = &trace->ranks.items[i];
        if (rank->node >= count || ends[rank->node] != UNSEEN || rank->fate == RANK_MISSING ||
            rank->unselected)
            continue;
        ends[rank->node] = end_of_init(trace, rank);
        if (ends[rank->node] >= 0)
            longest = MAX(longest, ends[rank->node] - begins[rank->node]);
    }
    for (size_t node = 0; node < count; node++)
        if (ends[node] >= 0)
            begins[node] = ends[node] - longest;
    free(ends);
}
