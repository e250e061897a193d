/* Names in a trace are whatever bytes a program had. Output has to be valid UTF-8. */
#pragma once

#include <stddef.h>

#define UTF8_REPLACEMENT "\xef\xbf\xbd"

/* The bytes of the character at `text`, or 0 if they are not valid UTF-8. */
size_t utf8_length(const char *text);

/* A copy in which U+FFFD stands for each invalid byte; release with free(). */
char *utf8_repair(const char *text);
