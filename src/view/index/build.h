/* Builds an index: start a builder, analyse the input with its observer, and finish it. */
#pragma once

#include <jansson.h>

#include "analysis/findings.h"
#include "analysis/tasks.h"

struct index_sources {
    const char *name; /* of the input */
    uint64_t fingerprint;
    const struct breakdown *breakdown; /* with its profile, and its analysis if there was one */
    const struct findings *findings;
    const struct task_graph *graph;
    const struct rank_set *picked;
    json_t *report;    /* its findings gain their worst instances */
    nanoseconds begin; /* of the part that was analysed */
    nanoseconds end;
    nanoseconds cut; /* where that part was cut off from the rest of the run, or 0 */
    bool corrected;  /* the clocks were */
    bool progress;
};

struct index_builder;

/* `file` is empty, open for reading and writing, and stays the caller's. */
struct index_builder *index_builder_new(int file);

const struct analysis_observer *index_builder_observer(const struct index_builder *builder);

MUST_CHECK bool index_builder_finish(struct index_builder *builder,
                                     const struct index_sources *sources, struct error *error);

/* Whether it was the file that failed, so that another place might do. */
bool index_builder_cannot_write(const struct index_builder *builder);

void index_builder_free(struct index_builder *builder);
