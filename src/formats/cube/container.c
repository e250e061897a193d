#include "formats/cube/container.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/probe.h"

enum {
    BINARY_SIZE = 0x80 /* GNU's mark on a size that octal digits cannot hold */
};

static bool is_header(const struct tar_header *header)
{
    return memcmp(header->magic, "ustar", strlen("ustar")) == 0;
}

static void name_member(struct member *member, const struct tar_header *header)
{
    char path[sizeof member->name] = {0};
    memcpy(path, header->name, sizeof header->name);
    memcpy(member->name, path_name(path), strlen(path_name(path)) + 1);
}

bool container_recognises(const char *path)
{
    static const char *const endings[] = {"anchor.xml", ".data", ".index", ".spec"};
    struct tar_header header;
    struct member first;
    if (probe_head(path, &header, TAR_BLOCK) != TAR_BLOCK || !is_header(&header))
        return false;
    name_member(&first, &header);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_ends_with(first.name, endings[i]))
            return true;
    return header.type == TAR_PAX || strcmp(header.name, "./") == 0;
}

static bool parse_size(const struct tar_header *header, uint64_t *size)
{
    const uint8_t *field = (const uint8_t *)header->size;
    if (field[0] == BINARY_SIZE) {
        *size = cube_integer(field + sizeof header->size - sizeof *size, sizeof *size, true);
        return true;
    }
    char digits[sizeof header->size + 1] = {0};
    char *end;
    memcpy(digits, field, sizeof header->size);
    *size = strtoull(digits, &end, 8);
    return end > digits && (!*end || *end == ' ');
}

static bool read_at(const struct container *container, uint64_t offset, void *data, size_t size)
{
    return file_read_at(container->file, data, size, offset) == (ssize_t)size;
}

/* The size that a pax header gives for the member after it, or UINT64_MAX. */
static uint64_t pax_size(const struct container *container, const struct member *pax)
{
    char text[4 * TAR_BLOCK] = {0};
    if (!read_at(container, pax->offset, text, MIN(pax->size, sizeof text - 1)))
        return UINT64_MAX;
    const char *record = strstr(text, " size=");
    return record ? strtoull(record + strlen(" size="), NULL, 10) : UINT64_MAX;
}

/* CubeW puts the uncompressed size into the header; the member's own table has the true one. */
static void correct_size(const struct container *container, struct member *member)
{
    const size_t magic = strlen(CUBE_COMPRESSED_MAGIC);
    uint8_t head[sizeof CUBE_COMPRESSED_MAGIC - 1 + sizeof(uint64_t)];
    if (!member->size || !read_at(container, member->offset, head, sizeof head) ||
        memcmp(head, CUBE_COMPRESSED_MAGIC, magic) != 0)
        return;
    bool big_endian = cube_integer(head + magic, 8, true) < cube_integer(head + magic, 8, false);
    uint64_t rows = cube_integer(head + magic, 8, big_endian);
    uint64_t size = sizeof head;
    for (uint64_t row = 0; row < rows && size <= container->size; row++) {
        uint8_t entry[CUBE_ROW_ENTRY_BYTES] = {0};
        bool read = read_at(container, member->offset + sizeof head + row * sizeof entry, entry,
                            sizeof entry);
        uint64_t length = cube_integer(entry + CUBE_ROW_LENGTH_AT, 8, big_endian);
        size += sizeof entry + (read ? MIN(length, container->size) : container->size);
    }
    member->size = size;
}

static bool list_members(struct container *container, struct error *error)
{
    uint64_t announced = UINT64_MAX;
    for (uint64_t offset = 0; offset < container->size;) {
        struct tar_header header;
        struct member member = {.offset = offset + TAR_BLOCK};
        if (!read_at(container, offset, &header, TAR_BLOCK))
            return container_find(container, "anchor.xml") ||
                   FAIL(error, "it is cut short in the tar header at byte %" PRIu64, offset);
        if (!header.name[0] && !is_header(&header))
            break;
        if (!is_header(&header) || !parse_size(&header, &member.size))
            return FAIL(error, "the tar header at byte %" PRIu64 " is damaged", offset);
        name_member(&member, &header);
        if (announced != UINT64_MAX)
            member.size = announced;
        correct_size(container, &member);
        if (member.size > container->size - member.offset)
            return FAIL(error,
                        "it is cut short or damaged: %s, at byte %" PRIu64
                        ", runs past its end; copy the file again",
                        member.name, member.offset);
        announced = header.type == TAR_PAX ? pax_size(container, &member) : UINT64_MAX;
        if (header.type != TAR_PAX && header.type != TAR_FOLDER) {
            *dictionary_at(&container->by_name, member.name, strlen(member.name)) =
                (uint32_t)container->members.count;
            ARRAY_PUSH(container->members, member);
        }
        offset = member.offset + (member.size + TAR_BLOCK - 1) / TAR_BLOCK * TAR_BLOCK;
    }
    return true;
}

bool container_open(struct container *container, const char *path, struct error *error)
{
    struct stat status;
    *container = (struct container){.file = open(path, O_RDONLY | O_CLOEXEC)};
    if (container->file < 0 || fstat(container->file, &status) != 0)
        return FAIL_SYSTEM(error, "cannot open it");
    container->size = (uint64_t)status.st_size;
    return list_members(container, error);
}

const struct member *container_find(const struct container *container, const char *name)
{
    uint32_t at = dictionary_get(&container->by_name, name, strlen(name));
    return at == NONE ? NULL : &container->members.items[at];
}

bool container_read(const struct container *container, const struct member *member, uint64_t at,
                    void *data, size_t size, struct error *error)
{
    if (at > member->size || size > member->size - at)
        return FAIL(error, "%s, at byte %" PRIu64 ", is too short: it has %" PRIu64 " bytes",
                    member->name, member->offset, member->size);
    return read_at(container, member->offset + at, data, size) ||
           FAIL_SYSTEM(error, "cannot read at byte %" PRIu64, member->offset + at);
}

void container_close(struct container *container)
{
    if (container->file >= 0)
        close(container->file);
    free(container->members.items);
    dictionary_free(&container->by_name);
}
