#include <stdlib.h>

#include "cli/diff/comparison.h"

static void compare(struct comparison *comparison)
{
    const struct study *studies = comparison->studies;
    struct diff_run *runs = NEW(struct diff_run, comparison->count);
    bool scales = false;
    for (size_t run = 0; run < comparison->count; run++) {
        const struct breakdown *breakdown = &studies[run].breakdown;
        const struct component *ranks = &studies[run].components.shown;
        comparison->teams[run] = thread_use_measure(breakdown, ranks);
        runs[run] = (struct diff_run){breakdown, ranks, comparison->teams[run].threads};
        scales |= studies[run].definitions->ranks.count != studies[0].definitions->ranks.count;
    }
    for (size_t run = 1; run < comparison->count; run++) {
        diff_times(&comparison->differences[run], (struct diff_run[]){runs[0], runs[run]});
        diff_setups(&comparison->changes[run], studies[0].definitions, studies[run].definitions);
    }
    if (scales) {
        comparison->scaling = NEW(struct scaling_row, comparison->count);
        comparison->mode =
            diff_scaling(runs, comparison->count, comparison->mode, comparison->scaling);
    }
    free(runs);
}

static void comparison_free(struct comparison *comparison)
{
    for (size_t run = 0; run < comparison->count; run++) {
        free(comparison->differences[run].list.items);
        changes_free(&comparison->changes[run]);
        study_close(&comparison->studies[run]);
    }
    free(comparison->studies);
    free(comparison->teams);
    free(comparison->differences);
    free(comparison->changes);
    free(comparison->scaling);
}

static int run(const struct command *command, char **arguments)
{
    struct study_options study = study_defaults(command);
    bool json = false, all = false;
    int mode = SCALING_GUESS;
    const struct cli_option options[] = {
        JSON_OPTION(json),
        {"--all", 'a', OPTION_FLAG, &all, NULL, "print every difference and change"},
        {"--scaling", 0, OPTION_CHOICE, &mode, "auto|strong|weak",
         "whether the problem grew with the ranks (default: guess)"},
        STUDY_OPTIONS(study),
        {0},
    };
    size_t count = (size_t)cli_parse(command, options, arguments, 2, OPERANDS_ANY);
    struct comparison comparison = {.count = count,
                                    .studies = NEW(struct study, count),
                                    .teams = NEW(struct thread_use, count),
                                    .differences = NEW(struct differences, count),
                                    .changes = NEW(struct changes, count),
                                    .mode = (enum scaling_mode)mode};
    struct error error;
    bool fine = true;
    for (size_t i = 0; i < count && fine; i++)
        fine = study_open(&comparison.studies[i], arguments[i], &study, &error);
    if (fine) {
        compare(&comparison);
        if (json)
            json_print(comparison_json(&comparison));
        else
            comparison_print(stdout, &comparison, all);
    }
    comparison_free(&comparison);
    return fine ? STATUS_DONE : cli_fail(&error);
}

const struct command command_diff = {
    .name = "diff",
    .summary = "say why one run is slower than another, and how a program scales",
    .usage = "ranktrace diff INPUT INPUT... [OPTIONS]",
    .details =
        "Each INPUT is compared with the first, and is a recording, an OTF2 archive, a Paraver\n"
        "trace or a .cubex profile. Runs with different numbers of ranks also get a table of\n"
        "their scaling.",
    .example = "ranktrace diff before.rtrace after.rtrace\n"
               "ranktrace diff n16.rtrace n64.rtrace n256.rtrace",
    .run = run,
};
