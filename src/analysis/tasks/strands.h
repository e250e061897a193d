/* Strands are the stretches of tasks between the points where they create or await others. With
 * the links that order them they form the graph whose heaviest chain is the critical path. Code
 * outside tasks has strands too, which weigh nothing but pass the order on. */
#pragma once

#include "analysis/tasks.h"

struct strand {
    nanoseconds weight;
    uint32_t task; /* or NONE */
    uint32_t link; /* the latest of those that end in it, or NONE */
};

struct strand_link {
    uint32_t from;
    uint32_t next; /* that ends in the same strand, or NONE */
};

/* All zero is empty. */
struct strands {
    ARRAY(struct strand) list;
    ARRAY(struct strand_link) links;
};

uint32_t strands_add(struct strands *strands, uint32_t task);

/* Does nothing if either is NONE. */
void strands_link(struct strands *strands, uint32_t from, uint32_t to);

/* Sets the graph's critical path, its length, each task's part in it, and `cyclic_edges`. */
void strands_find_heaviest(const struct strands *strands, struct task_graph *graph);

void strands_free(struct strands *strands);
