/* Many tiles and overlays in one answer. A request costs a browser more than a tile costs us. */
#include <endian.h>
#include <sched.h>
#include <stdatomic.h>

#include "base/text.h"
#include "base/workers.h"
#include "view/api/routes.h"

enum {
    MOST_PARTS = 128,
    MOST_THREADS = 4, /* login nodes are shared */
    PARTS_A_THREAD = 2
};

struct batch {
    struct viewer *viewer;
    const char *asked[MOST_PARTS];
    struct answer answers[MOST_PARTS];
    unsigned count;
    atomic_uint next;
};

static bool is_part(const char *line)
{
    return text_starts_with(line, "tile?") || text_starts_with(line, "overlay?");
}

static bool read_parts(struct request *request, struct text *text, struct batch *batch)
{
    for (char *line; request_is_fine(request) && (line = text_line(text));) {
        line = text_trim(line);
        if (!line[0])
            continue;
        if (!is_part(line))
            request_fail(request, HTTP_BAD_REQUEST, "line %u asks for no tile or overlay",
                         text->line);
        else if (batch->count == MOST_PARTS)
            request_fail(request, HTTP_TOO_LARGE, "ask for at most %d tiles and overlays at once",
                         MOST_PARTS);
        else
            batch->asked[batch->count++] = line;
    }
    return request_is_fine(request);
}

static bool answer_parts(struct worker *worker, void *context, struct error *error)
{
    struct batch *batch = context;
    (void)worker, (void)error;
    for (unsigned part; (part = batch->next++) < batch->count;)
        batch->answers[part] = viewer_ask(batch->viewer, batch->asked[part], NULL);
    return true;
}

static uint32_t threads_for(unsigned parts)
{
    cpu_set_t allowed;
    int processors = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    return MIN((unsigned)MIN(processors, MOST_THREADS), parts / PARTS_A_THREAD);
}

static void put_part(struct buffer *out, const struct buffer *part)
{
    uint32_t size = htole32((uint32_t)part->size);
    buffer_must_reserve(out, sizeof size + part->size);
    buffer_put(out, &size, sizeof size);
    buffer_put(out, part->data, part->size);
}

void route_tiles(struct request *request)
{
    struct text text;
    struct error error;
    if (!text_copy(&text, request->body->data, request->body->size, &error)) {
        request_fail(request, HTTP_BAD_REQUEST, "%s", error.message);
        return;
    }
    struct batch batch = {.viewer = request->viewer};
    if (read_parts(request, &text, &batch) &&
        !workers_run(threads_for(batch.count), NULL, answer_parts, &batch, &error))
        request_fail(request, HTTP_FAILED, "%s", error.message);
    for (struct answer *part = batch.answers; part < batch.answers + batch.count; part++) {
        if (!answer_is_fine(part, &error))
            request_fail(request, part->status, "%s", error.message);
        if (request_is_fine(request))
            put_part(&request->answer.body, &part->body);
        buffer_free(&part->body);
    }
    request->answer.type = "application/octet-stream";
    text_free(&text);
}
