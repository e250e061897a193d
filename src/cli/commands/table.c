#include <math.h>
#include <stdio.h>

#include "analysis/clocks.h"
#include "cli/input.h"
#include "cli/rows.h"
#include "formats/paraver/read.h"
#include "formats/paraver/view.h"

struct request {
    const struct command *command;
    const char *path;
    struct input_part part;
    const char *tmp;
    bool csv;
    bool raw_clocks;
};

/* Text is laid out as paramedir's, so that the scripts which read that read ours. */
static void put_text(const struct request *request, const char *text, bool is_first)
{
    if (!request->csv) {
        printf("%s\t", text);
        return;
    }
    struct buffer cell = {0};
    rows_csv_text(&cell, text);
    printf("%s%.*s", is_first ? "" : ",", (int)cell.size,
           cell.size ? (const char *)cell.data : "");
    buffer_free(&cell);
}

static void put_number(const struct request *request, double number)
{
    if (!request->csv)
        printf(isnan(number) ? "-nan\t" : "%.2f\t", number);
    else
        printf(isfinite(number) ? ",%.15g" : ",", number);
}

static void print_table(const struct request *request, const struct prv_table *table)
{
    put_text(request, request->csv ? "object" : "", true);
    for (size_t column = 0; column < table->columns.count; column++)
        put_text(request, table->columns.items[column].label, false);
    size_t next = 0;
    for (size_t row = 0; row < table->rows.count && !ferror(stdout); row++) {
        putchar('\n');
        put_text(request, table->rows.items[row], true);
        for (size_t column = 0; column < table->columns.count; column++) {
            const struct prv_cell *cell =
                next < table->cells.count ? &table->cells.items[next] : NULL;
            bool is_filled = cell && cell->row == row && cell->column == column;
            put_number(request, is_filled ? cell->value : 0);
            next += is_filled;
        }
    }
    printf(request->csv ? "\n" : "\n\n");
    for (unsigned total = 0; total < TOTAL_KINDS; total++) {
        put_text(request, prv_total_names[total], true);
        for (size_t column = 0; column < table->columns.count; column++)
            put_number(request, table->columns.items[column].totals[total]);
        putchar('\n');
    }
    if (!request->csv)
        putchar('\n');
}

struct listing {
    const char *format;
    struct label path;
    double unit;
    struct prv_outline outline;
};

static bool print_step(void *context, const struct prv_step *step)
{
    const struct listing *listing = context;
    /* paramedir stops with the view's zoom. We go on, but for a last step that says nothing. */
    if (step->value == 0 && step->end == listing->outline.end && step->begin > 0 &&
        (double)step->begin >= listing->outline.zoom_end * (double)step->end)
        return true;
    return printf(listing->format, listing->path.text, (double)step->begin / listing->unit,
                  (double)(step->end - step->begin) / listing->unit, step->value) >= 0;
}

static bool print_timeline(const struct request *request, const struct prv_timeline *timeline,
                           const struct prv_part *part, struct error *error)
{
    struct prv_outline outline = prv_timeline_outline(timeline);
    struct listing listing = {.format = request->csv ? "%s,%.15g,%.15g,%.15g\n"
                                                     : "%s\t%.2f\t%.2f\t%.2f\n",
                              .unit = (double)outline.time_unit,
                              .outline = outline};
    if (request->csv)
        puts("object,begin,duration,value");
    for (uint32_t object = 0; object < outline.objects && !ferror(stdout); object++) {
        listing.path = prv_timeline_object(timeline, object).path;
        if (prv_timeline_picks(timeline, part, object) &&
            !prv_timeline_list(timeline, part, object, print_step, &listing, error))
            return false;
    }
    return true;
}

static bool print(const struct request *request, const struct prv_timeline *timeline,
                  struct error *error)
{
    struct prv_outline outline = prv_timeline_outline(timeline);
    struct rank_set ranks = {0};
    input_check_part(request->command, &request->part, request->path, outline.end, outline.ranks,
                     &ranks);
    struct prv_part part = {request->part.from, request->part.to, &ranks};
    if (outline.warning)
        cli_say("warning: %s", outline.warning);
    struct prv_table table = {0};
    bool fine = outline.has_table ? prv_table_compute(&table, timeline, &part, error)
                                  : print_timeline(request, timeline, &part, error);
    if (fine && outline.has_table)
        print_table(request, &table);
    prv_table_free(&table);
    rank_set_free(&ranks);
    return fine;
}

static struct prv_timeline *open_timeline(const struct request *request,
                                          const struct prv_view *view, struct error *error)
{
    input_set_tmp(request->tmp);
    if (paraver_recognises(request->path))
        return prv_timeline_load(view, request->path, error);
    struct trace *trace = input_open_trace(request->path, error);
    if (trace && !request->raw_clocks)
        trace = clocks_correct(trace, request->tmp, NULL, error);
    struct prv_timeline *timeline = trace ? prv_timeline_open(view, trace, error) : NULL;
    trace_close(trace);
    return timeline;
}

static int run(const struct command *command, char **arguments)
{
    struct request request = {.command = command, .part = INPUT_WHOLE};
    const struct cli_option options[] = {
        {"--csv", 0, OPTION_FLAG, &request.csv, NULL, "print CSV, with all digits"},
        INPUT_PART_OPTIONS(request.part),
        INPUT_RAW_CLOCKS_OPTION(request.raw_clocks),
        INPUT_TMP_OPTION(request.tmp),
        {0},
    };
    cli_parse(command, options, arguments, 2, 2);
    request.path = arguments[0];
    struct error error;
    struct prv_view *view = prv_view_load(arguments[1], &error);
    struct prv_timeline *timeline = view ? open_timeline(&request, view, &error) : NULL;
    bool done = timeline && print(&request, timeline, &error);
    prv_timeline_close(timeline);
    prv_view_free(view);
    return done ? STATUS_DONE : cli_fail(&error);
}

const struct command command_table = {
    .name = "table",
    .summary = "evaluate a Paraver view (.cfg) on a trace",
    .usage = "ranktrace table TRACE VIEW.cfg [--csv] [--from TIME] [--to TIME] [--ranks LIST]",
    .details =
        "Prints the view's last table, or else the steps of its last timeline, as paramedir\n"
        "does. A trace that is not Paraver's counts as its export would.",
    .example = "ranktrace table run.rtrace mpi_stats.cfg\n"
               "ranktrace table cholesky.prv compss_tasks.cfg --csv > tasks.csv",
    .run = run,
};
