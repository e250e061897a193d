#include "analysis/tasks/strands.h"

#include <stdlib.h>

#include "analysis/times.h"

uint32_t strands_add(struct strands *strands, uint32_t task)
{
    ARRAY_PUSH(strands->list, (struct strand){.task = task, .link = NONE});
    return (uint32_t)strands->list.count - 1;
}

void strands_link(struct strands *strands, uint32_t from, uint32_t to)
{
    if (from == NONE || to == NONE)
        return;
    ARRAY_PUSH(strands->links, (struct strand_link){from, strands->list.items[to].link});
    strands->list.items[to].link = (uint32_t)strands->links.count - 1;
}

enum progress {
    UNSEEN,
    OPEN,
    SETTLED
};

/* The heaviest chain that ends with a strand. */
struct chain {
    nanoseconds weight;
    uint32_t link; /* the next of the strand's own to look at */
    uint32_t previous;
    uint8_t progress;
};

/* Depth first against the links, with a stack of its own: chains can be millions long. Returns the
 * number of links that close a cycle. */
static uint64_t settle_chains(const struct strands *strands, struct chain *chains)
{
    const struct strand_link *links = strands->links.items;
    ARRAY(uint32_t) stack = {0};
    uint64_t cyclic = 0;
    for (uint32_t root = 0; root < strands->list.count; root++) {
        if (chains[root].progress == UNSEEN)
            ARRAY_PUSH(stack, root);
        while (stack.count) {
            uint32_t id = stack.items[stack.count - 1];
            struct chain *chain = &chains[id];
            chain->progress = OPEN;
            if (chain->link == NONE) {
                time_add(&chain->weight, strands->list.items[id].weight);
                chain->progress = SETTLED;
                stack.count--;
                continue;
            }
            uint32_t from = links[chain->link].from;
            if (chains[from].progress == UNSEEN) {
                ARRAY_PUSH(stack, from);
                continue;
            }
            chain->link = links[chain->link].next;
            if (chains[from].progress == OPEN) {
                cyclic++;
            } else if (chains[from].weight > chain->weight) {
                chain->weight = chains[from].weight;
                chain->previous = from;
            }
        }
    }
    free(stack.items);
    return cyclic;
}

static void follow_back(const struct strands *strands, const struct chain *chains, uint32_t last,
                        struct task_graph *graph)
{
    ARRAY(uint32_t) backwards = {0};
    for (uint32_t id = last; id != NONE; id = chains[id].previous)
        ARRAY_PUSH(backwards, id);
    while (backwards.count) {
        const struct strand *strand = &strands->list.items[backwards.items[--backwards.count]];
        if (strand->task == NONE || !strand->weight)
            continue;
        struct task *task = &graph->tasks.items[strand->task];
        if (!task->critical)
            ARRAY_PUSH(graph->critical_path, strand->task);
        time_add(&task->critical, strand->weight);
    }
    graph->critical_length = chains[last].weight;
    free(backwards.items);
}

void strands_find_heaviest(const struct strands *strands, struct task_graph *graph)
{
    if (!strands->list.count)
        return;
    struct chain *chains = NEW(struct chain, strands->list.count);
    for (size_t id = 0; id < strands->list.count; id++)
        chains[id] = (struct chain){.link = strands->list.items[id].link, .previous = NONE};
    graph->cyclic_edges = settle_chains(strands, chains);
    uint32_t last = 0;
    for (uint32_t id = 1; id < strands->list.count; id++)
        if (chains[id].weight > chains[last].weight)
            last = id;
    follow_back(strands, chains, last, graph);
    free(chains);
}

void strands_free(struct strands *strands)
{
    free(strands->list.items);
    free(strands->links.items);
}
