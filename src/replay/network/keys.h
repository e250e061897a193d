/* The keys that a network config may have. */
#pragma once

#include <stddef.h>

struct key_list {
    const char *const *keys;
    size_t count;
};

extern const struct key_list block_keys;     /* of a group in LPGROUPS */
extern const struct key_list parameter_keys; /* of PARAMS */
