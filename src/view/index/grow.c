/* The writing of trees. */
#include <stdlib.h>
#include <string.h>

#include "view/index/tree.h"

/* Totals by path plus 1, and which of them are not zero. */
struct tally {
    struct total *totals;
    size_t capacity;
    ARRAY(uint32_t) keys;
};

/* The finished nodes of one height, and what the next has so far. */
struct storey {
    ARRAY(struct tree_node) nodes;
    nanoseconds begin;
    uint32_t children;
    ARRAY(struct cell) cells;
    struct tally tally;
};

struct grower {
    struct file_writer *writer;
    struct forest *forest;
    struct tree tree;
    uint8_t leaf[LEAF_PIECES * MOST_PIECE_BYTES];
    uint8_t *leaf_end;
    struct storey storeys[MOST_HEIGHTS + 1];
    struct buffer bytes;
};

static COLD void tally_widen(struct tally *tally, uint32_t key)
{
    size_t capacity = 2 * (size_t)key + 1;
    tally->totals = memory_resize(tally->totals, capacity, sizeof *tally->totals);
    memset(tally->totals + tally->capacity, 0,
           (capacity - tally->capacity) * sizeof *tally->totals);
    tally->capacity = capacity;
}

/* `more` has time or visits. */
static ALWAYS_INLINE void tally_add(struct tally *tally, uint32_t key, struct total more)
{
    if (UNLIKELY(key >= tally->capacity))
        tally_widen(tally, key);
    struct total *total = &tally->totals[key];
    if (UNLIKELY(!total->time && !total->visits))
        ARRAY_PUSH(tally->keys, key);
    total->time += more.time;
    total->waiting += more.waiting;
    total->visits += more.visits;
}

static void tally_clear(struct tally *tally)
{
    for (size_t i = 0; i < tally->keys.count; i++)
        tally->totals[tally->keys.items[i]] = (struct total){0};
    tally->keys.count = 0;
}

static struct block pass_totals_up(struct grower *grower, struct tally *tally, struct tally *above)
{
    grower->bytes.size = 0;
    uint8_t *start = buffer_must_reserve(&grower->bytes, tally->keys.count * 4 * VARINT_MAX_BYTES);
    uint8_t *at = start;
    for (size_t i = 0; i < tally->keys.count; i++) {
        uint32_t key = tally->keys.items[i];
        struct total total = tally->totals[key];
        at = varint_put(varint_put(at, key), (uint64_t)total.time);
        at = varint_put(varint_put(at, (uint64_t)total.waiting), total.visits);
        tally_add(above, key, total);
    }
    tally_clear(tally);
    return file_put(grower->writer, start, (size_t)(at - start));
}

/* A cell that is a grain long stays as it is; shorter neighbours join until they are that long. */
static struct block pass_cells_up(struct grower *grower, struct storey *storey)
{
    nanoseconds grain = (grower->tree.end - storey->begin) / NODE_GRAINS + 1;
    grower->bytes.size = 0;
    uint8_t *start = buffer_must_reserve(&grower->bytes, storey->cells.count * MOST_CELL_BYTES);
    uint8_t *at = start;
    const struct cell *end = storey->cells.items + storey->cells.count;
    for (const struct cell *next = storey->cells.items; next < end;) {
        struct cell cell = *next++;
        if (cell.duration < grain && next < end && next->duration < grain) {
            struct mix mix = {0};
            nanoseconds duration = cell.duration;
            mix_add(&mix, &cell, 1);
            for (; duration < grain && next < end && next->duration < grain; next++) {
                mix_add(&mix, next, 1);
                duration += next->duration;
            }
            cell = mix_result(&mix, duration);
        }
        at = cell_put(at, &cell);
        ARRAY_PUSH(storey[1].cells, cell);
    }
    storey->cells.count = 0;
    return file_put(grower->writer, start, (size_t)(at - start));
}

static void close_node(struct grower *grower, unsigned height)
{
    struct storey *storey = &grower->storeys[height];
    struct tree_node node = {.begin = storey->begin};
    if (height) {
        node.content = pass_cells_up(grower, storey);
        node.totals = pass_totals_up(grower, &storey->tally, &storey[1].tally);
    } else {
        node.content =
            file_put(grower->writer, grower->leaf, (size_t)(grower->leaf_end - grower->leaf));
        grower->leaf_end = grower->leaf;
    }
    ARRAY_PUSH(storey->nodes, node);
    storey->begin = grower->tree.end;
    storey->children = 0;
    if (++storey[1].children == FAN_OUT)
        close_node(grower, height + 1);
}

struct grower *grower_new(struct file_writer *writer, struct forest *forest)
{
    struct grower *grower = NEW(struct grower, 1);
    grower->writer = writer;
    grower->forest = forest;
    return grower;
}

void grower_begin(struct grower *grower, nanoseconds time)
{
    grower->tree = (struct tree){.begin = time, .end = time};
    grower->leaf_end = grower->leaf;
    for (struct storey *storey = grower->storeys; storey <= grower->storeys + MOST_HEIGHTS;
         storey++) {
        storey->begin = time;
        storey->children = 0;
        storey->nodes.count = storey->cells.count = 0;
        tally_clear(&storey->tally);
    }
}

void grower_add(struct grower *grower, const struct piece *piece)
{
    struct storey *parent = &grower->storeys[1];
    nanoseconds duration = piece->duration;
    grower->leaf_end = piece_put(grower->leaf_end, piece);
    grower->tree.end += duration;
    grower->tree.outside_mpi += piece->state == STATE_WORK ? duration : 0;
    tally_add(&parent->tally, piece->path + 1,
              (struct total){duration, piece->state == STATE_WAIT ? duration : 0, piece->enters});
    if (LIKELY(duration))
        ARRAY_PUSH(parent->cells, cell_of_piece(piece));
    if (UNLIKELY(++grower->storeys[0].children == LEAF_PIECES))
        close_node(grower, 0);
}

void grower_add_span(struct grower *grower, uint32_t path, nanoseconds begin, nanoseconds end)
{
    if (begin > grower->tree.end)
        grower_add(grower, &(struct piece){.duration = begin - grower->tree.end,
                                           .path = NONE,
                                           .state = STATE_NOTHING});
    if (end > grower->tree.end)
        grower_add(grower, &(struct piece){
                               .duration = end - grower->tree.end, .path = path, .enters = true});
}

void grower_end(struct grower *grower)
{
    struct forest *forest = grower->forest;
    grower->tree.first_node = (uint32_t)forest->nodes.count;
    for (unsigned height = 0;; height++) {
        struct storey *storey = &grower->storeys[height];
        if (storey->children)
            close_node(grower, height);
        for (size_t i = 0; i < storey->nodes.count; i++)
            ARRAY_PUSH(forest->nodes, storey->nodes.items[i]);
        if (storey->nodes.count <= 1)
            break;
    }
    grower->tree.leaves = (uint32_t)grower->storeys[0].nodes.count;
    ARRAY_PUSH(forest->trees, grower->tree);
}

void grower_free(struct grower *grower)
{
    for (size_t i = 0; i < COUNT_OF(grower->storeys); i++) {
        free(grower->storeys[i].nodes.items);
        free(grower->storeys[i].cells.items);
        free(grower->storeys[i].tally.totals);
        free(grower->storeys[i].tally.keys.items);
    }
    buffer_free(&grower->bytes);
    free(grower);
}

void forest_join(struct forest *forest, struct forest *other)
{
    if (!forest->trees.count) {
        forest_free(forest);
        *forest = *other;
        *other = (struct forest){0};
        return;
    }
    for (size_t i = 0; i < other->trees.count; i++) {
        other->trees.items[i].first_node += (uint32_t)forest->nodes.count;
        ARRAY_PUSH(forest->trees, other->trees.items[i]);
    }
    for (size_t i = 0; i < other->nodes.count; i++)
        ARRAY_PUSH(forest->nodes, other->nodes.items[i]);
    forest_free(other);
}

void forest_free(struct forest *forest)
{
    free(forest->trees.items);
    free(forest->nodes.items);
    *forest = (struct forest){0};
}
