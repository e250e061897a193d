#include "analysis/clocks/stairs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"

enum {
    FIRST_STEPS = 16,
    STEPS_IN_MEMORY = 4096
};

/* The number of steps at or before `time`. */
static size_t steps_up_to(const struct stairs *stairs, nanoseconds time)
{
    size_t low = 0;
    size_t high = stairs->count;
    if (!high || stairs->steps[high - 1].time <= time)
        return high;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stairs->steps[middle].time <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

nanoseconds stairs_shift(const struct stairs *stairs, nanoseconds time)
{
    size_t count = steps_up_to(stairs, time);
    return count ? MAX(stairs->steps[count - 1].height - time / FADE, 0) : 0;
}

static bool grow(struct stairs *stairs, struct spill *spill)
{
    size_t count = stairs->count;
    size_t capacity = MAX(4 * stairs->capacity, FIRST_STEPS);
    struct step *steps = capacity > STEPS_IN_MEMORY ? spill_map(spill, capacity * sizeof *steps)
                                                    : NEW(struct step, capacity);
    if (!steps)
        return false;
    if (count)
        memcpy(steps, stairs->steps, count * sizeof *steps);
    stairs_free(stairs);
    *stairs = (struct stairs){steps, count, capacity};
    return true;
}

void stairs_raise(struct stairs *stairs, nanoseconds time, nanoseconds target, struct spill *spill)
{
    if (stairs->count == stairs->capacity && !grow(stairs, spill))
        return;
    struct step step = {time, target - time + time / FADE};
    size_t first = steps_up_to(stairs, time - 1);
    size_t end = first;
    while (end < stairs->count && stairs->steps[end].height <= step.height)
        end++;
    memmove(&stairs->steps[first + 1], &stairs->steps[end], (stairs->count - end) * sizeof step);
    stairs->steps[first] = step;
    stairs->count += 1 - (end - first);
}

void stairs_free(struct stairs *stairs)
{
    if (stairs->capacity > STEPS_IN_MEMORY)
        munmap(stairs->steps, stairs->capacity * sizeof *stairs->steps);
    else
        free(stairs->steps);
    *stairs = (struct stairs){0};
}
