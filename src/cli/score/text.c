/* The columns are scorep-score's, in its order, for the scripts that read them. */
#include <stdlib.h>
#include <string.h>

#include "cli/page.h"
#include "cli/score/listing.h"

static void print_sizes(struct page *page, const struct score *score, bool filtered)
{
    const struct score_sum *kept = &score->groups.items[0].kept;
    size_t throttled = 0;
    for (size_t i = 0; i < score->regions.count; i++)
        throttled += score->regions.items[i].throttled;
    struct buffer note = {0};
    if (filtered)
        buffer_print(&note, " with this filter");
    else if (throttled)
        buffer_print(&note, " with %zu function%s throttled", throttled, plural(throttled));
    if (note.size)
        buffer_print(&note, "; %s with every visit", units_size(score->unlimited_bytes).text);
    page_say(page, "Estimated size of a recording: ", "%s%s",
             units_size(score->estimated_bytes).text, buffer_text(&note));
    page_say(page, "The same in OTF2, at most:     ", "%s%s; %s for the largest rank (max_buf)",
             units_size(kept->otf2_bytes).text, filtered || !throttled ? "" : " with every visit",
             units_size(kept->max_buffer).text);
    page_skip_line(page);
    buffer_free(&note);
}

static void add_row(struct text_table *table, const struct score *score, const char *mark,
                    const char *type, const struct score_sum *sum)
{
    double all = score->groups.items[0].whole.seconds;
    table_cells(table, "%s\t%s\t%s\t%s\t%.2f\t%.1f\t%.2f", mark, type,
                units_count(sum->max_buffer).text, units_count(sum->visits).text, sum->seconds,
                all > 0 ? 100 * sum->seconds / all : 0, 1e6 * score_time_a_visit(sum));
}

static void add_blank_row(struct text_table *table)
{
    table_cells(table, "\t\t\t\t\t\t\t");
}

static int by_buffer(const void *left, const void *right)
{
    const struct score_group *a = left;
    const struct score_group *b = right;
    int order = COMPARE(b->whole.max_buffer, a->whole.max_buffer);
    return order ? order : strcmp(a->type, b->type);
}

/* With `kept`, the second block of a filter: what remains of each type, and what goes. */
static void add_groups(struct text_table *table, const struct score *score, bool filtered,
                       bool kept)
{
    size_t count = score->groups.count;
    struct score_group *groups = NEW(struct score_group, count + 1);
    for (size_t i = 0; i < count; i++) {
        groups[i] = score->groups.items[i];
        groups[i].whole = kept ? groups[i].kept : groups[i].whole;
    }
    if (kept)
        groups[count++] = (struct score_group){.type = "FLT", .whole = score->left_out};
    memory_sort(groups + 1, count - 1, sizeof *groups, by_buffer);
    for (const struct score_group *group = groups; group < groups + count; group++) {
        bool goes = strcmp(group->type, "FLT") == 0;
        const char *mark = goes ? "+" : kept && group->filterable ? "*" : filtered ? "-" : "";
        add_row(table, score, mark, group->type, &group->whole);
        table_cells(table, "%s%s", group->type, kept && !goes ? "-FLT" : "");
    }
    free(groups);
}

void score_print(FILE *out, const struct score *score, const struct listing *listing)
{
    struct page page = {0};
    struct text_table table = {.layout = "rrrrrrrl"};
    print_sizes(&page, score, listing->filtered);
    table_cells(&table,
                "flt\ttype\tmax_buf[B]\tvisits\ttime[s]\ttime[%%]\ttime/visit[us]\tregion");
    add_groups(&table, score, listing->filtered, false);
    if (listing->filtered) {
        add_blank_row(&table);
        add_groups(&table, score, true, true);
    }
    if (listing->regions)
        add_blank_row(&table);
    for (size_t i = 0; listing->regions && i < score->regions.count; i++) {
        const struct score_region *row = &score->regions.items[i];
        add_row(&table, score,
                row->filtered       ? "+"
                : listing->filtered ? "-"
                                    : "",
                row->type, &row->sum);
        table_text(&table, listing->mangled && row->region != NONE
                               ? score->profile->definitions->regions.items[row->region].mangled
                               : row->name);
    }
    page_add_table(&page, &table);
    page_flush(&page, out);
}
