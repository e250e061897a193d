#include "model/synth/synth.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "model/save.h"
#include "store/limits.h"
#include "store/live.h"
#include "store/settings.h"

static bool save(const struct trace *trace, struct output *output, struct error *error)
{
    if (!output_begin(output, error))
        return false;
    struct progress progress = progress_start(true);
    bool written = trace_save(trace, output->temporary, LAYOUT_FOLDER, &progress, error);
    progress_end(&progress);
    if (written)
        return output_commit(output, error);
    output_explain(output, error);
    output_discard();
    return false;
}

static int synthesise(const struct command *command, const struct synth_plan *plan,
                      struct output *output)
{
    struct error error;
    struct trace *trace = synth_open(plan, &error);
    if (!trace)
        cli_usage_error(command, "%s", error.message);
    bool saved = save(trace, output, &error);
    trace_close(trace);
    return saved ? STATUS_DONE : cli_fail(&error);
}

static uint64_t parse_number(const struct command *command, const char *option, const char *text,
                             uint64_t most)
{
    uint64_t number;
    struct error error;
    if (!units_parse_count(text, 0, most, &number, &error))
        cli_usage_error(command, "%s: %s", option, error.message);
    return number;
}

static int run(const struct command *command, char **arguments)
{
    static const char *const contents[] = {"node*" DATA_SUFFIX, "node*" DEFS_SUFFIX, SETTINGS_FILE,
                                           NULL};
    struct synth_plan plan = synth_default_plan(SYNTH_HALO3D, 1, 1);
    struct output output = {.contents = contents};
    uint64_t ranks = 0, steps = 0, ranks_per_node = plan.ranks_per_node;
    const char *slow_ranks = NULL, *seed = "1", *drift = "0";
    const struct cli_option options[] = {
        {"--ranks", 0, OPTION_COUNT, &ranks, "N", "the number of ranks"},
        {"--steps", 0, OPTION_COUNT, &steps, "N", "the number of steps"},
        {"--output", 'o', OPTION_TEXT, &output.path, "TRACE", "the trace to write"},
        {"--force", 0, OPTION_FLAG, &output.force, NULL, "replace a trace that is there"},
        {"--bytes", 0, OPTION_SIZE, &plan.bytes, "SIZE", "the size of a message (default 1K)"},
        {"--work", 0, OPTION_TIME, &plan.work, "TIME", "computation in a step (default 100us)"},
        {"--ranks-per-node", 0, OPTION_COUNT, &ranks_per_node, "N",
         "the size of a node (default 16)"},
        {"--seed", 0, OPTION_TEXT, &seed, "N", "chooses the partners in 'random' (default 1)"},
        {"--slow-ranks", 0, OPTION_TEXT, &slow_ranks, "LIST", "ranks that compute for longer"},
        {"--slow-by", 0, OPTION_TIME, &plan.slow_by, "TIME", "how much, a step (default 100us)"},
        {"--clock-offset", 0, OPTION_TIME, &plan.clock_offset, "TIME",
         "set the clock of node n ahead by (n mod 8) times this"},
        {"--clock-drift", 0, OPTION_TEXT, &drift, "PPM",
         "make it run fast by (n mod 8) times this"},
        {0},
    };
    cli_parse(command, options, arguments, 1, 1);
    struct error error;
    int pattern;
    if (!cli_parse_choice(SYNTH_PATTERN_NAMES, arguments[0], &pattern, &error))
        cli_usage_error(command, "%s", error.message);
    if (!ranks || !steps || !output.path)
        cli_usage_error(command, "%s is missing", !ranks ? "--ranks" : !steps ? "--steps" : "-o");
    struct rank_set slow = {0};
    if (slow_ranks &&
        !rank_set_parse(&slow, slow_ranks, (uint32_t)MIN(ranks, TRACE_MOST_RANKS), &error))
        cli_usage_error(command, "--slow-ranks: %s", error.message);
    plan.pattern = (enum synth_pattern)pattern;
    plan.ranks = (uint32_t)ranks;
    plan.steps = (uint32_t)steps;
    plan.ranks_per_node = (uint32_t)ranks_per_node;
    plan.slow = slow_ranks ? &slow : NULL;
    plan.seed = parse_number(command, "--seed", seed, UINT64_MAX);
    plan.clock_drift_ppm = (uint32_t)parse_number(command, "--clock-drift", drift, UINT32_MAX);
    int status = synthesise(command, &plan, &output);
    rank_set_free(&slow);
    return status;
}

const struct command command_synth = {
    .name = "synth",
    .summary = "write a trace with known answers, at any scale",
    .usage = "ranktrace synth " SYNTH_PATTERN_NAMES " --ranks N --steps N [OPTIONS] -o TRACE",
    .details = "Each step is some computation, and then:\n"
               "  halo3d     six MPI_Irecv and six MPI_Isend on a periodic grid, MPI_Waitall,\n"
               "             and an 8-byte MPI_Allreduce\n"
               "  alltoall   MPI_Alltoall\n"
               "  allreduce  MPI_Allreduce\n"
               "  ring       MPI_Sendrecv to the next rank\n"
               "  random     MPI_Sendrecv with new partners, and MPI_Barrier",
    .example = "ranktrace synth halo3d --ranks 4096 --steps 100 --slow-ranks 17 -o halo.rtrace",
    .run = run,
};
