#include "formats/paraver/pcf.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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
        return FAIL(error, "it does not begin with a whole number and a plain blank or tab");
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

bool pcf_parse(struct prv_labels *labels, struct text *text, struct error *error)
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

void pcf_print(const struct prv_labels *labels, struct buffer *out)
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
