#include "formats/otf2_files.h"

#include <string.h>

#include "base/file.h"
#include "formats/probe.h"

static bool is_anchor(const char *path)
{
    /* A chunk's mark and a byte-order mark come first. */
    const uint8_t chunk_mark = 3;
    static const char magic[] = "OTF2";
    uint8_t head[2 + sizeof magic];
    return probe_head(path, head, sizeof head) == sizeof head && head[0] == chunk_mark &&
           memcmp(head + 2, magic, sizeof magic) == 0;
}

static bool is_definitions(const char *path)
{
    return text_ends_with(path, ".def") && probe_is_file(path);
}

bool otf2_recognises(const char *path)
{
    char found[PATH_MAX];
    return is_anchor(path) || probe_folder(path, is_anchor, found) > 0;
}

static void cut_suffix(char *path)
{
    char *dot = strrchr(path, '.');
    if (dot && dot > path_name(path))
        *dot = 0;
}

/* An anchor that was renamed on its own belongs to the only definitions beside it. */
static bool find_stem(struct otf2_files *files, struct error *error)
{
    char definitions[PATH_MAX];
    memcpy(files->stem, files->anchor, PATH_MAX);
    cut_suffix(files->stem);
    if (path_format(definitions, "%s.def", files->stem) && probe_is_file(definitions))
        return true;
    char folder[PATH_MAX];
    int length = (int)(path_name(files->anchor) - files->anchor);
    if (!path_format(folder, "%.*s.", length, files->anchor) ||
        probe_folder(folder, is_definitions, files->stem) != 1)
        return FAIL(error,
                    "its definitions, %s, are missing; an OTF2 archive is the anchor, that "
                    "file and a folder of events, so copy all three",
                    definitions);
    cut_suffix(files->stem);
    return true;
}

bool otf2_find_files(const char *path, struct otf2_files *files, struct error *error)
{
    *files = (struct otf2_files){0};
    return probe_find(path, is_anchor, "OTF2 archives", files->anchor, error) &&
           (is_anchor(files->anchor) || FAIL(error, "it has no OTF2 anchor file")) &&
           find_stem(files, error);
}
