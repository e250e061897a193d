/* A track turns one thread's records into text, a few kilobytes at a time. With thousands of
 * threads, making each line when it is due would miss the cache at every step. */
#pragma once

#include "base/units.h"
#include "formats/paraver/lanes.h"

enum {
    OBJECT_BYTES = 40
};

enum {
    LANE_STATES,
    LANE_EVENTS,
    LANE_MESSAGES,
    LANE_KINDS
};

/* The fields of a message, whose time is its physical send. */
enum {
    SINCE_LOGICAL_SEND,
    RECEIVER,
    TO_LOGICAL_RECEIVE,
    TO_PHYSICAL_RECEIVE,
    BYTES,
    TAG,
    MESSAGE_FIELDS
};

/* A lone end has its partner's task in the first field, and one of these as its receiver. */
enum {
    LONE_PARTNER = SINCE_LOGICAL_SEND,
    LONE_SEND = -1,
    LONE_RECEIVE = -2
};

/* Text that is copied whole, as that is quicker than copying `size` bytes. */
struct piece {
    char text[OBJECT_BYTES];
    size_t size;
};

struct track {
    struct lane_reader lanes[LANE_KINDS];
    struct buffer passages;
};

/* The lines of one time, which follow it. After the track's last passage stands an empty one with
 * the time of its next record, or INT64_MAX. */
struct passage {
    nanoseconds time;
    size_t size;
};

/* Replaces the track's passages by the next, of about `bytes` in all. `objects` has each thread's
 * ":cpu:1:task:thread". */
void track_render(struct track *track, const struct piece *objects, uint32_t thread, size_t bytes);
