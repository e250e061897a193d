/* Writes a placement for TraceR and for launchers. */
#include <stdlib.h>

#include "replay/placement/placement.h"

static void format_global_map(const struct placement *placement, struct buffer *contents)
{
    for (uint32_t job = 0; job < placement->job_count; job++) {
        for (uint32_t rank = 0; rank < placement->jobs[job].ranks; rank++) {
            const uint32_t record[] = {placement->jobs[job].slots[rank], rank, job};
            buffer_put(contents, record, sizeof record);
        }
    }
}

/* Sets each used node's place among those of the jobs, and returns how many there are. */
static uint32_t number_nodes(const struct placed_job *jobs, uint32_t job_count,
                             const struct network *network, uint32_t *places)
{
    for (const struct placed_job *job = jobs; job < jobs + job_count; job++)
        for (uint32_t rank = 0; rank < job->ranks; rank++)
            places[network_node_of(network, job->slots[rank])] = 1;
    uint32_t count = 0;
    for (uint32_t node = 0; node < network->nodes; node++)
        if (places[node])
            places[node] = count++;
    return count;
}

static bool format_rank_file(const struct placement *placement, const struct placed_job *job,
                             const struct network *network, bool open_mpi,
                             const char *const *hosts, size_t host_count, struct buffer *contents,
                             struct error *error)
{
    uint32_t *places = NEW(uint32_t, network->nodes);
    /* The jobs share the named hosts, but each is launched in an allocation of its own. */
    uint32_t used = hosts ? number_nodes(placement->jobs, placement->job_count, network, places)
                          : number_nodes(job, 1, network, places);
    bool fine = !hosts || host_count >= used ||
                FAIL(error,
                     "the ranks are on %u nodes, but it names only %zu; name more, or --set "
                     "ranks_per_node=N",
                     used, host_count);
    for (uint32_t rank = 0; fine && rank < job->ranks; rank++) {
        uint32_t node = network_node_of(network, job->slots[rank]);
        if (open_mpi)
            buffer_print(contents, "rank %u=", rank);
        if (hosts)
            buffer_print(contents, "%s",
                         hosts[host_count == network->nodes ? node : places[node]]);
        else if (open_mpi && used == 1)
            buffer_print(contents, "localhost");
        else
            buffer_print(contents, "%s%u", open_mpi ? "+n" : "node",
                         open_mpi ? places[node] : node);
        if (open_mpi)
            buffer_print(contents, " slot=%u", network_core_of(network, job->slots[rank]));
        buffer_print(contents, "\n");
    }
    free(places);
    return fine;
}

bool placement_format(const struct placement *placement, const struct network *network,
                      enum placement_format format, uint32_t job, const char *const *hosts,
                      size_t host_count, struct buffer *contents, struct error *error)
{
    const struct placed_job *placed = &placement->jobs[job];
    if (format == PLACEMENT_GLOBAL_MAP)
        format_global_map(placement, contents);
    else if (format == PLACEMENT_JOB_MAP)
        buffer_put(contents, placed->slots, placed->ranks * sizeof *placed->slots);
    else if (!format_rank_file(placement, placed, network, format == PLACEMENT_OPENMPI, hosts,
                               host_count, contents, error))
        return false;
    return !contents->failed || FAIL(error, "out of memory");
}
