#include "analysis/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/temporary.h"
#include "base/units.h"

#define KEPT_IN_MEMORY MIB

static void fail(struct spill *spill, const char *action)
{
    if (!spill->failed)
        error_set(&spill->error,
                  "cannot %s a temporary file in %s: %s; name another folder with --tmp", action,
                  spill->folder, strerror(errno));
    spill->failed = true;
}

static bool has_file(struct spill *spill)
{
    if (spill->file < 0 && !spill->failed && (spill->file = temporary_open(spill->folder)) < 0)
        fail(spill, "create");
    return !spill->failed;
}

void spill_open(struct spill *spill, const char *folder)
{
    *spill = (struct spill){.folder = temporary_folder(), .file = -1};
    if (folder) {
        spill->folder = folder;
        has_file(spill);
    }
}

struct extent spill_put(struct spill *spill, struct buffer *block)
{
    struct extent extent = {spill->size, block->size};
    if (!block->size)
        return extent;
    spill->size += block->size;
    if (spill->size <= KEPT_IN_MEMORY) {
        memcpy(buffer_must_reserve(&spill->start, block->size), block->data, block->size);
        spill->start.size += block->size;
    } else if (has_file(spill) &&
               !file_write_at(spill->file, block->data, block->size, extent.offset)) {
        fail(spill, "write");
    }
    block->size = 0;
    return extent;
}

void spill_get(struct spill *spill, struct extent extent, struct buffer *block)
{
    block->size = 0;
    void *room = buffer_must_reserve(block, extent.size);
    if (spill->failed || !extent.size)
        return;
    if (extent.offset < spill->start.size)
        memcpy(room, spill->start.data + extent.offset, extent.size);
    else if (file_read_at(spill->file, room, extent.size, extent.offset) != (ssize_t)extent.size)
        fail(spill, "read");
    block->size = spill->failed ? 0 : extent.size;
}

void *spill_map(struct spill *spill, size_t size)
{
    if (!has_file(spill))
        return NULL;
    /* A multiple of every page size. */
    uint64_t offset = (spill->size / KEPT_IN_MEMORY + 1) * KEPT_IN_MEMORY;
    spill->size = offset + size;
    /* Without the space reserved, a full disk would be a SIGBUS. */
    errno = posix_fallocate(spill->file, (off_t)offset, (off_t)size);
    void *memory =
        errno ? MAP_FAILED
              : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, spill->file, (off_t)offset);
    if (memory != MAP_FAILED)
        return memory;
    fail(spill, "write");
    return NULL;
}

bool spill_is_sound(const struct spill *spill, struct error *error)
{
    if (spill->failed)
        *error = spill->error;
    return !spill->failed;
}

void spill_close(struct spill *spill)
{
    if (spill->file >= 0)
        close(spill->file);
    buffer_free(&spill->start);
}
