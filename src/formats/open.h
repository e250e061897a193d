/* Opens an input of any format. The content decides which, not the name. */
#pragma once

#include "model/profile.h"

/* What a path holds: one of the two is set. */
struct input {
    struct trace *trace;
    struct profile *profile;
};

/* A format that has to be converted before it can be streamed may use a temporary file, which
 * never has a name, in the folder $TMPDIR. */
MUST_CHECK bool formats_open(const char *path, struct input *input, struct error *error);

/* The same for those who need events: a profile is refused. */
struct trace *formats_open_trace(const char *path, struct error *error);

void formats_close(struct input *input);

/* Whether replacing `other`, which exists, would destroy some of the input at `path`. */
bool formats_input_overlaps(const char *path, const char *other);
