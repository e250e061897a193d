/* The text of a network config, as a list of entries: NAME="value"; NAME=("a","b"); NAME { ... }.
 * settings.h gives them meaning. */
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "base/text.h"

enum {
    CONFIG_MAX_BYTES = 1 << 20,
    CONFIG_MAX_ENTRIES = 4096
};

struct config_entry {
    const char *name;
    const char *tag; /* what follows '@', or "" */
    uint32_t parent; /* the position of the enclosing section, or NONE */
    unsigned line;
    bool section;
    const char *value; /* a list's items are joined with commas */
};

/* All zero is an empty config. A section comes before its entries. */
struct config {
    ARRAY(struct config_entry) entries;
    struct arena strings;
};

/* `path` is for the error. Release the config with config_free also after a failure. */
MUST_CHECK bool config_parse(struct config *config, struct text *text, const char *path,
                             struct error *error);
void config_free(struct config *config);
