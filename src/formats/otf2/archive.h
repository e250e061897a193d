/* An archive that is open in the OTF2 library, to be read one location at a time. */
#pragma once

#include <signal.h>

#include "formats/otf2/catalog.h"
#include "formats/otf2_files.h"

struct archive {
    OTF2_Reader *library;
    struct otf2_files files;
    uint64_t stored_bytes;
    bool plain_files;      /* each location has files of its own */
    bool needs_local_part; /* locations have definitions of their own */
    char alias[PATH_MAX];  /* a folder of links, or "" */
    sigset_t signals;      /* as they were before that was made */
};

/* Close the archive after a failure too. */
MUST_CHECK bool archive_open(struct archive *archive, const char *path, struct error *error);

/* Reads the global definitions, and readies the locations that they name. */
MUST_CHECK bool archive_read_catalog(struct archive *archive, struct catalog *catalog,
                                     struct arena *texts, struct error *error);

/* False if the archive has no such property. */
bool archive_flag(const struct archive *archive, const char *name, bool *value);

/* Passes a location's records, with its clock offsets and id mappings applied, to the callbacks.
 * After a failure, which the error puts down to a file, those that were passed mean nothing. */
MUST_CHECK bool archive_read_location(struct archive *archive, const struct entry *location,
                                      const OTF2_EvtReaderCallbacks *callbacks, void *data,
                                      struct error *error);

void archive_close(struct archive *archive);
