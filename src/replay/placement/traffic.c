#include <stdlib.h>

#include "replay/placement/placement.h"

void traffic_add(struct traffic *traffic, uint32_t from, uint32_t to, uint64_t bytes)
{
    if (from == to || !bytes)
        return;
    uint64_t pair = (uint64_t)from << 32 | to;
    uint32_t position = map_get(&traffic->by_pair, pair);
    if (position != NONE) {
        traffic->flows.items[position].bytes += bytes;
        return;
    }
    map_put(&traffic->by_pair, pair, (uint32_t)traffic->flows.count);
    ARRAY_PUSH(traffic->flows, (struct flow){from, to, bytes});
}

void traffic_free(struct traffic *traffic)
{
    free(traffic->flows.items);
    map_free(&traffic->by_pair);
    *traffic = (struct traffic){0};
}

double placement_hop_bytes(const struct placement *placement, const struct network *network)
{
    double sum = 0;
    for (uint32_t i = 0; i < placement->job_count; i++) {
        const struct placed_job *job = &placement->jobs[i];
        for (size_t j = 0; job->traffic && j < job->traffic->flows.count; j++) {
            const struct flow *flow = &job->traffic->flows.items[j];
            sum += (double)flow->bytes *
                   network_distance(network, network_node_of(network, job->slots[flow->from]),
                                    network_node_of(network, job->slots[flow->to]));
        }
    }
    return sum;
}
