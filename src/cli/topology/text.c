#include <inttypes.h>

#include "cli/topology/survey.h"

static void list_grid(const struct survey *survey, size_t number, struct text_table *table)
{
    static const char *const origins[GRID_ORIGINS] = {"declared", "inferred", "automatic",
                                                      "automatic"};
    const struct grid *grid = &survey->grids.list.items[number];
    const struct trace *definitions = survey->study->definitions;
    struct buffer sizes = {0};
    struct buffer names = {0};
    for (uint32_t i = 0; i < grid->dimension_count; i++) {
        const struct dimension *dimension = &grid->dimensions[i];
        buffer_print(&sizes, "%s%u", i ? "x" : "", dimension->size);
        buffer_print(&names, "%s%s%s", i ? ", " : "", dimension->name[0] ? dimension->name : "-",
                     dimension->periodic ? " (periodic)" : "");
    }
    uint64_t ranks = 0;
    for (uint32_t i = 0, previous = NONE; i < grid->place_count; i++) {
        uint32_t rank = definitions->locations.items[grid->places[i].location].rank;
        ranks += rank != previous;
        previous = rank;
    }
    table_cells(table, "%zu", number + 1);
    table_text(table, grid->name);
    table_cells(table, "%s\t%s\t%s", buffer_text(&sizes), units_count(ranks).text,
                origins[grid->origin]);
    table_text(table, buffer_text(&names));
    buffer_free(&sizes);
    buffer_free(&names);
}

static void list_grids(const struct survey *survey, struct page *page)
{
    struct text_table table = {.layout = "rllrlL"};
    table_cells(&table, "#\ttopology\tsize\tranks\torigin\tdimensions");
    for (size_t i = 0; i < survey->grids.list.count; i++)
        list_grid(survey, i, &table);
    page_add_table(page, &table);
    for (size_t i = 0; i < survey->grids.list.count; i++) {
        const struct grid *grid = &survey->grids.list.items[i];
        if (grid->note[0])
            page_say(page, "", "%s: %s.", grid->name, grid->note);
    }
}

/* The longest ways share the last row. */
static void list_hops(const struct hops *hops, bool with_bytes, struct page *page)
{
    enum {
        MOST_ROWS = 16
    };
    struct text_table table = {.layout = with_bytes ? "rrrr" : "rrr"};
    table_cells(&table, "%s", with_bytes ? "hops\tmessages\tshare\tbytes" : "hops\tpairs\tshare");
    for (size_t i = 0; i < MIN(hops->classes.count, MOST_ROWS); i++) {
        struct hop_class row = hops->classes.items[i];
        bool rest = i + 1 == MOST_ROWS && hops->classes.count > MOST_ROWS;
        for (size_t k = i + 1; rest && k < hops->classes.count; k++) {
            row.count += hops->classes.items[k].count;
            row.bytes += hops->classes.items[k].bytes;
        }
        table_cells(&table, "%" PRIu64 "%s\t%s\t%s", row.hops, rest ? "+" : "",
                    units_count(row.count).text,
                    label_share((double)row.count, (double)hops->count).text);
        if (with_bytes)
            table_text(&table, units_size(row.bytes).text);
    }
    page_add_table(page, &table);
}

static void tell_hops(const struct survey *survey, struct page *page)
{
    const struct hops *messages = &survey->messages;
    const struct hops *neighbours = &survey->neighbours;
    page_skip_line(page);
    if (messages->count) {
        page_say(page, "",
                 "On %s, messages travel %.2f hops on average (%.2f by bytes), and %" PRIu64
                 " at most.",
                 survey->machine->name, messages->mean, messages->mean_by_bytes, messages->most);
        list_hops(messages, true, page);
    }
    if (messages->unplaced)
        page_say(page, "", "%s message%s left out, as an end has no coordinates on %s.",
                 units_count(messages->unplaced).text, messages->unplaced == 1 ? " is" : "s are",
                 survey->machine->name);
    if (neighbours->count)
        page_say(page, "",
                 "Neighbours on %s lie %.2f hops apart on %s on average, and %" PRIu64 " at most.",
                 survey->application->name, neighbours->mean, survey->machine->name,
                 neighbours->most);
    if (neighbours->count && !messages->count)
        list_hops(neighbours, false, page);
    if (!neighbours->count && !messages->count)
        page_say(page, "",
                 "No hops on %s: that takes the messages of a trace, or an application's grid.",
                 survey->machine->name);
}

void survey_print_text(const struct survey *survey)
{
    struct page page = {0};
    list_grids(survey, &page);
    if (survey->metric)
        survey_draw(survey, &page);
    if (survey->machine)
        tell_hops(survey, &page);
    page_flush(&page, stdout);
}
