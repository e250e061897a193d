#include <stdlib.h>
#include <string.h>

#include "cli/replay/session.h"

enum {
    TIMERS_SHOWN = 10,
    OMISSIONS_SHOWN = 6,
    LINKS_SHOWN = 5
};

/* Predictions are compared with each other, so they get more digits than other times. */
struct label label_predicted(picoseconds time)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)time / PS_PER_NS;
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*f %s",
             value < 10    ? 4
             : value < 100 ? 3
                           : 2,
             value, units[unit]);
    return label;
}

static void print_settings(struct buffer *text, const struct point *point, const char *between)
{
    for (char **setting = point->settings; *setting; setting++) {
        char *key = setting_key(*setting);
        buffer_print(text, "%s%s%s", text->size ? between : "", *setting,
                     network_uses_key(point->network, text_trim(key)) ? "" : " (ignored)");
        free(key);
    }
}

void text_network(struct buffer *text, const struct network *network)
{
    if (strcmp(network->source, network->kind) != 0)
        buffer_print(text, "%s: ", network->source);
    buffer_print(text, "%s, %s node%s with %s slot%s", network->kind,
                 units_count(network->nodes).text, plural(network->nodes),
                 units_count(network->slots).text, plural(network->slots));
}

static void say_network(struct page *page, const struct point *point)
{
    const struct network *network = point->network;
    struct buffer text = {0};
    text_network(&text, network);
    buffer_print(&text, ", %s model", network->model == MODEL_PACKET ? "packet" : "loggp");
    if (network->routing[0] && network->model == MODEL_PACKET)
        buffer_print(&text, ", %s routing", network->routing);
    print_settings(&text, point, ", ");
    page_say(page, "Network       ", "%s", buffer_text(&text));
    buffer_free(&text);
}

/* The duration of the one job, if the prediction is of the same span; else 0. */
static picoseconds comparable_time(const struct point *point)
{
    const struct replay_job *job = point->jobs;
    bool compares = point->plan.job_count == 1 && point->plan.span == SPAN_WHOLE &&
                    job->iterations <= 1 && !point->outcome.cut_short &&
                    !point->outcome.stalls.count;
    return compares ? bounded_time((double)job->trace->duration * PS_PER_NS) : 0;
}

static struct label label_change(const struct point *point)
{
    picoseconds recorded = comparable_time(point);
    struct label label = {"-"};
    if (recorded)
        snprintf(label.text, sizeof label.text, "%+.1f%%",
                 100 * ((double)point->outcome.time / (double)recorded - 1));
    return label;
}

static void say_prediction(struct page *page, const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    struct buffer text = {0};
    buffer_print(&text, "%s%s", outcome->cut_short ? "more than " : "",
                 label_predicted(outcome->time).text);
    if (comparable_time(point))
        buffer_print(&text, ", against %s recorded (%s)",
                     label_predicted(comparable_time(point)).text, label_change(point).text);
    if (outcome->inner < outcome->time && !point->request->tracer_config)
        buffer_print(&text, "; %s from MPI_Init to %s", label_predicted(outcome->inner).text,
                     trace_is_complete(point->jobs->trace) && !outcome->cut_short ? "MPI_Finalize"
                                                                                  : "the end");
    page_say(page, "Predicted     ", "%s", buffer_text(&text));
    buffer_free(&text);
}

static void say_jobs(struct page *page, const struct point *point)
{
    struct text_table table = {.layout = point->alone ? "rLrrrrrr" : "rLrrrr"};
    table_cells(&table, "Job\tTrace\tRanks\tRecorded\tPredicted\tComputing%s",
                point->alone ? "\tAlone\tSlowdown" : "");
    for (uint32_t i = 0; i < point->outcome.job_count; i++) {
        const struct job_outcome *job = &point->outcome.jobs[i];
        const struct trace *trace = point->jobs[i].trace;
        table_cells(&table, "%u", i);
        table_text(&table, trace->path);
        table_cells(&table, "%s\t%s\t%s\t%s", units_count(job->ranks).text,
                    units_time(trace->duration).text, label_predicted(job->time).text,
                    label_share((double)job->computing, (double)job->time).text);
        if (point->alone)
            table_cells(&table, "%s\t%.3fx", label_predicted(point->alone[i]).text,
                        point_slowdown(point, i));
    }
    page_skip_line(page);
    page_add_table(page, &table);
}

void text_gain(struct page *page, const struct point *point)
{
    double before = point->gain.linear_hop_bytes;
    picoseconds saved = point->gain.linear_time - point->outcome.time;
    page_say(page, "Placement     ",
             "%s fewer hop-bytes than linear (%.4g against %.4g). Predicted %s: %s (linear takes "
             "%s).",
             label_share(before - point->gain.hop_bytes, before).text, point->gain.hop_bytes,
             before, saved < 0 ? "loss" : "gain",
             label_share((double)MAX(saved, -saved), (double)point->gain.linear_time).text,
             label_predicted(point->gain.linear_time).text);
}

static void say_traffic(struct page *page, const struct point *point)
{
    const struct usage *usage = &point->outcome.usage;
    const struct node_usage *total = &usage->total;
    page_say(page, "Traffic       ",
             usage->local_messages
                 ? "%s message%s in %s packet%s, %s; %s more stayed within a node"
                 : "%s message%s in %s packet%s, %s",
             units_count(total->messages).text, plural(total->messages),
             units_count(total->packets).text, plural(total->packets),
             units_size(total->bytes).text, units_count(usage->local_messages).text);
    if (total->packets && point->network->routers)
        page_say(page, "Packets       ", "%.2f hops on average; latency %s on average, %s at most",
                 (double)total->hops / (double)total->packets,
                 label_predicted((picoseconds)(total->latency / (double)total->packets)).text,
                 label_predicted(total->max_latency).text);
}

static void say_omissions(struct page *page, const struct point *point, uint32_t id)
{
    const struct job_outcome *job = &point->outcome.jobs[id];
    if (!job->omissions.count)
        return;
    struct buffer text = {0};
    if (point->outcome.job_count > 1)
        buffer_print(&text, "job %u: ", id);
    struct omission rest = {0};
    for (size_t i = 0; i < job->omissions.count; i++) {
        const struct omission *omission = &job->omissions.items[i];
        if (i < OMISSIONS_SHOWN) {
            buffer_print(&text, "%s%s (%s, %s)", i ? ", " : "",
                         omission_name(point->jobs[id].trace, omission),
                         units_count(omission->calls).text, units_time(omission->time).text);
        } else {
            rest.calls += omission->calls;
            rest.time += MIN(omission->time, INT64_MAX - rest.time);
        }
    }
    if (rest.calls)
        buffer_print(&text, ", others (%s, %s)", units_count(rest.calls).text,
                     units_time(rest.time).text);
    page_say(page, "Not modelled  ", "%s: calls and time of all ranks, kept as recorded",
             buffer_text(&text));
    buffer_free(&text);
}

static void say_links(struct page *page, const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    struct link_class_usage classes[LINK_CLASSES];
    uint32_t links[LINKS_SHOWN];
    size_t hot = outcome->usage.links
                     ? usage_hottest(&outcome->usage, point->network, links, LINKS_SHOWN)
                     : 0;
    if (!hot)
        return;
    size_t count = usage_by_class(&outcome->usage, point->network, outcome->inner, classes);
    struct text_table table = {.layout = "lrrrrr"};
    table_cells(&table, "Links\tAll\tUsed\tCarried\tMean use\tHighest use");
    for (size_t i = 0; i < count; i++)
        table_cells(&table, "%s\t%s\t%s\t%s\t%s\t%s", classes[i].name,
                    units_count(classes[i].links).text, units_count(classes[i].used).text,
                    units_size(classes[i].bytes).text, label_share(classes[i].mean, 1).text,
                    label_share(classes[i].max, 1).text);
    page_skip_line(page);
    page_add_table(page, &table);
    table = (struct text_table){.layout = "Llrrr"};
    table_cells(&table, "Hottest links\tKind\tCarried\tBusy\tBlocked");
    for (size_t i = 0; i < hot; i++) {
        const struct link_usage *link = &outcome->usage.links[links[i]];
        char name[LINK_NAME_SIZE];
        network_link_name(point->network, links[i], name);
        table_cells(&table, "%s\t%s\t%s\t%s\t%s", name,
                    network_link_class(point->network, links[i]), units_size(link->bytes).text,
                    label_share((double)link->busy, (double)outcome->inner).text,
                    label_share((double)link->blocked, (double)outcome->inner).text);
    }
    page_skip_line(page);
    page_add_table(page, &table);
}

static void say_timers(struct page *page, const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    if (!outcome->timers.count || point->request->tracer_config)
        return;
    struct text_table table = {.layout = "Lrrrr"};
    table_cells(&table, "Timer\tJob\tBegin\tEnd\tLasts");
    for (size_t i = 0; i < MIN(outcome->timers.count, TIMERS_SHOWN); i++) {
        const struct timer *timer = &outcome->timers.items[i];
        table_text(&table, point->jobs[timer->job].trace->regions.items[timer->region].name);
        table_cells(&table, "%u\t%s\t%s\t%s", timer->job, label_predicted(timer->begin).text,
                    label_predicted(timer->end).text,
                    label_predicted(timer->end - timer->begin).text);
    }
    page_skip_line(page);
    page_add_table(page, &table);
    if (outcome->timers.count > TIMERS_SHOWN)
        page_say(page, "", "--json has all %zu timers.", outcome->timers.count);
}

void text_summary(const struct point *point)
{
    struct page page = {0};
    if (point->request->tracer_config)
        page_skip_line(&page);
    say_prediction(&page, point);
    say_network(&page, point);
    if (point->gain.known)
        text_gain(&page, point);
    say_traffic(&page, point);
    for (uint32_t job = 0; job < point->outcome.job_count; job++)
        say_omissions(&page, point, job);
    say_jobs(&page, point);
    say_timers(&page, point);
    say_links(&page, point);
    page_flush(&page, stdout);
}

static double highest_use(const struct point *point)
{
    const struct usage *usage = &point->outcome.usage;
    uint32_t link;
    return usage->links && usage_hottest(usage, point->network, &link, 1)
               ? (double)usage->links[link].busy
               : 0;
}

void text_sweep_row(struct text_table *table, const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    const struct node_usage *total = &outcome->usage.total;
    if (!table->layout) {
        table->layout = "Lrrrrrr";
        table_cells(
            table,
            "Setting\tPredicted\tvs recorded\tInit to Finalize\tHops\tLatency\tHottest link");
    }
    struct buffer settings = {0};
    struct buffer times = {0};
    print_settings(&settings, point, " ");
    for (uint32_t job = 0; job < outcome->job_count; job++)
        buffer_print(&times, "%s%s", job ? ", " : "",
                     label_predicted(outcome->jobs[job].time).text);
    double packets = (double)MAX(total->packets, 1);
    table_text(table, buffer_text(&settings));
    table_cells(
        table, "%s%s\t%s\t%s\t%.2f\t%s\t%s", outcome->cut_short ? "over " : "",
        outcome->stalls.count ? "stalls" : buffer_text(&times), label_change(point).text,
        outcome->stalls.count || outcome->cut_short ? "-" : label_predicted(outcome->inner).text,
        (double)total->hops / packets,
        label_predicted((picoseconds)(total->latency / packets)).text,
        label_share(highest_use(point), outcome->usage.links ? (double)outcome->inner : 0).text);
    buffer_free(&settings);
    buffer_free(&times);
}
