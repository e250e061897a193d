/* The sentences of a report: its findings, and where the time went. */
#include <ctype.h>
#include <string.h>

#include "cli/report/report.h"

/* The least shares that are mentioned: two of all time, and one of all waiting. */
#define NOTABLE_START_UP 0.05
#define NOTABLE_TIME 0.005
#define NOTABLE_WAIT 0.01

enum {
    LISTED_RUNS = 3,
    LISTED_WAITS = 3
};

/* Findings judge only the time between MPI_Init and MPI_Finalize. Where those take long, a share
 * of that time would otherwise be read as one of the whole run. */
static const char *time_basis(const struct figures *figures)
{
    return figures->activities[ACTIVITY_INIT_FINALIZE] > NOTABLE_START_UP * figures->time
               ? " after Init"
               : "";
}

static void say_no_findings(struct page *page, const struct figures *figures)
{
    const struct study *study = figures->study;
    const struct breakdown *breakdown = &study->breakdown;
    double efficiency = 1;
    for (size_t id = 0; id < study->components.list.count; id++)
        if (study->components.list.items[id].shown && !study->findings.serves[id])
            efficiency =
                MIN(efficiency,
                    breakdown_efficiency(breakdown, &study->components.list.items[id]).parallel);
    bool uses_mpi = false; /* on the ranks that are shown, unlike that of the figures */
    for (size_t i = 0; i < figures->places.count; i++)
        uses_mpi |= activity_is_mpi(figures->places.items[i].activity);
    if (!study->components.shown.ranks.count)
        page_say(page, "", "No findings: the trace holds nothing of the ranks asked for.");
    else if (!uses_mpi && figures->threads.threads > study->components.shown.ranks.count)
        page_say(page, "", "No findings: threads compute %.0f%% of the time.",
                 100 * figures->threads.parallel);
    else if (!uses_mpi && study->tasks.all.count)
        page_say(page, "", "No findings: workers run tasks %.0f%% of the time.",
                 100 * task_use_share(&study->tasks));
    else if (!uses_mpi)
        page_say(page, "", "No findings: there is no MPI call to judge.");
    else if (figures->efficiency.end <= figures->efficiency.begin)
        page_say(page, "", "No findings: nothing happened after MPI_Init.");
    else if (efficiency < GOOD_EFFICIENCY)
        page_say(page, "",
                 "No findings: ranks compute only %.0f%% of the time%s, but no single "
                 "cause stands out.",
                 100 * efficiency, time_basis(figures));
    else
        page_say(page, "",
                 "%s: ranks compute %.0f%% of the time%s, and no loss to MPI reaches %.0f%%.",
                 study->complete ? "The run is healthy" : "No findings in what was recorded",
                 100 * efficiency, time_basis(figures), 100 * SHARE_IF_GOOD);
}

void say_findings(struct page *page, const struct figures *figures, size_t in_full, size_t most)
{
    const struct study *study = figures->study;
    if (!study->findings.list.count)
        say_no_findings(page, figures);
    for (size_t i = 0; i < MIN(study->findings.list.count, most); i++) {
        const struct finding *finding = &study->findings.list.items[i];
        const struct component *component = &study->components.list.items[finding->component];
        bool named = study->components.list.count > 1 && strcmp(component->name, "job") != 0 &&
                     strcmp(finding->bearer, "worker") != 0;
        struct label number;
        snprintf(number.text, sizeof number.text, "%zu. ", i + 1);
        page_say(page, number.text, "%s%s%s: costs %s a %s, %.0f%% of %s time%s",
                 finding_names[finding->kind].title, named ? " in " : "",
                 named ? component->name : "",
                 label_seconds(finding->cost / finding->bearers).text, finding->bearer,
                 100 * finding->share, named ? "its" : "the", time_basis(figures));
        if (i >= in_full)
            continue;
        page_say(page, "   ", "%s", buffer_text(&finding->what));
        page_say(page, "   Try: ", "%s", buffer_text(&finding->advice));
    }
    if (study->findings.crowding.size)
        page_say(page, "Note: ", "%s", buffer_text(&study->findings.crowding));
}

static const char *interval_words(const struct study *study, const struct efficiency *efficiency)
{
    if (!study->analysis)
        return breakdown_uses_mpi(&study->breakdown) ? "after Init" : "in all";
    if (efficiency->after_init)
        return efficiency->before_finalize ? "from Init to Finalize" : "from Init to the end";
    return efficiency->before_finalize ? "up to Finalize" : "in all";
}

/* Then time between regions is a worker's wait for a task, and no computation. */
static bool is_about_tasks(const struct figures *figures)
{
    return !figures->uses_mpi && !figures->threads.threads && figures->study->tasks.all.count;
}

void say_time(struct page *page, const struct figures *figures)
{
    const struct efficiency *efficiency = &figures->efficiency;
    const double *spent = figures->activities;
    const struct {
        const char *name;
        double time;
    } parts[] = {
        {"computation", spent[ACTIVITY_COMPUTATION]},
        {"waiting", figures->waiting},
        {figures->waiting > 0 ? "other MPI" : "MPI",
         spent[ACTIVITY_MESSAGES] + spent[ACTIVITY_POLLING] + spent[ACTIVITY_COLLECTIVES] +
             spent[ACTIVITY_ONE_SIDED] + spent[ACTIVITY_MANAGEMENT]},
        {figures->threads.threads ? "OpenMP" : "task runtime", spent[ACTIVITY_RUNTIME]},
        {"idle threads", spent[ACTIVITY_IDLE]},
        {"I/O", spent[ACTIVITY_FILES]},
        {"Init and Finalize", spent[ACTIVITY_INIT_FINALIZE]},
        {"recording", spent[ACTIVITY_OVERHEAD]},
    };
    if (is_about_tasks(figures))
        return;
    if (efficiency->end > efficiency->begin && figures->time > 0 &&
        (figures->uses_mpi || !figures->threads.threads))
        page_say(page, "Efficiency  ",
                 "parallel %.0f%% = load balance %.0f%% x communication %.0f%% (%s %s)",
                 100 * efficiency->parallel, 100 * efficiency->load_balance,
                 100 * efficiency->communication,
                 units_time(efficiency->end - efficiency->begin).text,
                 interval_words(figures->study, efficiency));
    if (figures->uses_mpi && figures->transfer > 0 && figures->study->definitions->ranks.count > 1)
        page_say(page, "            ", "communication = serialisation %.0f%% x transfer %.0f%%",
                 100 * figures->serialisation, 100 * figures->transfer);
    else if (figures->uses_mpi && figures->study->too_long_to_replay)
        page_say(page, "            ",
                 "--pop splits communication into serialisation and transfer");
    say_threads(page, figures);
    struct buffer text = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].time > NOTABLE_TIME * figures->time)
            buffer_print(&text, "%s%s %s", text.size ? ", " : "", parts[i].name,
                         label_share(parts[i].time, figures->time).text);
    if (text.size)
        page_say(page, "Time        ", "%s", buffer_text(&text));
    buffer_free(&text);
}

static void say_wait_kinds(struct page *page, const struct figures *figures)
{
    struct buffer text = {0};
    bool told[WAIT_KINDS] = {0};
    for (unsigned count = 0; count < LISTED_WAITS; count++) {
        unsigned top = WAIT_KINDS;
        for (unsigned kind = 0; kind < WAIT_KINDS; kind++)
            if (!told[kind] && (top == WAIT_KINDS || figures->waits[kind] > figures->waits[top]))
                top = kind;
        if (figures->waits[top] <= NOTABLE_WAIT * figures->waiting)
            break;
        told[top] = true;
        const char *title = standard_metrics[wait_definitions[top].metric].title;
        buffer_print(&text, "%s%c%s %s", count ? ", " : "", tolower(title[0]), title + 1,
                     label_seconds(figures->waits[top]).text);
    }
    if (text.size)
        page_say(page, "Waiting     ", "%s", buffer_text(&text));
    buffer_free(&text);
}

static void say_critical_path(struct page *page, const struct figures *figures)
{
    const struct row *top = NULL;
    double start_up = 0;
    for (size_t i = 0; i < figures->places.count; i++) {
        const struct row *row = &figures->places.items[i];
        if (row->activity == ACTIVITY_INIT_FINALIZE)
            start_up += row->critical;
        else if (row->critical > (top ? top->critical : 0))
            top = row;
    }
    if (!top)
        return;
    bool apart = *time_basis(figures) && start_up > 0;
    double length = figures->critical_path - (apart ? start_up : 0);
    page_say(page, "Crit. path  ", "%s%s, %.0f%% of it in %s", label_seconds(length).text,
             apart ? time_basis(figures) : "", 100 * top->critical / length,
             place_title(&figures->study->breakdown, top->id));
}

void say_waiting(struct page *page, const struct figures *figures)
{
    say_wait_kinds(page, figures);
    if (figures->uses_mpi || !(figures->threads.threads || figures->study->tasks.all.count))
        say_critical_path(page, figures);
}

void say_clocks(struct page *page, const struct study *study)
{
    const struct clock_summary *clock = &study->clock;
    struct buffer text = {0};
    if (!study->analysis || (!clock->violations && clock->clocks < 2))
        return;
    uint64_t left = study->analysis->clock_violations;
    if (study->raw_clocks || !clock->violations)
        buffer_print(&text, "as recorded, with %s violation%s",
                     left ? units_count(left).text : "no", plural(left));
    else
        buffer_print(&text, "%s violation%s, %s left", units_count(clock->violations).text,
                     plural(clock->violations), left ? units_count(left).text : "none");
    if (clock->moved)
        buffer_print(&text, "; %u of %u clocks moved by up to %s", clock->moved, clock->clocks,
                     units_time(clock->offset).text);
    if (clock->uncertainty)
        buffer_print(&text, "; good to %s", units_time(clock->uncertainty).text);
    if (clock->unbounded)
        buffer_print(&text, "; too little two-way traffic to check %u clock%s", clock->unbounded,
                     plural(clock->unbounded));
    page_say(page, "Clocks      ", "%s", buffer_text(&text));
    buffer_free(&text);
}

/* The other component that this one waits for the most, and how long a rank. */
static void tell_foreign_waiting(struct buffer *text, const struct study *study, size_t id)
{
    size_t count = study->components.list.count;
    const nanoseconds *waits = study->analysis ? study->analysis->component_waits : NULL;
    size_t top = id ? 0 : 1;
    for (size_t other = 0; waits && other < count; other++)
        if (other != id && waits[id * count + other] > waits[id * count + top])
            top = other;
    if (waits && waits[id * count + top])
        buffer_print(text, "%s for %s%s",
                     label_seconds(units_seconds(waits[id * count + top]) /
                                   (double)study->components.list.items[id].ranks.count)
                         .text,
                     study->components.list.items[top].name,
                     study->findings.serves[id] ? " (idle server)" : "");
}

bool say_components(struct page *page, const struct study *study, size_t rows)
{
    if (study->components.list.count < 2 || !rows)
        return study->components.list.count > 1;
    struct text_table table = {.layout = "llrrrL"};
    table_cells(&table, "Component\tRanks\tParallel\tBalance\tComm.\tA rank waits");
    for (size_t id = 0; id < MIN(study->components.list.count, rows); id++) {
        const struct component *component = &study->components.list.items[id];
        struct efficiency efficiency = breakdown_efficiency(&study->breakdown, component);
        struct buffer text = {0};
        table_text(&table, component->name);
        rank_list_print(&text, component->ranks.items, component->ranks.count, LISTED_RUNS);
        table_cells(&table, "%s\t%.0f%%\t%.0f%%\t%.0f%%",
                    buffer_text(&text) + strcspn(buffer_text(&text), "0123456789"),
                    100 * efficiency.parallel, 100 * efficiency.load_balance,
                    100 * efficiency.communication);
        buffer_free(&text);
        tell_foreign_waiting(&text, study, id);
        table_text(&table, buffer_text(&text));
        buffer_free(&text);
    }
    set_table_apart(page, &table);
    return study->components.list.count > rows;
}
