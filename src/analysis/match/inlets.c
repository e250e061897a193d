/* Gives each receive its send: the oldest with its tag in its series. After a gap on either side
 * the series is adrift until both sides have seen the same tags, by their count and hash sum. */
#include "analysis/match/parts.h"

enum outcome {
    OUTCOME_FOUND,
    OUTCOME_NOT_YET,
    OUTCOME_UNKNOWN
};

struct inlet *inlet_add(struct matcher *matcher, struct rank_state *rank, uint64_t key)
{
    struct inlet *inlet = POOL_TAKE(&matcher->pool, struct inlet);
    *inlet = (struct inlet){.letters_end = &inlet->letters, .shelf = &rank->letters};
    table_add(&rank->inlets, &inlet->entry, key);
    return inlet;
}

static uint64_t send_key(uint32_t sender, uint32_t serial)
{
    return (uint64_t)sender << 32 | serial;
}

static void index_letter(struct matcher *matcher, struct letter *letter)
{
    table_add(&matcher->open_sends, &letter->entry,
              send_key(letter->record.send.sender, letter->record.serial));
}

void inlets_index_open_letters(struct matcher *matcher)
{
    for (size_t i = 0; i < matcher->open_letters.count; i++)
        if (matcher->open_letters.items[i])
            index_letter(matcher, matcher->open_letters.items[i]);
    matcher->open_letters.count = 0;
}

static COLD void note_unmatched_send(struct matcher *matcher, const struct send_record *record)
{
    if (!record->cancelled)
        unmatched_note(matcher, &record->send.start, &record->send.start,
                       &(struct unmatched_message){.is_send = true,
                                                   .location = record->send.start.location,
                                                   .partner = record->receiver,
                                                   .comm = record->comm,
                                                   .tag = record->tag,
                                                   .path = record->send.start.slot,
                                                   .bytes = record->send.bytes,
                                                   .time = record->send.time});
}

static bool pays_debt(struct matcher *matcher, struct inlet *inlet, int32_t tag)
{
    for (struct receiving **link = &inlet->debts, *debt; (debt = *link); link = &debt->next) {
        if (debt->tag == tag) {
            *link = debt->next;
            POOL_GIVE(&matcher->pool, debt);
            return true;
        }
    }
    return false;
}

void inlet_deliver(struct matcher *matcher, const struct send_record *record)
{
    struct rank_state *rank = &matcher->ranks[record->receiver - matcher->first_rank];
    struct inlet *inlet =
        inlet_find(matcher, rank, series_key(record->comm, record->send.sender, record->tag));
    if (UNLIKELY(record->after_break))
        inlet->debts = NULL;
    if (UNLIKELY(inlet->debts && !record->cancelled && pays_debt(matcher, inlet, record->tag)) ||
        UNLIKELY(!rank->to_report && !record->open && matcher->ended[rank->id])) {
        note_unmatched_send(matcher, record);
        return;
    }
    struct letter *letter = inlet_append(matcher, inlet);
    letter->record = *record;
    if (record->open)
        index_letter(matcher, letter);
}

void inlet_deliver_end(struct matcher *matcher, const struct send_end_record *record)
{
    struct letter *letter =
        table_take(&matcher->open_sends, send_key(record->sender, record->serial));
    if (!letter)
        return;
    letter->record.open = false;
    letter->record.cancelled = record->cancelled;
    letter->record.send.end = record->call;
    letter->record.send.blocks = record->blocks;
}

static ALWAYS_INLINE struct letter *take_letter(struct matcher *matcher, struct inlet *inlet,
                                                struct letter **link)
{
    struct letter *letter = *link;
    *link = letter->next;
    if (!letter->next)
        inlet->letters_end = link;
    if (UNLIKELY(letter->record.open))
        table_remove(&matcher->open_sends, &letter->entry);
    return letter;
}

static void drop_letter(struct matcher *matcher, struct inlet *inlet, struct letter **link)
{
    struct letter *letter = take_letter(matcher, inlet, link);
    note_unmatched_send(matcher, &letter->record);
    shelf_give(inlet->shelf, &matcher->pool, letter, sizeof *letter);
}

/* Drops the sends whose receives are past, and compares the two sides at the next one. */
static COLD enum outcome find_footing(struct matcher *matcher, struct inlet *inlet)
{
    inlet->adrift = true;
    if (inlet->unknown)
        return OUTCOME_UNKNOWN;
    while (inlet->letters) {
        struct send_record *record = &inlet->letters->record;
        int32_t ahead = (int32_t)(record->count - inlet->taken_count);
        bool unknown = record->unknown;
        if (!unknown && !record->cancelled && ahead >= 0) {
            if (ahead > 0 || record->sum != inlet->taken_sum)
                return OUTCOME_UNKNOWN;
            inlet->adrift = record->after_break = false;
            return OUTCOME_FOUND;
        }
        drop_letter(matcher, inlet, &inlet->letters);
        if (unknown)
            return OUTCOME_UNKNOWN;
    }
    return OUTCOME_NOT_YET;
}

/* Stops at a break in the series, with OUTCOME_UNKNOWN. */
static ALWAYS_INLINE enum outcome search(struct matcher *matcher, struct inlet *inlet, int32_t tag,
                                         struct letter ***found)
{
    for (struct letter **link = &inlet->letters; *link;) {
        const struct send_record *record = &(*link)->record;
        if (UNLIKELY(record->after_break))
            return OUTCOME_UNKNOWN;
        if (UNLIKELY(record->cancelled)) {
            drop_letter(matcher, inlet, link);
        } else if (record->tag == tag) {
            *found = link;
            return OUTCOME_FOUND;
        } else {
            link = &(*link)->next;
        }
    }
    return OUTCOME_NOT_YET;
}

static COLD enum outcome search_adrift(struct matcher *matcher, struct inlet *inlet, int32_t tag,
                                       struct letter ***found)
{
    enum outcome outcome = find_footing(matcher, inlet);
    if (outcome == OUTCOME_FOUND)
        outcome = search(matcher, inlet, tag, found);
    inlet->adrift |= outcome == OUTCOME_UNKNOWN;
    return outcome;
}

/* Of a send that has not completed. It may yet be cancelled, or complete in a call that has waited
 * for this receive. Otherwise its end is not awaited, since a program may leak the request. */
static bool may_still_change(const struct matcher *matcher, const struct receiving *receiving,
                             const struct send_record *record)
{
    return !matcher->ended[record->send.sender] &&
           (matcher->cancels || matcher->horizon <= receiving->receive.end.leave);
}

static COLD void apply_reset(struct matcher *matcher, struct receiving *reset)
{
    struct inlet *inlet = reset->inlet;
    inlet->adrift = true;
    inlet->unknown = reset->unknown;
    inlet->taken_count = reset->comm;
    inlet->taken_sum = reset->partner;
    inlet->debts = NULL;
    POOL_GIVE(&matcher->pool, reset);
}

static COLD void settle_oddly(struct matcher *matcher, struct receiving *receiving,
                              enum outcome outcome, struct letter **link)
{
    struct inlet *inlet = receiving->inlet;
    bool found = outcome == OUTCOME_FOUND;
    if (found && receiving->role == RECEIVING_CARRIED) {
        /* When it was posted is not known, so neither is whether the sender waited for that. */
        receiving->letter = take_letter(matcher, inlet, link);
        receiving->letter->record.send.blocks = false;
    } else if (!receiving->receive.is_probe) {
        if (found)
            drop_letter(matcher, inlet, link);
    } else if (found && receiving->role == RECEIVING_PLAIN) {
        receiving->letter = POOL_TAKE(&matcher->pool, struct letter);
        *receiving->letter = **link;
    }
    if (receiving->role != RECEIVING_ABANDONED)
        return;
    if (outcome == OUTCOME_NOT_YET && !inlet->adrift) {
        receiving->next = inlet->debts;
        inlet->debts = receiving;
    } else {
        POOL_GIVE(&matcher->pool, receiving);
    }
}

/* False if the receive has to wait for a later round. */
static ALWAYS_INLINE bool settle(struct matcher *matcher, struct receiving *receiving)
{
    struct inlet *inlet = receiving->inlet;
    struct letter **link = NULL;
    if (UNLIKELY(receiving->role == RECEIVING_RESET)) {
        apply_reset(matcher, receiving);
        return true;
    }
    enum outcome outcome =
        UNLIKELY(inlet->adrift) ? OUTCOME_UNKNOWN : search(matcher, inlet, receiving->tag, &link);
    if (UNLIKELY(outcome == OUTCOME_UNKNOWN))
        outcome = search_adrift(matcher, inlet, receiving->tag, &link);
    if (outcome == OUTCOME_NOT_YET && receiving->role != RECEIVING_ABANDONED &&
        !matcher->ended[receiving->partner])
        return false;
    if (outcome == OUTCOME_FOUND && UNLIKELY((*link)->record.open) &&
        may_still_change(matcher, receiving, &(*link)->record))
        return false;
    receiving->settled = true;
    if (!receiving->receive.is_probe) {
        inlet->taken_count++;
        inlet->taken_sum += event_tag_hash(receiving->tag);
    }
    if (LIKELY(outcome == OUTCOME_FOUND && receiving->role == RECEIVING_PLAIN &&
               !receiving->receive.is_probe))
        receiving->letter = take_letter(matcher, inlet, link);
    else
        settle_oddly(matcher, receiving, outcome, link);
    return true;
}

static ALWAYS_INLINE void report(struct matcher *matcher, struct receiving *receiving)
{
    const struct receive *receive = &receiving->receive;
    if (LIKELY(receiving->letter)) {
        matcher->counts.matched += !receive->is_probe;
        if (matcher->observer->message)
            matcher->observer->message(matcher->observer->context, &receiving->letter->record.send,
                                       receive);
        shelf_give(receiving->inlet->shelf, &matcher->pool, receiving->letter,
                   sizeof *receiving->letter);
    } else if (!receive->is_probe) {
        unmatched_note(matcher, &receive->post, &receive->end,
                       &(struct unmatched_message){.location = receive->end.location,
                                                   .partner = receiving->partner,
                                                   .comm = receiving->comm,
                                                   .tag = receiving->tag,
                                                   .path = receive->end.slot,
                                                   .bytes = receiving->bytes,
                                                   .time = receive->time});
    }
    POOL_GIVE(&matcher->pool, receiving);
}

bool inlets_settle(struct matcher *matcher, struct rank_state *rank)
{
    struct receiving *receiving;
    while ((receiving = rank->to_match)) {
        struct receiving *next = receiving->next;
        if (!settle(matcher, receiving))
            break;
        rank->to_match = next;
    }
    if (!rank->to_match)
        rank->to_match_end = &rank->to_match;
    for (uint64_t left = BACKLOG_PACE * (uint64_t)rank->quota;
         (receiving = rank->to_report) && receiving->settled; left--) {
        if (!left)
            return false;
        rank->to_report = receiving->next_to_report;
        report(matcher, receiving);
    }
    if (!rank->to_report)
        rank->to_report_end = &rank->to_report;
    return true;
}

void inlets_close(struct matcher *matcher, struct rank_state *rank)
{
    for (struct inlet *inlet = NULL; (inlet = table_next(&rank->inlets, (struct entry *)inlet));)
        while (inlet->letters)
            drop_letter(matcher, inlet, &inlet->letters);
}
