/* Puts the parts of a report's text together. */
#include "cli/report/report.h"

enum {
    MOST_ROWS = 12,
    FEWEST_ROWS = 2,
    BRIEF_HEIGHT = 22,
    BRIEF_ROWS = 6
};

static void compose(struct page *page, const struct figures *figures, size_t rows)
{
    say_run(page, figures->study);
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
    else if (cut)
        page_say(page, "", "(--all shows every row.)");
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

static void compose_brief(struct page *page, const struct figures *figures, size_t rows)
{
    say_run(page, figures->study);
    page_skip_line(page);
    if (figures->study->analysis) {
        say_findings(page, figures, MAX(rows / 2, 1));
        page_skip_line(page);
    }
    say_time(page, figures);
    tabulate_calls(page, figures, rows);
    if (!figures->study->analysis)
        tabulate_places(page, figures, rows);
}

void report_print_brief(FILE *out, const struct figures *figures)
{
    struct page page = {0};
    for (size_t rows = BRIEF_ROWS;; rows--) {
        compose_brief(&page, figures, rows);
        if (page.lines + 2 <= BRIEF_HEIGHT || rows == FEWEST_ROWS)
            break;
        page_flush(&page, NULL);
    }
    page_flush(&page, out);
}
