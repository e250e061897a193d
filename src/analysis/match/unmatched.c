/* Counts the messages that have no partner, and keeps the earliest for the list. */
#include "analysis/match/parts.h"

static int by_time(const void *one, const void *other)
{
    const struct unmatched_message *a = one;
    const struct unmatched_message *b = other;
    const int orders[] = {COMPARE(a->time, b->time),       COMPARE(a->location, b->location),
                          COMPARE(b->is_send, a->is_send), COMPARE(a->partner, b->partner),
                          COMPARE(a->comm, b->comm),       COMPARE(a->tag, b->tag),
                          COMPARE(a->bytes, b->bytes),     COMPARE(a->path, b->path)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return 0;
}

size_t unmatched_sort(struct unmatched_message *messages, size_t count)
{
    memory_sort(messages, count, sizeof *messages, by_time);
    return MIN(count, UNMATCHED_LISTED);
}

void unmatched_note(struct matcher *matcher, const struct call *first, const struct call *last,
                    const struct unmatched_message *message)
{
    if (matcher->observer->unmatched)
        matcher->observer->unmatched(matcher->observer->context, message, first, last);
    if (!rank_set_has(matcher->counted, matcher->trace->locations.items[message->location].rank))
        return;
    if (message->partner != NONE && matcher->trace->ranks.items[message->partner].unselected) {
        matcher->counts.outside++;
        return;
    }
    if (message->is_send)
        matcher->counts.unmatched_sends++;
    else
        matcher->counts.unmatched_receives++;
    if (message->time > matcher->latest_listed)
        return;
    ARRAY_PUSH(matcher->unmatched, *message);
    if (matcher->unmatched.count == 2 * UNMATCHED_LISTED) {
        matcher->unmatched.count =
            unmatched_sort(matcher->unmatched.items, matcher->unmatched.count);
        matcher->latest_listed = matcher->unmatched.items[UNMATCHED_LISTED - 1].time;
    }
}
