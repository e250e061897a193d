#include "keeper/launch.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/memory.h"
#include "store/settings.h"

bool installation_find(struct installation *installation, struct error *error)
{
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", installation->tool) ||
        !path_format(prefix, "%s", installation->tool))
        return FAIL_SYSTEM(error, "cannot find where ranktrace is installed");
    for (int level = 0; level < 2 && strrchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = 0;
    if (strchr(prefix, ':'))
        return FAIL(error,
                    "the loader cannot preload the recorder from %s, as it ends a path at "
                    "a colon; move ranktrace to a folder without one",
                    prefix);
    if (path_format(installation->library, "%s/lib/ranktrace/" RECORDER_LIBRARY, prefix) &&
        access(installation->library, R_OK) == 0)
        return true;
    return FAIL(
        error, "the recorder %s is missing; ranktrace must be built where an MPI's mpicc is found",
        installation->library);
}

bool launch_is_launcher(const char *program)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun", "prun",
                                            "srun",   "aprun",   "jsrun",   "ibrun",   "flux"};
    const char *name = path_name(program);
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        size_t length = strlen(launchers[i]);
        if (strncmp(name, launchers[i], length) == 0 && !isalnum((unsigned char)name[length]))
            return true;
    }
    return false;
}

static bool is_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EACCES;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static bool search_folders(const char *folders, const char *name, char path[PATH_MAX])
{
    for (const char *at = folders; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
        int length = (int)strcspn(at, ":");
        if (path_format(path, "%.*s/%s", MAX(length, 1), length ? at : ".", name) &&
            is_program(path))
            return true;
    }
    return false;
}

bool launch_find_program(const char *name, char path[PATH_MAX], struct error *error)
{
    if (strchr(name, '/'))
        return (path_format(path, "%s", name) && is_program(path)) ||
               FAIL_SYSTEM(error, "cannot run %s", name);
    const char *folders = getenv("PATH");
    if (search_folders(folders ? folders : "/bin:/usr/bin", name, path))
        return true;
    return is_program(name)
               ? FAIL(error, "cannot run %s: it is not in PATH; write ./%s", name, name)
               : FAIL(error, "cannot run %s: there is no such program in PATH", name);
}

static bool is_listed(const char *list, const char *value, char separator)
{
    for (const char *at = list; (at = strstr(at, value)); at++) {
        char after = at[strlen(value)];
        if ((at == list || at[-1] == separator) && (!after || after == separator))
            return true;
    }
    return false;
}

/* Puts a value before what a variable holds, unless it is there already. */
static void prepend(const char *variable, const char *value, char separator)
{
    const char *old = environment_value(variable);
    if (old && is_listed(old, value, separator))
        return;
    char *joined =
        old ? memory_format("%s%c%s", value, separator, old) : memory_format("%s", value);
    setenv(variable, joined, true);
    free(joined);
}

static void offer_python_package(const struct installation *installation)
{
    const char *library = installation->library;
    char *folder = memory_format("%.*spython", (int)(path_name(library) - library), library);
    if (access(folder, X_OK) == 0)
        prepend("PYTHONPATH", folder, ':');
    free(folder);
}

/* The first that the loader finds here, or NULL. All of them have GCC's entry points. */
static const char *find_libomp(void)
{
    static const char *const names[] = {"libomp.so.5", "libomp.so", "libiomp5.so"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (dlopen(names[i], RTLD_LAZY | RTLD_LOCAL))
            return names[i];
    return NULL;
}

bool launch_check_libomp(struct error *error)
{
#ifdef RECORDS_OPENMP
    return find_libomp() ||
           FAIL(error, "--libomp: the loader finds no libomp.so; install it (Debian: libomp-dev), "
                       "or add its folder to LD_LIBRARY_PATH");
#else
    return FAIL(error, "--libomp: this ranktrace was built without omp-tools.h (Debian: "
                       "libomp-dev), and records no OpenMP");
#endif
}

static void preload_libomp(const char *trace)
{
    struct settings *settings = NEW(struct settings, 1);
    struct error ignored;
    const char *name =
        settings_load(trace, settings, &ignored) && settings->libomp ? find_libomp() : NULL;
    if (name)
        prepend("LD_PRELOAD", name, ':');
    free(settings);
}

void launch_preload(const struct installation *installation, const char *trace)
{
    preload_libomp(trace);
    const char *library = installation->library;
    /* LD_PRELOAD ends a path at a blank, and LD_LIBRARY_PATH does not. */
    if (strchr(library, ' ')) {
        char *folder = memory_format("%.*s", (int)(path_name(library) - library - 1), library);
        prepend("LD_LIBRARY_PATH", folder, ':');
        free(folder);
        library = RECORDER_LIBRARY;
    }
    prepend("LD_PRELOAD", library, ':');
    /* A program built with AddressSanitizer would refuse to start after a preloaded library. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0", ':');
    setenv(TRACE_VARIABLE, trace, true);
    offer_python_package(installation);
}

void launch_arrange_agent(const struct installation *installation, const char *trace)
{
    /* The agent's words are split at blanks, and pass through a remote shell. */
    static const char plain[] = "/._-+";
    for (const char *letter = installation->tool; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr(plain, *letter))
            return;
    struct buffer agent = {0};
    buffer_print(&agent, "%s rank ", installation->tool);
    for (const unsigned char *letter = (const void *)trace; *letter; letter++)
        buffer_print(&agent, isalnum(*letter) || strchr(plain, *letter) ? "%c" : "%%%02x",
                     *letter);
    prepend("OMPI_MCA_orte_fork_agent", buffer_text(&agent), ' ');
    prepend("PRTE_MCA_odls_base_exec_agent", buffer_text(&agent), ' ');
    buffer_free(&agent);
}

void launch_as_agent(const char *word, char **command, struct error *error)
{
    struct buffer trace = {0};
    for (; *word; word++) {
        bool escaped =
            word[0] == '%' && isxdigit((unsigned char)word[1]) && isxdigit((unsigned char)word[2]);
        buffer_print(&trace, "%c",
                     escaped ? (int)strtol((char[]){word[1], word[2], 0}, NULL, 16) : *word);
        word += escaped ? 2 : 0;
    }
    /* Without the recorder the job still runs. */
    struct installation installation;
    if (installation_find(&installation, error))
        launch_preload(&installation, buffer_text(&trace));
    buffer_free(&trace);
    /* mpirun also looks in the folders of --path, and in the working directory. */
    char path[PATH_MAX];
    bool bare = !strchr(command[0], '/');
    if ((bare && search_folders(getenv("OMPI_exec_path"), command[0], path)) ||
        launch_find_program(command[0], path, error) ||
        (bare && search_folders(".", command[0], path))) {
        execvp(path, command);
        error_set_system(error, "cannot run %s", command[0]);
    }
}
