#include "cli/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/bytes.h"

/* The length of the UTF-8 character that starts `text`, as jansson judges it, or 0. */
static size_t character_length(const char *text)
{
    for (size_t length = 1; length <= 4 && text[length - 1]; length++) {
        json_t *character = json_stringn(text, length);
        json_decref(character);
        if (character)
            return length;
    }
    return 0;
}

json_t *json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string)
        return string;
    struct buffer mended = {0};
    while (*text) {
        size_t length = character_length(text);
        buffer_print(&mended, "%.*s", length ? (int)length : 3, length ? text : "\xef\xbf\xbd");
        text += MAX(length, 1);
    }
    string = json_string(buffer_text(&mended));
    buffer_free(&mended);
    return string;
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *json_number(double number)
{
    return json_real(isfinite(number) ? number : 0);
}

json_t *json_ranks(const uint32_t *ranks, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(ranks[i]));
    return list;
}

void json_print(json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(document);
}
