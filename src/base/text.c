#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "base/file.h"
#include "base/units.h"

#define BLANKS " \t"

enum {
    LONGEST_COMPARED = 63
};

/* Leaves the bytes as they are if they are not valid, so that they are refused as binary. */
static void put_utf16(struct buffer *out, const uint8_t *data, size_t size)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool opened = (intptr_t)converter != -1;
    char *from = (char *)data;
    char *to = (char *)buffer_reserve(out, 2 * size);
    size_t left = size;
    size_t room = 2 * size;
    if (opened && to && iconv(converter, &from, &left, &to, &room) == 0)
        out->size = 2 * size - room;
    else
        buffer_put(out, data, size);
    if (opened)
        iconv_close(converter);
}

static bool starts_with(const void *data, size_t size, const char *mark)
{
    return size >= strlen(mark) && memcmp(data, mark, strlen(mark)) == 0;
}

bool text_copy(struct text *text, const void *data, size_t size, struct error *error)
{
    const uint8_t *start = data;
    struct buffer bytes = {0};
    if (starts_with(start, size, "\xff\xfe") || starts_with(start, size, "\xfe\xff"))
        put_utf16(&bytes, start, size);
    else if (starts_with(start, size, "\xef\xbb\xbf"))
        buffer_put(&bytes, start + 3, size - 3);
    else if (size)
        buffer_put(&bytes, start, size);
    buffer_put(&bytes, "", 1);
    size_t length = bytes.failed ? 0 : strlen((char *)bytes.data);
    if (!bytes.failed && length + 1 == bytes.size) {
        *text = (struct text){.bytes = bytes, .rest = (char *)bytes.data};
        return true;
    }
    if (bytes.failed)
        error_set(error, "out of memory");
    else
        error_set(error, "it is not a text file: byte %zu is zero", length);
    buffer_free(&bytes);
    return false;
}

bool text_load(struct text *text, const char *path, size_t limit, struct error *error)
{
    struct buffer contents = {0};
    bool loaded = file_load(path, limit, &contents);
    if (!loaded && errno == EFBIG)
        error_set(error, "cannot read %s: it is larger than the limit of %s", path,
                  units_size(limit).text);
    else if (!loaded)
        error_set_system(error, "cannot read %s", path);
    else if (!text_copy(text, contents.data, contents.size, error))
        loaded = FAIL_BECAUSE(error, "cannot read %s", path);
    buffer_free(&contents);
    return loaded;
}

char *text_line(struct text *text)
{
    char *line = text->rest;
    if (!*line)
        return NULL;
    char *end = line + strcspn(line, "\r\n");
    text->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != 0);
    text->line++;
    *end = 0;
    return line;
}

void text_free(struct text *text)
{
    buffer_free(&text->bytes);
    *text = (struct text){0};
}

char *text_trim(char *line)
{
    line += strspn(line, BLANKS);
    for (size_t length = strlen(line); length && strchr(BLANKS, line[length - 1]); length--)
        line[length - 1] = 0;
    return line;
}

char *text_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS);
    char *end = word + strcspn(word, BLANKS);
    *rest = end + (*end != 0);
    *end = 0;
    return end > word ? word : NULL;
}

static bool same_letter(char one, char other)
{
    return tolower((unsigned char)one) == tolower((unsigned char)other);
}

unsigned text_distance(const char *one, const char *other)
{
    size_t rows = strnlen(one, LONGEST_COMPARED);
    size_t columns = strnlen(other, LONGEST_COMPARED);
    uint8_t steps[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            int least = (int)MAX(i, j);
            if (i && j) {
                least = MIN(steps[i - 1][j], steps[i][j - 1]) + 1;
                least = MIN(least, steps[i - 1][j - 1] + !same_letter(one[i - 1], other[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(one[i - 1], other[j - 2]) &&
                same_letter(one[i - 2], other[j - 1]))
                least = MIN(least, steps[i - 2][j - 2] + 1);
            steps[i][j] = (uint8_t)least;
        }
    return steps[rows][columns];
}

const char *text_nearest(const char *word, const char *const *known, size_t count)
{
    const char *nearest = NULL;
    for (size_t i = 0; i < count; i++)
        if (!nearest || text_distance(word, known[i]) < text_distance(word, nearest))
            nearest = known[i];
    return nearest;
}
