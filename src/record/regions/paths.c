#include "record/regions/paths.h"

#include <stdlib.h>

#include "record/modules.h"
#include "record/recorder.h"
#include "record/regions/exclusions.h"
#include "record/thread.h"
#include "store/throttle.h"

enum {
    FIRST_BUCKETS = 1024,
    MOST_BUCKETS = 1 << 17,
    BUCKETS_AN_ENTRY = 4,
    PENDING_WINDOW = 64 /* visits between looks for the filter's verdict */
};

/* The key of a function that was unloaded, which no visit has. */
#define KEY_GONE (KEY_CALL | KEY_COUNTER)

static struct path *no_buckets[1];

void paths_init(struct paths *paths)
{
    *paths = (struct paths){.buckets = no_buckets, .sink = NONE};
}

static bool is_spare(const struct path *path)
{
    return path->subject && path == &path->subject->spare;
}

void paths_free(struct paths *paths)
{
    for (uint32_t i = 0; i <= paths->mask; i++)
        for (struct path *next, *path = paths->buckets[i]; path; path = next) {
            next = path->chain;
            if (!is_spare(path))
                free(path);
        }
    for (struct subject *next, *subject = paths->subjects; subject; subject = next) {
        next = subject->next;
        free(subject);
    }
    if (paths->buckets != no_buckets)
        free(paths->buckets);
}

static void link_path(struct paths *paths, struct path *path)
{
    struct path **bucket = paths_bucket(paths, path->caller, path->key);
    path->chain = *bucket;
    JOURNAL_STORE(*bucket, path);
}

/* A signal handler may look a path up at any point, and at worst does not find it. */
static void grow_buckets(struct paths *paths)
{
    struct path **old = paths->buckets;
    uint32_t old_count = paths->mask + 1;
    uint32_t count = MAX(2 * old_count, FIRST_BUCKETS);
    struct path **larger = count <= MOST_BUCKETS ? calloc(count, sizeof(struct path *)) : NULL;
    if (!larger)
        return;
    JOURNAL_STORE(paths->buckets, larger);
    JOURNAL_STORE(paths->mask, count - 1);
    for (uint32_t i = 0; i < old_count; i++)
        for (struct path *next, *path = old[i]; path; path = next) {
            next = path->chain;
            link_path(paths, path);
        }
    if (old != no_buckets)
        free(old);
}

/* False if the thread cannot have a tree at all. */
static bool make_room(struct thread *thread)
{
    struct paths *paths = &thread->paths;
    if (paths->sink == NONE) {
        paths->sink = thread_add_tally(thread, TALLY_SINK, 0, NONE);
        paths->nothing.quiet = paths->sink;
    }
    if (BUCKETS_AN_ENTRY * ++paths->entries > paths->mask)
        grow_buckets(paths);
    return paths->sink != NONE && paths->buckets != no_buckets;
}

static struct path blank_path(const struct paths *paths, const struct path *caller, uint64_t key)
{
    return (struct path){.key = key,
                         .caller = caller,
                         .scope = caller,
                         .quiet = paths->sink,
                         .tally = paths->sink,
                         .timer = paths->sink};
}

static void add_quiet_tally(struct thread *thread, struct path *path)
{
    uint32_t sink = thread->paths.sink;
    if (path->quiet != sink || path->tally == sink)
        return;
    uint32_t tally = thread_add_tally(thread, TALLY_UNTIMED, path->site, path->tally);
    path->quiet = tally == NONE ? sink : tally;
}

/* A path whose quiet visits cannot be counted stays loud. */
static void set_voice(struct thread *thread, struct path *path)
{
    const struct subject *subject = path->subject;
    path->enter = enter_stencil_make(path->site);
    if (subject->hidden)
        path->quiet = thread->paths.sink;
    else if (subject->throttled)
        add_quiet_tally(thread, path);
    path->loud = !subject->hidden && (!subject->throttled || path->quiet == thread->paths.sink);
}

static void judge(struct subject *subject)
{
    subject->ranges_seen = __atomic_load_n(&recorder.live.header->ranges_ready, __ATOMIC_ACQUIRE);
    enum verdict verdict = exclusions_judge(subject->spare.key);
    subject->pending = verdict == VERDICT_PENDING;
    subject->hidden = verdict == VERDICT_EXCLUDE;
}

static struct subject *add_subject(struct thread *thread, uint64_t key)
{
    struct paths *paths = &thread->paths;
    struct subject *subject = make_room(thread) ? calloc(1, sizeof *subject) : NULL;
    if (!subject)
        return NULL;
    subject->spare = blank_path(paths, &paths->nothing, key);
    subject->spare.subject = subject;
    judge(subject);
    subject->countdown = subject->pending ? PENDING_WINDOW : THROTTLE_WINDOW;
    if (!subject->hidden && (subject->spare.site = sites_intern_region(key)) == NONE) {
        subject->hidden = true;
        subject->pending = false;
        recorder_complain(TROUBLE_MEMORY,
                          "a process has over %d functions and regions, and further ones are not "
                          "recorded; leave some out with --filter",
                          MOST_SUBJECTS);
    }
    set_voice(thread, &subject->spare);
    subject->next = paths->subjects;
    paths->subjects = subject;
    link_path(paths, &subject->spare);
    return subject;
}

static struct subject *find_subject(struct thread *thread, uint64_t key)
{
    const struct path *spare = paths_find(&thread->paths, &thread->paths.nothing, key);
    return spare ? spare->subject : add_subject(thread, key);
}

/* Not yet linked. `site` is NONE for a path that is not counted. */
static struct path *new_path(struct thread *thread, const struct path *caller, uint64_t key,
                             uint32_t site)
{
    struct paths *paths = &thread->paths;
    struct path *path = make_room(thread) ? malloc(sizeof *path) : NULL;
    if (!path)
        return NULL;
    *path = blank_path(paths, caller, key);
    if (site != NONE) {
        path->site = site;
        path->scope = path;
        path->tally = path->timer =
            thread_add_tally(thread, TALLY_VISITS, site, caller ? caller->tally : NONE);
    }
    if (path->tally == NONE) {
        free(path);
        return NULL;
    }
    paths->count++;
    return path;
}

static void note_full(struct paths *paths)
{
    paths->full = true;
    recorder_complain(
        TROUBLE_PATHS,
        "a thread has no room for more than %u call paths; visits on new ones are "
        "still counted, but in profiles and for throttled functions as if at the top",
        paths->count);
}

static struct path *add_path(struct thread *thread, const struct path *caller, uint64_t key)
{
    struct subject *subject = find_subject(thread, key);
    struct path *path =
        subject && thread->paths.count < MOST_PATHS
            ? new_path(thread, caller, key, subject->hidden ? NONE : subject->spare.site)
            : NULL;
    if (!path) {
        note_full(&thread->paths);
        return NULL;
    }
    path->subject = subject;
    path->next = subject->spare.next;
    subject->spare.next = path;
    set_voice(thread, path);
    link_path(&thread->paths, path);
    return path;
}

struct path *paths_get_spare(struct thread *thread, uint64_t key)
{
    struct paths *paths = &thread->paths;
    struct path *spare = paths_find(paths, &paths->nothing, key);
    if (spare && (spare->tally != paths->sink || spare->subject->hidden))
        return spare;
    struct guard guard = recorder_lock();
    struct subject *subject = find_subject(thread, key);
    spare = subject ? &subject->spare : &paths->nothing;
    if (subject && !subject->hidden) {
        uint32_t tally = thread_add_tally(thread, TALLY_VISITS, spare->site, NONE);
        spare->tally = tally == NONE ? paths->sink : tally;
        set_voice(thread, spare);
    }
    recorder_unlock(guard);
    return spare;
}

struct path *paths_get(struct thread *thread, const struct path *caller, uint64_t key)
{
    struct path *path = paths_find(&thread->paths, caller, key);
    if (!path && !thread->paths.full) {
        struct guard guard = recorder_lock();
        path = add_path(thread, caller, key);
        recorder_unlock(guard);
    }
    return path ? path : paths_get_spare(thread, key);
}

uint32_t paths_get_call(struct thread *thread, const struct path *caller, uint32_t site,
                        uint32_t otherwise)
{
    struct paths *paths = &thread->paths;
    struct path *path = paths_find(paths, caller, KEY_CALL | site);
    if (!path && paths->count < MOST_PATHS + FURTHER_CALL_PATHS) {
        struct guard guard = recorder_lock();
        path = new_path(thread, caller, KEY_CALL | site, site);
        if (path)
            link_path(paths, path);
        recorder_unlock(guard);
    }
    return path ? path->tally : otherwise;
}

/* The two are of this kind and the next. */
static uint32_t add_pair(struct thread *thread, uint64_t key, enum tally_kind kind, uint32_t site,
                         uint32_t link)
{
    struct guard guard = recorder_lock();
    struct path *path = kind != TALLY_SAMPLES || sites_intern_counter(site)
                            ? new_path(thread, &thread->paths.nothing, key, NONE)
                            : NULL;
    if (path) {
        path->tally = thread_add_tally(thread, kind, site, link);
        if (thread_add_tally(thread, kind + 1, site, link) != path->tally + 1)
            path->tally = NONE;
        link_path(&thread->paths, path);
    }
    recorder_unlock(guard);
    return path ? path->tally : NONE;
}

uint32_t paths_get_counter(struct thread *thread, uint32_t counter)
{
    const struct paths *paths = &thread->paths;
    const struct path *path = paths_find(paths, &paths->nothing, KEY_COUNTER | counter);
    return path ? path->tally
                : add_pair(thread, KEY_COUNTER | counter, TALLY_SAMPLES, counter, NONE);
}

uint32_t paths_get_traffic(struct thread *thread, uint32_t tally)
{
    const struct paths *paths = &thread->paths;
    const struct path *path = paths_find(paths, &paths->nothing, KEY_CALL | tally);
    return path ? path->tally
                : add_pair(thread, KEY_CALL | tally, TALLY_SENDS, thread->tallies[tally].site,
                           tally);
}

void paths_count_quietly(struct thread *thread, struct path *path)
{
    if (path->quiet != thread->paths.sink || !path_is_shown(path))
        return;
    struct guard guard = recorder_lock();
    add_quiet_tally(thread, path);
    recorder_unlock(guard);
}

static double nanoseconds_a_tick(const struct thread *thread)
{
    struct clock_pair now = recorder_now();
    uint64_t ticks = now.ticks - recorder.start.ticks;
    return thread->counts_cycles ? (double)(now.wall - recorder.start.wall) / (double)MAX(ticks, 1)
                                 : 1;
}

static bool deserves_throttling(const struct thread *thread, struct subject *subject)
{
    if (!recorder.settings.throttle || !key_is_function(SHARED_LOAD(subject->spare.key)) ||
        subject->communicated)
        return false;
    subject->reviewed += THROTTLE_WINDOW;
    return throttle_applies(subject->reviewed,
                            (double)subject->ticks * nanoseconds_a_tick(thread) / THROTTLE_WINDOW);
}

void subject_review(struct thread *thread, struct subject *subject)
{
    uint32_t ready = SHARED_LOAD(recorder.live.header->ranges_ready);
    bool throttled =
        subject->throttled ? !subject->communicated : deserves_throttling(thread, subject);
    if (throttled != subject->throttled || (subject->pending && ready != subject->ranges_seen)) {
        struct guard guard = recorder_lock();
        subject->throttled = throttled;
        if (subject->pending)
            judge(subject);
        for (struct path *path = &subject->spare; path; path = path->next)
            set_voice(thread, path);
        recorder_unlock(guard);
    }
    subject->countdown = subject->pending ? PENDING_WINDOW : THROTTLE_WINDOW;
    subject->ticks = 0;
    subject->communicated = false;
}

void paths_drop_unloaded(struct paths *paths)
{
    struct span loaded = {0};
    for (struct subject *subject = paths->subjects; subject; subject = subject->next) {
        uint64_t key = subject->spare.key;
        if (!key_is_function(key) || span_holds(loaded, key) || module_find_span(key, &loaded))
            continue;
        sites_drop_function(key);
        for (struct path *path = &subject->spare; path; path = path->next)
            SHARED_STORE(path->key, KEY_GONE);
    }
}
