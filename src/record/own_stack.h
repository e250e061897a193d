/* The memory of the stack that the calling thread began on. Those of coroutines and signal
 * handlers may be anywhere, or gone, so nothing outside it is ever read as a frame. */
#pragma once

#include "base/compiler.h"
#include "record/attributes.h"
#include "record/span.h"

extern THREAD_LOCAL struct span own_stack_found;

COLD void own_stack_find(void);

/* It holds no frame if it cannot be found, as in a handler that has interrupted the recorder. */
static ALWAYS_INLINE struct span own_stack(void)
{
    if (UNLIKELY(!own_stack_found.end))
        own_stack_find();
    return own_stack_found;
}
