#include "store/intervals.h"

/* Writes an interval's class, and gives its low bits and their number. */
static ALWAYS_INLINE uint64_t split(uint32_t interval, uint8_t *class, unsigned *width)
{
    unsigned shift = 29 - (unsigned)__builtin_clz(interval | 4);
    *class = (uint8_t)(4 * shift + (interval >> shift));
    *width = shift;
    return interval & ((1U << shift) - 1);
}

struct bit_writer {
    uint8_t *at;
    uint64_t pending;
    unsigned held; /* bits in `pending`, fewer than 8 between writes */
};

/* At most 56 bits. */
static ALWAYS_INLINE void write_bits(struct bit_writer *writer, uint64_t bits, unsigned width)
{
    writer->pending |= bits << writer->held;
    writer->held += width;
    memcpy(writer->at, &writer->pending, sizeof writer->pending);
    writer->at += writer->held / 8;
    writer->pending >>= writer->held & ~7U;
    writer->held %= 8;
}

/* Returns the number of bytes of bits. Two intervals at a time nearly always fit one write. */
static ALWAYS_INLINE size_t split_all(const uint32_t *restrict intervals, size_t count,
                                      uint8_t *restrict classes, uint8_t *restrict bits)
{
    struct bit_writer writer = {.at = bits};
    unsigned widths[2];
    size_t i = 0;
    for (; i + 2 <= count; i += 2) {
        uint64_t first = split(intervals[i], &classes[i], &widths[0]);
        uint64_t second = split(intervals[i + 1], &classes[i + 1], &widths[1]);
        if (LIKELY(widths[0] + widths[1] <= 56)) {
            write_bits(&writer, first | second << widths[0], widths[0] + widths[1]);
        } else {
            write_bits(&writer, first, widths[0]);
            write_bits(&writer, second, widths[1]);
        }
    }
    if (i < count) {
        uint64_t last = split(intervals[i], &classes[i], &widths[0]);
        write_bits(&writer, last, widths[0]);
    }
    return (size_t)(writer.at - bits) + (writer.held > 0);
}

#if defined(__x86_64__)
/* Shifts by a variable are three times as fast with these instructions. */
__attribute__((target("bmi,bmi2,lzcnt"))) static size_t
split_all_with_bmi2(const uint32_t *intervals, size_t count, uint8_t *classes, uint8_t *bits)
{
    return split_all(intervals, count, classes, bits);
}
#endif

static size_t split_quickly(const uint32_t *intervals, size_t count, uint8_t *classes,
                            uint8_t *bits)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("bmi2"))
        return split_all_with_bmi2(intervals, count, classes, bits);
#endif
    return split_all(intervals, count, classes, bits);
}

void intervals_pack(struct packer *packer, const uint32_t *intervals, size_t count)
{
    packer->scratch.size = 0;
    uint8_t *classes = buffer_reserve(&packer->scratch, count + 4 * count + INTERVAL_SLACK);
    if (!classes) {
        packer->out.failed = true;
        return;
    }
    uint8_t *bits = classes + count;
    size_t size = split_quickly(intervals, count, classes, bits);
    packer_put_section(packer, classes, count, SECTION_NOISY);
    buffer_put_varint(&packer->out, size);
    buffer_put(&packer->out, bits, size);
}
