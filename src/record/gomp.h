/* GCC's OpenMP runtime has no interface for tools, so all that the recorder can do is say so. */
#pragma once

/* Complains if libgomp serves the program's own constructs, or has served this thread. The
 * recorder's lock must be held. */
void gomp_complain(void);
