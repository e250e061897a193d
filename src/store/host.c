#include "store/host.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"

uint64_t text_digest(uint64_t digest, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), digest);
}

struct host_name host_name(void)
{
    struct host_name name = {{0}};
    if (gethostname(name.text, sizeof name.text - 1) != 0 || !name.text[0])
        snprintf(name.text, sizeof name.text, "unnamed");
    return name;
}

struct host_name host_file_name(void)
{
    struct host_name name = host_name();
    for (char *letter = name.text; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-' &&
            (*letter != '.' || letter == name.text))
            *letter = '_';
    return name;
}

bool host_publish(const char *path, const struct buffer *contents)
{
    char draft[PATH_MAX];
    int file =
        path_format(draft, "%s.%s-%ld" MOVING_SUFFIX, path, host_file_name().text, (long)getpid())
            ? open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)
            : -1;
    if (file < 0)
        return false;
    bool written = file_write_at(file, contents->data, contents->size, 0);
    if (close(file) == 0 && written && rename(draft, path) == 0)
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}
