/* What the parts of the OTF2 writer share. The library's failures are not checked call by call:
 * otf2_complaint has the first. */
#pragma once

#include "formats/otf2/conventions.h"
#include "model/requests.h"

/* What a site is in the archive; undefined where it says nothing. */
struct site_refs {
    bool defined;
    OTF2_RegionRef region;
    OTF2_SourceCodeLocationRef source;
    OTF2_StringRef caller;
    OTF2_StringRef address;
};

struct comm_refs {
    OTF2_CommRef comm; /* that of its members */
    uint32_t own;      /* that, or its window or file handle */
};

struct writer {
    const struct trace *trace;
    OTF2_Archive *archive;
    OTF2_GlobalDefWriter *definitions;
    struct dictionary strings;
    struct dictionary sources;
    OTF2_RegionRef *regions; /* by the trace's ids, like the next three */
    struct site_refs *sites;
    struct comm_refs *comms;
    uint64_t *record_counts; /* of locations */
    uint32_t region_count;
    bool has_task_parameters;
    bool has_gaps;
};

/* As in Score-P, the main thread's id is its rank. */
static inline OTF2_LocationRef location_ref(const struct location *location)
{
    return (uint64_t)location->thread << 32 | location->rank;
}

static inline OTF2_Type otf2_from_counter(enum counter_type type)
{
    return type == COUNTER_INT64    ? OTF2_TYPE_INT64
           : type == COUNTER_UINT64 ? OTF2_TYPE_UINT64
                                    : OTF2_TYPE_DOUBLE;
}

/* write_definitions.c: a copy that is valid UTF-8 and not too long. Release it with free(). */
char *writable_text(const char *text);

/* These two define what they are asked for at its first use. */
OTF2_StringRef write_string(struct writer *writer, const char *text);
const struct site_refs *write_site(struct writer *writer, uint32_t site);

/* The parameter whose values are the ids in task or team events of this kind. */
OTF2_ParameterRef write_task_parameter(struct writer *writer, enum event_kind kind);

/* The clock; the attributes, whose ids are those of enum note; and a metric for each counter. */
void write_basics(struct writer *writer);

/* Needs `record_counts`. */
void write_system(struct writer *writer);

/* write_groups.c. Events need the refs before the definitions can be written, which come after
 * those of the locations. */
void number_comms(struct writer *writer);
void write_groups(struct writer *writer);

/* What must be known of a rank's requests before its events are written. */
struct lookahead {
    struct map cancelled_sends;     /* by lookahead_send_key */
    struct request_table left_open; /* by the thread that started them */
};

/* Names a thread's n-th send that has a request. */
static inline uint64_t lookahead_send_key(uint32_t thread, uint64_t n)
{
    return (uint64_t)thread << 40 | n;
}

/* write_lookahead.c. Free the lookahead after a failure too. */
MUST_CHECK bool lookahead_rank(struct lookahead *lookahead, const struct trace *trace,
                               uint32_t rank, struct error *error);
void lookahead_free(struct lookahead *lookahead);

/* write_events.c. */
MUST_CHECK bool write_events(struct writer *writer, OTF2_EvtWriter *records, uint32_t location,
                             const struct lookahead *lookahead, struct error *error);
