/* A .prv, plain or gzipped, with the .pcf and .row beside it, as records. */
#pragma once

#include <limits.h>

#include "formats/paraver/lines.h"
#include "formats/paraver/records.h"

/* About 36 years. */
#define PRV_MOST_TIME ((nanoseconds)1 << 60)

struct prv_file {
    struct prv_heading heading;
    /* Its nodes, ranks, locations, communicators and warnings. The caller may take it. */
    struct trace *trace;
    struct map comms; /* by application << 32 | the id in the file */

    struct lines lines;
    /* The latest record's ":CPU:APPL:TASK:THREAD:", if it is short. The next often has the same.
     */
    struct known_object {
        uint64_t text[2];
        uint64_t mask[2];
        size_t size;
        uint32_t thread;
    } object;
    uint64_t members;       /* of all communicators */
    uint64_t *latest_comms; /* by task: the line of the latest communicator that it is in */
    bool is_ours;           /* ranktrace wrote it */
    int64_t most_time;      /* in the file's unit */
    nanoseconds latest;
    nanoseconds reach; /* as `latest`, but with the ends of states */
    /* By thread, whether it has had the event with which Extrae ends it; absent before the one
     * with which it begins. */
    struct map ended;
    size_t unended;
    bool has_comments; /* as Paraver's tools leave where they cut or filter a trace */
};

bool prv_file_recognises(const char *path);

/* The path of the file with another ending, such as ".pcf", that belongs to a trace. */
MUST_CHECK bool prv_file_companion(const char *path, const char *ending, char companion[PATH_MAX]);

/* Reads the header, the .pcf and the .row. Close the file even after a failure. */
MUST_CHECK bool prv_file_open(struct prv_file *file, const char *path, struct error *error);

/* Reads the records and the communicators, once. */
MUST_CHECK bool prv_file_read(struct prv_file *file, const struct prv_sink *sink,
                              struct error *error);

void prv_file_close(struct prv_file *file);

/* For the parts of the parser. Each takes the line at `file->lines.at`, and returns the place of
 * its ending, or NULL. */
const char *prv_parse_header(struct prv_file *file, struct error *error);
const char *prv_parse_comm(struct prv_file *file, struct error *error);
