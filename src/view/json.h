/* What the viewer's documents and answers share. */
#pragma once

#include "base/map.h"
#include "formats/json.h"

static inline json_t *json_id(uint32_t id)
{
    return id == NONE ? json_null() : json_count(id);
}

/* Gives an object its `begin_ns` and `end_ns`, and returns it. */
static inline json_t *with_span(json_t *object, nanoseconds begin, nanoseconds end)
{
    json_put(object, "begin_ns", json_integer(begin));
    json_put(object, "end_ns", json_integer(end));
    return object;
}
