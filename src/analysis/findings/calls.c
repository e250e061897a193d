/* Findings about the time that MPI calls take when they are not waiting for another rank. */
#include <math.h>
#include <stdlib.h>

#include "analysis/findings/inquiry.h"

/* Up to this size a message costs its latency and hardly more. */
#define TINY_BYTES 256.0
/* Fewer messages from a rank than this are not "many". */
#define MANY_MESSAGES 500.0
/* With less computation than this between tiny messages, waiting for them is their own cost. */
#define DENSE_SECONDS 20e-6
/* On common networks, this many bytes take about as long as a message's latency. */
#define LATENCY_BYTES 8192.0

/* A rank is named if it has this part of what the leading one has. */
#define NAMED_PART 0.25
/* Figures that make up this much of a cost need no word on the rest. */
#define NEARLY_ALL 0.8

/* No network takes longer than this for a call, and this for each byte. */
#define SLOWEST_CALL_SECONDS 100e-6
#define SLOWEST_BYTE_SECONDS 10e-9

struct rule {
    enum finding_kind kind;
    enum quantity bytes; /* QUANTITIES if none */
    const char *advice;
    const char *advice_if_small; /* for calls that move few bytes, or NULL */
};

static const struct rule rules[ACTIVITIES] = {
    [ACTIVITY_MESSAGES] = {FINDING_TRANSFER, QUANTITY_SENT_BYTES,
                           "send less, compute between MPI_Isend and its wait, or put the "
                           "heaviest pairs on one node.",
                           NULL},
    [ACTIVITY_POLLING] = {FINDING_POLLING, QUANTITIES,
                          "poll less often, or block in MPI_Wait or MPI_Probe when there is "
                          "nothing else to do.",
                          NULL},
    [ACTIVITY_COLLECTIVES] = {FINDING_COLLECTIVES, QUANTITY_COLLECTIVE_BYTES,
                              "move less data, overlap the non-blocking form with work, or let "
                              "MPI use another algorithm.",
                              "call it less often: merge several into one, or drop those that "
                              "only synchronise."},
    [ACTIVITY_ONE_SIDED] = {FINDING_ONE_SIDED, QUANTITIES,
                            "move more data in each epoch, and synchronise less often.", NULL},
    [ACTIVITY_MANAGEMENT] = {FINDING_MANAGEMENT, QUANTITIES,
                             "make each communicator once, and keep it.", NULL},
    [ACTIVITY_FILES] = {FINDING_FILES, QUANTITY_FILE_BYTES,
                        "use collective I/O, stripe the file more widely, or write less often.",
                        "read and write in larger pieces, and open files less often."},
};

/* The component's busy time in one activity. */
struct effort {
    double time;
    uint32_t top; /* the place with the most */
    double top_time;
};

static bool moves_only_tiny_messages(const struct inquiry *inquiry, uint32_t place)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    const struct component *component = inquiry->component;
    double count = breakdown_sum(breakdown, place, QUANTITY_SENDS, component) +
                   breakdown_sum(breakdown, place, QUANTITY_RECEIVES, component);
    double bytes = breakdown_sum(breakdown, place, QUANTITY_SENT_BYTES, component) +
                   breakdown_sum(breakdown, place, QUANTITY_RECEIVED_BYTES, component);
    return count > 0 && bytes <= count * TINY_BYTES;
}

static struct effort measure_effort(const struct inquiry *inquiry, enum activity activity,
                                    bool with_tiny_messages)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    struct effort effort = {.top = NONE};
    for (uint32_t place = 0; place < breakdown->places.count; place++) {
        if (breakdown->places.items[place].activity != activity ||
            (!with_tiny_messages && moves_only_tiny_messages(inquiry, place)))
            continue;
        double time = breakdown_sum(breakdown, place, QUANTITY_TIME, inquiry->component) -
                      breakdown_sum(breakdown, place, QUANTITY_WAITING, inquiry->component);
        effort.time += time;
        if (time > effort.top_time) {
            effort.top = place;
            effort.top_time = time;
        }
    }
    return effort;
}

/* The sends at places whose messages are tiny on average. */
struct tiny_sends {
    double count;
    double bytes;
    double part; /* of all sends */
    uint32_t top;
    double top_count;
};

static struct tiny_sends count_tiny_sends(const struct inquiry *inquiry)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    struct tiny_sends tiny = {.top = NONE};
    double all = 0;
    double all_bytes = 0;
    for (uint32_t place = 0; place < breakdown->places.count; place++) {
        double count = breakdown_sum(breakdown, place, QUANTITY_SENDS, inquiry->component);
        double bytes = breakdown_sum(breakdown, place, QUANTITY_SENT_BYTES, inquiry->component);
        all += count;
        all_bytes += bytes;
        if (bytes > count * TINY_BYTES)
            continue;
        tiny.count += count;
        tiny.bytes += bytes;
        if (count > tiny.top_count) {
            tiny.top = place;
            tiny.top_count = count;
        }
    }
    double weight = all + all_bytes / LATENCY_BYTES;
    tiny.part = weight > 0 ? MIN((tiny.count + tiny.bytes / LATENCY_BYTES) / weight, 1) : 0;
    return tiny;
}

/* Returns how much of the time in sends and receives the finding accounts for. */
static double find_tiny_messages(struct inquiry *inquiry, double message_time)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    struct tiny_sends tiny = count_tiny_sends(inquiry);
    if (tiny.top == NONE)
        return 0;
    double *sends = inquiry_values(inquiry, tiny.top, QUANTITY_SENDS);
    struct component senders = inquiry_leaders(inquiry, sends, NAMED_PART);
    double useful = breakdown_efficiency(breakdown, inquiry->component).parallel * inquiry->budget;
    bool dense = useful < tiny.count * DENSE_SECONDS && tiny.part > 0.5;
    double cost = message_time * tiny.part;
    double waiting =
        fmin(breakdown_sum(breakdown, NONE, QUANTITY_LATE_SENDER, inquiry->component) +
                 breakdown_sum(breakdown, NONE, QUANTITY_LATE_RECEIVER, inquiry->component),
             inquiry->waiting);
    struct finding *finding = NULL;
    if (tiny.count >= MANY_MESSAGES * (double)senders.ranks.count)
        finding = inquiry_add(inquiry, FINDING_TINY_MESSAGES, cost + dense * waiting, tiny.top);
    if (finding) {
        inquiry->message_waits_counted = dense;
        inquiry->waiting -= dense * waiting;
        finding_blame(finding, &senders);
        buffer_print(&finding->what, " %s %s messages of %s on average, %.0f%% of them in %s.",
                     finding_verb(finding, "sends", "send"),
                     units_count(whole_number(tiny.count)).text,
                     units_size(whole_number(tiny.bytes / tiny.count)).text,
                     100 * tiny.top_count / tiny.count, place_title(breakdown, tiny.top));
        buffer_print(&finding->advice, "pack what goes to the same rank into one larger message.");
    }
    free(senders.ranks.items);
    free(sends);
    return finding ? cost : 0;
}

/* `time` and `bytes` are those of a mean call. */
static const char *choose_advice(const struct inquiry *inquiry, const struct rule *rule,
                                 double time, double bytes)
{
    if (inquiry->crowded && rule->kind != FINDING_FILES)
        return CROWDED_ADVICE;
    if (rule->kind == FINDING_TRANSFER && bytes > 0 &&
        breakdown_knows(inquiry->breakdown, QUANTITY_WAITING) &&
        time > SLOWEST_CALL_SECONDS + bytes * SLOWEST_BYTE_SECONDS)
        return "no network is that slow, so look for other work on these CPUs, or for receivers "
               "that compute while a large message needs them in MPI.";
    /* A collective's bytes count a block for each partner. */
    bool small = bytes <= TINY_BYTES * (double)inquiry->breakdown->ranks;
    if (small && rule->advice_if_small && breakdown_knows(inquiry->breakdown, rule->bytes))
        return rule->advice_if_small;
    return rule->advice;
}

static void describe(const struct inquiry *inquiry, struct finding *finding,
                     const struct rule *rule, const struct effort *effort)
{
    const struct breakdown *breakdown = inquiry->breakdown;
    double *times = inquiry_busy_times(inquiry, effort->top);
    struct component ranks = inquiry_leaders(inquiry, times, NAMED_PART);
    double calls = MAX(breakdown_sum(breakdown, effort->top, QUANTITY_CALLS, &ranks), 1);
    double time = spread_over(times, &ranks).total;
    double bytes =
        rule->bytes == QUANTITIES ? 0 : breakdown_sum(breakdown, effort->top, rule->bytes, &ranks);
    if (rule->kind == FINDING_TRANSFER)
        bytes =
            fmax(bytes, breakdown_sum(breakdown, effort->top, QUANTITY_RECEIVED_BYTES, &ranks));
    finding_blame(finding, &ranks);
    buffer_print(
        &finding->what, " %s %s in %s%s: %s call%s of %s",
        finding_verb(finding, "spends", "each spend"),
        seconds_label(time / (double)ranks.ranks.count).text, place_title(breakdown, effort->top),
        breakdown_sum(breakdown, effort->top, QUANTITY_WAITING, &ranks) > 0 ? ", waiting aside"
                                                                            : "",
        units_count(whole_number(calls)).text, calls > 1 ? "s" : "",
        seconds_label(time / calls).text);
    if (bytes >= calls && rule->kind != FINDING_COLLECTIVES)
        buffer_print(&finding->what, " and %s", units_size(whole_number(bytes / calls)).text);
    buffer_print(&finding->what, ".");
    if (effort->top_time < NEARLY_ALL * effort->time)
        buffer_print(&finding->what, " Other calls of this kind make up %.0f%% of the cost.",
                     100 * (1 - effort->top_time / effort->time));
    if (finding->cost < NEARLY_ALL * effort->time)
        buffer_print(&finding->what,
                     " Only %.0f%% of this counts here, as the rest has other causes.",
                     100 * finding->cost / effort->time);
    buffer_print(&finding->advice, "%s",
                 choose_advice(inquiry, rule, time / calls, bytes / calls));
    free(ranks.ranks.items);
    free(times);
}

void find_costly_calls(struct inquiry *inquiry, bool files_only)
{
    struct effort efforts[ACTIVITIES];
    double hiding = 0;
    for (unsigned activity = 0; activity < ACTIVITIES; activity++) {
        efforts[activity] = measure_effort(inquiry, activity, true);
        hiding += inquiry_hides_waiting(inquiry, activity) ? efforts[activity].time : 0;
    }
    double hidden = hiding > 0 ? fmin(inquiry->unseen_waiting / hiding, 1) : 0;
    inquiry->waiting += hidden * hiding;
    for (unsigned activity = 0; activity < ACTIVITIES; activity++) {
        const struct rule *rule = &rules[activity];
        struct effort *effort = &efforts[activity];
        if (!rule->advice || effort->top == NONE || (files_only && activity != ACTIVITY_FILES))
            continue;
        double cost = effort->time * (inquiry_hides_waiting(inquiry, activity) ? 1 - hidden : 1);
        double tiny = activity == ACTIVITY_MESSAGES ? find_tiny_messages(inquiry, cost) : 0;
        if (tiny > 0) {
            *effort = measure_effort(inquiry, activity, false);
            cost = fmin(cost - tiny, effort->time);
        }
        struct finding *finding = inquiry_add(inquiry, rule->kind, cost, effort->top);
        if (finding)
            describe(inquiry, finding, rule, effort);
    }
}
