/* The MPI program that `doctor` records, and what it is known to do. */
#pragma once

enum {
    PROBE_MESSAGES = 20 /* from each rank, if there are several */
};

/* Rank 0 prints this, then the nanoseconds that recording adds to a call. */
#define PROBE_COST "ranktrace-probe cost_ns="
