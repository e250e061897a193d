/* The third pass: shows the links to the graph, and books its verdicts. */
#include <stdlib.h>
#include <string.h>

#include "analysis/causes/graph.h"
#include "analysis/timeline.h"

/* The stretches of the critical path on one location that the timeline has not yet passed. */
struct stretches {
    ARRAY(struct verdict) list; /* latest first */
    size_t left;                /* those that lie ahead in this window */
    nanoseconds block_begin;    /* NEVER before the window's first run */
};

struct backward {
    struct engine *engine;
    struct stretches *stretches; /* by own location */
    size_t stretch_count;
    struct buffer block;
};

/* The path ends where the last rank enters MPI_Finalize, or where a rank that never does ends. */
static void post_endings(struct engine *engine)
{
    for (uint32_t i = 0; i < engine->matcher.rank_count; i++) {
        const struct rank_state *rank = &engine->matcher.ranks[i];
        const struct thread *end = rank->threads + rank->thread_count;
        bool finalizes = false;
        for (const struct thread *thread = rank->threads; thread < end; thread++)
            finalizes |= thread->path_end_is_finalize;
        for (const struct thread *thread = rank->threads; thread < end; thread++)
            *(struct ending *)worker_post(engine->worker, 0, sizeof(struct ending)) =
                (struct ending){engine->finishes[thread - engine->matcher.threads],
                                finalizes == thread->path_end_is_finalize ? thread->path_end
                                                                          : INT64_MIN};
    }
}

static void post_links(struct backward *pass, const struct window *window)
{
    spill_get(&pass->engine->spill, window->links, &pass->block);
    struct link link = {0};
    for (struct scanner block = scanner_over(pass->block.data, pass->block.size);
         scanner_left(&block);) {
        link_get(&block, &link);
        *(struct link *)worker_post(pass->engine->worker, 0, sizeof link) = link;
    }
}

static void book_verdicts(struct backward *pass, const struct window *window)
{
    struct engine *engine = pass->engine;
    const struct buffer *in = &engine->worker->in[0];
    spill_get(&engine->spill, window->delays, &pass->block);
    for (size_t at = 0; at < in->size; at += sizeof(struct verdict)) {
        const struct verdict *verdict = (const void *)(in->data + at);
        if (verdict->is_critical) {
            ARRAY_PUSH(pass->stretches[verdict->location - engine->matcher.first_location].list,
                       *verdict);
            pass->stretch_count++;
        } else if (pass->block.size) {
            delay_charge(engine_slot(engine, verdict->location, 0),
                         pass->block.data + verdict->delay_offset, verdict->delay_size,
                         verdict->delay_kind, true, verdict->factor, &engine->arena);
        }
    }
}

static void book_run(struct stretches *stretches, struct slot *slots,
                     const struct timeline_run *run, const uint8_t *pieces)
{
    nanoseconds begin = run->begin;
    stretches->block_begin = MIN(stretches->block_begin, begin);
    for (const uint8_t *stop = pieces + run->size; pieces < stop && stretches->left;) {
        uint32_t slot;
        nanoseconds time;
        pieces = timeline_get(pieces, &slot, &time);
        nanoseconds end = begin + time;
        for (; stretches->left; stretches->left--) {
            const struct verdict *stretch = &stretches->list.items[stretches->left - 1];
            if (stretch->begin >= end)
                break;
            slots[slot].critical += MAX(0, MIN(end, stretch->end) - MAX(begin, stretch->begin));
            if (stretch->end > end)
                break;
        }
        begin = end;
    }
}

static void book_critical_path(struct backward *pass, const struct window *window)
{
    struct engine *engine = pass->engine;
    struct stretches *end = pass->stretches + engine->matcher.location_count;
    for (struct stretches *stretches = pass->stretches; stretches < end; stretches++) {
        stretches->left = stretches->list.count;
        stretches->block_begin = NEVER;
    }
    spill_get(&engine->spill, window->timeline, &pass->block);
    struct scanner block = scanner_over(pass->block.data, pass->block.size);
    struct timeline_run run;
    for (const uint8_t *pieces; (pieces = timeline_next_run(&block, &run));)
        book_run(&pass->stretches[run.location - engine->matcher.first_location],
                 engine_slot(engine, run.location, 0), &run, pieces);
    pass->stretch_count = 0;
    for (struct stretches *stretches = pass->stretches; stretches < end; stretches++) {
        size_t kept = 0;
        for (size_t i = 0; i < stretches->list.count; i++)
            if (stretches->list.items[i].begin < stretches->block_begin)
                stretches->list.items[kept++] = stretches->list.items[i];
        stretches->list.count = kept;
        pass->stretch_count += kept;
    }
}

void causes_backward(struct engine *engine)
{
    struct worker *worker = engine->worker;
    struct backward pass = {.engine = engine,
                            .stretches = NEW(struct stretches, engine->matcher.location_count)};
    post_endings(engine);
    worker_exchange(worker);
    struct graph *graph = worker->index == 0 ? graph_new(engine) : NULL;
    /* The path's last stretch is known before any link. */
    worker_exchange(worker);
    book_verdicts(&pass, &(struct window){0});
    for (size_t i = engine->windows.count; i-- > 0;) {
        const struct window *window = &engine->windows.items[i];
        post_links(&pass, window);
        worker_exchange(worker);
        if (graph)
            graph_cross_window(graph);
        worker_exchange(worker);
        book_verdicts(&pass, window);
        if (pass.stretch_count)
            book_critical_path(&pass, window);
        progress_show(&engine->progress, "finding causes (pass 3 of 3)",
                      1 - (double)i / (double)engine->windows.count);
    }
    graph_free(graph);
    for (uint32_t i = 0; i < engine->matcher.location_count; i++)
        free(pass.stretches[i].list.items);
    free(pass.stretches);
    buffer_free(&pass.block);
}
