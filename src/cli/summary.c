#include "cli/summary.h"

#include <stdlib.h>
#include <string.h>

#include "cli/report/report.h"
#include "model/rtrace/rtrace.h"
#include "model/totals.h"

/* What the analysis gets through in about a second. A regular program takes very few bytes a call,
 * so a trace must be small by both measures. */
#define MOST_BYTES (16 * MIB)
#define MOST_CALLS 3000000

/* Most polls are folded away, and cost the analysis nothing. */
static bool is_small(const struct trace *trace)
{
    uint64_t calls = 0;
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct location *location = &trace->locations.items[i];
        for (uint32_t k = 0; k < location->total_count; k++) {
            const struct site *site = &trace->sites.items[location->totals[k].site];
            enum role role = trace->regions.items[site->region].role;
            calls += role == ROLE_TEST || role == ROLE_PROBE
                         ? 0
                         : location->totals[k].calls - location->totals[k].untimed;
        }
    }
    return trace->stored_bytes <= MOST_BYTES && calls <= MOST_CALLS;
}

/* Prints a word so that a shell reads it back. */
static void print_word(FILE *out, const char *word)
{
    if (!word[strcspn(word, " \t\n!\"#$&'()*;<>?[\\]`{|}~")]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++)
        fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
    fputc('\'', out);
}

bool summary_print(FILE *out, const char *path, struct error *error)
{
    struct trace *totals = rtrace_open_totals(path, error);
    if (!totals)
        return false;
    struct study study;
    struct study_options options = {.part = INPUT_WHOLE, .quiet = true};
    bool fine = true;
    if (is_small(totals) && !totals->only_totals)
        fine = study_open(&study, path, &options, error);
    else
        study_profile(&study, path, profile_of_totals(totals));
    if (fine) {
        struct figures figures;
        figures_collect(&figures, &study, 0);
        fputc('\n', out);
        report_print_brief(out, &figures);
        fprintf(out, "\nThe %s takes %s. For %s: ranktrace report ",
                totals->only_totals ? "profile" : "trace", units_size(totals->stored_bytes).text,
                study.analysis ? "the full report" : "findings and the full report");
        print_word(out, path);
        fputc('\n', out);
        figures_free(&figures);
    }
    study_close(&study);
    trace_close(totals);
    return fine;
}
