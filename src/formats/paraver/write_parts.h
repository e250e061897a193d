/* The parts of the writer. */
#pragma once

#include "formats/paraver/translate.h"

/* Writes the records to `file`, after its first `offset` bytes. `cpus` has each location's CPU. */
MUST_CHECK bool write_records(const struct translation *translation, const uint32_t *cpus,
                              int file, uint64_t offset, struct progress *progress,
                              struct error *error);

/* Appends the view that has this ending, such as ".mpi_profile.cfg". */
void write_view(const char *ending, struct buffer *out);
