#include "analysis/causes/history.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/slots.h"
#include "analysis/timeline.h"

void history_init(struct history *history, uint32_t slot_count, nanoseconds begin)
{
    *history = (struct history){
        .slot_count = slot_count, .sums = NEW(nanoseconds, slot_count), .resumed = begin};
}

void history_add_pieces(struct history *history, nanoseconds begin, const uint8_t *pieces,
                        size_t size)
{
    size_t most = history->pieces.count + size / sizeof(uint32_t);
    if (!size)
        return;
    if (history->pieces.capacity < most) {
        history->pieces.capacity = most + most / 4;
        history->pieces.items = memory_resize(history->pieces.items, history->pieces.capacity,
                                              sizeof *history->pieces.items);
    }
    struct piece *piece = history->pieces.items + history->pieces.count;
    for (const uint8_t *end = pieces + size; pieces < end; piece++) {
        pieces = timeline_get(pieces, &piece->slot, &piece->time);
        piece->end = begin += piece->time;
    }
    history->pieces.count = (size_t)(piece - history->pieces.items);
}

static ALWAYS_INLINE uint32_t first_ending_after(const struct history *history, uint32_t piece,
                                                 nanoseconds time)
{
    while (piece < history->pieces.count && history->pieces.items[piece].end <= time)
        piece++;
    return piece;
}

static void take_out_wait(struct history *history, const struct mark *mark)
{
    nanoseconds left = mark->wait;
    for (uint32_t i = mark->before.piece; left && i < mark->after.piece; i++) {
        struct piece *piece = &history->pieces.items[i];
        nanoseconds part = piece->slot == mark->call.slot ? MIN(left, piece->time) : 0;
        piece->time -= part;
        left -= part;
    }
}

/* A call such as MPI_Sendrecv releases one rank and then waits for another. For the first, that
 * wait lies in the next interval, and so is no part of the completion. */
static void put_before_waits(struct mark *mark, const struct mark *first, const struct mark *end)
{
    for (const struct mark *other = first; other < end; other++) {
        mark->completion -= other->wait;
        if (other->wait && !other->joins && !mark->joins && other->partner == mark->partner)
            mark->partner = NONE;
    }
}

void history_place_marks(struct history *history)
{
    struct mark *marks = history->marks.items;
    struct position *now = &history->now;
    for (size_t first = history->old_marks, end; first < history->marks.count; first = end) {
        nanoseconds enter = marks[first].call.enter;
        nanoseconds resumed = history->resumed;
        now->piece = first_ending_after(history, now->piece, enter);
        struct position before = *now;
        for (end = first; end < history->marks.count && marks[end].call.enter == enter; end++) {
            struct mark *mark = &marks[end];
            mark->number = now->waits;
            if (mark->wait) {
                now->waits++;
                now->waited += (uint64_t)mark->wait;
                history->resumed = enter + (nanoseconds)(now->waited - before.waited);
            }
        }
        for (struct mark *mark = marks + first; mark < marks + end; mark++) {
            mark->resumed = resumed;
            mark->before = before;
            mark->after = mark->wait ? *now : before;
            mark->after.piece = first_ending_after(history, before.piece, mark->call.leave);
            if (mark->wait)
                take_out_wait(history, mark);
            else if (now->waits > before.waits && mark->call.leave > enter)
                put_before_waits(mark, marks + first, marks + end);
        }
    }
}

const struct mark *history_find(const struct history *history, nanoseconds time)
{
    size_t count = history->marks.count - history->old_marks;
    if (!count)
        return NULL;
    const struct mark *mark = history->marks.items + history->old_marks;
    for (; count > 1; count -= count / 2)
        mark += mark[count / 2 - 1].call.enter < time ? count / 2 : 0;
    return mark->call.enter == time ? mark : NULL;
}

static bool joins_all(const struct mark *mark, const struct places *places)
{
    return mark->joins && places_count(places, mark->partner) == places->trace->ranks.count;
}

static const struct mark *last_meeting(const struct history *history, const struct mark *present,
                                       uint32_t partner, struct places *places)
{
    for (const struct mark *mark = present; mark > history->marks.items;) {
        mark--;
        if (mark->call.enter < present->call.enter &&
            (mark->joins
                 ? joins_all(mark, places) || places_find(places, mark->partner, partner) != NONE
                 : mark->partner == partner))
            return mark;
    }
    return NULL;
}

/* A slot is listed when its first time is added, which must be above zero. */
static ALWAYS_INLINE uint32_t add_time(struct interval *interval, uint32_t count, uint32_t slot,
                                       nanoseconds time)
{
    nanoseconds so_far = interval->times[slot];
    interval->slots[count] = slot;
    interval->times[slot] = so_far + time;
    return count + ((so_far == 0) & (time > 0));
}

void history_interval(const struct history *history, const struct mark *mark, uint32_t partner,
                      struct places *places, struct interval *interval)
{
    const struct mark *start = last_meeting(history, mark, partner, places);
    uint32_t count = 0;
    interval->from = start ? start->after : (struct position){0};
    /* Time that is nowhere is never listed. */
    interval->times[SLOT_NOWHERE] = 1;
    for (uint32_t slot = 1; (!start || start->sums) && slot < history->slot_count; slot++)
        count =
            add_time(interval, count, slot, history->sums[slot] - (start ? start->sums[slot] : 0));
    for (uint32_t i = interval->from.piece, end = mark->before.piece; i < end; i++)
        count = add_time(interval, count, history->pieces.items[i].slot,
                         history->pieces.items[i].time);
    if (start && (start->completion > 0 || interval->times[start->call.slot]))
        count = add_time(interval, count, start->call.slot, start->completion);
    interval->count = count;
}

/* NONE for nobody. */
static uint64_t partner_key(const struct mark *mark)
{
    return (uint64_t)mark->joins << 32 | mark->partner;
}

/* Keeps the latest mark of each partner, from the last one that joins all ranks. */
static void drop_marks(struct history *history, struct places *places, struct map *seen)
{
    struct mark *marks = history->marks.items;
    size_t count = history->marks.count;
    size_t kept = count;
    bool covered = false;
    for (size_t i = count; i-- > 0;) {
        uint64_t key = partner_key(&marks[i]);
        if (covered || key == NONE || map_get(seen, key) != NONE) {
            free(marks[i].sums);
            continue;
        }
        map_put(seen, key, 0);
        covered = joins_all(&marks[i], places);
        marks[--kept] = marks[i];
    }
    history->old_marks = history->marks.count = count - kept;
    memmove(marks, marks + kept, history->marks.count * sizeof *marks);
    for (size_t i = 0; i < history->marks.count; i++)
        map_take(seen, partner_key(&marks[i]));
}

static uint32_t fold_pieces(struct history *history, uint32_t from, uint32_t to)
{
    for (; from < to; from++)
        history->sums[history->pieces.items[from].slot] += history->pieces.items[from].time;
    return from;
}

void history_advance(struct history *history, nanoseconds horizon, struct places *places,
                     struct map *seen)
{
    uint32_t folded = 0;
    if (history->marks.count > history->old_marks) {
        drop_marks(history, places, seen);
        for (size_t i = 0; i < history->marks.count; i++) {
            struct mark *mark = &history->marks.items[i];
            if (mark->sums)
                continue;
            folded = fold_pieces(history, folded, mark->after.piece);
            mark->sums = memory_resize(NULL, history->slot_count, sizeof *mark->sums);
            memcpy(mark->sums, history->sums, history->slot_count * sizeof *mark->sums);
            mark->after.piece = 0;
        }
    }
    folded = fold_pieces(history, folded, first_ending_after(history, folded, horizon));
    history->pieces.count -= folded;
    if (folded)
        memmove(history->pieces.items, history->pieces.items + folded,
                history->pieces.count * sizeof *history->pieces.items);
    history->now.piece = 0;
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->marks.count; i++)
        free(history->marks.items[i].sums);
    free(history->marks.items);
    free(history->pieces.items);
    free(history->sums);
}
