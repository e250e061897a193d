#include "store/intervals.h"

void intervals_pack(struct packer *packer, const uint32_t *intervals, size_t count)
{
    packer->scratch.size = 0;
    uint8_t *classes = buffer_reserve(&packer->scratch, count + 4 * count + INTERVAL_SLACK);
    if (!classes) {
        packer->out.failed = true;
        return;
    }
    uint8_t *bits = classes + count;
    uint8_t *at = bits;
    uint64_t pending = 0;
    unsigned held = 0; /* bits in `pending`, fewer than 8 between intervals */
    for (size_t i = 0; i < count; i++) {
        uint32_t interval = intervals[i];
        unsigned shift = ((unsigned)__builtin_clz(interval | 4) ^ 31) - 2;
        uint32_t leading = interval >> shift;
        classes[i] = (uint8_t)(4 * shift + leading);
        pending |= (uint64_t)(interval - (leading << shift)) << held;
        held += shift;
        memcpy(at, &pending, sizeof pending);
        at += held / 8;
        pending >>= held & ~7U;
        held %= 8;
    }
    size_t size = (size_t)(at - bits) + (held > 0);
    packer_put_section(packer, classes, count, SECTION_NOISY);
    buffer_put_varint(&packer->out, size);
    buffer_put(&packer->out, bits, size);
}
