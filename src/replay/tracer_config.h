/* TraceR's replay config: the jobs, their maps, and the M, S, T and E lines. */
#pragma once

#include "replay/replay.h"

struct tracer_job {
    const char *trace; /* a path that exists */
    const char *map;   /* the same, or NULL if the global map is NA */
    uint32_t ranks;
    uint32_t iterations;
    unsigned line;
    struct job_edits edits;
};

struct tracer_config {
    const char *global_map; /* NULL for NA */
    unsigned map_line;
    ARRAY(struct tracer_job) jobs;
    struct arena paths;
};

/* Free the config whatever this returns. */
MUST_CHECK bool tracer_config_read(struct tracer_config *config, const char *path,
                                   struct remarks *remarks, struct error *error);

void tracer_config_free(struct tracer_config *config);

/* Fails if the path is, or is the folder of, a trace of Charm++'s BigSim. */
MUST_CHECK bool tracer_refuse_bigsim(const char *path, struct error *error);
