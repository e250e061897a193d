#include <string.h>

#include "cli/output.h"
#include "cli/page.h"
#include "cli/score/listing.h"
#include "cli/study.h"

#define SORT_KEYS "maxbuffer|totaltime|timepervisit|visits|name"

struct request {
    struct listing listing;
    const char *filter;
    struct output generated;
    bool json;
    struct study_options study;
};

/* A position in SORT_KEYS. */
static int sort_key;

static double weight_of(const struct score_sum *sum)
{
    double weights[] = {(double)sum->max_buffer, sum->seconds, score_time_a_visit(sum),
                        (double)sum->visits, 0};
    return weights[sort_key];
}

static int by_weight(const void *left, const void *right)
{
    const struct score_region *a = left;
    const struct score_region *b = right;
    int order = COMPARE(weight_of(&b->sum), weight_of(&a->sum));
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : COMPARE(a->region, b->region);
}

static bool generate(struct output *output, const struct score *score, struct error *error)
{
    struct buffer text = {0};
    size_t count = score_write_filter(&text, score);
    bool saved = output_save(output, &text, error);
    buffer_free(&text);
    if (!saved)
        return false;
    cli_say("%s leaves out %zu region%s; use it with: ranktrace record --filter %s", output->path,
            count, plural(count), output->path);
    return true;
}

static bool present(struct request *request, const struct profile *profile,
                    const struct filter *filter, struct error *error)
{
    struct score score;
    if (profile_metric(profile, METRIC_VISITS) == NONE)
        cli_say("warning: %s has no metric 'visits', so no region adds to the estimate",
                profile->definitions->path);
    score_make(&score, profile, filter);
    ARRAY_SORT(score.regions, by_weight);
    /* First, as a reader that stops early, such as head, ends this process. */
    bool fine = !request->generated.path || generate(&request->generated, &score, error);
    if (request->json)
        json_print(score_json(&score));
    else
        score_print(stdout, &score, &request->listing);
    score_free(&score);
    return fine;
}

static bool score(const char *path, struct request *request, struct error *error)
{
    struct filter *filter = NULL;
    if (request->filter && !(filter = filter_load(request->filter, error)))
        return false;
    struct study study = {0};
    request->generated.input = path;
    bool fine = (!request->generated.path || output_check(&request->generated, error)) &&
                study_open(&study, path, &request->study, error) &&
                present(request, study.profile, filter, error);
    study_close(&study);
    filter_free(filter);
    return fine;
}

static int run(const struct command *command, char **arguments)
{
    struct request request = {.study = study_defaults(command)};
    const struct cli_option options[] = {
        {"--regions", 'r', OPTION_FLAG, &request.listing.regions, NULL, "list every region"},
        {"--filter", 'f', OPTION_TEXT, &request.filter, "FILTER", "show what this filter saves"},
        {"--generate", 'g', OPTION_TEXT, &request.generated.path, "FILE",
         "write a filter for the short, frequent functions"},
        {"--force", 0, OPTION_FLAG, &request.generated.force, NULL, "replace an earlier FILE"},
        {"--mangled", 'm', OPTION_FLAG, &request.listing.mangled, NULL, "list the linker's names"},
        {"--sort", 's', OPTION_CHOICE, &sort_key, SORT_KEYS, "the order of the regions"},
        JSON_OPTION(request.json),
        STUDY_JOBS_OPTION(request.study),
        INPUT_TMP_OPTION(request.study.analysis.tmp),
        {0},
    };
    cli_parse(command, options, arguments, 1, 1);
    request.listing.filtered = request.filter != NULL;
    request.study.raw_clocks = true;
    struct error error;
    return score(arguments[0], &request, &error) ? STATUS_DONE : cli_fail(&error);
}

const struct command command_score = {
    .name = "score",
    .summary = "estimate a trace's size, and what a filter would save",
    .usage = "ranktrace score INPUT [-r] [-f FILTER] [--generate FILE] [--json]",
    .details =
        "INPUT is a trace, a recording made with --profile, or a .cubex. The table is that\n"
        "of scorep-score: USR regions are the program's own, and COM those above MPI.",
    .example = "ranktrace score profile.rtrace -r --generate short.filter\n"
               "ranktrace score profile.cubex -f short.filter",
    .run = run,
};
