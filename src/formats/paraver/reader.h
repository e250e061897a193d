/* The parts of the reader. It sorts a file's records into lanes, and then plays each thread's
 * lanes side by side, to put the messages and collectives into the calls that they belong to. */
#pragma once

#include "analysis/places.h"
#include "formats/paraver/extrae.h"
#include "formats/paraver/file.h"
#include "formats/paraver/lanes.h"
#include "formats/transcript.h"

/* The events of one family nest among themselves. */
enum family {
    FAMILY_MPI,
    FAMILY_FUNCTION,
    FAMILY_TASK,
    FAMILY_OLD_RUNTIME,
    FAMILY_API,
    FAMILY_RUNTIME,
    FAMILY_PARALLEL,
    FAMILY_OPENMP_TASK,
    FAMILY_STATE,
    FAMILY_KINDS
};

enum {
    LANE_EVENTS,   /* type, value */
    LANE_STATES,   /* length, state */
    LANE_SENDS,    /* the next enum; the last field is the time until the receive is posted */
    LANE_RECEIVES, /* the same; the last field is the time until it completes */
    LANE_KINDS
};

enum {
    MESSAGE_PARTNER,
    MESSAGE_BYTES,
    MESSAGE_TAG,
    MESSAGE_LAYER,
    MESSAGE_LATER,
    MESSAGE_FIELDS
};

enum {
    /* Messages name no communicator. Those that would overtake others with their tag, as they
     * can only on another one, go to a further layer, which is a communicator of all ranks. */
    MOST_LAYERS = 8,
    LONE_LAYER = MOST_LAYERS /* where unmatched ends cannot take another's partner */
};

struct known_region {
    uint32_t region;
    uint32_t site; /* the one without callers, or NONE as yet */
    unsigned manner;
    uint8_t collective;
    bool nonblocking;
    bool has_state; /* the thread's state within it says nothing new */
    bool finalizes;
};

struct thread_span {
    nanoseconds first; /* INT64_MAX if it has no record */
    nanoseconds last;
    bool has_regions;
    bool is_absent; /* its rank is missing or not selected */
};

struct reader {
    struct prv_file file;
    struct trace *trace;
    struct lanes lanes[LANE_KINDS];
    struct thread_span *spans;
    struct crossing *crossings;
    uint32_t layer_count;
    uint32_t layers[LONE_LAYER + 1];
    struct prv_lone_end lone; /* what the line has said so far */
    bool has_lone_ends;
    uint32_t *worlds; /* by application */
    struct places places;
    bool has_roots;
    struct lanes roots; /* by communicator: a collective's number, and its root's place */
    bool is_too_deep;

    ARRAY(struct known_region) regions;
    struct map by_value[FAMILY_KINDS];
    struct dictionary by_name;
    struct dictionary sites;
};

/* The callers of a call, as the values of their events; 0 where there is none. */
struct chain {
    uint32_t levels;
    int64_t key[1 + 2 * MOST_CALLER_LEVELS]; /* the region; then a function and a line a level */
};

/* FAMILY_KINDS for a type that marks no region. */
enum family family_of(int64_t type);

/* A position in `reader->regions`. For FAMILY_STATE, `type` is LABELS_OF_STATES. */
uint32_t reader_region(struct reader *reader, enum family family, int64_t type, int64_t value);

uint32_t reader_site(struct reader *reader, uint32_t known, struct chain *chain);

/* Those of our own exports. */
void reader_define_counters(struct reader *reader);

/* What the events at a collective's entry say. */
struct collective_facts {
    struct collective_sizes sizes;
    int64_t comm;
    uint64_t number;
    uint8_t other; /* the operation, if the call's type is not that of collectives; else 0 */
    bool has_comm;
    bool has_number;
    bool is_root;
};

struct visit {
    uint32_t known;
    uint32_t site;
    nanoseconds entered;
    unsigned done; /* the manners in which it has acted */
    bool is_collective;
    struct event collective; /* to put at its end, if its kind is EVENT_COLLECTIVE */
};

struct arrival {
    struct event event;
    uint64_t order;
};

/* A non-blocking send or collective. */
struct outstanding {
    struct event event;
    nanoseconds posted; /* when a send's receive was */
    uint64_t number;    /* a collective's, among the thread's */
};

/* Plays one thread. */
struct player {
    struct reader *reader;
    uint32_t location;
    uint32_t rank;
    uint32_t application;
    struct transcript transcript;
    struct lane_reader lanes[LANE_KINDS];
    uint64_t request;

    ARRAY(struct visit) open[FAMILY_KINDS];
    size_t ignored[FAMILY_KINDS]; /* entries beyond the greatest depth */
    /* The family whose latest visit waits for the other events of its time, or FAMILY_KINDS. */
    enum family entering;
    struct chain chain;
    struct collective_facts facts;
    unsigned stateful; /* open regions that have a state */
    nanoseconds state_end;
    uint32_t state_site;
    bool flushing;
    bool at_seam;
    bool nests; /* the next MPI call lies within the open one */
    uint64_t visits;
    nanoseconds inside;
    enum prv_fate fate;
    enum gap_cause cause; /* of the next gap */

    ARRAY(struct arrival) arrivals; /* a heap of the receives that are posted */
    uint64_t posts;
    ARRAY(struct outstanding) outstanding;
    uint64_t started_collectives;
    ARRAY(struct membership) memberships;
    struct map by_comm;
};

/* Stores a thread's events in the transcript's file, and describes its location and rank. */
void reader_play(struct reader *reader, struct event_file *file, uint32_t location);

/* The MPI call that is open, or NULL. */
static inline struct visit *player_call(struct player *player)
{
    size_t depth = player->open[FAMILY_MPI].count;
    return depth ? &player->open[FAMILY_MPI].items[depth - 1] : NULL;
}

uint64_t player_request(struct player *player);

/* Puts a message into the lanes of its two threads. */
void messages_keep(void *reader, const struct prv_message *message);

/* The same for an event of the types TYPE_LONE_BYTES to TYPE_LONE_RECEIVE. */
void messages_keep_lone(struct reader *reader, uint32_t thread, nanoseconds time, int64_t type,
                        int64_t value);

/* The time of the thread's next send, post or receive, and putting that one. */
nanoseconds messages_next(struct player *player);
void messages_step(struct player *player, nanoseconds time);

/* What the open call does just after its entry, and just before its exit. */
void messages_enter(struct player *player, struct visit *call);
void messages_leave(struct player *player, struct visit *call, nanoseconds time);

void messages_start_collective(struct player *player, struct event start);
void messages_end_collective(struct player *player, uint64_t number, nanoseconds time);

/* False if the event says nothing about a collective. */
bool collectives_note(struct collective_facts *facts, int64_t type, int64_t value);

/* Only a root says that it is one, so the roots are found before any thread is played. */
MUST_CHECK bool collectives_find_roots(struct reader *reader, struct error *error);

/* Turns the facts of the call that was just entered into its event. */
void collectives_enter(struct player *player, struct visit *call);

void collectives_free(struct player *player);
