/* The files that a replay writes. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/output.h"
#include "cli/replay/session.h"
#include "formats/open.h"
#include "model/save.h"
#include "replay/predicted.h"
#include "store/live.h"
#include "store/settings.h"

enum product {
    PRODUCT_TRACE,
    PRODUCT_RANKFILE,
    PRODUCT_SLURM_HOSTFILE,
    PRODUCTS
};

static const char *const trace_contents[] = {"node*" DATA_SUFFIX, "node*" DEFS_SUFFIX,
                                             SETTINGS_FILE, NULL};
static const char *const table_contents[] = {"*-stats", "*-traffic", "model-net-category-*", NULL};

/* NULL if it is not wanted. Jobs after the first get their number before the ending. */
static char *product_path(const struct replay_request *request, enum product product, size_t job)
{
    const char *const paths[PRODUCTS] = {request->output, request->rankfile,
                                         request->slurm_hostfile};
    const char *path = paths[product];
    if (!path || !job)
        return path ? memory_format("%s", path) : NULL;
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    size_t stem = length;
    for (size_t i = length; i > 1 && path[i - 1] != '/' && stem == length; i--)
        stem = path[i - 1] == '.' && path[i - 2] != '/' ? i - 1 : stem;
    return memory_format("%.*s-job%zu%.*s", (int)stem, path, job, (int)(length - stem),
                         path + stem);
}

static bool can_write(struct output output, const struct replay_request *request,
                      const struct workload *workload, struct error *error)
{
    const char *const configs[] = {request->network, request->tracer_config, request->hosts,
                                   request->place};
    bool fine = true;
    for (size_t i = 0; fine && i < workload->jobs.count + COUNT_OF(configs); i++) {
        output.input = i < COUNT_OF(configs)
                           ? configs[i]
                           : workload->jobs.items[i - COUNT_OF(configs)].trace->path;
        fine = output_check(&output, error);
    }
    return fine;
}

static struct output output_of(const struct replay_request *request, enum product product,
                               const char *path)
{
    return (struct output){.path = path,
                           .force = request->force,
                           .contents = product == PRODUCT_TRACE ? trace_contents : NULL};
}

static struct output tables_of(const struct replay_request *request)
{
    return (struct output){
        .path = request->tables, .force = request->force, .contents = table_contents};
}

void files_check_usage(const struct command *command, const struct replay_request *request)
{
    const char *const paths[] = {request->output, request->tables, request->rankfile,
                                 request->slurm_hostfile};
    if (request->hosts && !request->rankfile && !request->slurm_hostfile)
        cli_usage_error(command,
                        "--hosts names the nodes for --rankfile or --slurm-hostfile; add one");
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        for (size_t k = 0; k < i; k++)
            if (paths[i] && paths[k] && strcmp(paths[i], paths[k]) == 0)
                cli_usage_error(command, "two outputs are named %s; give each its own name",
                                paths[i]);
}

bool files_check(const struct replay_request *request, const struct workload *workload,
                 size_t job_count, struct error *error)
{
    bool fine = !request->tables || can_write(tables_of(request), request, workload, error);
    for (size_t i = 0; fine && i < PRODUCTS * job_count; i++) {
        enum product product = i % PRODUCTS;
        char *path = product_path(request, product, i / PRODUCTS);
        fine = !path || can_write(output_of(request, product, path), request, workload, error);
        free(path);
    }
    return fine;
}

static bool write_trace(const struct point *point, uint32_t job, struct output *output,
                        struct error *error)
{
    struct trace *trace = predicted_open(&point->plan, &point->outcome, job);
    struct progress progress = progress_start(true);
    bool fine = output_begin(output, error);
    if (fine && !(fine = trace_save(trace, output->temporary, LAYOUT_FOLDER, &progress, error)))
        output_explain(output, error);
    fine = fine && output_commit(output, error);
    progress_end(&progress);
    output_discard();
    trace_close(trace);
    return fine;
}

static bool write_ranks(const struct point *point, uint32_t job, enum placement_format format,
                        struct output *output, struct error *error)
{
    const struct host_list *hosts = &point->workload->hosts;
    struct buffer contents = {0};
    bool fine = placement_format(&point->placement, point->network, format, job,
                                 hosts->names.items, hosts->names.count, &contents, error);
    if (!fine && point->request->hosts)
        error_prefix(error, "%s", point->request->hosts);
    fine = fine && output_save(output, &contents, error);
    buffer_free(&contents);
    return fine;
}

static bool write_tables(const struct point *point, struct error *error)
{
    struct output output = tables_of(point->request);
    if (!output_begin(&output, error))
        return false;
    bool fine = (folder_make(output.temporary) ||
                 FAIL_SYSTEM(error, "cannot make the folder %s", output.temporary)) &&
                usage_write_tables(&point->outcome.usage, point->network, output.temporary, error);
    if (!fine)
        output_explain(&output, error);
    fine = fine && output_commit(&output, error);
    output_discard();
    return fine;
}

bool files_write(const struct point *point, struct error *error)
{
    bool fine = !point->request->tables || write_tables(point, error);
    for (uint32_t i = 0; fine && i < PRODUCTS * point->placement.job_count; i++) {
        enum product product = i % PRODUCTS;
        uint32_t job = i / PRODUCTS;
        char *path = product_path(point->request, product, job);
        struct output output = output_of(point->request, product, path);
        if (path && product == PRODUCT_TRACE)
            fine = write_trace(point, job, &output, error);
        else if (path)
            fine = write_ranks(point, job,
                               product == PRODUCT_RANKFILE ? PLACEMENT_OPENMPI : PLACEMENT_SLURM,
                               &output, error);
        if (path && fine && job)
            cli_say("note: job %u is in %s", job, path);
        free(path);
    }
    return fine;
}

bool files_write_graph(const struct point *point, struct error *error)
{
    struct output output = {.path = network_graph_path(point->network),
                            .force = point->request->force};
    struct buffer graph = {0};
    network_write_graph(point->network, &graph);
    bool fine = output_save(&output, &graph, error);
    if (fine)
        cli_say("note: dump_topo is set, so the network's graph is in %s and nothing is replayed",
                output.path);
    buffer_free(&graph);
    return fine;
}
