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

void request_table_free(struct request_table *table)
{
    free(table->started.items);
    map_free(&table->by_request);
    *table = (struct request_table){0};
}
