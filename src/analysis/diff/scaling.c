#include "analysis/diff.h"

/* In weak scaling, a rank has at least this part of the work that it has in the reference. */
#define WEAK_WORK 0.9

static int fewest_ranks_first(const void *left, const void *right)
{
    const struct scaling_row *a = left;
    const struct scaling_row *b = right;
    return a->ranks != b->ranks ? COMPARE(a->ranks, b->ranks) : COMPARE(a->run, b->run);
}

static double mean_useful(const struct scaling_row *row)
{
    return row->efficiency.parallel * row->time;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

enum scaling_mode diff_scaling(const struct diff_run *runs, size_t count, enum scaling_mode mode,
                               struct scaling_row *rows)
{
    for (size_t run = 0; run < count; run++) {
        struct efficiency efficiency = breakdown_efficiency(runs[run].breakdown, runs[run].ranks);
        rows[run] = (struct scaling_row){.run = run,
                                         .ranks = runs[run].ranks->ranks.count,
                                         .time = units_seconds(efficiency.end - efficiency.begin),
                                         .efficiency = efficiency};
    }
    memory_sort(rows, count, sizeof *rows, fewest_ranks_first);
    if (mode == SCALING_GUESS)
        mode = mean_useful(&rows[count - 1]) >= WEAK_WORK * mean_useful(&rows[0]) ? SCALING_WEAK
                                                                                  : SCALING_STRONG;
    for (struct scaling_row *row = rows; row < rows + count; row++) {
        double growth = ratio((double)row->ranks, (double)rows[0].ranks);
        double work = mode == SCALING_WEAK ? growth : 1;
        row->speedup = work * ratio(rows[0].time, row->time);
        row->computation = work * ratio(mean_useful(&rows[0]), growth * mean_useful(row));
        row->global = row->efficiency.parallel * row->computation;
    }
    return mode;
}
