/* Measures each process's use of the CPU, which tells a rank that computes from one that sleeps.
 */
#pragma once

#include "keeper/keeper.h"

/* All zero has no earlier reading. */
struct usage {
    struct map milliseconds; /* of CPU time, modulo 2^31, by process */
    nanoseconds read_at;
};

/* Puts the use since the last call into each process's state. */
void usage_update(struct usage *usage, struct keeper *keeper);
