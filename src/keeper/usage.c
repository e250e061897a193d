#include "keeper/usage.h"

#include <time.h>

static bool read_cpu_time(uint32_t pid, uint32_t *milliseconds)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return false;
    *milliseconds = (uint32_t)(time.tv_sec * 1000 + time.tv_nsec / MILLISECOND) & INT32_MAX;
    return true;
}

void usage_update(struct usage *usage, struct keeper *keeper)
{
    nanoseconds now = clock_monotonic();
    nanoseconds elapsed = MAX(now - usage->read_at, MILLISECOND);
    struct map readings = {0};
    for (struct slot slot = {0}; keeper_next_process(keeper, &slot);) {
        uint32_t earlier = map_get(&usage->milliseconds, slot.process);
        uint32_t used;
        if (!read_cpu_time(slot.pid, &used))
            continue;
        map_put(&readings, slot.process, used);
        if (earlier != NONE)
            KEEPER_SET(
                keeper, &slot, cpu_percent,
                (int32_t)((((used - earlier) & INT32_MAX) * MILLISECOND * 100 + elapsed / 2) /
                          elapsed));
    }
    map_free(&usage->milliseconds);
    *usage = (struct usage){readings, now};
}
