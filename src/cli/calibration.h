/* A calibration turns what the gauge (probe/gauge.h) measured into a network config. */
#pragma once

#include "base/bytes.h"
#include "probe/gauge.h"

struct calibration {
    unsigned ranks; /* 0 if the gauge did not start */
    bool between_nodes;
    uint64_t eager_limit;
    size_t count;
    struct gauged_size {
        uint64_t bytes;
        double times[GAUGE_MEASURES]; /* nanoseconds */
    } sizes[GAUGE_SIZES];
};

/* Picks the gauge's lines out of a job's output. False unless they are all there. */
bool calibration_parse(struct calibration *calibration, const char *output);

/* Whether some size took far longer than a larger one, as when the ranks shared their cores. */
bool calibration_is_noisy(const struct calibration *calibration);

/* Appends a config on which a round trip and an exchange of each size take what they took. */
void calibration_write(const struct calibration *calibration, struct buffer *config);
