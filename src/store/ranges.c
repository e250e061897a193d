#include "store/ranges.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "store/host.h"

#define LARGEST_FILE (256 * MIB)

/* It takes the place of a first range. */
static const struct range head = {RANGES_MAGIC, 0};

static bool path_of(char path[PATH_MAX], const char *trace, const char *module)
{
    return path_format(path, "%s/%016" PRIx64 RANGES_SUFFIX, trace, text_digest(0, module));
}

bool ranges_exist(const char *trace, const char *module)
{
    char path[PATH_MAX];
    return path_of(path, trace, module) && access(path, F_OK) == 0;
}

bool ranges_save(const char *trace, const char *module, const struct buffer *ranges)
{
    char path[PATH_MAX];
    struct buffer contents = {0};
    buffer_put(&contents, &head, sizeof head);
    if (ranges->size)
        buffer_put(&contents, ranges->data, ranges->size);
    bool saved = !contents.failed && path_of(path, trace, module) && host_publish(path, &contents);
    buffer_free(&contents);
    return saved;
}

bool ranges_load(const char *trace, const char *module, struct buffer *ranges)
{
    char path[PATH_MAX];
    if (!path_of(path, trace, module) || !file_load(path, LARGEST_FILE, ranges) ||
        ranges->size < sizeof head || memcmp(ranges->data, &head, sizeof head) != 0) {
        buffer_free(ranges);
        return false;
    }
    ranges->size -= sizeof head;
    memmove(ranges->data, ranges->data + sizeof head, ranges->size);
    return true;
}

bool ranges_hold(const struct buffer *ranges, uint64_t offset)
{
    const struct range *items = (const void *)ranges->data;
    size_t low = 0;
    for (size_t high = ranges->size / sizeof *items; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (items[middle].start <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low && offset < items[low - 1].end;
}
