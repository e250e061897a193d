/* Measures each process's use of the CPU and of files, which tells a rank that works from one that
 * sleeps. */
#pragma once

#include "keeper/keeper.h"

/* All zero has no earlier reading. The maps hold counters modulo 2^31, by journal. */
struct usage {
    struct map milliseconds;
    struct map kibibytes;
    nanoseconds read_at;
    struct map sightings;  /* by journal and CPU */
    struct map usual_cpus; /* by journal */
};

/* Puts the use since the last call into each journal's state, and notes where threads run. */
void usage_update(struct usage *usage, struct keeper *keeper);
