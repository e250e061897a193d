#include "formats/cube/tar.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "formats/cube/container.h"

#define LARGEST_OCTAL_SIZE 077777777777U

static const char zeros[2 * TAR_BLOCK];

static void fill_block(struct out_file *tar)
{
    out_file_put(tar, zeros, (TAR_BLOCK - tar->size % TAR_BLOCK) % TAR_BLOCK);
}

static void put_header(struct out_file *tar, const char *name, uint64_t size, char type)
{
    struct tar_header header = {.mode = "0000644",
                                .owner = "0000000",
                                .group = "0000000",
                                .type = type,
                                .magic = "ustar",
                                .version = {'0', '0'}};
    memcpy(header.name, name, strnlen(name, sizeof header.name));
    snprintf(header.size, sizeof header.size, "%011" PRIo64, size & LARGEST_OCTAL_SIZE);
    snprintf(header.time, sizeof header.time, "%011" PRIo64,
             (uint64_t)time(NULL) & LARGEST_OCTAL_SIZE);
    memset(header.checksum, ' ', sizeof header.checksum);
    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    snprintf(header.checksum, sizeof header.checksum, "%06o", sum);
    fill_block(tar);
    out_file_put(tar, &header, sizeof header);
}

void tar_begin(struct out_file *tar, const char *name, uint64_t size)
{
    if (size > LARGEST_OCTAL_SIZE) {
        /* A record starts with its own length, which has two digits for any such size. */
        char record[40];
        int length = snprintf(NULL, 0, "00 size=%" PRIu64 "\n", size);
        snprintf(record, sizeof record, "%d size=%" PRIu64 "\n", length, size);
        put_header(tar, name, (uint64_t)length, TAR_PAX);
        out_file_put(tar, record, (size_t)length);
    }
    put_header(tar, name, size > LARGEST_OCTAL_SIZE ? 0 : size, TAR_FILE);
}

void tar_end(struct out_file *tar)
{
    fill_block(tar);
    out_file_put(tar, zeros, sizeof zeros);
}
