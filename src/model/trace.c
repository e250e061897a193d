#include "model/trace.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "model/source.h"

struct trace *trace_new(const char *path)
{
    struct trace *trace = NEW(struct trace, 1);
    trace->path = arena_string(&trace->arena, path);
    trace->command = "";
    return trace;
}

void trace_close(struct trace *trace)
{
    if (!trace)
        return;
    if (trace->source)
        trace->source->close(trace->source_state);
    free(trace->nodes.items);
    free(trace->ranks.items);
    free(trace->locations.items);
    free(trace->regions.items);
    free(trace->sites.items);
    free(trace->counters.items);
    free(trace->comms.items);
    free(trace->topologies.items);
    free(trace->warnings.items);
    arena_free(&trace->arena);
    free(trace);
}

uint32_t trace_add_rank(struct trace *trace, uint32_t node, uint32_t threads)
{
    uint32_t id = (uint32_t)trace->ranks.count;
    ARRAY_PUSH(trace->ranks, (struct rank){.node = node,
                                           .first_location = (uint32_t)trace->locations.count,
                                           .finalized = true,
                                           .cpu_percent = -1});
    for (uint32_t thread = 0; thread < threads; thread++) {
        const char *name =
            thread ? arena_format(&trace->arena, "Thread %u", thread) : "Master thread";
        trace_add_location(trace, id, name, LOCATION_THREAD);
    }
    return id;
}

uint32_t trace_add_location(struct trace *trace, uint32_t rank, const char *name,
                            enum location_kind kind)
{
    struct rank *owner = &trace->ranks.items[rank];
    if (!owner->location_count)
        owner->first_location = (uint32_t)trace->locations.count;
    ARRAY_PUSH(trace->locations,
               (struct location){.name = name,
                                 .kind = kind,
                                 .rank = rank,
                                 .thread = owner->location_count++,
                                 .last = {.open_site = NONE, .last_site = NONE}});
    return (uint32_t)trace->locations.count - 1;
}

uint32_t trace_add_region(struct trace *trace, const char *name, enum paradigm paradigm,
                          enum role role)
{
    const char *copy = arena_string(&trace->arena, name);
    ARRAY_PUSH(trace->regions,
               (struct region){
                   .name = copy, .mangled = copy, .file = "", .paradigm = paradigm, .role = role});
    return (uint32_t)trace->regions.count - 1;
}

uint32_t trace_add_site(struct trace *trace, uint32_t region)
{
    ARRAY_PUSH(trace->sites,
               (struct site){.region = region, .function = "", .file = "", .module = ""});
    return (uint32_t)trace->sites.count - 1;
}

void trace_warn(struct trace *trace, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(trace->warnings, arena_string(&trace->arena, text));
}

bool trace_is_complete(const struct trace *trace)
{
    for (size_t i = 0; i < trace->ranks.count; i++)
        if (!trace->ranks.items[i].finalized || trace->ranks.items[i].limit != LIMIT_NONE)
            return false;
    return !trace->damaged && trace->ranks.count > 0;
}

const char *rank_property(const struct rank *rank, const char *name)
{
    for (uint32_t i = 0; i < rank->property_count; i++)
        if (strcmp(rank->properties[i].name, name) == 0)
            return rank->properties[i].value;
    return NULL;
}

uint32_t comm_partner(const struct comm *comm, uint32_t rank, int32_t peer)
{
    if (peer < 0)
        return peer == PEER_ROOT ? rank : NONE;
    if (comm->second_size)
        for (uint32_t i = 0; i < comm->size; i++)
            if (comm->members[i] == rank)
                return (uint32_t)peer < comm->second_size
                           ? comm->members[comm->size + (uint32_t)peer]
                           : NONE;
    return (uint32_t)peer < comm->size ? comm->members[peer] : NONE;
}

static struct site_label own_place(const struct site *site)
{
    struct site_label label = {{0}};
    if (site->file[0] && site->line)
        snprintf(label.text, sizeof label.text, "%s:%u", path_name(site->file), site->line);
    else if (site->function[0])
        snprintf(label.text, sizeof label.text, "%s", site->function);
    else if (site->module[0])
        snprintf(label.text, sizeof label.text, "%s+0x%" PRIx64, path_name(site->module),
                 site->offset);
    return label;
}

struct site_label site_place(const struct site *site)
{
    struct site_label label = own_place(site);
    for (uint32_t i = 0; i < site->caller_count; i++) {
        struct site_label caller = own_place(&site->callers[i]);
        size_t length = strlen(label.text);
        if (caller.text[0] && length + strlen(" < ") + strlen(caller.text) >= sizeof label.text)
            break;
        if (caller.text[0])
            stpcpy(stpcpy(label.text + length, length ? " < " : ""), caller.text);
    }
    return label;
}
