#include <math.h>
#include <string.h>

#include "cli/diff/comparison.h"
#include "cli/page.h"

enum {
    ROWS = 10,
    FEWER_ROWS = 5, /* with more than two runs */
    CHANGES_OF_A_KIND = 6,
    LONGEST_VALUE = 150
};

static const char *const categories[CATEGORIES] = {"computation", "waiting",  "transfer",
                                                   "I/O",         "start-up", "recording"};
static const char *const change_leads[CHANGE_KINDS] = {"Run      ", "Hosts    ", "Binding  ",
                                                       "Library  ", "Setting  "};

static struct label label_change(const double times[2])
{
    struct label label = label_seconds(times[1] - times[0]);
    if (label.text[0] != '-') {
        memmove(label.text + 1, label.text, sizeof label.text - 1);
        label.text[0] = '+';
    }
    return label;
}

static void tabulate_runs(struct page *page, const struct comparison *comparison)
{
    struct text_table table = {.layout = "Lrrrrl"};
    table_cells(&table, "Run\tRanks\tNodes\tTime\tParallel efficiency\t");
    for (size_t run = 0; run < comparison->count; run++) {
        const struct study *study = &comparison->studies[run];
        table_text(&table, study->path);
        table_cells(&table, "%zu\t%zu\t%s\t%.0f%%\t%s", study->definitions->ranks.count,
                    study_node_count(study), units_time(study->duration).text,
                    100 *
                        breakdown_efficiency(&study->breakdown, &study->components.shown).parallel,
                    study->complete ? "" : "INCOMPLETE");
    }
    page_add_table(page, &table);
}

static void tabulate_scaling(struct page *page, const struct comparison *comparison)
{
    struct text_table table = {.layout = "rrrrrrrr"};
    page_skip_line(page);
    page_say(page, "", "%s scaling, from MPI_Init to MPI_Finalize (--scaling sets which):",
             comparison->mode == SCALING_WEAK ? "Weak" : "Strong");
    table_cells(&table, "Ranks\tTime\tSpeed-up\tGlobal efficiency\tComputation scaling\tParallel\t"
                        "Load balance\tComm.");
    for (size_t i = 0; i < comparison->count; i++) {
        const struct scaling_row *row = &comparison->scaling[i];
        table_cells(&table, "%zu\t%s\t%.2f\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f%%\t%.1f%%", row->ranks,
                    label_seconds(row->time).text, row->speedup, 100 * row->global,
                    100 * row->computation, 100 * row->efficiency.parallel,
                    100 * row->efficiency.load_balance, 100 * row->efficiency.communication);
    }
    page_add_table(page, &table);
}

static void say_verdict(struct page *page, const struct comparison *comparison, size_t run)
{
    const struct study *first = &comparison->studies[0];
    const struct study *study = &comparison->studies[run];
    const struct differences *differences = &comparison->differences[run];
    double change = (double)(study->duration - first->duration) / (double)MAX(first->duration, 1);
    struct buffer text = {0};
    if (fabs(change) < 0.005)
        buffer_print(&text, "%s takes as long as %s.", study->path, first->path);
    else
        buffer_print(&text, "%s takes %.0f%% %s time than %s.", study->path, 100 * fabs(change),
                     change > 0 ? "more" : "less", first->path);
    const char *separator = " A rank's time changed by ";
    for (unsigned category = 0; category < CATEGORIES; category++) {
        const double *totals = differences->totals[category];
        if (fabs(totals[1] - totals[0]) <= 0.001 * units_seconds(first->duration))
            continue;
        buffer_print(&text, "%s%s of %s", separator, label_change(totals).text,
                     categories[category]);
        separator = ", ";
    }
    buffer_print(&text, "%s%s", separator[0] == ',' ? "." : "",
                 differences->knows_waiting
                     ? ""
                     : " A profile does not say who waited, so transfer includes waiting.");
    page_say(page, "", "%s", buffer_text(&text));
    buffer_free(&text);
}

static void add_difference(struct text_table *table, const struct study *first,
                           const struct study *study, const struct difference *difference)
{
    const uint32_t *places = difference->places;
    struct buffer text = {0};
    if (places[1] == NONE)
        buffer_print(&text, "%s (gone)", place_title(&first->breakdown, places[0]).text);
    else
        buffer_print(&text, "%s%s", place_title(&study->breakdown, places[1]).text,
                     places[0] == NONE ? " (new)" : "");
    if (places[0] != NONE && places[1] != NONE) {
        struct site_label was = place_source(&first->breakdown, places[0]);
        if (strcmp(was.text, place_source(&study->breakdown, places[1]).text) != 0)
            buffer_print(&text, " (was %s)", was.text);
        double factor = difference->calls[0] > 0 ? difference->calls[1] / difference->calls[0] : 1;
        if (fabs(factor - 1) > 0.05)
            buffer_print(&text, " (calls x%.3g)", factor);
    }
    table_cells(table, "%s\t%s\t%s\t%s", label_change(difference->times).text,
                categories[difference->category], label_seconds(difference->times[0]).text,
                label_seconds(difference->times[1]).text);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

static void say_changes(struct page *page, const struct changes *changes, bool all_rows)
{
    int longest = all_rows ? INT32_MAX : LONGEST_VALUE;
    size_t shown[CHANGE_KINDS] = {0};
    size_t left_out = 0;
    for (size_t i = 0; i < changes->list.count; i++) {
        const struct change *change = &changes->list.items[i];
        const char *before = change->values[0] ? change->values[0] : "(none)";
        const char *after = change->values[1] ? change->values[1] : "(none)";
        if (shown[change->kind]++ >= CHANGES_OF_A_KIND && !all_rows)
            left_out++;
        else
            page_say(page, change_leads[change->kind], "%s: %.*s%s -> %.*s%s", change->name,
                     longest, before, strlen(before) > (size_t)longest ? ".." : "", longest, after,
                     strlen(after) > (size_t)longest ? ".." : "");
    }
    if (left_out)
        page_say(page, "", "(--all shows %zu more change%s.)", left_out, plural(left_out));
    if (!changes->knows_settings)
        page_say(page, "",
                 "Only ranktrace's own recordings note libraries, settings and binding.");
    else if (!changes->list.count)
        page_say(page, "", "Libraries, settings, hosts and binding are the same.");
}

static void say_run_differences(struct page *page, const struct comparison *comparison, size_t run,
                                bool all_rows)
{
    const struct differences *differences = &comparison->differences[run];
    size_t rows = all_rows ? SIZE_MAX : comparison->count > 2 ? FEWER_ROWS : ROWS;
    page_skip_line(page);
    say_verdict(page, comparison, run);
    page_skip_line(page);
    if (differences->list.count) {
        struct text_table table = {.layout = "rlrrL"};
        table_cells(&table, "Change\tKind\tBefore\tAfter\tWhere");
        for (size_t i = 0; i < MIN(differences->list.count, rows); i++)
            add_difference(&table, &comparison->studies[0], &comparison->studies[run],
                           &differences->list.items[i]);
        page_add_table(page, &table);
        page_skip_line(page);
    }
    say_changes(page, &comparison->changes[run], all_rows);
}

void comparison_print(FILE *out, const struct comparison *comparison, bool all_rows)
{
    struct page page = {0};
    tabulate_runs(&page, comparison);
    if (comparison->scaling)
        tabulate_scaling(&page, comparison);
    for (size_t run = 1; run < comparison->count; run++)
        say_run_differences(&page, comparison, run, all_rows);
    page_flush(&page, out);
}
