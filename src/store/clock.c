#include "store/clock.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/environment.h"
#include "base/file.h"

static nanoseconds read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

nanoseconds clock_monotonic(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

nanoseconds clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

void clock_sleep(nanoseconds time)
{
    nanosleep(&(struct timespec){time / SECOND, time % SECOND}, NULL);
}

static bool kernel_trusts_counter(void)
{
    struct buffer source = {0};
    bool trusted = file_load("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                             64, &source) &&
                   (!strcmp(buffer_text(&source), "tsc\n") ||
                    !strcmp(buffer_text(&source), "arch_sys_counter\n"));
    buffer_free(&source);
    return trusted;
}

static bool wants_system_clock(void)
{
    const char *wish = environment_value("RANKTRACE_CLOCK");
    return wish && strcasecmp(wish, "system") == 0;
}

/* RANKTRACE_TEST_CLOCK is "OFFSET_NS,DRIFT_PPM". */
static void plant_skew(struct node_clock *clock)
{
    char *rest = getenv("RANKTRACE_TEST_CLOCK");
    if (!rest)
        return;
    clock->wall_offset += strtoll(rest, &rest, 10);
    if (*rest == ',')
        clock->drift_ppm = (int32_t)strtol(rest + 1, NULL, 10);
}

enum {
    /* Two clocks are read together this often, and the try that took least time counts. */
    READINGS = 3
};

struct node_clock clock_choose(void)
{
    struct node_clock clock = {0};
    clock.counts_cycles = !wants_system_clock() && kernel_trusts_counter();
    nanoseconds best = INT64_MAX;
    for (int i = 0; i < READINGS; i++) {
        nanoseconds before = clock_monotonic();
        nanoseconds wall = clock_wall();
        nanoseconds width = clock_monotonic() - before;
        if (width < best) {
            best = width;
            clock.monotonic_start = before + width / 2;
            clock.wall_offset = wall - clock.monotonic_start;
        }
    }
    plant_skew(&clock);
    return clock;
}

struct clock_pair clock_read_pair(const struct node_clock *clock)
{
    struct clock_pair pair = {0};
    uint64_t best = UINT64_MAX;
    for (int i = 0; i < READINGS; i++) {
        uint64_t before = clock_ticks(clock->counts_cycles);
        nanoseconds time = clock_monotonic();
        uint64_t width = clock_ticks(clock->counts_cycles) - before;
        if (width < best) {
            best = width;
            pair = (struct clock_pair){clock->counts_cycles ? before + width / 2 : (uint64_t)time,
                                       time};
        }
    }
    pair.wall += (pair.wall - clock->monotonic_start) / 1000 * clock->drift_ppm / 1000;
    pair.wall += clock->wall_offset;
    return pair;
}
