/* A capture observes an analysis. That goes through time with all lanes in step, and trees grow
 * lane by lane, so pieces and waits rest in a temporary file in between. Messages go straight to
 * the index. */
#pragma once

#include "analysis/observer.h"
#include "analysis/spill.h"
#include "view/index/lanes.h"

/* Bytes in the spill. No record lies in two extents. */
struct reel {
    struct buffer pending;
    ARRAY(struct extent) extents;
};

struct slot_use {
    uint32_t path; /* NONE for time of which nothing is known */
    uint64_t pieces;
    nanoseconds time;
};

struct track {
    bool begun;
    nanoseconds begin;
    struct reel pieces; /* as in analysis/timeline.h */
    struct reel waits;
    nanoseconds last_wait; /* when its call was entered */
    ARRAY(struct slot_use) slots;
};

struct captured_wait {
    nanoseconds enter;
    nanoseconds leave;
    nanoseconds wait;
    uint32_t cause; /* a lane */
    uint8_t kind;
};

struct stretch {
    nanoseconds begin;
    nanoseconds end;
    uint64_t lane;
};

struct capture {
    struct analysis_observer observer;
    struct file_writer *writer;
    uint32_t workers; /* 0 until an analysis starts */
    struct lanes lanes;
    struct track *tracks;   /* by lane */
    struct binder *binders; /* by worker */
    struct reel critical;   /* stretches, the latest first */
    size_t reel_size;
    struct spill spill;
    pthread_mutex_t lock; /* of the spill */
};

/* The capture must not move afterwards. */
void capture_init(struct capture *capture, struct file_writer *writer);

/* After the analysis, and before anything is read. */
void capture_settle(struct capture *capture);

/* Reads the wait after the one that `wait` holds, which starts as zeros. */
void captured_wait_get(struct scanner *scanner, struct captured_wait *wait);

void capture_free(struct capture *capture);
