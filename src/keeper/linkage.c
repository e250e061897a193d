#include "keeper/linkage.h"

#include <string.h>

#include "keeper/binary.h"
#include "keeper/launch.h"

enum linkage {
    LINKAGE_UNKNOWN, /* no executable, or one that does not mention MPI */
    LINKAGE_SHARED_MPI,
    LINKAGE_STATIC_MPI,
    LINKAGE_STATIC /* it loads no library at all */
};

static bool has_interpreter(Elf *elf)
{
    GElf_Phdr part;
    for (int i = 0; gelf_getphdr(elf, i, &part); i++)
        if (part.p_type == PT_INTERP)
            return true;
    return false;
}

static bool defines_mpi(const char *name, const GElf_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol->st_info) == STT_FUNC &&
           (strcmp(name, "MPI_Init") == 0 || strcmp(name, "MPI_Init_thread") == 0);
}

/* Fortran's names are in lower case, and have a suffix. */
static bool needs_mpi(const char *name, const GElf_Sym *symbol)
{
    return symbol->st_shndx == SHN_UNDEF &&
           strncasecmp(name + (name[0] == 'P'), "MPI_Init", strlen("MPI_Init")) == 0;
}

static enum linkage linkage_of(const char *path)
{
    struct binary binary;
    if (!binary_open(&binary, path))
        return LINKAGE_UNKNOWN;
    enum linkage linkage = binary_has_symbol(&binary, defines_mpi) ? LINKAGE_STATIC_MPI
                           : binary_has_symbol(&binary, needs_mpi) ? LINKAGE_SHARED_MPI
                           : has_interpreter(binary.elf)           ? LINKAGE_UNKNOWN
                                                                   : LINKAGE_STATIC;
    binary_close(&binary);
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
                  "static MPI or one of an unknown ABI, or the launcher dropped the environment; "
                  "'ranktrace doctor' tests that");
}
