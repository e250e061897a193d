#include "view/api/layers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "analysis/clocks.h"
#include "base/temporary.h"
#include "formats/open.h"
#include "formats/paraver/view.h"
#include "view/api/routes.h"

enum {
    LAYERS_KEPT = 4,
    /* So many values keep all their digits. Later ones keep ROUNDED_BITS, and after MOST_VALUES
     * just one. */
    EXACT_VALUES = 1024,
    ROUNDED_BITS = 7,
    MOST_VALUES = 8192
};

struct layer {
    uint32_t id;
    struct file_reader file;
    struct forest forest;
    json_t *description;
};

struct layers {
    pthread_mutex_t loading;
    pthread_rwlock_t lock; /* of `kept`, which changes only while `loading` is held too */
    struct layer *kept[LAYERS_KEPT];
    unsigned oldest;
};

struct drawing {
    const struct prv_timeline *timeline;
    struct grower *grower;
    struct map ids; /* by the bits of a value */
    json_t *values;
};

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint32_t value_id(struct drawing *drawing, double value)
{
    size_t count = drawing->ids.count;
    if (count >= EXACT_VALUES && map_get(&drawing->ids, bits_of(value)) == NONE) {
        int exponent;
        int bits = count < MOST_VALUES ? ROUNDED_BITS : 1;
        double fraction = frexp(value, &exponent);
        value = ldexp(round(ldexp(fraction, bits)), exponent - bits);
    }
    uint32_t id = map_get(&drawing->ids, bits_of(value));
    if (id != NONE)
        return id;
    map_put(&drawing->ids, bits_of(value), (uint32_t)count);
    json_t *object = json_add(drawing->values);
    json_put(object, "value", json_number(value));
    json_put(object, "label", json_text(prv_timeline_legend(drawing->timeline, value).label));
    return (uint32_t)count;
}

static bool draw_step(void *context, const struct prv_step *step)
{
    struct drawing *drawing = context;
    if (step->value != 0 && isfinite(step->value))
        grower_add_span(drawing->grower, value_id(drawing, step->value), step->begin, step->end);
    return true;
}

/* Turns a forest with a tree for each object into one with a tree for each lane. */
static void share_trees(struct forest *forest, const struct prv_timeline *timeline,
                        const struct index *index)
{
    struct tree *trees = NEW(struct tree, index->lanes.count);
    for (size_t lane = 0; lane < index->lanes.count; lane++) {
        uint32_t id = prv_timeline_holder(timeline, index->lanes.items[lane].location);
        if (id != NONE)
            trees[lane] = forest->trees.items[id];
    }
    free(forest->trees.items);
    forest->trees.items = trees;
    forest->trees.count = forest->trees.capacity = index->lanes.count;
}

static bool draw_layer(struct layer *layer, const struct prv_timeline *timeline,
                       const struct index *index, struct error *error)
{
    int file = layer->file.file = temporary_open(temporary_folder());
    if (file < 0)
        return FAIL_SYSTEM(error, "cannot create a temporary file in %s", temporary_folder());
    struct prv_outline outline = prv_timeline_outline(timeline);
    struct file_writer writer;
    file_writer_init(&writer, file);
    struct drawing drawing = {timeline, grower_new(&writer, &layer->forest), {0}, json_array()};
    bool fine = true;
    for (uint32_t object = 0; fine && object < outline.objects; object++) {
        grower_begin(drawing.grower, 0);
        fine = prv_timeline_walk(timeline, object, draw_step, &drawing, error);
        grower_end(drawing.grower);
    }
    share_trees(&layer->forest, timeline, index);
    layer->description = json_pack("{sIsososbso}", "layer", (json_int_t)layer->id, "name",
                                   json_text(outline.name), "unit", json_text(outline.unit),
                                   "categorical", !outline.gradient, "values", drawing.values);
    json_put(layer->description, "warning", json_text(outline.warning));
    fine = fine && file_writer_finish(&writer, &(struct file_head){0}, error) &&
           (file_reader_init(&layer->file, file) || FAIL(error, "cannot read a temporary file"));
    grower_free(drawing.grower);
    map_free(&drawing.ids);
    file_writer_free(&writer);
    return fine;
}

/* A job that still runs may have gained threads, which moves the ids of others. */
static bool has_same_lanes(const struct trace *trace, const struct index *index)
{
    for (size_t i = 0; i < index->lanes.count; i++) {
        const struct lane *lane = &index->lanes.items[i];
        if (lane->location >= trace->locations.count ||
            trace->locations.items[lane->location].rank != lane->rank ||
            trace->locations.items[lane->location].thread != lane->thread)
            return false;
    }
    return true;
}

static struct prv_timeline *evaluate(const struct viewer *viewer, const struct prv_view *view,
                                     struct error *error)
{
    struct trace *trace = formats_open_trace(viewer->input, error);
    if (trace && !has_same_lanes(trace, viewer->index)) {
        error_set(error, "%s has changed; start 'ranktrace view' again", viewer->input);
        trace_close(trace);
        return NULL;
    }
    if (trace && viewer->index->file.head.corrected)
        trace = clocks_correct(trace, NULL, NULL, error);
    struct prv_timeline *timeline = trace ? prv_timeline_open(view, trace, error) : NULL;
    trace_close(trace);
    return timeline;
}

static void layer_free(struct layer *layer)
{
    if (!layer)
        return;
    if (layer->file.file >= 0)
        close(layer->file.file);
    forest_free(&layer->forest);
    json_decref(layer->description);
    free(layer);
}

static struct layer *load(struct request *request, uint32_t id)
{
    struct error error;
    struct layer *layer = NEW(struct layer, 1);
    layer->id = id;
    layer->file.file = -1;
    struct prv_view *view =
        prv_view_parse(buffer_text(request->body), request->body->size, &error);
    struct prv_timeline *timeline = view ? evaluate(request->viewer, view, &error) : NULL;
    if (!timeline || !draw_layer(layer, timeline, request->index, &error)) {
        request_fail(request, timeline ? HTTP_FAILED : HTTP_UNPROCESSABLE, "%s", error.message);
        layer_free(layer);
        layer = NULL;
    }
    prv_timeline_close(timeline);
    prv_view_free(view);
    return layer;
}

static struct layer *find(const struct layers *layers, uint32_t id)
{
    for (size_t i = 0; i < LAYERS_KEPT; i++)
        if (layers->kept[i] && layers->kept[i]->id == id)
            return layers->kept[i];
    return NULL;
}

void route_cfg(struct request *request)
{
    struct layers *layers = request->viewer->layers;
    uint32_t id =
        (uint32_t)(XXH3_64bits(buffer_text(request->body), request->body->size) % LAYER_IDS);
    pthread_mutex_lock(&layers->loading);
    struct layer *layer = find(layers, id);
    if (!layer && (layer = load(request, id))) {
        pthread_rwlock_wrlock(&layers->lock);
        layer_free(layers->kept[layers->oldest]);
        layers->kept[layers->oldest] = layer;
        layers->oldest = (layers->oldest + 1) % LAYERS_KEPT;
        pthread_rwlock_unlock(&layers->lock);
    }
    if (layer)
        put_json(&request->answer.body, json_incref(layer->description));
    pthread_mutex_unlock(&layers->loading);
}

struct layers *layers_new(void)
{
    struct layers *layers = NEW(struct layers, 1);
    pthread_mutex_init(&layers->loading, NULL);
    pthread_rwlock_init(&layers->lock, NULL);
    return layers;
}

bool layers_hold(struct layers *layers, uint32_t id, struct climber *climber)
{
    pthread_rwlock_rdlock(&layers->lock);
    struct layer *layer = find(layers, id);
    if (layer)
        *climber = (struct climber){&layer->file, &layer->forest, {0}};
    else
        pthread_rwlock_unlock(&layers->lock);
    return layer != NULL;
}

void layers_release(struct layers *layers, struct climber *climber)
{
    buffer_free(&climber->block);
    pthread_rwlock_unlock(&layers->lock);
}

void layers_free(struct layers *layers)
{
    for (size_t i = 0; i < LAYERS_KEPT; i++)
        layer_free(layers->kept[i]);
    pthread_mutex_destroy(&layers->loading);
    pthread_rwlock_destroy(&layers->lock);
    free(layers);
}
