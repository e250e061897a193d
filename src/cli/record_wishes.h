/* The variables with which job scripts steer Score-P and Intel Trace Collector. docs/scorep.md and
 * docs/recording.md say what they mean here. */
#pragma once

#include "base/error.h"

/* Each text is NULL if its variable is unset or blank. */
struct wishes {
    const char *filter;
    const char *experiment; /* Score-P's folder, which takes the place of an earlier one */
    const char *name;
    const char *folder;
    const char *stop_file;
    const char *spool;
    const char *unknown_format;
    bool single_file;
    bool profile_only;
    bool nothing; /* neither a trace nor a profile */
};

MUST_CHECK bool wishes_read(struct wishes *wishes, struct error *error);
