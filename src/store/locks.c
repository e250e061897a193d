#include "store/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "store/clock.h"

#define LOCK_PATIENCE (10 * SECOND)
#define LOCK_RETRY (100 * MICROSECOND)

static bool set_lock(int file, uint64_t byte, short type)
{
    struct flock lock = {.l_type = type, .l_start = (off_t)byte, .l_len = 1};
    return fcntl(file, F_OFD_SETLK, &lock) == 0;
}

bool lock_try(int file, uint64_t byte)
{
    return set_lock(file, byte, F_WRLCK);
}

bool lock_is_held_by_another(int file, uint64_t byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = (off_t)byte, .l_len = 1};
    return fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/* Never blocks for good, as the holder may have been suspended. */
static bool wait_for_lock(int file)
{
    nanoseconds deadline = clock_monotonic() + LOCK_PATIENCE;
    while (!lock_try(file, LOCK_WHOLE_FILE)) {
        if ((errno != EAGAIN && errno != EACCES) || clock_monotonic() > deadline)
            return false;
        clock_sleep(LOCK_RETRY);
    }
    return true;
}

/* A mapping keeps the descriptor's locks alive, so this one is released by name. */
void locked_close(int file)
{
    int cause = errno;
    set_lock(file, LOCK_WHOLE_FILE, F_UNLCK);
    close(file);
    errno = cause;
}

int locked_open(const char *path, int flags, mode_t mode, struct stat *status)
{
    for (;;) {
        int file = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, mode);
        if (file < 0)
            return -1;
        bool usable = wait_for_lock(file) && fstat(file, status) == 0;
        if (usable && status->st_uid != geteuid()) {
            errno = EPERM;
            usable = false;
        }
        if (usable && status->st_nlink > 0)
            return file;
        locked_close(file);
        if (!usable)
            return -1;
    }
}
