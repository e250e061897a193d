/* Regions other than MPI calls, for the parts of the recorder that make them: the annotations of
 * ranktrace.h, tasks and OpenMP. Each call finds or starts the calling thread's recording, and
 * does nothing where there is none, as inside an MPI call. None needs a lock held. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "store/event.h"
#include "store/region.h"

/* A handle, which is above 0 and holds for the life of the process and of its forked children; 0
 * if there is no memory. Equal names, files, paradigms and roles give the same one, without a lock
 * after the first time. `file` may be NULL. */
uint32_t regions_define(const char *name, const char *file, int line, enum paradigm paradigm,
                        enum role role);

/* `return_address` places the site, and may be NULL. */
void regions_enter(uint32_t region, const void *return_address);
void regions_begin(uint32_t region); /* with NULL */

/* Ends the innermost visit of the region, and with a warning the regions still open inside it. */
void regions_leave(uint32_t region);

/* The same, at `ticks` (0 for now; never before the thread's last event). `count` and `inside` are
 * the count and duration of an EVENT_LEAVE: a count of 0 suspends a visit. */
void regions_leave_as(uint32_t region, uint64_t ticks, uint64_t count, uint64_t inside);

/* The thread's innermost open region with this name, or with this role; 0 if there is none. */
uint32_t regions_find_named(const char *name);
uint32_t regions_find_role(enum role role);

/* As the time of an event that only describes the one before it, which costs no space. */
enum {
    WITH_LAST_EVENT = 1
};

/* Appends an event that is no ENTER or LEAVE. Its time is in ticks, or 0 for now. */
void regions_put(const struct event *event);

/* The thread's clock; 0 if it is not recorded. */
uint64_t regions_now(void);

/* Whether frequent, short visits may go without events. Ask once the thread is recorded. */
bool regions_may_throttle(void);
