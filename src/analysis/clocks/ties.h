/* A tie is what one message or collective says about the order of events: a list of moments, in
 * which no effect can have happened before any cause that precedes it. */
#pragma once

#include "analysis/analysis.h"

struct moment {
    nanoseconds time;
    /* For an effect whose rank is also among the causes, the time since that cause; else -1. */
    nanoseconds span;
    uint32_t rank;
    bool is_effect;
};

struct tie_reader {
    void *context;
    void (*tie)(void *context, const struct moment *moments, size_t count);
    /* Ties come in rounds, roughly by time. Returns false to stop. */
    bool (*round)(void *context);
    const char *task; /* for the progress line */
};

/* All workers call it, and each tie goes to the reader of one. */
MUST_CHECK bool ties_read(struct worker *worker, const struct trace *trace,
                          const struct analysis_options *options, const struct tie_reader *reader,
                          struct error *error);
