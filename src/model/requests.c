#include "model/requests.h"

#include <stdlib.h>

void request_table_put(struct request_table *table, const struct event *event, uint64_t note)
{
    request_table_take(table, event->request, NULL);
    map_put(&table->by_request, event->request, (uint32_t)table->started.count);
    ARRAY_PUSH(table->started, (struct started_request){*event, note});
}

const struct started_request *request_table_find(const struct request_table *table,
                                                 uint64_t request)
{
    uint32_t at = map_get(&table->by_request, request);
    return at == NONE ? NULL : &table->started.items[at];
}

bool request_table_take(struct request_table *table, uint64_t request,
                        struct started_request *taken)
{
    uint32_t at = map_take(&table->by_request, request);
    if (at == NONE)
        return false;
    if (taken)
        *taken = table->started.items[at];
    if (at != --table->started.count) {
        table->started.items[at] = table->started.items[table->started.count];
        map_put(&table->by_request, table->started.items[at].event.request, at);
    }
    return true;
}

static int by_note(const void *one, const void *other)
{
    return COMPARE((*(const struct started_request *const *)one)->note,
                   (*(const struct started_request *const *)other)->note);
}

struct event *request_table_list(const struct request_table *table)
{
    size_t count = table->started.count;
    const struct started_request **order = NEW(const struct started_request *, count);
    for (size_t i = 0; i < count; i++)
        order[i] = &table->started.items[i];
    memory_sort(order, count, sizeof(const struct started_request *), by_note);
    struct event *events = NEW(struct event, count);
    for (size_t i = 0; i < count; i++)
        events[i] = order[i]->event;
    free(order);
    return events;
}

void request_table_free(struct request_table *table)
{
    free(table->started.items);
    map_free(&table->by_request);
    *table = (struct request_table){0};
}
