/* What a table can show in its cells. */
#include <string.h>

#include "formats/paraver/view/cfg.h"

#define STATISTIC(name, formula)                                                                  \
    static double name(const struct tally *cell, const struct tally *row, double unit)            \
    {                                                                                             \
        (void)row, (void)unit;                                                                    \
        return formula;                                                                           \
    }

STATISTIC(total_time, cell->time / unit)
STATISTIC(time_share, cell->time * 100 / row->time)
STATISTIC(share_not_zero, cell->time_not_zero * 100 / row->time_not_zero)
STATISTIC(bursts, cell->bursts)
STATISTIC(burst_share, cell->bursts * 100 / row->bursts)
STATISTIC(burst_time, cell->time / unit / cell->bursts)
STATISTIC(average_value, cell->weighted / cell->time)
STATISTIC(burst_value, cell->sum / cell->bursts)
STATISTIC(greatest_value, cell->most)
STATISTIC(sum, cell->sum)
STATISTIC(integral, cell->weighted_size / unit)
STATISTIC(sends, cell->sends)
STATISTIC(receives, cell->receives)
STATISTIC(received, cell->received)

static const struct statistic statistics[] = {
    {"Time", total_time, false, false},
    {"% Time", time_share, false, false},
    {"% Time Not Zero", share_not_zero, false, false},
    {"# Bursts", bursts, false, false},
    {"% # Bursts", burst_share, false, false},
    {"Average Burst Time", burst_time, false, false},
    {"Average value", average_value, false, false},
    {"Average per Burst", burst_value, false, false},
    {"Maximum", greatest_value, false, false},
    {"Sum bursts", sum, false, false},
    {"Integral", integral, false, true},
    {"#Sends", sends, true, false},
    {"Bytes sent", sum, true, false},
    {"#Receives", receives, true, false},
    {"Bytes received", received, true, false},
};

const struct statistic *statistic_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        if (strcmp(statistics[i].name, name) == 0)
            return &statistics[i];
    return NULL;
}

void statistic_list(struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        buffer_print(out, "%s%s", i ? ", " : "", statistics[i].name);
}
