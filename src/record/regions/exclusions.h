/* Which functions and regions the filter leaves out. The recorder's lock must be held. */
#pragma once

#include <stdint.h>

enum verdict {
    VERDICT_KEEP,
    VERDICT_EXCLUDE,
    VERDICT_PENDING /* the keeper has been asked, and will raise the node's `ranges_ready` */
};

/* By the key of record/regions/paths.h. */
enum verdict exclusions_judge(uint64_t key);

/* In a forked child. */
void exclusions_forget(void);
