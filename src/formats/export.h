/* The formats to which a trace can be exported. */
#pragma once

#include "base/progress.h"
#include "model/trace.h"

struct export_format {
    const char *name;
    /* NULL for a format that is one file. For a folder, wildcards for all that it holds. */
    const char *const *contents;
    /* `path` does not exist yet. After a failure, the caller removes what is there. */
    bool (*write)(const struct trace *trace, const char *path, struct progress *progress,
                  struct error *error);
};

/* Ends with a row that has no name. */
extern const struct export_format export_formats[];
