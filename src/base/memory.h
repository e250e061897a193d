/* Allocation that does not return on failure, for everything but the preloaded library, which must
 * outlive a failure and uses malloc. Check sizes that a file claims before asking for them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

/* Sets what is called when memory runs out. It must not return; the default aborts. */
void memory_on_exhaustion(void (*handler)(size_t bytes));

/* Calls it, for `count` items that could not be had. */
_Noreturn void memory_exhausted(size_t count, size_t size);

/* The most that this process can have: the machine's memory, or less under `ulimit -v` or -d. */
uint64_t memory_limit(void);

/* `count` zeroed items; release with free(). */
void *memory_new(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/* `count` ids that are all NONE (base/map.h); release with free(). */
uint32_t *memory_new_ids(size_t count) __attribute__((returns_nonnull, malloc));

/* Like realloc: added items are not zeroed. */
void *memory_resize(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Like buffer_reserve (base/bytes.h). */
struct buffer;
void *buffer_must_reserve(struct buffer *buffer, size_t size) __attribute__((returns_nonnull));

/* A formatted string; release with free(). */
char *memory_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

#define NEW(type, count) ((type *)memory_new((count), sizeof(type)))

/* A growable array. All zero is empty; release `items` with free(). */
#define ARRAY(type)                                                                               \
    struct {                                                                                      \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                             \
        size_t count;                                                                             \
        size_t capacity;                                                                          \
    }

/* Returns `items` with room for one more than `count`. */
static inline void *memory_make_room(void *items, size_t count, size_t *capacity, size_t size)
{
    if (LIKELY(count < *capacity && items))
        return items;
    *capacity = count < 4 ? 4 : 2 * count;
    return memory_resize(items, *capacity, size);
}

/* Appends a value, which must not point into the array. */
#define ARRAY_PUSH(array, ...)                                                                    \
    do {                                                                                          \
        (array).items = memory_make_room((array).items, (array).count, &(array).capacity,         \
                                         sizeof *(array).items);                                  \
        (array).items[(array).count] = (__VA_ARGS__);                                             \
        (array).count++;                                                                          \
    } while (0)

/* qsort that accepts an empty array's null pointer. */
void memory_sort(void *items, size_t count, size_t size, int (*order)(const void *, const void *));

#define ARRAY_SORT(array, order)                                                                  \
    memory_sort((array).items, (array).count, sizeof *(array).items, order)
