/* The executable and the shared libraries of this process. */
#pragma once

#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>

#include "record/span.h"

enum {
    BUILD_ID_DIGITS = 128
};

struct module {
    uintptr_t bias; /* an address, less this, is the address in the file's own symbols */
    char path[PATH_MAX];
    char build_id[BUILD_ID_DIGITS + 1]; /* hexadecimal, or "" */
};

void module_describe(const struct dl_phdr_info *info, struct module *module);

/* The loaded segment of this module that holds the address; empty if there is none. */
struct span module_span_at(const struct dl_phdr_info *info, uintptr_t address);

/* The first with this type, or NULL. */
const ElfW(Phdr) * module_segment(const struct dl_phdr_info *info, uint32_t type);

/* False if the address is in no module, as with generated code. */
bool module_find(uintptr_t address, struct module *module);

/* The same, for just the loaded segment that holds the address. */
bool module_find_span(uintptr_t address, struct span *span);
