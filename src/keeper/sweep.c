#include "keeper/sweep.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "keeper/folder.h"
#include "store/live.h"

#define ABANDONED_AFTER (3600 * SECOND)

static bool remove_if_abandoned(const char *path, void *context)
{
    (void)context;
    struct stat status;
    struct flock any = {.l_type = F_WRLCK};
    int file = text_starts_with(path, SHARED_LIVE_PREFIX)
                   ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
                   : -1;
    if (file < 0)
        return true;
    /* A suspended job still holds its locks. */
    if (fstat(file, &status) == 0 && status.st_uid == geteuid() &&
        clock_wall() - status.st_mtime * SECOND > ABANDONED_AFTER &&
        fcntl(file, F_OFD_GETLK, &any) == 0 && any.l_type == F_UNLCK)
        unlink(path);
    close(file);
    return true;
}

void sweep_shared_memory(void)
{
    folder_each_file(SHARED_MEMORY, LIVE_SUFFIX, remove_if_abandoned, NULL);
}
