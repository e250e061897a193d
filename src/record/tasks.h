/* The calls of ranktrace.h for tasks, which has their contracts. */
#pragma once

#include <stdint.h>

void tasks_submit(uint64_t id);
void tasks_depends(uint64_t id, uint64_t on, uint64_t bytes);
void tasks_begin(const char *type, uint64_t id);
void tasks_end(void);
void tasks_phase_begin(const char *name);
void tasks_phase_end(void);
void tasks_worker(void);

/* As the recorder starts, with its lock held: says so in the trace if the process is a worker. */
void tasks_note_worker(void);
