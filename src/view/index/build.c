#include "view/index/build.h"

#include <stdlib.h>
#include <string.h>

#include "formats/json.h"
#include "view/index/combine.h"
#include "view/index/documents.h"

enum {
    BLOCK_PAIRS = 16 * 1024
};

struct index_builder {
    struct file_writer writer;
    struct file_head head;
    struct capture capture;
};

struct index_builder *index_builder_new(int file)
{
    struct index_builder *builder = NEW(struct index_builder, 1);
    file_writer_init(&builder->writer, file);
    capture_init(&builder->capture, &builder->writer);
    return builder;
}

const struct analysis_observer *index_builder_observer(const struct index_builder *builder)
{
    return &builder->capture.observer;
}

static void put_document(struct index_builder *builder, enum section section, json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT | JSON_REAL_PRECISION(15));
    if (!text)
        memory_exhausted(1, MIB);
    builder->head.sections[section] = file_put_packed(&builder->writer, text, strlen(text));
    free(text);
    json_decref(document);
}

static void put_warnings(struct index_builder *builder, const struct trace *definitions)
{
    struct buffer text = {0};
    for (size_t i = 0; i < definitions->warnings.count; i++)
        buffer_put_string(&text, definitions->warnings.items[i]);
    builder->head.sections[SECTION_WARNINGS] =
        file_put_packed(&builder->writer, text.data, text.size);
    buffer_free(&text);
}

static enum path_use use_of(const struct call_path *path, const struct region *region)
{
    if (region->paradigm == PARADIGM_MPI)
        return USE_MPI;
    if (path->kind == PATH_OVERHEAD)
        return USE_OVERHEAD;
    return region_idles(region) ? USE_IDLE : USE_WORK;
}

static struct path *list_paths(const struct profile *profile)
{
    struct path *paths = NEW(struct path, profile->paths.count);
    for (size_t i = 0; i < profile->paths.count; i++) {
        const struct call_path *path = &profile->paths.items[i];
        paths[i] = (struct path){path->parent, path->region,
                                 use_of(path, &profile->definitions->regions.items[path->region])};
    }
    return paths;
}

/* Puts a row into the order of lanes. False if it is all zeros there. */
static bool gather_row(const double *row, const struct lanes *lanes, enum metric_combine how,
                       double *values, double *total)
{
    bool any = false;
    *total = 0;
    for (size_t lane = 0; row && lane < lanes->list.count; lane++) {
        double value = row[lanes->list.items[lane].location];
        values[lane] = isfinite(value) ? value : 0;
        *total = combine(how, *total, values[lane]);
        any = any || values[lane] != 0;
    }
    return any;
}

static void put_profile(struct index_builder *builder, const struct profile *profile,
                        const struct lanes *lanes)
{
    ARRAY(uint32_t) combines = {0};
    ARRAY(struct value_row) rows = {0};
    double *values = NEW(double, lanes->list.count);
    json_t *metrics = json_array();
    for (uint32_t id = 0; id < profile->metrics.count; id++) {
        const struct metric *metric = &profile->metrics.items[id];
        json_t *object = document_metric(metric);
        ARRAY_PUSH(combines, metric->combine);
        for (uint32_t path = 0; path < profile->paths.count; path++) {
            double total;
            if (!gather_row(profile_row(profile, id, path), lanes, metric->combine, values,
                            &total))
                continue;
            struct block block =
                file_put_packed(&builder->writer, values, lanes->list.count * sizeof *values);
            ARRAY_PUSH(rows, (struct value_row){id, path, total, block});
            json_array_append_new(json_object_get(object, "paths"), json_count(path));
            json_array_append_new(json_object_get(object, "totals"), json_number(total));
        }
        json_array_append_new(metrics, object);
    }
    put_document(builder, SECTION_TREES, json_pack("{so}", "metrics", metrics));
    builder->head.sections[SECTION_METRICS] = FILE_PUT_ARRAY(&builder->writer, combines);
    builder->head.sections[SECTION_ROWS] = FILE_PUT_ARRAY(&builder->writer, rows);
    free(combines.items);
    free(rows.items);
    free(values);
}

static uint32_t node_of(const struct subject *subject, uint32_t rank)
{
    uint32_t location = subject->profile->definitions->ranks.items[rank].first_location;
    uint32_t lane = subject->lanes->of_location[location];
    return lane == NONE ? NONE : subject->lanes->list.items[lane].node;
}

static void put_traffic(struct index_builder *builder, const struct subject *subject)
{
    const struct analysis *analysis = subject->sources->breakdown->analysis;
    ARRAY(struct traffic) pairs = {0};
    ARRAY(struct traffic_block) blocks = {0};
    for (size_t i = 0; analysis && i < analysis->pairs.count; i++) {
        const struct pair *pair = &analysis->pairs.items[i];
        struct traffic traffic = {
            .ranks = {pair->sender, pair->receiver},
            .nodes = {node_of(subject, pair->sender), node_of(subject, pair->receiver)},
            .count = pair->count,
            .bytes = pair->bytes,
            .waiting = pair->waiting};
        if (traffic.nodes[0] != NONE || traffic.nodes[1] != NONE)
            ARRAY_PUSH(pairs, traffic);
        if (!pairs.count || (pairs.count < BLOCK_PAIRS && i + 1 < analysis->pairs.count))
            continue;
        struct block block =
            file_put_packed(&builder->writer, pairs.items, pairs.count * sizeof *pairs.items);
        ARRAY_PUSH(blocks, (struct traffic_block){pairs.items[0].ranks[0], pair->sender, block});
        pairs.count = 0;
    }
    builder->head.sections[SECTION_PAIRS] = FILE_PUT_ARRAY(&builder->writer, blocks);
    free(pairs.items);
    free(blocks.items);
}

/* Returns whether there were any arrows. */
static bool put_arrows(struct index_builder *builder, enum section section, struct binder *binders,
                       size_t count)
{
    struct sheaves sheaves = {0};
    for (size_t i = 0; i < count; i++)
        binder_finish(&binders[i], &sheaves);
    builder->head.sections[section] = FILE_PUT_ARRAY(&builder->writer, sheaves);
    free(sheaves.items);
    return sheaves.count > 0;
}

static void put_dependences(struct index_builder *builder, const struct task_graph *graph)
{
    const struct lanes *lanes = &builder->capture.lanes;
    struct binder binder = {.writer = &builder->writer, .lanes = (uint32_t)lanes->list.count};
    for (size_t i = 0; i < graph->edges.count; i++) {
        const struct task_edge *edge = &graph->edges.items[i];
        const struct task *from = &graph->tasks.items[edge->from];
        const struct task *to = &graph->tasks.items[edge->to];
        binder_add(&binder, &(struct arrow){.from = lanes->of_location[from->last_location],
                                            .to = lanes->of_location[to->location],
                                            .sent = from->end,
                                            .received = to->begin,
                                            .bytes = edge->bytes,
                                            .waiting = edge->critical});
    }
    put_arrows(builder, SECTION_TASKS, &binder, 1);
    binder_free(&binder);
}

static void put_timeline(struct index_builder *builder, struct subject *subject)
{
    const struct timeline *timeline = subject->timeline;
    struct file_head *head = &builder->head;
    head->begin = subject->sources->begin;
    head->end = subject->sources->end;
    head->sections[SECTION_TREE_TOPS] = FILE_PUT_ARRAY(&builder->writer, timeline->forest.trees);
    head->sections[SECTION_TREE_NODES] = FILE_PUT_ARRAY(&builder->writer, timeline->forest.nodes);
    head->sections[SECTION_MARKS] = FILE_PUT_ARRAY(&builder->writer, timeline->marks);
    subject->has_messages =
        put_arrows(builder, SECTION_MESSAGES, builder->capture.binders, builder->capture.workers);
    put_dependences(builder, subject->sources->graph);
}

/* A recording of totals alone has at most a gap. */
static bool shows_anything(const struct timeline *timeline, size_t paths)
{
    for (size_t i = 0; timeline->longest && i < paths; i++)
        if (timeline->longest[i].duration)
            return true;
    return false;
}

bool index_builder_finish(struct index_builder *builder, const struct index_sources *sources,
                          struct error *error)
{
    const struct profile *profile = sources->breakdown->profile;
    struct file_head *head = &builder->head;
    struct path *paths = list_paths(profile);
    struct lanes lanes;
    struct timeline timeline = {0};
    lanes_find(&lanes, profile->definitions, sources->picked, !builder->capture.workers);
    struct subject subject = {.sources = sources, .profile = profile, .lanes = &lanes};
    bool fine = !builder->capture.workers ||
                timeline_grow(&timeline, &builder->capture, profile, paths, sources->begin,
                              sources->end, sources->progress, error);
    if (fine && shows_anything(&timeline, profile->paths.count)) {
        subject.timeline = &timeline;
        put_timeline(builder, &subject);
    }
    if (fine) {
        head->fingerprint = sources->fingerprint;
        head->ranks = (uint32_t)profile->definitions->ranks.count;
        head->corrected = sources->corrected;
        head->sections[SECTION_LANES] = FILE_PUT_ARRAY(&builder->writer, lanes.list);
        head->sections[SECTION_PATHS] =
            file_put(&builder->writer, paths, profile->paths.count * sizeof *paths);
        put_profile(builder, profile, &lanes);
        put_traffic(builder, &subject);
        put_warnings(builder, profile->definitions);
        put_document(builder, SECTION_RUN, document_run(&subject));
        put_document(builder, SECTION_REPORT, document_report(&subject));
        put_document(builder, SECTION_TOPOLOGIES, document_topologies(&subject));
        put_document(builder, SECTION_HISTOGRAMS, document_histograms(&subject));
        fine = file_writer_finish(&builder->writer, head, error);
    }
    timeline_free(&timeline);
    lanes_free(&lanes);
    free(paths);
    return fine;
}

bool index_builder_cannot_write(const struct index_builder *builder)
{
    return builder->writer.failure != 0;
}

void index_builder_free(struct index_builder *builder)
{
    capture_free(&builder->capture);
    file_writer_free(&builder->writer);
    free(builder);
}
