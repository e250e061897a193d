/* The variables of the environment. */
#pragma once

#include <stdlib.h>

/* A variable's value, or NULL if it is unset or empty: job scripts clear one with `NAME=`. */
static inline const char *environment_value(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}
