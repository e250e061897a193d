/* A tie is what one message or collective says about the order of events: a list of moments, in
 * which no effect can have happened before any cause that precedes it. */
#pragma once

#include "model/trace.h"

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
};

MUST_CHECK bool ties_read(const struct trace *trace, const char *tmp,
                          const struct tie_reader *reader, struct error *error);
