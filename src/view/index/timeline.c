#include "view/index/timeline.h"

#include <stdlib.h>

#include "analysis/timeline.h"
#include "base/progress.h"

/* A piece is long if it takes LONG_FACTOR times the mean of the others of its path, and at least
 * LEAST_LONG. The mean is the lane's own if that has USUAL_PIECES of them. */
#define LEAST_LONG (50 * MICROSECOND)
enum {
    LONG_FACTOR = 8,
    USUAL_PIECES = 8,
    PIECES_A_MARK = 1024,
    /* A region is rare on a lane of BUSY_LANE pieces that has at most RARE_PIECES of it. */
    BUSY_LANE = 512,
    RARE_PIECES = 3,
    MOST_ODD_MARKS = 16 /* rare regions and gaps, a lane */
};

struct job {
    struct capture *capture;
    const struct profile *profile;
    const struct path *paths;
    struct slot_use *by_path; /* over all lanes */
    uint64_t *region_pieces;
    struct timeline *parts; /* by worker */
    bool progress;
};

/* How the pieces of one of a lane's slots are treated. */
struct treatment {
    uint32_t path;
    uint8_t state;
    bool useful;
    bool overhead;
    bool rare;
    nanoseconds long_from;
    struct course *course; /* or NULL */
};

struct walk {
    const struct job *job;
    struct timeline *part;
    struct grower *grower;
    uint64_t *region_pieces; /* of this lane; zeros between lanes */
    ARRAY(struct treatment) treatments;
    struct buffer block, ahead, wait_block;
    struct progress progress;
    size_t extents, extents_done; /* of all its lanes */

    uint32_t lane;
    const struct track *track;
    nanoseconds now;
    uint32_t previous; /* the path of the last piece that was not overhead */
    uint8_t burst;     /* 0 between bursts */
    size_t wait_extent;
    struct scanner waits;
    struct captured_wait wait; /* what is left of the next; `enter` is INT64_MAX after the last */
    struct mark best;          /* since the last that was kept */
    uint32_t odd_marks;
};

static bool is_setup(const struct job *job, uint32_t path)
{
    enum role role = job->profile->definitions->regions.items[job->paths[path].region].role;
    return role == ROLE_INIT || role == ROLE_FINALIZE || role == ROLE_COMM;
}

static struct course *course_of(const struct walk *walk, uint32_t path)
{
    const struct path *paths = walk->job->paths;
    if (paths[path].use == USE_IDLE)
        return &walk->part->idle;
    for (uint32_t at = path; paths[path].use == USE_WORK && at != NONE; at = paths[at].parent)
        if (walk->job->profile->definitions->regions.items[paths[at].region].role == ROLE_TASK)
            return &walk->part->tasks;
    return NULL;
}

static struct treatment treat(const struct walk *walk, const struct slot_use *use, uint64_t pieces)
{
    const struct job *job = walk->job;
    if (use->path == NONE) {
        /* On a main thread that is a gap. Any other just has nothing to do. */
        uint32_t id = job->capture->lanes.list.items[walk->lane].location;
        const struct location *location = &job->profile->definitions->locations.items[id];
        bool is_main = location->thread == 0 && location->kind == LOCATION_THREAD;
        return (struct treatment){
            .path = NONE, .state = STATE_NOTHING, .long_from = is_main ? 0 : INT64_MAX};
    }
    const struct path *path = &job->paths[use->path];
    const struct slot_use *usual = use->pieces >= USUAL_PIECES ? use : &job->by_path[use->path];
    double long_from =
        LONG_FACTOR * (double)usual->time / (double)(usual->pieces + LONG_FACTOR - 1);
    return (struct treatment){.path = use->path,
                              .state = path->use == USE_MPI ? STATE_MPI : STATE_WORK,
                              .useful = path->use == USE_WORK,
                              .overhead = path->use == USE_OVERHEAD,
                              .course = course_of(walk, use->path),
                              .rare = pieces >= BUSY_LANE &&
                                      walk->region_pieces[path->region] <= RARE_PIECES &&
                                      job->profile->paths.items[use->path].kind == PATH_CALL &&
                                      !is_setup(job, use->path),
                              .long_from = usual->pieces < USUAL_PIECES || is_setup(job, use->path)
                                               ? INT64_MAX
                                               : MAX((nanoseconds)long_from, LEAST_LONG)};
}

static void plan_lane(struct walk *walk)
{
    const struct path *paths = walk->job->paths;
    const struct slot_use *uses = walk->track->slots.items;
    size_t count = walk->track->slots.count;
    uint64_t pieces = 0;
    for (size_t i = 0; i < count; i++) {
        pieces += uses[i].pieces;
        if (uses[i].path != NONE)
            walk->region_pieces[paths[uses[i].path].region] += uses[i].pieces;
    }
    walk->treatments.count = 0;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(walk->treatments, treat(walk, &uses[i], pieces));
    for (size_t i = 0; i < count; i++)
        if (uses[i].path != NONE)
            walk->region_pieces[paths[uses[i].path].region] = 0;
}

static void next_wait(struct walk *walk)
{
    const struct reel *reel = &walk->track->waits;
    while (!scanner_left(&walk->waits) && walk->wait_extent < reel->extents.count) {
        spill_get(&walk->job->capture->spill, reel->extents.items[walk->wait_extent++],
                  &walk->wait_block);
        walk->waits = scanner_over(walk->wait_block.data, walk->wait_block.size);
    }
    if (scanner_left(&walk->waits))
        captured_wait_get(&walk->waits, &walk->wait);
    else
        walk->wait.enter = INT64_MAX;
}

/* Looks ahead from `at` in `walk->block` for the end of a burst that has lasted `length`. */
static ALWAYS_INLINE nanoseconds measure_burst(struct walk *walk, const uint8_t *at, size_t extent,
                                               nanoseconds length)
{
    const struct reel *reel = &walk->track->pieces;
    const uint8_t *end = walk->block.data + walk->block.size;
    for (;;) {
        while (at < end) {
            uint32_t slot;
            nanoseconds time;
            at = timeline_get(at, &slot, &time);
            if (walk->treatments.items[slot].useful)
                length += time;
            else if (!walk->treatments.items[slot].overhead)
                return length;
        }
        if (++extent == reel->extents.count)
            return length;
        spill_get(&walk->job->capture->spill, reel->extents.items[extent], &walk->ahead);
        at = walk->ahead.data;
        end = at + walk->ahead.size;
    }
}

static ALWAYS_INLINE bool lies_within(const struct path *paths, uint32_t inner, uint32_t outer)
{
    while (inner != NONE && inner > outer)
        inner = paths[inner].parent;
    return inner == outer;
}

/* Starts the visits that lead down to `path` and have had no time of their own. */
static void enter_above(struct walk *walk, uint32_t path)
{
    const struct path *paths = walk->job->paths;
    uint32_t parent = paths[path].parent;
    if (parent == NONE || lies_within(paths, walk->previous, parent))
        return;
    enter_above(walk, parent);
    grower_add(walk->grower, &(struct piece){.path = parent, .enters = true});
}

/* Whether a visit of `path` begins here, rather than goes on after one below it. */
static ALWAYS_INLINE bool move_to(struct walk *walk, uint32_t path)
{
    const struct path *paths = walk->job->paths;
    bool enters =
        path != NONE && (path == walk->previous || !lies_within(paths, walk->previous, path));
    if (enters && paths[path].parent != NONE)
        enter_above(walk, path);
    walk->previous = path;
    return enters;
}

/* Adds the waiting with which an MPI piece begins, leaves the rest in it, and returns the sum. */
static nanoseconds split_off_waits(struct walk *walk, struct piece *piece)
{
    nanoseconds waited = 0;
    while (piece->duration && walk->wait.enter <= walk->now) {
        struct captured_wait *wait = &walk->wait;
        nanoseconds time = wait->leave > walk->now ? MIN(wait->wait, piece->duration) : 0;
        if (time) {
            grower_add(walk->grower, &(struct piece){time, piece->path, wait->cause, STATE_WAIT,
                                                     wait->kind, piece->enters});
            piece->enters = false;
            piece->duration -= time;
            wait->wait -= time;
            waited += time;
        }
        if (!time || !wait->wait)
            next_wait(walk);
    }
    return waited;
}

static COLD void note_mark(struct walk *walk, const struct treatment *treatment, nanoseconds time,
                           nanoseconds waited)
{
    struct mark mark = {walk->now, time, walk->lane, treatment->path, (float)time, MARK_GAP};
    if (treatment->rare) {
        mark.reason = MARK_RARE;
        mark.score = 1 / (float)walk->job->region_pieces[walk->job->paths[mark.path].region];
    } else if (mark.path != NONE) {
        mark.reason = 2 * waited > time ? MARK_WAIT : MARK_LONG;
        /* One delay makes many wait as long, and must not be lost among them. */
        mark.score *= mark.reason == MARK_LONG ? 2 : 1;
        if (mark.score > walk->best.score)
            walk->best = mark;
        return;
    }
    if (walk->odd_marks++ < MOST_ODD_MARKS)
        ARRAY_PUSH(walk->part->marks, mark);
}

static void keep_best_mark(struct walk *walk)
{
    if (walk->best.duration)
        ARRAY_PUSH(walk->part->marks, walk->best);
    walk->best = (struct mark){0};
}

static ALWAYS_INLINE void add_piece(struct walk *walk, const struct treatment *treatment,
                                    nanoseconds time)
{
    struct piece piece = {.duration = time,
                          .path = treatment->path,
                          .state = treatment->state,
                          .detail = treatment->useful ? walk->burst : 0,
                          .enters = treatment->overhead || move_to(walk, treatment->path)};
    nanoseconds waited = 0;
    if (piece.state == STATE_MPI && walk->wait.enter <= walk->now)
        waited = split_off_waits(walk, &piece);
    if (piece.duration)
        grower_add(walk->grower, &piece);
    if (UNLIKELY(time >= treatment->long_from || treatment->rare) &&
        (piece.path != NONE || walk->now > walk->track->begin))
        note_mark(walk, treatment, time, waited);
    if (piece.path != NONE && UNLIKELY(time > walk->part->longest[piece.path].duration))
        walk->part->longest[piece.path] = (struct instance_span){walk->now, time, walk->lane};
    if (treatment->course)
        course_add(treatment->course, walk->now, walk->now + time);
    walk->now += time;
}

static void grow_lane(struct walk *walk, uint32_t lane)
{
    const struct track *track = walk->track = &walk->job->capture->tracks[lane];
    walk->lane = lane;
    walk->now = track->begin;
    walk->previous = NONE;
    walk->burst = 0;
    walk->wait_extent = walk->odd_marks = 0;
    walk->waits = scanner_over(NULL, 0);
    walk->wait = (struct captured_wait){0};
    next_wait(walk);
    plan_lane(walk);
    grower_begin(walk->grower, track->begin);
    size_t pieces = 0;
    for (size_t extent = 0; extent < track->pieces.extents.count; extent++) {
        spill_get(&walk->job->capture->spill, track->pieces.extents.items[extent], &walk->block);
        for (const uint8_t *at = walk->block.data; at < walk->block.data + walk->block.size;) {
            uint32_t slot;
            nanoseconds time;
            at = timeline_get(at, &slot, &time);
            const struct treatment *treatment = &walk->treatments.items[slot];
            if (treatment->useful && !walk->burst) {
                nanoseconds length = measure_burst(walk, at, extent, time);
                walk->burst = burst_class(length);
                walk->part->bursts[walk->burst].count++;
                walk->part->bursts[walk->burst].time += length;
            } else if (!treatment->useful && !treatment->overhead) {
                walk->burst = 0;
            }
            add_piece(walk, treatment, time);
            if (++pieces % PIECES_A_MARK == 0)
                keep_best_mark(walk);
        }
        progress_show(&walk->progress, "building the index",
                      (double)++walk->extents_done / (double)walk->extents);
    }
    keep_best_mark(walk);
    grower_end(walk->grower);
}

static bool grow_share(struct worker *worker, void *context, struct error *error)
{
    const struct job *job = context;
    struct timeline *part = &job->parts[worker->index];
    struct walk walk = {.job = job,
                        .part = part,
                        .progress = progress_start(job->progress && worker->index == 0),
                        .grower = grower_new(job->capture->writer, &part->forest),
                        .region_pieces = NEW(uint64_t, job->profile->definitions->regions.count)};
    size_t lanes = job->capture->lanes.list.count;
    size_t end = lanes * (worker->index + 1) / worker->count;
    size_t first = lanes * worker->index / worker->count;
    for (size_t lane = first; lane < end; lane++)
        walk.extents += job->capture->tracks[lane].pieces.extents.count;
    for (size_t lane = first; lane < end; lane++)
        grow_lane(&walk, (uint32_t)lane);
    progress_end(&walk.progress);
    grower_free(walk.grower);
    free(walk.region_pieces);
    free(walk.treatments.items);
    buffer_free(&walk.block);
    buffer_free(&walk.ahead);
    buffer_free(&walk.wait_block);
    (void)error;
    return true;
}

static void grow_critical_path(struct capture *capture, struct forest *forest)
{
    struct grower *grower = grower_new(capture->writer, forest);
    struct buffer block = {0};
    grower_begin(grower, 0);
    for (size_t extent = capture->critical.extents.count; extent-- > 0;) {
        spill_get(&capture->spill, capture->critical.extents.items[extent], &block);
        const struct stretch *stretches = (const void *)block.data;
        for (size_t i = block.size / sizeof *stretches; i-- > 0;)
            grower_add_span(grower, (uint32_t)stretches[i].lane, stretches[i].begin,
                            stretches[i].end);
    }
    grower_end(grower);
    grower_free(grower);
    buffer_free(&block);
}

static void sum_uses(struct job *job)
{
    for (size_t lane = 0; lane < job->capture->lanes.list.count; lane++) {
        const struct track *track = &job->capture->tracks[lane];
        for (size_t i = 0; i < track->slots.count; i++) {
            const struct slot_use *use = &track->slots.items[i];
            if (use->path == NONE)
                continue;
            job->by_path[use->path].pieces += use->pieces;
            job->by_path[use->path].time += use->time;
            job->region_pieces[job->paths[use->path].region] += use->pieces;
        }
    }
}

static void join_part(struct timeline *timeline, struct timeline *part, size_t paths)
{
    forest_join(&timeline->forest, &part->forest);
    for (size_t i = 0; i < part->marks.count; i++)
        ARRAY_PUSH(timeline->marks, part->marks.items[i]);
    for (size_t i = 0; i < paths; i++)
        if (part->longest[i].duration > timeline->longest[i].duration)
            timeline->longest[i] = part->longest[i];
    for (size_t i = 0; i < BURST_CLASSES; i++) {
        timeline->bursts[i].count += part->bursts[i].count;
        timeline->bursts[i].time += part->bursts[i].time;
    }
    course_join(&timeline->idle, &part->idle);
    course_join(&timeline->tasks, &part->tasks);
    timeline_free(part);
}

static void timeline_init(struct timeline *timeline, size_t paths, nanoseconds begin,
                          nanoseconds end)
{
    *timeline = (struct timeline){.longest = NEW(struct instance_span, paths)};
    course_init(&timeline->idle, begin, end);
    course_init(&timeline->tasks, begin, end);
}

bool timeline_grow(struct timeline *timeline, struct capture *capture,
                   const struct profile *profile, const struct path *paths, nanoseconds begin,
                   nanoseconds end, bool progress, struct error *error)
{
    size_t count = profile->paths.count;
    struct job job = {.capture = capture,
                      .profile = profile,
                      .paths = paths,
                      .by_path = NEW(struct slot_use, count),
                      .region_pieces = NEW(uint64_t, profile->definitions->regions.count),
                      .parts = NEW(struct timeline, capture->workers),
                      .progress = progress};
    timeline_init(timeline, count, begin, end);
    capture_settle(capture);
    sum_uses(&job);
    for (uint32_t i = 0; i < capture->workers; i++)
        timeline_init(&job.parts[i], count, begin, end);
    bool fine = workers_run(capture->workers, NULL, grow_share, &job, error);
    for (uint32_t i = 0; i < capture->workers; i++)
        join_part(timeline, &job.parts[i], count);
    grow_critical_path(capture, &timeline->forest);
    free(job.by_path);
    free(job.region_pieces);
    free(job.parts);
    return fine && spill_is_sound(&capture->spill, error);
}

void timeline_free(struct timeline *timeline)
{
    forest_free(&timeline->forest);
    free(timeline->marks.items);
    free(timeline->longest);
}
