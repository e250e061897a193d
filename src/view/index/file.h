/* The file of an index: a head, and then blocks, each with a checksum. It is a cache in the
 * machine's own byte order, which any change of FILE_MAGIC makes stale. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/bytes.h"
#include "base/units.h"

#define FILE_FAMILY "ranktrace index "
#define FILE_MAGIC FILE_FAMILY "1\n"

struct block {
    uint64_t offset;
    uint32_t size;
    uint32_t check;
};

enum section {
    /* Whole answers, compressed. */
    SECTION_RUN,
    SECTION_REPORT,
    SECTION_TREES,
    SECTION_TOPOLOGIES,
    SECTION_HISTOGRAMS,
    SECTION_WARNINGS, /* strings, compressed */
    /* Arrays of the structs in index.h. */
    SECTION_LANES,
    SECTION_PATHS,
    SECTION_METRICS,
    SECTION_ROWS,
    SECTION_PAIRS,
    SECTION_TREE_TOPS,
    SECTION_TREE_NODES,
    SECTION_MARKS,
    SECTION_MESSAGES,
    SECTION_TASKS,
    SECTIONS
};

struct file_head {
    char magic[24];
    uint64_t fingerprint; /* of the input and of what made the index */
    uint64_t size;
    nanoseconds begin; /* of the timeline; the same as `end` if there is none */
    nanoseconds end;
    uint32_t ranks;
    uint32_t corrected; /* times are not those of the trace */
    struct block sections[SECTIONS];
    uint64_t check; /* of all before it */
};

/* Threads may put blocks at the same time. Failure is sticky. */
struct file_writer {
    int file;
    int failure; /* an errno, or 0 */
    uint64_t flushed;
    struct buffer pending;
    pthread_mutex_t lock;
};

/* `file` stays the caller's. */
void file_writer_init(struct file_writer *writer, int file);

/* Forgets all blocks. */
void file_writer_rewind(struct file_writer *writer);

struct block file_put(struct file_writer *writer, const void *data, size_t size);
struct block file_put_packed(struct file_writer *writer, const void *data, size_t size);

/* Completes the head and writes it, last of all. */
MUST_CHECK bool file_writer_finish(struct file_writer *writer, struct file_head *head,
                                   struct error *error);

void file_writer_free(struct file_writer *writer);

/* Threads may get blocks at the same time. */
struct file_reader {
    int file;
    struct file_head head;
    atomic_bool damaged; /* some block could not be read, and was taken as empty */
};

/* Whether the file is an index of any version, sound or not, or the remains of one. */
bool file_is_index(int file);

/* False if the head is unsound or of another version. `file` stays the caller's. */
MUST_CHECK bool file_reader_init(struct file_reader *reader, int file);

/* Both replace the contents of `into`, and return a scanner over them. */
struct scanner file_get(struct file_reader *reader, struct block block, struct buffer *into);
struct scanner file_get_packed(struct file_reader *reader, struct block block,
                               struct buffer *into);

/* An array of items of `size` bytes; release it with free(). */
void *file_get_array(struct file_reader *reader, enum section section, size_t size, size_t *count);

#define FILE_PUT_ARRAY(writer, array)                                                             \
    file_put((writer), (array).items, (array).count * sizeof *(array).items)
#define FILE_GET_ARRAY(reader, section, array)                                                    \
    ((array).items = file_get_array((reader), (section), sizeof *(array).items, &(array).count))
