/* Moving a receive moves the sends after it, so ties are mended in the order of their effects, and
 * again until none is broken. Those of two rounds are kept for that. If a move reaches further
 * back, the trace is read once more. */
#include "analysis/clocks/repair.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/clocks/ties.h"

/* Ties that contradict each other, as in a trace that was written wrongly, never come to rest. */
enum {
    MOST_SWEEPS = 64,
    MOST_READINGS = 3
};

struct tie {
    nanoseconds time; /* of its last moment */
    size_t first;     /* its moments, among all */
    size_t count;
};

struct repair {
    const struct trace *trace;
    const struct analysis_options *options;
    struct stairs *stairs;
    struct spill spill;
    ARRAY(struct moment) moments;
    ARRAY(struct tie) ties;
    size_t old_moments;   /* how many are from the round before */
    nanoseconds *retired; /* by rank: its latest cause among the ties that were let go */
    bool broken;          /* some tie of this round is */
    bool must_read_again;
};

/* Returns whether the tie is broken, and mends it if asked to. */
static bool check_tie(struct repair *repair, const struct moment *moments, size_t count, bool mend)
{
    nanoseconds latest = INT64_MIN;
    bool broken = false;
    for (const struct moment *moment = moments; moment < moments + count; moment++) {
        struct stairs *stairs = &repair->stairs[moment->rank];
        nanoseconds time = stairs_apply(stairs, moment->time);
        if (!moment->is_effect) {
            latest = MAX(latest, time);
        } else if (time < latest) {
            if (!mend)
                return true;
            broken = true;
            stairs_raise(stairs, moment->time, latest, &repair->spill);
            repair->must_read_again |= moment->time <= repair->retired[moment->rank];
        }
    }
    return broken;
}

static void on_tie(void *context, const struct moment *moments, size_t count)
{
    struct repair *repair = context;
    repair->broken = repair->broken || check_tie(repair, moments, count, false);
    ARRAY_PUSH(repair->ties, (struct tie){moments[count - 1].time, repair->moments.count, count});
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(repair->moments, moments[i]);
}

static int earliest_first(const void *left, const void *right)
{
    const struct tie *a = left;
    const struct tie *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->first, b->first);
}

static void mend_ties(struct repair *repair)
{
    if (repair->broken)
        ARRAY_SORT(repair->ties, earliest_first);
    for (unsigned sweep = 0; sweep < MOST_SWEEPS && repair->broken; sweep++) {
        repair->broken = false;
        for (size_t i = 0; i < repair->ties.count; i++) {
            const struct tie *tie = &repair->ties.items[i];
            repair->broken |=
                check_tie(repair, &repair->moments.items[tie->first], tie->count, true);
        }
    }
    repair->must_read_again |= repair->broken;
    repair->broken = false;
}

static void retire_old_ties(struct repair *repair)
{
    size_t old = repair->old_moments;
    for (size_t i = 0; i < old; i++) {
        const struct moment *moment = &repair->moments.items[i];
        if (!moment->is_effect)
            repair->retired[moment->rank] = MAX(repair->retired[moment->rank], moment->time);
    }
    size_t kept = 0;
    for (size_t i = 0; i < repair->ties.count; i++) {
        struct tie tie = repair->ties.items[i];
        if (tie.first >= old)
            repair->ties.items[kept++] = (struct tie){tie.time, tie.first - old, tie.count};
    }
    repair->ties.count = kept;
    repair->old_moments = repair->moments.count -= old;
    if (old)
        memmove(repair->moments.items, repair->moments.items + old,
                repair->moments.count * sizeof *repair->moments.items);
}

static bool on_round(void *context)
{
    struct repair *repair = context;
    mend_ties(repair);
    retire_old_ties(repair);
    return !repair->spill.failed;
}

static bool read_and_mend(struct worker *worker, void *context, struct error *error)
{
    struct repair *repair = context;
    struct tie_reader reader = {repair, on_tie, on_round, "repairing times"};
    for (size_t rank = 0; rank < repair->trace->ranks.count; rank++)
        repair->retired[rank] = INT64_MIN;
    repair->moments.count = repair->ties.count = repair->old_moments = 0;
    repair->must_read_again = false;
    bool fine = ties_read(worker, repair->trace, repair->options, &reader, error);
    mend_ties(repair);
    return fine && spill_is_sound(&repair->spill, error);
}

bool repair_violations(const struct trace *trace, struct stairs *stairs,
                       const struct analysis_options *options, struct error *error)
{
    struct analysis_options alone = *options;
    alone.progress &= !options->transport || options->transport->index == 0;
    struct repair repair = {.trace = trace,
                            .options = &alone,
                            .stairs = stairs,
                            .retired = NEW(nanoseconds, trace->ranks.count),
                            .must_read_again = true};
    spill_open(&repair.spill, options->tmp);
    bool fine = true;
    for (unsigned reading = 0; reading < MOST_READINGS && fine && repair.must_read_again;
         reading++)
        fine = workers_run(1, NULL, read_and_mend, &repair, error);
    /* What the stairs have mapped outlives the file's descriptor. */
    spill_close(&repair.spill);
    free(repair.moments.items);
    free(repair.ties.items);
    free(repair.retired);
    return fine;
}
