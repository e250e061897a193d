/* How a program is linked with MPI, which decides whether it can be recorded. */
#pragma once

#include "base/bytes.h"

/* Whether a word of the command is a program that cannot be recorded; appends why. */
bool linkage_explain_static(char *const *command, struct buffer *text);

/* Appends the likely reason why nothing of the command was recorded, and what to do. */
void linkage_explain_empty(char *const *command, struct buffer *text);
