#include "keeper/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "keeper/detach.h"
#include "keeper/naming.h"
#include "keeper/spool.h"
#include "keeper/stop.h"
#include "keeper/sweep.h"
#include "keeper/tail.h"
#include "keeper/usage.h"
#include "store/definition.h"
#include "store/host.h"

/* How often it looks for dead ranks if the kernel will not tell it. */
#define BLIND_INTERVAL (50 * MILLISECOND)
#define LONGEST_REST (100 * MILLISECOND)
/* Journals outside the trace are copied as soon as there is anything to lose. */
#define FIRST_URGENT_ROUND (50 * MILLISECOND)
/* A notice comes a moment before the lock is released, so a second look follows. */
#define SECOND_LOOK (2 * MILLISECOND)

struct parts {
    struct naming *naming;
    struct stop_watch stop;
    struct tail tail;
    struct usage usage;
    int notices; /* readable when a process has closed or unmapped the live file, or -1 */
};

bool keeper_pack_definitions(struct keeper *keeper)
{
    struct block_header header = {.type = BLOCK_DEFINITIONS,
                                  .thread = WHOLE_PROCESS,
                                  .process = keeper->process,
                                  .sequence = keeper->sequence,
                                  .extent = (uint32_t)keeper->definitions.size};
    keeper->packer.out.size = 0;
    return !header.extent ||
           packer_put_block(&keeper->packer, header, keeper->definitions.data, header.extent);
}

void keeper_flush(struct keeper *keeper)
{
    if (keeper->definitions.size && keeper_pack_definitions(keeper) &&
        outlet_append_twice(&keeper->outlet, &keeper->packer.out)) {
        keeper->definitions.size = 0;
        keeper->sequence++;
    }
}

bool keeper_next_process(const struct keeper *keeper, struct slot *slot)
{
    while (live_next_slot(keeper->live_file, keeper->live.header, slot))
        if (slot->in_use && slot->mapped && slot->thread == WHOLE_PROCESS)
            return true;
    return false;
}

/* Opened anew, a plain file would get a position of its own, and the job would write over us. */
static int borrow_standard_error(uint32_t pid)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_format(path, "/proc/%u/fd/2", pid) || stat(path, &status) != 0)
        return -1;
    if (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode))
        return open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int stream = -1;
#ifdef SYS_pidfd_getfd
    int process = (int)syscall(SYS_pidfd_open, pid, 0);
    if (process >= 0) {
        stream = (int)syscall(SYS_pidfd_getfd, process, STDERR_FILENO, 0);
        close(process);
    }
#endif
    return stream;
}

void keeper_tell(struct keeper *keeper, const char *format, ...)
{
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    definition_write(&keeper->definitions, DEFINITION(NOTE, note, text));
    keeper_flush(keeper);
    /* To keep a stream of the job open would make the launcher wait for the keeper. */
    struct slot slot = {0};
    int stream = keeper_next_process(keeper, &slot) ? borrow_standard_error(slot.pid) : -1;
    if (stream >= 0) {
        dprintf(stream, "ranktrace: %s\n", text);
        close(stream);
    }
}

void keeper_set(const struct keeper *keeper, uint64_t offset, const void *value, size_t size)
{
    /* The space is allocated and local, so this does not fail. */
    bool written = file_write_at(keeper->live_file, value, size, offset);
    (void)written;
}

/* A slot that cannot be saved stays, and readers find it there or in the tail file. */
static void drain(struct keeper *keeper, const struct slot *slot, struct clock_pair found_dead)
{
    struct journal *journal = live_copy(keeper->live_file, slot, &keeper->copy);
    if (journal && journal->thread == WHOLE_PROCESS && journal->state.ending == ENDING_NONE) {
        journal->state.ending = ENDING_DIED;
        KEEPER_SET(keeper, slot, ending, ENDING_DIED);
    }
    if (journal && outlet_save_contents(&keeper->outlet, &keeper->packer, journal) &&
        outlet_save_state(&keeper->outlet, &keeper->packer, journal, found_dead))
        live_free_slot(&keeper->live, keeper->live_file, slot);
}

/* Saves the journals whose writers are gone. True if some writer is left. */
static bool drain_the_dead(struct keeper *keeper)
{
    struct clock_pair now = clock_read_pair(&keeper->live.header->clock);
    ARRAY(struct slot) dead = {0};
    bool living = false;
    /* All are found before any is saved, so that the order of deaths shows. */
    for (struct slot slot = {0}; live_next_slot(keeper->live_file, keeper->live.header, &slot);) {
        living |= slot.mapped;
        if (slot.in_use && !slot.mapped)
            ARRAY_PUSH(dead, slot);
    }
    for (size_t i = 0; i < dead.count; i++)
        drain(keeper, &dead.items[i], now);
    free(dead.items);
    keeper->live.header->heartbeat = now;
    return living;
}

/* The lead node looks first, so that the others see what it passes on within the same second. */
static nanoseconds next_round(const struct keeper *keeper)
{
    nanoseconds phase = keeper->live.header->has_lead ? 0 : SECOND / 4;
    nanoseconds ahead = SECOND - (clock_wall() - phase) % SECOND;
    return clock_monotonic() + (ahead < SECOND / 4 ? ahead + SECOND : ahead);
}

/* True if a notice came. */
static bool wait_until(int notices, nanoseconds deadline)
{
    nanoseconds time = MAX(deadline - clock_monotonic(), 0);
    time = notices < 0 ? MIN(time, BLIND_INTERVAL) : time;
    struct pollfd wanted = {notices, POLLIN, 0};
    if (ppoll(&wanted, 1, &(struct timespec){time / SECOND, time % SECOND}, NULL) <= 0)
        return false;
    char events[4096];
    return read(notices, events, sizeof events) > 0;
}

/* Ranks that start or end together send a storm of notices. Looking after each would take the CPU
 * from them, so a look is followed by a rest in proportion, unless the last rank leaves. */
static void rest_after(const struct keeper *keeper, nanoseconds look)
{
    enum {
        RESTS_A_LOOK = 100, /* the look for new definitions takes as long again */
        NAPS_A_REST = 8
    };
    nanoseconds rest = MIN(RESTS_A_LOOK * look, LONGEST_REST);
    nanoseconds nap = MAX(rest / NAPS_A_REST, MILLISECOND);
    nanoseconds end = clock_monotonic() + rest;
    while (clock_monotonic() + nap < end &&
           __atomic_load_n(&keeper->live.header->busy_slots, __ATOMIC_RELAXED))
        clock_sleep(nap);
}

static void tend(struct keeper *keeper, struct parts *parts)
{
    bool urgent = !live_is_in(&keeper->live, keeper->trace);
    nanoseconds round = urgent ? clock_monotonic() + FIRST_URGENT_ROUND : next_round(keeper);
    for (bool noticed = false;;) {
        nanoseconds woken = clock_monotonic();
        if (!drain_the_dead(keeper) &&
            (live_retire(&keeper->live, false) || !drain_the_dead(keeper)))
            return;
        nanoseconds look = clock_monotonic() - woken;
        naming_update(parts->naming, keeper);
        if (clock_monotonic() >= round) {
            stop_watch_look(&parts->stop, keeper);
            usage_update(&parts->usage, keeper);
            tail_write(&parts->tail, keeper);
            round = next_round(keeper);
        }
        if (noticed)
            rest_after(keeper, look);
        noticed = wait_until(parts->notices,
                             noticed ? MIN(round, clock_monotonic() + SECOND_LOOK) : round);
    }
}

static void close_down(struct keeper *keeper, struct parts *parts)
{
    naming_update(parts->naming, keeper);
    /* Journals that could not be saved stay in the live file, or else in the tail file. */
    if (live_retire(&keeper->live, false) || live_is_in(&keeper->live, keeper->trace))
        tail_remove(keeper);
    else if (tail_write(&parts->tail, keeper))
        live_retire(&keeper->live, true);
    struct error error;
    if (keeper->settings.spool[0] && !spool_move_node(keeper, &error))
        keeper_tell(keeper, "%s", error.message);
    char marker[PATH_MAX];
    if (live_node_path(marker, keeper->trace, keeper->live.header, KEEPER_SUFFIX))
        unlink(marker);
}

static int watch_live_file(void)
{
    char path[PATH_MAX];
    int notices = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (notices >= 0 && (!path_format(path, "/proc/self/fd/%d", KEEPER_LIVE_FILE) ||
                         inotify_add_watch(notices, path, IN_CLOSE_WRITE) < 0)) {
        close(notices);
        return -1;
    }
    return notices;
}

bool keeper_run(const char *trace, struct error *error)
{
    static struct keeper keeper = {.live_file = KEEPER_LIVE_FILE};
    keeper.trace = trace;
    if (!settings_load(trace, &keeper.settings, error) ||
        !live_adopt(&keeper.live, keeper.live_file, trace, &keeper.settings, error))
        return FAIL_BECAUSE(error, "the keeper cannot start");
    detach_from_job(keeper.live_file);
    if (!live_is_in(&keeper.live, trace))
        sweep_shared_memory();
    keeper.outlet.live = &keeper.live;
    keeper.process = text_digest((uint64_t)clock_wall(), keeper.live.stem) | 1;
    static struct parts parts;
    parts = (struct parts){.naming = naming_new(), .notices = watch_live_file()};
    tend(&keeper, &parts);
    close_down(&keeper, &parts);
    return true;
}
