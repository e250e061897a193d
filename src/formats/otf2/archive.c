#include "formats/otf2/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/temporary.h"

enum {
    LITTLE_ENDIAN_MARK = 0x42,
    EMPTY_FILE_BYTES = 20 /* a chunk's header and the closing bytes */
};

static const char *const alias_suffixes[] = {".otf2", ".def", ""};
static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};

static const char *complaint(void)
{
    return otf2_complaint() ? otf2_complaint() : "a record makes no sense";
}

/* The library reads on past the end of a file that was cut short, or never stops. */
static bool check_whole(struct archive *archive, const char *path, struct error *error)
{
    static const uint8_t closing[] = {2, 1};
    struct stat status;
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? FAIL(error, "%s is missing", path)
                               : FAIL_SYSTEM(error, "cannot open %s", path);
    uint8_t tail[sizeof closing];
    bool whole = fstat(file, &status) == 0 && status.st_size >= EMPTY_FILE_BYTES &&
                 file_read_at(file, tail, sizeof tail, (uint64_t)status.st_size - sizeof tail) ==
                     sizeof tail &&
                 memcmp(tail, closing, sizeof closing) == 0;
    close(file);
    archive->stored_bytes += whole ? (uint64_t)status.st_size : 0;
    return whole || FAIL(error, "%s is cut short", path);
}

/* The library takes minutes over an anchor that claims billions of properties. Their number
 * follows the fixed fields and three strings. */
static bool is_sane_anchor(const char *path)
{
    enum {
        VERSION_AT = 7, /* version 1 has no properties */
        FIXED_BYTES = 46,
        STRINGS = 3
    };
    struct buffer anchor = {0};
    bool sane = file_load(path, OTF2_CHUNK_SIZE_MAX, &anchor) && anchor.size > FIXED_BYTES;
    struct scanner scanner = scanner_over(anchor.data, anchor.size);
    scanner_take(&scanner, FIXED_BYTES);
    for (int i = 0; i < STRINGS; i++)
        scanner_string(&scanner);
    const uint8_t *count = scanner_take(&scanner, sizeof(uint32_t));
    if (sane && anchor.data[VERSION_AT] > 1) {
        bool little_endian = anchor.data[1] == LITTLE_ENDIAN_MARK;
        sane = count && (little_endian ? !count[3] && !count[2] : !count[0] && !count[1]);
    }
    buffer_free(&anchor);
    return sane;
}

/* The library derives every name from an anchor that ends in .otf2, so any other is opened through
 * links. Signals wait until those are gone. */
static bool make_alias(struct archive *archive, char anchor[PATH_MAX])
{
    sigset_t blocked;
    sigemptyset(&blocked);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&blocked, ending_signals[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &archive->signals);
    if (!path_format(archive->alias, "%s/ranktrace-XXXXXX", temporary_folder()) ||
        !mkdtemp(archive->alias))
        return false;
    for (size_t i = COUNT_OF(alias_suffixes); i-- > 0;) {
        char real[PATH_MAX];
        char target[PATH_MAX];
        if (!path_format(real, "%s%s", i ? archive->files.stem : archive->files.anchor,
                         i ? alias_suffixes[i] : "") ||
            !path_absolute(target, real) ||
            !path_format(anchor, "%s/traces%s", archive->alias, alias_suffixes[i]) ||
            symlink(target, anchor) != 0)
            return false;
    }
    return true;
}

static void remove_alias(struct archive *archive)
{
    for (size_t i = 0; i < COUNT_OF(alias_suffixes); i++) {
        char link[PATH_MAX];
        if (path_format(link, "%s/traces%s", archive->alias, alias_suffixes[i]))
            unlink(link);
    }
    rmdir(archive->alias);
    archive->alias[0] = 0;
    pthread_sigmask(SIG_SETMASK, &archive->signals, NULL);
}

static void heed_signals(struct archive *archive)
{
    sigset_t pending;
    for (size_t i = 0; archive->alias[0] && i < COUNT_OF(ending_signals); i++)
        if (sigpending(&pending) == 0 && sigismember(&pending, ending_signals[i]) &&
            !sigismember(&archive->signals, ending_signals[i])) {
            struct sigaction action;
            if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
                remove_alias(archive);
        }
}

bool archive_open(struct archive *archive, const char *path, struct error *error)
{
    *archive = (struct archive){0};
    char anchor[PATH_MAX];
    if (!otf2_find_files(path, &archive->files, error))
        return false;
    if (!is_sane_anchor(archive->files.anchor))
        return FAIL(error, "its anchor file, %s, is damaged", archive->files.anchor);
    if (!path_format(anchor, "%s.otf2", archive->files.stem) ||
        (strcmp(anchor, archive->files.anchor) != 0 && !make_alias(archive, anchor)))
        return FAIL_SYSTEM(error, "cannot link to its files from a temporary folder");
    otf2_listen();
    archive->library = OTF2_Reader_Open(anchor);
    OTF2_FileSubstrate substrate;
    if (!archive->library || OTF2_Reader_SetSerialCollectiveCallbacks(archive->library) ||
        OTF2_Reader_GetFileSubstrate(archive->library, &substrate))
        return FAIL(error,
                    "its anchor file is damaged, or needs more than this build's OTF2 library "
                    "(version " OTF2_VERSION "): %s",
                    complaint());
    archive->plain_files = substrate == OTF2_SUBSTRATE_POSIX;
    return true;
}

static bool location_path(const struct archive *archive, const struct entry *location,
                          const char *suffix, char path[PATH_MAX])
{
    return path_format(path, "%s/%" PRIu64 "%s", archive->files.stem, location->id, suffix);
}

/* -1 if there is no such file. */
static off_t location_size(const struct archive *archive, const struct entry *location,
                           const char *suffix)
{
    char path[PATH_MAX];
    struct stat status;
    return location_path(archive, location, suffix, path) && stat(path, &status) == 0
               ? status.st_size
               : -1;
}

bool archive_read_catalog(struct archive *archive, struct catalog *catalog, struct arena *texts,
                          struct error *error)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s.def", archive->files.stem) || !check_whole(archive, path, error))
        return FAIL_BECAUSE(error, "no event can be understood without its definitions");
    if (!catalog_read(catalog, archive->library, texts))
        return FAIL(error, "its definitions, %s, are damaged: %s", path, complaint());
    if (!catalog->ticks_per_second || !catalog->tables[ENTRY_LOCATION].count)
        return FAIL(error, "its definitions, %s, name no %s", path,
                    catalog->ticks_per_second ? "location" : "clock");
    CATALOG_EACH (location, catalog, ENTRY_LOCATION) {
        OTF2_Reader_SelectLocation(archive->library, location->id);
        archive->needs_local_part = archive->needs_local_part ||
                                    location_size(archive, location, ".def") > EMPTY_FILE_BYTES;
    }
    OTF2_Reader_OpenDefFiles(archive->library);
    return !OTF2_Reader_OpenEvtFiles(archive->library) ||
           FAIL(error, "cannot open its events: %s", complaint());
}

bool archive_flag(const struct archive *archive, const char *name, bool *value)
{
    return !OTF2_Reader_GetBoolProperty(archive->library, name, value);
}

/* The library keeps the mappings and clock offsets, and applies them to the events. */
static bool read_local_part(struct archive *archive, const struct entry *location,
                            struct error *error)
{
    char path[PATH_MAX];
    if (archive->plain_files && !archive->needs_local_part)
        return true;
    if (!location_path(archive, location, ".def", path) ||
        (archive->plain_files && !check_whole(archive, path, error)))
        return false;
    OTF2_DefReader *reader = OTF2_Reader_GetDefReader(archive->library, location->id);
    uint64_t count;
    bool read = reader && !OTF2_Reader_ReadAllLocalDefinitions(archive->library, reader, &count);
    if (reader)
        OTF2_Reader_CloseDefReader(archive->library, reader);
    return read || (!reader && !archive->plain_files) ||
           FAIL(error, "%s is damaged: %s", path, complaint());
}

bool archive_read_location(struct archive *archive, const struct entry *location,
                           const OTF2_EvtReaderCallbacks *callbacks, void *data,
                           struct error *error)
{
    heed_signals(archive);
    otf2_listen();
    char path[PATH_MAX];
    if (!location_path(archive, location, ".evt", path))
        return FAIL_SYSTEM(error, "cannot open %s", archive->files.stem);
    off_t size = location_size(archive, location, ".evt");
    if (archive->plain_files && !location->number && size <= EMPTY_FILE_BYTES)
        return true;
    if ((archive->plain_files && !check_whole(archive, path, error)) ||
        !read_local_part(archive, location, error))
        return false;
    OTF2_EvtReader *reader = OTF2_Reader_GetEvtReader(archive->library, location->id);
    /* No file has more records than bytes. */
    uint64_t most = archive->plain_files ? (uint64_t)size : UINT64_MAX;
    uint64_t count = 0;
    bool read =
        reader && !OTF2_Reader_RegisterEvtCallbacks(archive->library, reader, callbacks, data) &&
        !OTF2_Reader_ReadLocalEvents(archive->library, reader, most, &count) && count < most;
    if (reader)
        OTF2_Reader_CloseEvtReader(archive->library, reader);
    if (!read)
        return FAIL(error, "%s is damaged near record %" PRIu64 ": %s", path, count, complaint());
    return count >= location->number || location->number == OTF2_UNDEFINED_UINT64 ||
           FAIL(error, "%s is damaged: it yields %" PRIu64 " of its %" PRIu64 " records", path,
                count, location->number);
}

void archive_close(struct archive *archive)
{
    if (archive->library)
        OTF2_Reader_Close(archive->library);
    if (archive->alias[0])
        remove_alias(archive);
}
