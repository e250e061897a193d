/* Limits of a trace, on which its writers and the readers of all formats agree. */
#pragma once

enum {
    MOST_DIMENSIONS = 64 /* of a topology */
};
