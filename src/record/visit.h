/* A visit is one recorded call. Its steps, in order:
 *
 *   visit_begin    finds the thread and the site
 *   visit_await    says what the call waits for
 *   visit_open     reads the clock, and shows the call as open to anyone who reads the journal
 *   visit_close    reads the clock
 *   visit_fold     counts an unsuccessful poll; or else
 *   visit_record   writes the ENTER, then visit_put writes what the call did, and
 *   visit_end      writes the LEAVE and commits them all at once */
#pragma once

#include "record/thread.h"
#include "store/stencil.h"

struct visit {
    struct thread *thread;
    uint64_t entered;
    uint64_t left;
    uint32_t site;
    uint32_t tally;
    uint32_t await_count;
    uintptr_t mark;
};

/* Handles new threads and sites, stopped recordings and nested calls. */
bool visit_begin_slowly(struct visit *visit, enum mpi_call_id call, const void *return_address);

static ALWAYS_INLINE void visit_adopt(struct visit *visit, struct thread *thread,
                                      const struct known_site *site)
{
    visit->thread = thread;
    visit->site = site->id;
    visit->tally = site->tally;
    visit->await_count = 0;
    thread_mark(thread, &visit->mark);
    if (UNLIKELY(stack_is_in_region(&thread->stack)))
        visit->tally = stack_place_call(thread, site->id, site->tally);
}

/* False if the call is not to be recorded. */
static ALWAYS_INLINE bool visit_begin(struct visit *visit, enum mpi_call_id call,
                                      const void *return_address)
{
    struct thread *thread = here.thread;
    if (UNLIKELY(!thread || ((uintptr_t)thread->active | thread_needs_care(thread))))
        return visit_begin_slowly(visit, call, return_address);
    uint64_t key = site_key(call, return_address);
    const struct known_site *site = &thread->sites[thread_site_home(thread, key)];
    if (UNLIKELY(site->key != key) && !(site = thread_find_site(thread, call, return_address)))
        return false;
    visit_adopt(visit, thread, site);
    return true;
}

static ALWAYS_INLINE struct state *visit_state(const struct visit *visit)
{
    return &visit->thread->encoder.journal->state;
}

static ALWAYS_INLINE void visit_await(struct visit *visit, struct await await)
{
    if (LIKELY(visit->await_count < AWAITS))
        visit_state(visit)->awaits[visit->await_count++] = await;
}

static ALWAYS_INLINE void visit_open(struct visit *visit)
{
    const struct thread *thread = visit->thread;
    struct journal *journal = thread->encoder.journal;
    journal->state.await_count = visit->await_count;
    journal->open_mark = journal->fill + thread->polls;
    journal->state.open_time = visit->entered = clock_ticks(thread->counts_cycles);
    JOURNAL_STORE(journal->state.open_site, visit->site);
}

static ALWAYS_INLINE void visit_close(struct visit *visit)
{
    uint64_t now = clock_ticks(visit->thread->counts_cycles);
    /* Calls from its callbacks have been recorded before it. */
    visit->entered = MAX(visit->entered, visit->thread->encoder.time);
    visit->left = MAX(now, visit->entered);
}

static ALWAYS_INLINE void visit_tally(const struct visit *visit)
{
    struct site_tally *tally = &visit->thread->tallies[visit->tally];
    tally->ticks += visit->left - visit->entered;
    tally->calls++;
}

static ALWAYS_INLINE void visit_leave_thread(struct visit *visit, struct state *state)
{
    JOURNAL_STORE(state->open_site, NONE);
    visit->thread->active = NULL;
}

void visit_fold(struct visit *visit);

static ALWAYS_INLINE void visit_record(struct visit *visit)
{
    struct thread *thread = visit->thread;
    if (UNLIKELY(thread->polls))
        thread_end_polls(thread);
    encoder_put(&thread->encoder, EVENT_ENTER,
                &(struct event){.time = (nanoseconds)visit->entered, .site = visit->site});
}

/* A call may put a few events without this, and must call it before each one of a list. */
static ALWAYS_INLINE void visit_make_room(const struct visit *visit)
{
    if (UNLIKELY(encoder_is_full(&visit->thread->encoder)))
        thread_seal(visit->thread);
}

/* What a call starts has the time of its entry, and all else that of its exit. */
static ALWAYS_INLINE void visit_put(const struct visit *visit, enum event_kind kind,
                                    struct event event)
{
    event.time = (nanoseconds)(event_is_at_entry(kind) ? visit->entered : visit->left);
    event.kind = (uint8_t)kind;
    if (kind == EVENT_COLLECTIVE)
        event.duration = (nanoseconds)(visit->left - visit->entered);
    encoder_put(&visit->thread->encoder, kind, &event);
}

/* The same, not inlined, for rare kinds. */
void visit_put_any(const struct visit *visit, enum event_kind kind, const struct event *event);

/* A profile has no events, so the messages since the last call are counted under this one's tally.
 * The journal may move. */
void visit_count_traffic(struct thread *thread, uint32_t tally);

/* The last step of a call whose events are all put. */
static ALWAYS_INLINE void visit_commit(struct visit *visit)
{
    struct thread *thread = visit->thread;
    struct state *state = visit_state(visit);
    visit_tally(visit);
    state->last_site = visit->site;
    encoder_commit(&thread->encoder);
    visit_leave_thread(visit, state);
    if (UNLIKELY(thread->profiles))
        visit_count_traffic(thread, visit->tally);
    if (UNLIKELY(thread->chores || encoder_is_full(&thread->encoder)))
        thread_do_chores(thread, visit->left);
}

static ALWAYS_INLINE void visit_end(struct visit *visit)
{
    encoder_put(&visit->thread->encoder, EVENT_LEAVE,
                &(struct event){.time = (nanoseconds)visit->left, .count = 1});
    visit_commit(visit);
}
