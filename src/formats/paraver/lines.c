#include "formats/paraver/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum {
    USUAL_BYTES = 256 << 10,
    ZLIB_BUFFER_BYTES = 32 << 10
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool lines_open(struct lines *lines, const char *path, struct error *error)
{
    *lines = (struct lines){.file = gzopen(path, "rbe"), .number = 1, .capacity = USUAL_BYTES};
    if (!lines->file)
        return FAIL_SYSTEM(error, "it cannot be opened");
    gzbuffer(lines->file, ZLIB_BUFFER_BYTES);
    lines->at = lines->end = lines->bytes = NEW(char, USUAL_BYTES + 1 + LINES_OVERREAD);
    return true;
}

static bool make_room(struct lines *lines, struct error *error)
{
    if (lines->size < lines->capacity)
        return true;
    if (lines->capacity >= LINES_MOST_BYTES)
        return FAIL(error, "the line is longer than %s", units_size(LINES_MOST_BYTES).text);
    char *larger = NEW(char, 2 * lines->capacity + 1 + LINES_OVERREAD);
    memcpy(larger, lines->bytes, lines->size);
    free(lines->bytes);
    lines->at = lines->end = lines->bytes = larger;
    lines->capacity *= 2;
    return true;
}

static bool read_more(struct lines *lines, bool *ended, struct error *error)
{
    int got =
        gzread(lines->file, lines->bytes + lines->size, (unsigned)(lines->capacity - lines->size));
    *ended = got <= 0;
    lines->size += (size_t)MAX(got, 0);
    int code = Z_OK;
    if (*ended)
        gzerror(lines->file, &code);
    if (code == Z_ERRNO)
        return FAIL_SYSTEM(error, "reading fails");
    return code == Z_OK || FAIL(error, "the gzip data is %s; copy or compress the trace again",
                                code == Z_BUF_ERROR ? "cut short" : "damaged");
}

/* The bytes up to the last ending. A CR at the very end may be the first half of a CRLF. */
static size_t whole_bytes(const struct lines *lines)
{
    size_t size = lines->size - (lines->size && lines->bytes[lines->size - 1] == '\r');
    while (size && !lines_is_ending(lines->bytes[size - 1]))
        size--;
    return size;
}

bool lines_fill(struct lines *lines, struct error *error)
{
    if (lines->at < lines->end)
        return true;
    lines->size -= (size_t)(lines->end - lines->bytes);
    memmove(lines->bytes, lines->end, lines->size);
    lines->at = lines->end = lines->bytes;
    size_t whole = 0;
    for (bool ended = false; !whole && !ended;) {
        if (!make_room(lines, error) || !read_more(lines, &ended, error))
            return false;
        if (ended && lines->size && !lines_is_ending(lines->bytes[lines->size - 1])) {
            lines->bytes[lines->size++] = '\n';
            lines->unended = true;
        }
        whole = ended ? lines->size : whole_bytes(lines);
    }
    lines->end = lines->bytes + whole;
    if (!lines->started && strncmp(lines->at, BYTE_ORDER_MARK, 3) == 0)
        lines->at += 3;
    lines->started = true;
    return true;
}

uint64_t lines_offset(const struct lines *lines)
{
    return (uint64_t)MAX(gzoffset(lines->file), 0);
}

void lines_close(struct lines *lines)
{
    if (lines->file)
        gzclose(lines->file);
    free(lines->bytes);
}
