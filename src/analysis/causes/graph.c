#include "analysis/causes/graph.h"

#include <stdlib.h>

/* A wait inherits its length times the sum of the factors of all links whose intervals hold it.
 * The sums are integers, so that a factor leaves without a trace and their order is of no account.
 */
typedef __int128 fixed_factor;
#define FACTOR_SCALE 0x1p40
#define LARGEST_FACTOR 0x1p100

/* A factor that joins or leaves a location's sum when the walk comes to one of its waits. */
struct change {
    fixed_factor amount;
    uint32_t location;
    uint32_t number;
    uint32_t next; /* in its cell */
    uint8_t kind;
};

/* One wait of the present window. */
struct cell {
    const struct link *link; /* NULL if wrong clocks have put it into an earlier window */
    struct cell *awaiting;   /* the wait of its cause that is handled after it, or NULL */
    uint32_t awaited;        /* the links that must be handled first */
    uint32_t changes;
};

struct chain {
    uint32_t top;     /* the waits from this one on are handled */
    uint32_t bottom;  /* the first one in the present window */
    uint32_t cells;   /* the cell of that one */
    uint32_t ceiling; /* the critical path cannot take the waits from this one on */
    nanoseconds resumed_below;
    uint8_t kinds; /* a bit for each sum that is not zero */
    fixed_factor sums[DELAY_KINDS];
};

struct graph {
    struct engine *engine;
    struct chain *chains; /* by location */
    uint32_t count;
    ARRAY(struct cell) cells;
    ARRAY(struct change) changes;
    ARRAY(struct change) earlier; /* those for waits in earlier windows */
    ARRAY(uint32_t) ready;
    /* The critical path is known from `path_begin` on, where it is on this location, after so
     * many of its waits. */
    uint32_t path_location;
    uint32_t path_waits;
    nanoseconds path_begin;
};

static struct verdict *post_verdict(struct graph *graph, uint32_t location)
{
    return worker_post(graph->engine->worker, matcher_owner(&graph->engine->matcher, location),
                       sizeof(struct verdict));
}

static void extend_path(struct graph *graph, uint32_t location, uint32_t waits, nanoseconds begin,
                        nanoseconds end)
{
    if (begin < end)
        *post_verdict(graph, location) = (struct verdict){
            .location = location, .is_critical = true, .begin = begin, .end = end};
    const struct analysis_observer *observer = graph->engine->options->observer;
    if (observer && begin < end)
        observer->critical(observer->context, location, begin, end);
    graph->path_location = location;
    graph->path_waits = waits;
    graph->path_begin = begin;
}

struct graph *graph_new(struct engine *engine)
{
    struct graph *graph = NEW(struct graph, 1);
    struct ending latest = {.time = INT64_MIN};
    uint32_t latest_location = 0;
    graph->engine = engine;
    graph->chains = NEW(struct chain, engine->trace->locations.count);
    for (uint32_t i = 0; i < engine->worker->count; i++) {
        const struct buffer *in = &engine->worker->in[i];
        for (size_t at = 0; at < in->size; at += sizeof latest, graph->count++) {
            const struct ending *ending = (const void *)(in->data + at);
            struct chain *chain = &graph->chains[graph->count];
            chain->top = chain->bottom = chain->ceiling = ending->finish.waits;
            if (ending->time > latest.time) {
                latest = *ending;
                latest_location = graph->count;
            }
        }
    }
    extend_path(graph, latest_location, latest.finish.waits, latest.finish.resumed, latest.time);
    return graph;
}

static ALWAYS_INLINE struct cell *cell_of(const struct graph *graph, const struct chain *chain,
                                          uint32_t number)
{
    return &graph->cells.items[chain->cells + (number - chain->bottom)];
}

static ALWAYS_INLINE void add_change(struct graph *graph, struct change change)
{
    const struct chain *chain = &graph->chains[change.location];
    if (change.number < chain->bottom) {
        ARRAY_PUSH(graph->earlier, change);
        return;
    }
    struct cell *cell = cell_of(graph, chain, change.number);
    change.next = cell->changes;
    cell->changes = (uint32_t)graph->changes.count;
    ARRAY_PUSH(graph->changes, change);
}

/* The last wait of the link's interval that is in this window and not yet handled, or NULL. */
static ALWAYS_INLINE struct cell *awaiting_cell(const struct graph *graph, const struct link *link)
{
    const struct chain *cause = &graph->chains[link->cause];
    uint32_t end = MIN(link->end_wait, cause->top);
    return end > MAX(link->first_wait, cause->bottom) ? cell_of(graph, cause, end - 1) : NULL;
}

static ALWAYS_INLINE double from_fixed(fixed_factor factor)
{
    int64_t small = (int64_t)factor;
    return (LIKELY(small == factor) ? (double)small : (double)factor) / FACTOR_SCALE;
}

static ALWAYS_INLINE fixed_factor to_fixed(double factor)
{
    double scaled = factor * FACTOR_SCALE;
    return LIKELY(scaled < 0x1p62) ? (int64_t)scaled : (fixed_factor)MIN(scaled, LARGEST_FACTOR);
}

/* Hands a wait's own and inherited costs on to its cause. `waiter` is NULL if it inherits none. */
static void pass_on(struct graph *graph, const struct link *link, const struct chain *waiter)
{
    uint32_t end = MIN(link->end_wait, graph->chains[link->cause].top);
    unsigned inherited = waiter ? waiter->kinds : 0;
    unsigned kinds = inherited | (link->first_wait < end ? 1U << link->delay_kind : 0);
    for (; link->explained && kinds; kinds &= kinds - 1) {
        uint8_t kind = (uint8_t)__builtin_ctz(kinds);
        double factor = 0;
        if (waiter && inherited >> kind & 1)
            factor = from_fixed(waiter->sums[kind]) * (double)link->wait / (double)link->explained;
        if (factor > 0 && link->delay_size)
            *post_verdict(graph, link->cause) =
                (struct verdict){.location = link->cause,
                                 .delay_kind = kind,
                                 .delay_offset = link->delay_offset,
                                 .delay_size = link->delay_size,
                                 .factor = factor};
        if (link->first_wait >= end)
            continue;
        fixed_factor amount = to_fixed(factor + (kind == link->delay_kind ? link_share(link) : 0));
        add_change(graph, (struct change){amount, link->cause, end - 1, NONE, kind});
        if (link->first_wait)
            add_change(graph,
                       (struct change){-amount, link->cause, link->first_wait - 1, NONE, kind});
    }
}

static void handle_top(struct graph *graph, struct chain *chain)
{
    const struct cell *cell = cell_of(graph, chain, --chain->top);
    for (uint32_t id = cell->changes; id != NONE; id = graph->changes.items[id].next) {
        const struct change *change = &graph->changes.items[id];
        bool nonzero = (chain->sums[change->kind] += change->amount) != 0;
        chain->kinds =
            (uint8_t)((chain->kinds & ~(1U << change->kind)) | (unsigned)nonzero << change->kind);
    }
    if (!cell->link)
        return;
    chain->resumed_below = cell->link->waiter_resumed;
    pass_on(graph, cell->link, chain);
    struct cell *awaiting = cell->awaiting;
    if (awaiting && --awaiting->awaited == 0)
        ARRAY_PUSH(graph->ready, cell->link->cause);
}

static void handle_ready(struct graph *graph, uint32_t location)
{
    for (;; location = graph->ready.items[--graph->ready.count]) {
        struct chain *chain = &graph->chains[location];
        while (chain->top > chain->bottom && !cell_of(graph, chain, chain->top - 1)->awaited)
            handle_top(graph, chain);
        if (!graph->ready.count)
            return;
    }
}

static void handle_all(struct graph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++)
        handle_ready(graph, i);
    /* Only wrong clocks leave anything: waits that seem to cause each other. */
    for (uint32_t i = 0; i < graph->count; i++) {
        while (graph->chains[i].top > graph->chains[i].bottom) {
            handle_top(graph, &graph->chains[i]);
            handle_ready(graph, i);
        }
    }
}

static void follow_path(struct graph *graph)
{
    while (graph->path_waits) {
        struct chain *chain = &graph->chains[graph->path_location];
        /* Wrong clocks can lead to a wait that is behind us. The path then runs through it. */
        if (graph->path_waits > chain->ceiling) {
            extend_path(graph, graph->path_location, chain->ceiling, chain->resumed_below,
                        graph->path_begin);
            continue;
        }
        if (graph->path_waits <= chain->bottom)
            return;
        const struct link *link = cell_of(graph, chain, graph->path_waits - 1)->link;
        if (!link)
            return;
        chain->ceiling = link->number;
        chain->resumed_below = link->waiter_resumed;
        extend_path(graph, link->cause, link->end_wait, link->cause_resumed, link->cause_enter);
    }
}

static void for_each_link(struct graph *graph, void (*visit)(struct graph *, const struct link *))
{
    const struct worker *worker = graph->engine->worker;
    for (uint32_t i = 0; i < worker->count; i++)
        for (size_t at = 0; at < worker->in[i].size; at += sizeof(struct link))
            visit(graph, (const void *)(worker->in[i].data + at));
}

static void lower_bottom(struct graph *graph, const struct link *link)
{
    struct chain *chain = &graph->chains[link->waiter];
    chain->bottom = MIN(chain->bottom, link->number);
}

static void place_link(struct graph *graph, const struct link *link)
{
    const struct chain *chain = &graph->chains[link->waiter];
    if (link->number >= chain->top) {
        pass_on(graph, link, NULL);
        return;
    }
    struct cell *cell = cell_of(graph, chain, link->number);
    cell->link = link;
    cell->awaiting = awaiting_cell(graph, link);
    if (cell->awaiting)
        cell->awaiting->awaited++;
}

void graph_cross_window(struct graph *graph)
{
    for_each_link(graph, lower_bottom);
    graph->cells.count = graph->changes.count = 0;
    for (struct chain *chain = graph->chains; chain < graph->chains + graph->count; chain++) {
        chain->cells = (uint32_t)graph->cells.count;
        chain->ceiling = MIN(chain->ceiling, chain->top);
        for (uint32_t i = chain->bottom; i < chain->top; i++)
            ARRAY_PUSH(graph->cells, (struct cell){.changes = NONE});
    }
    size_t carried = graph->earlier.count;
    graph->earlier.count = 0;
    for (size_t i = 0; i < carried; i++)
        add_change(graph, graph->earlier.items[i]);
    for_each_link(graph, place_link);
    follow_path(graph);
    handle_all(graph);
}

void graph_free(struct graph *graph)
{
    if (!graph)
        return;
    free(graph->chains);
    free(graph->cells.items);
    free(graph->changes.items);
    free(graph->earlier.items);
    free(graph->ready.items);
    free(graph);
}
