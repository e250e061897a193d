#include "view/api/request.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_NUMBER_CHARACTERS = 20
};

void request_split(struct request *request, char *text)
{
    char *rest = text;
    strsep(&rest, "?");
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *name = strsep(&value, "=");
        if (request->parameter_count == MOST_PARAMETERS) {
            request_fail(request, HTTP_BAD_REQUEST, "there are too many parameters");
            return;
        }
        request->parameters[request->parameter_count++] =
            (struct parameter){name, value ? value : ""};
    }
}

void request_fail(struct request *request, enum http_status status, const char *format, ...)
{
    if (!request_is_fine(request))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request->error.message, sizeof request->error.message, format, arguments);
    va_end(arguments);
    request->answer.status = status;
}

const char *request_text(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->parameter_count; i++)
        if (strcmp(request->parameters[i].name, name) == 0)
            return request->parameters[i].value;
    return NULL;
}

int64_t request_number(struct request *request, const char *name, int64_t least, int64_t most)
{
    const char *text = request_text(request, name);
    char *end = NULL;
    errno = 0;
    long long number = text ? strtoll(text, &end, 10) : 0;
    if (text && end != text && !*end && !errno && number >= least && number <= most)
        return number;
    request_fail(request, HTTP_BAD_REQUEST, "%s must be a whole number from %lld to %lld", name,
                 (long long)least, (long long)most);
    return least;
}

unsigned request_choice(struct request *request, const char *name, const char *const *words,
                        size_t count)
{
    const char *text = request_text(request, name);
    for (unsigned i = 0; text && i < count; i++)
        if (strcmp(text, words[i]) == 0)
            return i;
    struct buffer known = {0};
    for (size_t i = 0; i < count; i++)
        buffer_print(&known, "%s%s", i ? ", " : "", words[i]);
    request_fail(request, HTTP_BAD_REQUEST, "%s must be one of %s", name, buffer_text(&known));
    buffer_free(&known);
    return 0;
}

uint32_t request_optional_id(struct request *request, const char *name, size_t count)
{
    return request_text(request, name)
               ? (uint32_t)request_number(request, name, 0, (int64_t)count - 1)
               : NONE;
}

void request_lanes(struct request *request, struct area *area)
{
    uint32_t count = (uint32_t)request->index->lanes.count;
    area->first_lane = 0;
    area->end_lane = count;
    if (!request_text(request, "first_lane") && !request_text(request, "lanes"))
        return;
    area->first_lane = (uint32_t)request_number(request, "first_lane", 0, (int64_t)count - 1);
    area->end_lane =
        area->first_lane + (uint32_t)request_number(request, "lanes", 1, count - area->first_lane);
}

static int append(const char *text, size_t size, void *context)
{
    struct buffer *out = context;
    memcpy(buffer_must_reserve(out, size), text, size);
    out->size += size;
    return 0;
}

void put_json(struct buffer *out, json_t *document)
{
    json_dump_callback(document, append, out,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    json_decref(document);
}

void put_numbers(struct buffer *out, const int64_t *numbers, size_t count)
{
    char *start = buffer_must_reserve(out, count * (MOST_NUMBER_CHARACTERS + 1) + 3);
    char *at = start;
    if (out->size && start[-1] != '[')
        *at++ = ',';
    for (size_t i = 0; i < count; i++) {
        char digits[MOST_NUMBER_CHARACTERS];
        size_t length = 0;
        uint64_t rest = numbers[i] < 0 ? -(uint64_t)numbers[i] : (uint64_t)numbers[i];
        for (; rest || !length; rest /= 10)
            digits[length++] = (char)('0' + rest % 10);
        *at++ = i ? ',' : '[';
        if (numbers[i] < 0)
            *at++ = '-';
        while (length)
            *at++ = digits[--length];
    }
    *at++ = ']';
    out->size += (size_t)(at - start);
}

void put_arrows(struct buffer *out, const char *key, const char *count_key,
                struct picked_arrows arrows)
{
    buffer_print(out, "\"%s\":[", key);
    for (size_t i = 0; i < arrows.list.count; i++) {
        const struct arrow *arrow = &arrows.list.items[i];
        int64_t numbers[] = {id_or_minus(arrow->from),
                             arrow->sent,
                             id_or_minus(arrow->to),
                             arrow->received,
                             (int64_t)MIN(arrow->bytes, INT64_MAX),
                             arrow->waiting};
        put_numbers(out, numbers, COUNT_OF(numbers));
    }
    buffer_print(out, "],\"%s\":%llu", count_key, (unsigned long long)arrows.count);
    free(arrows.list.items);
}
