/* What `record` is to do, from its flags and from the environment. */
#pragma once

#include "cli/cli.h"
#include "cli/record_wishes.h"
#include "keeper/claim.h"
#include "keeper/launch.h"
#include "store/host.h"

struct record_plan {
    char **command;
    char trace[PATH_MAX];
    enum folder_rule rule;
    struct wishes wishes;
    struct settings settings;
    struct installation installation;
    struct placement placement; /* rank -1 around a launcher, or without one */
    nanoseconds hang_timeout;   /* 0 for none */
    struct buffer filter;       /* its text, if the settings say that there is one */
    bool no_report;
    bool unrecorded; /* the environment asks for no recording at all */
};

/* Exits on wrong usage. */
MUST_CHECK bool record_plan_make(struct record_plan *plan, const struct command *command,
                                 char **arguments, struct error *error);
