/* The functions behind the macros of SCOREP_User.h, which some programs call themselves. */
#ifndef RANKTRACE_SCOREP_USER_FUNCTIONS_H
#define RANKTRACE_SCOREP_USER_FUNCTIONS_H

#include <stdarg.h>
#include <stdlib.h>

#include "../ranktrace.h"
#include "SCOREP_User_Types.h"

#ifdef __cplusplus
#define RANKTRACE_CAST_(type, value) static_cast<type>(value)
#define RANKTRACE_BITS_(type, value) reinterpret_cast<type>(value)
#else
#define RANKTRACE_CAST_(type, value) ((type)(value))
#define RANKTRACE_BITS_(type, value) ((type)(value))
#endif

RANKTRACE_INLINE_ int ranktrace_scorep_kind_(SCOREP_User_RegionType type)
{
    return type & SCOREP_USER_REGION_TYPE_PHASE      ? RANKTRACE_PHASE
           : type & SCOREP_USER_REGION_TYPE_FUNCTION ? RANKTRACE_FUNCTION
           : type & SCOREP_USER_REGION_TYPE_LOOP     ? RANKTRACE_LOOP
                                                     : RANKTRACE_CODE;
}

RANKTRACE_INLINE_ void SCOREP_User_RegionInit(SCOREP_User_RegionHandle *handle,
                                              const char **last_name,
                                              SCOREP_SourceFileHandle *last_file, const char *name,
                                              SCOREP_User_RegionType type, const char *file,
                                              uint32_t line)
{
    (void)last_name;
    (void)last_file;
    if (ranktrace_recorder() && !__atomic_load_n(handle, __ATOMIC_ACQUIRE)) {
        uintptr_t region = ranktrace_region_define(name, file, RANKTRACE_CAST_(int, line),
                                                   ranktrace_scorep_kind_(type));
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        __atomic_store_n(handle, RANKTRACE_BITS_(SCOREP_User_RegionHandle, region),
                         __ATOMIC_RELEASE);
    }
}

RANKTRACE_INLINE_ void SCOREP_User_RegionEnter(SCOREP_User_RegionHandle handle)
{
    ranktrace_region_begin(RANKTRACE_CAST_(ranktrace_region, RANKTRACE_BITS_(uintptr_t, handle)));
}

RANKTRACE_INLINE_ void SCOREP_User_RegionEnd(SCOREP_User_RegionHandle handle)
{
    ranktrace_region_end(RANKTRACE_CAST_(ranktrace_region, RANKTRACE_BITS_(uintptr_t, handle)));
}

RANKTRACE_INLINE_ void SCOREP_User_RegionBegin(SCOREP_User_RegionHandle *handle,
                                               const char **last_name,
                                               SCOREP_SourceFileHandle *last_file,
                                               const char *name, SCOREP_User_RegionType type,
                                               const char *file, uint32_t line)
{
    if (ranktrace_recorder()) {
        SCOREP_User_RegionInit(handle, last_name, last_file, name, type, file, line);
        SCOREP_User_RegionEnter(__atomic_load_n(handle, __ATOMIC_RELAXED));
    }
}

RANKTRACE_INLINE_ void SCOREP_User_RegionByNameBegin(const char *name, SCOREP_User_RegionType type,
                                                     const char *file, uint32_t line)
{
    ranktrace_begin_at(name, file, RANKTRACE_CAST_(int, line), ranktrace_scorep_kind_(type));
}

RANKTRACE_INLINE_ void SCOREP_User_RegionByNameEnd(const char *name)
{
    ranktrace_end(name);
}

RANKTRACE_INLINE_ void SCOREP_User_InitMetric(SCOREP_SamplingSetHandle *handle, const char *name,
                                              const char *unit, SCOREP_User_MetricType type,
                                              int context)
{
    (void)context;
    if (ranktrace_recorder())
        *handle =
            ranktrace_counter_define(name, unit,
                                     type == SCOREP_USER_METRIC_TYPE_DOUBLE   ? RANKTRACE_DOUBLE
                                     : type == SCOREP_USER_METRIC_TYPE_UINT64 ? RANKTRACE_UINT64
                                                                              : RANKTRACE_INT64);
}

#define SCOREP_User_TriggerMetricInt64 ranktrace_counter_int64
#define SCOREP_User_TriggerMetricUint64 ranktrace_counter_uint64
#define SCOREP_User_TriggerMetricDouble ranktrace_counter_double
#define SCOREP_User_EnableRecording ranktrace_recording_on
#define SCOREP_User_DisableRecording ranktrace_recording_off
#define SCOREP_User_RecordingEnabled ranktrace_recording_is_on

/* A topology is described in steps, and goes to the recorder with each thread's coordinates. */

enum {
    RANKTRACE_SCOREP_DIMENSIONS_ = 16,
    RANKTRACE_SCOREP_NAME_ = 256
};

struct ranktrace_scorep_topology {
    int count;
    int sizes[RANKTRACE_SCOREP_DIMENSIONS_];
    int periodic[RANKTRACE_SCOREP_DIMENSIONS_];
    const char *dimension_names[RANKTRACE_SCOREP_DIMENSIONS_];
    char names[1 + RANKTRACE_SCOREP_DIMENSIONS_][RANKTRACE_SCOREP_NAME_]; /* its own first */
};

/* `copy` holds zeros. */
RANKTRACE_INLINE_ const char *ranktrace_scorep_keep_(char *copy, const char *name)
{
    int at;
    for (at = 0; name && name[at] && at < RANKTRACE_SCOREP_NAME_ - 1; at++)
        copy[at] = name[at];
    return copy;
}

RANKTRACE_INLINE_ void SCOREP_User_CartTopologyCreate(SCOREP_User_CartesianTopologyHandle *handle,
                                                      const char *name, uint32_t dimensions)
{
    if (!ranktrace_recorder() || *handle || dimensions > RANKTRACE_SCOREP_DIMENSIONS_)
        return;
    *handle = RANKTRACE_CAST_(SCOREP_User_CartesianTopologyHandle, calloc(1, sizeof **handle));
    if (*handle)
        ranktrace_scorep_keep_((*handle)->names[0], name);
}

RANKTRACE_INLINE_ void SCOREP_User_CartTopologyAddDim(SCOREP_User_CartesianTopologyHandle topology,
                                                      uint32_t size, int periodic,
                                                      const char *name)
{
    if (topology && topology->count < RANKTRACE_SCOREP_DIMENSIONS_) {
        int at = topology->count++;
        topology->sizes[at] = RANKTRACE_CAST_(int, size);
        topology->periodic[at] = periodic != 0;
        topology->dimension_names[at] = ranktrace_scorep_keep_(topology->names[1 + at], name);
    }
}

RANKTRACE_INLINE_ void SCOREP_User_CartTopologyInit(SCOREP_User_CartesianTopologyHandle topology)
{
    (void)topology;
}

RANKTRACE_INLINE_ void ranktrace_scorep_place_(SCOREP_User_CartesianTopologyHandle topology,
                                               int dimensions, const int *coordinates)
{
    if (topology && dimensions <= topology->count)
        ranktrace_topology(topology->names[0], dimensions, topology->sizes, topology->periodic,
                           topology->dimension_names, coordinates);
}

static __attribute__((unused)) RANKTRACE_QUIET_ void
SCOREP_User_CartTopologySetCoords(SCOREP_User_CartesianTopologyHandle topology,
                                  uint32_t dimensions, ...)
{
    int coordinates[RANKTRACE_SCOREP_DIMENSIONS_] = {0};
    uint32_t at;
    va_list given;
    va_start(given, dimensions);
    for (at = 0; at < dimensions && at < RANKTRACE_SCOREP_DIMENSIONS_; at++)
        coordinates[at] = va_arg(given, int);
    va_end(given);
    ranktrace_scorep_place_(topology, RANKTRACE_CAST_(int, at), coordinates);
}

#endif
