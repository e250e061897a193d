/* A text file that a person wrote, read the same however it was saved: lines may end in LF, CRLF
 * or CR, the last in nothing, and a byte-order mark may announce UTF-8, -16 or -32. Nothing here
 * ends the process, which lets the preloaded library use it. */
#pragma once

#include "base/affixes.h"
#include "base/bytes.h"
#include "base/error.h"

struct text {
    struct buffer bytes;
    char *rest;
    unsigned line; /* the number of the line that text_line gave last, from 1 */
};

/* Reads a file of at most `limit` bytes, and refuses one that is not text. The error names the
 * path. On success, release it with text_free. */
MUST_CHECK bool text_load(struct text *text, const char *path, size_t limit, struct error *error);

/* The same for bytes in memory, which are copied. */
MUST_CHECK bool text_copy(struct text *text, const void *data, size_t size, struct error *error);

/* The next line, also an empty one, without its ending; NULL at the end. The caller may change it,
 * and it lasts until text_free. */
char *text_line(struct text *text);

void text_free(struct text *text);

/* Cuts blanks and tabs off both ends, in place. */
char *text_trim(char *line);

/* Splits the next word off `*rest` at blanks and tabs, in place; NULL if there is none. */
char *text_word(char **rest);

/* How many letters must be added, dropped, changed or swapped to turn one word into the other,
 * whatever their case. Only the first 63 letters count. */
unsigned text_distance(const char *one, const char *other);

/* The one of `count` known words that is nearest to `word`, or NULL if there are none. */
const char *text_nearest(const char *word, const char *const *known, size_t count);
