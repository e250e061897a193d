/* Puts the parts of a report's text together. */
#include <string.h>

#include "base/file.h"
#include "cli/report/report.h"

enum {
    MOST_ROWS = 12,
    FEWEST_ROWS = 2,
    BRIEF_HEIGHT = 21
};

/* Whether a computation is named after the call that ends it. */
static bool names_by_next_call(const struct figures *figures)
{
    const struct breakdown *breakdown = &figures->study->breakdown;
    for (size_t i = 0; i < figures->places.count; i++) {
        const struct place *place = &breakdown->places.items[figures->places.items[i].id];
        if (place->kind == PATH_COMPUTATION && strstr(place->title, "before "))
            return true;
    }
    return false;
}

static void say_legend(struct page *page, const struct figures *figures, bool cut)
{
    static const char word[] = "before";
    bool between = names_by_next_call(figures) &&
                   memmem(page->text.data, page->text.size, word, strlen(word));
    if (cut || between)
        page_say(page, "", "(%s%s%s)",
                 !between ? ""
                 : figures->uses_mpi
                     ? "\"before X\" is all that ran since the MPI call ahead of X."
                     : "\"before X\" is all that ran since the region ahead of X.",
                 cut && between ? " " : "", cut ? "--all shows the rest." : "");
}

/* Says how to get names, if the place with the most time has only an address. */
static void say_missing_symbols(struct page *page, const struct figures *figures)
{
    const struct study *study = figures->study;
    for (size_t i = 0; i < figures->places.count; i++) {
        const struct row *row = &figures->places.items[i];
        const struct site *site =
            &study->definitions->sites.items[study->breakdown.places.items[row->id].site];
        if (row->activity == ACTIVITY_INIT_FINALIZE || !site->module[0])
            continue;
        if (!site->function[0] && !site->line)
            page_say(page, "", "(%s has no symbols. For names and lines, record a build with -g.)",
                     path_name(site->module));
        return;
    }
}

/* How much of each part a text has. */
struct form {
    size_t findings; /* told in full; the others get their headline only */
    size_t components;
    size_t calls;
    size_t places;
    size_t messages;
};

static void compose(struct page *page, const struct figures *figures, struct form form)
{
    say_run(page, figures->study, true);
    page_skip_line(page);
    say_findings(page, figures, form.findings, MOST_FINDINGS);
    page_skip_line(page);
    say_time(page, figures);
    say_waiting(page, figures);
    say_tasks(page, figures->study);
    say_clocks(page, figures->study);
    bool cut = form.findings < figures->study->findings.list.count;
    cut |= say_omissions(page, figures->study, form.calls == SIZE_MAX);
    cut |= figures->uses_mpi && say_components(page, figures->study, form.components);
    cut |= tabulate_task_types(page, figures->study, form.places);
    cut |= tabulate_calls(page, figures, form.calls);
    cut |= tabulate_places(page, figures, form.places);
    cut |= tabulate_counters(page, figures->study, MAX(form.places, FEWEST_ROWS));
    cut |= tabulate_messages(page, figures, form.messages);
    if (form.calls == SIZE_MAX) {
        tabulate_details(page, figures);
        return;
    }
    say_legend(page, figures, cut);
    say_missing_symbols(page, figures);
}

static bool shrink(size_t *amount, size_t least)
{
    if (*amount <= least)
        return false;
    --*amount;
    return true;
}

/* Gives up what a reader would miss least; false if nothing is left to give up. */
static bool shorten(struct form *form)
{
    if (shrink(&form->places, FEWEST_ROWS)) {
        form->calls = form->messages = form->places;
        return true;
    }
    return shrink(&form->messages, 0) || shrink(&form->calls, 0) ||
           shrink(&form->components, FEWEST_ROWS) || shrink(&form->places, 0) ||
           shrink(&form->findings, 1) || shrink(&form->components, 0) ||
           shrink(&form->findings, 0);
}

void report_print(FILE *out, const struct figures *figures, bool all_rows)
{
    size_t rows = all_rows ? SIZE_MAX : MOST_ROWS;
    struct form form = {MOST_FINDINGS, rows, rows, rows, rows};
    struct page page = {0};
    do {
        page_flush(&page, NULL);
        compose(&page, figures, form);
    } while (!all_rows && page.lines > PAGE_HEIGHT && shorten(&form));
    page_flush(&page, out);
}

static void compose_brief(struct page *page, const struct figures *figures, size_t findings,
                          size_t rows)
{
    say_run(page, figures->study, false);
    page_skip_line(page);
    if (figures->study->analysis) {
        say_findings(page, figures, findings, findings);
        page_skip_line(page);
    }
    say_time(page, figures);
    say_tasks(page, figures->study);
    say_omissions(page, figures->study, false);
    tabulate_task_types(page, figures->study, rows);
    tabulate_calls(page, figures, rows);
    if (!figures->study->analysis || (!figures->uses_mpi && !figures->study->tasks.all.count))
        tabulate_places(page, figures, rows);
    say_legend(page, figures, false);
}

void report_print_brief(FILE *out, const struct figures *figures)
{
    /* From the longest form to the shortest. */
    static const struct {
        size_t findings;
        size_t rows;
    } forms[] = {{3, 8}, {3, 5}, {3, 3}, {2, 5}, {2, 3}, {1, 5}, {1, 3}};
    struct page page = {0};
    for (size_t i = 0; i < COUNT_OF(forms) && (i == 0 || page.lines > BRIEF_HEIGHT); i++) {
        page_flush(&page, NULL);
        compose_brief(&page, figures, forms[i].findings, forms[i].rows);
    }
    page_flush(&page, out);
}
