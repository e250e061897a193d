/* A lane's time is a sequence of pieces, each in one call path and one state. A cell sums up
 * neighbouring pieces, and a mix is a cell or a column of a picture in the making. */
#pragma once

#include <math.h>

#include "base/bytes.h"
#include "base/map.h"
#include "base/units.h"

enum state {
    STATE_WORK, /* outside MPI */
    STATE_MPI,
    STATE_WAIT,
    STATE_NOTHING, /* nothing is recorded, and the path is NONE */
    BUSY_STATES = STATE_NOTHING
};

struct piece {
    nanoseconds duration; /* 0 for the start of a visit whose time all lies deeper */
    uint32_t path;
    uint32_t cause; /* of a wait: a lane, or NONE */
    uint8_t state;
    uint8_t detail; /* of work, its burst_class; of a wait, its kind */
    bool enters;    /* a visit of its path begins with it */
};

struct cell {
    nanoseconds duration;
    float times[BUSY_STATES];
    uint32_t work; /* the main path outside MPI, or NONE */
    uint32_t call; /* the main one inside */
    uint8_t burst;
    uint8_t kind; /* of waiting */
};

enum {
    BURST_CLASSES = 256,
    FULL_SHARE = 255,
    MOST_PIECE_BYTES = 3 * VARINT_MAX_BYTES + 1,
    MOST_CELL_BYTES = 3 * VARINT_MAX_BYTES + BUSY_STATES + 2
};

/* Class c > 0 holds the lengths from 2^((c - 1) / 4) ns up to those of the next. */
static inline uint8_t burst_class(nanoseconds length)
{
    if (length <= 0)
        return 0;
    int zeros = __builtin_clzll((uint64_t)length);
    uint64_t top = (uint64_t)length << zeros;
    /* 2^63 times the fourth roots of 2, 4 and 8. */
    return (uint8_t)(1 + 4 * (63 - zeros) + (top > 0x9837f0518db8a96fU) +
                     (top > 0xb504f333f9de6484U) + (top > 0xd744fccad69d6af4U));
}

static ALWAYS_INLINE uint8_t *piece_put(uint8_t *at, const struct piece *piece)
{
    at = varint_put(at, (uint64_t)(piece->path + 1) << 3 | (unsigned)piece->enters << 2 |
                            piece->state);
    at = varint_put(at, (uint64_t)piece->duration);
    if (piece->state == STATE_WORK || piece->state == STATE_WAIT)
        *at++ = piece->detail;
    return piece->state == STATE_WAIT ? varint_put(at, piece->cause + 1) : at;
}

static ALWAYS_INLINE uint8_t scan_byte(struct scanner *scanner)
{
    return LIKELY(scanner->at < scanner->end) ? *scanner->at++ : 0;
}

/* Like scanner_varint, and fast for the two or three bytes that most times take. */
static ALWAYS_INLINE uint64_t scan_number(struct scanner *scanner)
{
    uint64_t value = 0;
    if (LIKELY(scanner_left(scanner) >= 3)) {
        const uint8_t *at = scanner->at;
        if (at[0] < 0x80)
            return *scanner->at++;
        value = (at[0] & 0x7fU) | (at[1] & 0x7fU) << 7;
        scanner->at += 2;
        if (at[1] < 0x80)
            return value;
        value |= (at[2] & 0x7fU) << 14;
        scanner->at++;
        if (at[2] < 0x80)
            return value;
        scanner->at = at;
    }
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = scan_byte(scanner);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

static ALWAYS_INLINE struct piece piece_get(struct scanner *scanner)
{
    uint64_t head = scan_number(scanner);
    struct piece piece = {.duration = (nanoseconds)scan_number(scanner),
                          .path = (uint32_t)(head >> 3) - 1,
                          .cause = NONE,
                          .state = head & 3,
                          .enters = head & 4};
    if (piece.state == STATE_WORK || piece.state == STATE_WAIT)
        piece.detail = scan_byte(scanner);
    if (piece.state == STATE_WAIT)
        piece.cause = (uint32_t)scan_number(scanner) - 1;
    return piece;
}

static ALWAYS_INLINE struct cell cell_of_piece(const struct piece *piece)
{
    float time = (float)piece->duration;
    bool works = piece->state == STATE_WORK;
    return (struct cell){.duration = piece->duration,
                         .times = {works ? time : 0, piece->state == STATE_MPI ? time : 0,
                                   piece->state == STATE_WAIT ? time : 0},
                         .work = works ? piece->path : NONE,
                         .call = works ? NONE : piece->path,
                         .burst = works ? piece->detail : 0,
                         .kind = works ? 0 : piece->detail};
}

/* For a value that is not negative; lroundf would be a call for every column. */
static ALWAYS_INLINE int rounded(float value)
{
    return ((int)(2 * value) + 1) / 2;
}

/* Parts of FULL_SHARE that add up to no more than that, and are 0 only for no time at all. */
static ALWAYS_INLINE void shares_of(const float *times, float whole, uint8_t *shares)
{
    float scale = FULL_SHARE / whole;
    int parts[BUSY_STATES];
    int excess = -rounded(MIN((times[0] + times[1] + times[2]) * scale, FULL_SHARE));
    unsigned largest = 0;
    for (unsigned state = 0; state < BUSY_STATES; state++) {
        parts[state] = rounded(times[state] * scale);
        parts[state] += !parts[state] && times[state] > 0;
        excess += parts[state];
        largest = parts[state] > parts[largest] ? state : largest;
    }
    if (parts[largest] > excess)
        parts[largest] -= excess;
    for (unsigned state = 0; state < BUSY_STATES; state++)
        shares[state] = (uint8_t)parts[state];
}

static ALWAYS_INLINE uint8_t *cell_put(uint8_t *at, const struct cell *cell)
{
    at = varint_put(at, (uint64_t)cell->duration);
    at = varint_put(at, cell->work + 1);
    at = varint_put(at, cell->call + 1);
    shares_of(cell->times, (float)cell->duration, at);
    uint8_t waits = at[STATE_WAIT];
    at += BUSY_STATES;
    if (cell->work != NONE)
        *at++ = cell->burst;
    if (waits)
        *at++ = cell->kind;
    return at;
}

static ALWAYS_INLINE struct cell cell_get(struct scanner *scanner)
{
    struct cell cell = {.duration = (nanoseconds)scan_number(scanner)};
    cell.work = (uint32_t)scan_number(scanner) - 1;
    cell.call = (uint32_t)scan_number(scanner) - 1;
    float unit = (float)cell.duration * (1.0F / FULL_SHARE);
    for (unsigned state = 0; state < BUSY_STATES; state++)
        cell.times[state] = unit * (float)scan_byte(scanner);
    if (cell.work != NONE)
        cell.burst = scan_byte(scanner);
    if (cell.times[STATE_WAIT] > 0)
        cell.kind = scan_byte(scanner);
    return cell;
}

enum {
    CANDIDATES = 4
};

/* Finds the heaviest of any number of ids in fixed space. A newcomer replaces the lightest and
 * inherits its standing, so none with over a CANDIDATES-th of the weight is lost. */
struct vote {
    uint32_t keys[CANDIDATES]; /* an id plus 1 */
    float standing[CANDIDATES];
    float weights[CANDIDATES];
};

static ALWAYS_INLINE void vote_add(struct vote *vote, uint32_t id, float weight)
{
    unsigned at = 0;
    while (at < CANDIDATES && vote->keys[at] != id + 1 && vote->keys[at])
        at++;
    if (UNLIKELY(at == CANDIDATES)) {
        at = 0;
        for (unsigned i = 1; i < CANDIDATES; i++)
            at = vote->standing[i] < vote->standing[at] ? i : at;
        vote->weights[at] = 0;
    }
    vote->keys[at] = id + 1;
    vote->standing[at] += weight;
    vote->weights[at] += weight;
}

/* NONE without any vote. */
static ALWAYS_INLINE uint32_t vote_winner(const struct vote *vote)
{
    unsigned at = 0;
    for (unsigned i = 1; i < CANDIDATES; i++)
        at = vote->weights[i] > vote->weights[at] ? i : at;
    return vote->keys[at] - 1;
}

/* All zero is empty. */
struct mix {
    float times[BUSY_STATES];
    float burst_sum; /* of classes, weighted by time */
    float burst_time;
    float kind_lead; /* by how much `kind` outweighs the other kinds of waiting */
    uint8_t kind;
    struct vote work;
    struct vote call;
};

/* Adds `part` times the cell. */
static ALWAYS_INLINE void mix_add(struct mix *mix, const struct cell *cell, float part)
{
    if (cell->work != NONE) {
        float work = cell->times[STATE_WORK] * part;
        mix->times[STATE_WORK] += work;
        mix->burst_sum += work * (float)cell->burst;
        mix->burst_time += cell->burst ? work : 0;
        vote_add(&mix->work, cell->work, work);
    }
    if (cell->call == NONE)
        return;
    float mpi = cell->times[STATE_MPI] * part;
    float wait = cell->times[STATE_WAIT] * part;
    mix->times[STATE_MPI] += mpi;
    vote_add(&mix->call, cell->call, mpi + wait);
    if (wait > 0) {
        mix->times[STATE_WAIT] += wait;
        mix->kind_lead += cell->kind == mix->kind ? wait : -wait;
        mix->kind = mix->kind_lead < 0 ? cell->kind : mix->kind;
        mix->kind_lead = fabsf(mix->kind_lead);
    }
}

static ALWAYS_INLINE struct cell mix_result(const struct mix *mix, nanoseconds duration)
{
    return (struct cell){
        .duration = duration,
        .times = {mix->times[0], mix->times[1], mix->times[2]},
        .work = vote_winner(&mix->work),
        .call = vote_winner(&mix->call),
        .burst = mix->burst_time > 0 ? (uint8_t)rounded(mix->burst_sum / mix->burst_time) : 0,
        .kind = mix->kind};
}
