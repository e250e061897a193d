/* Steps from a function's frame to its caller's, by the tables that exceptions use. Finding the
 * rule of an address is slow and following it is quick, so callers keep the rules. The system's
 * unwinder finds each rule anew, at about 700 ns a frame, and does not give them out. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

/* A function's registers as it waits for a call to return. */
struct frame {
    uintptr_t return_address; /* where it will go on */
    uintptr_t stack;
    uintptr_t base; /* the frame pointer, or whatever else it keeps in that register */
};

enum frame_anchor {
    ANCHOR_NONE, /* the outermost frame, or one whose rule is unknown */
    ANCHOR_STACK,
    ANCHOR_BASE,
    ANCHOR_STORED /* a function that realigns its stack keeps the caller's beside its base */
};

struct frame_rule {
    int32_t distance;  /* from the anchor to the caller's stack, or to where that is stored */
    int32_t return_at; /* from the caller's stack */
    int32_t base_at;   /* the same, or 0 if the register is untouched */
    uint8_t anchor;
};

struct frame_rule frame_rule_find(uintptr_t return_address);

/* Nothing outside the frames above this one is read, whatever the tables say. */
static ALWAYS_INLINE bool frame_read(const struct frame *frame, uintptr_t top, uintptr_t address,
                                     uintptr_t *value)
{
    if (address < frame->stack || address > top - sizeof *value)
        return false;
    memcpy(value, (const void *)address, sizeof *value); /* NOLINT(performance-no-int-to-ptr) */
    return true;
}

/* Turns `frame` into its caller's. `top` is the end of the stack that it lies in. */
static ALWAYS_INLINE bool frame_step(struct frame *frame, const struct frame_rule *rule,
                                     uintptr_t top)
{
    struct frame caller = {.base = frame->base};
    uintptr_t anchor = rule->anchor == ANCHOR_STACK ? frame->stack : frame->base;
    caller.stack = anchor + (uintptr_t)(intptr_t)rule->distance;
    if (rule->anchor == ANCHOR_NONE ||
        (rule->anchor == ANCHOR_STORED && !(frame_read(frame, top, caller.stack, &caller.stack) &&
                                            frame_read(frame, top, anchor, &caller.base))) ||
        (rule->base_at &&
         !frame_read(frame, top, caller.stack + (uintptr_t)(intptr_t)rule->base_at,
                     &caller.base)) ||
        !frame_read(frame, top, caller.stack + (uintptr_t)(intptr_t)rule->return_at,
                    &caller.return_address))
        return false;
    /* AArch64 may sign a return address in its top bits. */
    caller.return_address &= ((uintptr_t)1 << 48) - 1;
    *frame = caller;
    return caller.return_address != 0;
}
