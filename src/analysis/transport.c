#include "analysis/transport.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/transport_module.h"
#include "base/units.h"

/* The first row whose variables are all set applies. A batch script has no step. */
static const struct launcher {
    const char *sign;
    const char *index;
    const char *count;
    const char *family; /* NULL if the launcher does not connect its processes */
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "openmpi"},
    {"PMI_RANK", "PMI_RANK", "PMI_SIZE", "mpich"},
    {"PMIX_RANK", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "openmpi"},
    {"SLURM_STEP_ID", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL},
};

static bool read_link(const char *link, char target[PATH_MAX])
{
    ssize_t length = readlink(link, target, PATH_MAX - 1);
    target[MAX(0, length)] = 0;
    return length > 0;
}

/* A script or a prompt inherits a launcher's variables, but may run this command on one rank only,
 * or several times. Waiting for the other ranks would then hang. */
static bool parent_is_interpreter(void)
{
    static const char *const names[] = {"sh",   "bash", "dash", "zsh",  "ksh",    "csh",
                                        "tcsh", "fish", "make", "perl", "python", "busybox"};
    char link[PATH_MAX];
    char parent[PATH_MAX];
    if (!path_format(link, "/proc/%d/exe", getppid()) || !read_link(link, parent))
        return false;
    const char *name = path_name(parent);
    size_t length = strcspn(name, "0123456789.");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncmp(name, names[i], length) == 0)
            return true;
    return false;
}

static bool read_number(const char *variable, uint64_t *number)
{
    struct error ignored;
    const char *text = getenv(variable);
    return text && units_parse_count(text, 0, INT32_MAX, number, &ignored);
}

static transport_join *load_module(const char *family, struct error *error)
{
    char program[PATH_MAX];
    char path[PATH_MAX];
    if (!family) {
        error_set(error, "srun has not connected its tasks; try srun --mpi=pmi2 or --mpi=pmix");
        return NULL;
    }
    if (!read_link("/proc/self/exe", program) ||
        !path_format(path, "%.*s../lib/ranktrace/transport-%s.so",
                     (int)(path_name(program) - program), program, family)) {
        error_set_system(error, "cannot find the folder of this program");
        return NULL;
    }
    /* Open MPI's own plug-ins need its symbols. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    void *join = module ? dlsym(module, TRANSPORT_JOIN_SYMBOL) : NULL;
    if (!join)
        error_set(error, "cannot load the module for %s: %s; build ranktrace with that MPI",
                  family, dlerror());
    return (transport_join *)join;
}

enum launch transport_open(struct transport **transport, struct error *error)
{
    const struct launcher *launcher = launchers;
    uint64_t index = 0;
    uint64_t count = 0;
    *transport = NULL;
    while (!getenv(launcher->sign) || !read_number(launcher->index, &index) ||
           !read_number(launcher->count, &count))
        if (++launcher == launchers + COUNT_OF(launchers))
            return LAUNCH_ALONE;
    if (count < 2 || parent_is_interpreter())
        return LAUNCH_ALONE;
    transport_join *join = load_module(launcher->family, error);
    if (join) {
        *transport = NEW(struct transport, 1);
        join(*transport, buffer_must_reserve);
        if ((*transport)->count == count)
            return LAUNCH_JOINED;
        error_set(error, "the launcher does not belong to the %s that ranktrace was built with",
                  launcher->family);
        transport_close(*transport);
        *transport = NULL;
    }
    return index == 0 ? LAUNCH_FIRST : LAUNCH_SPARE;
}

void transport_close(struct transport *transport)
{
    if (transport)
        transport->close();
    free(transport);
}

static bool give_answer(struct worker *worker, void *fine, struct error *error)
{
    (void)worker;
    (void)error;
    return *(bool *)fine;
}

bool transport_agree(struct transport *transport, bool fine, struct error *error)
{
    return transport ? workers_run(1, transport, give_answer, &fine, error) : fine;
}
