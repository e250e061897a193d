/* The routines that the macros of SCOREP_User.inc call. The scorep script links them into the
 * program; a build without that script adds this file to its sources.
 *
 * Fortran passes everything by address, and the lengths of strings last. */
#include <string.h>

#include "SCOREP_User_Functions.h"

/* Each library of a program may have a copy. */
#define ROUTINE(name) __attribute__((weak, visibility("hidden"))) RANKTRACE_QUIET_ void name##_

struct name {
    char text[1024];
};

/* Fortran pads a string with blanks, and ends it with nothing. */
static RANKTRACE_QUIET_ const char *name_of(struct name *name, const char *text, size_t length)
{
    while (length && text[length - 1] == ' ')
        length--;
    length = length < sizeof name->text ? length : sizeof name->text - 1;
    memcpy(name->text, text, length);
    name->text[length] = 0;
    return name->text;
}

#define NAME(text) name_of(&text##_copy, text, text##_length)

/* A handle that is not yet defined is -1, or 0 in a common block. */
static RANKTRACE_QUIET_ uint32_t id_of(const int64_t *handle)
{
    int64_t id = __atomic_load_n(handle, __ATOMIC_ACQUIRE);
    return id > 0 ? (uint32_t)id : 0;
}

static RANKTRACE_QUIET_ SCOREP_User_CartesianTopologyHandle topology_of(const int64_t *handle)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return *handle == -1 ? NULL : (SCOREP_User_CartesianTopologyHandle)(intptr_t)*handle;
}

ROUTINE(rtnothing)(void)
{
}

ROUTINE(rtrecord)(const int *on)
{
    if (*on)
        ranktrace_recording_on();
    else
        ranktrace_recording_off();
}

ROUTINE(rtison)(int *answer)
{
    *answer = ranktrace_recording_is_on();
}

ROUTINE(rtdefine)
(int64_t *handle, const char *name, const uint32_t *type, const char *file, const int *line,
 size_t name_length, size_t file_length)
{
    struct name name_copy, file_copy;
    if (ranktrace_recorder() && !id_of(handle))
        __atomic_store_n(
            handle,
            ranktrace_region_define(NAME(name), NAME(file), *line, ranktrace_scorep_kind_(*type)),
            __ATOMIC_RELEASE);
}

ROUTINE(rtenter)(const int64_t *handle)
{
    ranktrace_region_begin(id_of(handle));
}

ROUTINE(rtbegin)
(int64_t *handle, const char *name, const uint32_t *type, const char *file, const int *line,
 size_t name_length, size_t file_length)
{
    if (!ranktrace_recorder())
        return;
    rtdefine_(handle, name, type, file, line, name_length, file_length);
    ranktrace_region_begin(id_of(handle));
}

ROUTINE(rtend)(const int64_t *handle)
{
    ranktrace_region_end(id_of(handle));
}

ROUTINE(rtnamebegin)
(const char *name, const uint32_t *type, const char *file, const int *line, size_t name_length,
 size_t file_length)
{
    struct name name_copy, file_copy;
    if (ranktrace_recorder())
        ranktrace_begin_at(NAME(name), NAME(file), *line, ranktrace_scorep_kind_(*type));
}

ROUTINE(rtnameend)(const char *name, size_t name_length)
{
    struct name name_copy;
    if (ranktrace_recorder())
        ranktrace_end(NAME(name));
}

ROUTINE(rtmetric)
(int64_t *handle, const char *name, const char *unit, const uint32_t *type, size_t name_length,
 size_t unit_length)
{
    struct name name_copy, unit_copy;
    SCOREP_SamplingSetHandle counter = 0;
    if (ranktrace_recorder())
        SCOREP_User_InitMetric(&counter, NAME(name), NAME(unit), *type, 0);
    *handle = counter;
}

ROUTINE(rtsigned)(const int64_t *handle, const int64_t *value)
{
    ranktrace_counter_int64(id_of(handle), *value);
}

ROUTINE(rtdouble)(const int64_t *handle, const double *value)
{
    ranktrace_counter_double(id_of(handle), *value);
}

ROUTINE(rtparameter)(int64_t *handle, const char *name, const int64_t *value, size_t name_length)
{
    struct name name_copy;
    if (ranktrace_recorder() && !id_of(handle))
        *handle = ranktrace_counter_define(NAME(name), NULL, RANKTRACE_INT64);
    ranktrace_counter_int64(id_of(handle), *value);
}

ROUTINE(rtgrid)(int64_t *handle, const char *name, const uint32_t *dimensions, size_t name_length)
{
    struct name name_copy;
    SCOREP_User_CartesianTopologyHandle topology = topology_of(handle);
    SCOREP_User_CartTopologyCreate(&topology, NAME(name), *dimensions);
    *handle = (int64_t)(intptr_t)topology;
}

ROUTINE(rtaxis)
(const int64_t *handle, const uint32_t *size, const int *periodic, const char *name,
 size_t name_length)
{
    struct name name_copy;
    SCOREP_User_CartTopologyAddDim(topology_of(handle), *size, *periodic, NAME(name));
}

ROUTINE(rtplace)(const int64_t *handle, const int *dimensions, const int *coordinates)
{
    ranktrace_scorep_place_(topology_of(handle), *dimensions, coordinates);
}
