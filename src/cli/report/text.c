/* Puts the parts of a report's text together. */
#include <string.h>

#include "cli/report/report.h"

enum {
    MOST_ROWS = 12,
    FEWEST_ROWS = 2,
    BRIEF_HEIGHT = 21
};

static void say_legend(struct page *page, const struct figures *figures, bool cut)
{
    bool between = false;
    for (size_t i = 0; i < figures->places.count; i++)
        between |= strstr(place_title(&figures->study->breakdown, figures->places.items[i].id),
                          ", before ") != NULL;
    if (cut || between)
        page_say(page, "", "(%s%s%s)",
                 between ? "\"before X\" is all that ran since the MPI call ahead of X." : "",
                 cut && between ? " " : "", cut ? "--all shows every row." : "");
}

static void compose(struct page *page, const struct figures *figures, size_t rows)
{
    say_run(page, figures->study, true);
    page_skip_line(page);
    say_findings(page, figures, MOST_FINDINGS);
    page_skip_line(page);
    say_time(page, figures);
    say_waiting(page, figures);
    say_clocks(page, figures->study);
    say_components(page, figures->study, MAX(rows, MOST_ROWS));
    bool cut = tabulate_calls(page, figures, rows);
    cut |= tabulate_places(page, figures, rows);
    cut |= tabulate_messages(page, figures, rows);
    if (rows == SIZE_MAX)
        tabulate_details(page, figures);
    else
        say_legend(page, figures, cut);
}

void report_print(FILE *out, const struct figures *figures, bool all_rows)
{
    struct page page = {0};
    for (size_t rows = all_rows ? SIZE_MAX : MOST_ROWS;; rows--) {
        compose(&page, figures, rows);
        if (all_rows || page.lines <= PAGE_HEIGHT || rows == FEWEST_ROWS)
            break;
        page_flush(&page, NULL);
    }
    page_flush(&page, out);
}

static void compose_brief(struct page *page, const struct figures *figures, size_t findings,
                          size_t rows)
{
    say_run(page, figures->study, false);
    page_skip_line(page);
    if (figures->study->analysis) {
        say_findings(page, figures, findings);
        page_skip_line(page);
    }
    say_time(page, figures);
    tabulate_calls(page, figures, rows);
    if (!figures->study->analysis)
        tabulate_places(page, figures, rows);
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
