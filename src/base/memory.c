#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bytes.h"

static void (*exhaustion_handler)(size_t bytes);

void memory_on_exhaustion(void (*handler)(size_t bytes))
{
    exhaustion_handler = handler;
}

void memory_exhausted(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    if (exhaustion_handler)
        exhaustion_handler(bytes);
    abort();
}

uint64_t memory_limit(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    uint64_t least = pages > 0 ? (uint64_t)pages * (uint64_t)sysconf(_SC_PAGESIZE) : UINT64_MAX;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0)
        least = MIN(least, limit.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &limit) == 0)
        least = MIN(least, limit.rlim_cur);
    return least;
}

void *memory_new(size_t count, size_t size)
{
    void *items = calloc(count ? count : 1, size ? size : 1);
    if (!items)
        memory_exhausted(count, size);
    return items;
}

uint32_t *memory_new_ids(size_t count)
{
    return memset(NEW(uint32_t, count), 0xff, count * sizeof(uint32_t));
}

void *memory_resize(void *items, size_t count, size_t size)
{
    void *resized = reallocarray(items, count ? count : 1, size ? size : 1);
    if (!resized)
        memory_exhausted(count, size);
    return resized;
}

void *buffer_must_reserve(struct buffer *buffer, size_t size)
{
    void *room = buffer_reserve(buffer, size ? size : 1);
    if (!room)
        memory_exhausted(1, buffer->size + size);
    return room;
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        memory_exhausted(1, 1);
    return text;
}

void memory_sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, size, order);
}
