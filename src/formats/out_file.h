/* A new file that is written from front to back. Failure is sticky, and told at the end. */
#pragma once

#include <stdio.h>

#include "base/bytes.h"
#include "base/error.h"

struct out_file {
    const char *path;
    FILE *stream;
    uint64_t size; /* of all that was put */
    int failure;   /* the first errno */
};

/* `path` must not exist, and must outlive the file. */
MUST_CHECK bool out_file_create(struct out_file *file, const char *path, struct error *error);

void out_file_put(struct out_file *file, const void *data, size_t size);

/* Moves a buffer's contents to the file. */
void out_file_drain(struct out_file *file, struct buffer *bytes);

/* If the caller has not been `fine`, its error stays and the result is false. */
MUST_CHECK bool out_file_close(struct out_file *file, bool fine, struct error *error);
