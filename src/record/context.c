#include "record/context.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "record/modules.h"
#include "record/recorder.h"
#include "store/host.h"

enum {
    LONGEST_TEXT = 3000, /* so that a name and a value fit the smallest journal */
    BUILD_ID_KEPT = 8    /* digits: enough to tell builds apart */
};

static const char *const settings[] = {
    "OMPI_MCA_*", "PRTE_MCA_*", "MPICH_*",       "MPIR_CVAR_*",   "I_MPI_*",   "MV2_*",   "MVP_*",
    "UCX_*",      "UCC_*",      "HCOLL_*",       "FI_*",          "PSM[23]_*", "ROMIO_*", "OMP_*",
    "GOMP_*",     "KMP_*",      "*_NUM_THREADS", "LOADEDMODULES", NULL,
};

/* What launchers pass to their ranks under the same prefixes. It differs in every run, and it
 * includes keys and copies of other variables. */
static const char *const bookkeeping[] = {
    "OMPI_MCA_orte_*",
    "OMPI_MCA_ess*",
    "OMPI_MCA_pmix*",
    "OMPI_MCA_initial_wdir",
    "OMPI_MCA_shmem_RUNTIME*",
    "OMPI_MCA_num_procs",
    "*_env_list*",
    "*_exec_agent",
    "MPIR_CVAR_CH3_INTERFACE_HOSTNAME",
    "I_MPI_HYDRA_UUID",
    "I_MPI_INFO_*",
    "PRTE_MCA_prte_*",
    NULL,
};

static const char *const secrets[] = {"*KEY*",  "*TOKEN*", "*SECRET*", "*PASSW*",
                                      "*AUTH*", "*CRED*",  "*LICEN*",  NULL};

static bool matches_any(const char *const *patterns, const char *name, int flags)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, name, flags) == 0)
            return true;
    return false;
}

static void add_fact(struct buffer *facts, const char *prefix, const char *name, const char *value)
{
    buffer_print(facts, "%s%.*s%c%.*s%c", prefix, LONGEST_TEXT, name, 0, LONGEST_TEXT, value, 0);
}

/* Whether this process is the first on its node to have this set. */
static bool claim_set(uint64_t set)
{
    uint64_t *claimed = recorder.live.header->property_sets;
    for (size_t i = 0; i < LIVE_PROPERTY_SETS; i++) {
        uint64_t found = 0;
        if (__atomic_compare_exchange_n(&claimed[i], &found, set, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            return true;
        if (found == set)
            return false;
    }
    return true;
}

/* Defines the facts as a set, and releases them. */
static void define_set(struct buffer *facts)
{
    uint64_t set = 0;
    for (struct scanner in = scanner_over(facts->data, facts->size); scanner_left(&in);)
        set = text_digest(set, scanner_string(&in)) >> 1 | 1;
    struct scanner in = scanner_over(facts->data, facts->size);
    if (set) {
        for (bool first = claim_set(set); first && scanner_left(&in);) {
            const char *name = scanner_string(&in);
            recorder_define(
                DEFINITION(PROPERTY, property, (int64_t)set, name, scanner_string(&in)));
        }
        recorder_define(DEFINITION(PROPERTY_SET, property_set, (int64_t)set));
    }
    buffer_free(facts);
}

void context_note(const char *const *given)
{
    struct buffer facts = {0};
    for (; *given; given += 2)
        add_fact(&facts, "", given[0], given[1]);
    define_set(&facts);
}

static void add_settings(struct buffer *facts)
{
    for (char **setting = environ; setting && *setting; setting++) {
        char name[128];
        size_t length = strcspn(*setting, "=");
        if (length >= sizeof name || !(*setting)[length])
            continue;
        snprintf(name, sizeof name, "%.*s", (int)length, *setting);
        if (matches_any(settings, name, 0) && !matches_any(bookkeeping, name, 0))
            add_fact(facts, "env.", name,
                     matches_any(secrets, name, FNM_CASEFOLD) ? "(withheld)"
                                                              : *setting + length + 1);
    }
}

static void add_command(struct buffer *facts)
{
    struct buffer words = {0};
    if (file_load("/proc/self/cmdline", LONGEST_TEXT, &words) || words.size) {
        for (size_t i = 0; i + 1 < words.size; i++)
            words.data[i] = words.data[i] ? words.data[i] : ' ';
        add_fact(facts, "", "command", buffer_text(&words));
    }
    buffer_free(&words);
    char path[PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0)
        add_fact(facts, "", "executable", path);
    if (getcwd(path, sizeof path))
        add_fact(facts, "", "directory", path);
}

/* Reading on to the other processors would make the kernel measure each. */
static void add_cpu_model(struct buffer *facts)
{
    char start[512] = "";
    int file = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    char *model = read(file, start, sizeof start - 1) > 0 ? strstr(start, "model name") : NULL;
    close(file);
    if (model && (model = strstr(model, ": "))) {
        model[strcspn(model, "\n")] = 0;
        add_fact(facts, "", "cpu", model + 2);
    }
}

void context_note_process(void)
{
    struct buffer facts = {0};
    add_command(&facts);
    add_cpu_model(&facts);
    add_settings(&facts);
    define_set(&facts);
}

static void note_binding(void)
{
    static uint64_t noted;
    struct buffer status = {0};
    static const char key[] = "Cpus_allowed_list:\t";
    char *list = file_load("/proc/self/status", 64 * KIB, &status)
                     ? strstr(buffer_text(&status), key)
                     : NULL;
    if (list) {
        list += strlen(key);
        list[MIN(strcspn(list, "\n"), LONGEST_TEXT)] = 0;
        if (text_digest(0, list) != noted)
            recorder_define(DEFINITION(PROPERTY, property, 0, "cpus", list));
        noted = text_digest(0, list);
    }
    buffer_free(&status);
    /* For runs too short for the keeper, whose readings replace this one. */
    char cpu[16];
    if (sched_getcpu() >= 0 && snprintf(cpu, sizeof cpu, "%d", sched_getcpu()) > 0)
        recorder_define(DEFINITION(PROPERTY, property, 0, RAN_ON, cpu));
}

static int add_library(struct dl_phdr_info *info, size_t size, void *facts)
{
    (void)size;
    static struct map noted;
    static struct module module;
    uint64_t key = text_digest(0, info->dlpi_name);
    if (map_get(&noted, key) != NONE || !map_try_put(&noted, key, 0))
        return 0;
    module_describe(info, &module);
    module.build_id[BUILD_ID_KEPT] = 0;
    if (module.path[0] == '/' && !text_ends_with(module.path, "/" RECORDER_LIBRARY))
        add_fact(facts, "library.", module.path, module.build_id);
    return 0;
}

void context_note_libraries(void)
{
    struct buffer facts = {0};
    note_binding();
    dl_iterate_phdr(add_library, &facts);
    define_set(&facts);
}
