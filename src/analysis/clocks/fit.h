/* Finds the offset and drift of each clock from a survey. */
#pragma once

#include "analysis/clocks/survey.h"
#include "analysis/times.h"

/* All zero leaves a clock as it is. */
struct clock_line {
    nanoseconds offset;
    double drift;
};

static inline nanoseconds line_apply(const struct clock_line *line, nanoseconds time)
{
    return time + line->offset + (nanoseconds)(line->drift * (double)time);
}

/* Fills one line for each clock, so that messages take a time that is possible, or as nearly so as
 * lines allow. The median clock stays as it is, and so does each that need not move. Returns
 * whether all bounds are met. */
bool fit_lines(const struct survey *survey, struct clock_line *lines);

/* For each clock, how far it could move against the best-connected one before some message arrived
 * ahead of its send; -1 where it could move without end in some direction. */
void fit_leeway(const struct survey *survey, const struct clock_line *lines, nanoseconds *leeway);

/* For fit_lines: sets each line's drift to what the traffic suggests. */
void fit_drifts(const struct survey *survey, struct clock_line *lines);
