#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/cli.h"
#include "cli/features.h"
#include "cli/page.h"
#include "cli/trial.h"
#include "store/live.h"

enum {
    LINES_OF_OUTPUT = 12,
    /* Above this many nanoseconds a call, something is wrong with the clock or the machine. */
    COSTLY_CALL = 300
};

#define LITTLE_SPACE (256 * MIB)

#define GOOD "ok    "
#define WORRY "note  "
#define BAD "FAIL  "

static const char *name_of_file_system(const struct statfs *system)
{
    static const struct {
        unsigned long magic;
        const char *name;
    } names[] = {
        {0xef53, "ext4"},          {0x58465342, "XFS"},    {0x01021994, "tmpfs"},
        {0x794c7630, "overlayfs"}, {0x9123683e, "Btrfs"},  {0x2fc12fc1, "ZFS"},
        {0x6969, "NFS"},           {0x0bd00bd0, "Lustre"}, {0x47504653, "GPFS"},
        {0x19830326, "BeeGFS"},    {0x00c36400, "CephFS"}, {0x65735546, "FUSE"},
        {0xaad7aaea, "PanFS"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].magic == (unsigned long)system->f_type)
            return names[i].name;
    return "of an unknown kind";
}

static bool examine_folder(struct page *page, const char *folder)
{
    char test[PATH_MAX];
    struct statfs system;
    if (statfs(folder, &system) != 0 || !path_format(test, "%s/doctor-XXXXXX", folder) ||
        !mkdtemp(test)) {
        page_say(page, BAD, "cannot write to %s: %s. Name a folder for traces with --dir.", folder,
                 strerror(errno));
        return false;
    }
    rmdir(test);
    page_say(page, GOOD, "file system: %s is %s. %s", folder, name_of_file_system(&system),
             live_can_map(folder)
                 ? "Journals lie in the trace itself, so no kill loses a call."
                 : "Journals lie in /dev/shm, and keepers copy them to the trace each second.");
    uint64_t free_bytes = system.f_bavail * (uint64_t)system.f_bsize;
    page_say(
        page, free_bytes < LITTLE_SPACE ? WORRY : GOOD,
        "free space: %s. A trace takes at most a quarter, unless --max-size says otherwise.%s",
        units_size(free_bytes).text,
        free_bytes < LITTLE_SPACE ? " Long runs will keep counts only; use a larger disk." : "");
    return true;
}

static void examine_clock(struct page *page)
{
    if (clock_choose().counts_cycles)
        page_say(page, GOOD, "clock: the cycle counter, which the kernel trusts.");
    else
        page_say(page, WORRY,
                 "clock: clock_gettime, as the kernel does not keep time with the cycle counter. "
                 "Calls cost more.");
}

static void describe_success(struct page *page, const struct trial *trial)
{
    const struct trace *trace = trial->trace;
    const char *library = rank_property(&trace->ranks.items[0], "mpi.library");
    page_say(page, GOOD, "MPI: %s", library ? library : "of an unknown version");
    if (trace->nodes.count > 1)
        page_say(page, GOOD, "job: %zu ranks on %zu nodes (%s, %s) were recorded whole.",
                 trace->ranks.count, trace->nodes.count, trace->nodes.items[0].name,
                 trace->nodes.items[1].name);
    else
        page_say(page, GOOD,
                 "job: %zu ranks on one node were recorded whole. To test two nodes, run this in "
                 "a job that has two.",
                 trace->ranks.count);
    if (!trial->keepers_ended)
        page_say(page, WORRY,
                 "keeper: one was ended before it had finished. Traces are whole all the same, "
                 "but keep the program's binary until you have read them.");
    page_say(page, trial->call_cost > COSTLY_CALL ? WORRY : GOOD,
             "cost: recording adds %.0f ns to a call.", MAX(trial->call_cost, 0));
}

static void describe_failure(struct page *page, const struct trial *trial, const char *launcher)
{
    const struct trace *trace = trial->trace;
    if (trial->status < 0)
        page_say(page, BAD,
                 "job: it did not end in time. Check that %s starts any MPI program here.",
                 launcher);
    else if (trial->status)
        page_say(page, BAD,
                 "job: %s ended with status %d. Name the launcher and the options that your jobs "
                 "use: ranktrace doctor -- LAUNCHER...",
                 launcher, trial->status);
    else if (!trace)
        page_say(page, BAD,
                 "job: it ran, but nothing was recorded. The launcher dropped the environment, or "
                 "its nodes do not see this folder.");
    else if (trace_is_complete(trace))
        page_say(page, BAD,
                 "job: it ran as jobs of one rank. Ask for two ranks, or use the launcher of an "
                 "MPI that ranktrace was built with (%s).",
                 RANKTRACE_MPI_FAMILIES);
    else
        page_say(page, BAD,
                 "job: not every rank was recorded. All nodes must see this folder and ranktrace "
                 "under the same paths; if they do, put ranktrace inside the launcher: LAUNCHER "
                 "ranktrace record -- PROGRAM");
    const char *line = buffer_text(&trial->output);
    for (int i = 0; *line && i < LINES_OF_OUTPUT; i++) {
        int length = (int)strcspn(line, "\n");
        page_say(page, "      | ", "%.*s", length, line);
        line += length + (line[length] == '\n');
    }
}

static bool examine_job(struct page *page, char *const *launcher, const char *folder)
{
    static struct installation installation;
    struct error error;
    char path[PATH_MAX];
    struct trial trial = {0};
    if (!launcher[0]) {
        page_say(page, BAD,
                 "launcher: there is no mpirun, mpiexec or srun in PATH. Load your MPI's module.");
        return false;
    }
    if (!installation_find(&installation, &error) ||
        !launch_find_program(launcher[0], path, &error) ||
        !trial_run(&trial, &installation, launcher, folder, &error)) {
        page_say(page, BAD, "%s", error.message);
        trial_free(&trial);
        return false;
    }
    struct buffer words = {0};
    for (char *const *word = launcher + 1; *word; word++)
        buffer_print(&words, " %s", *word);
    page_say(page, GOOD, "recorder: %s, built for %s.", installation.library,
             RANKTRACE_MPI_FAMILIES);
    page_say(page, trial.sound ? GOOD : BAD, "launcher: %s%s", path, buffer_text(&words));
    buffer_free(&words);
    if (trial.sound)
        describe_success(page, &trial);
    else
        describe_failure(page, &trial, launcher[0]);
    bool sound = trial.sound;
    trial_free(&trial);
    return sound;
}

static int run(const struct command *command, char **arguments)
{
    const char *given = ".";
    const struct cli_option options[] = {
        {"--dir", 0, OPTION_TEXT, &given, "DIR", "where your traces will go (default: here)"},
        {0}};
    int words = cli_parse(command, options, arguments, 0, OPERANDS_COMMAND);
    char folder[PATH_MAX];
    if (!realpath(given, folder) && !path_absolute(folder, given))
        cli_usage_error(command, "--dir: the path is too long");
    struct page page = {0};
    bool well = examine_folder(&page, folder);
    examine_clock(&page);
    for (const struct missing_feature *missing = missing_features; missing->name; missing++)
        page_say(&page, WORRY, "build: it lacks %s. %s", missing->name, missing->remedy);
    page_flush(&page, stdout);
    well = well && examine_job(&page, words > 1 ? arguments : trial_default_launcher(arguments[0]),
                               folder);
    page_say(&page, "", "%s",
             well ? "ranktrace works here." : "ranktrace does not work here yet.");
    page_flush(&page, stdout);
    return well ? STATUS_DONE : STATUS_FAILED;
}

const struct command command_doctor = {
    .name = "doctor",
    .summary = "test this installation with a real two-rank job",
    .usage = "ranktrace doctor [--dir DIR] [-- LAUNCHER...]",
    .details = "A launcher that is given with options is used as it is, and must start two ranks.",
    .example = "ranktrace doctor --dir /scratch/me -- srun -N 2 -n 2",
    .run = run,
};
