/* The forms in which a report is printed. */
#pragma once

#include "cli/json.h"
#include "cli/page.h"
#include "cli/report/figures.h"

enum {
    /* Without --all, the lists of causes and pairs end here. */
    LISTED = 1000,
    /* Without --pop, a trace with more visits than this is not read a second time. */
    REPLAYED = 500000
};

/* Text that fits a screen, or has every row. */
void report_print(FILE *out, const struct figures *figures, bool all_rows);

/* About twenty lines. Findings are left out unless the study has an analysis. */
void report_print_brief(FILE *out, const struct figures *figures);

json_t *report_json(const struct figures *figures);

/* Two of its keys; null in a run without OpenMP, or without tasks. */
json_t *threads_json(const struct figures *figures);
json_t *tasks_json(const struct figures *figures);

/* Adds "throttled", "counters" and "paused_s". */
void annotations_json(json_t *report, const struct study *study);

/* The parts of the text, for the functions above. `rows` is the most that a table may have. */

static inline void set_table_apart(struct page *page, struct text_table *table)
{
    page_skip_line(page);
    page_add_table(page, table);
}

/* What ran, and whether anything of it is missing. */
void say_run(struct page *page, const struct study *study, bool with_command);
bool run_is_going_on(const struct study *study);

/* The first `in_full` of them with their story and advice, and up to `most` with a headline. */
void say_findings(struct page *page, const struct figures *figures, size_t in_full, size_t most);
void say_time(struct page *page, const struct figures *figures);
void say_waiting(struct page *page, const struct figures *figures);
void say_threads(struct page *page, const struct figures *figures);
void say_tasks(struct page *page, const struct study *study);
void say_clocks(struct page *page, const struct study *study);

/* These return whether they left out any rows. */
bool say_omissions(struct page *page, const struct study *study, bool in_full);
bool tabulate_counters(struct page *page, const struct study *study, size_t rows);
bool say_components(struct page *page, const struct study *study, size_t rows);
bool tabulate_calls(struct page *page, const struct figures *figures, size_t rows);
bool tabulate_places(struct page *page, const struct figures *figures, size_t rows);
bool tabulate_messages(struct page *page, const struct figures *figures, size_t rows);
bool tabulate_task_types(struct page *page, const struct study *study, size_t rows);
void tabulate_workers(struct page *page, const struct study *study);
void tabulate_details(struct page *page, const struct figures *figures);
