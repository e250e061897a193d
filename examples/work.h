/* Stands in for computation in the examples with planted faults. It sleeps, so that the fault
 * shows the same on a machine with fewer cores than ranks. */
#pragma once

#include <time.h>

static inline void work_for(long milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    while (nanosleep(&left, &left) != 0)
        continue;
}
