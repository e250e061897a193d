/* Preloaded, makes every write to a .data file fail once the file that DISK_SWITCH names
 * exists. DISK_ERROR is the errno. */
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int fails(int file)
{
    char link[32], path[PATH_MAX] = "";
    const char *trigger = getenv("DISK_SWITCH");
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return trigger && readlink(link, path, sizeof path - 1) > 0 &&
           fnmatch("*.data", path, 0) == 0 && access(trigger, F_OK) == 0;
}

ssize_t pwrite(int file, const void *data, size_t size, off_t offset)
{
    const char *number = getenv("DISK_ERROR");
    if (!number || !fails(file))
        return syscall(SYS_pwrite64, file, data, size, offset);
    errno = atoi(number);
    return -1;
}
