/* The answers that go into the one-file page, as the members of a JSON object. */
#pragma once

#include <zlib.h>

#include "base/progress.h"
#include "view/viewer.h"

struct packing {
    struct viewer *viewer;
    struct progress *progress;
    struct buffer text;
    size_t limit; /* of `text`, for now */
    size_t final_limit;
    uint64_t unpacked; /* bytes, also of answers that were taken out again */
    z_stream stream;
    struct buffer packed;
    bool failed;
    struct error error;
};

void packing_init(struct packing *packing, struct viewer *viewer, size_t limit,
                  struct progress *progress);

/* Adds the answer to a request, and returns whether it fitted. */
bool packing_add(struct packing *packing, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lets what comes next take this part of the room that is left. */
void packing_allow(struct packing *packing, double part);

void packing_free(struct packing *packing);

/* How far the embedded timeline zooms. */
struct zoom {
    unsigned top_shift;
    unsigned least_shift;
    unsigned least_merges[GROUPINGS];
};

/* Adds the top of the pyramid of tiles. False if not even its tip fits. */
MUST_CHECK bool packing_add_timeline(struct packing *packing, struct zoom *zoom);

/* Adds the heaviest values, and returns whether that was all of them. */
bool packing_add_values(struct packing *packing);

/* Adds the top of the pyramid of one matrix, and returns the least merge that is there. */
unsigned packing_add_matrix(struct packing *packing, const char *by, uint32_t size);
