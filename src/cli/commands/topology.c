#include <stdlib.h>
#include <string.h>

#include "analysis/remap.h"
#include "base/affixes.h"
#include "cli/export_formats.h"
#include "cli/output.h"
#include "cli/topology/survey.h"
#include "formats/cube/write.h"

struct request {
    struct study_options options;
    struct addition addition;
    struct output output;
    const char *metric;
    const char *region;
    const char *on;
    const char *machine;
    bool json;
};

/* By its name, or its number in the list. */
static const struct grid *find_grid(const struct survey *survey, const char *name,
                                    struct error *error)
{
    const struct grids *grids = &survey->grids;
    for (size_t i = 0; i < grids->list.count; i++)
        if (strcmp(grids->list.items[i].name, name) == 0)
            return &grids->list.items[i];
    uint64_t number;
    if (units_parse_count(name, 1, grids->list.count, &number, error))
        return &grids->list.items[number - 1];
    const char *path = survey->study->path;
    error_set(error,
              "%s has no topology '%s'; 'ranktrace topology %s' lists their names and numbers",
              path, name, path);
    return NULL;
}

/* The first grid of the application's that is not `other`, or NULL. */
static const struct grid *application_grid(const struct grids *grids, const struct grid *other)
{
    for (const struct grid *grid = grids->list.items; grid < grids->list.items + grids->list.count;
         grid++)
        if (grid != other && (grid->origin == GRID_DECLARED || grid->origin == GRID_INFERRED))
            return grid;
    return NULL;
}

/* A table of coordinates is taken for a machine's, and so is the last topology that somebody
 * named, if there is an application's beside it. */
static const struct grid *guess_machine(const struct grids *grids, const struct request *request)
{
    for (size_t i = grids->list.count; i-- > 0;) {
        const struct grid *grid = &grids->list.items[i];
        if (grid->origin == GRID_DECLARED && !text_starts_with(grid->name, "MPI_Cart"))
            return request->addition.coords || application_grid(grids, grid) ? grid : NULL;
    }
    return NULL;
}

static bool choose_grids(struct survey *survey, const struct request *request, struct error *error)
{
    const struct grids *grids = &survey->grids;
    survey->machine = request->machine ? find_grid(survey, request->machine, error)
                                       : guess_machine(grids, request);
    if (request->machine && !survey->machine)
        return false;
    survey->shown =
        request->addition.name ? &grids->list.items[grids->list.count - 1] : grids->list.items;
    if (request->on)
        survey->shown = find_grid(survey, request->on, error);
    bool is_application = request->on && survey->shown && survey->shown != survey->machine &&
                          survey->shown->origin <= GRID_INFERRED;
    survey->application =
        is_application ? survey->shown : application_grid(grids, survey->machine);
    return survey->shown != NULL;
}

static void count_hops(struct survey *survey)
{
    const struct study *study = survey->study;
    if (survey->machine && study->analysis)
        hops_of_messages(&survey->messages, survey->machine, study->analysis, &study->picked);
    if (survey->machine && survey->application)
        hops_of_neighbours(&survey->neighbours, survey->machine, survey->application,
                           study->definitions);
}

static bool save(const struct survey *survey, struct output *output, struct error *error)
{
    const struct study *study = survey->study;
    const struct grids *grids = &survey->grids;
    bool written =
        study->analysis || study->definitions->only_totals
            ? cube_write(study->profile, grids, &study->picked, output->temporary, error)
            : cube_add_topology(study->path, &grids->list.items[grids->list.count - 1],
                                output->temporary, error);
    if (written)
        export_check_cube_name(output->path);
    else
        output_explain(output, error);
    return written && output_commit(output, error);
}

static bool survey_study(const struct study *study, struct request *request, struct error *error)
{
    struct survey survey = {.study = study, .region = request->region};
    struct profile *remapped =
        request->metric && !study->analysis ? profile_remap(study->profile) : NULL;
    grids_find(&survey.grids, study->definitions, study->analysis);
    bool fine =
        (!request->addition.name || addition_make(request->options.command, &request->addition,
                                                  study->definitions, &survey.grids, error)) &&
        choose_grids(&survey, request, error) &&
        (!request->metric ||
         survey_measure(&survey, remapped ? remapped : study->profile, request->metric, error)) &&
        (!request->output.path || save(&survey, &request->output, error));
    if (fine) {
        count_hops(&survey);
        (request->json ? survey_print_json : survey_print_text)(&survey);
    }
    if (fine && request->addition.name && !request->output.path)
        cli_say("the new topology is not saved; add -o OUT.cubex to keep it");
    free(survey.messages.classes.items);
    free(survey.neighbours.classes.items);
    free(survey.values);
    grids_free(&survey.grids);
    profile_free(remapped);
    return fine;
}

static void check_usage(const struct command *command, const struct request *request)
{
    const struct addition *addition = &request->addition;
    if (addition->name && !addition->name[0])
        cli_usage_error(command, "--add needs a name for the topology");
    if (addition->name && !addition->dims && !addition->coords)
        cli_usage_error(command, "--add needs --dims, such as 4x6, or --coords FILE");
    if (!addition->name && (addition->dims || addition->dim_names || addition->periodic ||
                            addition->coords || request->output.path))
        cli_usage_error(command,
                        "--dims, --dim-names, --periodic, --coords and -o need --add NAME");
    if (request->region && !request->metric)
        cli_usage_error(command, "--region needs --metric NAME, such as --metric time");
}

static int run(const struct command *command, char **arguments)
{
    struct request request = {.options = study_defaults(command)};
    struct addition *addition = &request.addition;
    const struct cli_option options[] = {
        JSON_OPTION(request.json),
        {"--metric", 0, OPTION_TEXT, &request.metric, "NAME",
         "draw it: comp, mpi, mpi_latesender, ..."},
        {"--region", 0, OPTION_TEXT, &request.region, "NAME",
         "only its part in this region and below"},
        {"--on", 0, OPTION_TEXT, &request.on, "TOPOLOGY",
         "where to draw, by name or number (default 1)"},
        {"--machine", 0, OPTION_TEXT, &request.machine, "TOPOLOGY", "count hops on this one"},
        {"--add", 0, OPTION_TEXT, &addition->name, "NAME", "add a topology of this name"},
        {"--dims", 0, OPTION_TEXT, &addition->dims, "4x6",
         "its sizes; ranks fill it in their order"},
        {"--dim-names", 0, OPTION_TEXT, &addition->dim_names, "x,y",
         "the names of its dimensions"},
        {"--periodic", 0, OPTION_TEXT, &addition->periodic, "y,n", "which of them wrap around"},
        {"--coords", 0, OPTION_TEXT, &addition->coords, "FILE",
         "rows of a rank, rank.thread or host, and its coordinates"},
        {"--output", 'o', OPTION_TEXT, &request.output.path, "OUT.cubex",
         "the report with the new topology"},
        {"--force", 0, OPTION_FLAG, &request.output.force, NULL, "replace an earlier OUT"},
        INPUT_PART_OPTIONS(request.options.part),
        STUDY_OPTIONS(request.options),
        {0},
    };
    cli_parse(command, options, arguments, 1, 1);
    check_usage(command, &request);
    request.output.input = arguments[0];
    struct error error;
    struct study study = {0};
    bool done = (!request.output.path || output_begin(&request.output, &error)) &&
                study_open(&study, arguments[0], &request.options, &error) &&
                survey_study(&study, &request, &error);
    study_close(&study);
    output_discard();
    return done ? STATUS_DONE : cli_fail(&error);
}

const struct command command_topology = {
    .name = "topology",
    .summary = "list topologies, draw a metric over one, or add one to a .cubex",
    .usage = "ranktrace topology INPUT [--json] [--metric NAME] [--on TOPOLOGY]\n"
             "ranktrace topology INPUT --add NAME --dims 4x6 [--coords FILE] [-o OUT.cubex]",
    .details =
        "Every input has Process x Thread and Node x Core, and a topology for each Cartesian\n"
        "communicator. Without one, a grid is inferred from who sends to whom, if one fits.\n"
        "With a machine's coordinates, it reports how many hops the messages travel.",
    .example = "ranktrace topology run.rtrace --metric mpi_latesender\n"
               "ranktrace topology profile.cubex --add grid --dims 4x6 -o grid.cubex\n"
               "ranktrace topology run.rtrace --add mesh --dims 8x8 --coords hosts.csv",
    .run = run,
};
