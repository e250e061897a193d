/* Streams a text file of any size, plain or gzipped, in runs of whole lines. */
#pragma once

#include <zlib.h>

#include "base/error.h"
#include "base/units.h"

enum {
    LINES_MOST_BYTES = 64 << 20, /* in one line */
    LINES_OVERREAD = 32          /* this many bytes after `end` may be looked at */
};

struct lines {
    /* The unread lines. Each ends in LF, CRLF or CR, also the file's last. */
    const char *at;
    const char *end;
    uint64_t number; /* of the line at `at`, from 1; lines_step counts */
    bool unended;    /* the last line had no ending of its own */
    gzFile file;
    char *bytes;
    size_t size;
    size_t capacity;
    bool started;
};

MUST_CHECK bool lines_open(struct lines *lines, const char *path, struct error *error);

/* Fetches more if none is unread. At the end of the file, `at` stays equal to `end`. */
MUST_CHECK bool lines_fill(struct lines *lines, struct error *error);

static inline bool lines_is_ending(char letter)
{
    return letter == '\n' || letter == '\r';
}

/* Moves to the line after the one whose ending is at `ending`. */
static inline void lines_step(struct lines *lines, const char *ending)
{
    lines->at = ending + 1 + (ending[0] == '\r' && ending + 1 < lines->end && ending[1] == '\n');
    lines->number++;
}

/* How many bytes of the file were read. */
uint64_t lines_offset(const struct lines *lines);

/* Accepts lines that are all zero. */
void lines_close(struct lines *lines);
