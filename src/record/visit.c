#include "record/visit.h"

#include "record/mpi/binding.h"
#include "record/recorder.h"

/* A call inside another is MPI's own doing, and is not recorded. The exception is what the program
 * does in attribute callbacks while a communicator is freed or MPI is finalized, which is where
 * libraries shut down. */
static bool interrupt_outer_call(struct thread *thread, const void *return_address)
{
    const struct state *state = &thread->encoder.journal->state;
    if (state->await_count != 1 || state->awaits[0].kind != EVENT_COLLECTIVE ||
        state->awaits[0].operation != COLLECTIVE_FREE || binding_is_in_mpi(return_address))
        return false;
    if (!(thread->chores & CHORE_RESUME))
        thread->interrupted =
            (struct interrupted){thread->active, state->open_site, state->awaits[0]};
    thread->chores |= CHORE_RESUME;
    return true;
}

bool visit_begin_slowly(struct visit *visit, enum mpi_call_id call, const void *return_address)
{
    /* MPI_Abort from a handler takes the place of the call that it interrupts, for good. */
    if (here.busy ||
        (here.thread && call != CALL_MPI_Abort && thread_is_in_call(here.thread, &visit->mark) &&
         !interrupt_outer_call(here.thread, return_address)))
        return false;
    struct thread *thread = thread_get(true);
    if (!thread && call == CALL_MPI_Finalize)
        recorder_note_finalized();
    const struct known_site *site = thread ? thread_find_site(thread, call, return_address) : NULL;
    if (site)
        visit_adopt(visit, thread, site);
    return site != NULL;
}

static struct poll_site *begin_polling_at(struct visit *visit)
{
    struct thread *thread = visit->thread;
    struct journal *journal = thread->encoder.journal;
    struct poll_run *run = &journal->state.polls;
    if (run->site_count == POLL_SITES) {
        thread_end_polls(thread);
        visit_make_room(visit);
    }
    if (!run->site_count) {
        run->first_entry = visit->entered;
        journal->polls_mark = journal->fill;
    }
    struct poll_site *site = &run->sites[run->site_count];
    *site = (struct poll_site){.site = visit->site};
    run->last_exit = visit->left;
    JOURNAL_STORE(run->site_count, run->site_count + 1);
    return site;
}

void visit_fold(struct visit *visit)
{
    struct state *state = visit_state(visit);
    struct poll_site *site = state->polls.sites;
    const struct poll_site *end = site + state->polls.site_count;
    while (site < end && site->site != visit->site)
        site++;
    if (UNLIKELY(site == end))
        site = begin_polling_at(visit);
    state->polls.last_exit = visit->left;
    site->inside += visit->left - visit->entered;
    visit_tally(visit);
    JOURNAL_STORE(site->count, site->count + 1);
    visit->thread->polls++;
    visit_leave_thread(visit, state);
}

void visit_put_any(const struct visit *visit, enum event_kind kind, const struct event *event)
{
    visit_put(visit, kind, *event);
}

void visit_count_traffic(struct thread *thread, uint32_t tally)
{
    const struct state *state = &thread->encoder.journal->state;
    const uint64_t now[] = {state->sent, state->bytes_sent, state->received,
                            thread->bytes_received};
    uint64_t *counted = thread->traffic_counted;
    if (now[0] == counted[0] && now[2] == counted[2])
        return;
    uintptr_t mark;
    thread_mark(thread, &mark);
    uint32_t sends = thread->paused ? NONE : paths_get_traffic(thread, tally);
    for (size_t i = 0; i < 2 && sends != NONE; i++) {
        thread->tallies[sends + i].calls += now[2 * i] - counted[2 * i];
        thread->tallies[sends + i].ticks += now[2 * i + 1] - counted[2 * i + 1];
    }
    memcpy(counted, now, sizeof now);
    thread->active = NULL;
}
