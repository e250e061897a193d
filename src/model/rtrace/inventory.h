/* An inventory is what a walk over a trace's files found: the best copy of each block, sorted by
 * process and thread, and the faults. The rest of the reader works from it. */
#pragma once

#include "base/memory.h"
#include "model/rtrace/rtrace.h"
#include "store/settings.h"
#include "store/state.h"

struct stored_file {
    const char *path;
    int descriptor; /* -1 if it is opened for each read */
    bool unsettled; /* a writer may have been cut off, or may still be at work */
};

struct stored_block {
    uint64_t begin;
    uint64_t end;
    const uint8_t *copy; /* header and payload, if they are held in memory */
    uint64_t offset;
    uint32_t file;
    uint32_t size; /* header and payload */
    uint32_t sequence;
    uint32_t extent;
};

/* The events of a thread, or the definitions of a process. */
struct stored_stream {
    uint32_t thread;
    ARRAY(struct stored_block) blocks;
    struct stored_block state; /* the latest; its `copy` is NULL if there is none */
};

struct stored_process {
    uint64_t id;
    struct stored_stream definitions;
    ARRAY(struct stored_stream) threads;
    ARRAY(struct clock_pair) pairs; /* thinned */
    uint32_t file;                  /* its node's data, or NONE */
    bool seen_dead;                 /* its journal is on this machine, and nobody maps it */
};

struct stored_fault {
    struct rtrace_fault fault;
    uint32_t file;
    bool torn;
};

struct inventory {
    struct settings settings;
    ARRAY(struct stored_file) files;
    ARRAY(struct stored_process) processes;
    struct map process_ids;
    ARRAY(struct stored_fault) faults;
    const char *settings_trouble; /* or NULL */
    uint64_t blocks;
    uint64_t bytes;
    struct arena arena;
};

/* Walks a folder or a single file. Without `with_events`, it leaves out the files of events. */
MUST_CHECK bool inventory_take(struct inventory *inventory, const char *path, bool with_events,
                               struct error *error);

void inventory_free(struct inventory *inventory);

/* A block's header and payload, verified, from memory or read into `storage`. NULL if it is no
 * longer there. Threads may call this at once. */
const struct block_header *inventory_fetch(const struct inventory *inventory,
                                           const struct stored_block *block,
                                           struct buffer *storage);

/* Appends to `out` the one section of a block of definitions or of a state. */
MUST_CHECK bool inventory_unpack(const struct stored_block *block, struct buffer *out);

/* What that would append, if the section is sound. */
size_t inventory_unpacked_size(const struct stored_block *block);
