#include "cli/trial.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"
#include "keeper/folder.h"
#include "keeper/job.h"
#include "model/rtrace/rtrace.h"
#include "probe/probe.h"
#include "store/live.h"

#define TRIAL_PATIENCE (90 * SECOND)
#define ENDING_PATIENCE (10 * SECOND)
#define LARGEST_NODE_FILE (64 * MIB)
#define LARGEST_OUTPUT MIB

static bool is_open_mpi(const char *launcher)
{
    char found[PATH_MAX];
    char real[PATH_MAX];
    struct error ignored;
    return launch_find_program(launcher, found, &ignored) && realpath(found, real) &&
           (strstr(real, "orterun") || strstr(real, "prte") || strstr(real, "openmpi"));
}

static bool has_several_nodes(void)
{
    const char *slurm = getenv("SLURM_JOB_NUM_NODES");
    const char *pbs = getenv("PBS_NODEFILE");
    struct buffer hosts = {0};
    bool several = slurm && strtol(slurm, NULL, 10) > 1;
    if (pbs && file_load(pbs, LARGEST_NODE_FILE, &hosts)) {
        const char *first = buffer_text(&hosts);
        size_t length = strcspn(first, "\n");
        for (const char *line = first; (line = strchr(line, '\n')) && *++line;)
            several |= strncmp(line, first, length + 1) != 0;
    }
    buffer_free(&hosts);
    return several;
}

char *const *trial_default_launcher(const char *name)
{
    static char *words[6];
    const char *const candidates[] = {environment_value("SLURM_JOB_ID") ? "srun" : "mpirun",
                                      "mpirun", "mpiexec", "srun"};
    char path[PATH_MAX];
    struct error ignored;
    for (size_t i = 0; i < COUNT_OF(candidates) && !name; i++)
        if (launch_find_program(candidates[i], path, &ignored))
            name = candidates[i];
    words[0] = (char *)name;
    words[1] = "-n";
    words[2] = "2";
    if (name && has_several_nodes()) {
        bool slurm = strcmp(path_name(name), "srun") == 0;
        words[3] = slurm ? "-N" : is_open_mpi(name) ? "--map-by" : "-ppn";
        words[4] = slurm ? "2" : is_open_mpi(name) ? "node" : "1";
    }
    return words;
}

bool trial_run_quietly(char **command, struct buffer *output, int *status, struct error *error)
{
    int capture = memfd_create("output", MFD_CLOEXEC);
    if (capture < 0)
        return FAIL_SYSTEM(error, "cannot keep the job's output");
    fflush(NULL);
    int saved[] = {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3),
                   fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3)};
    fcntl(capture, F_SETFL, O_APPEND);
    dup2(capture, STDOUT_FILENO);
    dup2(capture, STDERR_FILENO);
    struct job job;
    bool started = job_start(&job, command, false, error);
    for (int i = 0; i < 2; i++) {
        dup2(saved[i], STDOUT_FILENO + i);
        close(saved[i]);
    }
    *status = started && job_wait(&job, TRIAL_PATIENCE) ? job_status(&job) : -1;
    for (int signal = SIGTERM; started && !job.ended; signal = SIGKILL) {
        kill(job.pid, signal);
        job_wait(&job, ENDING_PATIENCE);
    }
    char path[PATH_MAX];
    if (!path_format(path, "/proc/self/fd/%d", capture) ||
        !file_load(path, LARGEST_OUTPUT, output))
        buffer_print(output, "\n");
    close(capture);
    return started;
}

static void judge(struct trial *trial)
{
    const char *cost = strstr(buffer_text(&trial->output), PROBE_COST);
    trial->call_cost = cost ? strtod(cost + strlen(PROBE_COST), NULL) : -1;
    const struct trace *trace = trial->trace;
    uint64_t sent = 0;
    uint64_t received = 0;
    for (size_t i = 0; trace && i < trace->locations.count; i++) {
        sent += trace->locations.items[i].messages.sent;
        received += trace->locations.items[i].messages.received;
    }
    trial->sound = trace && trial->status == 0 && trace_is_complete(trace) &&
                   trace->ranks.count > 1 && sent == trace->ranks.count * PROBE_MESSAGES &&
                   received == sent;
}

static bool try_probe(struct trial *trial, const struct installation *installation,
                      char *const *launcher, char *probe, char *trace, struct error *error)
{
    char *head[] = {(char *)installation->tool, "record", "--no-report", "-o", trace, "--"};
    ARRAY(char *) command = {0};
    for (size_t i = 0; i < COUNT_OF(head); i++)
        ARRAY_PUSH(command, head[i]);
    for (; *launcher; launcher++)
        ARRAY_PUSH(command, *launcher);
    ARRAY_PUSH(command, probe);
    ARRAY_PUSH(command, NULL);
    bool ran = trial_run_quietly(command.items, &trial->output, &trial->status, error);
    free(command.items);
    struct error ignored;
    trial->trace = ran ? rtrace_open(trace, &ignored) : NULL;
    trial->keepers_ended = !folder_count(trace, KEEPER_SUFFIX, NULL);
    folder_remove(trace);
    judge(trial);
    return ran;
}

bool trial_find_program(char path[PATH_MAX], const struct installation *installation,
                        const char *name, const char *launcher, size_t choice)
{
    const char *const families[TRIAL_FAMILIES] = {"openmpi", "mpich"};
    int folder_length = (int)(path_name(installation->library) - installation->library);
    return path_format(path, "%.*s%s-%s", folder_length, installation->library, name,
                       families[(!is_open_mpi(launcher) + choice) % TRIAL_FAMILIES]) &&
           access(path, X_OK) == 0;
}

bool trial_run(struct trial *trial, const struct installation *installation, char *const *launcher,
               const char *folder, struct error *error)
{
    bool tried = false;
    *trial = (struct trial){0};
    for (size_t i = 0; i < TRIAL_FAMILIES && !trial->sound && trial->status >= 0; i++) {
        char probe[PATH_MAX];
        char trace[PATH_MAX];
        if (!trial_find_program(probe, installation, "probe", launcher[0], i) ||
            !path_format(trace, "%s/doctor-%ld.rtrace", folder, (long)getpid()))
            continue;
        struct trial attempt = {0};
        if (!try_probe(&attempt, installation, launcher, probe, trace, error)) {
            trial_free(&attempt);
            return false;
        }
        /* Of two failures, that of the likelier MPI says more. */
        bool better = !tried || attempt.sound;
        trial_free(better ? trial : &attempt);
        if (better)
            *trial = attempt;
        tried = true;
    }
    return tried || FAIL(error, "the probe programs beside %s are missing", installation->library);
}

void trial_free(struct trial *trial)
{
    trace_close(trial->trace);
    buffer_free(&trial->output);
}
