#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/calibration.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/page.h"
#include "cli/trial.h"

#define LONGEST_MEASUREMENT (60 * SECOND)

struct attempt {
    struct calibration calibration;
    struct buffer output;
    int status;
    bool whole;
};

static bool try_gauge(struct attempt *attempt, char *const *launcher, char *gauge,
                      nanoseconds time, struct error *error)
{
    char seconds[32];
    snprintf(seconds, sizeof seconds, "%g", units_seconds(time));
    ARRAY(char *) command = {0};
    for (; *launcher; launcher++)
        ARRAY_PUSH(command, *launcher);
    ARRAY_PUSH(command, gauge);
    ARRAY_PUSH(command, seconds);
    ARRAY_PUSH(command, NULL);
    bool ran = trial_run_quietly(command.items, &attempt->output, &attempt->status, error);
    free(command.items);
    attempt->whole = calibration_parse(&attempt->calibration, buffer_text(&attempt->output));
    return ran;
}

static bool explain(const struct attempt *attempt, const char *launcher, struct error *error)
{
    if (attempt->calibration.ranks == 1)
        return FAIL(error,
                    "%s started jobs of one rank, and calibrate needs two; give it -n 2, and use "
                    "the launcher of an MPI that 'ranktrace --version' lists",
                    launcher);
    fputs(buffer_text(&attempt->output), stderr);
    if (attempt->status < 0)
        return FAIL(error, "the job that %s started did not end, and was stopped", launcher);
    return FAIL(error, "%s ended with status %d before the measurement was whole", launcher,
                attempt->status);
}

/* Tries the gauge of each MPI that this build knows, the likeliest first. */
static bool measure(struct calibration *calibration, char *const *launcher, nanoseconds time,
                    struct error *error)
{
    struct installation installation;
    char path[PATH_MAX];
    if (!installation_find(&installation, error) || !launch_find_program(launcher[0], path, error))
        return false;
    struct attempt attempts[TRIAL_FAMILIES] = {0};
    size_t count = 0;
    bool fine = true;
    for (size_t i = 0; fine && i < TRIAL_FAMILIES; i++) {
        if (count && (attempts[0].calibration.ranks > 1 || attempts[0].status < 0))
            break;
        if (trial_find_program(path, &installation, "gauge", launcher[0], i))
            fine = try_gauge(&attempts[count++], launcher, path, time, error);
    }
    if (fine && !count)
        fine = FAIL(error, "the gauge programs beside %s are missing", installation.library);
    else if (fine && attempts[count - 1].whole)
        *calibration = attempts[count - 1].calibration;
    else if (fine)
        fine = explain(&attempts[0], launcher[0], error);
    for (size_t i = 0; i < count; i++)
        buffer_free(&attempts[i].output);
    return fine;
}

static void summarise(const struct calibration *calibration, const char *path)
{
    const struct gauged_size *largest = &calibration->sizes[calibration->count - 1];
    struct page page = {0};
    page_say(&page, "Measured     ", "two ranks on %s",
             calibration->between_nodes ? "different nodes" : "one node");
    page_say(&page, "Latency      ", "%s one way",
             units_time((nanoseconds)calibration->sizes[0].times[GAUGE_ONE_WAY]).text);
    page_say(&page, "Bandwidth    ", "%.2f GB/s with messages of %s",
             (double)largest->bytes / MAX(largest->times[GAUGE_ONE_WAY], 1),
             units_size(largest->bytes).text);
    page_say(&page, "Eager limit  ", "%s bytes", units_count(calibration->eager_limit).text);
    page_say(&page, "Use it with  ", "ranktrace replay TRACE --network %s", path);
    page_flush(&page, stdout);
    if (calibration_is_noisy(calibration))
        cli_say("warning: some sizes took far longer than larger ones, so the nodes were busy; "
                "measure again on idle ones, or with a longer --time");
}

static int run(const struct command *command, char **arguments)
{
    struct output output = {0};
    nanoseconds time = 5 * SECOND;
    const struct cli_option options[] = {
        {"--output", 'o', OPTION_TEXT, &output.path, "FILE", "the network config to write"},
        {"--time", 0, OPTION_TIME, &time, "TIME", "how long to measure (default 5s)"},
        {"--force", 0, OPTION_FLAG, &output.force, NULL, "replace an earlier FILE"},
        {0},
    };
    int count = cli_parse(command, options, arguments, 0, OPERANDS_COMMAND);
    if (!output.path)
        cli_usage_error(command, "calibrate needs -o FILE");
    if (time > LONGEST_MEASUREMENT)
        cli_usage_error(command, "--time: at most %s", units_time(LONGEST_MEASUREMENT).text);
    char *const *launcher = count ? arguments : trial_default_launcher(NULL);
    if (!launcher[0])
        cli_usage_error(command, "no launcher was found; name one, as in -- mpirun -n 2");

    struct error error;
    struct calibration calibration;
    struct buffer config = {0};
    bool fine = output_check(&output, &error);
    fine = fine && measure(&calibration, launcher, time, &error);
    if (fine)
        calibration_write(&calibration, &config);
    fine = fine && output_save(&output, &config, &error);
    if (fine)
        summarise(&calibration, output.path);
    buffer_free(&config);
    return fine ? STATUS_DONE : cli_fail(&error);
}

const struct command command_calibrate = {
    .name = "calibrate",
    .summary = "measure this machine into a network file for replay",
    .usage = "ranktrace calibrate -o FILE [OPTIONS] [-- LAUNCHER...]",
    .details = "Times messages of 0 to 4 MiB between rank 0 and the first rank on another node,\n"
               "or rank 1 if there is none. The launcher's options choose nodes and transport.",
    .example = "ranktrace calibrate -o cluster.conf -- srun -N 2 -n 2\n"
               "ranktrace calibrate -o tcp.conf -- mpirun -n 2 --mca pml ob1 --mca btl tcp,self",
    .run = run,
};
