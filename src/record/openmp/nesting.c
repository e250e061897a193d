#include "record/openmp/nesting.h"

#include <stddef.h>

#include "record/attributes.h"
#include "record/openmp/runtime.h"

enum {
    IDS_TAKEN_AT_ONCE = 1024
};

uint64_t nesting_new_id(void)
{
    static uint64_t taken;
    static THREAD_LOCAL uint64_t next_id;
    if (next_id % IDS_TAKEN_AT_ONCE == 0)
        next_id = __atomic_fetch_add(&taken, IDS_TAKEN_AT_ONCE, __ATOMIC_RELAXED);
    return ++next_id;
}

uint32_t nesting_find_spot(enum construct construct, const void *address)
{
    if (!address || runtime_holds(address)) {
        const struct open_construct *outer = constructs_at(0);
        address = outer ? spot_address(outer->spot) : NULL;
    }
    return spot_find(construct, address);
}

bool nesting_is_task(const struct open_construct *open)
{
    return spot_construct(open->spot) <= CONSTRUCT_TASK;
}

void nesting_leave_many(uint32_t count, uint64_t ticks)
{
    while (count--)
        constructs_leave(ticks, 1);
}

void nesting_leave(enum construct construct, uint64_t ticks)
{
    bool waits = construct >= CONSTRUCT_BARRIER && construct != CONSTRUCT_TASK_GROUP;
    const struct open_construct *open;
    for (uint32_t depth = 0; (open = constructs_at(depth)); depth++) {
        enum construct found = spot_construct(open->spot);
        if (found == construct)
            nesting_leave_many(depth + 1, ticks);
        if (found == construct || found == CONSTRUCT_PARALLEL ||
            (found == CONSTRUCT_TASK && !waits))
            return;
    }
}
