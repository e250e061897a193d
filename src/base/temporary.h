/* Where temporary data goes. */
#pragma once

/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);

/* A new file in `folder` that has no name, and so is gone however the process ends; or -1, with
 * errno set. */
int temporary_open(const char *folder);
