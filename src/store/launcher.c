/* The part of host.h that asks the launcher. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "base/units.h"
#include "store/host.h"

static int64_t number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text && isdigit((unsigned char)text[0]) ? strtoll(text, NULL, 10) : -1;
}

bool launcher_is_slurm_step(void)
{
    /* The batch script and the shell of salloc have step numbers near 2^32. */
    int64_t step = number_in("SLURM_STEP_ID");
    return step >= 0 && step < INT32_MAX;
}

struct placement launcher_placement(void)
{
    /* An MPI's own launcher comes first, as it may itself run inside a step of a batch system. */
    static const struct {
        const char *rank;
        const char *size;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"PALS_RANKID", "PMI_SIZE"},
        {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
        {"ALPS_APP_PE", NULL},
        {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (number_in(launchers[i].rank) >= 0)
            return (struct placement){number_in(launchers[i].rank), number_in(launchers[i].size)};
    if (launcher_is_slurm_step())
        return (struct placement){number_in("SLURM_PROCID"), number_in("SLURM_STEP_NUM_TASKS")};
    return (struct placement){-1, -1};
}

static long parent_of(long pid)
{
    char path[PATH_MAX];
    struct buffer status = {0};
    long parent = 0;
    if (path_format(path, "/proc/%ld/stat", pid) && file_load(path, 4 * KIB, &status)) {
        const size_t skipped = strlen(") S "); /* the end of its name, and its state */
        const char *after_name = strrchr(buffer_text(&status), ')');
        if (after_name && strlen(after_name) > skipped)
            parent = strtol(after_name + skipped, NULL, 10);
    }
    buffer_free(&status);
    return parent;
}

/* MPICH's launcher names the job in no variable, but each of its proxies is told one address. */
static uint64_t hydra_digest(void)
{
    enum {
        MOST_WRAPPERS = 8
    };
    uint64_t digest = 0;
    long pid = getppid();
    for (int i = 0; i < MOST_WRAPPERS && pid > 1 && !digest; i++, pid = parent_of(pid)) {
        char path[PATH_MAX];
        struct buffer words = {0};
        if (path_format(path, "/proc/%ld/cmdline", pid) && file_load(path, 64 * KIB, &words)) {
            struct scanner line = scanner_over(words.data, words.size);
            while (scanner_left(&line)) {
                const char *word = scanner_string(&line);
                if (!strcmp(word, "--control-port") || !strcmp(word, "--pgid"))
                    digest = text_digest(digest, scanner_string(&line));
            }
        }
        buffer_free(&words);
    }
    return digest;
}

int64_t launcher_step(void)
{
    static const char *const names[] = {
        "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
        "PALS_APID",      "FLUX_JOB_ID",
        "ALPS_APP_ID",    "PMI_JOBID",
        "SLURM_JOB_ID",   "SLURM_RESTART_COUNT",
        "PBS_JOBID",
    };
    uint64_t digest = getenv("PMI_RANK") ? hydra_digest() : 0;
    /* mpirun may start its daemons as a step on other nodes only. */
    if (!digest && !getenv("OMPI_COMM_WORLD_RANK") && launcher_is_slurm_step())
        digest = hash_mix((uint64_t)number_in("SLURM_STEP_ID") + 1);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        digest = value ? text_digest(digest, value) : digest;
    }
    return (int64_t)(digest >> 1);
}
