/* An observer sees the single things that an analysis only sums up. It needs an analysis on
 * threads: these call it at the same time, but all calls about one location come from one. */
#pragma once

#include "analysis/match/match.h"
#include "analysis/slots.h"

struct analysis_observer {
    void *context;
    /* An analysis starts, perhaps after one that wrong clocks have cut short. */
    void (*start)(void *context, const struct trace *trace, const struct analysis_options *options,
                  uint32_t workers);
    /* Runs of analysis/timeline.h. Those of a location follow each other without a hole. */
    void (*timeline)(void *context, const struct buffer *block);
    void (*message)(void *context, uint32_t worker, const struct send *send,
                    const struct receive *receive);
    /* A location's waits come in their order. Those of one call lie end to end from its start. */
    void (*wait)(void *context, enum wait_kind kind, const struct call *call, uint32_t cause,
                 nanoseconds wait);
    /* The stretches of the critical path, the latest first, all from one thread. */
    void (*critical)(void *context, uint32_t location, nanoseconds begin, nanoseconds end);
    /* A location's slots, once they have their paths. */
    void (*slots)(void *context, uint32_t location, const struct slots *slots);
};
