#include "analysis/titles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

const char *place_function(const struct breakdown *breakdown, uint32_t id)
{
    const struct place *place = &breakdown->places.items[id];
    return place->caller == NONE ? breakdown->definitions->sites.items[place->site].function
                                 : breakdown->definitions->regions.items[place->caller].name;
}

struct site_label place_source(const struct breakdown *breakdown, uint32_t id)
{
    const struct trace *definitions = breakdown->definitions;
    const struct place *place = &breakdown->places.items[id];
    const struct region *region = &definitions->regions.items[place->region];
    struct site_label label = site_place(&definitions->sites.items[place->site]);
    if (label.text[0])
        return label;
    if (place->caller != NONE)
        snprintf(label.text, sizeof label.text, "%s", place_function(breakdown, id));
    else if (region->file[0] && region->first_line)
        snprintf(label.text, sizeof label.text, "%s:%u", path_name(region->file),
                 region->first_line);
    return label;
}

struct site_label title_of_function(const char *name)
{
    struct site_label label = {{0}};
    size_t length = 0;
    size_t scope = 0; /* where the last part of the name begins */
    int depth = 0;
    const char *open = strchr(name, '(');
    bool is_signature = open && open > name && open[-1] != ' ';
    bool is_plain = !(is_signature || strstr(name, "::")) || strstr(name, "operator");
    for (const char *at = name; *at && !is_plain && length + 1 < sizeof label.text; at++) {
        depth += *at == '<' || *at == '(' || *at == '[';
        if (depth == 0 && at[0] == ':' && at[1] == ':' && scope <= length) {
            memmove(label.text, label.text + scope, length -= scope);
            scope = length + 2;
        }
        if (depth == 0 && *at == ' ' && at > name && at[-1] == ')')
            break;
        if (depth == 0 && *at == ' ')
            length = scope = 0;
        else if (depth == 0)
            label.text[length++] = *at;
        depth -= *at == '>' || *at == ')' || *at == ']';
    }
    label.text[length] = 0;
    if (!length || depth)
        snprintf(label.text, sizeof label.text, "%s", name);
    return label;
}

/* A computation's name is "FUNCTION, before CALL at PLACE", where an address says little. */
static char *title_computation(const char *name, const struct site *site)
{
    size_t length = strlen(site->function);
    /* It must read as a thing in a sentence. */
    if (!length && text_starts_with(name, "before "))
        return memory_format("code %s", name);
    if (!length || !text_starts_with(name, site->function))
        return memory_format("%s", name);
    const char *rest = name + length;
    const char *address = site->line || site->caller_count ? NULL : strstr(rest, " at ");
    return memory_format("%s%.*s", title_of_function(site->function).text,
                         (int)(address ? (size_t)(address - rest) : strlen(rest)), rest);
}

static char *title_place(const struct breakdown *breakdown, uint32_t id)
{
    const struct place *place = &breakdown->places.items[id];
    const struct site *site = &breakdown->definitions->sites.items[place->site];
    const char *name = breakdown->definitions->regions.items[place->region].name;
    const char *function = place_function(breakdown, id);
    if (place->kind != PATH_CALL)
        return title_computation(name, site);
    if (function[0] && !site->line && !site->caller_count)
        return memory_format("%s in %s", title_of_function(name).text,
                             title_of_function(function).text);
    struct site_label source = place_source(breakdown, id);
    if (text_ends_with(name, source.text))
        return memory_format("%s", title_of_function(name).text);
    return memory_format("%s at %s", title_of_function(name).text, source.text);
}

struct titled {
    char *title;
    uint64_t offset;
    uint32_t place;
};

static int by_title(const void *left, const void *right)
{
    const struct titled *a = left;
    const struct titled *b = right;
    int order = strcmp(a->title, b->title);
    order = order ? order : COMPARE(a->offset, b->offset);
    return order ? order : COMPARE(a->place, b->place);
}

void titles_assign(struct breakdown *breakdown)
{
    size_t count = breakdown->places.count;
    struct titled *list = NEW(struct titled, count);
    for (uint32_t id = 0; id < count; id++) {
        uint32_t site = breakdown->places.items[id].site;
        list[id] = (struct titled){title_place(breakdown, id),
                                   breakdown->definitions->sites.items[site].offset, id};
    }
    memory_sort(list, count, sizeof *list, by_title);
    for (size_t i = 0, number = 1; i < count; i++) {
        bool repeats = i + 1 < count && strcmp(list[i].title, list[i + 1].title) == 0;
        breakdown->places.items[list[i].place].title =
            repeats || number > 1
                ? arena_format(&breakdown->titles, "%s #%zu", list[i].title, number)
                : arena_string(&breakdown->titles, list[i].title);
        number = repeats ? number + 1 : 1;
        free(list[i].title);
    }
    free(list);
}
