#include "formats/cube/tar.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "formats/cube/container.h"

#define LARGEST_OCTAL_SIZE 077777777777U

static const char zeros[2 * TAR_BLOCK];

bool tar_create(struct tar *tar, const char *path, struct error *error)
{
    *tar = (struct tar){.path = path, .file = fopen(path, "wbxe")};
    return tar->file || FAIL_SYSTEM(error, "cannot write %s", path);
}

void tar_put(struct tar *tar, const void *data, size_t size)
{
    if (size && !tar->failure && fwrite(data, 1, size, tar->file) != size)
        tar->failure = errno;
}

static void fill_block(struct tar *tar)
{
    tar_put(tar, zeros, (size_t)(TAR_BLOCK - ftello(tar->file) % TAR_BLOCK) % TAR_BLOCK);
}

static void put_header(struct tar *tar, const char *name, uint64_t size, char type)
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
    tar_put(tar, &header, sizeof header);
}

void tar_begin(struct tar *tar, const char *name, uint64_t size)
{
    if (size > LARGEST_OCTAL_SIZE) {
        /* A record starts with its own length, which has two digits for any such size. */
        char record[40];
        int length = snprintf(NULL, 0, "00 size=%" PRIu64 "\n", size);
        snprintf(record, sizeof record, "%d size=%" PRIu64 "\n", length, size);
        put_header(tar, name, (uint64_t)length, TAR_PAX);
        tar_put(tar, record, (size_t)length);
    }
    put_header(tar, name, size > LARGEST_OCTAL_SIZE ? 0 : size, TAR_FILE);
}

bool tar_close(struct tar *tar, struct error *error)
{
    fill_block(tar);
    tar_put(tar, zeros, sizeof zeros);
    if (fclose(tar->file) != 0 && !tar->failure)
        tar->failure = errno;
    errno = tar->failure;
    return !tar->failure || FAIL_SYSTEM(error, "cannot write %s", tar->path);
}
