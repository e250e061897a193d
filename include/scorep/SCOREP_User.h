/* Score-P's macros for annotations, on top of ranktrace.h, so that sources written for Score-P
 * compile unchanged. As there, they do nothing unless SCOREP_USER_ENABLE is defined, and the
 * semicolon after one is optional. docs/scorep.md lists what differs. */
#ifndef RANKTRACE_SCOREP_USER_H
#define RANKTRACE_SCOREP_USER_H

#include "SCOREP_User_Types.h"

#ifdef SCOREP_USER_ENABLE
#include "SCOREP_User_Functions.h"
#include "SCOREP_User_Variables.h"
#define RANKTRACE_SCOREP_(...) __VA_ARGS__;
#define SCOREP_RECORDING_IS_ON() ranktrace_recording_is_on()
#else
#define RANKTRACE_SCOREP_(...)
#define SCOREP_RECORDING_IS_ON() 0
#endif

#define SCOREP_RECORDING_ON() RANKTRACE_SCOREP_(ranktrace_recording_on())
#define SCOREP_RECORDING_OFF() RANKTRACE_SCOREP_(ranktrace_recording_off())

#ifndef SCOREP_USER_FUNCTION_NAME
#define SCOREP_USER_FUNCTION_NAME __func__
#endif

/* Regions. */

#define SCOREP_USER_REGION_DEFINE(handle) RANKTRACE_SCOREP_(static SCOREP_User_RegionHandle handle)
#define SCOREP_USER_GLOBAL_REGION_DEFINE(handle)                                                  \
    RANKTRACE_SCOREP_(SCOREP_User_RegionHandle handle = SCOREP_USER_INVALID_REGION)
#define SCOREP_USER_GLOBAL_REGION_EXTERNAL(handle)                                                \
    RANKTRACE_SCOREP_(extern SCOREP_User_RegionHandle handle)

#define SCOREP_USER_REGION_INIT(handle, name, type)                                               \
    RANKTRACE_SCOREP_(                                                                            \
        SCOREP_User_RegionInit(&(handle), NULL, NULL, name, type, __FILE__, __LINE__))
#define SCOREP_USER_REGION_BEGIN(handle, name, type)                                              \
    RANKTRACE_SCOREP_(                                                                            \
        SCOREP_User_RegionBegin(&(handle), NULL, NULL, name, type, __FILE__, __LINE__))
#define SCOREP_USER_REGION_ENTER(handle) RANKTRACE_SCOREP_(SCOREP_User_RegionEnter(handle))
#define SCOREP_USER_REGION_END(handle) RANKTRACE_SCOREP_(SCOREP_User_RegionEnd(handle))

#define SCOREP_USER_REGION_BY_NAME_BEGIN(name, type)                                              \
    RANKTRACE_SCOREP_(SCOREP_User_RegionByNameBegin(name, type, __FILE__, __LINE__))
#define SCOREP_USER_REGION_BY_NAME_END(name) RANKTRACE_SCOREP_(ranktrace_end(name))

/* The phases of Online Access, which sources for Score-P 6 and earlier mark. */
#define SCOREP_USER_OA_PHASE_BEGIN(handle, name, type) SCOREP_USER_REGION_BEGIN(handle, name, type)
#define SCOREP_USER_OA_PHASE_END(handle) SCOREP_USER_REGION_END(handle)

#define SCOREP_USER_FUNC_DEFINE()
#define SCOREP_USER_FUNC_BEGIN()                                                                  \
    SCOREP_USER_REGION_DEFINE(ranktrace_function_)                                                \
    SCOREP_USER_REGION_BEGIN(ranktrace_function_, SCOREP_USER_FUNCTION_NAME,                      \
                             SCOREP_USER_REGION_TYPE_FUNCTION)
#define SCOREP_USER_FUNC_END() SCOREP_USER_REGION_END(ranktrace_function_)

#ifdef __cplusplus
#define SCOREP_USER_REGION(name, type)                                                            \
    RANKTRACE_SCOREP_(static ranktrace_region RANKTRACE_NAME_(ranktrace_region_, __LINE__);       \
                      ranktrace_scope RANKTRACE_NAME_(ranktrace_scope_, __LINE__)(                \
                          RANKTRACE_NAME_(ranktrace_region_, __LINE__), name, __FILE__, __LINE__, \
                          ranktrace_scorep_kind_(type)))
#endif

/* Nothing is ever taken out of a trace again. */
#define SCOREP_USER_REWIND_DEFINE(handle)
#define SCOREP_USER_REWIND_POINT(handle, name) RANKTRACE_SCOREP_((void)(name))
#define SCOREP_USER_REWIND_CHECK(handle, condition) RANKTRACE_SCOREP_((void)(condition))

/* Metrics. Parameters that are numbers become counters too. */

#define SCOREP_USER_METRIC_LOCAL(handle) RANKTRACE_SCOREP_(static SCOREP_SamplingSetHandle handle)
#define SCOREP_USER_METRIC_GLOBAL(handle) RANKTRACE_SCOREP_(SCOREP_SamplingSetHandle handle = 0)
#define SCOREP_USER_METRIC_EXTERNAL(handle)                                                       \
    RANKTRACE_SCOREP_(extern SCOREP_SamplingSetHandle handle)

#define SCOREP_USER_METRIC_INIT(handle, name, unit, type, context)                                \
    RANKTRACE_SCOREP_(SCOREP_User_InitMetric(&(handle), name, unit, type, context))
#define SCOREP_USER_METRIC_INT64(handle, value)                                                   \
    RANKTRACE_SCOREP_(ranktrace_counter_int64(handle, value))
#define SCOREP_USER_METRIC_UINT64(handle, value)                                                  \
    RANKTRACE_SCOREP_(ranktrace_counter_uint64(handle, value))
#define SCOREP_USER_METRIC_DOUBLE(handle, value)                                                  \
    RANKTRACE_SCOREP_(ranktrace_counter_double(handle, value))

#define SCOREP_USER_PARAMETER_INT64(name, value)                                                  \
    SCOREP_USER_METRIC_INT64(ranktrace_counter_define(name, NULL, RANKTRACE_INT64), value)
#define SCOREP_USER_PARAMETER_UINT64(name, value)                                                 \
    SCOREP_USER_METRIC_UINT64(ranktrace_counter_define(name, NULL, RANKTRACE_UINT64), value)
#define SCOREP_USER_PARAMETER_STRING(name, value) RANKTRACE_SCOREP_((void)(name), (void)(value))

/* Topologies. */

#define SCOREP_USER_CARTESIAN_TOPOLOGY_DEFINE(topology)                                           \
    RANKTRACE_SCOREP_(static SCOREP_User_CartesianTopologyHandle topology)
#define SCOREP_USER_CARTESIAN_TOPOLOGY_CREATE(topology, name, dimensions)                         \
    RANKTRACE_SCOREP_(SCOREP_User_CartTopologyCreate(&(topology), name, dimensions))
#define SCOREP_USER_CARTESIAN_TOPOLOGY_ADD_DIM(topology, size, periodic, name)                    \
    RANKTRACE_SCOREP_(SCOREP_User_CartTopologyAddDim(topology, size, periodic, name))
#define SCOREP_USER_CARTESIAN_TOPOLOGY_INIT(topology)                                             \
    RANKTRACE_SCOREP_(SCOREP_User_CartTopologyInit(topology))
#define SCOREP_USER_CARTESIAN_TOPOLOGY_SET_COORDS(topology, dimensions, ...)                      \
    RANKTRACE_SCOREP_(SCOREP_User_CartTopologySetCoords(topology, dimensions, __VA_ARGS__))

#endif
