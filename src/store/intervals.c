#include "store/intervals.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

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

#if defined(__x86_64__)
#define WITH_VECTORS __attribute__((target("avx2,bmi,bmi2,popcnt")))

/* Writes the classes of eight intervals, and masks of their low bits. */
static WITH_VECTORS ALWAYS_INLINE void split_eight(const uint32_t *intervals, uint8_t *classes,
                                                   uint64_t masks[4])
{
    __m256i values = _mm256_loadu_si256((const void *)intervals);
    /* A float's exponent is the top bit's place. Halved, a value has no sign, and with its second
     * bit cleared it cannot round up. */
    __m256i half = _mm256_srli_epi32(_mm256_or_si256(values, _mm256_set1_epi32(4)), 1);
    __m256 real = _mm256_cvtepi32_ps(_mm256_andnot_si256(_mm256_srli_epi32(half, 1), half));
    __m256i shifts = _mm256_sub_epi32(_mm256_srli_epi32(_mm256_castps_si256(real), 23),
                                      _mm256_set1_epi32(127 + 1));
    __m256i wide =
        _mm256_add_epi32(_mm256_slli_epi32(shifts, 2), _mm256_srlv_epi32(values, shifts));
    __m128i narrow =
        _mm_packus_epi32(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
    _mm_storel_epi64((void *)classes, _mm_packus_epi16(narrow, narrow));
    __m256i ones = _mm256_set1_epi32(-1);
    _mm256_storeu_si256((void *)masks, _mm256_xor_si256(_mm256_sllv_epi32(ones, shifts), ones));
}

/* The intervals of the shortest functions are their own classes. False if one of these 32 is not.
 */
static WITH_VECTORS ALWAYS_INLINE bool narrow_short(const uint32_t *intervals, uint8_t *classes)
{
    const __m256i *from = (const void *)intervals;
    __m256i parts[4] = {_mm256_loadu_si256(from), _mm256_loadu_si256(from + 1),
                        _mm256_loadu_si256(from + 2), _mm256_loadu_si256(from + 3)};
    __m256i all =
        _mm256_or_si256(_mm256_or_si256(parts[0], parts[1]), _mm256_or_si256(parts[2], parts[3]));
    if (!_mm256_testz_si256(all, _mm256_set1_epi32(~7)))
        return false;
    /* Packing works within each half of a vector. */
    __m256i bytes = _mm256_packus_epi16(_mm256_packus_epi32(parts[0], parts[1]),
                                        _mm256_packus_epi32(parts[2], parts[3]));
    _mm256_storeu_si256((void *)classes, _mm256_permutevar8x32_epi32(
                                             bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    return true;
}

/* Returns how many it has done. Two intervals at a time nearly always fit one write. */
static WITH_VECTORS size_t split_by_eights(const uint32_t *intervals, size_t count,
                                           uint8_t *classes, struct bit_writer *result)
{
    struct bit_writer writer = *result;
    size_t done = 0;
    for (; done + 8 <= count; done += 8) {
        while (done % 32 == 0 && done + 40 <= count &&
               narrow_short(intervals + done, classes + done))
            done += 32;
        uint64_t masks[4];
        split_eight(intervals + done, classes + done, masks);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++) {
            uint64_t pair;
            memcpy(&pair, intervals + done + 2 * i, sizeof pair);
            uint64_t bits = _pext_u64(pair, masks[i]);
            unsigned width = (unsigned)__builtin_popcountll(masks[i]);
            if (UNLIKELY(width > 56)) {
                write_bits(&writer, (uint32_t)bits, 32);
                bits >>= 32;
                width -= 32;
            }
            write_bits(&writer, bits, width);
        }
    }
    *result = writer;
    return done;
}
#endif

/* Returns the number of bytes of bits. */
static size_t split_all(const uint32_t *intervals, size_t count, uint8_t *classes, uint8_t *bits)
{
    struct bit_writer writer = {.at = bits};
    size_t done = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        done = split_by_eights(intervals, count, classes, &writer);
#endif
    for (; done < count; done++) {
        unsigned width;
        uint64_t low = split(intervals[done], &classes[done], &width);
        write_bits(&writer, low, width);
    }
    return (size_t)(writer.at - bits) + (writer.held > 0);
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
    size_t size = split_all(intervals, count, classes, bits);
    packer_put_section(packer, classes, count, SECTION_NOISY);
    buffer_put_varint(&packer->out, size);
    buffer_put(&packer->out, bits, size);
}
