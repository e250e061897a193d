/* Joins the processes that mpirun or srun started on this very command, through a module for
 * their MPI. The executable itself links no MPI. */
#pragma once

#include "base/workers.h"

enum launch {
    LAUNCH_ALONE,  /* no launcher started this process, or it started no other */
    LAUNCH_JOINED, /* `transport` is set; all processes work, and the one with index 0 prints */
    LAUNCH_FIRST,  /* no module fits, as `error` says: this process does all the work */
    LAUNCH_SPARE   /* no module fits: this process has nothing to do */
};

/* Sets `transport` to NULL unless it returns LAUNCH_JOINED. */
enum launch transport_open(struct transport **transport, struct error *error);

/* Every process calls it before it exits, also after a failure. Accepts NULL. */
void transport_close(struct transport *transport);

/* Whether `fine` is true on every process; if not, all get the first one's error. Call it after
 * whatever may fail on some processes only, such as opening the trace. Accepts NULL. */
MUST_CHECK bool transport_agree(struct transport *transport, bool fine, struct error *error);
