#include "store/block_scan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"

enum {
    WINDOW_BYTES = 256 << 10,
    /* The kernel copies a write page by page, so a kill cuts it at a multiple of this. */
    WRITE_UNIT = 4096,
    HEADER_BYTES = sizeof(struct block_header),
    /* Headers are sought inside a bad block, so bad blocks may overlap, and each is read whole. */
    MOST_OVERLAPS = 4
};

struct walk {
    int file; /* or -1 if the window holds everything */
    uint64_t size;
    const uint8_t *window;
    uint64_t window_offset;
    size_t window_size;
    uint8_t *storage;
    bool failed;
};

/* The bytes at `offset`, zero past the end of the file. */
static const uint8_t *view(struct walk *walk, uint64_t offset, size_t size)
{
    if (offset >= walk->window_offset && offset + size <= walk->window_offset + walk->window_size)
        return walk->window + (offset - walk->window_offset);
    size_t left = (size_t)MIN(walk->size - offset, WINDOW_BYTES);
    size_t wanted = MAX(size, left);
    uint8_t *storage = memory_resize(walk->storage, wanted, 1);
    ssize_t got = walk->file < 0 ? 0 : file_read_at(walk->file, storage, wanted, offset);
    walk->failed |= got < 0;
    got = MAX(got, 0);
    memset(storage + got, 0, wanted - (size_t)got);
    walk->window = walk->storage = storage;
    walk->window_offset = offset;
    walk->window_size = wanted;
    return storage;
}

static bool is_zero(const uint8_t *bytes, size_t size)
{
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Whether these bytes run past the end of the file, or are zero from their last page on. */
static bool looks_torn(struct walk *walk, uint64_t offset, size_t size)
{
    uint64_t last_page = (offset + size - 1) / WRITE_UNIT * WRITE_UNIT;
    if (offset + size > walk->size)
        return true;
    return last_page > offset && is_zero(view(walk, offset, size) + (last_page - offset),
                                         (size_t)(offset + size - last_page));
}

static bool read_header(struct walk *walk, uint64_t offset, struct block_header *header)
{
    memcpy(header, view(walk, offset, HEADER_BYTES), HEADER_BYTES);
    return block_header_is_sound(header);
}

/* Where the next sound header lies; `dirty` is the first word before it that is not zero. */
static uint64_t find_header(struct walk *walk, uint64_t offset, uint64_t *dirty)
{
    struct block_header header;
    *dirty = UINT64_MAX;
    for (; offset < walk->size && !walk->failed; offset += BLOCK_ALIGNMENT) {
        uint64_t word;
        memcpy(&word, view(walk, offset, sizeof word), sizeof word);
        if ((uint32_t)word == BLOCK_MAGIC && read_header(walk, offset, &header))
            break;
        if (word && *dirty == UINT64_MAX)
            *dirty = offset;
    }
    return offset;
}

static struct piece stray_piece(struct walk *walk, uint64_t offset)
{
    const uint32_t magic = BLOCK_MAGIC;
    size_t present = (size_t)MIN(sizeof magic, walk->size - offset);
    bool torn = memcmp(view(walk, offset, sizeof magic), &magic, present) == 0 &&
                looks_torn(walk, offset, HEADER_BYTES);
    return (struct piece){.kind = torn ? PIECE_TORN : PIECE_GARBAGE, .offset = offset};
}

/* Has no payload if that runs past the end of the file. */
static struct piece block_piece(struct walk *walk, uint64_t offset,
                                const struct block_header *header)
{
    size_t size = HEADER_BYTES + header->size;
    struct piece piece = {PIECE_TORN, offset, header, NULL};
    if (offset + size > walk->size)
        return piece;
    piece.payload = view(walk, offset, size) + HEADER_BYTES;
    if (block_payload_is_sound(header, piece.payload))
        piece.kind = PIECE_BLOCK;
    else if (!looks_torn(walk, offset, size))
        piece.kind = PIECE_CORRUPT;
    return piece;
}

static bool visit_all(struct walk *walk, uint64_t offset, piece_visitor *visit, void *context,
                      struct error *error)
{
    uint64_t bad_bytes = 0;
    for (bool after_fault = false;;) {
        uint64_t dirty;
        offset = find_header(walk, offset, &dirty);
        if (dirty != UINT64_MAX && !after_fault) {
            struct piece stray = stray_piece(walk, dirty);
            if (!visit(context, &stray, error))
                return false;
        }
        struct block_header header;
        if (offset >= walk->size || !read_header(walk, offset, &header))
            return !walk->failed || FAIL_SYSTEM(error, "read error");
        if (header.version > FORMAT_VERSION) {
            refuse_version(header.version, error);
            return false;
        }
        size_t size = HEADER_BYTES + header.size;
        struct piece piece = block_piece(walk, offset, &header);
        after_fault = piece.kind != PIECE_BLOCK;
        bad_bytes += after_fault && piece.payload ? size : 0;
        if (bad_bytes > MOST_OVERLAPS * MAX(walk->size, BLOCK_MAX_PAYLOAD))
            return FAIL(error,
                        "its damaged blocks lie more than %d deep over one another, which "
                        "no recording does",
                        MOST_OVERLAPS);
        if (!visit(context, &piece, error))
            return false;
        /* Newer blocks may lie over the rest of a bad one. */
        offset += after_fault ? HEADER_BYTES : size;
    }
}

bool block_scan_file(int file, uint64_t offset, piece_visitor *visit, void *context,
                     struct error *error)
{
    struct stat status;
    if (fstat(file, &status) != 0)
        return FAIL_SYSTEM(error, "read error");
    struct walk walk = {.file = file, .size = (uint64_t)status.st_size};
    bool done = visit_all(&walk, offset, visit, context, error);
    free(walk.storage);
    return done;
}

bool block_scan_memory(const struct buffer *blocks, piece_visitor *visit, void *context,
                       struct error *error)
{
    struct walk walk = {
        .file = -1, .size = blocks->size, .window = blocks->data, .window_size = blocks->size};
    bool done = visit_all(&walk, 0, visit, context, error);
    free(walk.storage);
    return done;
}
