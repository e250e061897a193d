/* A range of addresses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* All zero is empty. */
struct span {
    uintptr_t start;
    uintptr_t end;
};

static inline bool span_holds(struct span span, uintptr_t address)
{
    return address >= span.start && address < span.end;
}
