/* The records of a Paraver trace: states, events and messages. They come from a .prv (file.h) or
 * from any other trace (translate.h), and go to a sink. A thread is numbered over the whole trace,
 * from 0, as the model's locations are, and times are nanoseconds. */
#pragma once

#include "formats/paraver/labels.h"
#include "model/trace.h"

/* The doubles that convert to an event's value lie below this. */
#define PRV_LARGEST_VALUE 9e18

enum prv_level {
    LEVEL_THREAD,
    LEVEL_TASK,
    LEVEL_APPLICATION,
    LEVEL_WORKLOAD,
    LEVEL_KINDS
};

struct prv_rows {
    const char **items;
    size_t count;
    size_t capacity;
};

/* Stands for the CPU of a thread whose records name more than one. */
#define SEVERAL_CPUS NONE

/* Where the threads ran. */
struct prv_machine {
    ARRAY(uint64_t) first_cpus; /* of each node, from 0, and then the number of all; or empty */
    uint32_t *cpus;             /* by thread, from 1, or 0; a file's are known once it is read */
    /* Labels of the first CPUs, nodes and the system, on the levels from LEVEL_TASK up. */
    struct prv_rows rows[LEVEL_KINDS];
};

/* What is known before the first record. All zero is empty. */
struct prv_heading {
    nanoseconds end;
    nanoseconds unit; /* of the times in its file */
    /* For each level above the threads: the first member of each object, on the level below, and
     * then the number of all members. */
    ARRAY(uint32_t) firsts[LEVEL_KINDS];
    struct prv_rows rows[LEVEL_KINDS]; /* labels of the first objects, if a .row gives them */
    bool is_of_machine;                /* see machine.h */
    struct prv_machine machine;
    struct prv_labels labels;
};

uint32_t prv_heading_count(const struct prv_heading *heading, enum prv_level level);

/* The object on the next level up. */
uint32_t prv_heading_parent(const struct prv_heading *heading, enum prv_level level,
                            uint32_t object);

/* As Paraver writes it: "1.4.2" for a thread, "1.4" for a task. */
struct label prv_heading_path(const struct prv_heading *heading, enum prv_level level,
                              uint32_t object);

/* Its label in the .row, or "THREAD 1.4.2". */
struct site_label prv_heading_label(const struct prv_heading *heading, enum prv_level level,
                                    uint32_t object);

void prv_heading_free(struct prv_heading *heading);

struct prv_message {
    uint32_t sender;
    uint32_t receiver;
    nanoseconds logical_send;
    nanoseconds physical_send;
    nanoseconds logical_receive;
    nanoseconds physical_receive;
    int64_t bytes;
    int64_t tag;
};

/* One end of a message whose other end the trace lacks. */
struct prv_lone_end {
    uint32_t thread;
    uint32_t partner; /* a task, or NONE */
    bool is_send;
    nanoseconds time;  /* the logical one */
    nanoseconds later; /* until a receive completes */
    int64_t bytes;
    int64_t tag;
};

/* Records come in any order, but a thread's events of one time as they take effect. The last two
 * functions may be NULL, and may be called on one thread while the others are called on another.
 * A file gives lone ends as events. */
struct prv_sink {
    void *context;
    void (*state)(void *context, uint32_t thread, nanoseconds begin, nanoseconds end,
                  int64_t state);
    void (*event)(void *context, uint32_t thread, nanoseconds time, int64_t type, int64_t value);
    void (*message)(void *context, const struct prv_message *message);
    void (*lone_end)(void *context, const struct prv_lone_end *end);
};
