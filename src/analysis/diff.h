/* Compares runs of one program: where the time changed, what else did, and how it scales. Times
 * are in seconds and are means over ranks, or with OpenMP over the threads of teams, so that they
 * add up to the change in run time. */
#pragma once

#include "analysis/breakdown.h"

/* A run, and the ranks of it that count. */
struct diff_run {
    const struct breakdown *breakdown;
    const struct component *ranks;
    uint32_t threads; /* of their OpenMP teams, or 0 */
};

enum category {
    CATEGORY_COMPUTATION,
    CATEGORY_WAITING,
    CATEGORY_TRANSFER, /* the time in MPI that is none of the others */
    CATEGORY_IO,
    CATEGORY_STARTUP, /* MPI_Init and MPI_Finalize */
    CATEGORY_RECORDING,
    CATEGORIES
};

/* One kind of time at a place that both runs have, or only one. Index 0 is the earlier run. */
struct difference {
    enum category category;
    uint32_t places[2]; /* NONE where a run lacks it */
    double times[2];
    double calls[2];
};

struct differences {
    double totals[CATEGORIES][2];
    bool knows_waiting;            /* if not, waiting counts as transfer in both runs */
    bool of_main_threads;          /* alone, as a run does not know when its workers were idle */
    ARRAY(struct difference) list; /* the largest change first, of either sign */
};

/* Places match by function, call and order, so lines may move and files change their names.
 * The caller frees the list. */
void diff_times(struct differences *differences, const struct diff_run runs[2]);

enum change_kind {
    CHANGE_RUN,
    CHANGE_HOSTS,
    CHANGE_BINDING,
    CHANGE_LIBRARY,
    CHANGE_SETTING,
    CHANGE_KINDS
};

struct change {
    enum change_kind kind;
    const char *name;
    const char *values[2]; /* NULL where a run lacks it */
};

struct changes {
    ARRAY(struct change) list; /* by kind, then name */
    bool knows_settings;       /* both inputs say how their ranks were run */
    struct arena texts;
};

void diff_setups(struct changes *changes, const struct trace *before, const struct trace *after);
void changes_free(struct changes *changes);

enum scaling_mode {
    SCALING_GUESS,
    SCALING_STRONG,
    SCALING_WEAK
};

/* A line of POP's scaling table. */
struct scaling_row {
    size_t run;
    size_t ranks;
    double time; /* of the efficiency's interval */
    double speedup;
    struct efficiency efficiency;
    double computation; /* its scaling */
    double global;
};

/* Fills a row for each run, the fewest ranks first; that run is the reference. Returns the mode,
 * which it guesses to be weak if the work of a rank does not shrink. */
enum scaling_mode diff_scaling(const struct diff_run *runs, size_t count, enum scaling_mode mode,
                               struct scaling_row *rows);
