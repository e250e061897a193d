#include "model/synth/synth.h"

#include <stdlib.h>
#include <string.h>

#include "model/source.h"
#include "model/synth/patterns.h"
#include "store/limits.h"

enum {
    MOST_DRIFT_PPM = 10000,
    CLOCK_CLASSES = 8,
    BYTES_A_RANK = 600 /* of definitions, with the writer's */
};

static const struct {
    const char *name;
    enum role role;
} calls[SYNTH_CALLS] = {
    [SYNTH_INIT] = {"MPI_Init", ROLE_INIT},
    [SYNTH_IRECV] = {"MPI_Irecv", ROLE_POINT_TO_POINT},
    [SYNTH_ISEND] = {"MPI_Isend", ROLE_POINT_TO_POINT},
    [SYNTH_WAITALL] = {"MPI_Waitall", ROLE_WAIT},
    [SYNTH_SENDRECV] = {"MPI_Sendrecv", ROLE_POINT_TO_POINT},
    [SYNTH_CALL_ALLTOALL] = {"MPI_Alltoall", ROLE_ALL_TO_ALL},
    [SYNTH_CALL_ALLREDUCE] = {"MPI_Allreduce", ROLE_ALL_TO_ALL},
    [SYNTH_BARRIER] = {"MPI_Barrier", ROLE_BARRIER},
    [SYNTH_FINALIZE] = {"MPI_Finalize", ROLE_FINALIZE},
};

struct stream {
    const struct synth_run *run;
    uint64_t next_part;
    size_t taken; /* of the script's events */
    struct script script;
};

struct synth_plan synth_default_plan(enum synth_pattern pattern, uint32_t ranks, uint32_t steps)
{
    return (struct synth_plan){.pattern = pattern,
                               .ranks = ranks,
                               .steps = steps,
                               .ranks_per_node = 16,
                               .bytes = KIB,
                               .seed = 1,
                               .work = 100 * MICROSECOND,
                               .slow_by = 100 * MICROSECOND};
}

/* What the clock of a rank's node shows at a true time. */
static nanoseconds read_clock(const struct synth_plan *plan, uint32_t rank, nanoseconds time)
{
    nanoseconds factor = rank / plan->ranks_per_node % CLOCK_CLASSES;
    double gained = (double)time * (double)(factor * plan->clock_drift_ppm) * 1e-6;
    return time + factor * plan->clock_offset + (nanoseconds)gained;
}

static void skew_script(const struct synth_plan *plan, struct script *script)
{
    for (struct event *event = script->events; event < script->events + script->count; event++) {
        nanoseconds begin = read_clock(plan, script->rank, event->time - event->duration);
        event->time = read_clock(plan, script->rank, event->time);
        event->duration = event->time - begin;
    }
}

static void *stream_open(const struct trace *trace, uint32_t location, struct error *error)
{
    (void)error;
    struct stream *stream = NEW(struct stream, 1);
    stream->run = trace->source_state;
    stream->script.rank = location;
    return stream;
}

static bool stream_read(void *state, struct event *events, size_t capacity, size_t *count,
                        struct error *error)
{
    (void)error;
    struct stream *stream = state;
    struct script *script = &stream->script;
    const struct synth_plan *plan = &stream->run->plan;
    if (stream->taken == script->count && stream->next_part < (uint64_t)plan->steps + 2) {
        stream->taken = script->count = 0;
        pattern_play(stream->run, stream->next_part++, script);
        if (plan->clock_offset || plan->clock_drift_ppm)
            skew_script(plan, script);
    }
    *count = MIN(capacity, script->count - stream->taken);
    memcpy(events, script->events + stream->taken, *count * sizeof *events);
    stream->taken += *count;
    return true;
}

static void close_run(void *state)
{
    struct synth_run *run = state;
    free(run->slow_distance);
    free(run);
}

static const char *pattern_name(struct arena *arena, enum synth_pattern pattern)
{
    const char *name = SYNTH_PATTERN_NAMES;
    for (unsigned i = 0; i < pattern; i++)
        name = strchr(name, '|') + 1;
    return arena_copy(arena, name, strcspn(name, "|"));
}

static void define_sites(struct trace *trace, const char *program)
{
    const char *file = arena_format(&trace->arena, "%s.c", program);
    for (uint32_t call = 0; call < SYNTH_CALLS; call++) {
        trace_add_region(trace, calls[call].name, PARADIGM_MPI, calls[call].role);
        ARRAY_PUSH(trace->sites, (struct site){.region = call,
                                               .function = "main",
                                               .file = file,
                                               .line = 10 * (call + 1),
                                               .module = program});
    }
}

static void define_ranks(struct trace *trace, const struct synth_run *run, const char *program)
{
    const struct synth_plan *plan = &run->plan;
    struct property *executable = ARENA_NEW(&trace->arena, struct property, 1);
    *executable = (struct property){"executable", program};
    uint32_t *members = ARENA_NEW(&trace->arena, uint32_t, plan->ranks);
    for (uint32_t id = 0; id < plan->ranks; id++) {
        uint32_t node = id / plan->ranks_per_node;
        if (node == trace->nodes.count)
            ARRAY_PUSH(trace->nodes,
                       (struct node){.name = arena_format(&trace->arena, "node%u", node)});
        members[id] = trace_add_rank(trace, node, 1);
        struct rank *rank = &trace->ranks.items[id];
        struct location *location = &trace->locations.items[id];
        rank->properties = executable;
        rank->property_count = 1;
        location->begin = read_clock(plan, id, 0);
        location->end = location->last.since = rank->news = read_clock(plan, id, run->end);
        location->last.last_site = SYNTH_FINALIZE;
        trace->duration = MAX(trace->duration, location->end);
    }
    ARRAY_PUSH(trace->comms, (struct comm){.name = "MPI_COMM_WORLD",
                                           .parent = NONE,
                                           .size = plan->ranks,
                                           .members = members});
}

static void define_grid(struct trace *trace, const struct synth_run *run)
{
    static const char *const names[GRID_AXES] = {"x", "y", "z"};
    struct dimension *axes = ARENA_NEW(&trace->arena, struct dimension, GRID_AXES);
    int32_t *coordinates = ARENA_NEW(&trace->arena, int32_t, GRID_AXES * (size_t)run->plan.ranks);
    for (unsigned axis = 0; axis < GRID_AXES; axis++) {
        axes[axis] = (struct dimension){names[axis], run->grid[axis], true};
        for (uint32_t rank = 0; rank < run->plan.ranks; rank++)
            coordinates[GRID_AXES * rank + axis] = (int32_t)pattern_coordinate(run, rank, axis);
    }
    ARRAY_PUSH(trace->topologies, (struct topology){.name = "halo3d",
                                                    .dimensions = axes,
                                                    .dimension_count = GRID_AXES,
                                                    .coordinates = coordinates});
}

static bool prepare(struct synth_run *run, struct error *error)
{
    if (run->plan.ranks > TRACE_MOST_RANKS)
        return FAIL(error, "a synthetic run has at most %s ranks",
                    units_count(TRACE_MOST_RANKS).text);
    uint64_t needed = (uint64_t)run->plan.ranks * BYTES_A_RANK;
    if (needed > memory_limit())
        return FAIL(error, "%s ranks need about %s of memory, and this process may have %s",
                    units_count(run->plan.ranks).text, units_size(needed).text,
                    units_size(memory_limit()).text);
    if (run->plan.clock_drift_ppm > MOST_DRIFT_PPM)
        return FAIL(error, "a planted drift is at most %d ppm", MOST_DRIFT_PPM);
    return pattern_prepare(run) ||
           FAIL(error, "the run's times would overflow; use fewer steps, bytes or less work");
}

struct trace *synth_open(const struct synth_plan *plan, struct error *error)
{
    static const struct trace_source source = {.stream_open = stream_open,
                                               .stream_read = stream_read,
                                               .stream_close = free,
                                               .close = close_run};
    struct synth_run *run = NEW(struct synth_run, 1);
    run->plan = *plan;
    if (!prepare(run, error)) {
        close_run(run);
        return NULL;
    }
    run->plan.slow = NULL;
    struct trace *trace = trace_new("synthetic run");
    trace->source = &source;
    trace->source_state = run;
    const char *program = pattern_name(&trace->arena, plan->pattern);
    trace->command = arena_format(&trace->arena, "ranktrace synth %s --ranks %u --steps %u",
                                  program, plan->ranks, plan->steps);
    define_sites(trace, program);
    define_ranks(trace, run, program);
    if (plan->pattern == SYNTH_HALO3D)
        define_grid(trace, run);
    return trace;
}
