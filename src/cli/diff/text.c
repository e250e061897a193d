#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/diff/comparison.h"
#include "cli/page.h"

/* The least changes that are mentioned: two as shares of the first run's time, one of calls. */
#define NOTABLE_RUN_TIME 0.005
#define NOTABLE_CATEGORY 0.001
#define NOTABLE_CALLS 0.05

enum {
    ROWS = 10,
    FEWER_ROWS = 5, /* with more than two runs */
    CHANGES_OF_A_KIND = 6,
    SHORT_VALUE = 40,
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
    struct text_table table = {.layout = "Lrrrrrl"};
    table_cells(&table, "Run\tRanks\tNodes\tTime\tParallel efficiency\tLoad balance\t");
    for (size_t run = 0; run < comparison->count; run++) {
        const struct study *study = &comparison->studies[run];
        const struct thread_use *teams = &comparison->teams[run];
        struct efficiency ranks =
            breakdown_efficiency(&study->breakdown, &study->components.shown);
        table_text(&table, study->path);
        table_cells(&table, "%zu\t%zu\t%s\t%.0f%%\t%.0f%%\t%s", study->definitions->ranks.count,
                    study_node_count(study), units_time(study->duration).text,
                    100 * (teams->threads ? teams->parallel : ranks.parallel),
                    100 * ranks.load_balance, study->complete ? "" : "INCOMPLETE");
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
    if (fabs(change) < NOTABLE_RUN_TIME)
        buffer_print(&text, "%s takes as long as %s.", study->path, first->path);
    else
        buffer_print(&text, "%s takes %.0f%% %s time than %s.", study->path, 100 * fabs(change),
                     change > 0 ? "more" : "less", first->path);
    bool has_teams = comparison->teams[0].threads || comparison->teams[run].threads;
    const char *separator = differences->of_main_threads ? " A main thread's time changed by "
                            : has_teams                  ? " A thread's time changed by "
                                                         : " A rank's time changed by ";
    for (unsigned category = 0; category < CATEGORIES; category++) {
        const double *totals = differences->totals[category];
        if (fabs(totals[1] - totals[0]) <= NOTABLE_CATEGORY * units_seconds(first->duration))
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

/* More waiting is a symptom, and the findings of the run that has it know the cause. */
static void say_cause(struct page *page, const struct comparison *comparison, size_t run)
{
    const double *waiting = comparison->differences[run].totals[CATEGORY_WAITING];
    bool grew = waiting[1] > waiting[0];
    const struct study *study = &comparison->studies[grew ? run : 0];
    if (fabs(waiting[1] - waiting[0]) < SHARE_IF_POOR * units_seconds(study->duration))
        return;
    for (size_t i = 0; i < study->findings.list.count; i++) {
        const struct finding *finding = &study->findings.list.items[i];
        if (finding_explains_waiting(finding->kind)) {
            page_say(page, grew ? "Why it waits: " : "Why the first waits: ", "%s. %s",
                     finding_names[finding->kind].title, buffer_text(&finding->what));
            return;
        }
    }
}

static void add_difference(struct text_table *table, const struct study *first,
                           const struct study *study, const struct difference *difference)
{
    const uint32_t *places = difference->places;
    struct buffer text = {0};
    if (places[1] == NONE)
        buffer_print(&text, "%s (gone)", place_title(&first->breakdown, places[0]));
    else
        buffer_print(&text, "%s%s", place_title(&study->breakdown, places[1]),
                     places[0] == NONE ? " (new)" : "");
    if (places[0] != NONE && places[1] != NONE) {
        struct site_label was = place_source(&first->breakdown, places[0]);
        if (strcmp(was.text, place_source(&study->breakdown, places[1]).text) != 0)
            buffer_print(&text, " (was %s)", was.text);
        double factor = difference->calls[0] > 0 ? difference->calls[1] / difference->calls[0] : 1;
        if (fabs(factor - 1) > NOTABLE_CALLS)
            buffer_print(&text, " (calls x%.3g)", factor);
    }
    table_cells(table, "%s\t%s\t%s\t%s", label_change(difference->times).text,
                categories[difference->category], label_seconds(difference->times[0]).text,
                label_seconds(difference->times[1]).text);
    table_text(table, buffer_text(&text));
    buffer_free(&text);
}

/* A long list of hosts, bindings or modules, without the items that `other` has too. */
static void put_value(struct buffer *text, const char *value, const char *other, bool whole)
{
    if (!value || whole || strlen(value) <= SHORT_VALUE) {
        buffer_print(text, "%s", value ? value : "(none)");
        return;
    }
    const char *separator = strstr(value, "; ") ? "; " : ":";
    char *others = memory_format("%s%s%s", separator, other ? other : "", separator);
    bool skipping = false;
    for (const char *item = value; *item;) {
        const char *end = strstr(item, separator);
        int length = (int)(end ? (size_t)(end - item) : strlen(item));
        char *wanted = memory_format("%s%.*s%s", separator, length, item, separator);
        bool skip = text->size > LONGEST_VALUE || strstr(others, wanted);
        if (!skip || !skipping)
            buffer_print(text, "%s%.*s", item == value ? "" : separator, skip ? 2 : length,
                         skip ? ".." : item);
        skipping = skip;
        item = end ? end + strlen(separator) : "";
        free(wanted);
    }
    free(others);
}

static void say_change(struct page *page, const struct change *change, bool whole)
{
    struct buffer values[2] = {0};
    for (unsigned run = 0; run < 2; run++)
        put_value(&values[run], change->values[run], change->values[!run], whole);
    const char *lead = change_leads[change->kind];
    size_t frame = strlen(lead) + strlen(change->name) + strlen(":  -> ");
    if (frame + values[0].size + values[1].size <= PAGE_WIDTH) {
        page_say(page, lead, "%s: %s -> %s", change->name, buffer_text(&values[0]),
                 buffer_text(&values[1]));
    } else {
        page_say(page, lead, "%s: %s", change->name, buffer_text(&values[0]));
        page_say(page, "      -> ", "%s", buffer_text(&values[1]));
    }
    for (unsigned run = 0; run < 2; run++)
        buffer_free(&values[run]);
}

static bool ends_both(const struct change *whole, const struct change *end)
{
    for (unsigned run = 0; run < 2; run++)
        if (!whole->values[run] || !end->values[run] ||
            !text_ends_with(whole->values[run], end->values[run]))
            return false;
    return true;
}

/* The ranks' command is usually the end of the launcher's. */
static bool repeats_launch(const struct changes *changes, const struct change *change)
{
    if (change->kind != CHANGE_RUN || strcmp(change->name, "command") != 0)
        return false;
    for (size_t i = 0; i < changes->list.count; i++)
        if (strcmp(changes->list.items[i].name, "launch") == 0)
            return ends_both(&changes->list.items[i], change);
    return false;
}

static void say_changes(struct page *page, const struct changes *changes, bool all_rows)
{
    size_t shown[CHANGE_KINDS] = {0};
    size_t left_out = 0;
    for (size_t i = 0; i < changes->list.count; i++) {
        if (repeats_launch(changes, &changes->list.items[i]))
            continue;
        if (shown[changes->list.items[i].kind]++ < CHANGES_OF_A_KIND || all_rows)
            say_change(page, &changes->list.items[i], all_rows);
        else
            left_out++;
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
    say_cause(page, comparison, run);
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
