/* What the parts of the Perfetto writer share. All packets are of one sequence, whose names are
 * defined at its start; Perfetto sorts them by time, and keeps the order of those that tie. */
#pragma once

#include "formats/out_file.h"
#include "formats/perfetto/flows.h"
#include "formats/perfetto/proto.h"

/* The names of what is no region. A region's number follows these. */
enum own_name {
    NAME_SEND = 1,
    NAME_RECEIVE,
    NAME_OVERHEAD,
    NAME_GAP,
    NAME_DEATH,
    FIRST_REGION_NAME
};

/* The names of arguments. */
enum argument {
    ARGUMENT_PEER = 1,
    ARGUMENT_TAG,
    ARGUMENT_BYTES,
    ARGUMENT_RECEIVED,
    ARGUMENT_COMM,
    ARGUMENT_ROOT,
    ARGUMENT_COUNT,
    ARGUMENT_INSIDE,
    ARGUMENT_ERROR,
    ARGUMENT_TASK,
    ARGUMENT_CAUSE,
    ARGUMENT_STILL_OPEN,
    ARGUMENT_END
};

enum track_kind {
    TRACK_OF_NODE = 1,
    TRACK_OF_RANK,
    TRACK_OF_THREAD,
    TRACK_OF_COUNTER
};

static inline uint64_t track_uuid(enum track_kind kind, uint64_t id)
{
    return id << 3 | kind;
}

struct perfetto {
    const struct trace *trace;
    struct out_file file;
    struct buffer out;
    /* Receives that have their send's time. They come last, as a flow must begin before it ends.
     */
    struct buffer late;
    ARRAY(struct extent) late_blocks;
    struct flows flows;
    struct map counter_tracks; /* by location and counter */
};

/* Begins a packet, which proto_end ends. */
static inline size_t packet_begin(struct buffer *out, unsigned flags)
{
    size_t packet = proto_begin(out, TRACE_PACKET);
    proto_number(out, PACKET_SEQUENCE_ID, 1);
    if (flags)
        proto_number(out, PACKET_SEQUENCE_FLAGS, flags);
    return packet;
}

/* write.c: moves the buffers on if they are full. */
void perfetto_drain(struct perfetto *writer);

/* definitions.c: the names, and the tracks of nodes, ranks and threads. */
void perfetto_define(struct perfetto *writer);

/* The track of a thread's counter, which is defined when it is first asked for. */
uint64_t perfetto_counter_track(struct perfetto *writer, uint32_t location, uint32_t counter);

/* Whether perfetto_define gave the site a source location, whose number is then one more. */
static inline bool site_has_source(const struct site *site)
{
    return site->file[0] || site->function[0];
}

/* events.c */
MUST_CHECK bool perfetto_write_location(struct perfetto *writer, uint32_t location,
                                        struct error *error);
