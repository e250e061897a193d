#include "analysis/score/sizes.h"

#include <fnmatch.h>
#include <math.h>

/* The records that an MPI call adds to its Enter and Leave, by the first pattern that fits. */
static const struct extra {
    const char *pattern;
    unsigned bytes;
} message_records[] = {
    {"MPI_*_init", 0},   {"MPI_Sendrecv*", 70}, {"MPI_Isendrecv*", 126}, {"MPI_I*send*", 63},
    {"MPI_I*recv*", 63}, {"MPI_Start*", 63},    {"MPI_*[Ss]end*", 35},   {"MPI_*[Rr]ecv*", 35},
};

enum {
    ENTER_AND_LEAVE = 24,
    WIDE_REGION_IDS = 2,
    NARROW_REGIONS = 256,
    COLLECTIVE_RECORDS = 42,
    TEAM_RECORDS = 61
};

static bool is_collective(const struct region *region)
{
    return region->role >= ROLE_BARRIER && region->role <= ROLE_SCAN;
}

unsigned sizes_otf2_visit(const struct region *region, size_t region_count)
{
    unsigned bytes = ENTER_AND_LEAVE + (region_count > NARROW_REGIONS ? WIDE_REGION_IDS : 0);
    if (region->role == ROLE_PARALLEL || fnmatch("!$omp parallel*", region->name, 0) == 0)
        return bytes + TEAM_RECORDS;
    if (region->paradigm != PARADIGM_MPI)
        return bytes;
    if (is_collective(region))
        return bytes + COLLECTIVE_RECORDS;
    for (size_t i = 0; i < COUNT_OF(message_records); i++)
        if (fnmatch(message_records[i].pattern, region->name, 0) == 0)
            return bytes + message_records[i].bytes;
    return bytes;
}

/* Nearly all of a trace is its two intervals a visit, and what compression leaves of one is its
 * noise, which grows with its length. The constants are fitted to recordings; bench/score.py
 * checks them. */
#define TICK_SECONDS 8e-9
#define STEADY_BITS 1.0
#define NOISY_SHARE 0.85
#define MESSAGE_BITS 1.5

/* Each node lists the program's libraries and settings once. */
#define PROPERTY_BYTES 65.0
#define USUAL_PROPERTIES 50
#define RANK_BYTES 1500.0
#define THREAD_BYTES 200.0
#define REGION_BYTES 60.0
#define REGION_BYTES_A_RANK 20.0

static double interval_bits(double seconds)
{
    return MAX(STEADY_BITS, NOISY_SHARE * log2(1 + MAX(seconds, 0) / TICK_SECONDS));
}

double sizes_own_visit(const struct region *region, double inside, double before)
{
    double bits = interval_bits(inside) + interval_bits(before);
    return (bits + (region->paradigm == PARADIGM_MPI ? MESSAGE_BITS : 0)) / 8;
}

double sizes_own_overhead(const struct trace *definitions, size_t visited_regions)
{
    double regions = (double)visited_regions;
    uint32_t known = definitions->ranks.count ? definitions->ranks.items[0].property_count : 0;
    double node = PROPERTY_BYTES * (known > 1 ? known : USUAL_PROPERTIES);
    return node * (double)definitions->nodes.count + REGION_BYTES * regions +
           (RANK_BYTES + REGION_BYTES_A_RANK * regions) * (double)definitions->ranks.count +
           THREAD_BYTES * (double)definitions->locations.count;
}
