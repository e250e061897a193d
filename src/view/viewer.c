#include "view/viewer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "view/api/layers.h"
#include "view/api/routes.h"

#define JSON_TYPE "application/json"

static const struct route {
    const char *name;
    void (*answer)(struct request *request); /* NULL for a stored document */
    enum section document;
    bool needs_timeline;
    bool is_posted;
} routes[] = {
    {.name = "run", .document = SECTION_RUN},
    {.name = "report", .document = SECTION_REPORT},
    {.name = "trees", .document = SECTION_TREES},
    {.name = "topologies", .document = SECTION_TOPOLOGIES},
    {.name = "histograms", .document = SECTION_HISTOGRAMS},
    {.name = "values", .answer = route_values},
    {.name = "matrix", .answer = route_matrix},
    {.name = "tile", .answer = route_tile, .needs_timeline = true},
    {.name = "overlay", .answer = route_overlay, .needs_timeline = true},
    {.name = "tiles", .answer = route_tiles, .needs_timeline = true, .is_posted = true},
    {.name = "strip", .answer = route_strip, .needs_timeline = true},
    {.name = "at", .answer = route_at, .needs_timeline = true},
    {.name = "interval", .answer = route_interval, .needs_timeline = true},
    {.name = "find", .answer = route_find, .needs_timeline = true},
    {.name = "cfg", .answer = route_cfg, .needs_timeline = true, .is_posted = true},
};

void viewer_init(struct viewer *viewer, struct index *index, const char *input, const char *cache)
{
    *viewer = (struct viewer){index, input, cache, layers_new()};
}

static void follow_route(struct request *request, const char *name)
{
    const struct route *route = routes;
    while (route < routes + COUNT_OF(routes) && strcmp(route->name, name) != 0)
        route++;
    if (route == routes + COUNT_OF(routes))
        request_fail(request, HTTP_NOT_FOUND, "there is no such route");
    else if (route->is_posted != (request->body != NULL))
        request_fail(request, HTTP_WRONG_METHOD, "%s takes %s", name,
                     route->is_posted ? "POST" : "GET");
    else if (route->needs_timeline && !index_has_timeline(request->index))
        request_fail(request, HTTP_NOT_FOUND, "this input holds only sums, and has no timeline");
    else if (route->answer)
        route->answer(request);
    else
        file_get_packed(&request->index->file, request->index->file.head.sections[route->document],
                        &request->answer.body);
}

struct answer viewer_ask(struct viewer *viewer, const char *text, const struct buffer *body)
{
    struct index *index = viewer->index;
    struct request request = {.viewer = viewer,
                              .index = index,
                              .body = body,
                              .climber = {&index->file, &index->forest, {0}},
                              .answer = {HTTP_OK, JSON_TYPE, {0}}};
    char *words = memory_format("%s", text);
    request_split(&request, words);
    if (request_is_fine(&request))
        follow_route(&request, words);
    free(words);
    buffer_free(&request.climber.block);
    if (index->file.damaged) {
        const char *cache = __atomic_exchange_n(&viewer->cache, NULL, __ATOMIC_RELAXED);
        if (cache)
            unlink(cache);
        request.answer.status = HTTP_OK;
        request_fail(&request, HTTP_FAILED,
                     "the index is damaged; run the command again, which makes a new one");
    }
    if (request_is_fine(&request))
        return request.answer;
    buffer_free(&request.answer.body);
    return answer_failure(request.answer.status, request.error.message);
}

void viewer_free(struct viewer *viewer)
{
    layers_free(viewer->layers);
    index_close(viewer->index);
}

struct answer answer_failure(enum http_status status, const char *sentence)
{
    struct answer answer = {status, JSON_TYPE, {0}};
    put_json(&answer.body, json_pack("{so}", "error", json_text(sentence)));
    return answer;
}

bool answer_is_fine(const struct answer *answer, struct error *error)
{
    if (answer->status == HTTP_OK)
        return true;
    json_t *document = json_loadb((const char *)answer->body.data, answer->body.size, 0, NULL);
    const char *sentence = json_string_value(json_object_get(document, "error"));
    error_set(error, "%s", sentence ? sentence : "a request failed");
    json_decref(document);
    return false;
}
