#include "formats/perfetto/proto.h"

#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

void proto_text(struct buffer *out, enum proto_field field, const char *text)
{
    char *valid = utf8_repair(text);
    size_t size = strlen(valid);
    proto_pair(out, field, WIRE_BYTES, size);
    memcpy(buffer_must_reserve(out, size + 1), valid, size + 1);
    out->size += size;
    free(valid);
}

/* One byte was left for the length, which is nearly always enough. */
void proto_end(struct buffer *out, size_t begin)
{
    size_t size = out->size - begin;
    if (UNLIKELY(size >= 0x80)) {
        uint8_t length[VARINT_MAX_BYTES];
        size_t more = (size_t)(varint_put(length, size) - length) - 1;
        buffer_must_reserve(out, more);
        memmove(out->data + begin + more, out->data + begin, size);
        out->size += more;
    }
    varint_put(out->data + begin - 1, size);
}
