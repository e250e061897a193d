#include "store/node_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "store/host.h"
#include "store/live.h"
#include "store/ranges.h"

bool node_file_path(char path[PATH_MAX], const char *folder, uint32_t generation,
                    const char *suffix)
{
    if (generation == 1)
        return path_format(path, "%s/%s%s", folder, host_file_name().text, suffix);
    return path_format(path, "%s/%s~%u%s", folder, host_file_name().text, generation, suffix);
}

bool node_file_is_ours(const char *path)
{
    uint32_t start = 0;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool read = file >= 0 && file_read_at(file, &start, sizeof start, 0) >= 0;
    if (file >= 0)
        close(file);
    if ((read && (start == BLOCK_MAGIC || start == LIVE_MAGIC || start == RANGES_MAGIC)) ||
        text_ends_with(path, KEEPER_SUFFIX))
        return true;
    if (read && !start && !text_ends_with(path, DATA_SUFFIX))
        return true;
    /* It may be empty, or begin with a hole or with damage. */
    char twin[PATH_MAX];
    const char *dot = strrchr(path, '.');
    return dot &&
           path_format(twin, "%.*s%s", (int)(dot - path), path,
                       text_ends_with(path, DEFS_SUFFIX) ? DATA_SUFFIX : DEFS_SUFFIX) &&
           access(twin, F_OK) == 0;
}
