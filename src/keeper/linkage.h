/* How a program is linked with MPI, which decides whether it can be recorded. */
#pragma once

#include "base/bytes.h"

enum linkage {
    LINKAGE_UNKNOWN, /* no executable, or one that does not mention MPI */
    LINKAGE_SHARED_MPI,
    LINKAGE_STATIC_MPI,
    LINKAGE_STATIC /* it loads no library at all */
};

enum linkage linkage_of(const char *path);

/* Whether a word of the command is a program that cannot be recorded; appends why. */
bool linkage_explain_static(char *const *command, struct buffer *text);

/* Appends the likely reason why nothing of the command was recorded, and what to do. */
void linkage_explain_empty(char *const *command, struct buffer *text);
