#include "keeper/usage.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"

enum {
    /* Less than this in a second is a line of progress, not work. */
    BUSY_KIBIBYTES = 4
};

static int64_t cpu_milliseconds(uint32_t pid)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid((pid_t)pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return -1;
    return time.tv_sec * 1000 + time.tv_nsec / MILLISECOND;
}

static int64_t thread_milliseconds(uint32_t thread)
{
    enum {
        FIELDS_BEFORE_TIMES = 12 /* counted from the end of the name */
    };
    char path[PATH_MAX];
    struct buffer status = {0};
    char *at = NULL;
    if (path_format(path, "/proc/%u/task/%u/stat", thread, thread) &&
        file_load(path, 4 * KIB, &status))
        at = strrchr(buffer_text(&status), ')');
    for (int i = 0; at && i < FIELDS_BEFORE_TIMES; i++)
        at = strchr(at + 1, ' ');
    int64_t user = at ? strtoll(at, &at, 10) : 0;
    int64_t time = at ? (user + strtoll(at, NULL, 10)) * 1000 / sysconf(_SC_CLK_TCK) : -1;
    buffer_free(&status);
    return time;
}

static int64_t moved_kibibytes(uint32_t pid)
{
    char path[PATH_MAX];
    struct buffer counters = {0};
    int64_t moved = -1;
    if (path_format(path, "/proc/%u/io", pid) && file_load(path, 4 * KIB, &counters)) {
        const char *read = strstr(buffer_text(&counters), "rchar:");
        const char *written = strstr(buffer_text(&counters), "wchar:");
        if (read && written)
            moved =
                (strtoll(strchr(read, ' '), NULL, 10) + strtoll(strchr(written, ' '), NULL, 10)) /
                1024;
    }
    buffer_free(&counters);
    return moved;
}

/* Notes a counter, and gives its growth since the earlier reading, or -1. */
static int64_t growth(const struct map *earlier, struct map *present, uint64_t key,
                      int64_t counter)
{
    if (counter < 0)
        return -1;
    map_put(present, key, counter & INT32_MAX);
    uint32_t before = map_get(earlier, key);
    return before == NONE ? -1 : (counter - before) & INT32_MAX;
}

void usage_update(struct usage *usage, struct keeper *keeper)
{
    struct usage now = {.read_at = clock_monotonic()};
    nanoseconds elapsed = MAX(now.read_at - usage->read_at, MILLISECOND);
    for (struct slot slot = {0}; live_next_slot(keeper->live_file, keeper->live.header, &slot);) {
        if (!slot.in_use || !slot.mapped)
            continue;
        bool is_process = slot.thread == WHOLE_PROCESS;
        uint64_t key = slot.process + hash_mix(slot.thread);
        int64_t busy =
            growth(&usage->milliseconds, &now.milliseconds, key,
                   is_process ? cpu_milliseconds(slot.pid) : thread_milliseconds(slot.pid));
        if (busy >= 0)
            KEEPER_SET(keeper, &slot, cpu_percent,
                       (int32_t)((busy * MILLISECOND * 100 + elapsed / 2) / elapsed));
        if (is_process)
            KEEPER_SET(keeper, &slot, does_io,
                       growth(&usage->kibibytes, &now.kibibytes, key, moved_kibibytes(slot.pid)) >=
                           BUSY_KIBIBYTES);
    }
    map_free(&usage->milliseconds);
    map_free(&usage->kibibytes);
    *usage = now;
}
