/* Anchors tie a rank's recorded times to its predicted ones. Each MPI call and each gap of its
 * leading thread has two, so a few bytes a call are enough to write the predicted run. */
#pragma once

#include "base/bytes.h"
#include "base/units.h"

enum anchor_kind {
    ANCHOR_BEGIN,
    ANCHOR_ENTER,  /* a call or a gap */
    ANCHOR_LEAVE,  /* follows the one above or the one below */
    ANCHOR_REPEAT, /* the end of a loop that begins again */
    ANCHOR_POINT,  /* before and after a message that is no part of a call of that thread */
    ANCHOR_END,
    ANCHOR_KINDS
};

struct anchor {
    nanoseconds recorded;
    nanoseconds predicted;
    enum anchor_kind kind;
};

/* Both calls store an anchor as its difference from `last`, which starts as zeros. */
static inline void anchor_put(struct buffer *anchors, struct anchor *last, struct anchor anchor)
{
    buffer_put_varint(anchors,
                      (uint64_t)(anchor.predicted - last->predicted) * ANCHOR_KINDS + anchor.kind);
    buffer_put_signed(anchors, anchor.recorded - last->recorded);
    *last = anchor;
}

/* False after the last. */
static inline bool anchor_take(struct scanner *anchors, struct anchor *last)
{
    if (!scanner_left(anchors))
        return false;
    uint64_t head = scanner_varint(anchors);
    last->kind = (enum anchor_kind)(head % ANCHOR_KINDS);
    last->predicted += (nanoseconds)(head / ANCHOR_KINDS);
    last->recorded += scanner_signed(anchors);
    return true;
}
