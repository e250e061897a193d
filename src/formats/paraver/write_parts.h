/* The parts of the writer. */
#pragma once

#include "formats/out_file.h"
#include "formats/paraver/translate.h"

/* Appends the records. If the file fails, this stops early, and closing the file says why. */
MUST_CHECK bool write_records(const struct translation *translation, struct out_file *file,
                              struct progress *progress, struct error *error);

/* Appends the view that has this ending, such as ".mpi_profile.cfg". */
void write_view(const char *ending, struct buffer *out);
