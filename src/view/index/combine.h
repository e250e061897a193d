/* How the values of a metric add up. */
#pragma once

#include "model/profile.h"

/* 0 stands for no value, since a profile has it wherever a path was not visited. */
static inline double combine(enum metric_combine how, double sum, double value)
{
    if (how == COMBINE_SUM || sum == 0 || value == 0)
        return sum + value;
    return how == COMBINE_MIN ? MIN(sum, value) : MAX(sum, value);
}
