#include "base/bytes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint8_t *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (buffer->data && size <= buffer->capacity - buffer->size)
        return buffer->data + buffer->size;
    uint8_t *data = NULL;
    size_t capacity = MAX(buffer->size + size, buffer->size + buffer->size / 2 + 64);
    if (size < SIZE_MAX / 4)
        data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return NULL;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return data + buffer->size;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = size ? buffer_reserve(buffer, size) : NULL;
    if (!room)
        return;
    memcpy(room, data, size);
    buffer->size += size;
}

void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *room = buffer_reserve(buffer, VARINT_MAX_BYTES);
    if (room)
        buffer->size += (size_t)(varint_put(room, value) - room);
}

void buffer_put_signed(struct buffer *buffer, int64_t value)
{
    buffer_put_varint(buffer, zigzag(value));
}

void buffer_put_string(struct buffer *buffer, const char *text)
{
    buffer_put(buffer, text, strlen(text) + 1);
}

void buffer_print(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    uint8_t *room = length < 0 ? NULL : buffer_reserve(buffer, (size_t)length + 1);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf((char *)room, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->size += (size_t)length;
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->size ? (const char *)buffer->data : "";
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

uint64_t scanner_long_varint(struct scanner *scanner)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && scanner->at < scanner->end; shift += 7) {
        uint8_t byte = *scanner->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    scanner->at = scanner->end;
    scanner->failed = true;
    return 0;
}

const uint8_t *scanner_take(struct scanner *scanner, size_t size)
{
    if (size > scanner_left(scanner)) {
        scanner->at = scanner->end;
        scanner->failed = true;
        return NULL;
    }
    scanner->at += size;
    return scanner->at - size;
}

const char *scanner_string(struct scanner *scanner)
{
    size_t length = strnlen((const char *)scanner->at, scanner_left(scanner));
    const uint8_t *text = scanner_take(scanner, length + 1);
    return text ? (const char *)text : "";
}
