#include "base/environment.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

/* A value that had to be cut. It lasts as long as the process, like the environment, which the
 * job must get as it was. */
struct copy {
    const struct copy *older;
    char text[];
};

static const char *keep(const char *value, size_t length)
{
    static _Atomic(const struct copy *) newest;
    struct copy *copy = calloc(1, sizeof *copy + length + 1);
    if (!copy)
        return value;
    copy->older = atomic_exchange(&newest, copy);
    return memcpy(copy->text, value, length);
}

const char *environment_value(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        return NULL;
    value += strspn(value, SPACE);
    size_t length = strlen(value);
    while (length && strchr(SPACE, value[length - 1]))
        length--;
    return !length ? NULL : value[length] ? keep(value, length) : value;
}
