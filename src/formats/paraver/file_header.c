/* The lines of a .prv that define things: the first, and those of communicators. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "formats/claims.h"
#include "formats/paraver/file.h"

enum {
    /* Years since 1900 that nanoseconds since 1970 can hold. Undated traces say 1970. */
    FIRST_YEAR = 71,
    LAST_YEAR = 299
};

/* The header's tasks, which become ranks only once all are known to be within the limits. */
struct roster {
    ARRAY(uint32_t) nodes; /* of each task, from 0 */
    uint64_t node_count;   /* as the header gives it */
    uint64_t threads;
};

static bool skip(const char **at, const char *text)
{
    size_t length = strlen(text);
    *at += strspn(*at, " \t");
    bool found = strncmp(*at, text, length) == 0;
    *at += found ? length : 0;
    return found;
}

static bool take(const char **at, uint64_t least, uint64_t most, uint64_t *number)
{
    const char *digits = *at + strspn(*at, " \t");
    *number = 0;
    for (*at = digits; **at >= '0' && **at <= '9' && *number <= most; ++*at)
        *number = *number * 10 + (uint64_t)(**at - '0');
    return *at > digits && *number >= least && *number <= most;
}

static const char *expect_ending(const char *at, struct error *error)
{
    at += strspn(at, " \t");
    if (!lines_is_ending(*at))
        error_set(error, "the line goes on where it should end");
    return lines_is_ending(*at) ? at : NULL;
}

static bool parse_date(struct prv_file *file, const char **at, struct error *error)
{
    if (!skip(at, "#Paraver") || !skip(at, "("))
        return FAIL(error, "it does not begin with #Paraver (DATE)");
    struct tm date = {0};
    if (strptime(*at, "%d/%m/%Y at %H:%M", &date) && date.tm_year >= FIRST_YEAR &&
        date.tm_year <= LAST_YEAR)
        file->trace->start_epoch = timegm(&date) * SECOND;
    *at += strcspn(*at, ")\r\n");
    return skip(at, "):") || FAIL(error, "its date is not followed by '):'");
}

static bool parse_end(struct prv_file *file, const char **at, struct error *error)
{
    uint64_t end = 0;
    bool is_number = take(at, 0, PRV_MOST_TIME, &end);
    nanoseconds unit = skip(at, "_ns") ? 1 : skip(at, "_ms") ? MILLISECOND : MICROSECOND;
    if (unit == MICROSECOND)
        skip(at, "_us");
    file->most_time = PRV_MOST_TIME / unit;
    if (!is_number || end > (uint64_t)file->most_time || !skip(at, ":"))
        return FAIL(error, "the trace's length must read like 5000_ns, and be under 36 years");
    file->heading.unit = unit;
    file->heading.end = (nanoseconds)end * unit;
    return true;
}

static bool parse_nodes(struct prv_file *file, const char **at, struct roster *roster,
                        struct error *error)
{
    struct prv_machine *machine = &file->heading.machine;
    uint64_t all = 0;
    bool fine = take(at, 0, UINT32_MAX, &roster->node_count);
    if (!claims_check_threads(roster->node_count, file->trace->stored_bytes, error))
        return false;
    if (fine && skip(at, "(")) {
        ARRAY_PUSH(machine->first_cpus, 0);
        do {
            uint64_t cpus = 0;
            fine = take(at, 0, UINT32_MAX, &cpus);
            if (machine->first_cpus.count <= roster->node_count)
                ARRAY_PUSH(machine->first_cpus, all += cpus);
        } while (fine && skip(at, ","));
        fine = fine && skip(at, ")");
    }
    return (fine && skip(at, ":")) || FAIL(error, "its nodes must read like 2(4,4), or 0");
}

static bool parse_application(struct prv_file *file, const char **at, struct roster *roster,
                              struct error *error)
{
    uint64_t nodes = roster->node_count;
    uint64_t tasks = 0;
    uint64_t comms = 0;
    if (!skip(at, ":") || !take(at, 1, UINT32_MAX, &tasks) || !skip(at, "("))
        return FAIL(error, "an application must read like 2(1:1,1:1)");
    for (uint64_t task = 1; task <= tasks; task++) {
        uint64_t threads = 0;
        uint64_t node = 0;
        if (!take(at, 1, UINT32_MAX, &threads) || !skip(at, ":") ||
            !take(at, 0, nodes ? nodes : UINT32_MAX, &node) || !skip(at, task < tasks ? "," : ")"))
            return FAIL(error,
                        "task %" PRIu64 " of the %" PRIu64 " that it claims is not given as "
                        "THREADS:NODE, with one of its %" PRIu64 " nodes",
                        task, tasks, nodes);
        roster->threads += threads;
        if (roster->threads > MOST_THREADS_OF_A_FILE)
            return claims_check_threads(roster->threads, file->trace->stored_bytes, error);
        ARRAY_PUSH(roster->nodes, nodes && node ? (uint32_t)node - 1 : 0);
        ARRAY_PUSH(file->heading.firsts[LEVEL_TASK], (uint32_t)roster->threads);
    }
    ARRAY_PUSH(file->heading.firsts[LEVEL_APPLICATION], (uint32_t)roster->nodes.count);
    return !skip(at, ",") || take(at, 0, UINT32_MAX, &comms) ||
           FAIL(error, "the number of communicators is missing after a comma");
}

static void add_ranks(struct prv_file *file, const struct roster *roster)
{
    struct trace *trace = file->trace;
    const uint32_t *firsts = file->heading.firsts[LEVEL_TASK].items;
    for (size_t task = 0; task < roster->nodes.count; task++) {
        while (trace->nodes.count <= roster->nodes.items[task])
            ARRAY_PUSH(trace->nodes, (struct node){.name = arena_format(&trace->arena, "node%zu",
                                                                        trace->nodes.count + 1)});
        trace_add_rank(trace, roster->nodes.items[task], firsts[task + 1] - firsts[task]);
    }
    file->heading.machine.cpus = NEW(uint32_t, roster->threads);
    file->latest_comms = NEW(uint64_t, roster->nodes.count);
}

const char *prv_parse_header(struct prv_file *file, struct error *error)
{
    const char *at = file->lines.at;
    struct roster roster = {0};
    uint64_t applications = 0;
    for (unsigned level = LEVEL_TASK; level < LEVEL_KINDS; level++)
        ARRAY_PUSH(file->heading.firsts[level], 0);
    bool fine = parse_date(file, &at, error) && parse_end(file, &at, error) &&
                parse_nodes(file, &at, &roster, error) &&
                (take(&at, 1, UINT32_MAX, &applications) ||
                 FAIL(error, "the number of applications is missing"));
    for (uint64_t i = 0; fine && i < applications; i++)
        fine = parse_application(file, &at, &roster, error);
    ARRAY_PUSH(file->heading.firsts[LEVEL_WORKLOAD], (uint32_t)applications);
    fine = fine && claims_check_threads(roster.threads, file->trace->stored_bytes, error);
    at = fine ? expect_ending(at, error) : NULL;
    if (at)
        add_ranks(file, &roster);
    else
        error_prefix(error, "the header is malformed");
    free(roster.nodes.items);
    return at;
}

static uint32_t *add_comm(struct prv_file *file, uint64_t key, uint64_t size, struct error *error)
{
    struct trace *trace = file->trace;
    file->members += size;
    if (!claims_check_members(file->members, trace->stored_bytes, error))
        return NULL;
    uint32_t *members = ARENA_NEW(&trace->arena, uint32_t, size);
    map_put(&file->comms, key, (uint32_t)trace->comms.count);
    ARRAY_PUSH(
        trace->comms,
        (struct comm){.name = "", .parent = NONE, .size = (uint32_t)size, .members = members});
    return members;
}

/* For the communicator of the present line. */
static bool are_distinct(struct prv_file *file, const uint32_t *members, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (file->latest_comms[members[i]] == file->lines.number)
            return false;
        file->latest_comms[members[i]] = file->lines.number;
    }
    return true;
}

static bool parse_members(struct prv_file *file, const char **at, uint64_t key,
                          struct error *error)
{
    const uint32_t *firsts = file->heading.firsts[LEVEL_APPLICATION].items + (key >> 32);
    uint32_t tasks = firsts[1] - firsts[0];
    uint64_t size = 0;
    if (!skip(at, ":") || !take(at, 1, tasks, &size))
        return FAIL(error, "a communicator's size must be from 1 to the %u tasks", tasks);
    uint32_t *members = add_comm(file, key, size, error);
    for (uint64_t i = 0, task = 0; members && i < size; i++) {
        if (!skip(at, ":") || !take(at, 1, tasks, &task))
            return FAIL(error, "member %" PRIu64 " of the communicator is no task from 1 to %u",
                        i + 1, tasks);
        members[i] = firsts[0] + (uint32_t)task - 1;
    }
    return members && (are_distinct(file, members, size) ||
                       FAIL(error, "the communicator has one task twice"));
}

/* Its collectives involve both groups, so it becomes one communicator of them all. */
static bool parse_intercomm(struct prv_file *file, const char **at, uint64_t key,
                            struct error *error)
{
    struct comm groups[2];
    bool known = true;
    for (unsigned i = 0; i < 2; i++) {
        uint64_t id = 0;
        uint64_t leader = 0;
        if (!skip(at, ":") || !take(at, 0, UINT32_MAX, &id) || !skip(at, ":") ||
            !take(at, 0, UINT32_MAX, &leader))
            return FAIL(error, "an intercommunicator reads i:APPL:ID:COMM:LEADER:COMM:LEADER");
        uint32_t comm = map_get(&file->comms, key >> 32 << 32 | id);
        known = known && comm != NONE;
        if (known)
            groups[i] = file->trace->comms.items[comm];
    }
    if (!known)
        return true;
    uint32_t *members = add_comm(file, key, (uint64_t)groups[0].size + groups[1].size, error);
    if (!members)
        return false;
    memcpy(members, groups[0].members, groups[0].size * sizeof *members);
    memcpy(members + groups[0].size, groups[1].members, groups[1].size * sizeof *members);
    if (!are_distinct(file, members, groups[0].size + groups[1].size)) {
        map_take(&file->comms, key);
        file->trace->comms.count--;
    }
    return true;
}

const char *prv_parse_comm(struct prv_file *file, struct error *error)
{
    const char *at = file->lines.at;
    uint32_t applications = prv_heading_count(&file->heading, LEVEL_APPLICATION);
    uint64_t application = 0;
    uint64_t id = 0;
    bool is_plain = skip(&at, "c:") || skip(&at, "C:");
    if ((!is_plain && !skip(&at, "i:") && !skip(&at, "I:")) ||
        !take(&at, 1, applications, &application) || !skip(&at, ":") ||
        !take(&at, 0, UINT32_MAX, &id)) {
        error_set(error, "a communicator reads c:APPL:ID:SIZE:TASK..., with APPL from 1 to %u",
                  applications);
        return NULL;
    }
    uint64_t key = (application - 1) << 32 | id;
    bool fine =
        is_plain ? parse_members(file, &at, key, error) : parse_intercomm(file, &at, key, error);
    return fine ? expect_ending(at, error) : NULL;
}
