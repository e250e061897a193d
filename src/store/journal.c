#include "store/journal.h"

#include "store/intervals.h"

static uint32_t interval_count(const struct journal *journal)
{
    return (uint32_t)(journal->fill >> 40);
}

static uint32_t size_bytes(const struct journal *journal)
{
    return journal->fill >> 20 & 0xfffff;
}

struct journal_shape journal_shape_for_events(uint64_t budget)
{
    enum {
        MOST_HALVINGS = 4,
        FEWEST_TALLIES = 192
    };
    for (unsigned halvings = 0;; halvings++) {
        struct journal_shape shape = {MAX_INTERVALS >> halvings, MAX_CODE_BYTES >> halvings,
                                      MAX_SIZE_BYTES >> halvings,
                                      halvings ? FEWEST_TALLIES : 2 * FEWEST_TALLIES};
        if (halvings == MOST_HALVINGS || journal_bytes(shape) <= budget)
            return shape;
    }
}

struct journal_shape journal_shape_for_definitions(uint64_t budget)
{
    size_t bytes = budget >= 128 * KIB ? 32 * KIB : 8 * KIB;
    return (struct journal_shape){.codes = (uint32_t)(bytes - sizeof(struct journal))};
}

size_t journal_bytes(struct journal_shape shape)
{
    return sizeof(struct journal) + shape.intervals * sizeof(uint32_t) + shape.codes +
           shape.sizes + shape.tallies * sizeof(struct site_tally);
}

void journal_init(struct journal *journal, struct journal_shape shape, uint64_t process,
                  uint32_t thread, struct clock_pair now)
{
    *journal = (struct journal){.magic = journal->magic,
                                .slot_size = journal->slot_size,
                                .thread = thread,
                                .process = process,
                                .shape = shape,
                                .begin = now.ticks,
                                .clock = now};
    state_init(&journal->state);
    journal->state.first_time = journal->state.last_time = now.ticks;
}

bool journal_is_sound(const struct journal *journal, size_t size)
{
    if (size < sizeof *journal)
        return false;
    const struct journal_shape *shape = &journal->shape;
    const struct state *state = &journal->state;
    return journal_bytes(*shape) <= size && shape->intervals % 2 == 0 && shape->codes % 8 == 0 &&
           shape->sizes % 8 == 0 && interval_count(journal) <= shape->intervals &&
           journal_code_bytes(journal) <= shape->codes && size_bytes(journal) <= shape->sizes &&
           state->tally_count <= shape->tallies && state->await_count <= AWAITS &&
           state->polls.site_count <= POLL_SITES;
}

static bool has_contents(const struct journal *journal)
{
    return journal_code_bytes(journal) &&
           (journal->thread == WHOLE_PROCESS || !limit_drops_events(journal->state.limit));
}

bool journal_pack(const struct journal *journal, struct packer *packer)
{
    if (!has_contents(journal))
        return true;
    struct block_header header = {
        .type = journal->thread == WHOLE_PROCESS ? BLOCK_DEFINITIONS : BLOCK_EVENTS,
        .thread = journal->thread,
        .process = journal->process,
        .sequence = journal->sequence,
        .extent = journal_code_bytes(journal),
        .begin = journal->begin,
        .end = journal->state.last_time,
        .clock = journal->clock,
    };
    if (header.type == BLOCK_DEFINITIONS)
        return packer_put_block(packer, header, journal_codes(journal), header.extent);
    packer_begin(packer);
    packer_put_section(packer, journal_codes(journal), header.extent, SECTION_REPEATING);
    packer_put_section(packer, journal_sizes(journal), size_bytes(journal), SECTION_REPEATING);
    intervals_pack(packer, journal_intervals(journal), interval_count(journal));
    return packer_end(packer, header);
}

bool journal_pack_state(const struct journal *journal, struct packer *packer,
                        struct clock_pair now, bool with_tallies)
{
    struct state state = journal->state;
    state.blocks = journal->sequence + has_contents(journal);
    if (journal->polls_mark != journal->fill)
        state.polls.site_count = 0;
    uint64_t polls = 0;
    for (uint32_t i = 0; i < state.polls.site_count; i++)
        polls += state.polls.sites[i].count;
    if (journal->open_mark != journal->fill + polls)
        state.open_site = NONE;
    struct block_header header = {
        .process = journal->process, .thread = journal->thread, .clock = now};
    return state_pack(packer, header, &state, with_tallies ? journal_tallies(journal) : NULL);
}

void journal_reset(struct journal *journal, bool kept, struct clock_pair now)
{
    /* A kill between these leaves an empty journal under a number that is already in the file. */
    JOURNAL_STORE(journal->fill, 0);
    journal->begin = journal->state.last_time;
    journal->clock = now;
    JOURNAL_STORE(journal->sequence, journal->sequence + kept);
}
