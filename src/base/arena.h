/* An arena hands out memory that is all released at once. All zero is an empty arena. */
#pragma once

#include <stddef.h>

#include "base/compiler.h"

struct arena {
    struct arena_chunk *newest;
    size_t used;
};

/* `count` zeroed items, aligned for any type. */
void *arena_new(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

/* A copy of `size` bytes with a zero byte after it, so that it also serves as a string. */
void *arena_copy(struct arena *arena, const void *data, size_t size);

char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(struct arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_new((arena), (count), sizeof(type)))
