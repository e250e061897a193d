#include "record/thread.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/mpi/requests.h"
#include "record/pause.h"
#include "record/recorder.h"

enum {
    FIRST_SITE_CAPACITY = 512,
    /* A ring starts with this part of the process's share, or with this much. */
    FIRST_RING_PART = 8,
    FIRST_RING_BYTES = 256 << 10,
    /* In journals: a new thread's own, its copies in the tail file, and its last blocks. */
    ROOM_FOR_THREAD = 3
};

THREAD_LOCAL struct thread_local_state here;

struct thread *living_threads;

static pthread_key_t exit_key;
static bool has_exit_key;
static bool has_main_thread;
/* Near the size bound, threads that end leave their journals to the next, which need no space. */
static struct thread *idle_threads;

static void free_thread(struct thread *thread)
{
    encoder_free(&thread->encoder);
    workspace_free(&thread->mpi);
    stack_free(&thread->stack);
    paths_free(&thread->paths);
    pause_free(thread);
    free(thread->sites);
    free(thread);
}

void threads_forget(void)
{
    here = (struct thread_local_state){.busy = here.busy};
    living_threads = idle_threads = NULL;
    has_main_thread = false;
}

static void thread_disown(void)
{
    for (struct thread **place = &living_threads; *place; place = &(*place)->next)
        if (*place == here.thread) {
            *place = here.thread->next;
            break;
        }
    here = (struct thread_local_state){.off = true, .busy = here.busy};
}

static bool save(const struct thread *thread)
{
    return outlet_save_contents(&recorder.outlet, &recorder.packer, thread->encoder.journal) &&
           outlet_save_state(&recorder.outlet, &recorder.packer, thread->encoder.journal,
                             recorder_now());
}

static void note_stop(void)
{
    uint64_t stopped = SHARED_LOAD(recorder.live.header->stopped);
    recorder_set_limit(LIMITED_STOPPED, stopped);
}

void thread_close(void)
{
    struct thread *thread = here.thread;
    thread_disown();
    if (!thread)
        return;
    /* A journal that cannot be saved stays in the live file, where readers find it. */
    if (save(thread))
        live_release(&recorder.live, thread->encoder.journal);
}

static void on_thread_exit(void *opaque)
{
    enum {
        JOURNALS_TO_SPARE = 8
    };
    struct thread *thread = opaque;
    if (here.thread != thread)
        return;
    stack_close("the thread ended");
    struct guard guard = recorder_lock();
    if (outlet_has_room(&recorder.outlet,
                        JOURNALS_TO_SPARE * (uint64_t)thread->encoder.journal->slot_size)) {
        recorder_seal_definitions();
        thread_close();
        free_thread(thread);
    } else {
        thread_disown();
        thread->next_idle = idle_threads;
        idle_threads = thread;
    }
    recorder_unlock(guard);
}

static struct thread *take_over(struct thread *thread)
{
    pthread_setspecific(exit_key, thread);
    thread->active = NULL;
    thread->next = living_threads;
    living_threads = thread;
    pause_notify(thread);
    thread->encoder.journal->pid = (uint32_t)syscall(SYS_gettid);
    return thread;
}

static void hasten_sealing(struct encoder *encoder)
{
    if (recorder.seal_every &&
        2 * recorder.seal_every < encoder->interval_limit - encoder->interval)
        encoder->interval_limit = encoder->interval + 2 * recorder.seal_every;
}

/* Number 0 is kept for the main thread, as a library's may have its first event earlier. */
static uint32_t number_thread(bool for_mpi)
{
    uint32_t others = recorder.threads++ - has_main_thread;
    if (has_main_thread || (!for_mpi && syscall(SYS_gettid) != recorder.pid))
        return others + 1;
    has_main_thread = true;
    return 0;
}

static struct thread *new_thread(bool for_mpi)
{
    if (idle_threads) {
        struct thread *idle = idle_threads;
        idle_threads = idle->next_idle;
        return take_over(idle);
    }
    struct journal_shape shape = journal_shape_for_events((uint64_t)recorder.share / JOURNAL_PART);
    struct thread *thread = calloc(1, sizeof *thread);
    struct known_site *sites = calloc(FIRST_SITE_CAPACITY, sizeof *sites);
    struct journal *journal = NULL;
    /* The first journal is part of the smallest share. */
    if (thread && sites &&
        (!recorder.threads ||
         outlet_has_room(&recorder.outlet, ROOM_FOR_THREAD * journal_bytes(shape))))
        journal = live_claim(&recorder.live, journal_bytes(shape));
    if (!journal) {
        recorder_complain(TROUBLE_THREAD, "a thread is not recorded: %s", outlet_cause(errno));
        recorder_set_limit(LIMITED_COUNTS, recorder_now().ticks);
        free(thread);
        free(sites);
        return NULL;
    }
    if (!has_exit_key)
        pthread_key_create(&exit_key, on_thread_exit);
    has_exit_key = true;
    if (recorder.settings.when_full == WHEN_FULL_KEEP_LAST && !recorder.settings.profile)
        ring_begin(&recorder.ring, &recorder.outlet,
                   MIN((uint64_t)recorder.share / FIRST_RING_PART, FIRST_RING_BYTES));
    journal_init(journal, shape, recorder.process, number_thread(for_mpi), recorder_now());
    journal->state.limit = recorder.settings.profile ? LIMITED_PROFILE : LIMITED_NOT;
    JOURNAL_STORE(journal->in_use, 1);
    thread->stopped = &recorder.live.header->stopped;
    thread->counts_cycles = recorder.live.header->clock.counts_cycles;
    thread->sites = sites;
    thread->site_mask = FIRST_SITE_CAPACITY - 1;
    thread->tallies = thread->own_tallies = journal_tallies(journal);
    thread->pauses = NONE;
    thread->profiles = recorder.settings.profile;
    stack_init(&thread->stack);
    paths_init(&thread->paths);
    encoder_attach(&thread->encoder, journal);
    hasten_sealing(&thread->encoder);
    return take_over(thread);
}

struct thread *thread_get(bool for_mpi)
{
    if (here.off || recorder.phase == PHASE_OFF || (for_mpi && recorder.forked_from_mpi))
        return NULL;
    if (here.thread && !thread_needs_care(here.thread))
        return here.thread;
    if (here.thread && here.thread->before_event) {
        here.thread->before_event(here.thread);
        here.thread->before_event = NULL;
    }
    struct guard guard = recorder_lock();
    bool recording = recorder_start();
    bool stopped = recording && SHARED_LOAD(recorder.live.header->stopped);
    if (stopped)
        note_stop();
    else if (recording && !here.thread)
        here.thread = new_thread(for_mpi);
    here.off = !here.thread || stopped;
    if (here.thread && stopped)
        pause_point_at_tallies(here.thread);
    recorder_unlock(guard);
    if (here.off)
        return NULL;
    pause_follow(here.thread);
    return here.thread;
}

void thread_call_before_event(struct thread *thread, void (*call)(struct thread *thread))
{
    static const uint64_t wanted = 1;
    thread->before_event = call;
    SHARED_STORE(thread->stopped, &wanted);
}

void thread_end_polls(struct thread *thread)
{
    struct state *state = &thread->encoder.journal->state;
    for (uint32_t i = 0; i < state->polls.site_count; i++) {
        struct event enter;
        struct event leave;
        poll_run_events(&state->polls, i, &enter, &leave);
        encoder_put_any(&thread->encoder, &enter);
        encoder_put_any(&thread->encoder, &leave);
        state->last_site = enter.site;
    }
    encoder_commit(&thread->encoder);
    JOURNAL_STORE(state->polls.site_count, 0);
    thread->polls = 0;
}

static bool write_block(const struct journal *journal)
{
    struct buffer *block = &recorder.packer.out;
    block->size = 0;
    if (!journal_pack(journal, &recorder.packer)) {
        errno = ENOMEM;
        return false;
    }
    if (recorder.settings.when_full != WHEN_FULL_KEEP_LAST)
        return outlet_append(&recorder.outlet, NODE_DATA, block, URGENCY_EVENTS);
    return ring_append(&recorder.ring, &recorder.outlet, block);
}

/* False if no block was written. An empty journal makes none, and must not use up a number, which
 * readers would take for a lost block. */
static bool keep_events(struct journal *journal)
{
    if (limit_drops_events(journal->state.limit) || !journal_code_bytes(journal))
        return false;
    if (!recorder.journals_in_trace)
        recorder_seal_definitions();
    bool written = write_block(journal);
    if (written && recorder.ring.cause) {
        recorder_set_limit(LIMITED_KEPT_LAST, journal->begin);
        recorder_complain(TROUBLE_OVERWRITING, "new events now replace the oldest: %s",
                          outlet_cause(recorder.ring.cause));
    }
    if (written)
        return true;
    int cause = errno;
    journal->state.limit_time = journal->begin;
    JOURNAL_STORE(journal->state.limit, LIMITED_COUNTS);
    recorder_complain(TROUBLE_COUNTING,
                      "from now on only counts and times by call site are kept: %s",
                      outlet_cause(cause));
    return false;
}

void thread_seal(struct thread *thread)
{
    struct journal *journal = thread->encoder.journal;
    encoder_commit(&thread->encoder);
    struct guard guard = recorder_lock();
    bool kept = keep_events(journal);
    journal_reset(journal, kept, recorder_now());
    pthread_mutex_unlock(&recorder.lock);
    struct pending pending = {0};
    if (kept)
        pending = requests_pending(thread);
    encoder_restart(&thread->encoder, pending.events, pending.count, pending.more);
    encoder_commit(&thread->encoder);
    hasten_sealing(&thread->encoder);
    free(pending.events);
    guard_end(guard);
    thread->chores |= CHORE_NOTE_OVERHEAD;
}

static void resume_interrupted(struct thread *thread)
{
    struct journal *journal = thread->encoder.journal;
    if (journal->state.last_site == thread->interrupted.site)
        return;
    thread->active = thread->interrupted.active;
    journal->state.awaits[0] = thread->interrupted.await;
    journal->state.await_count = 1;
    journal->state.open_time = thread->encoder.time;
    journal->open_mark = journal->fill;
    JOURNAL_STORE(journal->state.open_site, thread->interrupted.site);
}

void thread_do_chores(struct thread *thread, uint64_t left)
{
    uintptr_t mark;
    thread_mark(thread, &mark);
    if (encoder_is_full(&thread->encoder))
        thread_seal(thread);
    if (thread->chores & CHORE_SAVE) {
        struct guard guard = recorder_lock();
        bool saved = recorder_save() && save(thread);
        (void)saved;
        recorder_unlock(guard);
    }
    uint64_t now = clock_ticks(thread->counts_cycles);
    if (thread->chores & CHORE_NOTE_OVERHEAD && now > left)
        encoder_put_any(&thread->encoder, &(struct event){.kind = EVENT_OVERHEAD,
                                                          .time = (nanoseconds)left,
                                                          .duration = (nanoseconds)(now - left)});
    encoder_commit(&thread->encoder);
    thread->active = NULL;
    if (thread->chores & CHORE_RESUME)
        resume_interrupted(thread);
    thread->chores = 0;
}
