/* The executable and the shared libraries of this process. */
#pragma once

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    BUILD_ID_DIGITS = 128
};

struct module {
    uintptr_t bias; /* an address, less this, is the address in the file's own symbols */
    char path[PATH_MAX];
    char build_id[BUILD_ID_DIGITS + 1]; /* hexadecimal, or "" */
};

void module_describe(const struct dl_phdr_info *info, struct module *module);

/* False if the address is in no module, as with generated code. */
bool module_find(uintptr_t address, struct module *module);

struct module_span {
    uintptr_t start;
    uintptr_t end;
};

/* The same, for just the loaded segment that holds the address. */
bool module_find_span(uintptr_t address, struct module_span *span);
