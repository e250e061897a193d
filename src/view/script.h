/* Joins the modules of web/ into one, by the rules at the end of docs/view-api.md. A browser takes
 * longer to fetch them one by one than to run them. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "view/assets.h"

/* Appends a module that imports nothing and does what `entry` does. */
MUST_CHECK bool script_join(struct buffer *out, const struct asset *entry, struct error *error);
