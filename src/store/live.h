/* The live file holds a node's journals, one after another, behind a header that the node's
 * processes share. Each journal is locked for as long as it is mapped, so the kernel itself says
 * whether its writer lives. Nothing here ends the process. */
#pragma once

#include <errno.h>
#include <limits.h>
#include <stdalign.h>

#include "base/error.h"
#include "store/journal.h"
#include "store/node_files.h"
#include "store/settings.h"

/* Where the live file is if the trace's folder cannot be mapped. */
#define SHARED_MEMORY "/dev/shm"
#define SHARED_LIVE_PREFIX SHARED_MEMORY "/ranktrace-"

enum {
    LIVE_MAGIC = 0x4c545289, /* 89 'R' 'T' 'L' */
    LIVE_PROPERTY_SETS = 64,
    KEEPER_LIVE_FILE = 3 /* the descriptor under which the keeper is given the live file */
};

/* The errno of the size bound, which no file system gives. */
#define EDQUOT_BOUND ERANGE

struct live_header {
    uint32_t magic;
    uint32_t version;
    uint32_t first_slot; /* the offset of the first journal */
    uint32_t generation; /* counts the times that this host began to record, from 1 */
    uint64_t machine;    /* live_machine of its writers */
    struct node_clock clock;
    struct clock_pair heartbeat; /* when the keeper last looked */
    uint64_t stopped;            /* the ticks at which recording was stopped, or 0 */

    /* What ranks write lies apart from `stopped`, which every call reads. */
    alignas(128) uint64_t ends[NODE_FILES];
    int64_t bound;    /* on the size of the whole trace */
    int64_t pool;     /* the node's share of the size bound */
    int64_t used;     /* by its files, and promised to them */
    int64_t reserved; /* kept back from events for what ends the recording */
    uint64_t slots_end;
    uint32_t busy_slots;
    uint32_t freed_slots;
    uint32_t has_lead; /* rank 0 is here */
    uint32_t messages; /* a bit for each message that the node has printed */
    uint64_t property_sets[LIVE_PROPERTY_SETS];
    uint32_t ranges_ready; /* counts the modules that the keeper has filtered */
};

_Static_assert(offsetof(struct live_header, heartbeat) == 48, "readers look for it there");

struct live {
    struct live_header *header;
    char path[PATH_MAX];
    char stem[PATH_MAX]; /* of the node's data, in the trace or in the spool */
};

/* Differs between machines, and between boots of one. */
uint64_t live_machine(void);

/* Whether files in this folder are safe to map: an error there is never a signal. */
bool live_can_map(const char *folder);

/* The path of one of this node's files in a folder. */
MUST_CHECK bool live_node_path(char path[PATH_MAX], const char *folder,
                               const struct live_header *header, const char *suffix);

/* Joins the node's recording, or begins it, and claims a first journal. `*keeper_file` is then a
 * descriptor of the live file for a keeper that the caller must start, or -1 if there is one. */
struct journal *live_join(struct live *live, const char *trace, const struct settings *settings,
                          size_t bytes, int *keeper_file, struct error *error);

/* Whether the live file lies in this folder. */
bool live_is_in(const struct live *live, const char *folder);

/* For the keeper: maps the header behind its descriptor. */
MUST_CHECK bool live_adopt(struct live *live, int file, const char *trace,
                           const struct settings *settings, struct error *error);

/* Claims a further journal, or gives NULL and errno. It counts once `in_use` is set. */
struct journal *live_claim(struct live *live, size_t bytes);

/* Frees a journal whose contents are safe elsewhere. The last one takes the file along. */
void live_release(struct live *live, struct journal *journal);

/* A journal as a walk over the file finds it. */
struct slot {
    uint64_t offset;
    uint32_t size;
    bool in_use;
    bool mapped; /* by a living process; only known on the machine itself */
    uint32_t thread;
    uint32_t pid;
    uint64_t process;
    uint32_t sequence;
    uint32_t code_bytes;
};

/* Steps to the next slot; start with all zero. False at the end. */
bool live_next_slot(int file, const struct live_header *header, struct slot *slot);

/* The same without asking whether it is mapped, which takes longer the more ranks there are. */
bool live_peek_slot(int file, const struct live_header *header, struct slot *slot);

/* A consistent copy of a journal that may be in use, in `copy`; NULL if it is gone or unsound. */
struct journal *live_copy(int file, const struct slot *slot, struct buffer *copy);

/* For the keeper: frees the slot of a process that died. */
void live_free_slot(struct live *live, int file, const struct slot *slot);

/* Removes the file if no journal is in use. With `anyway`, also if dead ones are. True if the
 * file is gone. */
bool live_retire(struct live *live, bool anyway);
