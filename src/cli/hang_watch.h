/* --hang-timeout: reads the ranks' states while the job runs, and ends a job that cannot go on. */
#pragma once

#include "keeper/job.h"
#include "store/settings.h"

/* Returns when the job has ended: true if that was for a hang. With a `timeout` of 0 it looks for
 * none, and only ends the job if a stop request says so. */
bool hang_watch_run(struct job *job, const char *trace, const struct settings *settings,
                    nanoseconds timeout);

/* Whether a watch, on any node, has ended this trace's job. */
bool hang_watch_has_fired(const char *trace);
