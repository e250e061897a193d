/* A profile is a table of values by metric, call path and location, as Cube users know it. It
 * comes from analysing a trace or from a .cubex file, and owns everything that it names.
 *
 * A value is exclusive along the call tree: a call path does not contain those below it. It is
 * inclusive along the metric tree: a metric contains its children. Times are in seconds. */
#pragma once

#include "model/metrics.h"
#include "model/trace.h"

/* How the values of several call paths or locations become one. */
enum metric_combine {
    COMBINE_SUM,
    COMBINE_MIN,
    COMBINE_MAX
};

struct metric {
    const char *name; /* unique; Scalasca's where it has one */
    const char *title;
    const char *description;
    const char *unit; /* "sec", "occ", "bytes", or whatever a file says */
    uint32_t parent;  /* comes before its children; NONE for a root */
    enum metric_combine combine;
    bool integral;
};

enum path_kind {
    PATH_CALL,
    /* Time outside every recorded region. Its region is named after the call that follows, as in
     * "main, before MPI_Sendrecv at halo.c:24", and its site has that call's place. A trace
     * without call sites has one such path, which is named after the program and is the root. */
    PATH_COMPUTATION,
    PATH_OVERHEAD /* the recorder's own time */
};

/* A chain of sites. */
struct call_path {
    uint32_t parent; /* comes before its children; NONE for a root */
    uint32_t site;
    uint32_t region; /* the site's */
    enum path_kind kind;
};

struct profile {
    /* The system tree, regions, sites, communicators, topologies and warnings, as a trace without
     * events. After an analysis every id of the analysed trace means the same here. A reader
     * fills it, and adds all locations before the first value. */
    struct trace *definitions;
    ARRAY(struct metric) metrics;
    ARRAY(struct call_path) paths;
    /* Where the part that it sums was cut out of the run; each is 0 at the run's own edge. */
    nanoseconds from;
    nanoseconds to;

    struct map row_ids; /* by metric and path */
    ARRAY(double *) rows;
};

/* A profile without metrics or call paths, which takes over `definitions`. */
struct profile *profile_new(struct trace *definitions);

/* The same with a copy of a trace's definitions, so that the trace may be closed. */
struct profile *profile_for_trace(const struct trace *trace);

void profile_free(struct profile *profile);

/* Copies the metric and its strings. */
uint32_t profile_add_metric(struct profile *profile, const struct metric *metric);

/* Adds the whole tree of model/metrics.h to a profile that has no metric yet, so that each id
 * equals its enum standard_metric. */
void profile_add_standard_metrics(struct profile *profile);

/* Adds one of them as a root, for a profile that knows only some. */
uint32_t profile_add_standard_root(struct profile *profile, enum standard_metric metric);

uint32_t profile_add_path(struct profile *profile, uint32_t parent, uint32_t site,
                          enum path_kind kind);

/* The values of all locations, to be written. They start as zeros. */
double *profile_edit_row(struct profile *profile, uint32_t metric, uint32_t path);

/* The id of the metric with this unique name, or NONE. Whatever reads values takes NONE as a
 * metric that is zero everywhere. */
uint32_t profile_find_metric(const struct profile *profile, const char *name);
uint32_t profile_metric(const struct profile *profile, enum standard_metric metric);

/* The values of all locations, or NULL for all zeros. */
const double *profile_row(const struct profile *profile, uint32_t metric, uint32_t path);

double profile_value(const struct profile *profile, uint32_t metric, uint32_t path,
                     uint32_t location);

/* Sums over all locations, and over all call paths too. */
double profile_path_total(const struct profile *profile, uint32_t metric, uint32_t path);
double profile_total(const struct profile *profile, uint32_t metric);

/* For each call path, its sum over all locations with everything below it. The caller frees it. */
double *profile_inclusive_totals(const struct profile *profile, uint32_t metric);

/* The name of a call path's last region. */
const char *profile_path_name(const struct profile *profile, uint32_t path);
