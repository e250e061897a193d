#include "cli/hang_watch.h"

#include <string.h>

#include "base/file.h"
#include "cli/cli.h"
#include "cli/status_text.h"
#include "keeper/stop.h"
#include "model/rtrace/rtrace.h"
#include "store/clock.h"

#define REASON "by --hang-timeout"
#define LONGEST_PAUSE (10 * SECOND)
#define LAUNCHER_GRACE (3 * SECOND)
#define LAUNCHER_PATIENCE (8 * SECOND)
/* A sleep that overruns by this much was a suspension. */
#define SUSPENSION (SECOND / 2)

enum {
    /* Looking takes at most this part of the time, however large the job. */
    LOOKING_PART = 20,
    LOOKS_A_TIMEOUT = 8,
    /* A job with long phases of waiting is not to fill its log with warnings. */
    QUIET_TIMEOUTS = 10
};

struct watch {
    const char *trace;
    nanoseconds timeout;
    enum verdict told; /* since the job last moved */
    nanoseconds told_at;
    nanoseconds awake_since; /* time in which the job was suspended does not count */
};

static void tell(struct watch *watch, const struct standstill *standstill, enum verdict verdict)
{
    nanoseconds now = clock_monotonic();
    bool repeats =
        verdict == watch->told || (verdict == VERDICT_SOME_WAIT && watch->told_at &&
                                   (now - watch->told_at) / QUIET_TIMEOUTS < watch->timeout);
    if (verdict == VERDICT_MOVING)
        watch->told = verdict;
    if (verdict == VERDICT_MOVING || repeats)
        return;
    if (verdict == VERDICT_HUNG)
        cli_say("every rank has waited for %s, so the job is ended",
                units_time(watch->timeout).text);
    else
        cli_say("warning: some ranks have waited for %s; others still work, so the job goes on",
                units_time(watch->timeout).text);
    status_print(stderr, standstill);
    watch->told = verdict;
    watch->told_at = now;
}

static bool is_hung(struct watch *watch)
{
    /* Until a rank has called MPI there is nothing to read. */
    struct error ignored;
    struct trace *trace = rtrace_open_totals(watch->trace, &ignored);
    if (!trace)
        return false;
    struct standstill standstill;
    standstill_find(&standstill, trace);
    enum verdict verdict =
        standstill_judge(&standstill, watch->timeout, clock_wall() - trace->start_epoch);
    if (clock_monotonic() - watch->awake_since < watch->timeout)
        verdict = VERDICT_MOVING;
    tell(watch, &standstill, verdict);
    standstill_free(&standstill);
    trace_close(trace);
    return verdict == VERDICT_HUNG;
}

/* Keepers end the ranks. What was started around them gets some time to follow. */
static void see_job_out(struct job *job)
{
    nanoseconds grace = LAUNCHER_GRACE;
    for (int signal = SIGTERM; !job_wait(job, grace); signal = SIGKILL) {
        kill(job->pid, signal);
        grace = LAUNCHER_PATIENCE;
    }
}

static void end_hung_job(struct job *job, const char *trace)
{
    struct error error;
    if (!stop_request(trace, true, REASON, &error))
        cli_fail(&error);
    see_job_out(job);
}

bool hang_watch_run(struct job *job, const char *trace, const struct settings *settings,
                    nanoseconds timeout)
{
    struct watch watch = {.trace = trace, .timeout = timeout, .awake_since = clock_monotonic()};
    nanoseconds step = timeout && timeout < 4 * SECOND ? SECOND / 4 : SECOND;
    nanoseconds next_look = 0;
    for (nanoseconds asleep = clock_monotonic(); !job_wait(job, step);
         asleep = clock_monotonic()) {
        nanoseconds now = clock_monotonic();
        if (now - asleep > step + SUSPENSION)
            watch.awake_since = now;
        if (!job->is_rank && stop_ends_job(trace, settings))
            see_job_out(job);
        if (!timeout || now < next_look || job->ended)
            continue;
        if (is_hung(&watch)) {
            end_hung_job(job, trace);
            return true;
        }
        nanoseconds pause = LOOKING_PART * (clock_monotonic() - now);
        next_look = now + MAX(pause, MIN(timeout / LOOKS_A_TIMEOUT, LONGEST_PAUSE));
    }
    return false;
}

bool hang_watch_has_fired(const char *trace)
{
    char path[PATH_MAX];
    struct buffer requests = {0};
    bool fired = path_format(path, "%s/" STOP_FILE, trace) && file_load(path, MIB, &requests) &&
                 strstr(buffer_text(&requests), STOP_EXIT " " REASON);
    buffer_free(&requests);
    return fired;
}
