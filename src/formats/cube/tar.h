/* Makes a file a plain ustar archive, member after member. */
#pragma once

#include "formats/out_file.h"

/* Exactly `size` bytes must be put before the next member begins. */
void tar_begin(struct out_file *tar, const char *name, uint64_t size);

/* Follows the last member. */
void tar_end(struct out_file *tar);
