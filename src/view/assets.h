/* The files of web/, which the build puts into the executable (cmake/EmbedWeb.cmake). */
#pragma once

#include <string.h>

struct asset {
    const char *name; /* below web/ */
    const char *text;
};

/* Ends with a row that has no name. */
extern const struct asset assets[];

/* NULL if there is none of that name. */
static inline const struct asset *asset_find(const char *name)
{
    for (const struct asset *asset = assets; asset->name; asset++)
        if (strcmp(asset->name, name) == 0)
            return asset;
    return NULL;
}
