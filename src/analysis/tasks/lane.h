/* A lane is one thread, as far as its events have been followed. */
#pragma once

#include "analysis/tasks/builder.h"
#include "model/cursor.h"

/* An open region; the first frame of a thread stands for what is outside all. */
struct frame {
    const struct region *region; /* NULL in the first */
    nanoseconds entered;
    uint32_t actor;       /* whose code runs here; NONE in a task that has not said which it is */
    uint32_t outer_group; /* to go back to after a task group */
    uint32_t parallel;    /* the frame of the innermost parallel region, or 0 */
    uint32_t barriers;    /* those passed, in a parallel region's frame */
    uint64_t team;        /* there too; 0 if unknown */
    bool waits;
};

struct lane {
    struct cursor *cursor;
    uint32_t location;
    nanoseconds now;
    uint64_t tasks;
    nanoseconds in_tasks;
    bool in_team;
    bool ran_openmp_task;
    struct event team; /* an EVENT_TEAM, until its parallel region is entered */
    ARRAY(struct frame) frames;
};

/* On success, the caller ends with lane_finish and then closes the cursor. */
MUST_CHECK bool lane_open(struct builder *builder, struct lane *lane, uint32_t location,
                          struct error *error);

void lane_follow(struct builder *builder, struct lane *lane, const struct event *event);

/* Leaves the regions that are open, and takes the declared dependences from the rest of the
 * events. */
void lane_finish(struct builder *builder, struct lane *lane);
