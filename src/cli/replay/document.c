#include <stdlib.h>
#include <string.h>

#include "cli/replay/session.h"

enum {
    HOTTEST_LINKS = 20
};

static json_t *json_time(picoseconds time)
{
    return json_number(in_seconds(time));
}

static json_t *json_share(double part, double whole)
{
    return json_number(whole > 0 ? part / whole : 0);
}

static json_t *list_under(json_t *object, const char *key)
{
    json_t *list = json_array();
    json_put(object, key, list);
    return list;
}

static json_t *object_under(json_t *object, const char *key)
{
    json_t *inner = json_object();
    json_put(object, key, inner);
    return inner;
}

static void put_job(json_t *object, const struct point *point, uint32_t id)
{
    const struct job_outcome *job = &point->outcome.jobs[id];
    const struct trace *trace = point->jobs[id].trace;
    json_put(object, "trace", json_text(trace->path));
    json_put(object, "ranks", json_count(job->ranks));
    json_put(object, "time_s", json_time(job->time));
    json_put(object, "init_to_finalize_s", json_time(MAX(job->inner_end - job->inner_begin, 0)));
    json_put(object, "recorded_s", json_seconds(trace->duration));
    json_put(object, "computing_s", json_time(job->computing));
    json_put(object, "most_computing_s", json_time(job->most_computing));
    json_put(object, "alone_s", json_time(point->alone ? point->alone[id] : job->time));
    json_put(object, "slowdown", json_number(point_slowdown(point, id)));
    json_put(object, "calls", json_count(job->calls));
    json_put(object, "complete", json_boolean(trace_is_complete(trace) && !job->partnerless));
    json_put(object, "partnerless", json_count(job->partnerless));
    json_t *omissions = list_under(object, "not_modelled");
    for (size_t i = 0; i < job->omissions.count; i++) {
        json_t *entry = json_add(omissions);
        json_put(entry, "name", json_text(omission_name(trace, &job->omissions.items[i])));
        json_put(entry, "calls", json_count(job->omissions.items[i].calls));
        json_put(entry, "time_s", json_seconds(job->omissions.items[i].time));
    }
}

static void put_timer(json_t *object, const struct point *point, const struct timer *timer)
{
    const struct trace *trace = point->jobs[timer->job].trace;
    json_put(object, "job", json_count(timer->job));
    json_put(object, "name", json_text(trace->regions.items[timer->region].name));
    json_put(object, "begin_s", json_time(timer->begin));
    json_put(object, "end_s", json_time(timer->end));
    json_put(object, "ranks", json_count(timer->ranks));
}

static void put_stall(json_t *object, const struct point *point, const struct stall *stall)
{
    json_put(object, "job", json_count(stall->job));
    json_put(object, "rank", json_count(stall->rank));
    json_put(object, "call", json_text(stall_call(point, stall)));
    json_put(object, "waits_for", stall->peer == NONE ? json_null() : json_count(stall->peer));
    json_put(object, "since_s", json_time(stall->time));
}

static void put_network(json_t *object, const struct network *network)
{
    json_put(object, "source", json_text(network->source));
    json_put(object, "kind", json_text(network->kind));
    json_put(object, "model", json_text(network->model == MODEL_PACKET ? "packet" : "loggp"));
    json_put(object, "routing", json_text(network->routing));
    json_put(object, "slots", json_count(network->slots));
    json_put(object, "nodes", json_count(network->nodes));
    json_put(object, "routers", json_count(network->routers));
}

static void put_links(json_t *document, const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    json_t *kinds = list_under(document, "links");
    json_t *hottest = list_under(document, "hottest_links");
    if (!outcome->usage.links)
        return;
    struct link_class_usage classes[LINK_CLASSES];
    size_t count = usage_by_class(&outcome->usage, point->network, outcome->inner, classes);
    for (size_t i = 0; i < count; i++) {
        json_t *entry = json_add(kinds);
        json_put(entry, "kind", json_text(classes[i].name));
        json_put(entry, "links", json_count(classes[i].links));
        json_put(entry, "used", json_count(classes[i].used));
        json_put(entry, "bytes", json_count(classes[i].bytes));
        json_put(entry, "mean_use", json_number(classes[i].mean));
        json_put(entry, "max_use", json_number(classes[i].max));
    }
    uint32_t links[HOTTEST_LINKS];
    count = usage_hottest(&outcome->usage, point->network, links, HOTTEST_LINKS);
    for (size_t i = 0; i < count; i++) {
        const struct link_usage *link = &outcome->usage.links[links[i]];
        char name[LINK_NAME_SIZE];
        network_link_name(point->network, links[i], name);
        json_t *entry = json_add(hottest);
        json_put(entry, "name", json_text(name));
        json_put(entry, "kind", json_text(network_link_class(point->network, links[i])));
        json_put(entry, "bytes", json_count(link->bytes));
        json_put(entry, "use", json_share((double)link->busy, (double)outcome->inner));
        json_put(entry, "blocked_s", json_time(link->blocked));
    }
}

static void put_traffic(json_t *document, const struct usage *usage)
{
    double packets = (double)usage->total.packets;
    json_put(document, "packets", json_count(usage->total.packets));
    json_put(document, "events", json_count(usage->events));
    json_put(document, "messages", json_count(usage->total.messages));
    json_put(document, "local_messages", json_count(usage->local_messages));
    json_put(document, "bytes", json_count(usage->total.bytes));
    json_put(document, "mean_hops", json_share((double)usage->total.hops, packets));
    json_put(document, "mean_packet_latency_s",
             json_share(usage->total.latency / PS_PER_SECOND, packets));
    json_put(document, "max_packet_latency_s", json_time(usage->total.max_latency));
}

json_t *gain_json(const struct point *point)
{
    json_t *object = json_object();
    json_put(object, "hop_bytes", json_number(point->gain.hop_bytes));
    json_put(object, "linear_hop_bytes", json_number(point->gain.linear_hop_bytes));
    json_put(object, "linear_time_s", json_time(point->gain.linear_time));
    json_put(object, "gain",
             json_share((double)(point->gain.linear_time - point->outcome.time),
                        (double)point->gain.linear_time));
    return object;
}

json_t *point_json(const struct point *point)
{
    const struct outcome *outcome = &point->outcome;
    json_t *document = json_object();
    json_put(document, "time_s", json_time(outcome->time));
    json_t *jobs = list_under(document, "jobs");
    for (uint32_t i = 0; i < outcome->job_count; i++)
        put_job(json_add(jobs), point, i);
    json_t *timers = list_under(document, "timers");
    for (size_t i = 0; i < outcome->timers.count; i++)
        put_timer(json_add(timers), point, &outcome->timers.items[i]);
    put_traffic(document, &outcome->usage);
    put_network(object_under(document, "network"), point->network);
    json_t *settings = object_under(document, "set");
    for (char **setting = point->settings; *setting; setting++) {
        char *key = setting_key(*setting);
        json_put(settings, key, json_text(*setting + strlen(key) + 1));
        free(key);
    }
    if (point->gain.known)
        json_put(document, "placement", gain_json(point));
    put_links(document, point);
    json_put(document, "cut_short", json_boolean(outcome->cut_short));
    json_t *stalls = list_under(document, "stalls");
    for (size_t i = 0; i < outcome->stalls.count; i++)
        put_stall(json_add(stalls), point, &outcome->stalls.items[i]);
    return document;
}
