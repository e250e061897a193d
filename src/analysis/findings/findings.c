#include "analysis/findings.h"

#include <stdlib.h>

#include "analysis/findings/inquiry.h"

/* A component that computes less than this, and is sent more than it sends, is a server. */
#define SERVER_EFFICIENCY 0.25

enum {
    LISTED_RUNS = 4,
    MOST_CPUS = 1 << 13
};

const struct finding_name finding_names[FINDING_KINDS] = {
    [FINDING_IMBALANCE] = {"imbalance", "Load imbalance"},
    [FINDING_SLOW_NODE] = {"slow_node", "Slow node"},
    [FINDING_CHAIN] = {"serialisation", "Serialised chain"},
    [FINDING_JITTER] = {"jitter", "Ranks take turns being late"},
    [FINDING_TINY_MESSAGES] = {"tiny_messages", "Many tiny messages"},
    [FINDING_TRANSFER] = {"transfer", "Message transfer"},
    [FINDING_POLLING] = {"polling", "Polling"},
    [FINDING_COLLECTIVES] = {"collectives", "Costly collectives"},
    [FINDING_ONE_SIDED] = {"one_sided", "One-sided communication"},
    [FINDING_MANAGEMENT] = {"management", "Setting up communicators"},
    [FINDING_FILES] = {"io", "File I/O"},
    [FINDING_COUPLING] = {"coupling", "Waiting for another component"},
    [FINDING_IDLE_THREADS] = {"idle_threads", "Idle threads"},
    [FINDING_THREAD_IMBALANCE] = {"thread_imbalance", "Imbalance between threads"},
    [FINDING_LOCKS] = {"locks", "Waiting for locks"},
    [FINDING_THREAD_RUNTIME] = {"thread_runtime", "Costly barriers"},
    [FINDING_TASK_CHAIN] = {"task_chain", "Long chain of tasks"},
    [FINDING_TASK_DELAY] = {"task_delay", "Ready tasks start late"},
    [FINDING_TINY_TASKS] = {"tiny_tasks", "Many tiny tasks"},
    [FINDING_IDLE_WORKERS] = {"idle_workers", "Idle workers"},
};

struct finding *inquiry_add(const struct inquiry *inquiry, enum finding_kind kind, double cost,
                            uint32_t place)
{
    if (!(cost >= inquiry->least_cost))
        return NULL;
    struct findings *findings = inquiry->findings;
    ARRAY_PUSH(findings->list, (struct finding){.kind = kind,
                                                .component = inquiry->id,
                                                .cost = cost,
                                                .share = MIN(cost / inquiry->budget, 1),
                                                .bearer = "rank",
                                                .bearers = inquiry->size,
                                                .place = place});
    return &findings->list.items[findings->list.count - 1];
}

double *inquiry_values(const struct inquiry *inquiry, uint32_t place, enum quantity quantity)
{
    double *values = NEW(double, inquiry->breakdown->ranks);
    breakdown_add(inquiry->breakdown, place, quantity, values);
    return values;
}

double *inquiry_busy_times(const struct inquiry *inquiry, uint32_t place)
{
    double *times = inquiry_values(inquiry, place, QUANTITY_WAITING);
    for (size_t rank = 0; rank < inquiry->breakdown->ranks; rank++)
        times[rank] = -times[rank];
    breakdown_add(inquiry->breakdown, place, QUANTITY_TIME, times);
    return times;
}

bool inquiry_hides_waiting(const struct inquiry *inquiry, enum activity activity)
{
    if (activity == ACTIVITY_MESSAGES || activity == ACTIVITY_FILES)
        return !breakdown_knows(inquiry->breakdown, QUANTITY_WAITING);
    return activity_is_mpi(activity) && activity != ACTIVITY_INIT_FINALIZE;
}

uint32_t inquiry_top_place(const struct inquiry *inquiry, enum quantity quantity)
{
    uint32_t top = NONE;
    double most = 0;
    for (uint32_t place = 0; place < inquiry->breakdown->places.count; place++) {
        double value = breakdown_sum(inquiry->breakdown, place, quantity, inquiry->component);
        if (value > most) {
            most = value;
            top = place;
        }
    }
    return top;
}

struct component inquiry_leaders(const struct inquiry *inquiry, const double *by_rank, double part)
{
    struct component leaders = {0};
    double most = spread_over(by_rank, inquiry->component).most;
    for (size_t i = 0; i < inquiry->component->ranks.count; i++)
        if (by_rank[inquiry->component->ranks.items[i]] >= MIN(part * most, most))
            ARRAY_PUSH(leaders.ranks, inquiry->component->ranks.items[i]);
    return leaders;
}

void finding_blame(struct finding *finding, const struct component *ranks)
{
    for (size_t i = 0; i < ranks->ranks.count; i++)
        ARRAY_PUSH(finding->ranks, ranks->ranks.items[i]);
    rank_list_print(&finding->what, finding->ranks.items, finding->ranks.count, LISTED_RUNS);
    if (finding->what.size && finding->what.data[0] == 'r')
        finding->what.data[0] = 'R';
}

const char *finding_verb(const struct finding *finding, const char *one, const char *several)
{
    return finding->ranks.count == 1 ? one : several;
}

static bool is_server(const struct inquiry *inquiry, double efficiency)
{
    const struct analysis *analysis = inquiry->breakdown->analysis;
    const uint32_t *of_rank = inquiry->components->of_rank;
    if (!analysis || inquiry->components->list.count < 2)
        return false;
    double sent = 0;
    double received = 0;
    for (size_t i = 0; i < analysis->pairs.count; i++) {
        const struct pair *pair = &analysis->pairs.items[i];
        if (of_rank[pair->sender] == of_rank[pair->receiver])
            continue;
        sent += of_rank[pair->sender] == inquiry->id ? (double)pair->bytes : 0;
        received += of_rank[pair->receiver] == inquiry->id ? (double)pair->bytes : 0;
    }
    /* Ranks that were merely picked are judged like any others. */
    size_t programs = 0;
    for (size_t i = 0; i < inquiry->components->list.count; i++)
        programs += inquiry->components->list.items[i].shown;
    return programs > 1 && efficiency < SERVER_EFFICIENCY && sent <= received;
}

/* Where this component's longest wait for another one is. */
static const struct worst_wait *worst_wait_for(const struct inquiry *inquiry, uint32_t other)
{
    const struct analysis *analysis = inquiry->breakdown->analysis;
    const struct location *locations = inquiry->breakdown->definitions->locations.items;
    const uint32_t *of_rank = inquiry->components->of_rank;
    const struct worst_wait *worst = NULL;
    for (size_t i = 0; i < analysis->worst_waits.count; i++) {
        const struct worst_wait *wait = &analysis->worst_waits.items[i];
        if (wait->cause_location != NONE &&
            of_rank[locations[wait->location].rank] == inquiry->id &&
            of_rank[locations[wait->cause_location].rank] == other &&
            (!worst || wait->duration > worst->duration))
            worst = wait;
    }
    return worst;
}

static void find_coupling(const struct inquiry *inquiry)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    size_t count = inquiry->components->list.count;
    if (!breakdown->analysis || !breakdown->analysis->component_waits)
        return;
    for (uint32_t id = 0; id < count; id++) {
        const struct component *other = &inquiry->components->list.items[id];
        double cost =
            units_seconds(breakdown->analysis->component_waits[inquiry->id * count + id]);
        struct finding *finding =
            id == inquiry->id ? NULL : inquiry_add(inquiry, FINDING_COUPLING, cost, NONE);
        if (!finding)
            continue;
        finding->worst = worst_wait_for(inquiry, id);
        finding->place = finding->worst ? breakdown->place_of_path[finding->worst->path]
                                        : inquiry_top_place(inquiry, QUANTITY_WAITING);
        finding_blame(finding, inquiry->component);
        buffer_print(&finding->what, " %s for %s (", finding_verb(finding, "waits", "wait"),
                     other->name);
        rank_list_print(&finding->what, other->ranks.items, other->ranks.count, LISTED_RUNS);
        buffer_print(&finding->what, ")");
        if (finding->place != NONE)
            buffer_print(&finding->what, ", longest in %s",
                         place_title(breakdown, finding->place));
        buffer_print(&finding->what, ".");
        if (other->shown)
            buffer_print(&finding->advice,
                         "move ranks from %s to %s, or exchange data without blocking.",
                         inquiry->component->name, other->name);
        else
            buffer_print(&finding->advice, "report on all ranks, to see why the others are late.");
    }
}

static void measure_waiting(struct inquiry *inquiry, const struct efficiency *efficiency)
{
    const struct analysis *analysis = inquiry->breakdown->analysis;
    inquiry->waiting =
        breakdown_sum(inquiry->breakdown, NONE, QUANTITY_WAITING, inquiry->component);
    double lead_cost = inquiry->budget * (efficiency->communication - efficiency->parallel);
    inquiry->unseen_waiting = MAX(lead_cost - inquiry->waiting, 0);
    size_t own = inquiry->id * (inquiry->components->list.count + 1);
    if (analysis && analysis->component_waits)
        inquiry->waiting = units_seconds(analysis->component_waits[own]);
}

static void examine(struct inquiry *inquiry)
{
    struct efficiency efficiency = breakdown_efficiency(inquiry->breakdown, inquiry->component);
    inquiry->size = (double)inquiry->component->ranks.count;
    inquiry->budget = inquiry->size * units_seconds(efficiency.end - efficiency.begin);
    inquiry->least_cost =
        inquiry->budget * (efficiency.parallel < GOOD_EFFICIENCY ? SHARE_IF_POOR : SHARE_IF_GOOD);
    measure_waiting(inquiry, &efficiency);
    if (inquiry->budget <= 0)
        return;
    bool serves = inquiry->findings->serves[inquiry->id] = is_server(inquiry, efficiency.parallel);
    find_costly_calls(inquiry, serves);
    if (serves)
        return;
    find_delays(inquiry);
    find_coupling(inquiry);
    find_threads_and_tasks(inquiry);
}

static int costliest_first(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;
    double a_weight = a->weight > 0 ? a->weight : a->cost;
    double b_weight = b->weight > 0 ? b->weight : b->cost;
    if (a_weight != b_weight)
        return COMPARE(b_weight, a_weight);
    return a->place != b->place ? COMPARE(a->place, b->place) : COMPARE(a->kind, b->kind);
}

static void keep_first(struct findings *findings, size_t count)
{
    while (findings->list.count > count) {
        struct finding *finding = &findings->list.items[--findings->list.count];
        free(finding->ranks.items);
        buffer_free(&finding->what);
        buffer_free(&finding->advice);
    }
}

void findings_make(struct findings *findings, const struct breakdown *breakdown,
                   const struct components *components)
{
    *findings = (struct findings){.serves = NEW(bool, components->list.count)};
    struct buffer note = {0};
    bool crowded = findings_note_crowding(breakdown->definitions, &note);
    buffer_free(&note);
    for (uint32_t id = 0; id < components->list.count; id++) {
        struct inquiry inquiry = {.breakdown = breakdown,
                                  .components = components,
                                  .component = &components->list.items[id],
                                  .id = id,
                                  .crowded = crowded,
                                  .findings = findings};
        if (inquiry.component->shown)
            examine(&inquiry);
    }
    ARRAY_SORT(findings->list, costliest_first);
    keep_first(findings, MOST_FINDINGS);
}

void findings_free(struct findings *findings)
{
    keep_first(findings, 0);
    free(findings->list.items);
    free(findings->serves);
}

/* Adds the CPUs of a binding to those of its node, and returns how many are new. A binding that
 * is not known counts as plenty. */
static uint32_t add_cpus(struct map *seen, uint32_t node, const char *binding)
{
    struct rank_set cpus;
    struct error error;
    if (!binding || !rank_set_parse(&cpus, binding, MOST_CPUS, &error))
        return MOST_CPUS;
    size_t before = seen->count;
    for (uint32_t cpu = 0; cpu < cpus.ranks; cpu++)
        if (cpus.has[cpu])
            map_put(seen, (uint64_t)node << 32 | cpu, 0);
    rank_set_free(&cpus);
    return (uint32_t)(seen->count - before);
}

bool findings_note_crowding(const struct trace *definitions, struct buffer *text)
{
    struct load {
        uint64_t ranks;
        uint64_t cpus;
    } *loads = NEW(struct load, definitions->nodes.count);
    struct map seen = {0};
    for (size_t i = 0; i < definitions->ranks.count; i++) {
        const struct rank *rank = &definitions->ranks.items[i];
        if (rank->node == NONE || rank->fate == RANK_MISSING)
            continue;
        loads[rank->node].ranks++;
        loads[rank->node].cpus += add_cpus(&seen, rank->node, rank_property(rank, "cpus"));
    }
    size_t node = 0;
    while (node < definitions->nodes.count && loads[node].ranks <= loads[node].cpus)
        node++;
    bool crowded = node < definitions->nodes.count;
    if (crowded)
        buffer_print(text, "%s ranks share %s CPU%s on %s, so they also wait for a turn to run.",
                     units_count(loads[node].ranks).text, units_count(loads[node].cpus).text,
                     loads[node].cpus == 1 ? "" : "s", definitions->nodes.items[node].name);
    map_free(&seen);
    free(loads);
    return crowded;
}
