/* The AVX2 twins of the kernels in scan.c, which includes this file. */
#include <immintrin.h>

TARGET_AVX2 static inline uint32_t match_vector(const uint8_t *at, __m256i byte) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)at), byte));
}

TARGET_AVX2 ALWAYS_INLINE bool mark_fixed(Slice text, const uint8_t *bytes, unsigned count, uint64_t *const *bitmaps) {
    __m256i wanted[SCAN_MAX_BYTES], returns = _mm256_setzero_si256(), carriage_return = _mm256_set1_epi8('\r');
    uint64_t *out[SCAN_MAX_BYTES];
    for (unsigned k = 0; k < count; k++) {
        wanted[k] = _mm256_set1_epi8((char)bytes[k]);
        out[k] = bitmaps[k];
    }
    for (size_t word = 0; word <= text.size / 64; word++) {
        __builtin_prefetch(text.data + word * 64 + 1024);
#pragma GCC unroll 2
        for (size_t half = 2 * word; half < 2 * word + 2; half++) {
            __m256i input = _mm256_loadu_si256((const void *)(text.data + half * 32));
            returns = _mm256_or_si256(returns, _mm256_cmpeq_epi8(input, carriage_return));
#pragma GCC unroll 4
            for (unsigned k = 0; k < count; k++)
                store32((uint8_t *)out[k] + 4 * half,
                        (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(input, wanted[k])));
        }
    }
    return _mm256_movemask_epi8(returns);
}

/* Inlines `mark` once for each count, so that its vectors stay in registers. */
ALWAYS_INLINE bool mark_by_count(bool (*mark)(Slice, const uint8_t *, unsigned, uint64_t *const *), Slice text,
                                 const uint8_t *bytes, unsigned count, uint64_t *const *bitmaps) {
    bool has_returns = count == 1   ? mark(text, bytes, 1, bitmaps)
                       : count == 2 ? mark(text, bytes, 2, bitmaps)
                       : count == 3 ? mark(text, bytes, 3, bitmaps)
                                    : mark(text, bytes, 4, bitmaps);
    clear_tail(text.size, count, bitmaps);
    return has_returns;
}

TARGET_AVX2 static bool mark_avx2(Slice text, const uint8_t *bytes, unsigned count, uint64_t *const *bitmaps) {
    return mark_by_count(mark_fixed, text, bytes, count, bitmaps);
}

TARGET_AVX2 static void mark_any_avx2(Slice text, const uint8_t *bytes, bool unprintable, uint64_t *bitmap) {
    __m256i wanted[SCAN_MAX_BYTES], lowest = _mm256_set1_epi8(unprintable ? ' ' : INT8_MIN);
    for (unsigned k = 0; k < SCAN_MAX_BYTES; k++)
        wanted[k] = _mm256_set1_epi8((char)bytes[k]);
    for (size_t half = 0; half < 2 * (text.size / 64 + 1); half++) {
        __m256i input = _mm256_loadu_si256((const void *)(text.data + half * 32));
        __m256i found = _mm256_cmpgt_epi8(lowest, input);
#pragma GCC unroll 4
        for (unsigned k = 0; k < SCAN_MAX_BYTES; k++)
            found = _mm256_or_si256(found, _mm256_cmpeq_epi8(input, wanted[k]));
        store32((uint8_t *)bitmap + 4 * half, (uint32_t)_mm256_movemask_epi8(found));
    }
    clear_tail(text.size, 1, &bitmap);
}

/* Writes `burst` positions whether or not they exist, so that the usual word costs no branch. */
TARGET_AVX2 ALWAYS_INLINE size_t list_bursts(const uint64_t *bitmap, size_t words, uint32_t base, uint32_t *positions,
                                             int burst) {
    uint32_t *out = positions;
    for (size_t word = 0; word < words; word++, base += 64) {
        uint64_t bits = bitmap[word];
        uint32_t *next = out + _mm_popcnt_u64(bits);
        do {
#pragma GCC unroll 8
            for (int i = 0; i < burst; i++) {
                uint32_t position = base + (uint32_t)_tzcnt_u64(bits);
                __asm__("" : "+r"(position)); /* keeps the compiler from gathering them in a vector, which is slower */
                out[i] = position;
                bits = _blsr_u64(bits);
            }
            out += burst;
        } while (bits);
        out = next;
    }
    return (size_t)(out - positions);
}

/* The set bits in a word, by the first few and rounded up; 0 if there is at most one in two words. */
TARGET_AVX2 static inline size_t density(const uint64_t *bitmap, size_t words) {
    size_t sample = MIN(words, (size_t)32), bits = 0;
    for (size_t word = 0; word < sample; word++)
        bits += (size_t)_mm_popcnt_u64(bitmap[word]);
    return 2 * bits <= sample ? 0 : (bits + sample - 1) / sample;
}

TARGET_AVX2 static size_t list_avx2(const uint64_t *bitmap, size_t words, uint32_t base, uint32_t *positions) {
    size_t bits = density(bitmap, words);
    return !bits       ? list_bursts(bitmap, words, base, positions, 1)
           : bits <= 2 ? list_bursts(bitmap, words, base, positions, 3)
                       : list_bursts(bitmap, words, base, positions, 8);
}

TARGET_AVX2 static size_t count_avx2(const uint64_t *bitmap, size_t end) { return count_bits(bitmap, end); }

/* Compares only where the first and last bytes both fit; repetitive text goes to memmem, which is linear. */
TARGET_AVX2 static const uint8_t *find_avx2(Slice text, Slice needle) {
    if (needle.size == 0 || needle.size > text.size)
        return needle.size ? NULL : text.data;
    size_t last = needle.size - 1, starts = text.size - last, wasted = 0;
    __m256i head = _mm256_set1_epi8((char)needle.data[0]), tail = _mm256_set1_epi8((char)needle.data[last]);
    for (size_t at = 0; at < starts; at += 32) {
        uint32_t bits = match_vector(text.data + at, head) & match_vector(text.data + at + last, tail);
        for (; bits; bits = _blsr_u32(bits)) {
            size_t start = at + _tzcnt_u32(bits);
            if (start >= starts)
                return NULL;
            if (last < 2 || memcmp(text.data + start, needle.data, needle.size) == 0)
                return text.data + start;
            wasted += needle.size;
            if (wasted > 4 * at + 4096)
                return find_portable(slice_from(text, start), needle);
        }
    }
    return NULL;
}

static const ScanKernels scan_avx2 = {mark_avx2, mark_any_avx2, list_avx2, count_avx2, find_avx2};
