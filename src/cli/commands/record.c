#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "cli/hang_watch.h"
#include "cli/record_plan.h"
#include "cli/summary.h"
#include "keeper/bundle.h"
#include "keeper/filtering.h"
#include "keeper/folder.h"
#include "keeper/job.h"
#include "keeper/linkage.h"
#include "store/live.h"

enum {
    STATUS_HUNG = 124 /* as timeout(1) has it */
};

/* From the job's end: keepers get this long, and the summary the rest of the second limit. */
#define KEEPER_PATIENCE (2 * SECOND)
#define CLOSING_LIMIT (4500 * MILLISECOND)
#define SUMMARY_POLL (500 * MICROSECOND)
/* Moving a spool may take any time, as long as it goes on. */
#define SPOOL_PATIENCE (30 * SECOND)

static void announce(const struct record_plan *plan)
{
    const struct settings *settings = &plan->settings;
    cli_say("recording into %s, up to %s", plan->trace,
            units_size((uint64_t)settings->max_size).text);
    if (plan->wishes.unknown_format)
        cli_say("warning: VT_LOGFILE_FORMAT=%s has no effect; only stfsingle has one",
                plan->wishes.unknown_format);
    if (settings->spool[0])
        cli_say("the data is in %s until the job ends", settings->spool);
    if (settings->stop_file[0])
        cli_say("watching the stop file %s", settings->stop_file);
    char *folder = memory_format(
        "%.*s", (int)(path_name(settings->stop_file) - settings->stop_file), settings->stop_file);
    if (folder[0] && access(folder, F_OK) != 0)
        cli_say("warning: the stop file's folder %s does not exist", folder);
    free(folder);
    if (settings->stale_stop_file)
        cli_say("%s is left from an earlier run; it stops this one only when it is touched again",
                settings->stop_file);
}

/* A child prints it, as nothing else can bound the time that a slow file system takes. */
static void summarise(const char *trace, nanoseconds deadline)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        struct error error;
        if (!summary_print(stderr, trace, &error))
            cli_fail(&error);
        _exit(STATUS_DONE);
    }
    while (child > 0 && waitpid(child, NULL, WNOHANG) == 0) {
        if (clock_monotonic() > deadline) {
            kill(child, SIGKILL);
            cli_say("the trace is too large for a quick summary; run: ranktrace report %s", trace);
            break;
        }
        clock_sleep(SUMMARY_POLL);
    }
}

static void explain_empty(const struct record_plan *plan, int status)
{
    struct buffer reason = {0};
    linkage_explain_empty(plan->command, &reason);
    if (status)
        cli_say("the job failed with status %d, perhaps before its program began", status);
    cli_say("nothing was recorded: %s", buffer_text(&reason));
    buffer_free(&reason);
    folder_remove(plan->trace);
}

/* Whether files are still to be moved or joined when the job has ended. */
static bool has_aftermath(const struct record_plan *plan)
{
    return plan->settings.spool[0] || plan->settings.single_file;
}

/* Whether other processes of ranktrace share the trace, so that this one must not close it. */
static bool is_one_of_many(const struct record_plan *plan)
{
    return plan->placement.rank >= 0 || plan->settings.step == STEP_JOINED;
}

static bool is_still_ours(const struct record_plan *plan)
{
    static struct settings found;
    struct error ignored;
    return settings_load(plan->trace, &found, &ignored) && found.id == plan->settings.id;
}

/* False if there is no trace. */
static bool close_trace(const struct record_plan *plan, const struct job *job)
{
    if (!is_still_ours(plan)) {
        if (plan->placement.rank < 0)
            cli_say("%s was moved, removed or replaced while the job ran", plan->trace);
        return false;
    }
    bool slow = has_aftermath(plan);
    bool finished =
        folder_await_keepers(plan->trace, slow ? SPOOL_PATIENCE : KEEPER_PATIENCE, slow);
    struct error error;
    if (finished && !is_one_of_many(plan) && !folder_count(plan->trace, DATA_SUFFIX, NULL) &&
        !folder_count(plan->trace, KEEPER_SUFFIX, NULL)) {
        explain_empty(plan, job_status(job));
        return false;
    }
    if (plan->settings.single_file && plan->placement.rank <= 0 &&
        !bundle_trace(plan->trace, &plan->settings, &error))
        cli_fail(&error);
    return true;
}

static int close_rank(const struct record_plan *plan, const struct job *job)
{
    /* The launcher hears of a failed rank at once. */
    job_share_fate(job);
    if (has_aftermath(plan) && job_status(job) == 0)
        close_trace(plan, job);
    return job_status(job);
}

static int supervise(const struct record_plan *plan)
{
    bool is_rank = is_one_of_many(plan);
    struct job job;
    struct error error;
    if (!job_start(&job, plan->command, is_rank, &error)) {
        if (!is_rank)
            folder_remove(plan->trace);
        return cli_fail(&error);
    }
    bool hung = hang_watch_run(&job, plan->trace, &plan->settings,
                               plan->placement.rank <= 0 ? plan->hang_timeout : 0) ||
                (plan->hang_timeout && hang_watch_has_fired(plan->trace));
    if (is_rank)
        return hung ? STATUS_HUNG : close_rank(plan, &job);
    nanoseconds ended = clock_monotonic();
    if (close_trace(plan, &job) && !plan->no_report)
        summarise(plan->trace, (has_aftermath(plan) ? clock_monotonic() : ended) + CLOSING_LIMIT);
    return hung ? STATUS_HUNG : job_status(&job);
}

static int become(char **program)
{
    struct error error;
    execvp(program[0], program);
    error_set_system(&error, "cannot run %s", program[0]);
    return cli_fail(&error);
}

static int run(const struct command *command, char **arguments)
{
    static struct record_plan plan;
    struct error error;
    if (!record_plan_make(&plan, command, arguments, &error))
        return cli_fail(&error);
    if (plan.unrecorded && plan.placement.rank <= 0)
        cli_say("not recording: SCOREP_ENABLE_TRACING and SCOREP_ENABLE_PROFILING are both false");
    if (plan.unrecorded)
        return become(arguments);
    if (!claim_folder(plan.trace, plan.rule, &plan.settings, &error))
        return cli_fail(&error);
    if (plan.settings.filtered && !filtering_prepare(plan.trace, &plan.filter, arguments, &error))
        return cli_fail(&error);
    if (plan.placement.rank <= 0)
        announce(&plan);
    struct buffer reason = {0};
    if (plan.placement.rank == 0 &&
        linkage_explain_static((char *[]){arguments[0], NULL}, &reason))
        cli_say("nothing will be recorded: %s", buffer_text(&reason));
    buffer_free(&reason);
    launch_preload(&plan.installation, plan.trace);
    if (plan.placement.rank < 0)
        launch_arrange_agent(&plan.installation, plan.trace);
    /* A rank's program takes this process's place, unless something is left to do after it. */
    if (!is_one_of_many(&plan) || plan.hang_timeout || has_aftermath(&plan))
        return supervise(&plan);
    return become(arguments);
}

const struct command command_record = {
    .name = "record",
    .summary = "run an MPI job, unmodified, and record it",
    .usage = "ranktrace record [OPTIONS] -- mpirun -n 64 ./app\n"
             "srun ranktrace record [OPTIONS] -- ./app\n"
             "ranktrace record [OPTIONS] -- python3 app.py",
    .details =
        "It goes around the launcher, inside it, or needs none. Outside a launcher it ends\n"
        "with a short report on standard error. The exit status is the job's, or 124 after a\n"
        "hang. Score-P's and Intel Trace Collector's variables keep their meaning.",
    .example = "ranktrace record -o melt.rtrace -- mpirun -n 4 lmp -in in.melt",
    .run = run,
};
