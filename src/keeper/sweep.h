/* A keeper that is killed with its ranks leaves their journals in shared memory. */
#pragma once

/* Removes those of this user that nobody has touched for an hour. */
void sweep_shared_memory(void);
