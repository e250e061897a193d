#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/replay/session.h"

#define GLOBAL_MAP "global_map.bin"

static const char *const map_files[] = {GLOBAL_MAP, "job[0-9]*", NULL};

struct place_request {
    struct replay_request replay;
    const char *folder;
    ARRAY(struct placed_job) jobs; /* from --ranks */
    uint32_t ranks;
};

static void parse_ranks(const struct command *command, const char *text,
                        struct place_request *request)
{
    char *copy = memory_format("%s", text);
    for (char *rest = copy; rest;) {
        uint64_t ranks;
        struct error error;
        if (!units_parse_count(strsep(&rest, ","), 1, NETWORK_MAX_SLOTS, &ranks, &error))
            cli_usage_error(command, "--ranks: %s", error.message);
        if (ranks > NETWORK_MAX_SLOTS - request->ranks)
            cli_usage_error(command, "--ranks: the jobs have more than %d ranks",
                            NETWORK_MAX_SLOTS);
        ARRAY_PUSH(request->jobs, (struct placed_job){.ranks = (uint32_t)ranks});
        request->ranks += (uint32_t)ranks;
    }
    free(copy);
}

static void parse(const struct command *command, char **arguments, struct place_request *request)
{
    struct replay_request *replay = &request->replay;
    const char *ranks = NULL;
    const char *tmp = NULL;
    const struct cli_option options[] = {
        {"--network", 0, OPTION_TEXT, &replay->network, "FILE|PRESET",
         "a network config, or ideal, fattree, dragonfly or torus"},
        {"--set", 0, OPTION_LIST, &replay->settings, "KEY=VALUE",
         "change a key of the network; may be repeated"},
        {"--place", 0, OPTION_TEXT, &replay->place, "SCHEME", "where ranks go (default linear)"},
        {"--ranks", 0, OPTION_TEXT, &ranks, "N[,N...]",
         "the size of each job, in place of traces"},
        {"--output", 'o', OPTION_TEXT, &request->folder, "DIR",
         "write TraceR's maps there: " GLOBAL_MAP ", job0, job1, ..."},
        {"--rankfile", 0, OPTION_TEXT, &replay->rankfile, "FILE",
         "write the placement for Open MPI's --rankfile"},
        {"--slurm-hostfile", 0, OPTION_TEXT, &replay->slurm_hostfile, "FILE",
         "write the placement for SLURM_HOSTFILE"},
        {"--hosts", 0, OPTION_TEXT, &replay->hosts, "FILE", "the nodes' names for those two"},
        {"--json", 0, OPTION_FLAG, &replay->json, NULL,
         "print one JSON document, with each rank's slot"},
        INPUT_TMP_OPTION(tmp),
        {"--force", 0, OPTION_FLAG, &replay->force, NULL, "replace earlier outputs"},
        {0},
    };
    int traces = cli_parse(command, options, arguments, 0, OPERANDS_ANY);
    replay->traces = arguments;
    if (!replay->network)
        cli_usage_error(command, "place needs --network FILE|PRESET");
    if (!traces == !ranks)
        cli_usage_error(command, "name the jobs either by their traces or with --ranks");
    if (ranks && placement_needs_traffic(replay->place))
        cli_usage_error(command, "optimize needs the jobs' traces, to know who talks to whom");
    if (sweep_size(command, &replay->settings) > 1)
        cli_usage_error(command, "place sweeps nothing; --set one value for each key");
    files_check_usage(command, replay);
    input_set_tmp(tmp);
    if (ranks)
        parse_ranks(command, ranks, request);
}

/* Only a search replays the jobs, to tell what it has gained. */
static bool place_jobs(struct point *point, struct place_request *request, struct error *error)
{
    if (placement_needs_traffic(request->replay.place))
        return point_run(point, error);
    point->placement = request->jobs.count
                           ? (struct placement){request->jobs.items, (uint32_t)request->jobs.count}
                           : workload_placement(point->workload, NULL);
    request->jobs.items = NULL; /* the point owns them now */
    return placement_make(&point->placement, point->network, request->replay.place, error);
}

static bool write_map(const struct point *point, const char *folder, enum placement_format format,
                      uint32_t job, struct error *error)
{
    char *path = format == PLACEMENT_GLOBAL_MAP ? memory_format("%s/" GLOBAL_MAP, folder)
                                                : memory_format("%s/job%u", folder, job);
    struct buffer bytes = {0};
    bool fine =
        placement_format(&point->placement, point->network, format, job, NULL, 0, &bytes, error);
    FILE *file = fine ? fopen(path, "w") : NULL;
    bool written = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    if (fine && (!file || fclose(file) != 0 || !written))
        fine = FAIL_SYSTEM(error, "cannot write %s", path);
    buffer_free(&bytes);
    free(path);
    return fine;
}

static bool write_maps(const struct point *point, struct output *output, struct error *error)
{
    if (!output_begin(output, error))
        return false;
    bool fine = (folder_make(output->temporary) ||
                 FAIL_SYSTEM(error, "cannot make %s", output->temporary)) &&
                write_map(point, output->temporary, PLACEMENT_GLOBAL_MAP, 0, error);
    for (uint32_t job = 0; fine && job < point->placement.job_count; job++)
        fine = write_map(point, output->temporary, PLACEMENT_JOB_MAP, job, error);
    if (!fine)
        output_explain(output, error);
    fine = fine && output_commit(output, error);
    output_discard();
    return fine;
}

/* How many runs of `size` nodes have a rank of the job. */
static uint32_t count_used(const struct placed_job *job, const struct network *network,
                           uint32_t size)
{
    struct map used = {0};
    for (uint32_t rank = 0; rank < job->ranks; rank++)
        map_put(&used, network_node_of(network, job->slots[rank]) / size, 0);
    uint32_t count = (uint32_t)used.count;
    map_free(&used);
    return count;
}

static void print_json(const struct point *point)
{
    const struct network *network = point->network;
    json_t *document = json_object();
    json_t *jobs = json_array();
    json_put(document, "jobs", jobs);
    for (uint32_t i = 0; i < point->placement.job_count; i++) {
        const struct placed_job *job = &point->placement.jobs[i];
        json_t *entry = json_add(jobs);
        json_put(entry, "ranks", json_count(job->ranks));
        json_put(entry, "nodes", json_count(count_used(job, network, 1)));
        json_put(entry, "routers", json_count(count_used(job, network, network->router_nodes)));
        json_put(entry, "groups", json_count(count_used(job, network, network->group_nodes)));
        json_put(entry, "slots", json_ranks(job->slots, job->ranks));
    }
    if (point->gain.known) {
        json_put(document, "time_s", json_number(in_seconds(point->outcome.time)));
        json_put(document, "placement", gain_json(point));
    }
    json_print(document);
}

static void print_text(const struct point *point)
{
    const struct network *network = point->network;
    struct page page = {0};
    struct text_table table = {.layout = "rrrrr"};
    struct buffer text = {0};
    text_network(&text, network);
    page_say(&page, "Network       ", "%s", buffer_text(&text));
    buffer_free(&text);
    if (point->gain.known)
        text_gain(&page, point);
    table_cells(&table, "Job\tRanks\tNodes\tRouters\tGroups");
    for (uint32_t i = 0; i < point->placement.job_count; i++) {
        const struct placed_job *job = &point->placement.jobs[i];
        table_cells(&table, "%u\t%u\t%u\t%u\t%u", i, job->ranks, count_used(job, network, 1),
                    count_used(job, network, network->router_nodes),
                    count_used(job, network, network->group_nodes));
    }
    page_skip_line(&page);
    page_add_table(&page, &table);
    page_flush(&page, stdout);
}

static bool place(struct place_request *request, struct workload *workload, struct point *point,
                  struct remarks *remarks, struct error *error)
{
    const struct replay_request *replay = &request->replay;
    struct output maps = {.path = request->folder, .force = replay->force, .contents = map_files};
    bool fine = workload_open(workload, replay, remarks, error);
    workload->ranks += request->ranks;
    fine = fine && point_open(point, replay, workload, 0, remarks, error);
    remarks_say(remarks, 0);
    fine = fine && (!maps.path || output_check(&maps, error));
    return fine &&
           files_check(replay, workload, workload->jobs.count + request->jobs.count, error) &&
           place_jobs(point, request, error) && files_write(point, error) &&
           (!maps.path || write_maps(point, &maps, error));
}

static int run(const struct command *command, char **arguments)
{
    struct place_request request = {.replay = {.place = "linear", .threads = 1}};
    parse(command, arguments, &request);
    struct workload workload;
    struct point point = {0};
    struct remarks remarks = {0};
    struct error error;
    bool fine = place(&request, &workload, &point, &remarks, &error);
    if (fine)
        notices_say(&point);
    if (fine && point.outcome.stalls.count)
        cli_say("warning: so the placement's gain is not known");
    if (fine)
        (request.replay.json ? print_json : print_text)(&point);
    point_close(&point);
    workload_close(&workload);
    remarks_free(&remarks);
    free(request.jobs.items);
    free(request.replay.settings.words.items);
    return fine ? STATUS_DONE : cli_fail(&error);
}

const struct command command_place = {
    .name = "place",
    .summary = "place ranks on a network, and write TraceR's maps or a launcher's rank file",
    .usage = "ranktrace place TRACE... --network FILE|PRESET [OPTIONS]\n"
             "ranktrace place --ranks N[,N...] --network FILE|PRESET [OPTIONS]",
    .details = placement_help,
    .example =
        "ranktrace place --ranks 64,32 --network dfly.conf --place random-node,seed=7 -o maps\n"
        "ranktrace place run.rtrace --network fattree --set ranks_per_node=32 \\\n"
        "    --place optimize --rankfile ranks.txt",
    .run = run,
};
