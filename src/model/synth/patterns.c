#include "model/synth/patterns.h"

/* The imagined machine. */
enum {
    CALL_NS = 200, /* a call that need not wait */
    LATENCY_NS = 1000,
    BYTES_PER_NS = 10,
    INIT_NS = 10000, /* MPI_Finalize too */
    DIRECTIONS = 2 * GRID_AXES,
    RESIDUAL_BYTES = 8
};

static nanoseconds transfer_time(uint64_t bytes)
{
    return LATENCY_NS + (nanoseconds)(bytes / BYTES_PER_NS);
}

static nanoseconds extra_work(const struct synth_run *run, uint32_t rank)
{
    return run->slow_distance[rank] == 0 ? run->plan.slow_by : 0;
}

static void put(struct script *script, struct event event)
{
    event.time = script->now;
    script->events[script->count++] = event;
}

static void enter(struct script *script, enum synth_call call)
{
    put(script, (struct event){.kind = EVENT_ENTER, .site = call, .region = call});
}

static void leave(struct script *script, enum synth_call call)
{
    put(script, (struct event){.kind = EVENT_LEAVE, .site = call, .region = call, .count = 1});
}

static void put_message(struct script *script, enum event_kind kind, uint32_t peer, unsigned tag,
                        uint64_t bytes, uint64_t request)
{
    put(script, (struct event){.kind = (uint8_t)kind,
                               .peer = (int32_t)peer,
                               .partner = peer,
                               .tag = (int32_t)tag,
                               .bytes = bytes,
                               .request = request});
}

static uint32_t axis_stride(const struct synth_run *run, unsigned axis)
{
    uint32_t stride = 1;
    while (++axis < GRID_AXES)
        stride *= run->grid[axis];
    return stride;
}

uint32_t pattern_coordinate(const struct synth_run *run, uint32_t rank, unsigned axis)
{
    return rank / axis_stride(run, axis) % run->grid[axis];
}

/* Direction 2a is down axis a, and 2a + 1 is up. */
static void find_neighbours(const struct synth_run *run, uint32_t rank,
                            uint32_t neighbours[DIRECTIONS])
{
    for (unsigned axis = 0; axis < GRID_AXES; axis++) {
        uint32_t at = pattern_coordinate(run, rank, axis);
        uint32_t last = run->grid[axis] - 1;
        uint32_t stride = axis_stride(run, axis);
        neighbours[2 * axis] = at ? rank - stride : rank + last * stride;
        neighbours[2 * axis + 1] = at < last ? rank + stride : rank - last * stride;
    }
}

/* A message's tag is the direction in which it travels. */
static void exchange_halos(const struct synth_run *run, uint64_t step, struct script *script)
{
    (void)step;
    uint32_t neighbours[DIRECTIONS];
    find_neighbours(run, script->rank, neighbours);
    uint64_t bytes = run->plan.bytes;
    uint64_t first = script->requests + 1;
    nanoseconds prompt_start = script->now - extra_work(run, script->rank);
    nanoseconds all_arrived = 0;
    for (unsigned tag = 0; tag < DIRECTIONS; tag++) {
        uint32_t source = neighbours[tag ^ 1];
        nanoseconds sent = prompt_start + extra_work(run, source) + (DIRECTIONS + tag) * CALL_NS;
        all_arrived = MAX(all_arrived, sent + transfer_time(bytes));
        enter(script, SYNTH_IRECV);
        put_message(script, EVENT_RECV_POST, source, tag, 0, ++script->requests);
        script->now += CALL_NS;
        leave(script, SYNTH_IRECV);
    }
    for (unsigned tag = 0; tag < DIRECTIONS; tag++) {
        enter(script, SYNTH_ISEND);
        put_message(script, EVENT_SEND, neighbours[tag], tag, bytes, ++script->requests);
        script->now += CALL_NS;
        leave(script, SYNTH_ISEND);
    }
    enter(script, SYNTH_WAITALL);
    script->now = MAX(script->now + CALL_NS, all_arrived);
    for (unsigned tag = 0; tag < DIRECTIONS; tag++)
        put_message(script, EVENT_RECV, neighbours[tag ^ 1], tag, bytes, first + tag);
    for (unsigned tag = 0; tag < DIRECTIONS; tag++)
        put(script, (struct event){.kind = EVENT_SEND_DONE, .request = first + DIRECTIONS + tag});
    leave(script, SYNTH_WAITALL);
}

static void send_and_receive(const struct synth_run *run, uint32_t to, uint32_t from,
                             nanoseconds sent, struct script *script)
{
    enter(script, SYNTH_SENDRECV);
    put_message(script, EVENT_SEND, to, 0, run->plan.bytes, 0);
    script->now = MAX(script->now, sent) + transfer_time(run->plan.bytes);
    put_message(script, EVENT_RECV, from, 0, run->plan.bytes, 0);
    leave(script, SYNTH_SENDRECV);
}

/* A slow rank's delay travels one rank a step, and from then on adds up. */
static void pass_round_ring(const struct synth_run *run, uint64_t step, struct script *script)
{
    const struct synth_plan *plan = &run->plan;
    uint32_t left = (script->rank + plan->ranks - 1) % plan->ranks;
    nanoseconds delays = MAX((nanoseconds)step + 1 - run->slow_distance[left], 0);
    nanoseconds sent = INIT_NS + (nanoseconds)step * (plan->work + transfer_time(plan->bytes)) +
                       plan->work + delays * plan->slow_by;
    send_and_receive(run, (script->rank + 1) % plan->ranks, left, sent, script);
}

/* A permutation of 0 .. size - 1, or its inverse: a Feistel network, applied until the result is
 * in range. */
static uint32_t shuffle(uint32_t value, uint32_t size, uint64_t key, bool inverse)
{
    enum {
        ROUNDS = 4
    };
    unsigned half = 1;
    while (((uint64_t)1 << (2 * half)) < size)
        half++;
    uint32_t mask = (1U << half) - 1;
    do {
        uint32_t halves[2] = {value >> half, value & mask};
        for (unsigned i = 0; i < ROUNDS; i++) {
            uint64_t round = inverse ? ROUNDS - 1 - i : i;
            halves[round % 2] ^= (uint32_t)hash_mix(key + (round << 32) + halves[1 - round % 2]);
            halves[round % 2] &= mask;
        }
        value = halves[0] << half | halves[1];
    } while (value >= size);
    return value;
}

/* The ranks form a ring in a new order each step. */
static void pass_at_random(const struct synth_run *run, uint64_t step, struct script *script)
{
    uint32_t ranks = run->plan.ranks;
    uint64_t key = hash_mix(hash_mix(run->plan.seed + 1) + step);
    uint32_t place = shuffle(script->rank, ranks, key, false);
    uint32_t to = shuffle((place + 1) % ranks, ranks, key, true);
    uint32_t from = shuffle((place + ranks - 1) % ranks, ranks, key, true);
    nanoseconds sent = script->now - extra_work(run, script->rank) + extra_work(run, from);
    send_and_receive(run, to, from, sent, script);
}

/* A step is work, the exchange if there is one, and the closing collective if there is one. */
static const struct pattern {
    void (*exchange)(const struct synth_run *run, uint64_t step, struct script *script);
    enum synth_call closing; /* SYNTH_CALLS if none */
    enum collective operation;
} patterns[SYNTH_PATTERNS] = {
    [SYNTH_HALO3D] = {exchange_halos, SYNTH_CALL_ALLREDUCE, COLLECTIVE_ALLREDUCE},
    [SYNTH_ALLTOALL] = {NULL, SYNTH_CALL_ALLTOALL, COLLECTIVE_ALLTOALL},
    [SYNTH_ALLREDUCE] = {NULL, SYNTH_CALL_ALLREDUCE, COLLECTIVE_ALLREDUCE},
    [SYNTH_RING] = {pass_round_ring, SYNTH_CALLS, COLLECTIVE_KINDS},
    [SYNTH_RANDOM] = {pass_at_random, SYNTH_BARRIER, COLLECTIVE_BARRIER},
};

static uint64_t collective_block(const struct synth_plan *plan)
{
    if (plan->pattern == SYNTH_HALO3D)
        return RESIDUAL_BYTES;
    return plan->pattern == SYNTH_RANDOM ? 0 : plan->bytes;
}

/* From the last rank's arrival to everybody's exit. */
static nanoseconds collective_time(const struct synth_plan *plan)
{
    if (patterns[plan->pattern].closing == SYNTH_CALLS)
        return 0;
    if (plan->pattern == SYNTH_ALLTOALL)
        return transfer_time(plan->bytes * plan->ranks);
    nanoseconds rounds = 1;
    while (((uint64_t)1 << rounds) < plan->ranks)
        rounds++;
    return rounds * transfer_time(collective_block(plan));
}

static void work_and_exchange(const struct synth_run *run, uint64_t step, struct script *script)
{
    script->now += run->plan.work + extra_work(run, script->rank);
    if (patterns[run->plan.pattern].exchange)
        patterns[run->plan.pattern].exchange(run, step, script);
}

static void play_step(const struct synth_run *run, uint64_t step, struct script *script)
{
    const struct pattern *pattern = &patterns[run->plan.pattern];
    nanoseconds start = script->now;
    work_and_exchange(run, step, script);
    if (pattern->closing == SYNTH_CALLS)
        return;
    nanoseconds arrival = script->now;
    uint64_t bytes = collective_block(&run->plan) * run->plan.ranks;
    enter(script, pattern->closing);
    script->now = start + run->period;
    put(script, (struct event){.kind = EVENT_COLLECTIVE,
                               .operation = (uint8_t)pattern->operation,
                               .duration = script->now - arrival,
                               .peer = PEER_NONE,
                               .partner = NONE,
                               .bytes = bytes,
                               .received = bytes});
    leave(script, pattern->closing);
}

void pattern_play(const struct synth_run *run, uint64_t part, struct script *script)
{
    if (part > 0 && part <= run->plan.steps) {
        play_step(run, part - 1, script);
        return;
    }
    enum synth_call call = part ? SYNTH_FINALIZE : SYNTH_INIT;
    enter(script, call);
    script->now = part ? run->end : INIT_NS;
    leave(script, call);
}

/* The factors of `ranks` that are nearest to a cube, largest first. */
static void choose_grid(uint32_t ranks, uint32_t grid[GRID_AXES])
{
    uint64_t least = UINT64_MAX;
    for (uint64_t z = 1; z * z * z <= ranks; z++) {
        for (uint64_t y = z; ranks % z == 0 && y * y * z <= ranks; y++) {
            uint64_t x = ranks / (y * z);
            if (x * y * z != ranks || x + y + z >= least)
                continue;
            least = x + y + z;
            grid[0] = (uint32_t)x;
            grid[1] = (uint32_t)y;
            grid[2] = (uint32_t)z;
        }
    }
}

static uint32_t *measure_slow_distances(const struct synth_plan *plan)
{
    uint32_t *distances = NEW(uint32_t, plan->ranks);
    uint32_t distance = NONE;
    for (uint64_t i = 0; i < 2 * (uint64_t)plan->ranks; i++) {
        uint32_t rank = (uint32_t)(i % plan->ranks);
        if (plan->slow && rank_set_has(plan->slow, rank))
            distance = 0;
        else if (distance != NONE)
            distance++;
        distances[rank] = distance;
    }
    return distances;
}

bool pattern_prepare(struct synth_run *run)
{
    const struct synth_plan *plan = &run->plan;
    double longest_step = (double)plan->work + (double)plan->slow_by +
                          ((double)plan->bytes + 64 * LATENCY_NS) * plan->ranks;
    if (longest_step * plan->steps + 8 * (double)plan->clock_offset > 0x1p61)
        return false;
    run->slow_distance = measure_slow_distances(plan);
    choose_grid(plan->ranks, run->grid);
    for (uint32_t rank = 0; rank < plan->ranks; rank++) {
        struct script script = {.rank = rank, .now = INIT_NS};
        work_and_exchange(run, 0, &script);
        run->period = MAX(run->period, script.now - INIT_NS);
    }
    run->period += collective_time(plan);
    run->end = INIT_NS + plan->steps * run->period + INIT_NS;
    return true;
}
