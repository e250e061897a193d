/* How a command opens its input and narrows it with --from, --to and --ranks. */
#pragma once

#include "base/rank_set.h"
#include "cli/cli.h"
#include "formats/open.h"

/* Like formats_open and formats_open_trace, and the input's warnings go to standard error. */
MUST_CHECK bool input_open(const char *path, struct input *input, struct error *error);
struct trace *input_open_trace(const char *path, struct error *error);

/* The same for our own format, which may hold a profile: that has no events. */
struct trace *input_open_recording(const char *path, struct error *error);

/* The values of the three options. */
struct input_part {
    nanoseconds from;
    nanoseconds to;
    const char *ranks;
};

#define INPUT_WHOLE ((struct input_part){0, INT64_MAX, NULL})

/* Three rows of a command's list of options. */
/* clang-format off */
#define INPUT_PART_OPTIONS(part)                                                                  \
    {"--from", 0, OPTION_TIME, &(part).from, "TIME", "begin at this time since the start: 1.5s"}, \
    {"--to", 0, OPTION_TIME, &(part).to, "TIME", "end before this time"},                         \
    {"--ranks", 0, OPTION_TEXT, &(part).ranks, "LIST", "only these ranks: 0-3,8"}
/* clang-format on */

bool input_part_is_whole(const struct input_part *part);

/* Fills `ranks`, or exits with STATUS_USAGE if the part is malformed or not in the input. */
void input_check_part(const struct command *command, const struct input_part *part,
                      const char *path, nanoseconds duration, uint32_t rank_count,
                      struct rank_set *ranks);

/* Returns the view of model/selection.h, which then owns `trace`, or `trace` itself if nothing is
 * left out. Exits with STATUS_USAGE if the part is malformed or not in the trace. */
struct trace *input_select(const struct command *command, struct trace *trace,
                           const struct input_part *part);

/* Rows of a command's list of options. `raw` is a bool, and `tmp` a const char *. */
/* clang-format off */
#define INPUT_RAW_CLOCKS_OPTION(raw)                                                              \
    {"--raw-clocks", 0, OPTION_FLAG, &(raw), NULL, "leave the times as they were recorded"}
#define INPUT_TMP_OPTION(tmp)                                                                     \
    {"--tmp", 0, OPTION_TEXT, &(tmp), "DIR",                                                      \
     "where temporary data goes (default $TMPDIR, or /tmp)"}
/* clang-format on */

/* Makes the readers that convert their input keep it in this folder. Accepts NULL. */
void input_set_tmp(const char *folder);
