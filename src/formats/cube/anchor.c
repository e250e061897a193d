#include "formats/cube/anchor.h"

#include <ctype.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/bytes.h"

enum {
    PIECE_BYTES = 32 << 10,
    LONGEST_TEXT = 1 << 20,
    GZIP_WINDOW = 16 + MAX_WBITS
};

struct field {
    const struct field *next;
    const char *name;
    const char *text;
};

/* The last four are the names that Cube 4.0 and 4.1 wrote. */
static const struct tag {
    const char *name;
    enum element_kind kind;
    enum element_kind parent;
} tags[] = {
    {"metric", ELEMENT_METRIC, ELEMENT_METRIC},
    {"region", ELEMENT_REGION, ELEMENT_KINDS},
    {"cnode", ELEMENT_CNODE, ELEMENT_CNODE},
    {"systemtreenode", ELEMENT_TREE_NODE, ELEMENT_TREE_NODE},
    {"locationgroup", ELEMENT_GROUP, ELEMENT_TREE_NODE},
    {"location", ELEMENT_LOCATION, ELEMENT_GROUP},
    {"cart", ELEMENT_CART, ELEMENT_KINDS},
    {"dim", ELEMENT_DIM, ELEMENT_CART},
    {"coord", ELEMENT_COORD, ELEMENT_CART},
    {"machine", ELEMENT_TREE_NODE, ELEMENT_TREE_NODE},
    {"node", ELEMENT_TREE_NODE, ELEMENT_TREE_NODE},
    {"process", ELEMENT_GROUP, ELEMENT_TREE_NODE},
    {"thread", ELEMENT_LOCATION, ELEMENT_GROUP},
};

struct parser {
    XML_Parser xml;
    struct anchor *anchor;
    ARRAY(struct open_tag {
        enum element_kind kind; /* ELEMENT_KINDS for any other tag */
        uint32_t place;
    })
    open;
    struct buffer text; /* since the last tag */
    const char *objection;
};

static void object(struct parser *parser, const char *objection)
{
    parser->objection = objection;
    XML_StopParser(parser->xml, XML_FALSE);
}

static void add_field(struct anchor *anchor, struct open_tag owner, const char *name,
                      const char *text)
{
    struct element *element = &anchor->lists[owner.kind].items[owner.place];
    struct field *field = ARENA_NEW(&anchor->arena, struct field, 1);
    *field = (struct field){element->fields, arena_string(&anchor->arena, name),
                            arena_string(&anchor->arena, text)};
    element->fields = field;
}

static struct open_tag innermost(const struct parser *parser)
{
    return parser->open.count ? parser->open.items[parser->open.count - 1]
                              : (struct open_tag){ELEMENT_KINDS, NONE};
}

static void on_start(void *data, const char *name, const char **attributes)
{
    struct parser *parser = data;
    if (!parser->open.count && strcmp(name, "cube") != 0)
        object(parser, "it does not describe a Cube report");
    const struct tag *tag = tags;
    while (tag < tags + COUNT_OF(tags) && strcmp(tag->name, name) != 0)
        tag++;
    struct open_tag opened = {ELEMENT_KINDS, NONE};
    if (tag < tags + COUNT_OF(tags)) {
        struct element_list *list = &parser->anchor->lists[tag->kind];
        struct open_tag around = innermost(parser);
        opened = (struct open_tag){tag->kind, (uint32_t)list->count};
        ARRAY_PUSH(*list,
                   (struct element){.parent = around.kind == tag->parent ? around.place : NONE,
                                    .line = (uint32_t)XML_GetCurrentLineNumber(parser->xml)});
        for (; attributes[0]; attributes += 2)
            add_field(parser->anchor, opened, attributes[0], attributes[1]);
    }
    ARRAY_PUSH(parser->open, opened);
    parser->text.size = 0;
}

static void on_text(void *data, const char *text, int size)
{
    struct parser *parser = data;
    if (parser->text.size < LONGEST_TEXT)
        buffer_put(&parser->text, text, (size_t)size);
}

static void on_end(void *data, const char *name)
{
    struct parser *parser = data;
    struct open_tag closed = parser->open.items[--parser->open.count];
    struct open_tag around = innermost(parser);
    buffer_put(&parser->text, "", 1);
    if (parser->text.failed)
        object(parser, "memory ran out");
    else if (closed.kind == ELEMENT_COORD)
        add_field(parser->anchor, closed, "", (const char *)parser->text.data);
    else if (closed.kind == ELEMENT_KINDS && around.kind != ELEMENT_KINDS && parser->text.size > 1)
        add_field(parser->anchor, around, name, (const char *)parser->text.data);
    parser->text.size = 0;
}

/* Entities could expand without bound, and no writer of reports declares any. */
static void on_doctype(void *data, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public;
    if (has_subset)
        object(data, "it declares a document type of its own");
}

static bool feed(struct parser *parser, const uint8_t *text, size_t size, struct error *error)
{
    if (XML_Parse(parser->xml, (const char *)text, (int)size, !text) == XML_STATUS_OK)
        return true;
    return FAIL(error, "anchor.xml, line %lu: %s", XML_GetCurrentLineNumber(parser->xml),
                parser->objection ? parser->objection
                                  : XML_ErrorString(XML_GetErrorCode(parser->xml)));
}

static bool feed_compressed(struct parser *parser, z_stream *zip, uint8_t *piece, size_t size,
                            struct error *error)
{
    zip->next_in = piece;
    zip->avail_in = (uInt)size;
    for (int state = Z_OK; state == Z_OK;) {
        uint8_t text[PIECE_BYTES];
        zip->next_out = text;
        zip->avail_out = sizeof text;
        state = inflate(zip, Z_NO_FLUSH);
        if (state != Z_OK && state != Z_STREAM_END && state != Z_BUF_ERROR)
            return FAIL(error, "anchor.xml is damaged near its compressed byte %lu",
                        zip->total_in);
        if (!feed(parser, text, sizeof text - zip->avail_out, error))
            return false;
    }
    return true;
}

static bool feed_member(struct parser *parser, const struct container *container,
                        const struct member *member, struct error *error)
{
    z_stream zip = {0};
    bool compressed = false;
    bool fed = inflateInit2(&zip, GZIP_WINDOW) == Z_OK || FAIL(error, "out of memory");
    for (uint64_t at = 0; fed && at < member->size; at += PIECE_BYTES) {
        uint8_t piece[PIECE_BYTES];
        size_t size = MIN(member->size - at, PIECE_BYTES);
        fed = container_read(container, member, at, piece, size, error);
        compressed |= fed && at == 0 && size >= 2 && piece[0] == 0x1f && piece[1] == 0x8b;
        fed = fed && (compressed ? feed_compressed(parser, &zip, piece, size, error)
                                 : feed(parser, piece, size, error));
    }
    inflateEnd(&zip);
    return fed && feed(parser, NULL, 0, error);
}

bool anchor_read(struct anchor *anchor, const struct container *container, struct error *error)
{
    *anchor = (struct anchor){0};
    const struct member *member = container_find(container, "anchor.xml");
    if (!member)
        return FAIL(error, "it has no anchor.xml, which comes last, so it may be cut short");
    struct parser parser = {.xml = XML_ParserCreate(NULL), .anchor = anchor};
    if (!parser.xml)
        return FAIL(error, "out of memory");
    XML_SetUserData(parser.xml, &parser);
    XML_SetElementHandler(parser.xml, on_start, on_end);
    XML_SetCharacterDataHandler(parser.xml, on_text);
    XML_SetStartDoctypeDeclHandler(parser.xml, on_doctype);
    bool read = feed_member(&parser, container, member, error);
    XML_ParserFree(parser.xml);
    free(parser.open.items);
    buffer_free(&parser.text);
    return read;
}

const char *element_text(const struct element *element, const char *name)
{
    for (const struct field *field = element->fields; field; field = field->next)
        if (strcmp(field->name, name) == 0)
            return field->text;
    return "";
}

uint32_t element_number(const struct element *element, const char *name)
{
    const char *text = element_text(element, name);
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    bool whole = end > text && (!*end || isspace((unsigned char)*end));
    return whole && number < NONE ? (uint32_t)number : NONE;
}

void anchor_free(struct anchor *anchor)
{
    for (size_t i = 0; i < ELEMENT_KINDS; i++)
        free(anchor->lists[i].items);
    arena_free(&anchor->arena);
}
