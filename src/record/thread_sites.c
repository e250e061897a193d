/* A thread's own table of call sites, which it reads without a lock, and their tallies. */
#include <stdlib.h>
#include <string.h>

#include "record/pause.h"
#include "record/recorder.h"
#include "record/thread.h"

enum {
    /* These tallies are kept for calls "from somewhere", in case the journal cannot grow. */
    SPARE_TALLIES = 48
};

static struct known_site *probe_site(const struct thread *thread, uint64_t key)
{
    uint32_t at = thread_site_home(thread, key);
    while (thread->sites[at].key && thread->sites[at].key != key)
        at = (at + 1) & thread->site_mask;
    return &thread->sites[at];
}

const struct known_site *thread_known_site(const struct thread *thread, uint64_t key)
{
    const struct known_site *site = probe_site(thread, key);
    return site->key ? site : NULL;
}

static bool grow_sites(struct thread *thread)
{
    struct known_site *old = thread->sites;
    uint32_t capacity = thread->site_mask + 1;
    struct known_site *larger = calloc(2 * (size_t)capacity, sizeof *larger);
    if (!larger)
        return false;
    thread->sites = larger;
    thread->site_mask = 2 * capacity - 1;
    for (uint32_t i = 0; i < capacity; i++)
        if (old[i].key)
            *probe_site(thread, old[i].key) = old[i];
    free(old);
    return true;
}

/* The tallies come last, so a larger journal starts as a plain copy. For a moment both count, and
 * say the same. */
static bool grow_tallies(struct thread *thread)
{
    struct journal *old = thread->encoder.journal;
    struct journal_shape shape = old->shape;
    shape.tallies *= 2;
    struct journal *journal = journal_bytes(shape) <= JOURNAL_MAX_BYTES &&
                                      outlet_has_room(&recorder.outlet, 2 * journal_bytes(shape))
                                  ? live_claim(&recorder.live, journal_bytes(shape))
                                  : NULL;
    if (!journal)
        return false;
    const size_t kept = offsetof(struct journal, thread);
    memcpy((char *)journal + kept, (char *)old + kept, journal_bytes(old->shape) - kept);
    journal->shape = shape;
    JOURNAL_STORE(journal->in_use, 1);
    encoder_attach(&thread->encoder, journal);
    pause_point_at_tallies(thread);
    live_release(&recorder.live, old);
    return true;
}

static bool has_room_for_tally(struct thread *thread, uint32_t spare)
{
    const struct journal *journal = thread->encoder.journal;
    return journal->state.tally_count + spare < journal->shape.tallies || grow_tallies(thread);
}

static uint32_t append_tally(struct thread *thread, struct site_tally tally)
{
    struct journal *journal = thread->encoder.journal;
    uint32_t place = journal->state.tally_count;
    journal_tallies(journal)[place] = tally;
    JOURNAL_STORE(journal->state.tally_count, place + 1);
    return place;
}

uint32_t thread_add_tally(struct thread *thread, enum tally_kind kind, uint32_t site,
                          uint32_t link)
{
    if (!has_room_for_tally(thread, SPARE_TALLIES))
        return NONE;
    return append_tally(
        thread,
        (struct site_tally){.site = site, .link = (link + 1) & 0xffffff, .kind = (uint8_t)kind});
}

static struct known_site *add_site(struct thread *thread, enum mpi_call_id call,
                                   const void *return_address)
{
    uint64_t key = site_key(call, return_address);
    if (probe_site(thread, key)->key)
        return probe_site(thread, key);
    if (!has_room_for_tally(thread, return_address ? SPARE_TALLIES : 0) ||
        (4 * thread->site_count > thread->site_mask && !grow_sites(thread)))
        return NULL;
    uint32_t id = sites_intern(call, return_address);
    if (id == NONE)
        return NULL;
    struct known_site *site = probe_site(thread, key);
    *site = (struct known_site){key, id, append_tally(thread, (struct site_tally){.site = id})};
    thread->site_count++;
    return site;
}

/* Where no more sites fit, a new one becomes another name for the call "from somewhere". */
static const struct known_site *add_vague_site(struct thread *thread, enum mpi_call_id call,
                                               uint64_t key)
{
    enum {
        LARGEST_SITE_MASK = (1 << 17) - 1
    };
    const struct known_site *vague = add_site(thread, call, NULL);
    if (!vague || 2 * thread->site_count > MIN(thread->site_mask, LARGEST_SITE_MASK))
        return vague;
    struct known_site *alias = probe_site(thread, key);
    *alias = (struct known_site){key, vague->id, vague->tally};
    thread->site_count++;
    return alias;
}

const struct known_site *thread_find_site(struct thread *thread, enum mpi_call_id call,
                                          const void *return_address)
{
    const struct known_site *site = thread_known_site(thread, site_key(call, return_address));
    if (site || here.busy || recorder.forked_from_mpi)
        return site;
    struct guard guard = recorder_lock();
    site = add_site(thread, call, return_address);
    if (!site)
        site = add_vague_site(thread, call, site_key(call, return_address));
    if (!site)
        recorder_complain(TROUBLE_MEMORY,
                          "some calls are not recorded, for lack of memory or space");
    recorder_unlock(guard);
    return site;
}
