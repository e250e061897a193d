/* What the rules share while they look at one component. */
#pragma once

#include "analysis/findings.h"

#define CROWDED_ADVICE "give each rank a CPU of its own, and record again."

enum {
    LISTED_RUNS = 4 /* of ranks, in a finding's text */
};

struct inquiry {
    const struct breakdown *breakdown;
    const struct components *components;
    const struct component *component;
    uint32_t id;
    double size;       /* its number of ranks */
    double budget;     /* its ranks times the efficiency's interval, in seconds */
    double least_cost; /* of a finding that is worth telling */
    double waiting;    /* what its ranks wait for each other, and no finding has claimed */
    /* What the busiest rank's lead must cost the others, beyond the wait states that are known. */
    double unseen_waiting;
    bool crowded; /* ranks share CPUs */
    /* Set where messages are so dense that waiting for them is part of their cost. */
    bool message_waits_counted;
    struct findings *findings;
};

/* Sets the time that findings are shares of, and by the efficiency in it their least cost. */
void inquiry_set_budget(struct inquiry *inquiry, double budget, double efficiency);

/* Adds a finding, to be filled in before the next; or returns NULL if it costs too little. */
struct finding *inquiry_add(const struct inquiry *inquiry, enum finding_kind kind, double cost,
                            uint32_t place);

/* A new array of each rank's value at a place. */
double *inquiry_values(const struct inquiry *inquiry, uint32_t place, enum quantity quantity);

/* The same for its time without waiting. */
double *inquiry_busy_times(const struct inquiry *inquiry, uint32_t place);

/* Whether such calls may wait without a wait state to show it, as polls and neighbour collectives
 * do, and all calls in a plain profile. */
bool inquiry_hides_waiting(const struct inquiry *inquiry, enum activity activity);

/* The place where the component has the most of a quantity, or NONE. */
uint32_t inquiry_top_place(const struct inquiry *inquiry, enum quantity quantity);

/* The component's ranks whose value is at least `part` of the largest. The caller frees them. */
struct component inquiry_leaders(const struct inquiry *inquiry, const double *by_rank,
                                 double part);

/* Makes `ranks` the finding's, and begins its text with "Rank 3" or "Ranks 0-3,8". */
void finding_blame(struct finding *finding, const struct component *ranks);

/* `one` or `several`, by the number of the finding's ranks. */
const char *finding_verb(const struct finding *finding, const char *one, const char *several);

static inline struct label seconds_label(double seconds)
{
    return units_time(units_from_seconds(seconds));
}

/* Whether the component only waits to be sent work. */
bool inquiry_is_of_server(const struct inquiry *inquiry, double efficiency);

/* The rules, in the order in which they run. */
void find_crowding(const struct trace *definitions, struct buffer *text);
void find_costly_calls(struct inquiry *inquiry, bool files_only);
void find_delays(const struct inquiry *inquiry);
void find_coupling(const struct inquiry *inquiry);
void find_threads_and_tasks(const struct inquiry *inquiry);
