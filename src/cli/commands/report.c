#include "cli/report/report.h"
#include "analysis/transport.h"

struct request {
    bool json;
    bool all;
    struct study_options study;
};

static int report(const char *path, const struct request *request)
{
    struct study study;
    struct error error;
    bool fine = study_open(&study, path, &request->study, &error);
    if (fine && study.definitions) {
        struct figures figures;
        figures_collect(&figures, &study, request->all ? SIZE_MAX : LISTED);
        if (!study.complete && !study.definitions->warnings.count)
            cli_say("warning: %s is incomplete", path);
        if (request->json)
            json_print(report_json(&figures));
        else
            report_print(stdout, &figures, request->all);
        figures_free(&figures);
    }
    study_close(&study);
    if (fine)
        return STATUS_DONE;
    const struct transport *transport = request->study.analysis.transport;
    return transport && transport->index ? STATUS_FAILED : cli_fail(&error);
}

static int run(const struct command *command, char **arguments)
{
    struct request request = {.study = study_defaults(command)};
    struct analysis_options *analysis = &request.study.analysis;
    bool pop = false;
    const struct cli_option options[] = {
        JSON_OPTION(request.json),
        {"--all", 'a', OPTION_FLAG, &request.all, NULL, "print every row, not just a screenful"},
        {"--pop", 0, OPTION_FLAG, &pop, NULL,
         "find the serialisation and transfer efficiencies of a long trace too"},
        INPUT_PART_OPTIONS(request.study.part),
        STUDY_OPTIONS(request.study),
        {0},
    };
    cli_parse(command, options, arguments, 1, 1);
    request.study.most_replayed = pop ? UINT64_MAX : REPLAYED;

    struct error error;
    enum launch launch = transport_open(&analysis->transport, &error);
    if (launch == LAUNCH_SPARE)
        return STATUS_DONE;
    if (launch == LAUNCH_FIRST)
        cli_say("warning: one process does all the work: %s", error.message);
    int status = report(arguments[0], &request);
    fflush(stdout);
    transport_close(analysis->transport);
    return status;
}

const struct command command_report = {
    .name = "report",
    .summary = "say where a run's time went, and what to try",
    .usage = "ranktrace report INPUT [OPTIONS]\n"
             "mpirun -n N ranktrace report INPUT [OPTIONS]",
    .details =
        "INPUT is a recording, also of a job that died or is still running, an OTF2 archive,\n"
        "a Paraver trace or a .cubex profile. Under mpirun or srun the processes share the\n"
        "work, with the same result.",
    .example = "ranktrace report run.rtrace\n"
               "ranktrace report run.rtrace --from 10s --to 20s --ranks 0-63 --json",
    .run = run,
};
