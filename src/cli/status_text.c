#include "cli/status_text.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/titles.h"
#include "base/rank_set.h"
#include "cli/page.h"
#include "store/clock.h"

enum {
    MOST_RUNS = 8,
    MOST_GROUPS = 24,
    MOST_GATHERINGS = 6,
    MOST_IN_CYCLE = 12,
    MOST_AWAITS = 3,
    /* In a group this small, each rank's partner and tag are told. */
    TOLD_ONE_BY_ONE = 4
};

/* Ranks that are doing the same. */
struct group {
    ARRAY(uint32_t) ranks;
};

nanoseconds status_age(const struct standstill *standstill)
{
    if (!standstill->trace->start_epoch)
        return -1;
    nanoseconds age = clock_wall() - standstill->trace->start_epoch - standstill->news;
    return MAX(age, 0);
}

const char *status_call(const struct trace *trace, uint32_t site)
{
    return site == NONE ? NULL : trace->regions.items[trace->sites.items[site].region].name;
}

const char *status_region(const struct trace *trace, uint32_t rank)
{
    const struct location *thread =
        &trace->locations.items[trace->ranks.items[rank].first_location];
    for (uint32_t i = thread->total_count; i--;)
        if (thread->totals[i].open)
            return status_call(trace, thread->totals[i].site);
    return NULL;
}

/* Only if the ranks agree. */
static void print_region(struct buffer *text, const struct trace *trace, const uint32_t *ranks,
                         size_t count)
{
    const char *region = status_region(trace, ranks[0]);
    for (size_t i = 1; region && i < count; i++)
        region = status_region(trace, ranks[i]) == region ? region : NULL;
    if (region)
        buffer_print(text, ", now in %.100s", title_of_function(region).text);
}

static void print_place(struct buffer *text, const struct trace *trace, uint32_t id)
{
    struct site site = trace->sites.items[id];
    struct site_label function = title_of_function(site.function);
    site.function = function.text;
    struct site_label place = site_place(&site);
    if (place.text[0])
        buffer_print(text, " %s %s", function.text[0] && !site.line ? "in" : "at", place.text);
}

static bool is_message(const struct event *awaited)
{
    return awaited->kind == EVENT_SEND || awaited->kind == EVENT_RECV_POST;
}

static void print_messages(struct buffer *text, const struct last_state *last)
{
    uint32_t told = 0;
    for (const struct event *awaited = last->awaits; awaited < last->awaits + last->await_count;
         awaited++) {
        if (!is_message(awaited) || told++ >= MOST_AWAITS)
            continue;
        buffer_print(text, "%s %s ", told > 1 ? " and" : "",
                     awaited->kind == EVENT_SEND ? "to" : "from");
        if (awaited->partner != NONE)
            buffer_print(text, "%u", awaited->partner);
        else
            buffer_print(text, awaited->peer == PEER_ANY ? "any rank" : "an unknown rank");
        if (awaited->tag == TAG_ANY)
            buffer_print(text, ", any tag,");
        else
            buffer_print(text, ", tag %d,", awaited->tag);
    }
    if (told > MOST_AWAITS)
        buffer_print(text, " and %u more,", told - MOST_AWAITS);
}

static void print_range(struct buffer *text, const char *least, const char *most)
{
    if (strcmp(least, most) == 0)
        buffer_print(text, "%s", least);
    else
        buffer_print(text, "%s to %s", least, most);
}

static void print_lasting(struct buffer *text, const struct standstill *standstill,
                          const uint32_t *ranks, size_t count)
{
    nanoseconds least = INT64_MAX;
    nanoseconds most = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, standstill->ranks[ranks[i]].lasted);
        most = MAX(most, standstill->ranks[ranks[i]].lasted);
    }
    buffer_print(text, " for ");
    print_range(text, units_time(least).text,
                units_time(most - least < most / 10 ? least : most).text);
}

static void print_usage(struct buffer *text, const struct trace *trace, const uint32_t *ranks,
                        size_t count)
{
    int32_t least = INT32_MAX;
    int32_t most = -1;
    bool does_io = false;
    for (size_t i = 0; i < count; i++) {
        const struct rank *rank = &trace->ranks.items[ranks[i]];
        least = rank->cpu_percent < 0 ? least : MIN(least, rank->cpu_percent);
        most = MAX(most, rank->cpu_percent);
        does_io |= rank->does_io;
    }
    if (most < 0)
        return;
    buffer_print(text, ", using ");
    print_range(text, units_count((uint64_t)least).text, units_count((uint64_t)most).text);
    buffer_print(text, "%% of a CPU%s", does_io ? " and doing I/O" : "");
}

static void print_activity(struct buffer *text, const struct standstill *standstill,
                           const uint32_t *ranks, size_t count)
{
    const struct trace *trace = standstill->trace;
    const struct stance *stance = &standstill->ranks[ranks[0]];
    const struct rank *rank = &trace->ranks.items[ranks[0]];
    if (stance->activity == STANCE_FINALIZED) {
        buffer_print(text, rank->fate == RANK_RUNNING ? " past MPI_Finalize, and still running"
                                                      : " finished");
        return;
    }
    if (stance->dead)
        buffer_print(text, rank->fate == RANK_EXITED ? " exited without MPI_Finalize," : " died,");
    if (stance->activity == STANCE_UNKNOWN) {
        buffer_print(text, rank->fate == RANK_MISSING || rank->unselected ? " not in the trace"
                                                                          : " no longer recorded");
        return;
    }
    if (stance_waits(stance)) {
        buffer_print(text, " %s %s", stance->activity == STANCE_POLLING ? "polling with" : "in",
                     status_call(trace, stance->site));
        if (count == 1)
            print_messages(text, stance->last);
        print_place(text, trace, stance->site);
        print_lasting(text, standstill, ranks, count);
        return;
    }
    buffer_print(text, " outside MPI");
    print_lasting(text, standstill, ranks, count);
    if (stance->site != NONE) {
        buffer_print(text, " since %s", status_call(trace, stance->site));
        print_place(text, trace, stance->site);
    }
    print_region(text, trace, ranks, count);
    print_usage(text, trace, ranks, count);
}

static void say_ranks(struct page *page, const struct standstill *standstill,
                      const uint32_t *ranks, size_t count)
{
    char *lead =
        count == 1 ? memory_format("  rank %u", ranks[0]) : memory_format("  %zu ranks", count);
    struct buffer text = {0};
    print_activity(&text, standstill, ranks, count);
    if (count > 1) {
        buffer_print(&text, ": ");
        rank_list_print(&text, ranks, count, MOST_RUNS);
    }
    page_say(page, lead, "%s", buffer_text(&text));
    buffer_free(&text);
    free(lead);
}

static int by_size(const void *left, const void *right)
{
    const struct group *a = left;
    const struct group *b = right;
    return a->ranks.count != b->ranks.count ? COMPARE(b->ranks.count, a->ranks.count)
                                            : COMPARE(a->ranks.items[0], b->ranks.items[0]);
}

static void say_group(struct page *page, const struct standstill *standstill,
                      const struct group *group)
{
    const struct stance *stance = &standstill->ranks[group->ranks.items[0]];
    bool apart = group->ranks.count <= TOLD_ONE_BY_ONE && stance_waits(stance) &&
                 stance->last->await_count && is_message(stance->last->awaits);
    for (size_t i = 0; i < (apart ? group->ranks.count : 1); i++)
        say_ranks(page, standstill, group->ranks.items + i, apart ? 1 : group->ranks.count);
}

static void say_groups(struct page *page, const struct standstill *standstill)
{
    struct dictionary ids = {0};
    ARRAY(struct group) groups = {0};
    for (uint32_t i = 0; i < standstill->trace->ranks.count; i++) {
        const struct stance *stance = &standstill->ranks[i];
        uint32_t key[] = {stance->activity, standstill->trace->ranks.items[i].fate,
                          stance->activity < STANCE_FINALIZED ? stance->site : NONE};
        uint32_t *id = dictionary_at(&ids, key, sizeof key);
        if (*id >= groups.count) {
            *id = (uint32_t)groups.count;
            ARRAY_PUSH(groups, (struct group){0});
        }
        ARRAY_PUSH(groups.items[*id].ranks, i);
    }
    ARRAY_SORT(groups, by_size);
    /* The odd ones out are at the end, and they matter most. */
    for (size_t i = 0; i < groups.count; i++) {
        if (i < MOST_GROUPS / 2 || i + MOST_GROUPS / 2 >= groups.count)
            say_group(page, standstill, &groups.items[i]);
        else if (i == MOST_GROUPS / 2)
            page_say(page, "  ", "... %zu more groups; --json has every rank",
                     groups.count - MOST_GROUPS);
        free(groups.items[i].ranks.items);
    }
    free(groups.items);
    dictionary_free(&ids);
}

static void print_absent(struct buffer *text, const char *lead, const uint32_t *ranks,
                         size_t count)
{
    if (!count)
        return;
    buffer_print(text, "; %s: ", lead);
    rank_list_print(text, ranks, count, MOST_RUNS);
}

static void say_gatherings(struct page *page, const struct standstill *standstill)
{
    size_t told = 0;
    for (size_t i = 0; i < standstill->gatherings.count; i++) {
        const struct gathering *gathering = &standstill->gatherings.items[i];
        const struct comm *comm = &standstill->trace->comms.items[gathering->comm];
        if ((!gathering->missing.count && !gathering->elsewhere.count) ||
            told++ >= MOST_GATHERINGS)
            continue;
        struct buffer text = {0};
        buffer_print(&text, "%s", status_call(standstill->trace, gathering->site));
        print_place(&text, standstill->trace, gathering->site);
        buffer_print(&text, " has %zu of the %u ranks of %s", gathering->present.count,
                     comm->size + comm->second_size,
                     comm->name[0] ? comm->name : "its communicator");
        print_absent(&text, "missing", gathering->missing.items, gathering->missing.count);
        print_absent(&text, "in a different collective", gathering->elsewhere.items,
                     gathering->elsewhere.count);
        page_say(page, "Collective: ", "%s", buffer_text(&text));
        buffer_free(&text);
    }
    if (told > MOST_GATHERINGS)
        page_say(page, "Collective: ", "%zu more lack ranks; --json has them all",
                 told - MOST_GATHERINGS);
}

static void say_deadlock(struct page *page, const struct standstill *standstill)
{
    const uint32_t *cycle = standstill->deadlock.items;
    size_t count = standstill->deadlock.count;
    struct buffer text = {0};
    buffer_print(&text, "rank %u waits for ", cycle[0]);
    for (size_t i = 1; i < MIN(count, MOST_IN_CYCLE); i++)
        buffer_print(&text, "%u, which waits for ", cycle[i]);
    if (count > MOST_IN_CYCLE)
        buffer_print(&text, "%zu more in turn, and the last for ", count - MOST_IN_CYCLE);
    page_say(page, "Deadlock: ", "%s%u", buffer_text(&text), cycle[0]);
    buffer_free(&text);
}

/* The ends of the chains of waiting. */
static void say_awaited(struct page *page, const struct standstill *standstill)
{
    size_t count = standstill->trace->ranks.count;
    bool *awaited = NEW(bool, count);
    ARRAY(uint32_t) waiting = {0};
    ARRAY(uint32_t) ends = {0};
    for (uint32_t i = 0; i < count; i++) {
        for (size_t j = 0; j < standstill->ranks[i].waits_for.count; j++)
            awaited[standstill->ranks[i].waits_for.items[j]] = true;
        if (standstill->ranks[i].waits_for.count && i != standstill->first_dead)
            ARRAY_PUSH(waiting, i);
    }
    for (uint32_t i = 0; i < count; i++)
        if (awaited[i] && (!standstill->ranks[i].waits_for.count || i == standstill->first_dead))
            ARRAY_PUSH(ends, i);
    struct buffer text = {0};
    rank_list_print(&text, waiting.items, waiting.count, MOST_RUNS);
    buffer_print(&text, " wait%s, directly or through others, for ",
                 waiting.count == 1 ? "s" : "");
    rank_list_print(&text, ends.items, ends.count, MOST_RUNS);
    if (ends.count && waiting.count)
        page_say(page, "Waiting: ", "%s", buffer_text(&text));
    buffer_free(&text);
    free(waiting.items);
    free(ends.items);
    free(awaited);
}

void status_print(FILE *out, const struct standstill *standstill)
{
    const struct trace *trace = standstill->trace;
    struct page page = {0};
    nanoseconds age = status_age(standstill);
    struct buffer text = {0};
    buffer_print(&text, "%s after %s", standstill->running ? "running" : "ended",
                 units_time(standstill->news).text);
    if (age >= 0)
        buffer_print(&text, standstill->running ? "; this news is %s old" : ", %s ago",
                     units_time(age).text);
    page_say(&page, "", "%s: %zu rank%s on %zu node%s, %s", trace->path, trace->ranks.count,
             plural(trace->ranks.count), trace->nodes.count, plural(trace->nodes.count),
             buffer_text(&text));
    buffer_free(&text);
    say_groups(&page, standstill);
    if (standstill->first_dead != NONE) {
        const struct rank *rank = &trace->ranks.items[standstill->first_dead];
        page_say(&page, "First to die: ", "rank %u on %s, at %s", standstill->first_dead,
                 trace->nodes.items[rank->node].name, units_time(rank->news).text);
    }
    say_gatherings(&page, standstill);
    if (standstill->deadlock.count)
        say_deadlock(&page, standstill);
    else
        say_awaited(&page, standstill);
    page_flush(&page, out);
}
