/* The head of a report: what ran, and what the trace lacks of it. */
#include <stdlib.h>
#include <string.h>

#include "analysis/titles.h"
#include "cli/report/report.h"

enum {
    LISTED_RUNS = 6,
    LISTED_CALLS = 3
};

enum condition {
    CONDITION_RUNNING,
    CONDITION_DIED,
    CONDITION_LEFT_EARLY,
    CONDITION_MISSING,
    CONDITION_LEFT_OUT,
    CONDITION_STOPPED,
    CONDITION_COUNTS,
    CONDITION_KEPT_LAST,
    CONDITIONS
};

/* A rank's state does not say which; the recorder's warning does, if it could be written. */
#define CAUSES_OF_LIMIT " (--max-size, a full disk or a write error)"

/* A sentence is `before`, the ranks, `after`, and if there is a `last`, a time and that. Where
 * that time was cut away, `later` follows the ranks instead. */
static const struct {
    const char *before;
    const char *after;
    const char *last;
    const char *later;
} sentences[CONDITIONS] = {
    [CONDITION_RUNNING] = {"No end is recorded for ", ", last seen at ", "", ""},
    [CONDITION_DIED] = {"", " died, with no event after ", "", " died after this interval"},
    [CONDITION_LEFT_EARLY] = {"", " exited without finishing MPI_Finalize, from ", "",
                              " exited after this interval without finishing MPI_Finalize"},
    [CONDITION_MISSING] = {"The trace is missing ", " altogether", NULL, NULL},
    [CONDITION_LEFT_OUT] = {"It was exported without ", "", NULL, NULL},
    [CONDITION_STOPPED] = {"The recording of ", " was stopped at ",
                           ", and all that came later is missing",
                           " was stopped after this interval"},
    [CONDITION_COUNTS] = {"The recorder could write no more for ", " at ",
                          CAUSES_OF_LIMIT
                          ". From then on events are missing: calls and their times are counted, "
                          "but waits and message sizes are not known",
                          " after this interval"},
    [CONDITION_KEPT_LAST] = {"The trace could grow no further for ", " at ",
                             CAUSES_OF_LIMIT
                             ", and the oldest events are missing. Calls and their times cover "
                             "the whole run, waits and message sizes only its end",
                             NULL},
};

static bool is_in_condition(const struct rank *rank, enum condition condition)
{
    bool open_ended = !rank->finalized && rank->limit != LIMIT_STOPPED;
    const bool holds[CONDITIONS] = {
        [CONDITION_RUNNING] = open_ended && rank->fate == RANK_RUNNING,
        [CONDITION_DIED] = open_ended && rank->fate == RANK_DIED,
        [CONDITION_LEFT_EARLY] = open_ended && rank->fate == RANK_EXITED,
        [CONDITION_MISSING] = rank->fate == RANK_MISSING && !rank->unselected,
        [CONDITION_LEFT_OUT] = rank->unselected,
        [CONDITION_STOPPED] = rank->limit == LIMIT_STOPPED,
        [CONDITION_COUNTS] = rank->limit == LIMIT_COUNTS,
        [CONDITION_KEPT_LAST] = rank->limit == LIMIT_KEPT_LAST,
    };
    return holds[condition];
}

static nanoseconds onset(const struct trace *definitions, const struct rank *rank,
                         enum condition condition)
{
    if (condition >= CONDITION_STOPPED)
        return rank->limit_time;
    nanoseconds end = definitions->locations.items[rank->first_location].end;
    return condition == CONDITION_RUNNING ? MAX(rank->news, end) : end;
}

static void tell_when(struct buffer *text, enum condition condition, nanoseconds first,
                      nanoseconds last, nanoseconds cut)
{
    bool may_be_cut = cut && sentences[condition].later;
    if (may_be_cut && first >= cut) {
        buffer_print(text, "%s", sentences[condition].later);
        return;
    }
    buffer_print(text, "%s", sentences[condition].after);
    if (!sentences[condition].last)
        return;
    buffer_print(text, "%s", units_time(first).text);
    if (may_be_cut && last >= cut)
        buffer_print(text, " or later");
    else if (strcmp(units_time(first).text, units_time(last).text) != 0)
        buffer_print(text, " to %s", units_time(last).text);
    buffer_print(text, "%s", sentences[condition].last);
}

static void tell_condition(struct buffer *text, const struct study *study,
                           enum condition condition)
{
    const struct trace *definitions = study->definitions;
    ARRAY(uint32_t) ranks = {0};
    nanoseconds first = INT64_MAX;
    nanoseconds last = INT64_MIN;
    for (uint32_t id = 0; id < definitions->ranks.count; id++) {
        const struct rank *rank = &definitions->ranks.items[id];
        if (!is_in_condition(rank, condition))
            continue;
        ARRAY_PUSH(ranks, id);
        first = MIN(first, onset(definitions, rank, condition));
        last = MAX(last, onset(definitions, rank, condition));
    }
    if (!ranks.count)
        return;
    size_t start = text->size;
    buffer_print(text, "%s", sentences[condition].before);
    rank_list_print(text, ranks.items, ranks.count, LISTED_RUNS);
    if (!text->failed && text->data[start] == 'r')
        text->data[start] = 'R';
    tell_when(text, condition, first, last, study->cut);
    buffer_print(text, ". ");
    free(ranks.items);
}

static void tell_call(struct buffer *text, const struct trace *definitions,
                      const struct site *site)
{
    buffer_print(text, " in %s", definitions->regions.items[site->region].name);
    if (site->function[0] && !site->line && !site->caller_count)
        buffer_print(text, " in %s", title_of_function(site->function).text);
    else if (site_place(site).text[0])
        buffer_print(text, " at %s", site_place(site).text);
}

/* Groups the ranks by the call that they are in, in the order of their lowest. */
static void tell_open_calls(struct buffer *text, const struct trace *definitions)
{
    struct map told = {0};
    for (uint32_t first = 0; first < definitions->ranks.count; first++) {
        uint32_t id = rank_open_site(definitions, first);
        if (id == NONE || map_get(&told, id) != NONE)
            continue;
        if (told.count == LISTED_CALLS) {
            buffer_print(text, "; and more");
            break;
        }
        ARRAY(uint32_t) ranks = {0};
        for (uint32_t rank = first; rank < definitions->ranks.count; rank++)
            if (rank_open_site(definitions, rank) == id)
                ARRAY_PUSH(ranks, rank);
        const struct site *site = &definitions->sites.items[id];
        buffer_print(text, "%s", told.count ? "; " : "Calls left open: ");
        rank_list_print(text, ranks.items, ranks.count, LISTED_RUNS);
        tell_call(text, definitions, site);
        map_put(&told, id, 0);
        free(ranks.items);
    }
    if (told.count)
        buffer_print(text, ". 'ranktrace status' says who waits for whom. ");
    map_free(&told);
}

bool run_is_going_on(const struct study *study)
{
    for (size_t id = 0; id < study->definitions->ranks.count; id++)
        if (is_in_condition(&study->definitions->ranks.items[id], CONDITION_RUNNING))
            return true;
    return false;
}

static void tell_interval(struct buffer *text, const struct excerpt *excerpt)
{
    if (!excerpt->from && !excerpt->to)
        return;
    buffer_print(text, "It is an export of the part from %s to %s. ",
                 excerpt->from ? units_time(excerpt->from).text : "the start",
                 excerpt->to ? units_time(excerpt->to).text : "the end");
}

static void say_what_is_missing(struct page *page, const struct study *study)
{
    struct buffer text = {0};
    tell_interval(&text, &study->excerpt);
    for (unsigned condition = 0; condition < CONDITIONS; condition++)
        tell_condition(&text, study, condition);
    if (study->definitions->damaged)
        buffer_print(&text, "Parts of the trace are damaged; 'ranktrace check' lists them. ");
    tell_open_calls(&text, study->definitions);
    page_say(page, "", "%s %s",
             run_is_going_on(study)
                 ? "INCOMPLETE: the job is still running, or was cut off together with its node."
                 : "INCOMPLETE: the trace does not hold a whole run.",
             buffer_text(&text));
    buffer_free(&text);
}

void say_run(struct page *page, const struct study *study, bool with_command)
{
    const struct trace *definitions = study->definitions;
    const struct component *shown = &study->components.shown;
    size_t nodes = study_node_count(study);
    struct buffer text = {0};
    if (study->picked.has) {
        rank_list_print(&text, shown->ranks.items, shown->ranks.count, LISTED_RUNS);
        buffer_print(&text, " of %s", units_count(definitions->ranks.count).text);
    } else {
        buffer_print(&text, "%s rank%s", units_count(definitions->ranks.count).text,
                     plural(definitions->ranks.count));
        if (definitions->locations.count > definitions->ranks.count)
            buffer_print(&text, " (%s threads)", units_count(definitions->locations.count).text);
    }
    buffer_print(&text, " on %s node%s, %s", units_count(nodes).text, plural(nodes),
                 units_time(study->duration).text);
    if (study->begin)
        buffer_print(&text, " from %s on", units_time(study->begin).text);
    page_say(page, "", "%s: %s", study->path, buffer_text(&text));
    buffer_free(&text);
    if (with_command && definitions->command[0]) {
        struct text_table command = {.layout = "L"};
        table_text(&command, definitions->command);
        page_add_table(page, &command);
    }
    if (!study->complete) {
        page_skip_line(page);
        say_what_is_missing(page, study);
    }
}
