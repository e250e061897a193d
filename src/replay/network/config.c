#include "replay/network/config.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"

struct parser {
    struct config *config;
    struct text *text;
    const char *at; /* in the current line; NULL at the end of the file */
    struct buffer value;
    struct error *error;
};

static bool skip_comment(struct parser *parser)
{
    unsigned first = parser->text->line;
    for (parser->at += 2; parser->at; parser->at = text_line(parser->text)) {
        const char *end = strstr(parser->at, "*/");
        if (end) {
            parser->at = end + 2;
            return true;
        }
    }
    return FAIL(parser->error, "the comment that starts in line %u has no */", first);
}

/* Moves to the next thing that is neither blank nor a comment. */
static bool skip(struct parser *parser)
{
    while (parser->at) {
        const char *at = parser->at += strspn(parser->at, " \t\f\v");
        if (!*at || *at == '#' || (at[0] == '/' && at[1] == '/'))
            parser->at = text_line(parser->text);
        else if (at[0] != '/' || at[1] != '*')
            break;
        else if (!skip_comment(parser))
            return false;
    }
    return true;
}

static bool take(struct parser *parser, char sign)
{
    bool there = parser->at && *parser->at == sign;
    if (there)
        parser->at++;
    return there;
}

static bool expected(struct parser *parser, const char *what, const char *name)
{
    if (!parser->at)
        return FAIL(parser->error, "expected %s%s, but the file ends", what, name);
    return FAIL(parser->error, "expected %s%s, but found '%.20s'", what, name, parser->at);
}

/* Reads what follows a backslash. */
static char unescape(const char **at)
{
    static const char letters[] = "abfnrtv";
    unsigned code = 0;
    int digits = 0;
    for (; digits < 3 && **at >= '0' && **at <= '7'; digits++)
        code = code * 8 + (unsigned)(*(*at)++ - '0');
    if (digits)
        return (char)code;
    const char *known = strchr(letters, **at);
    const char *meant = known ? &"\a\b\f\n\r\t\v"[known - letters] : *at;
    ++*at;
    return *meant;
}

static bool parse_string(struct parser *parser, const char *name)
{
    if (!take(parser, '"'))
        return expected(parser, "a value in double quotes for ", name);
    while (!take(parser, '"')) {
        char letter = *parser->at++;
        if (!letter)
            return FAIL(parser->error, "the value of %s has no closing quote", name);
        if (letter == '\\' && *parser->at)
            letter = unescape(&parser->at);
        buffer_put(&parser->value, &letter, 1);
    }
    return true;
}

static bool parse_list(struct parser *parser, const char *name)
{
    for (bool first = true; skip(parser); first = false) {
        if (take(parser, ')'))
            return true;
        if (!first && !take(parser, ','))
            return expected(parser, "',' or ')' in the list of ", name);
        if (!first)
            buffer_put(&parser->value, ",", 1);
        if (!skip(parser) || !parse_string(parser, name))
            return false;
    }
    return false;
}

static bool parse_value(struct parser *parser, struct config_entry *entry)
{
    parser->value.size = 0;
    if (!skip(parser))
        return false;
    if (!(take(parser, '(') ? parse_list : parse_string)(parser, entry->name))
        return false;
    unsigned line = parser->text->line;
    if (!skip(parser))
        return false;
    if (!take(parser, ';')) {
        parser->text->line = line;
        return expected(parser, "';' after the value of ", entry->name);
    }
    if (parser->value.size)
        entry->value =
            arena_copy(&parser->config->strings, parser->value.data, parser->value.size);
    return true;
}

static const char *parse_word(struct parser *parser)
{
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == '-')
        parser->at++;
    return arena_copy(&parser->config->strings, start, (size_t)(parser->at - start));
}

/* An entry that opens a section becomes `*section`. */
static bool parse_entry(struct parser *parser, uint32_t *section)
{
    struct config *config = parser->config;
    if (!isalpha((unsigned char)*parser->at))
        return expected(parser, "a name", "");
    if (config->entries.count == CONFIG_MAX_ENTRIES)
        return FAIL(parser->error, "a config may have at most %d entries", CONFIG_MAX_ENTRIES);
    struct config_entry entry = {parse_word(parser), "", *section, parser->text->line, false, ""};
    if (take(parser, '@') && !*(entry.tag = parse_word(parser)))
        return expected(parser, "a tag after the '@' of ", entry.name);
    if (!skip(parser))
        return false;
    entry.section = take(parser, '{');
    if (entry.section)
        *section = (uint32_t)config->entries.count;
    else if (!take(parser, '='))
        return expected(parser, "'=' or '{' after ", entry.name);
    else if (!parse_value(parser, &entry))
        return false;
    ARRAY_PUSH(config->entries, entry);
    return true;
}

static bool parse_file(struct parser *parser)
{
    uint32_t section = NONE;
    while (skip(parser)) {
        const struct config_entry *open =
            section == NONE ? NULL : &parser->config->entries.items[section];
        if (!parser->at)
            return !open || FAIL(parser->error, "section %s, opened in line %u, has no '}'",
                                 open->name, open->line);
        if (open && take(parser, '}')) {
            section = open->parent;
            if (!skip(parser))
                return false;
            take(parser, ';');
        } else if (!parse_entry(parser, &section)) {
            return false;
        }
    }
    return false;
}

bool config_parse(struct config *config, struct text *text, const char *path, struct error *error)
{
    struct parser parser = {config, text, text_line(text), {0}, error};
    bool fine = parse_file(&parser);
    buffer_free(&parser.value);
    return fine || FAIL_BECAUSE(error, "%s:%u", path, text->line);
}

void config_free(struct config *config)
{
    free(config->entries.items);
    arena_free(&config->strings);
    *config = (struct config){0};
}
