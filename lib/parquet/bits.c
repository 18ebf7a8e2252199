/* Eight packed numbers fill whole bytes, so with AVX2 one shuffle and one shift unpack each eight. */
#include "parquet/bits.h"

#include "base/cpu.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum { GROUP = 8, SHORTEST_RUN = 16 };

static void unpack_portable(const uint8_t *bytes, unsigned width, uint32_t *out, size_t count) {
    const uint64_t mask = (UINT64_C(1) << width) - 1;
    for (size_t i = 0, at = 0; i < count; i++, at += width)
        out[i] = (uint32_t)(load64(bytes + at / 8) >> at % 8 & mask);
}

#if defined(__x86_64__)
TARGET_AVX2 static inline void unpack_avx2(const uint8_t *bytes, unsigned width, uint32_t *out, size_t count) {
    if (width > 25) {
        unpack_portable(bytes, width, out, count);
        return;
    }
    /* The upper half of the vector is loaded from the byte where the fifth number starts. */
    const int upper = (int)width / 2, skew = 8 * upper;
    __m256i starts = _mm256_mullo_epi16(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), _mm256_set1_epi32((int)width));
    starts = _mm256_sub_epi32(starts, _mm256_setr_epi32(0, 0, 0, 0, skew, skew, skew, skew));
    __m256i gather = _mm256_add_epi32(_mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
                                      _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7)), mask = _mm256_set1_epi32((1 << width) - 1);
    for (size_t i = 0; i < count; i += GROUP, bytes += width) {
        __m256i input = _mm256_loadu2_m128i((const void *)(bytes + upper), (const void *)bytes);
        _mm256_storeu_si256((void *)(out + i),
                            _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(input, gather), shifts), mask));
    }
}
#else
#define unpack_avx2 unpack_portable
#endif

ALWAYS_INLINE bool start_run(Hybrid *hybrid) {
    Cursor *cursor = &hybrid->cursor;
    uint64_t header = cursor->at < cursor->end && *cursor->at < 0x80 ? *cursor->at++ : (uint32_t)cursor_varint(cursor);
    hybrid->packed = header & 1 ? cursor->at : NULL;
    hybrid->used = 0;
    hybrid->left = header & 1 ? header / 2 * GROUP : header / 2;
    size_t size = header & 1 ? header / 2 * hybrid->width : (hybrid->width + 7) / 8;
    /* Some writers leave out the padding of the last group. */
    if (UNLIKELY(size > cursor_left(cursor))) {
        size = cursor_left(cursor);
        hybrid->left = header & 1 ? size * 8 / hybrid->width : 0;
        cursor->failed |= !hybrid->left;
    }
    hybrid->value = (uint32_t)load_short(cursor->at, size);
    cursor->at += size;
    return !cursor->failed;
}

typedef void Unpack(const uint8_t *bytes, unsigned width, uint32_t *out, size_t count);

ALWAYS_INLINE bool read_with(Unpack *unpack, Hybrid *shared, uint32_t *out, size_t count) {
    typedef uint32_t Eight __attribute__((vector_size(32), aligned(4), may_alias));
    Hybrid hybrid = *shared;
    for (size_t done = 0, size; done < count; done += size, hybrid.left -= size, hybrid.used += size) {
        if (!hybrid.left && !start_run(&hybrid))
            return false;
        size = MIN(hybrid.left, count - done);
        if (!out)
            continue;
        if (!hybrid.packed) {
            for (size_t i = 0; i < size; i += 2 * (size_t)GROUP)
                *(Eight *)(out + done + i) = *(Eight *)(out + done + i + GROUP) = (Eight){0} + hybrid.value;
        } else if (UNLIKELY(hybrid.used % GROUP)) {
            size = 1;
            out[done] = (uint32_t)bits_at(hybrid.packed, hybrid.used * hybrid.width, hybrid.width);
        } else {
            unpack(hybrid.packed + hybrid.used / GROUP * hybrid.width, hybrid.width, out + done, size);
        }
    }
    *shared = hybrid;
    return true;
}

TARGET_AVX2 static bool read_avx2(Hybrid *hybrid, uint32_t *out, size_t count) {
    return read_with(unpack_avx2, hybrid, out, count);
}

bool hybrid_read(Hybrid *hybrid, uint32_t *out, size_t count) {
    return cpu_level() == CPU_AVX2 ? read_avx2(hybrid, out, count) : read_with(unpack_portable, hybrid, out, count);
}

bool hybrid_skip_run_of(Hybrid *hybrid, uint32_t value, size_t count) {
    if ((!hybrid->left && !start_run(hybrid)) || hybrid->packed || hybrid->value != value || hybrid->left < count)
        return false;
    hybrid->left -= count;
    return true;
}

/* Narrow numbers are joined in pairs, and those in pairs again. */
ALWAYS_INLINE void pack_group(uint8_t *to, const uint32_t *numbers, unsigned width) {
    uint64_t pairs[4];
    for (int i = 0; i < 4; i++)
        pairs[i] = numbers[2 * i] | (uint64_t)numbers[2 * i + 1] << width;
    if (width < 16) {
        uint64_t low = pairs[0] | pairs[1] << 2 * width, high = pairs[2] | pairs[3] << 2 * width;
        store64(to, low | high << 4 * width);
        store64(to + 8, high >> (64 - 4 * width));
        return;
    }
    uint64_t bits = 0;
    for (unsigned i = 0, held = 0; i < GROUP; i++) {
        bits |= (uint64_t)numbers[i] << held;
        held += width;
        store64(to, bits);
        to += held / 8;
        bits >>= held / 8 * 8;
        held %= 8;
    }
}

ALWAYS_INLINE bool append_packed_body(Buffer *out, const uint32_t *numbers, size_t count, unsigned width) {
    size_t groups = (count + GROUP - 1) / GROUP;
    uint32_t last[GROUP] = {0};
    memcpy(last, numbers + (groups - 1) * GROUP, (count - (groups - 1) * GROUP) * sizeof *numbers);
    buffer_append_varint(out, 2 * groups + 1);
    uint8_t *to = buffer_extend(out, groups * width);
    for (size_t i = 0; to && i < groups; i++)
        pack_group(to + i * width, i + 1 < groups ? numbers + i * GROUP : last, width);
    return to;
}
CPU_CLONES(bool, append_packed, (Buffer * out, const uint32_t *numbers, size_t count, unsigned width),
           (out, numbers, count, width))

void hybrid_append_run(Buffer *out, uint32_t number, size_t count, unsigned width) {
    buffer_append_varint(out, 2 * count);
    buffer_append_number(out, number, (width + 7) / 8);
}

void hybrid_append(Buffer *out, const uint32_t *numbers, size_t count, unsigned width) {
    size_t written = 0;
    /* A run can only start where the packed numbers before it fill whole groups. */
    for (size_t at = 0; at < count;) {
        size_t end = at + 1;
        if (at + SHORTEST_RUN < count &&
            ((numbers[at] ^ numbers[at + 1]) | (numbers[at] ^ numbers[at + 5]) | (numbers[at] ^ numbers[at + 10]) |
             (numbers[at] ^ numbers[at + SHORTEST_RUN - 1]))) {
            at += GROUP;
            continue;
        }
        while (end < count && numbers[end] == numbers[at])
            end++;
        if (end - at < SHORTEST_RUN && end < count) {
            at += GROUP;
            continue;
        }
        if (at > written)
            append_packed(out, numbers + written, at - written, width);
        hybrid_append_run(out, numbers[at], end - at, width);
        written = at = end;
    }
    if (count > written)
        append_packed(out, numbers + written, count - written, width);
}
