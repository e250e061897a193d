/* Reads the events of one rank's threads in the order of time, as a task may move among them. */
#include <stdlib.h>

#include "analysis/tasks/lane.h"

/* The lane whose event is next, or NULL; and in `until` the time of any other's. */
static struct lane *earliest_lane(struct lane *lanes, uint32_t count, nanoseconds *until)
{
    struct lane *earliest = NULL;
    nanoseconds time = *until = INT64_MAX;
    for (struct lane *lane = lanes; lane < lanes + count; lane++) {
        const struct event *event = cursor_peek(lane->cursor);
        if (event && (!earliest || event->time < time)) {
            *until = time;
            time = event->time;
            earliest = lane;
        } else if (event) {
            *until = MIN(*until, event->time);
        }
    }
    return earliest;
}

static void add_workers(struct task_graph *graph, const struct lane *lanes, uint32_t count)
{
    bool teams_ran_tasks = false;
    for (const struct lane *lane = lanes; lane < lanes + count; lane++)
        teams_ran_tasks |= lane->ran_openmp_task;
    for (const struct lane *lane = lanes; lane < lanes + count; lane++)
        if (lane->tasks || lane->in_tasks || (lane->in_team && teams_ran_tasks))
            ARRAY_PUSH(graph->workers,
                       (struct task_worker){lane->location, lane->tasks, lane->in_tasks});
}

static void follow_lanes(struct builder *builder, struct lane *lanes, uint32_t count)
{
    nanoseconds until;
    for (struct lane *lane; (lane = earliest_lane(lanes, count, &until));) {
        const struct event *event = cursor_peek(lane->cursor);
        if (event->time >= builder->to)
            return;
        until = MIN(until, builder->to - 1);
        for (; (event = cursor_peek(lane->cursor)) && event->time <= until; lane->cursor->next++)
            lane_follow(builder, lane, event);
    }
}

bool builder_read_rank(struct builder *builder, const struct rank *rank, bool selected,
                       struct error *error)
{
    struct lane *lanes = NEW(struct lane, rank->location_count);
    uint32_t count = 0;
    while (count < rank->location_count &&
           lane_open(builder, &lanes[count], rank->first_location + count, error))
        count++;
    bool fine = count == rank->location_count;
    if (fine && selected)
        follow_lanes(builder, lanes, count);
    for (struct lane *lane = lanes; lane < lanes + count; lane++) {
        lane_finish(builder, lane);
        fine &= cursor_close(lane->cursor, error);
    }
    add_workers(builder->graph, lanes, count);
    free(lanes);
    return fine;
}
