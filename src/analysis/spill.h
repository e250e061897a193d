/* A spill keeps what grows with the length of a trace: the first megabyte in memory, the rest in a
 * file that has no name, so that nothing is left of it however the process ends. Failure is
 * sticky; a caller checks once in a while. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

struct spill {
    const char *folder;
    int file; /* -1 until it is needed */
    uint64_t size;
    struct buffer start;
    bool failed;
    struct error error;
};

struct extent {
    uint64_t offset;
    uint64_t size;
};

/* A NULL folder is $TMPDIR or /tmp. Any other is tried at once. */
void spill_open(struct spill *spill, const char *folder);

/* Moves the contents of `block` to the spill. */
struct extent spill_put(struct spill *spill, struct buffer *block);

/* Replaces the contents of `block`; with nothing after a failure. */
void spill_get(struct spill *spill, struct extent extent, struct buffer *block);

/* Memory that lives in the file, or NULL. The caller unmaps it. */
void *spill_map(struct spill *spill, size_t size);

MUST_CHECK bool spill_is_sound(const struct spill *spill, struct error *error);

void spill_close(struct spill *spill);
