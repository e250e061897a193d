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
    {"Time", false, total_time, false},
    {"% Time", false, time_share, false},
    {"% Time Not Zero", false, share_not_zero, false},
    {"# Bursts", false, bursts, false},
    {"% # Bursts", false, burst_share, false},
    {"Average Burst Time", false, burst_time, false},
    {"Average value", false, average_value, false},
    {"Average per Burst", false, burst_value, false},
    {"Maximum", false, greatest_value, false},
    {"Sum bursts", false, sum, false},
    {"Integral", false, integral, true},
    {"#Sends", true, sends, false},
    {"Bytes sent", true, sum, false},
    {"#Receives", true, receives, false},
    {"Bytes received", true, received, false},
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
