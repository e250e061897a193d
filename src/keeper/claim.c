#include "keeper/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "keeper/folder.h"
#include "store/live.h"

#define EXTENSION ".rtrace"
#define REPLACING_SUFFIX ".replacing"
/* How long a rank waits for the one that is making the trace. */
#define MAKER_PATIENCE (20 * SECOND)

enum {
    /* Without --max-size, a trace takes at most this part of the free space. */
    FREE_SPACE_PART = 4
};

static uint64_t free_space(const char *path)
{
    struct statvfs system;
    return statvfs(path, &system) == 0 && system.f_blocks ? system.f_bavail * system.f_frsize
                                                          : INT64_MAX;
}

/* `settings->spool` comes as the folder that the user named. */
static bool create(const char *path, const struct settings *wanted, struct error *error)
{
    struct settings *settings = memcpy(NEW(struct settings, 1), wanted, sizeof *wanted);
    uint64_t space = free_space(path);
    if (wanted->spool[0]) {
        space = MIN(space, free_space(wanted->spool));
        if (!path_format(settings->spool, "%s/%s-%08" PRIx32, wanted->spool, path_name(path),
                         (uint32_t)wanted->id))
            settings->spool[0] = 0;
    }
    if (!settings->max_size)
        settings->max_size = (int64_t)MAX(space / FREE_SPACE_PART, 4 * SMALLEST_SHARE);
    bool created = settings_create(path, settings, error);
    int cause = errno;
    char stop[PATH_MAX];
    if (created && path_format(stop, "%s/" STOP_FILE, path))
        close(open(stop, O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
    free(settings);
    errno = cause;
    return created;
}

/* One rank wins the right to empty the folder. The old settings go last, and keep the others out
 * until then. */
static void replace(const char *path, const struct settings *old, const struct settings *wanted)
{
    char token[PATH_MAX];
    char file[PATH_MAX];
    if (!path_format(token, "%s/%" PRIx64 REPLACING_SUFFIX, path, (uint64_t)wanted->step) ||
        !path_format(file, "%s/" SETTINGS_FILE, path) || mkdir(token, 0777) != 0)
        return;
    struct settings *present = NEW(struct settings, 1);
    struct error ignored;
    if (settings_load(path, present, &ignored) && present->id == old->id) {
        folder_empty(path);
        unlink(file);
    }
    free(present);
    rmdir(token);
}

enum outcome {
    CLAIMED,
    TAKEN, /* by something else; the error says by what */
    RETRY,
    FAILED
};

static bool is_passing(const char *path, void *context)
{
    (void)context;
    return text_ends_with(path, REPLACING_SUFFIX);
}

static bool is_single_file(const char *path)
{
    struct block_header header;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool ours = file >= 0 && file_read_at(file, &header, sizeof header, 0) == sizeof header &&
                block_header_is_sound(&header);
    if (file >= 0)
        close(file);
    return ours;
}

static enum outcome judge_earlier_trace(const char *path, enum folder_rule rule,
                                        const struct settings *old, const struct settings *wanted,
                                        struct error *error)
{
    if (rule != FOLDER_MAY_REPLACE && rule != FOLDER_MOVE_ASIDE) {
        error_set(error,
                  "%s already holds a trace; name another with -o, or replace it with --force",
                  path);
        return TAKEN;
    }
    if (folder_is_recording(path)) {
        error_set(error, "%s is still being recorded; name another trace with -o", path);
        return TAKEN;
    }
    /* A rank that comes second finds the new name taken, and so cannot move the new trace. */
    char aside[PATH_MAX];
    if (rule == FOLDER_MAY_REPLACE)
        replace(path, old, wanted);
    else if (path_format(aside, "%s-%08" PRIx32, path, (uint32_t)old->id))
        rename(path, aside);
    error_set(error, "cannot replace the trace in %s", path);
    return RETRY;
}

/* False if the folder is not an experiment of Score-P's. As above, only one rank can move it. */
static bool move_experiment_aside(const char *path, struct error *error)
{
    char name[PATH_MAX];
    struct stat status;
    if (!path_format(name, "%s/scorep.cfg", path) || stat(name, &status) != 0)
        return false;
    if (path_format(name, "%s-%08" PRIx32, path,
                    (uint32_t)(status.st_mtime ^ status.st_mtim.tv_nsec)))
        rename(path, name);
    error_set(error, "cannot rename Score-P's experiment %s; name another trace with -o", path);
    return true;
}

/* The tasks of one step may run several programs in turn. No rank of one program comes this late,
 * as the others wait for it in MPI_Init. */
static bool has_ended(const char *path)
{
    uint64_t bytes = 0;
    return folder_count(path, DEFS_SUFFIX, &bytes) && bytes &&
           !folder_count(path, KEEPER_SUFFIX, NULL) && !folder_count(path, LIVE_SUFFIX, NULL);
}

static enum outcome try_folder(const char *path, enum folder_rule rule, struct settings *wanted,
                               struct settings *found, struct error *error)
{
    bool made = mkdir(path, 0777) == 0;
    if (!made && errno != EEXIST) {
        error_set_system(error, "cannot create %s", path);
        return FAILED;
    }
    if (rule == FOLDER_MOVE_ASIDE && move_experiment_aside(path, error))
        return RETRY;
    /* The look comes first, as the other files of a new trace come after its settings. */
    bool empty = folder_each_file(path, "", is_passing, NULL);
    if (settings_load(path, found, error)) {
        if (found->step != wanted->step || (wanted->step != STEP_JOINED && has_ended(path)))
            return judge_earlier_trace(path, rule, found, wanted, error);
        *wanted = *found;
        return CLAIMED;
    }
    if (errno == EAGAIN)
        return RETRY;
    if (errno == ENOENT && empty) {
        if (create(path, wanted, error) || errno == EEXIST)
            return RETRY;
        if (made)
            rmdir(path);
        return FAILED;
    }
    if (errno == ENOTDIR && rule == FOLDER_MAY_REPLACE && is_single_file(path))
        return unlink(path) == 0 || errno == ENOENT || errno == EISDIR ? RETRY : FAILED;
    if (errno == EACCES)
        return FAILED;
    error_set(error,
              errno == ENOTDIR ? "%s is a file that is there already; name another trace with -o"
                               : "%s holds other files and is no trace; name another with -o",
              path);
    return TAKEN;
}

bool claim_folder(char path[PATH_MAX], enum folder_rule rule, struct settings *settings,
                  struct error *error)
{
    char *stem = memory_format(
        "%.*s", (int)(strlen(path) - (text_ends_with(path, EXTENSION) ? strlen(EXTENSION) : 0)),
        path);
    struct settings *found = NEW(struct settings, 1);
    nanoseconds start = clock_monotonic();
    enum outcome outcome = RETRY;
    for (unsigned number = 1; outcome == RETRY && clock_monotonic() - start < MAKER_PATIENCE;) {
        outcome = try_folder(path, rule, settings, found, error);
        if (outcome == TAKEN && rule == FOLDER_NEXT_FREE &&
            path_format(path, "%s-%u" EXTENSION, stem, ++number))
            outcome = RETRY;
        else if (outcome == RETRY)
            clock_sleep((clock_monotonic() - start) / 4);
    }
    free(found);
    free(stem);
    return outcome == CLAIMED;
}
