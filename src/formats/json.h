/* What all JSON documents share. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/units.h"

/* A string of any bytes: those that are not UTF-8 become U+FFFD. NULL gives JSON's null. */
json_t *json_text(const char *text);

json_t *json_count(uint64_t count);

/* 0 for what JSON cannot hold. */
json_t *json_number(double number);

static inline json_t *json_seconds(nanoseconds time)
{
    return json_number(units_seconds(time));
}

/* Sets a key, and takes over the value. */
static inline void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

/* Appends a new object to a list, which owns it. */
static inline json_t *json_add(json_t *list)
{
    json_t *object = json_object();
    json_array_append_new(list, object);
    return object;
}

json_t *json_ranks(const uint32_t *ranks, size_t count);
