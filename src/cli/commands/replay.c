#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/transport.h"
#include "cli/input.h"
#include "cli/replay/session.h"

enum {
    TRACER_TIMER_FREQUENCY = 5000
};

/* They tune or instrument the engine that TraceR runs on. */
static const char *const tuning_flags[] = {
    "sync",         "synch",          "nkp",         "extramem",        "max-opt-lookahead",
    "batch",        "gvt-interval",   "read-buffer", "send-buffer",     "avl-size",
    "clock-rate",   "cons-lookahead", "buddy-size",  "report-interval", "lz4-knob",
    "engine-stats", "model-stats",    "num-gvt",     "rt-interval",     "vt-interval",
    "vt-samp-end",  "pe-data",        "kp-data",     "lp-data",         "event-trace",
    "stats-prefix", "stats-path",     "buffer-size", "buffer-free",     "disable-output",
    "sample-count"};

static bool is_tuning(const char *word)
{
    size_t length = strcspn(word, "=");
    for (size_t i = 0; i < COUNT_OF(tuning_flags) && strncmp(word, "--", 2) == 0; i++)
        if (strlen(tuning_flags[i]) + 2 == length &&
            !strncmp(word + 2, tuning_flags[i], length - 2))
            return true;
    return false;
}

/* Takes those flags out of the arguments, and names them in one note. */
static void drop_tuning(char **arguments, struct remarks *remarks)
{
    struct buffer names = {0};
    char **kept = arguments;
    bool in_options = true;
    for (char **word = arguments; *word; word++) {
        in_options &= strcmp(*word, "--") != 0;
        if (!in_options || !is_tuning(*word)) {
            *kept++ = *word;
            continue;
        }
        buffer_print(&names, "%s%.*s", names.size ? ", " : "", (int)strcspn(*word, "="), *word);
        if (!strchr(*word, '=') && word[1] && word[1][0] &&
            !word[1][strspn(word[1], "0123456789.e")])
            word++;
    }
    *kept = NULL;
    if (names.size)
        remarks_add(remarks, false, "flags that tune TraceR's engine are not needed here: %s",
                    buffer_text(&names));
    buffer_free(&names);
}

/* A bare number is nanoseconds, as in TraceR. */
static picoseconds parse_end(const struct command *command, const char *text)
{
    char *rest;
    double time = strtod(text, &rest);
    nanoseconds with_unit;
    struct error error;
    bool bare = !*rest && !text[strspn(text, "0123456789.eE+-")];
    if (!bare && !units_parse_time(text, &with_unit, &error))
        cli_usage_error(command, "--end: %s", error.message);
    time = (bare ? time : (double)with_unit) * PS_PER_NS;
    if (!(time >= 1))
        cli_usage_error(command, "--end: '%s' is not a time above 0", text);
    return time < (double)REPLAY_HORIZON ? (picoseconds)time : REPLAY_HORIZON;
}

static bool is_folder(const char *path)
{
    struct stat status;
    return !network_is_preset(path) && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void parse(const struct command *command, char **arguments, struct replay_request *request)
{
    int model = -1;
    const char *end = NULL;
    const char *tmp = NULL;
    const struct cli_option options[] = {
        {"--network", 0, OPTION_TEXT, &request->network, "FILE|PRESET",
         "a network config, or ideal, fattree, dragonfly or torus"},
        {"--model", 0, OPTION_CHOICE, &model, "loggp|packet",
         "loggp is quicker, and sees contention only at the nodes"},
        {"--set", 0, OPTION_LIST, &request->settings, "KEY=VALUE[,VALUE...]",
         "change a key of the network, or sweep it; may be repeated"},
        {"--place", 0, OPTION_TEXT, &request->place, "SCHEME",
         "where ranks go (default linear); 'ranktrace place --help' lists them"},
        {"--iterations", 0, OPTION_COUNT, &request->iterations, "N",
         "run each TRACER_Loop region N times"},
        {"--skip-init", 0, OPTION_FLAG, &request->skip_init, NULL,
         "count only the time between MPI_Init and MPI_Finalize"},
        {"--end", 0, OPTION_TEXT, &end, "TIME", "stop there; a bare number is nanoseconds"},
        {"--jobs", 'j', OPTION_JOBS, &request->threads, "N",
         "simulate on N threads (default: one for each 16,384 ranks)"},
        JSON_OPTION(request->json),
        {"--output", 'o', OPTION_TEXT, &request->output, "TRACE", "write the predicted run"},
        {"--rankfile", 0, OPTION_TEXT, &request->rankfile, "FILE",
         "write the placement for Open MPI's --rankfile"},
        {"--slurm-hostfile", 0, OPTION_TEXT, &request->slurm_hostfile, "FILE",
         "write the placement for SLURM_HOSTFILE"},
        {"--hosts", 0, OPTION_TEXT, &request->hosts, "FILE", "the nodes' names for those two"},
        {"--lp-io-dir", 0, OPTION_TEXT, &request->tables, "DIR", "write tables by node and link"},
        {"--timer-frequency", 0, OPTION_COUNT, &request->timer_frequency, "N",
         "in TraceR's form, print rank 0's time every N tasks (default 5000)"},
        INPUT_TMP_OPTION(tmp),
        {"--force", 0, OPTION_FLAG, &request->force, NULL, "replace earlier outputs"},
        {0},
    };
    int count = cli_parse(command, options, arguments, 1, OPERANDS_ANY);
    request->traces = arguments;
    if (!request->network && (count != 2 || is_folder(arguments[0])))
        cli_usage_error(command,
                        "replay needs --network with a file or one of ideal, fattree, dragonfly "
                        "and torus; or TraceR's two files: -- NETWORK_CONFIG TRACER_CONFIG");
    if (!request->network) {
        request->network = arguments[0];
        request->tracer_config = arguments[1];
    }
    request->model = model < 0 ? MODEL_DEFAULT : MODEL_LOGGP + model;
    request->end = end ? parse_end(command, end) : 0;
    files_check_usage(command, request);
    input_set_tmp(tmp);
}

struct results {
    struct remarks remarks;
    size_t remarks_said;
    json_t *document;
    struct text_table sweep;
    bool stalled;
};

static void say_remarks(const struct replay_request *request, struct results *results)
{
    if (request_prints(request))
        remarks_say(&results->remarks, results->remarks_said);
    results->remarks_said = results->remarks.list.count;
}

/* A sweep's document is that of its first point, with all points under "sweep". */
static void add_document(struct results *results, const struct point *point, bool sweeps)
{
    json_t *document = point_json(point);
    if (!results->document) {
        results->document = json_copy(document);
        if (sweeps)
            json_put(results->document, "sweep", json_array());
    }
    if (sweeps)
        json_array_append(json_object_get(results->document, "sweep"), document);
    json_decref(document);
}

static bool show(const struct point *point, bool sweeps, struct results *results,
                 struct error *error)
{
    const struct replay_request *request = point->request;
    bool stalls = point->outcome.stalls.count > 0;
    /* First, as a reader that stops early, such as head, ends this process. */
    bool written = stalls || files_write(point, error);
    if (!sweeps || stalls || (!results->document && !results->sweep.layout))
        notices_say(point);
    if (request->json) {
        add_document(results, point, sweeps);
    } else {
        if (request->tracer_config)
            tracer_lines_print(point);
        if (sweeps)
            text_sweep_row(&results->sweep, point);
        else if (!stalls)
            text_summary(point);
    }
    return written;
}

/* A mistake in the last point of a sweep should not cost the time of the others. */
static bool prepare(const struct replay_request *request, struct workload *workload, size_t points,
                    struct results *results, struct error *error)
{
    bool fine =
        workload_open(workload, request, &results->remarks, error) &&
        (!request_prints(request) || files_check(request, workload, workload->jobs.count, error));
    for (size_t i = 1; fine && i < points; i++) {
        struct point point;
        fine = point_open(&point, request, workload, i, &results->remarks, error);
        point_close(&point);
    }
    return fine;
}

static bool replay_point(const struct replay_request *request, const struct workload *workload,
                         size_t index, bool sweeps, struct results *results, struct error *error)
{
    struct point point;
    bool prints = request_prints(request);
    bool fine = point_open(&point, request, workload, index, &results->remarks, error);
    say_remarks(request, results);
    fine = transport_agree(request->transport, fine, error);
    if (fine && point.network->dump_topo)
        fine = !prints || files_write_graph(&point, error);
    else if (fine)
        fine = point_run(&point, error) && (!prints || show(&point, sweeps, results, error));
    results->stalled |= point.outcome.stalls.count > 0;
    point_close(&point);
    return transport_agree(request->transport, fine, error);
}

static int replay(const struct replay_request *request, size_t points, struct results *results)
{
    struct error error;
    struct workload workload;
    bool fine = prepare(request, &workload, points, results, &error);
    say_remarks(request, results);
    fine = transport_agree(request->transport, fine, &error);
    for (size_t i = 0; fine && i < points; i++)
        fine = replay_point(request, &workload, i, points > 1, results, &error);
    workload_close(&workload);
    if (results->document)
        json_print(results->document);
    if (results->sweep.layout) {
        struct page page = {0};
        page_add_table(&page, &results->sweep);
        page_flush(&page, stdout);
    }
    fflush(stdout);
    if (!fine && request_prints(request))
        cli_fail(&error);
    return fine && !results->stalled ? STATUS_DONE : STATUS_FAILED;
}

static int run(const struct command *command, char **arguments)
{
    struct replay_request request = {.timer_frequency = TRACER_TIMER_FREQUENCY};
    struct results results = {0};
    drop_tuning(arguments, &results.remarks);
    parse(command, arguments, &request);
    size_t points = sweep_size(command, &request.settings);
    if (points > 1 &&
        (request.output || request.tables || request.rankfile || request.slurm_hostfile))
        cli_usage_error(command, "a sweep writes no files; --set one value for each key");

    struct error error;
    enum launch launch = transport_open(&request.transport, &error);
    if (launch == LAUNCH_FIRST)
        cli_say("warning: one process does all the work: %s", error.message);
    int status = launch == LAUNCH_SPARE ? STATUS_DONE : replay(&request, points, &results);
    transport_close(request.transport);
    remarks_free(&results.remarks);
    free(request.settings.words.items);
    return status;
}

const struct command command_replay = {
    .name = "replay",
    .summary = "predict a run on another network, placement or shared machine",
    .usage = "ranktrace replay TRACE... --network FILE|PRESET [OPTIONS]\n"
             "ranktrace replay [OPTIONS] -- NETWORK_CONFIG TRACER_CONFIG",
    .details = "The presets fattree, dragonfly and torus are sized to the trace, with links of\n"
               "about 100 Gbit/s and one rank a node; on ideal, messages take no time.\n"
               "'ranktrace calibrate' measures a FILE. Common keys for --set, with the presets'\n"
               "values:\n"
               "  link_bandwidth=12.5  GB/s on a fat-tree, else GiB/s\n"
               "  router_delay=100ns   the latency of a hop\n"
               "  nic_delay=400ns      the latency of a node's interface\n"
               "  soft_delay=100ns     the cost of an MPI call\n"
               "  ranks_per_node=1     with --place packed, successive ranks share a node\n"
               "  cpu_speed=1          2 computes twice as fast\n"
               "\n"
               "Several traces run as jobs that share the network. The second form is TraceR's,\n"
               "and takes its files and flags. Under mpirun or srun, or with --jobs, the work is\n"
               "shared, with the same result. A replay that stalls exits with 1.",
    .example = "ranktrace replay run.rtrace --network dragonfly -o predicted.rtrace\n"
               "ranktrace replay run.rtrace --network fattree --set link_bandwidth=12.5,25,50\n"
               "ranktrace replay --sync=3 -- ../conf/torus.conf tracer_config",
    .run = run,
};
