#include "keeper/spool.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "store/host.h"

bool copy_contents(int from, int to, uint64_t *offset)
{
    enum {
        STEP = 1 << 20
    };
    char *part = NEW(char, STEP);
    ssize_t size;
    for (uint64_t done = 0; (size = file_read_at(from, part, STEP, done)) > 0;
         done += (uint64_t)size) {
        if (!file_write_at(to, part, (size_t)size, *offset))
            break;
        *offset += (uint64_t)size;
    }
    free(part);
    return size == 0;
}

static bool copy_file(const char *source, const char *target)
{
    char partial[PATH_MAX];
    if (!path_format(partial, "%s" MOVING_SUFFIX, target))
        return false;
    int from = open(source, O_RDONLY | O_CLOEXEC);
    int to = from < 0 ? -1 : open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool copied = to >= 0 && copy_contents(from, to, &(uint64_t){0}) && fdatasync(to) == 0 &&
                  rename(partial, target) == 0;
    int cause = errno;
    if (!copied)
        unlink(partial);
    if (from >= 0)
        close(from);
    if (to >= 0)
        close(to);
    errno = cause;
    return copied;
}

bool spool_move_node(const struct keeper *keeper, struct error *error)
{
    static const char *const suffixes[] = {DEFS_SUFFIX, DATA_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char source[PATH_MAX];
        char target[PATH_MAX];
        if (!path_format(source, "%s%s", keeper->live.stem, suffixes[i]) ||
            !live_node_path(target, keeper->trace, keeper->live.header, suffixes[i]) ||
            (rename(source, target) != 0 && !(copy_file(source, target) && unlink(source) == 0)))
            return FAIL_SYSTEM(error, "%s stays in the spool, as it cannot be moved to the trace",
                               source);
    }
    rmdir(keeper->settings.spool);
    return true;
}
