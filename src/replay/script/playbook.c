#include <stdlib.h>
#include <string.h>

#include "base/affixes.h"
#include "replay/script/reader.h"

bool region_is_loop(const struct region *region)
{
    return text_starts_with(region->name, "TRACER_Loop");
}

static unsigned traits_of(const struct region *region)
{
    if (region->paradigm != PARADIGM_MPI)
        return region_is_loop(region)                      ? TRAIT_MARKER | TRAIT_LOOP
               : text_starts_with(region->name, "TRACER_") ? TRAIT_MARKER
                                                           : 0;
    switch (region->role) {
    case ROLE_INIT:
        return TRAIT_MPI | TRAIT_INIT;
    case ROLE_FINALIZE:
        return TRAIT_MPI | TRAIT_FINALIZE;
    case ROLE_POINT_TO_POINT:
        return TRAIT_MPI | TRAIT_WAITS |
               (strcasestr(region->name, "ssend") ? TRAIT_SYNCHRONOUS : 0) |
               (strcasestr(region->name, "bsend") ? TRAIT_BUFFERED : 0);
    case ROLE_PROBE:
    case ROLE_WAIT:
    case ROLE_TEST:
        return TRAIT_MPI | TRAIT_WAITS;
    default:
        return TRAIT_MPI;
    }
}

static nanoseconds *find_node_begins(const struct trace *trace)
{
    nanoseconds *begins = NEW(nanoseconds, trace->nodes.count + 1);
    for (size_t i = 0; i < trace->nodes.count; i++)
        begins[i] = trace->clocks_corrected ? 0 : INT64_MAX;
    for (size_t i = 0; i < trace->ranks.count; i++) {
        const struct rank *rank = &trace->ranks.items[i];
        if (rank->node < trace->nodes.count && rank->fate != RANK_MISSING)
            begins[rank->node] =
                MIN(begins[rank->node], trace->locations.items[rank->first_location].begin);
    }
    replay_align_nodes(trace, begins);
    return begins;
}

void playbook_open(struct playbook *playbook, const struct replay_plan *plan, uint32_t job,
                   const struct census *census)
{
    const struct job_edits *edits = &plan->jobs[job].edits;
    const struct trace *trace = plan->jobs[job].trace;
    *playbook = (struct playbook){
        .job = &plan->jobs[job],
        .trace = trace,
        .salt = hash_mix(job + 1),
        .span = plan->span,
        .speed = plan->protocol->cpu_speed * (edits->speed > 0 ? edits->speed : 1),
        .keep_anchors = plan->keep_anchors,
        .progress_each = plan->progress_each,
        .census = census,
        .traits = NEW(uint8_t, trace->regions.count + 1),
        .node_begins = find_node_begins(trace),
        .omissions = NEW(struct omission, trace->regions.count + 1),
    };
    playbook->edits_work = playbook->speed != 1 || edits->has_long || edits->has_fixed;
    for (size_t i = 0; i < trace->regions.count; i++)
        playbook->traits[i] = (uint8_t)traits_of(&trace->regions.items[i]);
}

void playbook_close(struct playbook *playbook)
{
    free(playbook->traits);
    free(playbook->desk.items);
    free(playbook->node_begins);
    free(playbook->omissions);
}
