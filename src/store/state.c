#include "store/state.h"

#include <stdlib.h>

enum {
    /* More than a recording has, and few enough for `link`. */
    MOST_TALLIES = 1 << 20
};

void poll_run_events(const struct poll_run *run, uint32_t index, struct event *enter,
                     struct event *leave)
{
    uint64_t span = run->last_exit > run->first_entry ? run->last_exit - run->first_entry : 0;
    uint64_t idle = span;
    uint64_t between = 0; /* a site with one poll spans just that poll */
    for (uint32_t i = 0; i < run->site_count; i++) {
        idle -= MIN(idle, run->sites[i].inside);
        between += run->sites[i].count > 1 ? run->sites[i].count - 1 : 0;
        between += i > 0;
    }
    uint64_t from = 0;
    uint64_t to = 0;
    uint64_t inside = 0;
    uint64_t passed = 0;
    for (uint32_t i = 0; i <= index; i++) {
        passed += i > 0;
        from = inside + (between ? (uint64_t)((unsigned __int128)idle * passed / between) : 0);
        passed += run->sites[i].count > 1 ? run->sites[i].count - 1 : 0;
        inside += run->sites[i].inside;
        to = inside + (between ? (uint64_t)((unsigned __int128)idle * passed / between) : 0);
    }
    const struct poll_site *site = &run->sites[index];
    *enter = (struct event){.kind = EVENT_ENTER, .site = site->site};
    *leave = (struct event){.kind = EVENT_LEAVE, .site = site->site, .count = site->count};
    enter->time = (nanoseconds)(run->first_entry + MIN(from, span));
    leave->time = (nanoseconds)(run->first_entry + MIN(to, span));
    if (site->count > 1)
        leave->duration = (nanoseconds)MIN(site->inside, MIN(to, span) - MIN(from, span));
}

void state_init(struct state *state)
{
    *state = (struct state){.open_site = NONE, .last_site = NONE, .cpu_percent = -1};
}

/* An id that may be NONE is stored plus one. */
static void put_id(struct buffer *out, uint32_t id)
{
    buffer_put_varint(out, (uint32_t)(id + 1));
}

static uint32_t scan_id(struct scanner *in)
{
    return (uint32_t)scanner_varint(in) - 1;
}

static void put_activity(struct buffer *out, const struct state *state)
{
    bool waiting = state->open_site != NONE || state->polls.site_count;
    buffer_put_varint(out, state->first_time);
    buffer_put_varint(out, state->last_time);
    put_id(out, state->last_site);
    put_id(out, state->open_site);
    buffer_put_varint(out, state->open_site == NONE ? 0 : state->open_time);
    buffer_put_varint(out, waiting ? state->await_count : 0);
    for (uint32_t i = 0; waiting && i < state->await_count; i++) {
        buffer_put_varint(out, state->awaits[i].kind);
        buffer_put_varint(out, state->awaits[i].operation);
        put_id(out, state->awaits[i].comm);
        buffer_put_signed(out, state->awaits[i].peer);
        buffer_put_signed(out, state->awaits[i].tag);
    }
    buffer_put_varint(out, state->polls.site_count);
    if (!state->polls.site_count)
        return;
    buffer_put_varint(out, state->polls.first_entry);
    buffer_put_varint(out, state->polls.last_exit);
    for (uint32_t i = 0; i < state->polls.site_count; i++) {
        buffer_put_varint(out, state->polls.sites[i].site);
        buffer_put_varint(out, state->polls.sites[i].count);
        buffer_put_varint(out, state->polls.sites[i].inside);
    }
}

static void put_totals(struct buffer *out, const struct state *state,
                       const struct site_tally *tallies)
{
    buffer_put_varint(out, state->sent);
    buffer_put_varint(out, state->received);
    buffer_put_varint(out, state->bytes_sent);
    uint32_t recent = 0;
    for (uint32_t i = 0; i < RECENT_COMMS; i++)
        recent += state->recent[i].comm || state->recent[i].collectives;
    buffer_put_varint(out, recent);
    for (uint32_t i = 0; i < RECENT_COMMS; i++) {
        if (state->recent[i].comm || state->recent[i].collectives) {
            buffer_put_varint(out, state->recent[i].comm);
            buffer_put_varint(out, state->recent[i].collectives);
        }
    }
    uint32_t count = tallies ? state->tally_count : 0;
    buffer_put_varint(out, count);
    for (uint32_t i = 0; i < count; i++)
        buffer_put_signed(out, (int64_t)tallies[i].site - (i ? tallies[i - 1].site : 0));
    for (uint32_t i = 0; i < count; i++)
        buffer_put_varint(out, tallies[i].calls);
    for (uint32_t i = 0; i < count; i++)
        buffer_put_varint(out, tallies[i].ticks);
    bool is_flat = true;
    for (uint32_t i = 0; i < count; i++)
        is_flat &= !tallies[i].link && !tallies[i].kind;
    for (uint32_t i = 0; i < count && !is_flat; i++) {
        buffer_put_varint(out, tallies[i].kind);
        buffer_put_varint(out, tallies[i].link ? i + 1 - tallies[i].link : 0);
    }
}

bool state_pack(struct packer *packer, struct block_header header, const struct state *state,
                const struct site_tally *tallies)
{
    struct buffer *out = &packer->scratch;
    out->size = 0;
    out->failed = false;
    buffer_put_varint(out, state->blocks);
    buffer_put_varint(out, state->finalized);
    buffer_put_varint(out, state->unselected);
    buffer_put_varint(out, state->ending);
    buffer_put_varint(out, state->limit);
    buffer_put_varint(out, state->limit_time);
    buffer_put_signed(out, state->cpu_percent);
    buffer_put_varint(out, state->does_io);
    put_activity(out, state);
    put_totals(out, state, tallies);
    header.type = BLOCK_STATE;
    header.sequence = 0;
    header.extent = tallies != NULL;
    header.begin = header.end = header.clock.ticks;
    return !out->failed && packer_put_block(packer, header, out->data, out->size);
}

static bool scan_activity(struct scanner *in, struct state *state)
{
    state->first_time = scanner_varint(in);
    state->last_time = scanner_varint(in);
    state->last_site = scan_id(in);
    state->open_site = scan_id(in);
    state->open_time = scanner_varint(in);
    uint64_t awaits = scanner_varint(in);
    if (awaits > AWAITS)
        return false;
    for (; state->await_count < awaits; state->await_count++) {
        struct await *await = &state->awaits[state->await_count];
        await->kind = (uint8_t)scanner_varint(in);
        await->operation = (uint8_t)scanner_varint(in);
        await->comm = scan_id(in);
        await->peer = (int32_t)scanner_signed(in);
        await->tag = (int32_t)scanner_signed(in);
    }
    uint64_t polls = scanner_varint(in);
    if (polls > POLL_SITES)
        return false;
    if (polls) {
        state->polls.first_entry = scanner_varint(in);
        state->polls.last_exit = scanner_varint(in);
    }
    for (; state->polls.site_count < polls; state->polls.site_count++) {
        struct poll_site *site = &state->polls.sites[state->polls.site_count];
        site->site = (uint32_t)scanner_varint(in);
        site->count = scanner_varint(in);
        site->inside = scanner_varint(in);
    }
    return true;
}

static bool scan_totals(struct scanner *in, struct state *state, struct site_tally **tallies)
{
    state->sent = scanner_varint(in);
    state->received = scanner_varint(in);
    state->bytes_sent = scanner_varint(in);
    for (uint64_t left = scanner_varint(in); left && !in->failed; left--) {
        uint32_t comm = (uint32_t)scanner_varint(in);
        state->recent[comm % RECENT_COMMS] =
            (struct recent_comm){comm, (uint32_t)scanner_varint(in)};
    }
    uint64_t count = scanner_varint(in);
    bool fits = count <= MOST_TALLIES && count <= scanner_left(in);
    struct site_tally *list = fits ? calloc(count + 1, sizeof *list) : NULL;
    if (!list)
        return false;
    for (uint64_t i = 0; i < count; i++)
        list[i].site = (uint32_t)scanner_signed(in) + (i ? list[i - 1].site : 0);
    for (uint64_t i = 0; i < count; i++)
        list[i].calls = scanner_varint(in);
    for (uint64_t i = 0; i < count; i++)
        list[i].ticks = scanner_varint(in);
    for (uint64_t i = 0; i < count && scanner_left(in); i++) {
        uint64_t kind = scanner_varint(in);
        uint64_t back = scanner_varint(in);
        list[i].kind = kind < TALLY_KINDS ? (uint8_t)kind : TALLY_SINK;
        list[i].link = back && back <= i ? (i + 1 - back) & 0xffffff : 0;
    }
    state->tally_count = (uint32_t)count;
    *tallies = list;
    return true;
}

bool state_parse(struct scanner section, struct state *state, struct site_tally **tallies)
{
    state_init(state);
    *tallies = NULL;
    state->blocks = (uint32_t)scanner_varint(&section);
    state->finalized = (uint32_t)scanner_varint(&section);
    state->unselected = (uint32_t)scanner_varint(&section);
    state->ending = (uint32_t)scanner_varint(&section);
    state->limit = (uint32_t)scanner_varint(&section);
    state->limit_time = scanner_varint(&section);
    state->cpu_percent = (int32_t)scanner_signed(&section);
    state->does_io = (uint32_t)scanner_varint(&section);
    return scan_activity(&section, state) && scan_totals(&section, state, tallies) &&
           !section.failed && state->ending <= ENDING_ABSENT && state->limit <= LIMITED_PAUSED;
}
