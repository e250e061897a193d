#include "view/html/packing.h"

#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "view/html/bundle.h"

enum {
    LEVEL = 4,
    /* These bound the time, where answers are so regular that their size does not. */
    MOST_VALUE_ANSWERS = 20000,
    MOST_MATRIX_TILES = 256
};
#define MOST_VALUE_BYTES (64 * MIB)

void packing_init(struct packing *packing, struct viewer *viewer, size_t limit,
                  struct progress *progress)
{
    *packing = (struct packing){
        .viewer = viewer, .progress = progress, .limit = limit, .final_limit = limit};
    if (deflateInit(&packing->stream, LEVEL) != Z_OK)
        memory_exhausted(1, MIB);
}

static void put_packed(struct packing *packing, const struct buffer *body)
{
    z_stream *stream = &packing->stream;
    deflateReset(stream);
    stream->next_in = body->data;
    stream->avail_in = (uInt)body->size;
    stream->avail_out = (uInt)deflateBound(stream, body->size);
    stream->next_out = buffer_must_reserve(&packing->packed, stream->avail_out);
    deflate(stream, Z_FINISH);
    put_base64(&packing->text, packing->packed.data, stream->total_out);
}

bool packing_add(struct packing *packing, const char *format, ...)
{
    char request[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(request, sizeof request, format, arguments);
    va_end(arguments);
    struct answer answer = viewer_ask(packing->viewer, request, NULL);
    packing->failed = packing->failed || !answer_is_fine(&answer, &packing->error);
    size_t before = packing->text.size;
    buffer_print(&packing->text, "%s\"%s\":\"", before ? ",\n" : "", request);
    put_packed(packing, &answer.body);
    buffer_print(&packing->text, "\"");
    packing->unpacked += answer.body.size;
    buffer_free(&answer.body);
    progress_show(packing->progress, "filling the page",
                  (double)packing->text.size / (double)packing->final_limit);
    if (packing->text.size <= packing->limit && !packing->failed)
        return true;
    packing->text.size = before;
    return false;
}

void packing_allow(struct packing *packing, double part)
{
    size_t used = packing->text.size;
    packing->limit = used + (size_t)(part * (double)(packing->final_limit - used));
}

void packing_free(struct packing *packing)
{
    deflateEnd(&packing->stream);
    buffer_free(&packing->text);
    buffer_free(&packing->packed);
}

/* A request for values, and the part of its metric that it covers. */
struct wish {
    double weight;
    uint32_t metric;
    uint32_t id;
    enum {
        WISH_ALL,
        WISH_PATH,
        WISH_REGION
    } scope;
    bool below;
};

struct wishes {
    struct wish *items;
    size_t count;
    size_t capacity;
};

static int heaviest_first(const void *left, const void *right)
{
    const struct wish *a = left;
    const struct wish *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    if (a->metric != b->metric)
        return COMPARE(a->metric, b->metric);
    if (a->scope != b->scope)
        return COMPARE(a->scope, b->scope);
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->below, b->below);
}

/* Adds a wish, or adds its weight to the same one among those in `known`. */
static void wish_for(struct wishes *wishes, struct map *known, struct wish wish)
{
    uint64_t key = (uint64_t)wish.id << 3 | (uint64_t)wish.scope << 1 | wish.below;
    uint32_t at = map_get(known, key);
    if (at < wishes->count) {
        wishes->items[at].weight += wish.weight;
        return;
    }
    map_put(known, key, (uint32_t)wishes->count);
    ARRAY_PUSH(*wishes, wish);
}

/* Lists the requests that are not all zeros, for the metric whose rows these are. */
static void list_wishes(const struct index *index, const struct value_row *rows, size_t count,
                        struct wishes *wishes)
{
    const struct path *paths = index->paths.items;
    uint32_t metric = rows->metric;
    double whole = 0;
    double *inclusive = NEW(double, index->paths.count);
    bool *is_parent = NEW(bool, index->paths.count);
    struct map known = {0};
    for (size_t i = 0; i < count; i++)
        whole += fabs(rows[i].total);
    wish_for(wishes, &known, (struct wish){INFINITY, metric, 0, WISH_ALL, false});
    for (size_t i = 0; i < count; i++) {
        uint32_t path = rows[i].path;
        double weight = MAX(whole > 0 ? fabs(rows[i].total) / whole : 0, DBL_MIN);
        inclusive[path] = weight;
        wish_for(wishes, &known, (struct wish){weight, metric, path, WISH_PATH, false});
        wish_for(wishes, &known,
                 (struct wish){weight, metric, paths[path].region, WISH_REGION, false});
    }
    for (uint32_t path = (uint32_t)index->paths.count; path-- > 0;) {
        double weight = inclusive[path];
        if (paths[path].parent != NONE) {
            inclusive[paths[path].parent] += weight;
            is_parent[paths[path].parent] = true;
        }
        if (weight > 0 && is_parent[path])
            wish_for(wishes, &known, (struct wish){weight, metric, path, WISH_PATH, true});
        if (weight > 0)
            wish_for(wishes, &known,
                     (struct wish){weight, metric, paths[path].region, WISH_REGION, true});
    }
    map_free(&known);
    free(is_parent);
    free(inclusive);
}

bool packing_add_values(struct packing *packing)
{
    const struct index *index = packing->viewer->index;
    const struct value_row *rows = index->rows.items;
    struct wishes wishes = {0};
    for (size_t first = 0, end = 0; first < index->rows.count; first = end) {
        while (end < index->rows.count && rows[end].metric == rows[first].metric)
            end++;
        list_wishes(index, rows + first, end - first, &wishes);
    }
    ARRAY_SORT(wishes, heaviest_first);
    uint64_t most_unpacked = packing->unpacked + MOST_VALUE_BYTES;
    size_t added = 0;
    for (; added < MIN(wishes.count, MOST_VALUE_ANSWERS) && packing->unpacked < most_unpacked;
         added++) {
        const struct wish *wish = &wishes.items[added];
        if (!(wish->scope == WISH_ALL
                  ? packing_add(packing, "values?metric=%u", wish->metric)
                  : packing_add(packing, "values?metric=%u&%s=%u%s", wish->metric,
                                wish->scope == WISH_PATH ? "path" : "region", wish->id,
                                wish->below ? "&below=1" : "")))
            break;
    }
    free(wishes.items);
    return added == wishes.count;
}

unsigned packing_add_matrix(struct packing *packing, const char *by, uint32_t size)
{
    uint32_t last = MAX(size, 1) - 1;
    unsigned least = 0;
    while (last >> least >= MATRIX_SIDE)
        least++;
    for (least++; least; least--) {
        size_t before = packing->text.size;
        uint32_t side = (last >> (least - 1)) / MATRIX_SIDE + 1;
        bool fits = side * side <= MOST_MATRIX_TILES;
        for (uint32_t i = 0; fits && i < side * side; i++)
            fits = packing_add(packing, "matrix?by=%s&merge=%u&y=%u&x=%u", by, least - 1, i / side,
                               i % side);
        if (!fits) {
            packing->text.size = before;
            break;
        }
    }
    return least;
}
