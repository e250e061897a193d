/* Locks on single bytes of a file. They belong to the open file, and last while a descriptor or a
 * mapping of it does. On failure errno says why. Nothing here ends the process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* The byte that locked_open takes. Others are the caller's. */
enum {
    LOCK_WHOLE_FILE = 0
};

/* False if another holds it. */
bool lock_try(int file, uint64_t byte);

bool lock_is_held_by_another(int file, uint64_t byte);

/* Opens a file of this user to read and write, waits for LOCK_WHOLE_FILE, and fills `status`. The
 * file was not removed meanwhile. -1 on failure, and after 10 s of waiting. */
int locked_open(const char *path, int flags, mode_t mode, struct stat *status);

/* Releases LOCK_WHOLE_FILE and closes, leaving errno as it is. */
void locked_close(int file);
