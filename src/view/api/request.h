/* A request in the course of being answered. Failure is sticky, so a route reads all of its
 * parameters and then checks once. */
#pragma once

#include "view/json.h"
#include "view/viewer.h"

/* No time in a request lies beyond this, so sums of two cannot overflow. */
#define LATEST_ASKED (((nanoseconds)1 << 62) - 1)

enum {
    MOST_PARAMETERS = 12
};

struct request {
    struct viewer *viewer;
    struct index *index;
    const struct buffer *body;
    struct parameter {
        const char *name;
        const char *value;
    } parameters[MOST_PARAMETERS];
    size_t parameter_count;
    struct climber climber; /* of the index's forest */
    struct answer answer;
    struct error error;
};

/* Takes the parameters out of `text`, which must outlast the request, and leaves the route. */
void request_split(struct request *request, char *text);

/* The first failure counts. */
void request_fail(struct request *request, enum http_status status, const char *format, ...)
    PRINTF_LIKE(3, 4);

static inline bool request_is_fine(const struct request *request)
{
    return request->answer.status == HTTP_OK;
}

/* NULL if it is absent. */
const char *request_text(const struct request *request, const char *name);

/* These two fail the request if the parameter is absent or wrong, and then return the least. */
int64_t request_number(struct request *request, const char *name, int64_t least, int64_t most);
unsigned request_choice(struct request *request, const char *name, const char *const *words,
                        size_t count);

/* An id below `count`; NONE if the parameter is absent. */
uint32_t request_optional_id(struct request *request, const char *name, size_t count);

/* Sets the lanes of `area` to those of first_lane and lanes, or to all. */
void request_lanes(struct request *request, struct area *area);

/* Appends a document, and releases it. */
void put_json(struct buffer *out, json_t *document);

/* Appends "[1,2,3]", after a comma unless it is the first item of a list. Many times faster than
 * building a document. */
void put_numbers(struct buffer *out, const int64_t *numbers, size_t count);

/* Appends `"KEY":[...],"COUNT_KEY":N`, and releases the arrows. */
void put_arrows(struct buffer *out, const char *key, const char *count_key,
                struct picked_arrows arrows);

/* An id in a list of numbers. */
static inline int64_t id_or_minus(uint32_t id)
{
    return id == NONE ? -1 : (int64_t)id;
}
