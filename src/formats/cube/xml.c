#include "formats/cube/xml.h"

#include <string.h>

#include "base/affixes.h"
#include "base/utf8.h"

enum {
    LONGEST_TEXT = 512 << 10 /* once escaped; well within the longest tag that we read */
};

/* What to write for one character, or NULL if it stands for itself. */
static const char *substitute(const char *text, size_t length)
{
    static const char *const escapes[128] = {
        ['&'] = "&amp;",   ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;",
        ['\''] = "&apos;", ['\r'] = " ",   ['\n'] = "\n",  ['\t'] = "\t"};
    if (length == 1 && escapes[(uint8_t)*text])
        return escapes[(uint8_t)*text];
    bool forbidden = (uint8_t)*text < ' ' || text_starts_with(text, "\xef\xbf\xbe") ||
                     text_starts_with(text, "\xef\xbf\xbf");
    return !length || forbidden ? UTF8_REPLACEMENT : NULL;
}

void xml_text(struct buffer *xml, const char *text)
{
    for (size_t start = xml->size; *text && xml->size - start < LONGEST_TEXT;) {
        size_t length = utf8_length(text);
        const char *other = substitute(text, length);
        buffer_put(xml, other ? other : text, other ? strlen(other) : length);
        text += MAX(length, 1);
    }
}

void xml_element(struct buffer *xml, const char *name, const char *text)
{
    buffer_print(xml, "<%s>", name);
    xml_text(xml, text);
    buffer_print(xml, "</%s>\n", name);
}

void xml_attribute(struct buffer *xml, const char *name, const char *value)
{
    buffer_print(xml, " %s=\"", name);
    xml_text(xml, value);
    buffer_print(xml, "\"");
}

void xml_attr(struct buffer *xml, const char *key, const char *value)
{
    if (!value[0])
        return;
    buffer_print(xml, "<attr key=\"%s\"", key);
    xml_attribute(xml, "value", value);
    buffer_print(xml, "/>\n");
}

void xml_cart(struct buffer *xml, const struct grid *grid, const uint32_t *ids)
{
    buffer_print(xml, "<cart");
    xml_attribute(xml, "name", grid->name);
    buffer_print(xml, " ndims=\"%u\">\n", grid->dimension_count);
    for (uint32_t i = 0; i < grid->dimension_count; i++) {
        const struct dimension *dimension = &grid->dimensions[i];
        buffer_print(xml, "<dim");
        if (dimension->name[0])
            xml_attribute(xml, "name", dimension->name);
        buffer_print(xml, " size=\"%u\" periodic=\"%s\"/>\n", dimension->size,
                     dimension->periodic ? "true" : "false");
    }
    for (uint32_t at = 0; at < grid->place_count; at++) {
        const struct grid_place *place = &grid->places[at];
        if (ids[place->location] == NONE)
            continue;
        buffer_print(xml, "<coord locId=\"%u\">", ids[place->location]);
        for (uint32_t i = 0; i < grid->dimension_count; i++)
            buffer_print(xml, "%s%d", i ? " " : "", place->point[i]);
        buffer_print(xml, "</coord>\n");
    }
    buffer_print(xml, "</cart>\n");
}
