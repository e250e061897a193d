/* A study is an input with all that is known about it: opened, put on one clock, analysed and
 * judged. `report`, `diff` and the summary after a recording print studies. */
#pragma once

#include "analysis/clocks.h"
#include "analysis/findings.h"
#include "analysis/task_use.h"
#include "cli/input.h"
#include "cli/report/excerpt.h"

struct study_options {
    const struct command *command; /* for errors of usage in `part` */
    /* The analysis sees all ranks, so that waits for those left out are still known. */
    struct input_part part;
    bool raw_clocks;
    /* A trace of at most this many visits is also replayed on the ideal network. */
    uint64_t most_replayed;
    bool quiet; /* do not print the input's warnings */
    struct analysis_options analysis;
};

/* Of the whole input, on one thread, with progress shown. */
struct study_options study_defaults(const struct command *command);

/* One row, and three rows, of a command's list of options. */
/* clang-format off */
#define STUDY_JOBS_OPTION(options)                                                                \
    {"--jobs", 'j', OPTION_JOBS, &(options).analysis.jobs, "N", "analyse on N threads (default 1)"}
#define STUDY_OPTIONS(options)                                                                    \
    INPUT_RAW_CLOCKS_OPTION((options).raw_clocks), STUDY_JOBS_OPTION(options),                    \
    INPUT_TMP_OPTION((options).analysis.tmp)
/* clang-format on */

struct study {
    const char *path;
    /* NULL on the processes of a transport but the first, where nothing else is set either. */
    const struct trace *definitions;
    struct analysis *analysis; /* NULL for a profile */
    struct profile *profile;
    bool complete; /* the input holds a whole run */
    struct excerpt excerpt;
    nanoseconds begin; /* of the part that was studied */
    nanoseconds duration;
    nanoseconds cut;   /* where that part was cut off from the rest of the run, or 0 */
    nanoseconds ideal; /* from MPI_Init to MPI_Finalize on the ideal network; 0 if unknown */
    bool too_long_to_replay;
    struct rank_set picked;
    bool raw_clocks;
    struct clock_summary clock;
    struct components components;
    struct breakdown breakdown;
    struct task_graph graph; /* empty without tasks, and for a profile */
    struct task_use tasks;
    struct findings findings;
    struct counter_total *counters; /* by the definitions' counters */
};

/* Under a transport, every process calls it. Close the study whatever this returns. */
MUST_CHECK bool study_open(struct study *study, const char *path,
                           const struct study_options *options, struct error *error);

/* A study of a profile, which it takes over. */
void study_profile(struct study *study, const char *path, struct profile *profile);

void study_close(struct study *study);

/* How many nodes the shown ranks ran on. */
size_t study_node_count(const struct study *study);

/* The name of a rank's node. */
const char *study_host(const struct study *study, uint32_t rank);
