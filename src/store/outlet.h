/* An outlet appends blocks to a node's files, beside the node's other processes and within its
 * share of the size bound. On failure errno says why: EDQUOT_BOUND at the bound. Nothing here ends
 * the process. */
#pragma once

#include <errno.h>
#include <sys/types.h>

#include "store/live.h"

/* All but `live` starts at zero. */
struct outlet {
    struct live *live;
    struct outlet_file {
        bool open;
        int descriptor;
        dev_t device;
        ino_t inode;
    } files[NODE_FILES];
};

enum urgency {
    URGENCY_EVENTS,   /* must leave the reserve alone */
    URGENCY_ESSENTIAL /* definitions, states and the last events */
};

/* Whether this much more could be used without touching the reserve. */
bool outlet_has_room(const struct outlet *outlet, uint64_t size);

/* Takes `size` bytes at the end of a file. */
MUST_CHECK bool outlet_reserve(struct outlet *outlet, enum node_file file, uint64_t size,
                               enum urgency urgency, uint64_t *offset);

/* The file's descriptor, or -1. The program may have closed the earlier one, or reused it. */
int outlet_descriptor(struct outlet *outlet, enum node_file file);

/* Writes into space that was reserved. A failure leaves a hole. */
MUST_CHECK bool outlet_write(struct outlet *outlet, enum node_file file,
                             const struct buffer *blocks, uint64_t offset);

MUST_CHECK bool outlet_append(struct outlet *outlet, enum node_file file,
                              const struct buffer *blocks, enum urgency urgency);

/* Appends to both files, so that the loss of either copy costs nothing. */
MUST_CHECK bool outlet_append_twice(struct outlet *outlet, const struct buffer *blocks);

/* Writes a journal's state. Its tallies go into both files only if they stand in for events. */
MUST_CHECK bool outlet_save_state(struct outlet *outlet, struct packer *packer,
                                  const struct journal *journal, struct clock_pair now);

/* Writes what is in a journal, from the reserve, and leaves the journal as it is. */
MUST_CHECK bool outlet_save_contents(struct outlet *outlet, struct packer *packer,
                                     const struct journal *journal);

/* The cause of a failure, in words. */
const char *outlet_cause(int number);
