/* What a region means to the analysis. */
#pragma once

#include "model/profile.h"

/* The name of the root that stands for a program whose executable is not known. */
#define UNNAMED_PROGRAM "computation"

/* What the matcher needs to know of a site's region. */
enum trait {
    TRAIT_MPI = 1 << 0,
    TRAIT_POLLS = 1 << 1,      /* it returns whether or not the partner is there */
    TRAIT_HOLDS_SEND = 1 << 2, /* it may wait for a receiver */
    TRAIT_INIT = 1 << 3,
    TRAIT_FINALIZE = 1 << 4,
    TRAIT_CANCELS = 1 << 5,
    TRAIT_TEAM = 1 << 6,     /* an OpenMP parallel region, barrier or task */
    TRAIT_EXCHANGES = 1 << 7 /* it sends, and then waits to receive */
};

/* The traits of each of a trace's sites. The caller frees them. */
uint8_t *site_traits(const struct trace *trace);

/* Old versions of Score-P also file a region around the whole program under MPI, which is none. */
bool region_is_mpi_call(const struct region *region);

/* The metric for the time in a region that is OpenMP's or a task runtime's own, or else
 * METRIC_COMPUTATION. */
enum standard_metric runtime_metric(const struct region *region);

/* The part of METRIC_TIME to which the time in a region belongs. */
enum standard_metric region_time_metric(const struct region *region);

/* The file name of a rank's executable, or `unknown`, also if the trace has no such rank. */
const char *program_name(const struct trace *trace, uint32_t rank, const char *unknown);
