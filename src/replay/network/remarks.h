/* Remarks are what a reader of configs has to tell the user short of failing. */
#pragma once

#include <limits.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/memory.h"

/* All zero is none. */
struct remarks {
    ARRAY(struct remark {
        bool warning; /* else a note */
        char *text;
    })
    list;
};

/* Adds a remark, unless the same one is there. After many, a last one says that the rest are left
 * out, and then they are full. */
void remarks_add(struct remarks *remarks, bool warning, const char *format, ...) PRINTF_LIKE(3, 4);
bool remarks_are_full(const struct remarks *remarks);
void remarks_free(struct remarks *remarks);

/* Finds a file that `config` names: from the working directory, then from the config's folder,
 * then, with a note, by its longest ending that is in that folder. */
MUST_CHECK bool path_search(char found[PATH_MAX], const char *path, const char *config,
                            struct remarks *remarks, struct error *error);
