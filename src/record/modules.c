#include "record/modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

static void read_build_id(const char *notes, size_t size, size_t alignment, char *text)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        ElfW(Nhdr) note;
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t bits = (name + note.n_namesz + alignment - 1) & ~(alignment - 1);
        at = (bits + note.n_descsz + alignment - 1) & ~(alignment - 1);
        if (bits + note.n_descsz > size || note.n_type != NT_GNU_BUILD_ID || note.n_namesz != 4 ||
            memcmp(notes + name, "GNU", 4) != 0 || 2 * note.n_descsz > BUILD_ID_DIGITS)
            continue;
        for (size_t i = 0; i < note.n_descsz; i++) {
            *text++ = "0123456789abcdef"[(unsigned char)notes[bits + i] >> 4];
            *text++ = "0123456789abcdef"[notes[bits + i] & 15];
        }
        *text = 0;
        return;
    }
}

/* The loader's name for a module may be empty, or relative to a directory that has been left. */
static void ask_kernel_for_path(uintptr_t address, char path[PATH_MAX])
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[PATH_MAX + 128];
    while (maps && fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        char *name = strchr(rest, '/');
        if (!name || address < start || address >= strtoull(rest + 1, NULL, 16))
            continue;
        name[strcspn(name, "\n")] = 0;
        if (text_ends_with(name, " (deleted)"))
            *strrchr(name, ' ') = 0;
        snprintf(path, PATH_MAX, "%.*s", PATH_MAX - 1, name);
        break;
    }
    if (maps)
        fclose(maps);
}

void module_describe(const struct dl_phdr_info *info, struct module *module)
{
    uintptr_t start = 0;
    module->bias = info->dlpi_addr;
    module->build_id[0] = 0;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t address = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && !start)
            start = address;
        if (part->p_type == PT_NOTE) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            read_build_id((const char *)address, part->p_memsz, part->p_align == 8 ? 8 : 4,
                          module->build_id);
    }
    snprintf(module->path, sizeof module->path, "%s", info->dlpi_name);
    if (module->path[0] != '/' && !text_starts_with(module->path, "linux-"))
        ask_kernel_for_path(start, module->path);
}

struct search {
    uintptr_t address;
    struct module *module; /* may be NULL */
    struct span span;
};

const ElfW(Phdr) * module_segment(const struct dl_phdr_info *info, uint32_t type)
{
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == type)
            return &info->dlpi_phdr[i];
    return NULL;
}

struct span module_span_at(const struct dl_phdr_info *info, uintptr_t address)
{
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        uintptr_t start = info->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && address - start < part->p_memsz)
            return (struct span){start, start + part->p_memsz};
    }
    return (struct span){0};
}

static int describe_if_found(struct dl_phdr_info *info, size_t size, void *opaque)
{
    (void)size;
    static struct module latest;
    static unsigned long long unloads;
    struct search *search = opaque;
    search->span = module_span_at(info, search->address);
    if (!search->span.end || !search->module)
        return search->span.end != 0;
    /* The loader's lock is held, and most sites are in the module of the one before. */
    if (!latest.path[0] || latest.bias != info->dlpi_addr || unloads != info->dlpi_subs)
        module_describe(info, &latest);
    unloads = info->dlpi_subs;
    *search->module = latest;
    return 1;
}

bool module_find_span(uintptr_t address, struct span *span)
{
    struct search search = {.address = address};
    bool found = dl_iterate_phdr(describe_if_found, &search);
    *span = search.span;
    return found;
}

bool module_find(uintptr_t address, struct module *module)
{
    return dl_iterate_phdr(describe_if_found,
                           &(struct search){.address = address, .module = module});
}
