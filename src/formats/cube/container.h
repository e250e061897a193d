/* The container of a report is a tar archive, but real ones have wrong checksums and sizes, which
 * tar libraries refuse. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/memory.h"

#define CUBE_COMPRESSED_MAGIC "ZCUBEX.DATA"

struct tar_header {
    char name[100];
    char mode[8];
    char owner[8];
    char group[8];
    char size[12];
    char time[12];
    char checksum[8];
    char type;
    char link[100];
    char magic[6];
    char version[2];
    char unused[247];
};

enum {
    TAR_BLOCK = sizeof(struct tar_header),
    TAR_FILE = '0',
    TAR_FOLDER = '5',
    TAR_PAX = 'x',
    /* A row's entry in the table of compressed data: two offsets and a length. */
    CUBE_ROW_ENTRY_BYTES = 24,
    CUBE_ROW_STREAM_AT = 8,
    CUBE_ROW_LENGTH_AT = 16
};

/* All of a member lies within the file. */
struct member {
    char name[101];
    uint64_t offset;
    uint64_t size;
};

struct container {
    int file;
    uint64_t size;
    ARRAY(struct member) members;
    struct dictionary by_name;
};

bool container_recognises(const char *path);

/* Close the container after a failure too. */
MUST_CHECK bool container_open(struct container *container, const char *path, struct error *error);

/* NULL if there is none. */
const struct member *container_find(const struct container *container, const char *name);

/* Reads `size` bytes that start `at` bytes into a member. */
MUST_CHECK bool container_read(const struct container *container, const struct member *member,
                               uint64_t at, void *data, size_t size, struct error *error);

void container_close(struct container *container);

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t cube_integer(const uint8_t *bytes, size_t size, bool big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}
