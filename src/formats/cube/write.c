/* Every metric is stored as the Profile has it: exclusive along the call tree, in sparse rows. */
#include "formats/cube/write.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/cube/layout.h"
#include "formats/cube/tar.h"
#include "formats/cube/words.h"

/* Parents come before their children. Takes over `parents`. */
static struct tree_order order_tree(uint32_t *parents, uint32_t count)
{
    struct tree_order order = {NEW(struct tree_step, count), count};
    uint32_t *sizes = NEW(uint32_t, count);
    uint32_t *next_child = NEW(uint32_t, count); /* where it goes */
    for (uint32_t id = count; id-- > 0;) {
        sizes[id]++;
        if (parents[id] != NONE)
            sizes[parents[id]] += sizes[id];
    }
    for (uint32_t id = 0, next_root = 0; id < count; id++) {
        uint32_t *next = parents[id] == NONE ? &next_root : &next_child[parents[id]];
        order.steps[*next].id = id;
        order.steps[*next + sizes[id] - 1].closes++;
        next_child[id] = *next + 1;
        *next += sizes[id];
    }
    free(next_child);
    free(sizes);
    free(parents);
    return order;
}

static void order_trees(struct layout *layout)
{
    const struct profile *profile = layout->profile;
    uint32_t *parents = NEW(uint32_t, profile->metrics.count);
    for (size_t i = 0; i < profile->metrics.count; i++)
        parents[i] = profile->metrics.items[i].parent;
    layout->metrics = order_tree(parents, (uint32_t)profile->metrics.count);
    parents = NEW(uint32_t, profile->paths.count);
    size_t roots = 0;
    for (size_t i = 0; i < profile->paths.count; i++) {
        parents[i] = profile->paths.items[i].parent;
        roots += parents[i] == NONE;
    }
    layout->added_roots = roots != 1;
    layout->paths = order_tree(parents, (uint32_t)profile->paths.count);
}

static int by_node(const void *one, const void *other, void *ranks)
{
    uint32_t first = *(const uint32_t *)one;
    uint32_t second = *(const uint32_t *)other;
    const struct rank *all = ranks;
    int order = COMPARE(all[first].node, all[second].node);
    return order ? order : COMPARE(first, second);
}

static bool order_system(struct layout *layout, const struct rank_set *picked)
{
    const struct trace *definitions = layout->definitions;
    for (uint32_t rank = 0; rank < definitions->ranks.count; rank++)
        if (rank_set_has(picked, rank) && !definitions->ranks.items[rank].unselected)
            ARRAY_PUSH(layout->ranks, rank);
    if (!layout->ranks.count)
        return false;
    qsort_r(layout->ranks.items, layout->ranks.count, sizeof(uint32_t), by_node,
            definitions->ranks.items);
    layout->location_ids = memory_new_ids(definitions->locations.count);
    for (size_t i = 0; i < layout->ranks.count; i++) {
        const struct rank *rank = &definitions->ranks.items[layout->ranks.items[i]];
        for (uint32_t thread = 0; thread < rank->location_count; thread++) {
            layout->location_ids[rank->first_location + thread] =
                (uint32_t)layout->locations.count;
            ARRAY_PUSH(layout->locations, rank->first_location + thread);
        }
    }
    return true;
}

/* Lists the rows that are not all zero, and returns the type that holds their values. */
static enum stored_type survey(const struct layout *layout, uint32_t metric, struct buffer *rows)
{
    const struct metric *described = &layout->profile->metrics.items[metric];
    bool whole = described->integral && described->combine == COMBINE_SUM;
    double least = 0;
    double most = 0;
    for (uint32_t number = 0; number < layout->paths.count; number++) {
        const double *row = profile_row(layout->profile, metric, layout->paths.steps[number].id);
        bool used = false;
        for (size_t i = 0; row && i < layout->locations.count; i++) {
            double value = row[layout->locations.items[i]];
            used |= value != 0;
            whole = whole && value == floor(value);
            least = MIN(least, value);
            most = MAX(most, value);
        }
        if (used)
            buffer_put(rows, &(uint32_t){layout->added_roots + number}, sizeof number);
    }
    if (whole && least >= 0 && most < 0x1p64)
        return STORED_UNSIGNED;
    return whole && least >= -0x1p63 && most < 0x1p63 ? STORED_SIGNED : STORED_DOUBLE;
}

static void write_index(struct out_file *tar, uint32_t id, const struct buffer *rows)
{
    const struct __attribute__((packed)) {
        char magic[sizeof CUBE_INDEX_MAGIC - 1];
        uint32_t one; /* shows the byte order */
        uint16_t version;
        uint8_t form;
        uint32_t rows;
    } head = {CUBE_INDEX_MAGIC, 1, 0, CUBE_INDEX_SPARSE,
              (uint32_t)(rows->size / sizeof(uint32_t))};
    char name[32];
    snprintf(name, sizeof name, "%u.index", id);
    tar_begin(tar, name, sizeof head + rows->size);
    out_file_put(tar, &head, sizeof head);
    out_file_put(tar, rows->data, rows->size);
}

static void begin_data(struct out_file *tar, uint32_t id, size_t values)
{
    char name[32];
    snprintf(name, sizeof name, "%u.data", id);
    tar_begin(tar, name, strlen(CUBE_PLAIN_MAGIC) + values * sizeof(double));
    out_file_put(tar, CUBE_PLAIN_MAGIC, strlen(CUBE_PLAIN_MAGIC));
}

static void write_data(struct out_file *tar, const struct layout *layout, uint32_t id,
                       const struct buffer *rows)
{
    uint32_t metric = layout->metrics.steps[id].id;
    size_t row_count = rows->size / sizeof(uint32_t);
    size_t width = layout->locations.count;
    union stored {
        double real;
        uint64_t count;
        int64_t integer;
    } *stored = NEW(union stored, width);
    begin_data(tar, id, row_count * width);
    for (size_t at = 0; at < row_count; at++) {
        uint32_t number = ((const uint32_t *)rows->data)[at] - layout->added_roots;
        uint32_t path = layout->paths.steps[number].id;
        const double *row = profile_row(layout->profile, metric, path);
        for (size_t i = 0; i < width; i++) {
            double value = row[layout->locations.items[i]];
            if (layout->types[metric] == STORED_UNSIGNED)
                stored[i].count = (uint64_t)value;
            else if (layout->types[metric] == STORED_SIGNED)
                stored[i].integer = (int64_t)value;
            else
                stored[i].real = value;
        }
        out_file_put(tar, stored, width * sizeof *stored);
    }
    free(stored);
}

static void write_counter(struct out_file *tar, const struct layout *layout, uint32_t counter,
                          enum counter_metric metric)
{
    uint32_t id = layout->metrics.count + counter * COUNTER_METRICS + metric;
    begin_data(tar, id, layout->locations.count);
    for (size_t i = 0; i < layout->locations.count; i++) {
        const struct location *location =
            &layout->definitions->locations.items[layout->locations.items[i]];
        double value = 0;
        for (uint32_t at = 0; at < location->counter_count; at++) {
            const struct counter_total *total = &location->counters[at];
            if (total->counter == counter)
                value += metric == COUNTER_SUM ? total->sum : (double)total->samples;
        }
        out_file_put(tar, &value, sizeof value);
    }
    uint32_t root = 0;
    write_index(tar, id, &(struct buffer){.data = (uint8_t *)&root, .size = sizeof root});
}

static void write_members(struct out_file *tar, struct layout *layout, const struct grids *grids)
{
    struct buffer bytes = {0};
    for (uint32_t id = 0; id < layout->metrics.count; id++) {
        uint32_t metric = layout->metrics.steps[id].id;
        layout->types[metric] = survey(layout, metric, &bytes);
        if (bytes.size) {
            write_data(tar, layout, id, &bytes);
            write_index(tar, id, &bytes);
        }
        bytes.size = 0;
    }
    for (uint32_t counter = 0; counter < layout->definitions->counters.count; counter++)
        for (unsigned metric = 0; metric < COUNTER_METRICS; metric++)
            write_counter(tar, layout, counter, metric);
    layout_describe(layout, grids, &bytes);
    tar_begin(tar, "anchor.xml", bytes.size);
    out_file_drain(tar, &bytes);
    buffer_free(&bytes);
}

bool cube_write(const struct profile *profile, const struct grids *grids,
                const struct rank_set *picked, const char *path, struct error *error)
{
    struct layout layout = {.profile = profile,
                            .definitions = profile->definitions,
                            .types = NEW(enum stored_type, profile->metrics.count)};
    order_trees(&layout);
    struct out_file tar;
    bool written = (order_system(&layout, picked) ||
                    FAIL(error, "%s holds none of these ranks", layout.definitions->path)) &&
                   (profile->metrics.count || FAIL(error, "%s has no metric that can be summed",
                                                   layout.definitions->path)) &&
                   out_file_create(&tar, path, error);
    if (written) {
        write_members(&tar, &layout, grids);
        tar_end(&tar);
        written = out_file_close(&tar, true, error);
    }
    free(layout.metrics.steps);
    free(layout.paths.steps);
    free(layout.types);
    free(layout.ranks.items);
    free(layout.locations.items);
    free(layout.location_ids);
    return written;
}
