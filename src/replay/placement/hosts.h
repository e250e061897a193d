/* The names of a machine's nodes, from a file with one a line. Host files of batch systems and
 * launchers will do: a repeated name counts once, and what follows a name is not read. */
#pragma once

#include "base/memory.h"
#include "base/text.h"

/* All zero is none. */
struct host_list {
    ARRAY(const char *) names; /* in `text` */
    struct text text;
};

/* Free the list whatever this returns. */
MUST_CHECK bool host_list_read(struct host_list *hosts, const char *path, struct error *error);
void host_list_free(struct host_list *hosts);
