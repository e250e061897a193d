/* Shows how far long work has come, as one line on standard error that it erases again. It shows
 * nothing unless that is a terminal, and nothing in the first half second. All zero is silent. */
#pragma once

#include "base/units.h"

struct progress {
    bool enabled;
    bool shown;
    nanoseconds due; /* when the line may next be drawn */
};

struct progress progress_start(bool wanted);

/* `done` goes from 0 to 1. Cheap enough to call thousands of times a second. */
void progress_show(struct progress *progress, const char *task, double done);

void progress_end(struct progress *progress);
