#include "formats/probe.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

bool probe_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

size_t probe_head(const char *path, void *head, size_t size)
{
    int file = probe_is_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return 0;
    ssize_t got = file_read_at(file, head, size, 0);
    close(file);
    return got < 0 ? 0 : (size_t)got;
}

size_t probe_folder(const char *folder, bool (*test)(const char *path), char first[PATH_MAX])
{
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    const char *separator = text_ends_with(folder, "/") ? "" : "/";
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (!path_format(path, "%s%s%s", folder, separator, entry->d_name) || !test(path))
            continue;
        if (count++ == 0 || strcmp(path, first) < 0)
            memcpy(first, path, strlen(path) + 1);
    }
    closedir(listing);
    return count;
}

bool probe_find(const char *path, bool (*test)(const char *path), const char *plural,
                char found[PATH_MAX], struct error *error)
{
    size_t count = probe_folder(path, test, found);
    if (count > 1)
        return FAIL(error, "it holds %zu %s; name one, such as %s", count, plural, found);
    return count || path_format(found, "%s", path) || FAIL(error, "its name is too long");
}
