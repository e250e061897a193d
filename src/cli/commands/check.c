#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/rank_set.h"
#include "cli/input.h"
#include "cli/json.h"
#include "cli/page.h"
#include "model/cursor.h"
#include "model/rtrace/rtrace.h"

struct findings {
    const struct rtrace_health *health; /* empty for other formats */
    ARRAY(struct rtrace_loss) losses;
    ARRAY(uint32_t) missing;
    uint64_t events;
};

/* Decoding finds what a checksum cannot: a block that was wrong when it was written. */
static bool read_all(const struct trace *trace, struct findings *findings, struct error *error)
{
    for (uint32_t i = 0; i < trace->locations.count; i++) {
        struct cursor *cursor = cursor_open(trace, i, error);
        if (!cursor)
            return false;
        for (const struct event *event; (event = cursor_next(cursor)); findings->events++)
            if (event->kind == EVENT_GAP && event->operation == GAP_DAMAGE)
                ARRAY_PUSH(findings->losses,
                           (struct rtrace_loss){trace->locations.items[i].rank, event->time,
                                                event->time + event->duration});
        if (!cursor_close(cursor, error))
            return false;
    }
    for (uint32_t i = 0; i < trace->ranks.count; i++)
        if (trace->ranks.items[i].fate == RANK_MISSING && !trace->ranks.items[i].unselected)
            ARRAY_PUSH(findings->missing, i);
    return true;
}

static bool is_sound(const struct trace *trace, const struct findings *findings)
{
    /* Ranks of a job that died or is starting may never have begun. */
    for (size_t i = 0; findings->missing.count && i < trace->ranks.count; i++)
        if (trace->ranks.items[i].finalized)
            return false;
    return !trace->damaged && !findings->health->faults.count && !findings->losses.count;
}

static void print_json(const struct findings *findings, bool sound)
{
    json_t *document = json_object();
    json_t *damaged = json_array();
    json_t *gaps = json_array();
    for (size_t i = 0; i < findings->health->faults.count; i++) {
        const struct rtrace_fault *fault = &findings->health->faults.items[i];
        json_t *object = json_add(damaged);
        json_put(object, "file", json_text(fault->file));
        json_put(object, "offset", json_count(fault->offset));
        json_put(object, "message", json_text(fault->what));
    }
    for (size_t i = 0; i < findings->losses.count; i++) {
        json_t *object = json_add(gaps);
        json_put(object, "rank", json_count(findings->losses.items[i].rank));
        json_put(object, "from_s", json_seconds(findings->losses.items[i].from));
        json_put(object, "to_s", json_seconds(findings->losses.items[i].to));
    }
    json_put(document, "ok", json_boolean(sound));
    json_put(document, "blocks", json_count(findings->health->blocks));
    json_put(document, "events", json_count(findings->events));
    json_put(document, "unfinished_writes", json_count(findings->health->unfinished));
    json_put(document, "damaged", damaged);
    json_put(document, "gaps", gaps);
    json_put(document, "missing_ranks",
             json_ranks(findings->missing.items, findings->missing.count));
    json_print(document);
}

static void print_text(const struct trace *trace, const struct findings *findings, bool sound)
{
    const struct rtrace_health *health = findings->health;
    for (size_t i = 0; i < health->faults.count; i++)
        printf("%s: the block at byte %" PRIu64 " %s\n", health->faults.items[i].file,
               health->faults.items[i].offset, health->faults.items[i].what);
    for (size_t i = 0; i < findings->losses.count; i++)
        printf("rank %u lacks %.6f s to %.6f s\n", findings->losses.items[i].rank,
               units_seconds(findings->losses.items[i].from),
               units_seconds(findings->losses.items[i].to));
    if (findings->missing.count) {
        struct buffer list = {0};
        rank_list_print(&list, findings->missing.items, findings->missing.count, SIZE_MAX);
        printf("nothing is there of %s\n", buffer_text(&list));
        buffer_free(&list);
    }
    if (health->faults.count && !findings->losses.count && !findings->missing.count &&
        !trace->damaged)
        printf("no event is lost: what is damaged has a second copy\n");
    printf("%s is %s: ", trace->path, sound ? "sound" : "damaged");
    if (health->blocks)
        printf("%s good block%s, ", units_count(health->blocks).text, plural(health->blocks));
    printf("%s events of %zu rank%s\n", units_count(findings->events).text, trace->ranks.count,
           plural(trace->ranks.count));
}

static int run(const struct command *command, char **arguments)
{
    static const struct rtrace_health no_blocks;
    bool as_json = false;
    const char *tmp = NULL;
    const struct cli_option options[] = {JSON_OPTION(as_json), INPUT_TMP_OPTION(tmp), {0}};
    cli_parse(command, options, arguments, 1, 1);
    input_set_tmp(tmp);
    struct error error;
    bool ours = rtrace_recognises(arguments[0]);
    struct trace *trace =
        ours ? rtrace_open(arguments[0], &error) : input_open_trace(arguments[0], &error);
    if (!trace)
        return cli_fail(&error);
    struct findings findings = {.health = ours ? rtrace_health(trace) : &no_blocks};
    bool read = read_all(trace, &findings, &error);
    bool sound = is_sound(trace, &findings);
    if (!read)
        cli_fail(&error);
    else if (as_json)
        print_json(&findings, sound);
    else
        print_text(trace, &findings, sound);
    free(findings.losses.items);
    free(findings.missing.items);
    trace_close(trace);
    return read && sound ? STATUS_DONE : STATUS_FAILED;
}

const struct command command_check = {
    .name = "check",
    .summary = "verify every block of a trace",
    .usage = "ranktrace check TRACE [--json]",
    .details = "The exit status is 1 if anything is damaged. A run that was killed is not damage.",
    .example = "ranktrace check run.rtrace",
    .run = run,
};
