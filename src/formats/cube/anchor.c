#include "formats/cube/anchor.h"

#include <ctype.h>
#include <expat.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/affixes.h"
#include "base/bytes.h"
#include "formats/cube/words.h"

enum {
    PIECE_BYTES = 32 << 10,
    LONGEST_TEXT = 1 << 20,
    LONGEST_TAG = 2 << 20, /* expat scans an unfinished tag anew with each piece */
    INFLATED_OF_ANY_ANCHOR = 16 << 20,
    DEEPEST_NESTING = 100000,
    MOST_INFLATION = 200, /* real anchors shrink to a tenth or a fortieth */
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
    {"cube", ELEMENT_CUBE, ELEMENT_KINDS},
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
    struct cart_place list_start;
    size_t undigested; /* bytes that were fed since the last tag or text */
    const char *objection;
};

struct reading {
    bool (*take)(void *context, const uint8_t *text, size_t size, struct error *error);
    void *context;
    z_stream zip;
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

static void keep_own_attr(struct parser *parser, const char **attributes)
{
    const char *key = "";
    const char *value = "";
    for (; attributes[0]; attributes += 2) {
        if (strcmp(attributes[0], "key") == 0)
            key = attributes[1];
        else if (strcmp(attributes[0], "value") == 0)
            value = attributes[1];
    }
    if (innermost(parser).kind != ELEMENT_KINDS && text_starts_with(key, OWN_KEY))
        add_field(parser->anchor, innermost(parser), key, value);
}

/* The tag that is being read. The end of `<a/>` has no bytes of its own. */
static struct cart_place this_tag(const struct parser *parser)
{
    return (struct cart_place){CARTS_NEED_LIST, (uint64_t)XML_GetCurrentByteIndex(parser->xml),
                               (uint64_t)XML_GetCurrentByteCount(parser->xml)};
}

static void find_cart_place(struct parser *parser, const char *closed)
{
    struct cart_place *place = &parser->anchor->carts;
    struct cart_place end = this_tag(parser);
    if (strcmp(closed, "topologies") == 0)
        *place = end.size ? (struct cart_place){CARTS_IN_LIST, end.offset, 0} : parser->list_start;
    else if (strcmp(closed, "system") == 0 && place->form == CARTS_NOWHERE && end.size)
        *place = (struct cart_place){CARTS_NEED_LIST, end.offset, 0};
}

static void on_start(void *data, const char *name, const char **attributes)
{
    struct parser *parser = data;
    parser->undigested = 0;
    if (!parser->open.count && strcmp(name, "cube") != 0)
        object(parser, "it does not describe a Cube report");
    if (parser->open.count >= DEEPEST_NESTING)
        object(parser, "its elements are nested more than 100,000 deep");
    if (strcmp(name, "attr") == 0)
        keep_own_attr(parser, attributes);
    if (strcmp(name, "topologies") == 0)
        parser->list_start = this_tag(parser);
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
    parser->undigested = 0;
    if (parser->text.size < LONGEST_TEXT)
        buffer_put(&parser->text, text, (size_t)size);
}

static void on_end(void *data, const char *name)
{
    struct parser *parser = data;
    struct open_tag closed = parser->open.items[--parser->open.count];
    struct open_tag around = innermost(parser);
    if (closed.kind == ELEMENT_KINDS)
        find_cart_place(parser, name);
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

/* No text ends the document. */
static bool feed(void *context, const uint8_t *text, size_t size, struct error *error)
{
    struct parser *parser = context;
    parser->undigested += size;
    if (parser->undigested > LONGEST_TAG)
        parser->objection = "a tag is longer than 2 MiB";
    else if (XML_Parse(parser->xml, (const char *)text, (int)size, !text) == XML_STATUS_OK)
        return true;
    return FAIL(error, "anchor.xml, line %lu: %s", XML_GetCurrentLineNumber(parser->xml),
                parser->objection ? parser->objection
                                  : XML_ErrorString(XML_GetErrorCode(parser->xml)));
}

static bool take_compressed(struct reading *reading, uint8_t *piece, size_t size,
                            struct error *error)
{
    z_stream *zip = &reading->zip;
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
        if (zip->total_out > INFLATED_OF_ANY_ANCHOR + MOST_INFLATION * zip->total_in)
            return FAIL(error, "anchor.xml inflates more than %d-fold at its compressed byte %lu",
                        MOST_INFLATION, zip->total_in);
        if (!reading->take(reading->context, text, sizeof text - zip->avail_out, error))
            return false;
    }
    return true;
}

bool anchor_stream(const struct container *container,
                   bool (*take)(void *context, const uint8_t *text, size_t size,
                                struct error *error),
                   void *context, struct error *error)
{
    const struct member *member = container_find(container, "anchor.xml");
    if (!member)
        return FAIL(error, "it has no anchor.xml, which comes last, so it may be cut short");
    struct reading reading = {.take = take, .context = context};
    bool compressed = false;
    bool fine = inflateInit2(&reading.zip, GZIP_WINDOW) == Z_OK || FAIL(error, "out of memory");
    for (uint64_t at = 0; fine && at < member->size; at += PIECE_BYTES) {
        uint8_t piece[PIECE_BYTES];
        size_t size = MIN(member->size - at, PIECE_BYTES);
        fine = container_read(container, member, at, piece, size, error);
        compressed |= fine && at == 0 && size >= 2 && piece[0] == 0x1f && piece[1] == 0x8b;
        fine = fine && (compressed ? take_compressed(&reading, piece, size, error)
                                   : take(context, piece, size, error));
    }
    inflateEnd(&reading.zip);
    return fine;
}

bool anchor_read(struct anchor *anchor, const struct container *container, struct error *error)
{
    *anchor = (struct anchor){0};
    struct parser parser = {.xml = XML_ParserCreate(NULL), .anchor = anchor};
    if (!parser.xml)
        return FAIL(error, "out of memory");
    XML_SetUserData(parser.xml, &parser);
    XML_SetElementHandler(parser.xml, on_start, on_end);
    XML_SetCharacterDataHandler(parser.xml, on_text);
    XML_SetStartDoctypeDeclHandler(parser.xml, on_doctype);
    bool read = anchor_stream(container, feed, &parser, error) && feed(&parser, NULL, 0, error);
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
