#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/units.h"

bool file_write_at(int file, const void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t step =
            pwrite(file, (const char *)data + done, size - done, (off_t)(offset + done));
        if (step == 0)
            errno = ENOSPC;
        if (step <= 0 && errno != EINTR)
            return false;
        done += step > 0 ? (size_t)step : 0;
    }
    return true;
}

bool file_zero_at(int file, uint64_t size, uint64_t offset)
{
    static const char zeros[16 * 1024];
    for (uint64_t done = 0; done < size; done += sizeof zeros)
        if (!file_write_at(file, zeros, MIN(sizeof zeros, size - done), offset + done))
            return false;
    return true;
}

bool file_may_reach(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

bool folder_make(const char *path)
{
    char partial[PATH_MAX];
    if (!path[0] || !path_format(partial, "%s", path))
        return false;
    for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(partial, 0777);
    }
    return mkdir(partial, 0777) == 0 || errno == EEXIST;
}

ssize_t file_read_at(int file, void *data, size_t size, uint64_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t step = pread(file, (char *)data + done, size - done, (off_t)(offset + done));
        if (step == 0)
            break;
        if (step < 0 && errno != EINTR)
            return -1;
        done += step > 0 ? (size_t)step : 0;
    }
    return (ssize_t)done;
}

static bool read_to_end(int file, size_t limit, struct buffer *contents)
{
    enum {
        STEP = 16 * 1024,
        LARGEST_PAGE = 64 * 1024 /* files in /sys claim a page, whatever they hold */
    };
    struct stat status;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
        (uint64_t)status.st_size > MAX(limit, LARGEST_PAGE)) {
        errno = EFBIG;
        return false;
    }
    for (size_t start = contents->size; contents->size - start <= limit;) {
        uint8_t *room = buffer_reserve(contents, STEP + 1);
        if (!room)
            return false;
        ssize_t step = read(file, room, STEP);
        if (step < 0 && errno != EINTR)
            return false;
        contents->size += step > 0 ? (size_t)step : 0;
        contents->data[contents->size] = 0;
        if (step == 0)
            return true;
    }
    errno = EFBIG;
    return false;
}

bool file_load(const char *path, size_t limit, struct buffer *contents)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool loaded = read_to_end(file, limit, contents);
    int cause = errno;
    close(file);
    errno = cause;
    return loaded;
}

bool file_load_or_explain(const char *path, size_t limit, struct buffer *contents,
                          struct error *error)
{
    if (file_load(path, limit, contents))
        return true;
    return errno == EFBIG ? FAIL(error, "cannot read %s: it is larger than the limit of %s", path,
                                 units_size(limit).text)
                          : FAIL_SYSTEM(error, "cannot read %s", path);
}

bool path_format(char path[PATH_MAX], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length >= 0 && length < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool path_absolute(char absolute[PATH_MAX], const char *path)
{
    const char *home = environment_value("HOME");
    if (home && path[0] == '~' && (path[1] == '/' || !path[1]))
        return path_format(absolute, "%s%s", home, path + 1);
    if (path[0] == '/')
        return path_format(absolute, "%s", path);
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return false;
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    return path_format(absolute, "%s/%s", here[1] ? here : "", path);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
