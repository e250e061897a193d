#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/browser.h"
#include "cli/viewing.h"
#include "view/server.h"

static void announce(const struct server *server, bool opens_browser)
{
    char *url = memory_format("http://127.0.0.1:%u/%s/", server->port, server->token);
    printf("%s\n", url);
    if (browser_is_remote())
        browser_print_tunnel(server->port);
    else if (opens_browser)
        browser_open(url);
    fflush(stdout);
    cli_say("serving until Ctrl-C");
    free(url);
}

static bool serve(struct server *server, struct viewer *viewer, bool opens_browser,
                  struct error *error)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t awaited;
    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        /* nohup ignores a hang-up for us, and a blocked signal would come all the same. */
        struct sigaction action;
        if (endings[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&awaited, endings[i]);
    }
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    signal(SIGPIPE, SIG_IGN);
    server->compresses = browser_is_remote();
    if (!server_start(server, viewer, error))
        return false;
    announce(server, opens_browser);
    int number;
    sigwait(&awaited, &number);
    browser_clean_up();
    /* A second signal need not wait for a long request. */
    pthread_sigmask(SIG_UNBLOCK, &awaited, NULL);
    return true;
}

static int run(const struct command *command, char **arguments)
{
    struct study_options study = study_defaults(command);
    const char *port_text = "0";
    bool no_browser = false;
    const struct cli_option options[] = {
        {"--port", 'p', OPTION_TEXT, &port_text, "N", "listen on this port (default: a free one)"},
        {"--no-browser", 0, OPTION_FLAG, &no_browser, NULL, "only print the address"},
        STUDY_OPTIONS(study),
        {0},
    };
    cli_parse(command, options, arguments, 1, 1);
    struct error error;
    uint64_t port;
    if (!units_parse_count(port_text, 0, UINT16_MAX, &port, &error))
        cli_usage_error(command, "--port: %s", error.message);

    /* A port that is taken should not show only after the index is built. */
    struct server server;
    struct viewing viewing;
    bool opened = server_listen(&server, (uint16_t)port, &error) &&
                  viewing_open(&viewing, arguments[0], &study, true, &error);
    bool served = opened && serve(&server, &viewing.viewer, !no_browser, &error);
    server_stop(&server);
    if (opened)
        viewer_free(&viewing.viewer);
    return served ? STATUS_DONE : cli_fail(&error);
}

const struct command command_view = {
    .name = "view",
    .summary = "show a run's timeline, trees and topology in a browser",
    .usage = "ranktrace view INPUT [--port N] [--no-browser]",
    .details = "The first line of output is the page's address. Whoever has it can see the run.\n"
               "Under ssh, the line that forwards the port to your own computer follows.\n"
               "A trace is indexed once, into INPUT.ranktrace-index, or into ~/.cache/ranktrace\n"
               "if its folder is read-only. An index may be removed at any time.",
    .example = "ranktrace view run.rtrace\n"
               "ranktrace view profile.cubex --port 8700 --no-browser",
    .run = run,
};
