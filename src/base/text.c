#include "base/text.h"

#include <ctype.h>
#include <iconv.h>
#include <string.h>

#include "base/file.h"

#define BLANKS " \t"
#define UTF8_MARK "\xef\xbb\xbf"

enum {
    LONGEST_COMPARED = 63
};

static bool has_mark(const struct buffer *bytes, const char *mark, size_t size)
{
    return bytes->size >= size && memcmp(bytes->data, mark, size) == 0;
}

/* The encoding that a byte-order mark announces, or NULL for UTF-8. */
static const char *wide_encoding(const struct buffer *bytes)
{
    if (has_mark(bytes, "\xff\xfe\0\0", 4) || has_mark(bytes, "\0\0\xfe\xff", 4))
        return "UTF-32";
    if (has_mark(bytes, "\xff\xfe", 2) || has_mark(bytes, "\xfe\xff", 2))
        return "UTF-16";
    return NULL;
}

static bool convert_to_utf8(struct buffer *bytes, const char *encoding, struct error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FAIL(error, "it is in %s, which this system cannot convert; save it as UTF-8",
                    encoding);
    struct buffer wide = *bytes;
    *bytes = (struct buffer){0};
    size_t left = wide.size;
    size_t room = 2 * wide.size;
    char *from = (char *)wide.data;
    char *to = (char *)buffer_reserve(bytes, room);
    bool valid = !to || iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    bytes->size = 2 * wide.size - room;
    if (!valid)
        error_set(error, "it starts as %s, but is damaged or cut at byte %zu; save it as UTF-8",
                  encoding, wide.size - left);
    iconv_close(converter);
    buffer_free(&wide);
    return valid;
}

/* Ends the bytes with a zero, which must be their only one. */
static bool terminate(struct buffer *bytes, struct error *error)
{
    buffer_put(bytes, "", 1);
    if (bytes->failed)
        return FAIL(error, "out of memory");
    size_t length = strlen((char *)bytes->data);
    return length + 1 == bytes->size ||
           FAIL(error, "it is not a text file: byte %zu is zero%s", length,
                length < 2 ? "; if it is UTF-16, save it as UTF-8" : "");
}

/* Takes the bytes over, also when it fails. */
static bool adopt(struct text *text, struct buffer bytes, struct error *error)
{
    const char *encoding = wide_encoding(&bytes);
    if ((encoding && !convert_to_utf8(&bytes, encoding, error)) || !terminate(&bytes, error)) {
        buffer_free(&bytes);
        return false;
    }
    *text = (struct text){.bytes = bytes, .rest = (char *)bytes.data};
    return true;
}

bool text_copy(struct text *text, const void *data, size_t size, struct error *error)
{
    struct buffer bytes = {0};
    buffer_put(&bytes, data, size);
    return adopt(text, bytes, error);
}

bool text_load(struct text *text, const char *path, size_t limit, struct error *error)
{
    struct buffer bytes = {0};
    if (file_load_or_explain(path, limit, &bytes, error))
        return adopt(text, bytes, error) || FAIL_BECAUSE(error, "cannot read %s", path);
    buffer_free(&bytes);
    return false;
}

char *text_line(struct text *text)
{
    char *line = text->rest;
    /* Files that were joined with cat have a mark on any line. */
    while (text_starts_with(line, UTF8_MARK))
        line += strlen(UTF8_MARK);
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
