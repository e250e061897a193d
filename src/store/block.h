/* Every file of a trace but its settings is a row of blocks. A block has a checksummed header that
 * says whose it is, so it can be read alone and found again after damage. docs/format.md has the
 * layout. Nothing here ends the process. */
#pragma once

#include <stdint.h>

#include "base/bytes.h"
#include "store/clock.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format is little-endian");

enum {
    FORMAT_VERSION = 1,
    BLOCK_MAGIC = 0x42545289, /* 89 'R' 'T' 'B' */
    BLOCK_ALIGNMENT = 8,
    BLOCK_MAX_PAYLOAD = 16 << 20
};

enum block_type {
    BLOCK_EVENTS = 1,
    BLOCK_DEFINITIONS,
    BLOCK_STATE
};

/* The `thread` of what belongs to a whole process. */
#define WHOLE_PROCESS UINT32_MAX

struct block_header {
    uint32_t magic;
    uint16_t version;
    uint16_t type;
    uint32_t size; /* of the payload, padding included */
    uint32_t thread;
    uint64_t process;
    uint32_t sequence; /* among the blocks of this type, process and thread */
    uint32_t extent;   /* of two copies with one sequence number, the larger extent is the later */
    uint64_t begin;    /* ticks */
    uint64_t end;
    struct clock_pair clock;
    uint32_t payload_checksum;
    uint32_t header_checksum;
};

_Static_assert(sizeof(struct block_header) == 72, "the header is written as it lies in memory");

/* Whether the magic number and the header's own checksum hold. Any version may pass. */
bool block_header_is_sound(const struct block_header *header);

bool block_payload_is_sound(const struct block_header *header, const void *payload);

/* Sets the error that refuses a trace of a newer format version. */
void refuse_version(unsigned version, struct error *error);

/* A packer builds blocks. All zero is ready for use; it keeps its memory between blocks. */
struct packer {
    struct ZSTD_CCtx_s *compressor;
    struct buffer out; /* the blocks that were built; the caller empties it */
    size_t block_start;
    struct buffer scratch;
};

enum section_style {
    SECTION_REPEATING, /* look for repeats */
    SECTION_NOISY,     /* only code by frequency */
    SECTION_TEXT       /* rare and small, so worth more time */
};

void packer_begin(struct packer *packer);

/* Appends bytes as a section, compressed if that makes them shorter. */
void packer_put_section(struct packer *packer, const void *data, size_t size,
                        enum section_style style);

/* Finishes the block, taking its identity and times from `header`. False if memory ran out. */
MUST_CHECK bool packer_end(struct packer *packer, struct block_header header);

/* A whole block of one section. */
MUST_CHECK bool packer_put_block(struct packer *packer, struct block_header header,
                                 const void *data, size_t size);

void packer_free(struct packer *packer);

/* Appends to `out` the next section of a payload, which may hold at most `limit` bytes. */
MUST_CHECK bool section_unpack(struct scanner *payload, size_t limit, struct buffer *out);
