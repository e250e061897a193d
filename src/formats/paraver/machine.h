/* Beside the threads, tasks and applications, Paraver has CPUs, nodes and the system. Where each
 * thread keeps a CPU of its own, the second family has the shape of the first: a CPU is a task of
 * one thread, a node is an application, and the system is the workload. */
#pragma once

#include "formats/paraver/records.h"

enum {
    LEVEL_CPU = LEVEL_TASK,
    LEVEL_NODE = LEVEL_APPLICATION,
    LEVEL_SYSTEM = LEVEL_WORKLOAD
};

/* What runs on a CPU. Both are NONE if nothing does. */
struct occupant {
    uint32_t thread;
    uint32_t task;
};

/* Gives each thread of a trace a CPU of its own. Nodes without threads are left out. */
void machine_describe(struct prv_heading *heading, const struct trace *trace);

/* The node, from 0, of a thread that machine_describe has placed. */
uint32_t machine_node(const struct prv_machine *machine, uint32_t thread);

/* Makes the heading's objects those of the second family. Returns the occupant of each CPU, to be
 * freed; or NULL, if threads share CPUs or move, or the trace has no CPUs. */
struct occupant *machine_take_over(struct prv_heading *heading, struct error *error);
