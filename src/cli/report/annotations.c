/* What a report says of throttled functions, pauses and the program's own counters. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/titles.h"
#include "base/file.h"
#include "cli/report/report.h"

enum {
    NAMED_FUNCTIONS = 3
};

struct throttled {
    uint32_t region;
    uint64_t calls;
    uint64_t untimed;
};

static int most_untimed_first(const void *left, const void *right)
{
    const struct throttled *a = left;
    const struct throttled *b = right;
    return a->untimed != b->untimed ? COMPARE(b->untimed, a->untimed)
                                    : COMPARE(a->region, b->region);
}

/* The caller frees the list. */
static struct throttled *find_throttled(const struct study *study, size_t *count)
{
    const struct trace *trace = study->definitions;
    struct throttled *list = NEW(struct throttled, trace->regions.count);
    for (size_t id = 0; id < trace->locations.count; id++) {
        const struct location *location = &trace->locations.items[id];
        for (uint32_t i = 0;
             rank_set_has(&study->picked, location->rank) && i < location->total_count; i++) {
            const struct site_total *total = &location->totals[i];
            uint32_t region = trace->sites.items[total->site].region;
            list[region] = (struct throttled){region, list[region].calls + total->calls,
                                              list[region].untimed + total->untimed};
        }
    }
    *count = 0;
    for (size_t id = 0; id < trace->regions.count; id++)
        if (list[id].untimed)
            list[(*count)++] = list[id];
    memory_sort(list, *count, sizeof *list, most_untimed_first);
    return list;
}

/* The longest that a shown rank's main thread had recording off. */
static nanoseconds longest_pause(const struct study *study)
{
    const struct trace *trace = study->definitions;
    nanoseconds longest = 0;
    for (uint32_t rank = 0; rank < trace->ranks.count; rank++)
        if (rank_set_has(&study->picked, rank))
            longest = MAX(longest,
                          trace->locations.items[trace->ranks.items[rank].first_location].paused);
    return longest;
}

/* Throttled functions are often operators, whose titles keep their template arguments. */
static struct site_label brief_name(const char *name)
{
    struct site_label plain = {""};
    size_t length = 0;
    unsigned depth = 0;
    for (; *name && length + 1 < sizeof plain.text; name++) {
        bool is_operator =
            text_ends_with(plain.text, "operator") || text_ends_with(plain.text, "operator<");
        if (*name == '<' && !is_operator)
            depth++;
        else if (depth)
            depth -= *name == '>';
        else
            plain.text[length++] = *name;
    }
    return title_of_function(plain.text);
}

bool say_omissions(struct page *page, const struct study *study, bool in_full)
{
    if (study->definitions->only_totals)
        page_say(page, "Profile     ",
                 "no events were kept; record without --profile to see who waits for whom");
    if (longest_pause(study))
        page_say(page, "Paused      ",
                 "the program had recording off for up to %s a rank, which no figure includes",
                 units_time(longest_pause(study)).text);
    size_t count;
    struct throttled *list = find_throttled(study, &count);
    size_t named = in_full ? count : MIN(count, NAMED_FUNCTIONS);
    struct buffer text = {0};
    for (size_t i = 0; i < named; i++) {
        const char *name = study->definitions->regions.items[list[i].region].name;
        buffer_print(&text, "%s%s (%s calls)", i ? ", " : "",
                     in_full ? name : brief_name(name).text, units_count(list[i].calls).text);
    }
    if (named < count)
        buffer_print(&text, " and %zu more", count - named);
    if (count)
        page_say(page, "Throttled   ",
                 "%s: short and frequent, so only counted, with the time in the caller "
                 "(--no-throttle records all)",
                 buffer_text(&text));
    buffer_free(&text);
    free(list);
    return named < count;
}

bool tabulate_counters(struct page *page, const struct study *study, size_t rows)
{
    struct text_table table = {.layout = "Lrrrrl"};
    size_t count = 0;
    for (size_t id = 0; id < study->definitions->counters.count; id++) {
        const struct counter *counter = &study->definitions->counters.items[id];
        const struct counter_total *total = &study->counters[id];
        if (!total->samples || count++ >= rows)
            continue;
        if (count == 1)
            table_cells(&table, "Counter\tValues\tLeast\tMean\tGreatest\tUnit");
        table_text(&table, counter->name);
        int digits = counter->type == COUNTER_DOUBLE ? FLT_DIG : DBL_DIG;
        table_cells(&table, "%s\t%.*g\t%.6g\t%.*g", units_count(total->samples).text, digits,
                    total->least, total->sum / (double)total->samples, digits, total->most);
        table_text(&table, counter->unit);
    }
    if (table.cells.count)
        set_table_apart(page, &table);
    return count > rows;
}

static json_t *json_finite(double number)
{
    return isfinite(number) ? json_number(number) : json_null();
}

void annotations_json(json_t *report, const struct study *study)
{
    const struct trace *trace = study->definitions;
    json_t *functions = json_array();
    json_t *counters = json_array();
    size_t count;
    struct throttled *list = find_throttled(study, &count);
    for (size_t i = 0; i < count; i++) {
        json_t *object = json_add(functions);
        json_put(object, "name", json_text(trace->regions.items[list[i].region].name));
        json_put(object, "calls", json_count(list[i].calls));
        json_put(object, "untimed_calls", json_count(list[i].untimed));
    }
    free(list);
    for (size_t id = 0; id < trace->counters.count; id++) {
        const struct counter_total *total = &study->counters[id];
        if (!total->samples)
            continue;
        json_t *object = json_add(counters);
        json_put(object, "name", json_text(trace->counters.items[id].name));
        json_put(object, "unit", json_text(trace->counters.items[id].unit));
        json_put(object, "samples", json_count(total->samples));
        json_put(object, "min", json_finite(total->least));
        json_put(object, "mean", json_finite(total->sum / (double)total->samples));
        json_put(object, "max", json_finite(total->most));
        json_put(object, "sum", json_finite(total->sum));
    }
    json_put(report, "throttled", functions);
    json_put(report, "counters", counters);
    json_put(report, "paused_s", json_seconds(longest_pause(study)));
}
