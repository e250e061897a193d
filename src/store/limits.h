/* Limits of a trace, on which its writers and the readers of all formats agree. */
#pragma once

enum {
    TRACE_MOST_RANKS = 1 << 24,
    MOST_DIMENSIONS = 64 /* of a topology */
};
