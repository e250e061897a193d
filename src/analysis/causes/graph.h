/* The graph of all links, which the first worker walks from the last window to the first. A chain
 * of waits is sequential and may change workers at every step, so walking it in one place is far
 * cheaper than a round for each step. The graph only works out factors and stretches of time; the
 * owners of the locations apply them. */
#pragma once

#include "analysis/causes/links.h"
#include "analysis/engine.h"

/* How a location ends. */
struct ending {
    struct finish finish;
    nanoseconds time; /* where a critical path would end; INT64_MIN if none can */
};

/* What the graph posts to the owner of `location`. */
struct verdict {
    uint32_t location;
    bool is_critical;
    uint8_t delay_kind;
    union {
        struct { /* a stretch of the critical path; a location's come latest first */
            nanoseconds begin;
            nanoseconds end;
        };
        struct { /* a long-term cost */
            uint32_t delay_offset;
            uint32_t delay_size;
            double factor;
        };
    };
};

struct graph;

/* Reads the endings of all locations from the worker's last exchange. */
struct graph *graph_new(struct engine *engine);

/* Reads a window's links from the worker's last exchange, and posts the verdicts. */
void graph_cross_window(struct graph *graph);

void graph_free(struct graph *graph);
