#include "keeper/usage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "store/definition.h"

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

/* Also finds the CPU on which the thread ran last, or -1. */
static int64_t thread_milliseconds(uint32_t thread, int64_t *cpu)
{
    /* Counted from the end of the name. */
    enum {
        USER_TICKS = 12,
        SYSTEM_TICKS = 13,
        LAST_CPU = 37
    };
    char path[PATH_MAX];
    struct buffer status = {0};
    const char *at = NULL;
    if (path_format(path, "/proc/%u/task/%u/stat", thread, thread) &&
        file_load(path, 4 * KIB, &status))
        at = strrchr(buffer_text(&status), ')');
    int64_t fields[LAST_CPU + 1] = {0};
    for (int i = 1; at && i <= LAST_CPU; i++) {
        at = strchr(at + 1, ' ');
        fields[i] = at ? strtoll(at, NULL, 10) : 0;
    }
    *cpu = at ? fields[LAST_CPU] : -1;
    int64_t time =
        at ? (fields[USER_TICKS] + fields[SYSTEM_TICKS]) * 1000 / sysconf(_SC_CLK_TCK) : -1;
    buffer_free(&status);
    return time;
}

static uint64_t key_of(const struct slot *slot)
{
    return hash_mix(slot->process + hash_mix(slot->thread));
}

/* Counts a sighting, and notes in the trace when another CPU has become the most frequent. */
static void note_cpu(struct usage *usage, struct keeper *keeper, const struct slot *slot,
                     uint32_t cpu)
{
    uint64_t key = key_of(slot);
    uint32_t sightings = map_get(&usage->sightings, key + cpu);
    sightings = sightings == NONE ? 1 : sightings + 1;
    map_put(&usage->sightings, key + cpu, sightings);
    uint32_t usual = map_get(&usage->usual_cpus, key);
    /* A margin that grows keeps a restless thread from filling the trace. */
    if (usual != NONE && sightings - sightings / 8 <= map_get(&usage->sightings, key + usual))
        return;
    map_put(&usage->usual_cpus, key, cpu);
    char name[32] = RAN_ON;
    char value[16];
    if (slot->thread)
        snprintf(name, sizeof name, RAN_ON ".%u", slot->thread);
    snprintf(value, sizeof value, "%u", cpu);
    definition_write(&keeper->definitions,
                     DEFINITION(PROPERTY, property, (int64_t)slot->process, name, value));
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
        uint64_t key = key_of(&slot);
        int64_t cpu = -1;
        int64_t busy =
            growth(&usage->milliseconds, &now.milliseconds, key,
                   is_process ? cpu_milliseconds(slot.pid) : thread_milliseconds(slot.pid, &cpu));
        if (cpu >= 0)
            note_cpu(usage, keeper, &slot, (uint32_t)cpu);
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
    usage->milliseconds = now.milliseconds;
    usage->kibibytes = now.kibibytes;
    usage->read_at = now.read_at;
    keeper_flush(keeper);
}
