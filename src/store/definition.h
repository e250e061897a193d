/* Definitions give meaning to the ids in a process's events. Ids are local to the process; readers
 * unify them. A table of fields drives writing and reading. The numbers of these enums are stored
 * in traces: append, and never renumber. Nothing here ends the process. */
#pragma once

#include "base/bytes.h"
#include "store/clock.h"

enum definition_type {
    DEFINE_RUN = 1,
    DEFINE_PROCESS,
    DEFINE_RANK,
    DEFINE_REGION,
    DEFINE_MODULE,
    DEFINE_SITE,
    DEFINE_SYMBOL,
    DEFINE_COMM,
    DEFINE_TOPOLOGY,
    DEFINE_DIMENSION,
    DEFINE_PROPERTY,
    DEFINE_PROPERTY_SET,
    DEFINE_NOTE,
    DEFINE_THREAD,
    DEFINE_PLACE,
    DEFINE_CALLER,   /* a `site` without region: the next caller of the SITE that follows */
    DEFINE_INLINED,  /* a `symbol`: where the function of the one before it was inlined */
    DEFINE_FUNCTION, /* a `site` without region: an instrumented function, by its first address */
    DEFINE_FUNCTION_NAME,
    DEFINE_COUNTER,
    DEFINITION_TYPES
};

/* How a reader recognises the same communicator in other processes. */
enum comm_origin {
    ORIGIN_WORLD,
    ORIGIN_SELF,
    ORIGIN_CHILD,    /* by parent, `index` among its children, and leaders, as ranks in it */
    ORIGIN_GROUP,    /* by parent, `index` (a digest of tag and members), and occurrence */
    ORIGIN_HALF,     /* one side by parent and `index`; the sides join by their leaders */
    ORIGIN_NUMBERED, /* by `index` alone; `leader` is 1 in the second group, else 0 */
    ORIGIN_KINDS
};

/* All numbers are int64_t, and -1 means none or unknown. Strings that were read point into the
 * bytes that they came from; when writing, NULL is "". */
struct definition {
    enum definition_type type;
    union {
        struct run_definition {
            const char *command;
            int64_t origin; /* the wall time that is time 0 */
            int64_t epoch;  /* the date of time 0, or 0 */
            int64_t clocks_corrected;
            int64_t damaged;
            int64_t spans_measured;
        } run;
        struct process_definition {
            const char *host;
            int64_t pid;
            int64_t start; /* ticks */
            int64_t clock_ticks;
            int64_t clock_wall;
            int64_t world; /* equal for the processes of one MPI_COMM_WORLD */
        } process;
        struct rank_definition { /* a later one corrects an earlier */
            int64_t rank;
            int64_t size;
        } rank;
        struct region_definition {
            int64_t id;
            const char *name;
            const char *mangled;
            const char *file;
            int64_t first_line;
            int64_t last_line;
            int64_t paradigm;
            int64_t role;
        } region;
        struct module_definition {
            int64_t id;
            const char *path;
            const char *build_id; /* hexadecimal, or "" */
        } module;
        struct site_definition {
            int64_t id;
            int64_t region;
            int64_t module;
            int64_t offset;
            int64_t label; /* if set, its symbol is filed under module "" and this offset */
        } site;
        struct symbol_definition { /* holds for all processes */
            const char *module;    /* see module_identity */
            int64_t offset;
            const char *function;
            const char *file;
            int64_t line;
        } symbol;
        struct function_definition { /* holds for all processes */
            const char *module;      /* see module_identity */
            int64_t offset;
            const char *name;
            const char *mangled;
            const char *file;
            int64_t line;
            int64_t filtered; /* readers leave out the events that it had before that was known */
        } function;
        struct counter_definition {
            int64_t id;
            const char *name;
            const char *unit;
            int64_t type; /* enum counter_type */
        } counter;
        struct comm_definition {
            int64_t id;
            int64_t origin;
            int64_t kind; /* enum comm_kind */
            int64_t parent;
            int64_t index;
            int64_t leader; /* rank 0 of its own group, and of the other group */
            int64_t remote_leader;
            int64_t rank;
            int64_t size;
            int64_t remote_size; /* 0 but for an intercommunicator */
            const char *name;
        } comm;
        struct topology_definition { /* followed by its dimensions */
            int64_t comm;
            const char *name;
        } topology;
        /* A thread's place in a topology of the program's own, which is known by its name and
         * spans all ranks. Followed by its dimensions. A later one corrects an earlier. */
        struct place_definition {
            int64_t thread;
            const char *name;
        } place;
        struct dimension_definition {
            int64_t size;
            int64_t periodic;
            int64_t coordinate; /* of this process */
            const char *name;
        } dimension;
        struct property_definition {
            int64_t set; /* 0: of this process; else of those that name the set */
            const char *name;
            const char *value;
        } property;
        struct property_set_definition {
            int64_t set;
        } property_set;
        struct note_definition {
            const char *text;
        } note;
        struct thread_definition {
            int64_t thread;
            int64_t kind; /* enum location_kind */
            const char *name;
        } thread;
    };
};

/* The property that names the CPU on which a process was seen most; "ran_on.N" is its thread N's.
 * The keeper files them in the set whose number is that of the process. */
#define RAN_ON "ran_on"

/* A property of a process that may be ended by the one that started it, once it has no work. */
#define WORKER_PROPERTY "worker"

#define DEFINITION(TYPE, member, ...)                                                             \
    (&(struct definition){.type = DEFINE_##TYPE, .member = {__VA_ARGS__}})

enum comm_kind {
    COMM_COMMUNICATOR,
    COMM_WINDOW,
    COMM_FILE
};

void definition_write(struct buffer *out, const struct definition *definition);

/* Reads the next definition of a type that this version knows. False at the end, and on nonsense,
 * which also sets `in->failed`. */
MUST_CHECK bool definition_read(struct scanner *in, struct definition *definition);

/* The same for those whose type is a bit in `types`. The others are skipped unread. */
MUST_CHECK bool definition_find(struct scanner *in, uint32_t types, struct definition *definition);

/* What symbols are filed under: the build id if there is one, else the path. */
static inline const char *module_identity(const struct module_definition *module)
{
    return module->build_id[0] ? module->build_id : module->path;
}
