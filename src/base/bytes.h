/* Writing and reading strings of bytes. Failure is sticky on both sides, so a caller checks once,
 * at the end. Nothing here ends the process, which lets the preloaded library use it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/compiler.h"

/* A varint holds seven bits a byte, lowest first; the top bit says that more follow. */
enum {
    VARINT_MAX_BYTES = 10
};

static ALWAYS_INLINE uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ... */
static ALWAYS_INLINE uint64_t zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static ALWAYS_INLINE int64_t unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

/* A buffer grows as it is written. All zero is an empty buffer. */
struct buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed; /* memory ran out, and something was dropped */
};

/* Room for `size` more bytes, or NULL. The caller adds what it used to `buffer->size`. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t size);

void buffer_put(struct buffer *buffer, const void *data, size_t size);
void buffer_put_varint(struct buffer *buffer, uint64_t value);
void buffer_put_signed(struct buffer *buffer, int64_t value);

/* The text and its terminating zero byte. */
void buffer_put_string(struct buffer *buffer, const char *text);

/* Appends text. A zero byte follows the contents but is not counted in `size`. */
void buffer_print(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* What buffer_print wrote; "" for an empty buffer. */
const char *buffer_text(const struct buffer *buffer);

void buffer_free(struct buffer *buffer);

/* A scanner reads bytes that it does not own. Past the end it yields zeros and empty strings. */
struct scanner {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline struct scanner scanner_over(const void *data, size_t size)
{
    const uint8_t *start = data ? data : (const void *)"";
    return (struct scanner){start, start + (data ? size : 0), false};
}

static inline size_t scanner_left(const struct scanner *scanner)
{
    return (size_t)(scanner->end - scanner->at);
}

uint64_t scanner_long_varint(struct scanner *scanner);

static ALWAYS_INLINE uint64_t scanner_varint(struct scanner *scanner)
{
    if (LIKELY(scanner->at < scanner->end && *scanner->at < 0x80))
        return *scanner->at++;
    return scanner_long_varint(scanner);
}

static ALWAYS_INLINE int64_t scanner_signed(struct scanner *scanner)
{
    return unzigzag(scanner_varint(scanner));
}

/* The next `size` bytes, or NULL. */
const uint8_t *scanner_take(struct scanner *scanner, size_t size);

/* A zero-terminated string, in place. */
const char *scanner_string(struct scanner *scanner);
