#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ELLIPSIS " ... "

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* A text that is too long quotes an endless word. It loses its middle, since its start has the
 * place and its end the cause or the way out. */
static void shorten(char *out, size_t room, const char *text)
{
    size_t head = (room - sizeof ELLIPSIS) / 2;
    const char *tail = text + strlen(text) - head;
    while (head && continues_character(text[head]))
        head--;
    while (continues_character(*tail))
        tail++;
    stpcpy(stpcpy(mempcpy(out, text, head), ELLIPSIS), tail);
}

static PRINTF_LIKE(2, 0) void put_text(struct error *error, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *whole;
    int length = vsnprintf(error->message, sizeof error->message, format, arguments);
    if (length >= (int)sizeof error->message && vasprintf(&whole, format, again) == length) {
        shorten(error->message, sizeof error->message, whole);
        free(whole);
    }
    va_end(again);
}

static void append_cause(struct error *error, const char *cause)
{
    struct error context = *error;
    error_set(error, "%s: %s", context.message, cause);
}

void error_set(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_text(error, format, arguments);
    va_end(arguments);
}

void error_set_system(struct error *error, const char *format, ...)
{
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    put_text(error, format, arguments);
    va_end(arguments);
    append_cause(error, strerror(cause));
    errno = cause;
}

void error_prefix(struct error *error, const char *format, ...)
{
    struct error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    put_text(error, format, arguments);
    va_end(arguments);
    append_cause(error, cause.message);
}
