/* Walks the blocks of a file, stepping over holes and damage. */
#pragma once

#include "base/error.h"
#include "store/block.h"

enum piece_kind {
    PIECE_BLOCK,
    PIECE_TORN,    /* the start of a block whose writing did not finish, or that was cut off */
    PIECE_CORRUPT, /* a block whose payload fails its checksum */
    PIECE_GARBAGE  /* bytes that are neither a block nor zero */
};

struct piece {
    enum piece_kind kind;
    uint64_t offset;
    const struct block_header *header; /* NULL if it has no sound one */
    const uint8_t *payload;            /* for PIECE_BLOCK */
};

/* Returns false to end the walk with the error that it set. */
typedef bool piece_visitor(void *context, const struct piece *piece, struct error *error);

/* Visits the pieces of `file` from `offset` to its present end. A block of a newer format version
 * ends the walk with an error. */
MUST_CHECK bool block_scan_file(int file, uint64_t offset, piece_visitor *visit, void *context,
                                struct error *error);

/* The same for blocks in memory. */
MUST_CHECK bool block_scan_memory(const struct buffer *blocks, piece_visitor *visit, void *context,
                                  struct error *error);
