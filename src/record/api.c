/* The table that ranktrace.h finds. */
#include <math.h>
#include <ranktrace.h>
#include <string.h>

#include "record/pause.h"
#include "record/recorder.h"
#include "record/regions.h"
#include "record/regions/handles.h"
#include "record/regions/levels.h"
#include "record/tasks.h"
#include "store/limits.h"

_Static_assert(RANKTRACE_INT64 == (int)COUNTER_INT64 && RANKTRACE_UINT64 == (int)COUNTER_UINT64 &&
                   RANKTRACE_DOUBLE == (int)COUNTER_DOUBLE,
               "types pass through as they are");

static ranktrace_region region_define(const char *name, const char *file, int line, int kind)
{
    return regions_define(name, file, line, PARADIGM_USER,
                          kind == RANKTRACE_LOOP ? ROLE_LOOP : ROLE_FUNCTION);
}

static void named_begin(const char *name, const char *file, int line, int kind)
{
    regions_begin(region_define(name, file, line, kind));
}

/* A region that is not open needs a handle only for the warning. */
static void named_end(const char *name)
{
    uint32_t region = regions_find_named(name);
    regions_leave(region ? region : region_define(name, NULL, 0, RANKTRACE_CODE));
}

static ranktrace_counter counter_define(const char *name, const char *unit, int type)
{
    return handles_intern((struct handle){
        .name = name,
        .detail = unit,
        .is_counter = true,
        .type = type >= 0 && type < COUNTER_TYPES ? (enum counter_type)type : COUNTER_DOUBLE});
}

/* Numbers that do not fit become the nearest that does. */
static uint64_t convert(uint64_t bits, enum counter_type from, enum counter_type to)
{
    double value = counter_value(from, bits);
    if (from == to || to == COUNTER_DOUBLE)
        return from == to ? bits : counter_bits(value);
    if (isnan(value) || (to == COUNTER_UINT64 && value < 0))
        return 0;
    if (from != COUNTER_DOUBLE)
        return MIN(bits, INT64_MAX);
    if (to == COUNTER_UINT64)
        return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
    return value < 0x1p63 ? (uint64_t)(int64_t)MAX(value, -0x1p63) : INT64_MAX;
}

/* Tallies and values alike are the bits of doubles. */
static void add_sample(struct site_tally *samples, double value)
{
    struct site_tally *bounds = samples + 1;
    if (!samples->calls || value < counter_value(COUNTER_DOUBLE, bounds->calls))
        bounds->calls = counter_bits(value);
    if (!samples->calls || value > counter_value(COUNTER_DOUBLE, bounds->ticks))
        bounds->ticks = counter_bits(value);
    samples->ticks = counter_bits(counter_value(COUNTER_DOUBLE, samples->ticks) + value);
    JOURNAL_STORE(samples->calls, samples->calls + 1);
}

static void counter_put(ranktrace_counter counter, uint64_t bits, enum counter_type type)
{
    uintptr_t mark;
    const struct handle *handle = handle_at(counter);
    struct thread *thread = handle && handle->is_counter ? levels_begin(&mark) : NULL;
    if (!thread)
        return;
    uint32_t tally = paths_get_counter(thread, counter);
    bits = convert(bits, type, handle->type);
    double value = counter_value(handle->type, bits);
    if (tally != NONE && isfinite(value))
        add_sample(&thread->tallies[tally], value);
    levels_make_room(thread);
    encoder_put(&thread->encoder, EVENT_COUNTER,
                &(struct event){.time = (nanoseconds)levels_now(thread),
                                .tag = (int32_t)counter,
                                .count = bits});
    levels_end(thread);
}

static void counter_int64(ranktrace_counter counter, int64_t value)
{
    counter_put(counter, (uint64_t)value, COUNTER_INT64);
}

static void counter_uint64(ranktrace_counter counter, uint64_t value)
{
    counter_put(counter, value, COUNTER_UINT64);
}

static void counter_double(ranktrace_counter counter, double value)
{
    counter_put(counter, counter_bits(value), COUNTER_DOUBLE);
}

static void recording_set(int on)
{
    pause_set(!on);
}

static int recording_is_on(void)
{
    return !pause_is_set() && regions_now() && !here.off &&
           !SHARED_LOAD(recorder.live.header->stopped);
}

static bool is_short(const char *name)
{
    return !name || strnlen(name, LONGEST_NAME + 1) <= LONGEST_NAME;
}

static bool is_on_grid(int dimensions, const int *sizes, const char *const *names,
                       const int *coordinates)
{
    bool sound = dimensions > 0 && dimensions <= MOST_DIMENSIONS && sizes && coordinates;
    for (int i = 0; sound && i < dimensions; i++)
        sound = coordinates[i] >= 0 && coordinates[i] < sizes[i] && (!names || is_short(names[i]));
    return sound;
}

static void topology(const char *name, int dimensions, const int *sizes, const int *periodic,
                     const char *const *dimension_names, const int *coordinates)
{
    const struct thread *thread = here.busy ? NULL : thread_get(false);
    if (!thread)
        return;
    name = name && name[0] ? name : "topology";
    struct guard guard = recorder_lock();
    if (is_short(name) && is_on_grid(dimensions, sizes, dimension_names, coordinates)) {
        recorder_define(DEFINITION(PLACE, place, thread->encoder.journal->thread, name));
        for (int i = 0; i < dimensions; i++)
            recorder_define(DEFINITION(DIMENSION, dimension, sizes[i], periodic && periodic[i],
                                       coordinates[i], dimension_names ? dimension_names[i] : ""));
    } else {
        recorder_complain(TROUBLE_TOPOLOGY,
                          "a place in the topology '%.200s' is ignored: it needs 1 to %d "
                          "dimensions, in each a coordinate from 0 to below the size, and "
                          "names of at most %d bytes",
                          name, MOST_DIMENSIONS, LONGEST_NAME);
    }
    recorder_unlock(guard);
}

EXPORTED const struct ranktrace_table *ranktrace_table_v1(void)
{
    static const struct ranktrace_table table = {
        .size = sizeof table,
        .region_define = region_define,
        .region_begin = regions_begin,
        .region_end = regions_leave,
        .named_begin = named_begin,
        .named_end = named_end,
        .counter_define = counter_define,
        .counter_int64 = counter_int64,
        .counter_uint64 = counter_uint64,
        .counter_double = counter_double,
        .recording_set = recording_set,
        .recording_is_on = recording_is_on,
        .topology = topology,
        .exiting = recorder_finish,
        .task_submit = tasks_submit,
        .task_depends = tasks_depends,
        .task_begin = tasks_begin,
        .task_end = tasks_end,
        .phase_begin = tasks_phase_begin,
        .phase_end = tasks_phase_end,
        .worker = tasks_worker,
    };
    return recorder_has_trace() ? &table : NULL;
}
