#include "formats/paraver/labels.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"

/* U+2400 to U+241F are these two bytes, and then 0x80 plus the control character. */
#define PICTURE_START "\xe2\x90"

const char *labels_clean(struct arena *arena, const char *text)
{
    char *valid = utf8_repair(text);
    struct buffer label = {0};
    for (const char *at = text_trim(valid); *at; at++) {
        if ((uint8_t)*at < ' ')
            buffer_print(&label, PICTURE_START "%c", 0x80 + *at);
        else
            buffer_put(&label, at, 1);
    }
    const char *copy = label.size ? arena_copy(arena, label.data, label.size) : "(no name)";
    buffer_free(&label);
    free(valid);
    return copy;
}

const char *labels_restore(struct arena *arena, const char *label)
{
    char *text = arena_string(arena, label);
    char *to = text;
    for (const char *at = label; *at; at++) {
        bool is_picture =
            strncmp(at, PICTURE_START, 2) == 0 && (uint8_t)at[2] > 0x80 && (uint8_t)at[2] < 0xa0;
        at += is_picture ? 2 : 0;
        *to++ = (char)(is_picture ? *at & 0x1f : *at);
    }
    *to = 0;
    return text;
}

struct prv_type *labels_find_type(const struct prv_labels *labels, int64_t type)
{
    uint32_t at = map_get(&labels->by_type, (uint64_t)type);
    return at == NONE ? NULL : &labels->types.items[at];
}

static uint32_t list_of(const struct prv_labels *labels, int64_t type)
{
    if (type == LABELS_OF_STATES)
        return 0;
    const struct prv_type *found = labels_find_type(labels, type);
    return found ? found->list : NONE;
}

void labels_add_type(struct prv_labels *labels, int64_t type, const char *label, int64_t sharing)
{
    if (list_of(labels, type) != NONE)
        return;
    uint32_t at = (uint32_t)labels->types.count;
    struct prv_type added = {type, labels_clean(&labels->arena, label), 0,
                             sharing == type ? at + 1 : list_of(labels, sharing)};
    ARRAY_PUSH(labels->types, added);
    map_put(&labels->by_type, (uint64_t)type, at);
}

void labels_add_value(struct prv_labels *labels, int64_t type, int64_t value, const char *label)
{
    uint32_t list = list_of(labels, type);
    const int64_t key[] = {list, value};
    uint32_t *at = dictionary_at(&labels->by_value, key, sizeof key);
    if (*at != NONE)
        return;
    *at = (uint32_t)labels->values.count;
    ARRAY_PUSH(labels->values,
               (struct prv_value){list, value, labels_clean(&labels->arena, label)});
}

const char *labels_of_type(const struct prv_labels *labels, int64_t type)
{
    const struct prv_type *found = labels_find_type(labels, type);
    return found ? found->label : NULL;
}

const char *labels_of_value(const struct prv_labels *labels, int64_t type, int64_t value)
{
    const int64_t key[] = {list_of(labels, type), value};
    uint32_t at = dictionary_get(&labels->by_value, key, sizeof key);
    return at == NONE ? NULL : labels->values.items[at].label;
}

enum block {
    BLOCK_UNKNOWN,
    BLOCK_STATES,
    BLOCK_COLOURS,
    BLOCK_TYPES,
    BLOCK_VALUES
};

struct pcf_parser {
    struct prv_labels *labels;
    enum block block;
    ARRAY(int64_t) types; /* those of the latest EVENT_TYPE */
};

static void open_block(struct pcf_parser *parser, char *rest)
{
    const char *keyword = text_word(&rest);
    static const char *const keywords[] = {[BLOCK_STATES] = "STATES",
                                           [BLOCK_COLOURS] = "STATES_COLOR",
                                           [BLOCK_TYPES] = "EVENT_TYPE",
                                           [BLOCK_VALUES] = "VALUES"};
    if (strcmp(keyword, "PRECISION") == 0) {
        unsigned long decimals = strtoul(rest, NULL, 10);
        for (size_t i = 0; i < parser->types.count && decimals <= MOST_DECIMALS; i++)
            labels_find_type(parser->labels, parser->types.items[i])->decimals =
                (uint32_t)decimals;
        return;
    }
    parser->block = BLOCK_VALUES;
    while (parser->block && strcmp(keyword, keywords[parser->block]) != 0)
        parser->block--;
    if (parser->block != BLOCK_VALUES)
        parser->types.count = 0;
}

static bool take_number(char **rest, int64_t *number)
{
    const char *word = text_word(rest);
    char *end = NULL;
    if (word)
        *number = (int64_t)strtoull(word, &end, 10);
    return word && !*end;
}

static bool parse_colour(struct prv_labels *labels, int64_t state, char *rest)
{
    uint32_t colour = 0;
    for (unsigned i = 0; i < 3; i++) {
        char *digits = rest + strspn(rest, "{, \t");
        colour = colour << 8 | (uint8_t)strtoul(digits, &rest, 10);
        if (rest == digits)
            return false;
    }
    map_put(&labels->colours, (uint64_t)state, colour);
    return true;
}

static bool parse_entry(struct pcf_parser *parser, char *rest, struct error *error)
{
    struct prv_labels *labels = parser->labels;
    int64_t number = 0;
    if (!take_number(&rest, &number))
        return FAIL(error, "it does not begin with a whole number");
    if (parser->block == BLOCK_COLOURS)
        return parse_colour(labels, number, rest) ||
               FAIL(error, "a colour reads STATE {RED,GREEN,BLUE}");
    if (parser->block == BLOCK_TYPES) {
        if (!take_number(&rest, &number) || number == LABELS_OF_STATES)
            return FAIL(error, "an event type reads COLOUR NUMBER LABEL");
        ARRAY_PUSH(parser->types, number);
        labels_add_type(labels, number, rest, parser->types.items[0]);
    } else if (parser->block == BLOCK_STATES) {
        labels_add_value(labels, LABELS_OF_STATES, number, rest);
    } else if (parser->types.count) {
        labels_add_value(labels, parser->types.items[0], number, rest);
    }
    return true;
}

bool labels_parse(struct prv_labels *labels, struct text *text, struct error *error)
{
    struct pcf_parser parser = {.labels = labels};
    bool fine = true;
    for (char *line; fine && (line = text_line(text));) {
        line = text_trim(line);
        if (!*line || *line == '#')
            continue;
        if (!isdigit((uint8_t)*line) && *line != '-')
            open_block(&parser, line);
        else if (parser.block != BLOCK_UNKNOWN)
            fine = parse_entry(&parser, line, error);
    }
    free(parser.types.items);
    return fine || FAIL_BECAUSE(error, "line %u", text->line);
}

static int by_list(const void *one, const void *other)
{
    const struct prv_value *a = one;
    const struct prv_value *b = other;
    return a->list != b->list ? COMPARE(a->list, b->list) : COMPARE(a->number, b->number);
}

static const struct prv_value *print_values(const struct prv_value *value, uint32_t list,
                                            struct buffer *out)
{
    for (; value->list == list; value++)
        buffer_print(out, "%" PRId64 "   %s\n", value->number, value->label);
    return value;
}

void labels_print(const struct prv_labels *labels, struct buffer *out)
{
    size_t count = labels->values.count;
    struct prv_value *sorted = NEW(struct prv_value, count + 1);
    memcpy(sorted, labels->values.items, count * sizeof *sorted);
    memory_sort(sorted, count, sizeof *sorted, by_list);
    sorted[count].list = NONE;
    buffer_print(out, "DEFAULT_OPTIONS\n\nLEVEL               THREAD\nUNITS               NANOSEC"
                      "\n\n\nDEFAULT_SEMANTIC\n\nTHREAD_FUNC          State As Is\n\n\nSTATES\n");
    const struct prv_value *value = print_values(sorted, 0, out);
    buffer_print(out, "\n\nSTATES_COLOR\n");
    for (const struct prv_value *state = sorted; state < value; state++) {
        uint32_t colour = map_get(&labels->colours, (uint64_t)state->number);
        buffer_print(out, "%" PRId64 "    {%u,%u,%u}\n", state->number, colour >> 16 & 0xff,
                     colour >> 8 & 0xff, colour & 0xff);
    }
    for (size_t i = 0; i < labels->types.count; i++) {
        const struct prv_type *type = &labels->types.items[i];
        if (type->list == i + 1)
            buffer_print(out, "\n\nEVENT_TYPE\n");
        buffer_print(out, "0   %" PRId64 "    %s\n", type->number, type->label);
        if (type->decimals)
            buffer_print(out, "PRECISION %u\n", type->decimals);
        bool is_last = i + 1 == labels->types.count || type[1].list != type->list;
        if (is_last && value->list == type->list) {
            buffer_print(out, "VALUES\n");
            value = print_values(value, type->list, out);
        }
    }
    buffer_print(out, "\n");
    free(sorted);
}

void labels_free(struct prv_labels *labels)
{
    free(labels->types.items);
    free(labels->values.items);
    map_free(&labels->by_type);
    dictionary_free(&labels->by_value);
    map_free(&labels->colours);
    arena_free(&labels->arena);
}

double labels_scale(const struct prv_labels *labels, int64_t type)
{
    const struct prv_type *known = labels_find_type(labels, type);
    double scale = 1;
    for (uint32_t i = 0; known && i < known->decimals; i++)
        scale *= 10;
    return scale;
}
