/* A pause is the program's own switching off of its recording. The recorder goes on following
 * communicators, requests and running totals, so that messages match afterwards and `status` stays
 * true, but it keeps no events and counts no visits. Each thread follows at its next event. */
#pragma once

#include "record/thread.h"

/* For all threads of the process. Needs no lock. */
void pause_set(bool paused);
bool pause_is_set(void);

/* Brings the calling thread in line with the switch. The lock must not be held. */
void pause_follow(struct thread *thread);

/* For a thread that has ended. */
void pause_free(struct thread *thread);

/* These two need the lock. */

/* Makes a thread call pause_follow before its next event, if it is out of line. */
void pause_notify(struct thread *thread);

/* Points the calling thread at its journal's tallies, or away from them. */
void pause_point_at_tallies(struct thread *thread);
