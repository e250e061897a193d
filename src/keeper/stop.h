/* A recording is stopped through the file `stop` in its trace, which every keeper reads each
 * second. It is there from the start, as network file systems remember for a while that a file is
 * absent. Only the node of rank 0, or of a process that no launcher started, looks for the
 * user's stop file, and passes it on. */
#pragma once

#include "keeper/keeper.h"

/* Asks all keepers to stop recording, and with `end_job` to end their ranks. `reason` completes
 * "the recording was stopped ...". */
MUST_CHECK bool stop_request(const char *trace, bool end_job, const char *reason,
                             struct error *error);

/* Whether the end of the job has been asked for. */
bool stop_ends_job(const char *trace, const struct settings *settings);

/* A number that changes whenever the file is touched; 0 if there is none. */
int64_t stop_file_stamp(const char *path);

/* All zero has seen nothing. */
struct stop_watch {
    int64_t folder_stamp;
    bool passed_on;
    bool told_of_case;
    unsigned rounds_ending; /* since the ranks were told to end */
};

void stop_watch_look(struct stop_watch *watch, struct keeper *keeper);
