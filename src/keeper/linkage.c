#include "keeper/linkage.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "keeper/launch.h"

static bool has_interpreter(Elf *elf)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_INTERP)
            return true;
    return false;
}

static enum linkage linkage_in_symbols(Elf *elf)
{
    enum linkage linkage = LINKAGE_UNKNOWN;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB))
            continue;
        GElf_Sym symbol;
        Elf_Data *data = elf_getdata(section, NULL);
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (!name || strncasecmp(name + (name[0] == 'P'), "MPI_Init", strlen("MPI_Init")) != 0)
                continue;
            if (symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
                (!strcmp(name, "MPI_Init") || !strcmp(name, "MPI_Init_thread")))
                return LINKAGE_STATIC_MPI;
            if (symbol.st_shndx == SHN_UNDEF)
                linkage = LINKAGE_SHARED_MPI;
        }
    }
    return linkage;
}

enum linkage linkage_of(const char *path)
{
    elf_version(EV_CURRENT);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = file < 0 ? NULL : elf_begin(file, ELF_C_READ_MMAP, NULL);
    enum linkage linkage = LINKAGE_UNKNOWN;
    if (elf && elf_kind(elf) == ELF_K_ELF) {
        linkage = linkage_in_symbols(elf);
        if (linkage == LINKAGE_UNKNOWN && !has_interpreter(elf))
            linkage = LINKAGE_STATIC;
    }
    elf_end(elf);
    if (file >= 0)
        close(file);
    return linkage;
}

static const char *find_word(char *const *command, enum linkage wanted)
{
    char path[PATH_MAX];
    struct error ignored;
    for (; *command; command++)
        if (!launch_is_launcher(*command) && launch_find_program(*command, path, &ignored) &&
            linkage_of(path) == wanted)
            return *command;
    return NULL;
}

bool linkage_explain_static(char *const *command, struct buffer *text)
{
    const char *with_mpi = find_word(command, LINKAGE_STATIC_MPI);
    const char *program = with_mpi ? with_mpi : find_word(command, LINKAGE_STATIC);
    if (program)
        buffer_print(
            text, "%s %s, so its calls cannot be intercepted; link it with the shared MPI library",
            program,
            with_mpi ? "has a static MPI, or another MPI tool, linked in"
                     : "is linked statically");
    return program;
}

void linkage_explain_empty(char *const *command, struct buffer *text)
{
    if (linkage_explain_static(command, text))
        return;
    const char *program = find_word(command, LINKAGE_SHARED_MPI);
    if (program)
        buffer_print(
            text,
            "%s uses MPI, but no rank reached the recorder. Unless a line above gives the cause "
            "(an unknown ABI, an early failure), the launcher dropped the environment "
            "(LD_PRELOAD and RANKTRACE_TRACE); put ranktrace inside it: "
            "LAUNCHER ranktrace record -o TRACE -- PROGRAM",
            program);
    else
        buffer_print(
            text, "no process called MPI, or ran a region or task. If one uses MPI, it has a "
                  "static MPI or one of an unknown "
                  "ABI, or the launcher dropped the environment; 'ranktrace doctor' tests that");
}
