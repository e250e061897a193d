/* The file `settings` marks a folder as a trace, and tells every node how to record. Nothing here
 * ends the process. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "base/error.h"
#include "base/units.h"

/* The variable that tells the preloaded library where the trace is. */
#define TRACE_VARIABLE "RANKTRACE_TRACE"

#define RECORDER_LIBRARY "libranktrace.so"

/* Files in a trace that belong to no node. */
#define SETTINGS_FILE "settings"
#define STOP_FILE "stop"     /* empty, or STOP_CONTINUE or STOP_EXIT, then why */
#define FILTER_FILE "filter" /* a copy of the one that applies */
#define STOP_CONTINUE "continue"
#define STOP_EXIT "exit"

/* A rank with a smaller share of the size bound has no room for its journals. */
#define SMALLEST_SHARE (64 * KIB)

enum {
    MOST_CALLERS = 16,
    STEP_JOINED = 1 /* the step of all launches with --join */
};

enum when_full {
    WHEN_FULL_COUNT,
    WHEN_FULL_KEEP_LAST
};

struct settings {
    int64_t id;   /* random */
    int64_t step; /* equal for the ranks of one job step, if they each start their own recording */
    int64_t started; /* wall time */
    int64_t max_size;
    int64_t when_full;
    int64_t exit_on_stop;
    int64_t callers;         /* how many to keep above each call site */
    int64_t profile;         /* keep no events */
    int64_t filtered;        /* FILTER_FILE applies */
    int64_t throttle;        /* see store/throttle.h */
    int64_t libomp;          /* preload it, in place of libgomp */
    int64_t single_file;     /* become one file at the end */
    int64_t stale_stop_file; /* the change time of a stop file that was there before, or 0 */
    char stop_file[PATH_MAX];
    char spool[PATH_MAX];   /* the folder of this trace below --spool, or "" */
    char tool[PATH_MAX];    /* the ranktrace executable */
    char command[PATH_MAX]; /* cut if it is longer */
};

/* Creates the file; errno is EEXIST if there is one. */
MUST_CHECK bool settings_create(const char *trace, const struct settings *settings,
                                struct error *error);

/* On failure errno is ENOENT if there is no such file, EAGAIN if it is not yet whole, EPROTO if it
 * is of a newer version, and EINVAL if it is not ours. */
MUST_CHECK bool settings_load(const char *trace, struct settings *settings, struct error *error);
