/* The variables with which job scripts steer Score-P. docs/scorep.md says what they mean here. */
#pragma once

#include "base/error.h"

struct scorep_wishes {
    const char *filter;    /* or NULL */
    const char *directory; /* or NULL */
    bool profile_only;
    bool nothing; /* neither a trace nor a profile */
};

MUST_CHECK bool scorep_wishes_read(struct scorep_wishes *wishes, struct error *error);
