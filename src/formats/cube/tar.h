/* Writes a plain ustar archive, member after member. Failure is sticky, and told at the end. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

struct tar {
    const char *path;
    FILE *file;
    int failure; /* the first errno */
};

MUST_CHECK bool tar_create(struct tar *tar, const char *path, struct error *error);

/* Exactly `size` bytes must be put before the next member begins. */
void tar_begin(struct tar *tar, const char *name, uint64_t size);
void tar_put(struct tar *tar, const void *data, size_t size);

MUST_CHECK bool tar_close(struct tar *tar, struct error *error);
