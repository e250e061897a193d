/* What the parts of the matcher share among themselves. */
#pragma once

#include "analysis/match/matcher.h"

enum {
    /* A pile that was held back is reported over several rounds, for the observer's sake: at most
     * this many times a round's calls in each. */
    BACKLOG_PACE = 8
};

/* Where an operation stands. */
struct scene {
    struct matcher *matcher;
    struct rank_state *rank;
    struct thread *thread;
    struct slot *slot;
    struct call call;
};

/* How every record in a rank's `requests` begins. */
struct request {
    struct entry entry;
    enum request_kind kind;
};

/* What workers post to each other. Each record begins with its type. */
enum record_type {
    RECORD_SEND,
    RECORD_SEND_END,
    RECORD_MEMBER,
    RECORD_ENDED,
    RECORD_STATUS
};

struct send_record {
    uint8_t type;
    bool open; /* it has not completed yet, so a RECORD_SEND_END follows */
    bool cancelled;
    bool unknown;     /* `count` and `sum` are not known */
    bool after_break; /* sends of its series are missing before it */
    uint32_t receiver;
    uint32_t comm;
    int32_t tag;
    uint32_t count; /* the series' tally before it */
    uint32_t sum;
    uint32_t serial; /* among its rank's non-blocking sends */
    struct send send;
};

struct send_end_record {
    uint8_t type;
    bool cancelled;
    bool blocks;
    uint32_t sender;
    uint32_t serial;
    struct call call;
};

struct member_record {
    uint8_t type;
    uint32_t comm;
    uint32_t number; /* of the instance on its communicator */
    struct member member;
};

/* A send that waits for its receive. */
struct letter {
    struct entry entry; /* in `open_sends`, while it is open */
    struct letter *next;
    struct send_record record;
};

/* What a rank receives with one communicator, sender and bucket of tags. */
struct inlet {
    struct entry entry;
    struct letter *letters, **letters_end;
    struct shelf *shelf;
    struct receiving *debts; /* abandoned receives, whose sends have not come yet */
    uint32_t taken_count;    /* the receives that have had their turn */
    uint32_t taken_sum;
    bool unknown;             /* those two are not known */
    bool adrift;              /* it is not known which send is the next */
    bool disturbed;           /* a gap has hidden the order of some of its receives */
    struct tally tally;       /* in the order of completion */
    uint32_t abandoned_count; /* receives that took a message, yet are in no total */
    uint32_t abandoned_sum;
};

enum receiving_role {
    RECEIVING_PLAIN,
    RECEIVING_DOUBTFUL,  /* it took a message, but which is not known */
    RECEIVING_CARRIED,   /* it was pending as a gap ended, and is not yet found doubtful */
    RECEIVING_ABANDONED, /* it takes a message, but its completion is not seen */
    RECEIVING_RESET      /* no receive: the inlet's new totals after a gap */
};

/* A receive, from its posting until it has been reported. */
struct receiving {
    struct request request;
    uint8_t role;
    bool unordered; /* the format does not say what it was posted for */
    bool settled;
    bool unknown; /* of a reset, whose totals are in `comm` and `partner` */
    uint32_t comm;
    uint32_t partner; /* NONE for any */
    int32_t tag;
    uint64_t order; /* of posting */
    /* Among the pending. Later `next` links the held, then those to match, then debts. */
    struct receiving *next;
    union {
        struct receiving *previous;
        struct receiving *next_to_report;
    };
    struct receiving *held; /* completed receives that it may have come before */
    struct inlet *inlet;
    struct letter *letter;
    uint64_t bytes;
    struct receive receive;
};

/* walk.c: reads a rank's calls that are entered before `limit`, within its quota. Returns how many
 * it read, and sets `next` to the time at which it stopped, or NEVER. */
uint32_t walk_rank(struct matcher *matcher, struct rank_state *rank, nanoseconds limit,
                   nanoseconds *next);

/* operations.c */
void operations_follow(struct scene *scene, const struct event *event, const struct event *end);
bool tally_after_gap(struct tally *tally, const struct scene *scene);

/* Brings a tally up to date before an operation. True if some of the series were missed. */
static ALWAYS_INLINE bool tally_resume(struct tally *tally, const struct scene *scene)
{
    uint32_t user = scene->call.location + 1;
    if (UNLIKELY(tally->user != user))
        tally->user = tally->user ? NONE : user;
    return UNLIKELY(scene->rank->has_gaps) && tally_after_gap(tally, scene);
}

/* sends.c */
void send_start(struct scene *scene, const struct event *event);
void send_end(struct scene *scene, struct request *request, enum event_kind how);
/* At a gap: gives up the thread's sends that have not completed. */
void sends_interrupt(struct scene *scene);

/* receives.c */
void receive_post(struct scene *scene, const struct event *event);
void receive_complete(struct scene *scene, const struct event *event, struct request *request);
void receive_end(struct scene *scene, struct request *request, enum event_kind how);
void receive_probe(struct scene *scene, const struct event *event, uint64_t order);
void receives_interrupt(struct matcher *matcher, struct rank_state *rank, uint32_t location);
void receives_abandon_all(struct matcher *matcher, struct rank_state *rank);

/* inlets.c */
struct inlet *inlet_add(struct matcher *matcher, struct rank_state *rank, uint64_t key);
void inlet_deliver(struct matcher *matcher, const struct send_record *record);
void inlet_deliver_end(struct matcher *matcher, const struct send_end_record *record);
void inlets_index_open_letters(struct matcher *matcher);
/* False if it left work that it could have done. */
bool inlets_settle(struct matcher *matcher, struct rank_state *rank);
void inlets_close(struct matcher *matcher, struct rank_state *rank);

static ALWAYS_INLINE struct inlet *inlet_find(struct matcher *matcher, struct rank_state *rank,
                                              uint64_t key)
{
    struct inlet *inlet = table_find(&rank->inlets, key);
    return LIKELY(inlet) ? inlet : inlet_add(matcher, rank, key);
}

/* A new last letter, whose record the caller fills. */
static ALWAYS_INLINE struct letter *inlet_append(struct matcher *matcher, struct inlet *inlet)
{
    struct letter *letter = shelf_take(inlet->shelf, &matcher->pool, sizeof *letter);
    letter->next = NULL;
    *inlet->letters_end = letter;
    inlet->letters_end = &letter->next;
    return letter;
}

/* collectives.c */
void collective_start(struct scene *scene, const struct event *event);
void collective_end(struct scene *scene, struct request *request, enum event_kind how);
void collective_implied(struct scene *scene, unsigned operation);
void instance_deliver(struct matcher *matcher, const struct member_record *record);
/* Closes the instances that no member can join any more. False if it left some of them. */
bool instances_sweep(struct matcher *matcher);

/* unmatched.c */
void unmatched_note(struct matcher *matcher, const struct call *first, const struct call *last,
                    const struct unmatched_message *message);

/* walk.c: accounts for a thread's time up to `until` as part of no call path. */
void walk_pass_over(struct matcher *matcher, struct thread *thread, nanoseconds until);

/* teams.c: for an EVENT_TEAM, and when the thread's top slot has TRAIT_TEAM and has been entered
 * or left. Leaving returns the slot to go on in. */
void teams_announce(struct scene *scene, const struct event *event);
void teams_enter(struct matcher *matcher, struct thread *thread);
uint32_t teams_leave(struct scene *scene, const struct event *event);

/* Once all the rank's events have been read. */
void teams_finish(struct matcher *matcher, struct rank_state *rank);
void teams_free(struct rank_state *rank);
