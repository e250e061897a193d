/* The programs that synthetic runs imitate: what one rank does in one step, and when. */
#pragma once

#include "model/synth/synth.h"

/* Each is the id of both a region and its only site. */
enum synth_call {
    SYNTH_INIT,
    SYNTH_IRECV,
    SYNTH_ISEND,
    SYNTH_WAITALL,
    SYNTH_SENDRECV,
    SYNTH_CALL_ALLTOALL,
    SYNTH_CALL_ALLREDUCE,
    SYNTH_BARRIER,
    SYNTH_FINALIZE,
    SYNTH_CALLS
};

enum {
    GRID_AXES = 3,
    STEP_EVENTS = 64 /* no step has more */
};

/* A plan, and what follows from it for all ranks. */
struct synth_run {
    struct synth_plan plan;
    uint32_t *slow_distance; /* by rank: how far below it the nearest slow rank is, or NONE */
    uint32_t grid[GRID_AXES];
    nanoseconds period; /* of a step of the slowest rank */
    nanoseconds end;    /* when all ranks leave MPI_Finalize */
};

/* Some of one rank's events, in true time. */
struct script {
    uint32_t rank;
    nanoseconds now;
    uint64_t requests;
    size_t count;
    struct event events[STEP_EVENTS];
};

/* Works out the rest of a run from its `plan`. False if its times would overflow. */
MUST_CHECK bool pattern_prepare(struct synth_run *run);

/* Appends a part of the rank's life: MPI_Init for 0, then the steps, then MPI_Finalize. */
void pattern_play(const struct synth_run *run, uint64_t part, struct script *script);

/* A rank's place along an axis of the grid; the last axis varies fastest. */
uint32_t pattern_coordinate(const struct synth_run *run, uint32_t rank, unsigned axis);
