#include "store/live.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "store/host.h"
#include "store/locks.h"

/* The whole file is locked for moments, to create, grow or remove it. Each journal is locked at
 * its first byte. */
enum {
    LOCK_KEEPER = LOCK_WHOLE_FILE + 1
};

/* What a file system may add to the sizes of a node's files, and the settings. */
enum {
    FILE_ROUNDING = 16 << 10
};

uint64_t live_machine(void)
{
    struct buffer boot = {0};
    uint64_t machine = 0;
    if (file_load("/proc/sys/kernel/random/boot_id", 64, &boot))
        machine = text_digest(0, buffer_text(&boot));
    buffer_free(&boot);
    return machine;
}

bool live_can_map(const char *folder)
{
    struct statfs system;
    if (statfs(folder, &system) != 0)
        return false;
    return system.f_type == TMPFS_MAGIC || system.f_type == EXT4_SUPER_MAGIC ||
           system.f_type == XFS_SUPER_MAGIC || system.f_type == OVERLAYFS_SUPER_MAGIC;
}

static size_t whole_pages(size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    return (bytes + page - 1) / page * page;
}

/* The space is taken first, as a store to a page that the disk has no room for is a signal. */
static void *map_part(int file, uint64_t offset, size_t size)
{
    if (!file_may_reach(offset + size))
        return NULL;
    int failure = posix_fallocate(file, (off_t)offset, (off_t)size);
    if (failure) {
        errno = failure;
        return NULL;
    }
    void *part = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    if (part == MAP_FAILED)
        return NULL;
    madvise(part, size, MADV_DONTFORK);
    return part;
}

static const char *data_folder(const char *trace, const struct settings *settings)
{
    return settings->spool[0] ? settings->spool : trace;
}

bool live_node_path(char path[PATH_MAX], const char *folder, const struct live_header *header,
                    const char *suffix)
{
    return node_file_path(path, folder, header->generation, suffix);
}

static bool choose_path(struct live *live, const char *trace, const struct settings *settings)
{
    const char *folder = data_folder(trace, settings);
    if (live_can_map(folder))
        return path_format(live->path, "%s/%s" LIVE_SUFFIX, folder, host_file_name().text);
    return path_format(live->path, SHARED_LIVE_PREFIX "%016" PRIx64 "-%s" LIVE_SUFFIX,
                       (uint64_t)settings->id, host_file_name().text);
}

static bool create_file(const char *stem, const char *suffix, int flags)
{
    char path[PATH_MAX];
    int file = path_format(path, "%s%s", stem, suffix)
                   ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666)
                   : -1;
    return file >= 0 && close(file) == 0;
}

/* Adds the size of a file to what the node has used. False if there is no such file. */
static bool count_file(struct live_header *header, const char *stem, const char *suffix)
{
    char path[PATH_MAX];
    struct stat status;
    if (!path_format(path, "%s%s", stem, suffix) || stat(path, &status) != 0)
        return false;
    header->used += status.st_size;
    return true;
}

/* A host whose ranks all ended, and that then gets new ones, gets new files: the earlier keeper
 * may still be writing to the old. */
static bool begin_generation(struct live *live, const char *trace, const struct settings *settings)
{
    struct live_header *header = live->header;
    *header = (struct live_header){.version = FORMAT_VERSION,
                                   .first_slot = (uint32_t)whole_pages(sizeof *header),
                                   .machine = live_machine(),
                                   .bound = settings->max_size,
                                   .clock = clock_choose()};
    header->slots_end = header->first_slot;
    header->used = header->first_slot + FILE_ROUNDING;
    header->heartbeat = clock_read_pair(&header->clock);
    for (header->generation = 1;; header->generation++) {
        char final[PATH_MAX];
        if (!live_node_path(final, trace, header, "") ||
            !live_node_path(live->stem, data_folder(trace, settings), header, ""))
            return false;
        count_file(header, final, DEFS_SUFFIX);
        if (count_file(header, final, DATA_SUFFIX))
            continue;
        if (create_file(live->stem, DATA_SUFFIX, O_EXCL))
            break;
        if (errno != EEXIST)
            return false;
    }
    if (!create_file(live->stem, DEFS_SUFFIX, O_TRUNC))
        return false;
    JOURNAL_STORE(header->magic, LIVE_MAGIC);
    return true;
}

bool live_peek_slot(int file, const struct live_header *header, struct slot *slot)
{
    uint64_t offset = slot->offset ? slot->offset + slot->size : header->first_slot;
    struct journal head;
    const size_t wanted = offsetof(struct journal, polls_mark);
    if (offset >= header->slots_end ||
        file_read_at(file, &head, wanted, offset) != (ssize_t)wanted ||
        head.magic != JOURNAL_MAGIC || head.slot_size < sizeof head ||
        head.slot_size > JOURNAL_MAX_BYTES)
        return false;
    *slot = (struct slot){offset,       head.slot_size, head.in_use != 0,
                          false,        head.thread,    head.pid,
                          head.process, head.sequence,  journal_code_bytes(&head)};
    return true;
}

bool live_next_slot(int file, const struct live_header *header, struct slot *slot)
{
    if (!live_peek_slot(file, header, slot))
        return false;
    slot->mapped = lock_is_held_by_another(file, slot->offset);
    return true;
}

/* With the whole file locked. The journal's own lock lasts as long as the mapping. */
static struct journal *claim_slot(struct live_header *header, int file, size_t bytes)
{
    struct slot slot = {0};
    bool reused = false;
    while (!reused && header->freed_slots && live_next_slot(file, header, &slot))
        reused = !slot.in_use && !slot.mapped && slot.size == whole_pages(bytes);
    if (!reused)
        slot = (struct slot){.offset = header->slots_end, .size = (uint32_t)whole_pages(bytes)};
    struct journal *journal =
        lock_try(file, slot.offset) ? map_part(file, slot.offset, slot.size) : NULL;
    if (!journal)
        return NULL;
    journal->slot_size = slot.size;
    journal->magic = JOURNAL_MAGIC;
    if (reused) {
        __atomic_fetch_sub(&header->freed_slots, 1, __ATOMIC_RELAXED);
    } else {
        /* As much again is promised to its copies in the tail file, and to its last blocks. */
        __atomic_fetch_add(&header->used, slot.size + slot.size / 2, __ATOMIC_RELAXED);
        __atomic_fetch_add(&header->reserved, slot.size, __ATOMIC_RELAXED);
        JOURNAL_STORE(header->slots_end, slot.offset + slot.size);
    }
    __atomic_fetch_add(&header->busy_slots, 1, __ATOMIC_ACQ_REL);
    return journal;
}

static int claim_keeper_lock(const struct live *live)
{
    int file = open(live->path, O_RDWR | O_CLOEXEC);
    if (file >= 0 && !lock_try(file, LOCK_KEEPER)) {
        close(file);
        return -1;
    }
    return file;
}

/* It will need a journal of events too, and both are counted one and a half times. */
static bool has_room_for_process(const struct live_header *header, size_t first_journal)
{
    errno = EDQUOT_BOUND;
    return header->used + 4 * (int64_t)first_journal <= header->bound;
}

struct journal *live_join(struct live *live, const char *trace, const struct settings *settings,
                          size_t bytes, int *keeper_file, struct error *error)
{
    const char *folder = data_folder(trace, settings);
    struct stat status;
    if (settings->spool[0])
        folder_make(folder);
    int file = choose_path(live, trace, settings)
                   ? locked_open(live->path, O_CREAT, live_can_map(folder) ? 0666 : 0600, &status)
                   : -1;
    if (file < 0) {
        error_set_system(error, "cannot use %s", live->path);
        return NULL;
    }
    struct journal *journal = NULL;
    live->header = map_part(file, 0, whole_pages(sizeof *live->header));
    if (live->header &&
        (live->header->magic == LIVE_MAGIC ? live_node_path(live->stem, folder, live->header, "")
                                           : begin_generation(live, trace, settings)))
        journal = has_room_for_process(live->header, bytes) ? claim_slot(live->header, file, bytes)
                                                            : NULL;
    if (!journal && errno == EDQUOT_BOUND)
        error_set(error, "earlier runs have filled the trace to its size bound");
    else if (!journal)
        error_set_system(error, "cannot write to %s", folder);
    if (!journal && !status.st_size)
        unlink(live->path);
    *keeper_file =
        journal && !lock_is_held_by_another(file, LOCK_KEEPER) ? claim_keeper_lock(live) : -1;
    locked_close(file);
    return journal;
}

bool live_is_in(const struct live *live, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(live->path, folder, length) == 0 &&
           path_name(live->path) == live->path + length + 1;
}

bool live_adopt(struct live *live, int file, const char *trace, const struct settings *settings,
                struct error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size < (off_t)sizeof *live->header)
        return FAIL(error, "it was given no live file");
    live->header = mmap(NULL, sizeof *live->header, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (live->header == MAP_FAILED || live->header->magic != LIVE_MAGIC)
        return FAIL(error, "it was given no live file");
    return (choose_path(live, trace, settings) &&
            live_node_path(live->stem, data_folder(trace, settings), live->header, "")) ||
           FAIL_SYSTEM(error, "cannot use %s", trace);
}

struct journal *live_claim(struct live *live, size_t bytes)
{
    struct stat status;
    int file = locked_open(live->path, 0, 0, &status);
    if (file < 0)
        return NULL;
    struct journal *journal = claim_slot(live->header, file, bytes);
    locked_close(file);
    return journal;
}

/* True if it was the last. */
static bool count_freed(struct live_header *header)
{
    __atomic_fetch_add(&header->freed_slots, 1, __ATOMIC_RELAXED);
    return __atomic_sub_fetch(&header->busy_slots, 1, __ATOMIC_ACQ_REL) == 0;
}

void live_release(struct live *live, struct journal *journal)
{
    JOURNAL_STORE(journal->in_use, 0);
    bool last = count_freed(live->header);
    munmap(journal, journal->slot_size);
    if (last)
        live_retire(live, false);
}

void live_free_slot(struct live *live, int file, const struct slot *slot)
{
    const uint32_t free = 0;
    if (file_write_at(file, &free, sizeof free, slot->offset + offsetof(struct journal, in_use)))
        count_freed(live->header);
}

struct journal *live_copy(int file, const struct slot *slot, struct buffer *copy)
{
    enum {
        TRIES = 8
    };
    copy->size = 0;
    struct journal *journal = (void *)buffer_reserve(copy, slot->size);
    const size_t head = sizeof *journal;
    /* The header is read first, so the columns hold at least what it counts, unless the journal
     * was emptied meanwhile. Then its number has changed. */
    for (int try = 0; journal && try < TRIES; try++) {
        struct journal later;
        if (file_read_at(file, journal, head, slot->offset) != (ssize_t)head ||
            file_read_at(file, journal + 1, slot->size - head, slot->offset + head) !=
                (ssize_t)(slot->size - head) ||
            file_read_at(file, &later, head, slot->offset) != (ssize_t)head || !later.in_use)
            return NULL;
        if (later.sequence == journal->sequence && later.process == journal->process &&
            later.thread == journal->thread && journal_is_sound(journal, slot->size))
            return journal;
    }
    return NULL;
}

bool live_retire(struct live *live, bool anyway)
{
    struct stat status;
    struct live_header found;
    int file = locked_open(live->path, 0, 0, &status);
    if (file < 0)
        return errno == ENOENT;
    bool replaced = file_read_at(file, &found, sizeof found, 0) != sizeof found ||
                    found.generation != live->header->generation;
    /* While the count of busy slots is right, a slot that is being let go does not matter. */
    bool needed = false;
    struct slot slot = {0};
    while (!replaced && !needed && found.busy_slots && live_next_slot(file, &found, &slot))
        needed = slot.mapped || (slot.in_use && !anyway);
    bool gone = replaced || (!needed && unlink(live->path) == 0);
    locked_close(file);
    return gone;
}
