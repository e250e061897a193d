#include "keeper/bundle.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "keeper/folder.h"
#include "keeper/spool.h"
#include "store/definition.h"
#include "store/ranges.h"

enum {
    COMMON_FILES = 2 /* the settings and the stop file */
};

struct bundle {
    int file;
    uint64_t size;
};

static bool append_file(const char *path, void *context)
{
    struct bundle *bundle = context;
    int from = open(path, O_RDONLY | O_CLOEXEC);
    bundle->size = (bundle->size + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT;
    bool copied = from >= 0 && copy_contents(from, bundle->file, &bundle->size);
    if (from >= 0)
        close(from);
    return copied;
}

static bool write_bundle(const char *path, const struct settings *settings, struct bundle *bundle)
{
    struct buffer run = {0};
    struct packer packer = {0};
    definition_write(&run, DEFINITION(RUN, run, .command = settings->command));
    struct block_header header = {.type = BLOCK_DEFINITIONS, .thread = WHOLE_PROCESS};
    bool written = packer_put_block(&packer, header, run.data, run.size) &&
                   file_write_at(bundle->file, packer.out.data, packer.out.size, 0);
    bundle->size = packer.out.size;
    packer_free(&packer);
    buffer_free(&run);
    return written && folder_each_file(path, DEFS_SUFFIX, append_file, bundle) &&
           folder_each_file(path, DATA_SUFFIX, append_file, bundle) &&
           fdatasync(bundle->file) == 0;
}

bool bundle_trace(const char *path, const struct settings *settings, struct error *error)
{
    if (folder_count(path, LIVE_SUFFIX, NULL) || folder_count(path, TAIL_SUFFIX, NULL) ||
        folder_count(path, KEEPER_SUFFIX, NULL))
        return FAIL(error,
                    "%s stays a folder, as not all its nodes have finished; "
                    "'ranktrace export --format rtrace' makes one file of it",
                    path);
    if (folder_count(path, "", NULL) >
        folder_count(path, DATA_SUFFIX, NULL) + folder_count(path, DEFS_SUFFIX, NULL) +
            folder_count(path, RANGES_SUFFIX, NULL) + COMMON_FILES + (settings->filtered != 0))
        return FAIL(error, "%s stays a folder, as it holds other files too", path);
    char partial[PATH_MAX];
    struct bundle bundle = {-1, 0};
    if (path_format(partial, "%s.single", path))
        bundle.file = open(partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (bundle.file < 0)
        return FAIL_SYSTEM(error, "%s stays a folder: cannot create %s", path, partial);
    bool written = write_bundle(path, settings, &bundle);
    if (close(bundle.file) != 0 || !written) {
        error_set_system(error, "%s stays a folder: cannot write %s", path, partial);
        unlink(partial);
        return false;
    }
    folder_remove(path);
    return rename(partial, path) == 0 || FAIL_SYSTEM(error, "the trace is in %s", partial);
}
