/* A catalog holds an archive's global definitions as the archive has them. They may come in any
 * order and refer to what does not exist, so nothing is resolved until all are read. */
#pragma once

#include "formats/otf2/conventions.h"

/* Beside each kind, the fields of a struct entry that it fills besides `id` and `name`. */
enum entry_kind {
    ENTRY_STRING,         /* text */
    ENTRY_ATTRIBUTE,      /* type; model: its enum note */
    ENTRY_TREE_NODE,      /* second: its class; parent; type: if it is a host; model: node */
    ENTRY_LOCATION_GROUP, /* type; parent: a tree node; second: its creator; model: rank */
    ENTRY_LOCATION,       /* type; number: of events; parent: its group; second: if it leads its
                           * rank; model: rank */
    ENTRY_REGION,         /* type: role; paradigm; second: linker name; file; lines; model: site */
    ENTRY_SOURCE,         /* file; lines[0] */
    ENTRY_CONTEXT,        /* parent: a region; second: a source */
    ENTRY_GROUP,          /* type; paradigm; number: flags; members */
    ENTRY_COMM,           /* group; second: an intercommunicator's other; parent; model: comm */
    ENTRY_WINDOW,         /* parent: a comm; model: comm */
    ENTRY_FILE,
    ENTRY_HANDLE,    /* file; parent: a comm; second: the handle above it; model: comm */
    ENTRY_DIMENSION, /* number: size; type: periodicity */
    ENTRY_TOPOLOGY,  /* parent: a comm; members: dimensions; model: topology */
    /* These have no id of their own; `parent` is what they describe. */
    ENTRY_COORDINATE,     /* number: a rank; members: coordinates */
    ENTRY_GROUP_PROPERTY, /* type; number: the value */
    ENTRY_NODE_PROPERTY,  /* the same */
    ENTRY_SHARED_MEMORY,
    ENTRY_KINDS
};

struct entry {
    uint64_t id;
    uint64_t number;
    const char *text;
    const uint64_t *members;
    uint32_t member_count;
    uint32_t name;
    uint32_t parent;
    uint32_t second;
    union {
        uint32_t group;
        uint32_t file;
    };
    uint32_t lines[2];
    uint32_t model; /* what it became in the trace, or NONE */
    uint8_t type;
    uint8_t paradigm;
};

struct catalog {
    uint64_t ticks_per_second;
    uint64_t first_tick;
    uint64_t length;
    uint64_t epoch;
    struct entry_table {
        struct entry *items;
        size_t count;
        size_t capacity;
        struct map by_id;
    } tables[ENTRY_KINDS];
    struct arena arena;
    struct arena *texts;
};

/* Strings go to `texts`, and outlive the catalog. Free the catalog after a failure too. */
MUST_CHECK bool catalog_read(struct catalog *catalog, OTF2_Reader *library, struct arena *texts);

/* NULL if there is none. */
static inline struct entry *catalog_find(const struct catalog *catalog, enum entry_kind kind,
                                         uint64_t id)
{
    const struct entry_table *table = &catalog->tables[kind];
    uint32_t at = map_get(&table->by_id, id);
    return at == NONE ? NULL : &table->items[at];
}

/* "" if there is none. */
const char *catalog_text(const struct catalog *catalog, uint64_t id);

/* The number or reference in a value. */
uint64_t otf2_value_number(OTF2_Type type, OTF2_AttributeValue value);

void catalog_free(struct catalog *catalog);

/* Runs a statement with `entry` at each entry of a kind, in the order of the file. */
#define CATALOG_EACH(entry_, catalog, kind)                                                       \
    for (struct entry * (entry_) = (catalog)->tables[kind].items;                                 \
         (entry_) && (entry_) < (catalog)->tables[kind].items + (catalog)->tables[kind].count;    \
         (entry_)++)
