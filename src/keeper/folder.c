#include "keeper/folder.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "store/host.h"
#include "store/live.h"
#include "store/ranges.h"

#define STALE_AFTER (30 * SECOND)

static const char *const node_suffixes[] = {DATA_SUFFIX,  DEFS_SUFFIX,   LIVE_SUFFIX,
                                            TAIL_SUFFIX,  KEEPER_SUFFIX, RANGES_SUFFIX,
                                            MOVING_SUFFIX};

bool folder_each_file(const char *path, const char *suffix, file_visitor *visit, void *context)
{
    DIR *folder = opendir(path);
    bool going = true;
    for (struct dirent *entry; folder && going && (entry = readdir(folder));) {
        char file[PATH_MAX];
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
            text_ends_with(entry->d_name, suffix) &&
            path_format(file, "%s/%s", path, entry->d_name) &&
            (!suffix[0] || node_file_is_ours(file)))
            going = visit(file, context);
    }
    if (folder)
        closedir(folder);
    return going;
}

struct tally {
    size_t files;
    uint64_t *bytes;
};

static bool count_file(const char *path, void *context)
{
    struct tally *tally = context;
    struct stat status;
    tally->files++;
    if (tally->bytes && stat(path, &status) == 0)
        *tally->bytes += (uint64_t)status.st_size;
    return true;
}

size_t folder_count(const char *path, const char *suffix, uint64_t *bytes)
{
    struct tally tally = {0, bytes};
    folder_each_file(path, suffix, count_file, &tally);
    return tally.files;
}

static bool remove_file(const char *path, void *context)
{
    (void)context;
    unlink(path);
    return true;
}

void folder_empty(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(node_suffixes); i++)
        folder_each_file(path, node_suffixes[i], remove_file, NULL);
    char file[PATH_MAX];
    if (path_format(file, "%s/" STOP_FILE, path))
        unlink(file);
    struct settings *settings = NEW(struct settings, 1);
    struct error ignored;
    if (settings_load(path, settings, &ignored) && settings->filtered &&
        path_format(file, "%s/" FILTER_FILE, path))
        unlink(file);
    free(settings);
}

void folder_remove(const char *path)
{
    char file[PATH_MAX];
    folder_empty(path);
    if (path_format(file, "%s/" SETTINGS_FILE, path))
        unlink(file);
    rmdir(path);
}

/* A marker is stale if its keeper ran on this host and is gone. */
static bool keeper_is_gone(const char *marker, void *context)
{
    (void)context;
    struct host_name host = host_file_name();
    const char *name = path_name(marker);
    size_t length = strlen(host.text);
    struct buffer pid = {0};
    bool is_local = strncmp(name, host.text, length) == 0 &&
                    (name[length] == '~' || strcmp(name + length, KEEPER_SUFFIX) == 0);
    bool gone = is_local && file_load(marker, KIB, &pid) && pid.size &&
                kill((pid_t)strtol(buffer_text(&pid), NULL, 10), 0) != 0 && errno == ESRCH;
    buffer_free(&pid);
    return gone;
}

/* Each running keeper rewrites its tail file every second. */
static bool is_stale(const char *path, void *context)
{
    (void)context;
    struct stat status;
    return stat(path, &status) != 0 || clock_wall() - status.st_mtime * SECOND > STALE_AFTER;
}

bool folder_is_recording(const char *path)
{
    return !folder_each_file(path, KEEPER_SUFFIX, keeper_is_gone, NULL) &&
           !(folder_each_file(path, TAIL_SUFFIX, is_stale, NULL) &&
             folder_each_file(path, KEEPER_SUFFIX, is_stale, NULL));
}

bool folder_await_keepers(const char *path, nanoseconds patience, bool ever_longer)
{
    nanoseconds start = clock_monotonic();
    nanoseconds deadline = start + patience;
    uint64_t known_size = 0;
    while (!folder_each_file(path, KEEPER_SUFFIX, keeper_is_gone, NULL)) {
        nanoseconds now = clock_monotonic();
        uint64_t size = 0;
        if (ever_longer && folder_count(path, "", &size) && size != known_size)
            deadline = now + patience;
        known_size = size;
        if (now > deadline)
            return false;
        clock_sleep(MIN((now - start) / 8, 100 * MILLISECOND) + 200 * MICROSECOND);
    }
    return true;
}
