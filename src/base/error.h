/* The one rule for failure: a function that can fail returns false or NULL and fills the caller's
 * `struct error`. Each caller may put its own context in front, so that the causes chain into one
 * sentence. Only cli/ prints it. */
#pragma once

#include <stdbool.h>

#include "base/compiler.h"

struct error {
    char message[1024];
};

/* Replaces the message. */
void error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Replaces the message with "TEXT: what errno says". */
void error_set_system(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Turns the message into "TEXT: message". */
void error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* The same three as expressions that are false: `return FAIL(error, "...");`. */
#define FAIL(...) (error_set(__VA_ARGS__), false)
#define FAIL_SYSTEM(...) (error_set_system(__VA_ARGS__), false)
#define FAIL_BECAUSE(...) (error_prefix(__VA_ARGS__), false)
