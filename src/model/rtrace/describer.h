/* A describer turns a trace's definitions into those that each process would have recorded, for
 * the trace writer. Ticks are nanoseconds. Each of its `pack` calls replaces the packer's blocks,
 * and is false if memory ran out. */
#pragma once

#include "model/trace.h"
#include "store/journal.h"

struct describer;

struct describer *describer_new(const struct trace *trace);
void describer_free(struct describer *describer);

/* The id under which a rank's blocks are stored. 0 is for what belongs to the whole run. */
static inline uint64_t describer_process(uint32_t rank)
{
    return (uint64_t)rank + 1;
}

/* A rank's own id for one of the trace's, which is defined on first use. NONE stays NONE. */
uint32_t describer_site(struct describer *describer, uint32_t rank, uint32_t site);
uint32_t describer_comm(struct describer *describer, uint32_t rank, uint32_t comm);

/* Defines a counter for a rank, under the trace's own id. */
void describer_counter(struct describer *describer, uint32_t rank, uint32_t counter);

/* What belongs to the whole run: its command, symbols and warnings. */
MUST_CHECK bool describer_pack_run(struct describer *describer, struct packer *packer);

/* The state of a location whose events have all been sealed from `journal`. */
MUST_CHECK bool describer_pack_thread(struct describer *describer, uint32_t location,
                                      const struct journal *journal, struct packer *packer);

/* The definitions and the state of a rank, after those of its locations. */
MUST_CHECK bool describer_pack_process(struct describer *describer, uint32_t rank,
                                       struct packer *packer);
