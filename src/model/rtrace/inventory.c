#include "model/rtrace/inventory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "store/block_scan.h"
#include "store/live.h"

enum {
    /* More files than this are opened for each read, to stay under the limit on open files. */
    MOST_OPEN_FILES = 128,
    /* Clock pairs of a process are kept about this many ticks apart. */
    PAIR_SPACING = 1 << 28
};

struct walk {
    struct inventory *inventory;
    uint32_t file;
    bool with_events;
    bool is_copy; /* of journals: its blocks are held in memory, and its faults mean nothing */
    bool is_data;
    size_t open_files;
    struct map later_threads; /* their places, by the process's place and their number */
};

static struct stored_process *find_process(struct inventory *inventory, uint64_t id)
{
    uint32_t index = map_get(&inventory->process_ids, id);
    if (index == NONE) {
        index = (uint32_t)inventory->processes.count;
        map_put(&inventory->process_ids, id, index);
        ARRAY_PUSH(
            inventory->processes,
            (struct stored_process){.id = id, .definitions.thread = WHOLE_PROCESS, .file = NONE});
    }
    return &inventory->processes.items[index];
}

static struct stored_stream *find_stream(struct walk *walk, struct stored_process *process,
                                         uint32_t thread)
{
    if (thread == WHOLE_PROCESS)
        return &process->definitions;
    if (process->threads.count && process->threads.items[0].thread == thread)
        return &process->threads.items[0];
    uint64_t key = (uint64_t)(process - walk->inventory->processes.items) << 32 | thread;
    size_t place = map_get(&walk->later_threads, key);
    if (place >= process->threads.count) {
        place = process->threads.count;
        if (place)
            map_put(&walk->later_threads, key, (uint32_t)place);
        ARRAY_PUSH(process->threads, (struct stored_stream){.thread = thread});
    }
    return &process->threads.items[place];
}

/* The newest pair always stays, as it fixes the rate up to the end. */
static void note_pair(struct stored_process *process, struct clock_pair pair)
{
    size_t count = process->pairs.count;
    struct clock_pair *pairs = process->pairs.items;
    if (!pair.wall)
        return;
    if (count >= 2 && pair.ticks > pairs[count - 1].ticks &&
        pairs[count - 1].ticks - pairs[count - 2].ticks < PAIR_SPACING)
        pairs[count - 1] = pair;
    else
        ARRAY_PUSH(process->pairs, pair);
}

static void note_block(struct walk *walk, const struct piece *piece)
{
    struct inventory *inventory = walk->inventory;
    const struct block_header *header = piece->header;
    struct stored_process *process = find_process(inventory, header->process);
    struct stored_block block = {.begin = header->begin,
                                 .end = MAX(header->begin, header->end),
                                 .offset = piece->offset,
                                 .file = walk->file,
                                 .size = (uint32_t)sizeof *header + header->size,
                                 .sequence = header->sequence,
                                 .extent = header->extent};
    bool is_events = header->type == BLOCK_EVENTS && header->thread != WHOLE_PROCESS;
    bool is_definitions = header->type == BLOCK_DEFINITIONS && header->thread == WHOLE_PROCESS;
    inventory->blocks += !walk->is_copy;
    note_pair(process, header->clock);
    if (walk->is_data)
        process->file = walk->file;
    if (!is_definitions && header->type != BLOCK_STATE && !(is_events && walk->with_events))
        return;
    struct stored_stream *stream = find_stream(walk, process, header->thread);
    const struct stored_block *known = &stream->state;
    if (header->type == BLOCK_STATE && known->copy &&
        (known->end > block.end || (known->end == block.end && known->extent >= block.extent)))
        return;
    if (!is_events || walk->is_copy)
        block.copy = arena_copy(&inventory->arena, piece->payload - sizeof *header, block.size);
    if (header->type == BLOCK_STATE)
        stream->state = block;
    else
        ARRAY_PUSH(stream->blocks, block);
}

static bool note_piece(void *context, const struct piece *piece, struct error *error)
{
    static const char *const words[] = {[PIECE_TORN] = "is cut short",
                                        [PIECE_CORRUPT] = "fails its checksum",
                                        [PIECE_GARBAGE] = "has a damaged header"};
    struct walk *walk = context;
    (void)error;
    if (piece->kind == PIECE_BLOCK)
        note_block(walk, piece);
    else if (!walk->is_copy)
        ARRAY_PUSH(walk->inventory->faults,
                   (struct stored_fault){{walk->inventory->files.items[walk->file].path,
                                          piece->offset, words[piece->kind]},
                                         walk->file,
                                         piece->kind == PIECE_TORN});
    return true;
}

/* Turns each journal into the blocks that it would become. */
static bool walk_journals(struct walk *walk, int file, struct error *error)
{
    struct live_header header;
    if (file_read_at(file, &header, sizeof header, 0) != sizeof header ||
        header.magic != LIVE_MAGIC)
        return true;
    if (header.version > FORMAT_VERSION) {
        refuse_version(header.version, error);
        return false;
    }
    bool here = header.machine == live_machine();
    struct packer packer = {0};
    struct buffer copy = {0};
    bool done = true;
    for (struct slot slot = {0}; done && live_next_slot(file, &header, &slot);) {
        /* The time is read before the journal, so that no state claims to be later than it is. */
        struct clock_pair now =
            here && slot.mapped ? clock_read_pair(&header.clock) : header.heartbeat;
        const struct journal *journal = slot.in_use ? live_copy(file, &slot, &copy) : NULL;
        if (!journal)
            continue;
        struct stored_process *process = find_process(walk->inventory, journal->process);
        process->seen_dead |= here && !slot.mapped && journal->thread == WHOLE_PROCESS;
        note_pair(process, now);
        /* It is at least as new as any copy that the keeper made of it. */
        now = (struct clock_pair){MAX(now.ticks, journal->clock.ticks) + 1, 0};
        packer.out.size = 0;
        done = (journal_pack(journal, &packer) && journal_pack_state(journal, &packer, now, true))
                   ? block_scan_memory(&packer.out, note_piece, walk, error)
                   : FAIL(error, "out of memory");
    }
    packer_free(&packer);
    buffer_free(&copy);
    return done;
}

static bool has_sibling(const char *folder, const char *path, const char *suffix)
{
    char sibling[PATH_MAX];
    const char *name = path_name(path);
    const char *dot = strrchr(name, '.');
    return dot && path_format(sibling, "%s/%.*s%s", folder, (int)(dot - name), name, suffix) &&
           access(sibling, F_OK) == 0;
}

/* `trace` is NULL for a single file. */
static bool walk_file(struct walk *walk, const char *trace, const char *path, struct error *error)
{
    struct inventory *inventory = walk->inventory;
    bool is_live = trace && text_ends_with(path, LIVE_SUFFIX);
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && errno == ENOENT && trace)
        return true;
    if (file < 0 || fstat(file, &status) != 0) {
        error_set_system(error, "cannot read %s", path);
        if (file >= 0)
            close(file);
        return false;
    }
    walk->is_copy = is_live || (trace && text_ends_with(path, TAIL_SUFFIX));
    walk->is_data = !trace || text_ends_with(path, DATA_SUFFIX);
    walk->file = (uint32_t)inventory->files.count;
    bool keep = walk->is_data && walk->with_events && walk->open_files++ < MOST_OPEN_FILES;
    ARRAY_PUSH(inventory->files,
               (struct stored_file){arena_string(&inventory->arena, path), keep ? file : -1,
                                    trace && (has_sibling(trace, path, KEEPER_SUFFIX) ||
                                              has_sibling(trace, path, TAIL_SUFFIX))});
    inventory->bytes += (uint64_t)status.st_size;
    bool done = true;
    if (is_live)
        done = walk_journals(walk, file, error);
    else if (S_ISREG(status.st_mode) && (walk->with_events || !walk->is_data || !trace))
        done = block_scan_file(file, 0, note_piece, walk, error);
    if (!keep)
        close(file);
    return done || FAIL_BECAUSE(error, "cannot read %s", path);
}

static bool walk_suffix(struct walk *walk, const char *trace, const char *folder,
                        const char *suffix, struct error *error)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return folder != trace || FAIL_SYSTEM(error, "cannot read %s", folder);
    bool done = true;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        if (done && text_ends_with(entries[i]->d_name, suffix) &&
            path_format(path, "%s/%s", folder, entries[i]->d_name) && node_file_is_ours(path))
            done = walk_file(walk, trace, path, error);
        free(entries[i]);
    }
    free(entries);
    return done;
}

static bool walk_folder(struct walk *walk, const char *path, struct error *error)
{
    /* What moves on is read before the place that it moves to, so nothing slips through. */
    static const char *const suffixes[] = {LIVE_SUFFIX, TAIL_SUFFIX, DEFS_SUFFIX, DATA_SUFFIX};
    struct inventory *inventory = walk->inventory;
    struct error trouble;
    if (!settings_load(path, &inventory->settings, &trouble)) {
        if (errno == EPROTO)
            return FAIL(error, "cannot read %s: %s", path, trouble.message);
        inventory->settings_trouble = arena_string(&inventory->arena, trouble.message);
    }
    const char *spool = inventory->settings.spool;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if ((spool[0] && !walk_suffix(walk, path, spool, suffixes[i], error)) ||
            !walk_suffix(walk, path, path, suffixes[i], error))
            return false;
    return true;
}

/* Of two copies of a block, the fuller comes first, then the one that needs no reading. */
static int by_sequence(const void *left, const void *right)
{
    const struct stored_block *a = left;
    const struct stored_block *b = right;
    if (a->sequence != b->sequence)
        return COMPARE(a->sequence, b->sequence);
    if (a->extent != b->extent)
        return COMPARE(b->extent, a->extent);
    return COMPARE(b->file, a->file);
}

static void keep_best_copies(struct stored_stream *stream)
{
    ARRAY_SORT(stream->blocks, by_sequence);
    size_t kept = 0;
    for (size_t i = 0; i < stream->blocks.count; i++)
        if (!kept || stream->blocks.items[kept - 1].sequence != stream->blocks.items[i].sequence)
            stream->blocks.items[kept++] = stream->blocks.items[i];
    stream->blocks.count = kept;
}

/* A journal's copy lacks the events that followed it. If a later block exists, the whole one was
 * sealed and then overwritten or damaged, and the copy would hide a part of that loss. */
static void drop_stale_copies(struct stored_stream *stream)
{
    size_t kept = 0;
    for (size_t i = 0; i < stream->blocks.count; i++)
        if (!stream->blocks.items[i].copy || i + 1 == stream->blocks.count)
            stream->blocks.items[kept++] = stream->blocks.items[i];
    stream->blocks.count = kept;
}

static int by_thread(const void *left, const void *right)
{
    return COMPARE(((const struct stored_stream *)left)->thread,
                   ((const struct stored_stream *)right)->thread);
}

bool inventory_take(struct inventory *inventory, const char *path, bool with_events,
                    struct error *error)
{
    struct walk walk = {.inventory = inventory, .with_events = with_events};
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL_SYSTEM(error, "cannot read %s", path);
    bool walked = S_ISDIR(status.st_mode) ? walk_folder(&walk, path, error)
                                          : walk_file(&walk, NULL, path, error);
    map_free(&walk.later_threads);
    if (!walked)
        return false;
    for (size_t i = 0; i < inventory->processes.count; i++) {
        struct stored_process *process = &inventory->processes.items[i];
        keep_best_copies(&process->definitions);
        ARRAY_SORT(process->threads, by_thread);
        for (size_t j = 0; j < process->threads.count; j++) {
            keep_best_copies(&process->threads.items[j]);
            drop_stale_copies(&process->threads.items[j]);
        }
    }
    return true;
}

void inventory_free(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->files.count; i++)
        if (inventory->files.items[i].descriptor >= 0)
            close(inventory->files.items[i].descriptor);
    for (size_t i = 0; i < inventory->processes.count; i++) {
        struct stored_process *process = &inventory->processes.items[i];
        for (size_t j = 0; j < process->threads.count; j++)
            free(process->threads.items[j].blocks.items);
        free(process->definitions.blocks.items);
        free(process->threads.items);
        free(process->pairs.items);
    }
    free(inventory->files.items);
    free(inventory->processes.items);
    free(inventory->faults.items);
    map_free(&inventory->process_ids);
    arena_free(&inventory->arena);
}

const struct block_header *inventory_fetch(const struct inventory *inventory,
                                           const struct stored_block *block,
                                           struct buffer *storage)
{
    if (block->copy)
        return (const void *)block->copy;
    const struct stored_file *stored = &inventory->files.items[block->file];
    int file =
        stored->descriptor >= 0 ? stored->descriptor : open(stored->path, O_RDONLY | O_CLOEXEC);
    struct block_header *header = (void *)buffer_reserve(storage, block->size);
    bool read = header && file_read_at(file, header, block->size, block->offset) == block->size;
    if (stored->descriptor < 0 && file >= 0)
        close(file);
    bool same = read && block_header_is_sound(header) && header->sequence == block->sequence &&
                header->begin == block->begin && sizeof *header + header->size == block->size;
    return same && block_payload_is_sound(header, header + 1) ? header : NULL;
}

static struct scanner payload_of(const struct stored_block *block)
{
    const size_t head = sizeof(struct block_header);
    return scanner_over(block->copy + head, block->size - head);
}

bool inventory_unpack(const struct stored_block *block, struct buffer *out)
{
    struct scanner payload = payload_of(block);
    return section_unpack(&payload, BLOCK_MAX_PAYLOAD, out);
}

size_t inventory_unpacked_size(const struct stored_block *block)
{
    struct scanner payload = payload_of(block);
    uint64_t size = scanner_varint(&payload);
    return size <= BLOCK_MAX_PAYLOAD ? size : 0;
}
