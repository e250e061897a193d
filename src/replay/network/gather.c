/* Brings the workers' figures together. Each node and link has one owner, so nothing is summed in
 * an order that depends on the number of workers. */
#include "replay/network/motion.h"

static void put_entry(struct buffer *out, uint32_t index, const void *entry, size_t size)
{
    buffer_put_varint(out, (uint64_t)index + 1);
    memcpy(buffer_must_reserve(out, size), entry, size);
    out->size += size;
}

static void take_entries(struct scanner *in, void *entries, size_t size)
{
    for (uint64_t number; (number = scanner_varint(in));)
        memcpy((char *)entries + (number - 1) * size, scanner_take(in, size), size);
}

static void describe(const struct fabric *fabric, struct buffer *out)
{
    buffer_put_varint(out, fabric->usage.events);
    buffer_put_varint(out, fabric->usage.local_messages);
    for (uint32_t i = 0; i < fabric->network->nodes; i++) {
        const struct node_usage *usage = &fabric->nodes[i].usage;
        if (usage->sent_bytes || usage->packets)
            put_entry(out, i, usage, sizeof *usage);
    }
    buffer_put_varint(out, 0);
    for (uint32_t i = 0; fabric->ports && i < fabric->network->links; i++) {
        struct link_usage usage = fabric->ports[i].usage;
        if (fabric->ports[i].waiting)
            usage.blocked += fabric->end;
        if (usage.bytes || usage.busy || usage.blocked)
            put_entry(out, i, &usage, sizeof usage);
    }
    buffer_put_varint(out, 0);
    if (out->failed)
        memory_exhausted(out->size, 1);
}

static void add_node(struct node_usage *total, const struct node_usage *node)
{
    total->sent_bytes += node->sent_bytes;
    total->bytes += node->bytes;
    total->messages += node->messages;
    total->packets += node->packets;
    total->hops += node->hops;
    total->latency += node->latency;
    total->max_latency = MAX(total->max_latency, node->max_latency);
}

void fabric_finish(struct fabric *fabric, struct usage *usage)
{
    const struct network *network = fabric->network;
    struct worker *worker = fabric->worker;
    for (uint32_t i = 0; i < worker->count; i++)
        describe(fabric, &worker->out[i]);
    worker_exchange(worker);
    *usage = (struct usage){.cut_short = fabric->usage.cut_short,
                            .nodes = NEW(struct node_usage, network->nodes)};
    if (fabric->ports && network->links)
        usage->links = NEW(struct link_usage, network->links);
    for (uint32_t i = 0; i < worker->count; i++) {
        struct scanner in = scanner_over(worker->in[i].data, worker->in[i].size);
        usage->events += scanner_varint(&in);
        usage->local_messages += scanner_varint(&in);
        take_entries(&in, usage->nodes, sizeof *usage->nodes);
        if (usage->links)
            take_entries(&in, usage->links, sizeof *usage->links);
    }
    for (uint32_t i = 0; i < network->nodes; i++)
        add_node(&usage->total, &usage->nodes[i]);
}
