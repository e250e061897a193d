#include "replay/tracer_config.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
    MAX_CONFIG_BYTES = 8 << 20,
    MAX_JOBS = 1 << 12,       /* each is also replayed alone, on the whole network */
    MAX_EXACT_SIZES = 1 << 16 /* S lines of one file */
};

struct parser {
    const char *path;
    struct text text;
    char *rest;     /* of the present line */
    unsigned line;  /* of the last word */
    uint32_t ranks; /* of the jobs so far */
    uint32_t exact_sizes;
    /* The last T line, which holds for all jobs. */
    bool has_long;
    picoseconds long_from;
    picoseconds long_to;
    struct tracer_config *config;
    struct remarks *remarks;
    struct error *error;
};

static const char *next_word(struct parser *parser)
{
    for (;;) {
        const char *word = parser->rest ? text_word(&parser->rest) : NULL;
        if (word && word[0] != '#') {
            parser->line = parser->text.line;
            return word;
        }
        if (!(parser->rest = text_line(&parser->text)))
            return NULL;
    }
}

static bool expect_word(struct parser *parser, const char *what, const char **word)
{
    *word = next_word(parser);
    return *word || FAIL(parser->error, "the file ends where %s should be", what);
}

static bool expect_count(struct parser *parser, const char *what, uint64_t least, uint64_t most,
                         uint64_t *count)
{
    const char *word;
    return expect_word(parser, what, &word) &&
           (units_parse_count(word, least, most, count, parser->error) ||
            FAIL_BECAUSE(parser->error, "%s", what));
}

static bool expect_number(struct parser *parser, const char *what, double *number)
{
    const char *word;
    char *end;
    if (!expect_word(parser, what, &word))
        return false;
    *number = strtod(word, &end);
    return (!*end && *number >= 0 && *number <= 1e18) ||
           FAIL(parser->error, "%s: '%.80s' is not a number from 0 to 1e18", what, word);
}

static bool locate(struct parser *parser, const char *name, const char **path)
{
    char found[PATH_MAX];
    if (!path_search(found, name, parser->path, parser->remarks, parser->error))
        return false;
    *path = arena_string(&parser->config->paths, found);
    return true;
}

static bool read_job(struct parser *parser)
{
    struct tracer_job job = {0};
    const char *trace;
    const char *map;
    uint64_t ranks;
    uint64_t iterations;
    if (!expect_word(parser, "the trace of the next job", &trace))
        return false;
    job.line = parser->line;
    if (!locate(parser, trace, &job.trace) || !tracer_refuse_bigsim(job.trace, parser->error) ||
        !expect_word(parser, "the job's map, or NA,", &map))
        return false;
    if (parser->config->global_map && strcmp(map, "NA") == 0)
        return FAIL(parser->error, "with a global map every job needs a map of its own; write NA "
                                   "for both, or make both with 'ranktrace place'");
    if ((parser->config->global_map && !locate(parser, map, &job.map)) ||
        !expect_count(parser, "the job's number of ranks", 1, NETWORK_MAX_SLOTS, &ranks) ||
        !expect_count(parser, "the job's number of iterations", 1, INT32_MAX, &iterations))
        return false;
    job.ranks = (uint32_t)ranks;
    if ((parser->ranks += job.ranks) > NETWORK_MAX_SLOTS)
        return FAIL(parser->error, "the jobs have more than %d ranks", NETWORK_MAX_SLOTS);
    job.iterations = (uint32_t)iterations;
    ARRAY_PUSH(parser->config->jobs, job);
    return true;
}

static struct job_edits *expect_job(struct parser *parser)
{
    uint64_t job;
    return expect_count(parser, "the job's number", 0, parser->config->jobs.count - 1, &job)
               ? &parser->config->jobs.items[job].edits
               : NULL;
}

static bool read_size_change(struct parser *parser, bool exact)
{
    struct job_edits *edits = expect_job(parser);
    struct size_change change;
    if (!edits || !expect_count(parser, "the old size", 0, REPLAY_MAX_BYTES, &change.from) ||
        !expect_count(parser, "the new size", 0, REPLAY_MAX_BYTES, &change.to))
        return false;
    if (!exact) {
        edits->has_large = true;
        edits->large = change;
        return true;
    }
    if (++parser->exact_sizes > MAX_EXACT_SIZES)
        return FAIL(parser->error, "a config may have at most %d S lines", MAX_EXACT_SIZES);
    map_put(&edits->exact, change.from, (uint32_t)edits->new_sizes.count);
    ARRAY_PUSH(edits->new_sizes, change.to);
    return true;
}

static bool read_time_change(struct parser *parser)
{
    double from;
    double to;
    if (!expect_number(parser, "the old time in nanoseconds", &from) ||
        !expect_number(parser, "the new time in seconds", &to))
        return false;
    parser->has_long = true;
    parser->long_from = bounded_time(from * PS_PER_NS);
    parser->long_to = bounded_time(to * PS_PER_SECOND);
    return true;
}

static bool read_event_change(struct parser *parser)
{
    static const char *const names[] = {"scale_all", "user_code"};
    struct job_edits *edits = expect_job(parser);
    const char *name;
    double value;
    if (!edits || !expect_word(parser, "scale_all or user_code", &name) ||
        !expect_number(parser, name, &value))
        return false;
    if (strcmp(name, names[0]) == 0) {
        edits->speed = value;
        return value > 0 || FAIL(parser->error, "scale_all divides times, so it must be above 0");
    }
    if (strcmp(name, names[1]) == 0) {
        edits->has_fixed = true;
        edits->fixed = bounded_time(value * PS_PER_SECOND);
        return true;
    }
    if (!remarks_are_full(parser->remarks))
        remarks_add(
            parser->remarks, true,
            "%s:%u: '%.80s' has no effect, as only BigSim traces name their events; the nearest "
            "name that has one is '%s'",
            parser->path, parser->line, name, text_nearest(name, names, COUNT_OF(names)));
    return true;
}

static bool read_directive(struct parser *parser, const char *word)
{
    switch (word[1] ? 0 : toupper((unsigned char)word[0])) {
    case 'M':
        return read_size_change(parser, false);
    case 'S':
        return read_size_change(parser, true);
    case 'T':
        return read_time_change(parser);
    case 'E':
        return read_event_change(parser);
    default:
        return FAIL(parser->error,
                    "'%.80s' is not M, S, T or E; if it is one more job, raise the count of %zu",
                    word, parser->config->jobs.count);
    }
}

static bool read_all(struct parser *parser)
{
    const char *word;
    uint64_t jobs;
    if (!expect_word(parser, "the global map, or NA,", &word))
        return false;
    parser->config->map_line = parser->line;
    if (text_starts_with(word, "LPGROUPS"))
        return FAIL(parser->error, "this is a network config; the replay config comes after it");
    if ((strcmp(word, "NA") != 0 && !locate(parser, word, &parser->config->global_map)) ||
        !expect_count(parser, "the number of jobs", 1, MAX_JOBS, &jobs))
        return false;
    while (parser->config->jobs.count < jobs)
        if (!read_job(parser))
            return false;
    while ((word = next_word(parser)))
        if (!read_directive(parser, word))
            return false;
    for (size_t i = 0; i < jobs; i++) {
        struct job_edits *edits = &parser->config->jobs.items[i].edits;
        edits->has_long = parser->has_long;
        edits->long_from = parser->long_from;
        edits->long_to = parser->long_to;
    }
    return true;
}

bool tracer_config_read(struct tracer_config *config, const char *path, struct remarks *remarks,
                        struct error *error)
{
    *config = (struct tracer_config){0};
    struct parser parser = {
        .path = path, .line = 1, .config = config, .remarks = remarks, .error = error};
    if (!text_load(&parser.text, path, MAX_CONFIG_BYTES, error))
        return false;
    bool fine = read_all(&parser) || FAIL_BECAUSE(error, "%s:%u", path, parser.line);
    text_free(&parser.text);
    return fine;
}

void tracer_config_free(struct tracer_config *config)
{
    for (size_t i = 0; i < config->jobs.count; i++) {
        free(config->jobs.items[i].edits.new_sizes.items);
        map_free(&config->jobs.items[i].edits.exact);
    }
    free(config->jobs.items);
    arena_free(&config->paths);
    *config = (struct tracer_config){0};
}

bool tracer_refuse_bigsim(const char *path, struct error *error)
{
    char inside[PATH_MAX];
    const char *name = path_name(path);
    size_t stem = strlen("bgTrace");
    bool named =
        text_starts_with(name, "bgTrace") && !name[stem + strspn(name + stem, "0123456789")];
    if (!named && !(path_format(inside, "%s/bgTrace", path) && access(inside, F_OK) == 0))
        return true;
    return FAIL(error,
                "%s is a BigSim trace, and BigSim traces are unsupported; record the MPI program "
                "with 'ranktrace record', or give an OTF2 or Paraver trace",
                path);
}
