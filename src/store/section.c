/* The reading half of block.h, apart so that the preloaded library links no decompressor. */
#include <pthread.h>
#include <string.h>
#include <zstd.h>

#include "store/block.h"

static pthread_key_t decompressor_key;

static void free_decompressor(void *decompressor)
{
    ZSTD_freeDCtx(decompressor);
}

static void make_key(void)
{
    pthread_key_create(&decompressor_key, free_decompressor);
}

/* One a thread, as it is larger than a whole cursor may be. */
static ZSTD_DCtx *own_decompressor(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    if (!pthread_getspecific(decompressor_key))
        pthread_setspecific(decompressor_key, ZSTD_createDCtx());
    return pthread_getspecific(decompressor_key);
}

bool section_unpack(struct scanner *payload, size_t limit, struct buffer *out)
{
    uint64_t size = scanner_varint(payload);
    uint32_t stored = 0;
    const uint8_t *length = scanner_take(payload, sizeof stored);
    if (length)
        memcpy(&stored, length, sizeof stored);
    const uint8_t *data = scanner_take(payload, stored);
    uint8_t *room = payload->failed || size > limit ? NULL : buffer_reserve(out, size);
    if (!room)
        return false;
    if (stored == size) {
        memcpy(room, data, size);
    } else {
        ZSTD_DCtx *decompressor = own_decompressor();
        if (!decompressor || ZSTD_decompressDCtx(decompressor, room, size, data, stored) != size)
            return false;
    }
    out->size += size;
    return true;
}
