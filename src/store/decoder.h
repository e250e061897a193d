/* A decoder turns blocks of events back into events, with a process's own ids and in ticks. */
#pragma once

#include "store/block.h"
#include "store/event.h"

/* All zero is ready for decoder_load. */
struct decoder {
    struct scanner codes;
    struct scanner sizes;
    const uint8_t *classes;
    const uint8_t *classes_end;
    const uint8_t *bits;
    size_t bit_position;
    uint64_t time;
    uint64_t request;
    bool resuming;     /* yield what the block says of the events before it */
    bool wants_totals; /* yield EVENT_TOTAL */
    bool failed;       /* the block makes no sense from here on */
    struct buffer columns;
};

/* Starts on a block whose checksum holds. With `resuming`, the events before it were not seen, so
 * its pending receives and open regions come first. */
MUST_CHECK bool decoder_load(struct decoder *decoder, const struct block_header *header,
                             const void *payload, bool resuming);

/* Yields up to `capacity` events, which must be at least 2, and none at the end of the block.
 * A LEAVE does not have its site. */
size_t decoder_read(struct decoder *decoder, struct event *events, size_t capacity);

void decoder_free(struct decoder *decoder);
