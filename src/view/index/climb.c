/* The reading of trees. */
#include "view/index/tree.h"

enum {
    READING_COST = 64 /* of one block, in cells */
};

/* Where a tree's nodes of each height are. */
struct shape {
    const struct tree_node *nodes[MOST_HEIGHTS];
    uint32_t counts[MOST_HEIGHTS];
    unsigned heights; /* 0 for an empty tree */
    nanoseconds end;
};

/* A node, and where it stands. */
struct branch {
    const struct tree_node *node;
    nanoseconds end;
    unsigned height;
    uint32_t first_child;
    uint32_t end_child;
};

static uint32_t parent_count(uint32_t count)
{
    return count > 1 ? (count - 1) / FAN_OUT + 1 : 0;
}

bool forest_is_sound(const struct forest *forest)
{
    for (size_t i = 0; i < forest->trees.count; i++) {
        uint64_t end = forest->trees.items[i].first_node;
        for (uint32_t count = forest->trees.items[i].leaves; count; count = parent_count(count))
            end += count;
        if (end > forest->nodes.count)
            return false;
    }
    return true;
}

static void shape_of(const struct forest *forest, uint32_t id, struct shape *shape)
{
    const struct tree *tree = &forest->trees.items[id];
    size_t first = tree->first_node;
    shape->heights = 0;
    shape->end = tree->end;
    for (uint32_t count = tree->leaves; count; first += count, count = parent_count(count)) {
        shape->nodes[shape->heights] = forest->nodes.items + first;
        shape->counts[shape->heights++] = count;
    }
}

static struct branch branch_at(const struct shape *shape, unsigned height, uint32_t place)
{
    const struct tree_node *node = shape->nodes[height] + place;
    return (struct branch){.node = node,
                           .end = place + 1 < shape->counts[height] ? node[1].begin : shape->end,
                           .height = height,
                           .first_child = place * FAN_OUT,
                           .end_child =
                               height ? MIN((place + 1) * FAN_OUT, shape->counts[height - 1]) : 0};
}

/* A walk over the coarsest nodes that show an interval in cells of at most 2^shift ns. */
struct sweep {
    struct shape shape;
    nanoseconds from;
    nanoseconds to;
    unsigned shift;
    void (*visit)(struct sweep *sweep, const struct branch *branch);
    /* What the visits need. */
    struct climber *climber;
    struct canvas *canvas;
    float weight;
    size_t cost;
    struct spans *spans;
};

static void sweep_branch(struct sweep *sweep, unsigned height, uint32_t place)
{
    struct branch branch = branch_at(&sweep->shape, height, place);
    if (branch.end <= sweep->from || branch.node->begin >= sweep->to)
        return;
    if (!height || !(((branch.end - branch.node->begin) / NODE_GRAINS) >> sweep->shift)) {
        sweep->visit(sweep, &branch);
        return;
    }
    for (uint32_t child = branch.first_child; child < branch.end_child; child++)
        sweep_branch(sweep, height - 1, child);
}

static void sweep_tree(struct sweep *sweep, const struct forest *forest, uint32_t tree)
{
    shape_of(forest, tree, &sweep->shape);
    if (sweep->shape.heights)
        sweep_branch(sweep, sweep->shape.heights - 1, 0);
}

static struct sweep sweep_over(const struct canvas *canvas, unsigned blur)
{
    return (struct sweep){.from = canvas->begin,
                          .to = canvas->begin + ((nanoseconds)canvas->count << canvas->shift),
                          .shift = canvas->shift + blur};
}

static ALWAYS_INLINE struct cell next_cell(struct scanner *content, bool is_leaf)
{
    if (!is_leaf)
        return cell_get(content);
    struct piece piece = piece_get(content);
    return cell_of_piece(&piece);
}

static ALWAYS_INLINE void paint_content(const struct sweep *sweep, struct scanner content,
                                        nanoseconds at, bool is_leaf)
{
    nanoseconds length = sweep->to - sweep->from;
    while (at < length && scanner_left(&content)) {
        struct cell cell = next_cell(&content, is_leaf);
        if (cell.duration > 0 && at + cell.duration > 0)
            canvas_paint(sweep->canvas, &cell, at, sweep->weight);
        at += MAX(cell.duration, 0);
    }
}

static void paint_node(struct sweep *sweep, const struct branch *branch)
{
    struct climber *climber = sweep->climber;
    struct scanner content = file_get(climber->file, branch->node->content, &climber->block);
    if (branch->height)
        paint_content(sweep, content, branch->node->begin - sweep->from, false);
    else
        paint_content(sweep, content, branch->node->begin - sweep->from, true);
}

void tree_paint(struct climber *climber, uint32_t tree, struct canvas *canvas, unsigned blur,
                float weight)
{
    struct sweep sweep = sweep_over(canvas, blur);
    sweep.visit = paint_node;
    sweep.climber = climber;
    sweep.canvas = canvas;
    sweep.weight = weight;
    sweep_tree(&sweep, climber->forest, tree);
}

static void count_node(struct sweep *sweep, const struct branch *branch)
{
    /* What lies before the interval is only stepped over, and what lies after it not even that. */
    double cells = branch->height ? NODE_GRAINS : LEAF_PIECES;
    nanoseconds begin = branch->node->begin;
    nanoseconds inside = MIN(branch->end, sweep->to) - MAX(begin, sweep->from);
    nanoseconds read = inside + MAX(sweep->from - begin, 0) / 3;
    sweep->cost +=
        READING_COST + (size_t)(cells * (double)read / (double)MAX(branch->end - begin, 1));
}

size_t tree_paint_cost(const struct forest *forest, uint32_t tree, const struct canvas *canvas,
                       unsigned blur)
{
    struct sweep sweep = sweep_over(canvas, blur);
    sweep.visit = count_node;
    sweep_tree(&sweep, forest, tree);
    return sweep.cost ? sweep.cost + canvas->count / 4 : 0;
}

static void list_node(struct sweep *sweep, const struct branch *branch)
{
    struct climber *climber = sweep->climber;
    struct spans *spans = sweep->spans;
    struct scanner content = file_get(climber->file, branch->node->content, &climber->block);
    for (nanoseconds at = branch->node->begin; at < sweep->to && scanner_left(&content);) {
        struct cell cell = next_cell(&content, !branch->height);
        struct span span = {at, at + cell.duration, cell.work};
        struct span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
        at = span.end;
        if (last && last->path == span.path && last->end == span.begin)
            last->end = span.end;
        else if (span.end > sweep->from && span.path != NONE)
            ARRAY_PUSH(*spans, span);
    }
}

void tree_spans(struct climber *climber, uint32_t tree, nanoseconds from, nanoseconds to,
                unsigned shift, struct spans *spans)
{
    struct sweep sweep = {.from = from,
                          .to = to,
                          .shift = shift,
                          .visit = list_node,
                          .climber = climber,
                          .spans = spans};
    sweep_tree(&sweep, climber->forest, tree);
}

/* Reads the next of a node's totals, and returns its path. */
static uint32_t total_get(struct scanner *totals, struct total *total)
{
    uint32_t path = (uint32_t)scan_number(totals) - 1;
    total->time = (nanoseconds)scan_number(totals);
    total->waiting = (nanoseconds)scan_number(totals);
    total->visits = scan_number(totals);
    return path;
}

struct summing {
    struct climber *climber;
    struct shape shape;
    nanoseconds from;
    nanoseconds to;
    struct total *totals;
    size_t paths;
};

static void sum_add(const struct summing *summing, uint32_t path, struct total more)
{
    if (path < summing->paths) {
        summing->totals[path].time += more.time;
        summing->totals[path].waiting += more.waiting;
        summing->totals[path].visits += more.visits;
    }
}

static void sum_leaf(const struct summing *summing, const struct tree_node *node)
{
    struct climber *climber = summing->climber;
    struct scanner content = file_get(climber->file, node->content, &climber->block);
    for (nanoseconds at = node->begin; at < summing->to && scanner_left(&content);) {
        struct piece piece = piece_get(&content);
        nanoseconds time = MIN(at + piece.duration, summing->to) - MAX(at, summing->from);
        if (time >= 0)
            sum_add(summing, piece.path,
                    (struct total){time, piece.state == STATE_WAIT ? time : 0,
                                   piece.enters && at >= summing->from});
        at += piece.duration;
    }
}

static void sum_branch(const struct summing *summing, unsigned height, uint32_t place)
{
    struct branch branch = branch_at(&summing->shape, height, place);
    if (branch.end < summing->from || branch.node->begin >= summing->to)
        return;
    if (!height) {
        sum_leaf(summing, branch.node);
    } else if (branch.node->begin >= summing->from && branch.end < summing->to) {
        struct climber *climber = summing->climber;
        struct scanner totals = file_get(climber->file, branch.node->totals, &climber->block);
        for (struct total total; scanner_left(&totals);) {
            uint32_t path = total_get(&totals, &total);
            sum_add(summing, path, total);
        }
    } else {
        for (uint32_t child = branch.first_child; child < branch.end_child; child++)
            sum_branch(summing, height - 1, child);
    }
}

void tree_sum(struct climber *climber, uint32_t tree, nanoseconds from, nanoseconds to,
              struct total *totals, size_t paths)
{
    struct summing summing = {
        .climber = climber, .from = from, .to = to, .totals = totals, .paths = paths};
    shape_of(climber->forest, tree, &summing.shape);
    if (summing.shape.heights)
        sum_branch(&summing, summing.shape.heights - 1, 0);
}

struct search {
    struct climber *climber;
    struct shape shape;
    const struct quest *quest;
    struct piece piece;
    nanoseconds begin;
};

static bool is_wanted(const struct quest *quest, uint32_t path, bool enters)
{
    if (!quest->wants)
        return true;
    if (path >= quest->paths)
        return quest->wants_nothing;
    return quest->wants[path] == WANT_ANY || (quest->wants[path] == WANT_ENTRY && enters);
}

static bool search_leaf(struct search *search, const struct tree_node *node)
{
    const struct quest *quest = search->quest;
    struct scanner content =
        file_get(search->climber->file, node->content, &search->climber->block);
    bool found = false;
    for (nanoseconds at = node->begin; scanner_left(&content) && (quest->backward || !found);) {
        struct piece piece = piece_get(&content);
        if ((at <= quest->time) == quest->backward && is_wanted(quest, piece.path, piece.enters)) {
            search->piece = piece;
            search->begin = at;
            found = true;
        }
        at += piece.duration;
    }
    return found;
}

static bool holds_wanted(const struct search *search, const struct tree_node *node)
{
    struct scanner totals = file_get(search->climber->file, node->totals, &search->climber->block);
    for (struct total total; scanner_left(&totals);) {
        uint32_t path = total_get(&totals, &total);
        if (is_wanted(search->quest, path, total.visits > 0))
            return true;
    }
    return false;
}

static bool search_branch(struct search *search, unsigned height, uint32_t place)
{
    const struct quest *quest = search->quest;
    struct branch branch = branch_at(&search->shape, height, place);
    if (quest->backward ? branch.node->begin > quest->time : branch.end <= quest->time)
        return false;
    if (!height)
        return search_leaf(search, branch.node);
    if (quest->wants && !holds_wanted(search, branch.node))
        return false;
    for (uint32_t i = 0; i < branch.end_child - branch.first_child; i++)
        if (search_branch(search, height - 1,
                          quest->backward ? branch.end_child - 1 - i : branch.first_child + i))
            return true;
    return false;
}

bool tree_find(struct climber *climber, uint32_t tree, const struct quest *quest,
               struct piece *piece, nanoseconds *begin)
{
    struct search search = {.climber = climber, .quest = quest};
    shape_of(climber->forest, tree, &search.shape);
    if (!search.shape.heights || !search_branch(&search, search.shape.heights - 1, 0))
        return false;
    *piece = search.piece;
    *begin = search.begin;
    return true;
}
