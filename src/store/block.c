#include "store/block.h"

#include <stddef.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

static uint32_t header_checksum(const struct block_header *header)
{
    return (uint32_t)XXH3_64bits(header, offsetof(struct block_header, header_checksum));
}

bool block_header_is_sound(const struct block_header *header)
{
    return header->magic == BLOCK_MAGIC && header->header_checksum == header_checksum(header) &&
           header->size <= BLOCK_MAX_PAYLOAD && header->size % BLOCK_ALIGNMENT == 0;
}

bool block_payload_is_sound(const struct block_header *header, const void *payload)
{
    return header->payload_checksum == (uint32_t)XXH3_64bits(payload, header->size);
}

void refuse_version(unsigned version, struct error *error)
{
    error_set(error,
              "it has format version %u, and this ranktrace reads up to version %d; "
              "use a newer ranktrace",
              version, FORMAT_VERSION);
}

void packer_begin(struct packer *packer)
{
    static const struct block_header blank;
    packer->out.failed = false;
    packer->block_start = packer->out.size;
    buffer_put(&packer->out, &blank, sizeof blank);
}

static void choose_style(ZSTD_CCtx *compressor, enum section_style style, size_t size)
{
    /* A negative level steps over the input without finding repeats. Such levels leave the bytes
     * uncoded unless told otherwise, by a parameter that zstd has no stable name for. */
    static const int levels[] = {
        [SECTION_REPEATING] = 1, [SECTION_NOISY] = -1000, [SECTION_TEXT] = 3};
    enum {
        CODED_LITERALS = 1,
        PLAIN_LITERALS = 2,
        /* Below this, a table of codes saves a few bytes and is most of the time to unpack. */
        SHORTEST_CODED = 2048
    };
    bool coded = style == SECTION_NOISY || size >= SHORTEST_CODED;
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, levels[style]);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode,
                           coded ? CODED_LITERALS : PLAIN_LITERALS);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_contentSizeFlag, 0);
}

void packer_put_section(struct packer *packer, const void *data, size_t size,
                        enum section_style style)
{
    enum {
        LENGTH_BYTES = 4
    };
    buffer_put_varint(&packer->out, size);
    uint8_t *room = buffer_reserve(&packer->out, LENGTH_BYTES + ZSTD_compressBound(size));
    if (!room)
        return;
    if (!packer->compressor)
        packer->compressor = ZSTD_createCCtx();
    size_t stored = size;
    if (packer->compressor && size) {
        ZSTD_CCtx_reset(packer->compressor, ZSTD_reset_session_only);
        choose_style(packer->compressor, style, size);
        stored = ZSTD_compress2(packer->compressor, room + LENGTH_BYTES, ZSTD_compressBound(size),
                                data, size);
    }
    if (ZSTD_isError(stored) || stored >= size) {
        stored = size;
        if (size)
            memcpy(room + LENGTH_BYTES, data, size);
    }
    uint32_t length = (uint32_t)stored;
    memcpy(room, &length, LENGTH_BYTES);
    packer->out.size += LENGTH_BYTES + stored;
}

bool packer_end(struct packer *packer, struct block_header header)
{
    static const uint8_t padding[BLOCK_ALIGNMENT];
    struct buffer *out = &packer->out;
    buffer_put(out, padding, (packer->block_start - out->size) % BLOCK_ALIGNMENT);
    if (out->failed || out->size - packer->block_start - sizeof header > BLOCK_MAX_PAYLOAD) {
        out->size = packer->block_start;
        return false;
    }
    uint8_t *block = out->data + packer->block_start;
    header.magic = BLOCK_MAGIC;
    header.version = FORMAT_VERSION;
    header.size = (uint32_t)(out->size - packer->block_start - sizeof header);
    header.payload_checksum = (uint32_t)XXH3_64bits(block + sizeof header, header.size);
    header.header_checksum = header_checksum(&header);
    memcpy(block, &header, sizeof header);
    return true;
}

bool packer_put_block(struct packer *packer, struct block_header header, const void *data,
                      size_t size)
{
    packer_begin(packer);
    packer_put_section(packer, data, size, SECTION_TEXT);
    return packer_end(packer, header);
}

void packer_free(struct packer *packer)
{
    ZSTD_freeCCtx(packer->compressor);
    buffer_free(&packer->out);
    buffer_free(&packer->scratch);
    *packer = (struct packer){0};
}
