#include "cli/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/open.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};

/* The hidden folder, or "". It changes only while the signals above are blocked. */
static char staging[PATH_MAX];

/* Follows no link, and is safe in a signal handler, which readdir and nftw are not. */
static bool remove_tree(int parent, const char *name)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return unlinkat(parent, name, 0) == 0;
    /* Some file systems skip entries when others are removed during the listing. */
    for (bool removed = true; removed && lseek(folder, 0, SEEK_SET) == 0;) {
        removed = false;
        _Alignas(struct dirent64) char entries[4096];
        for (long size; (size = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;)
            for (long at = 0; at < size;) {
                const struct dirent64 *entry = (const void *)(entries + at);
                if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                    removed |= remove_tree(folder, entry->d_name);
                at += entry->d_reclen;
            }
    }
    close(folder);
    return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

static sigset_t block_signals(void)
{
    sigset_t blocked;
    sigset_t before;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&blocked, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    return before;
}

void output_discard(void)
{
    sigset_t before = block_signals();
    if (staging[0])
        remove_tree(AT_FDCWD, staging);
    staging[0] = 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void discard_and_end(int number)
{
    output_discard();
    signal(number, SIG_DFL);
    raise(number);
}

static void discard_at_any_end(void)
{
    static bool arranged;
    if (arranged)
        return;
    arranged = true;
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(ending_signals[i], &(struct sigaction){.sa_handler = discard_and_end}, NULL);
    }
    /* A limit on file size then fails the write, which can be explained. */
    signal(SIGXFSZ, SIG_IGN);
    atexit(output_discard);
}

static bool matches_any(const char *const *patterns, const char *name)
{
    for (; patterns && *patterns; patterns++)
        if (fnmatch(*patterns, name, FNM_PATHNAME) == 0)
            return true;
    return false;
}

/* Looks below `folder` for an entry that, without its first `skip` bytes, matches no pattern. */
static bool find_stranger(const char *folder, size_t skip, const char *const *patterns,
                          char stranger[PATH_MAX])
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno != ENOTDIR && path_format(stranger, "%s", folder);
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        found = !path_format(path, "%s/%s", folder, entry->d_name) ||
                !matches_any(patterns, path + skip);
        if (found)
            memcpy(stranger, path, PATH_MAX);
        else
            found = find_stranger(path, skip, patterns, stranger);
    }
    closedir(listing);
    return found;
}

static bool may_replace(const struct output *output, struct error *error)
{
    struct stat status;
    if (lstat(output->target, &status) != 0)
        return errno == ENOENT || FAIL_SYSTEM(error, "cannot use that name");
    if (S_ISDIR(status.st_mode)) {
        struct stat here;
        char stranger[PATH_MAX];
        size_t skip = strlen(output->target) + 1;
        if (!output->contents)
            return FAIL(error, "it is a folder; name a file");
        if (stat(".", &here) == 0 && here.st_dev == status.st_dev && here.st_ino == status.st_ino)
            return FAIL(error, "it is the working directory; name a new folder");
        if (!find_stranger(output->target, skip, NULL, stranger))
            return true;
        if (find_stranger(output->target, skip, output->contents, stranger))
            return FAIL(error,
                        "the folder exists and holds other things, such as %s, so not even "
                        "--force replaces it; name a new folder",
                        path_name(stranger));
    } else if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode)) {
        return FAIL(error, "it is a pipe or a device; name a file");
    }
    if (output->input && formats_input_overlaps(output->input, output->target))
        return FAIL(error, "that would destroy the input, %s; choose another name", output->input);
    return output->force || FAIL(error, "it exists; choose another name, or add --force");
}

/* A link is written through, as other tools do. */
static bool resolve_target(struct output *output)
{
    if (realpath(output->path, output->target))
        return true;
    if (!path_absolute(output->target, output->path))
        return false;
    for (size_t end = strlen(output->target); end > 1 && output->target[end - 1] == '/';)
        output->target[--end] = 0;
    return true;
}

static bool make_staging(struct output *output)
{
    const char *name = path_name(output->target);
    sigset_t before = block_signals();
    bool made = path_format(staging, "%.*s.ranktrace-XXXXXX", (int)(name - output->target),
                            output->target) &&
                mkdtemp(staging);
    if (!made)
        staging[0] = 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return made && path_format(output->temporary, "%s/%s", staging, name);
}

static bool swap_ending(char swapped[PATH_MAX], const char *path, const char *from, const char *to)
{
    size_t stem = strlen(path) - (text_ends_with(path, from) ? strlen(from) : 0);
    return path_format(swapped, "%.*s%s", (int)stem, path, to);
}

/* Runs `step` on each companion as on an output of its own, until one fails. */
static bool for_companions(const struct output *output,
                           bool (*step)(const struct output *, struct error *),
                           struct error *error)
{
    for (const char *const *ending = output->companions; ending && *ending; ending++) {
        char path[PATH_MAX];
        struct output companion = {.path = path, .force = output->force, .input = output->input};
        if (!swap_ending(path, output->path, output->ending, *ending) ||
            !swap_ending(companion.target, output->target, output->ending, *ending) ||
            !swap_ending(companion.temporary, output->temporary, output->ending, *ending))
            return FAIL_SYSTEM(error, "cannot name its %s file", *ending);
        if (!step(&companion, error))
            return FAIL_BECAUSE(error, "it needs %s too", path);
    }
    return true;
}

bool output_begin(struct output *output, struct error *error)
{
    if (!resolve_target(output))
        return FAIL_SYSTEM(error, "cannot write %s", output->path);
    if (!may_replace(output, error) || !for_companions(output, may_replace, error))
        return FAIL_BECAUSE(error, "cannot write %s", output->path);
    discard_at_any_end();
    return make_staging(output) || FAIL_SYSTEM(error, "cannot write %s", output->path);
}

bool output_check(struct output *output, struct error *error)
{
    bool possible = output_begin(output, error);
    output_discard();
    return possible;
}

/* Only a file or an empty folder can be renamed over. Anything else is first moved aside. */
static bool move_into_place(const struct output *output)
{
    char aside[PATH_MAX];
    if (rename(output->temporary, output->target) == 0)
        return true;
    if (!output->force || (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR) ||
        !path_format(aside, "%s~", output->temporary) || rename(output->target, aside) != 0)
        return false;
    if (rename(output->temporary, output->target) == 0)
        return true;
    int cause = errno;
    if (rename(aside, output->target) != 0)
        staging[0] = 0; /* it now holds the only copy of the old output */
    errno = cause;
    return false;
}

static bool move_if_written(const struct output *output, struct error *error)
{
    return access(output->temporary, F_OK) != 0 || move_into_place(output) ||
           FAIL_SYSTEM(error, "cannot move it into place");
}

bool output_commit(struct output *output, struct error *error)
{
    sigset_t before = block_signals();
    /* Something may have appeared there in the meantime. */
    bool moved = may_replace(output, error) && for_companions(output, may_replace, error) &&
                 for_companions(output, move_if_written, error) &&
                 (move_into_place(output) || FAIL_SYSTEM(error, "cannot move it into place"));
    output_discard();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return moved || FAIL_BECAUSE(error, "cannot write %s", output->path);
}

void output_explain(const struct output *output, struct error *error)
{
    const struct error cause = *error;
    const char *name = strstr(cause.message, output->temporary);
    if (name)
        error_set(error, "%.*s%s%s", (int)(name - cause.message), cause.message, output->path,
                  name + strlen(output->temporary));
    else
        error_prefix(error, "cannot write %s", output->path);
}

bool output_save(struct output *output, const struct buffer *contents, struct error *error)
{
    if (contents->failed)
        memory_exhausted(contents->size, 1);
    if (!output_begin(output, error))
        return false;
    int file = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool written = file >= 0 && file_write_at(file, contents->data, contents->size, 0);
    written &= file >= 0 && close(file) == 0;
    bool saved = written ? output_commit(output, error)
                         : FAIL_SYSTEM(error, "cannot write %s", output->path);
    output_discard();
    return saved;
}
