/* The words of a report that its reader and its writer share. */
#pragma once

#include "model/trace.h"

#define CUBE_INDEX_MAGIC "CUBEX.INDEX"
#define CUBE_PLAIN_MAGIC "CUBEX.DATA"

/* What Cube has no place for is kept in `attr` elements whose keys begin so. */
#define OWN_KEY "ranktrace:"

enum {
    CUBE_INDEX_SPARSE = 1,
    CUBE_INDEX_DENSE = 3
};

/* A list of words ends with a row without text, whose meaning is that of any other word. */
struct word {
    const char *text;
    int meaning;
};

extern const struct word cube_paradigms[];  /* enum paradigm */
extern const struct word cube_roles[];      /* enum role */
extern const struct word cube_path_kinds[]; /* enum path_kind */
extern const struct word cube_fates[];      /* enum rank_fate */
extern const struct word cube_limits[];     /* enum rank_limit */

int word_meaning(const struct word *words, const char *text);

/* The first word with this meaning, or else the first of all. */
const char *word_for(const struct word *words, int meaning);
