/* A call path's imbalance is its time on the critical path, less what an average location spends
 * in it without waiting. The share is found with all that lies below the path. */
#include <stdlib.h>

#include "analysis/engine.h"

void imbalance_compute(struct profile *profile)
{
    size_t locations = profile->definitions->locations.count;
    double *critical = profile_inclusive_totals(profile, METRIC_CRITICAL_PATH);
    double *busy = profile_inclusive_totals(profile, METRIC_TIME);
    for (size_t kind = 0; kind < WAIT_KINDS; kind++) {
        double *waiting = profile_inclusive_totals(profile, wait_definitions[kind].metric);
        for (size_t path = 0; path < profile->paths.count; path++)
            busy[path] -= waiting[path];
        free(waiting);
    }
    for (uint32_t path = 0; path < profile->paths.count; path++) {
        const double *own = profile_row(profile, METRIC_CRITICAL_PATH, path);
        double excess = critical[path] - MAX(0, busy[path]) / (double)locations;
        if (!own || excess <= 0)
            continue;
        double *row = profile_edit_row(profile, METRIC_CRITICAL_IMBALANCE, path);
        for (size_t i = 0; i < locations; i++)
            if (own[i] > 0)
                row[i] = own[i] * (excess / critical[path]);
    }
    free(busy);
    free(critical);
}
