#include "view/fingerprint.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "base/file.h"
#include "formats/otf2_files.h"

enum {
    MOST_DEPTH = 3
};

/* A sum, so that the order of a listing is of no account. `seed` stands for the name. */
static uint64_t hash_tree(const char *path, uint64_t seed, unsigned depth)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode)) {
        int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
        return XXH3_64bits_withSeed(facts, sizeof facts, seed);
    }
    uint64_t sum = 0;
    DIR *listing = depth < MOST_DEPTH ? opendir(path) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name;
        char inner[PATH_MAX];
        if (name[0] != '.' && !text_ends_with(name, INDEX_ENDING) &&
            path_format(inner, "%s/%s", path, name))
            sum += hash_tree(inner, XXH3_64bits_withSeed(name, strlen(name), seed), depth + 1);
    }
    if (listing)
        closedir(listing);
    return sum;
}

static uint64_t hash_companion(const char *stem, size_t length, const char *ending)
{
    char path[PATH_MAX];
    return path_format(path, "%.*s%s", (int)length, stem, ending)
               ? hash_tree(path, XXH3_64bits(ending, strlen(ending)), 0)
               : 0;
}

uint64_t input_fingerprint(const char *path, const char *maker)
{
    uint64_t sum = XXH3_64bits(maker, strlen(maker));
    struct otf2_files files;
    struct error not_otf2;
    if (otf2_recognises(path) && otf2_find_files(path, &files, &not_otf2))
        return sum + hash_tree(files.anchor, 0, 0) +
               hash_companion(files.stem, strlen(files.stem), ".def") +
               hash_companion(files.stem, strlen(files.stem), "");
    /* A Paraver trace has its names in two files beside it. */
    const char *name = path_name(path);
    for (const char *dot = name; (dot = strchr(dot + !!dot[0], '.'));)
        sum += hash_companion(path, (size_t)(dot - path), ".pcf") +
               hash_companion(path, (size_t)(dot - path), ".row");
    return sum + hash_tree(path, 0, 0);
}
