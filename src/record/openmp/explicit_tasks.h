/* The runtime's callbacks for OpenMP's explicit tasks: their creation, clauses and runs. */
#pragma once

#include <omp-tools.h>

void explicit_tasks_create(ompt_data_t *parent, const ompt_frame_t *frame, ompt_data_t *task,
                           int flags, int has_dependences, const void *address);
void explicit_tasks_depend(ompt_data_t *task, const ompt_dependence_t *clauses, int count);
void explicit_tasks_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next);

/* The thread has entered another construct, so its last wait's clauses are not the next task's. */
void explicit_tasks_forget_wait(void);
