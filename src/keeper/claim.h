/* Makes the folder of a new recording. Any number of ranks may do so at once. */
#pragma once

#include "store/settings.h"

enum folder_rule {
    FOLDER_MUST_BE_NEW,
    FOLDER_MAY_REPLACE, /* an earlier trace, and nothing else */
    FOLDER_MOVE_ASIDE,  /* an earlier trace gets its id as a suffix */
    FOLDER_NEXT_FREE    /* adds -2, -3, ... to the name */
};

/* Makes the trace at `path`, which is absolute and may be changed, or joins the one that another
 * rank of the same job step has made. `settings` are completed, or replaced by that rank's. */
MUST_CHECK bool claim_folder(char path[PATH_MAX], enum folder_rule rule, struct settings *settings,
                             struct error *error);
