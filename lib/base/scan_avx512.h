/* The AVX-512 twins of the kernels in scan.c, which includes this file after scan_avx2.h. */

TARGET_AVX512 ALWAYS_INLINE bool mark_words(Slice text, const uint8_t *bytes, unsigned count,
                                            uint64_t *const *bitmaps) {
    __m512i wanted[SCAN_MAX_BYTES], carriage_return = _mm512_set1_epi8('\r'), least = _mm512_set1_epi8(-1);
    uint64_t *out[SCAN_MAX_BYTES];
    for (unsigned k = 0; k < count; k++) {
        wanted[k] = _mm512_set1_epi8((char)bytes[k]);
        out[k] = bitmaps[k];
    }
    for (size_t word = 0; word <= text.size / 64; word++) {
        __builtin_prefetch(text.data + word * 64 + 1024);
        __m512i input = _mm512_loadu_si512(text.data + word * 64);
        least = _mm512_min_epu8(least, _mm512_xor_si512(input, carriage_return));
#pragma GCC unroll 4
        for (unsigned k = 0; k < count; k++)
            out[k][word] = _mm512_cmpeq_epi8_mask(input, wanted[k]);
    }
    return _mm512_testn_epi8_mask(least, least);
}

TARGET_AVX512 static bool mark_avx512(Slice text, const uint8_t *bytes, unsigned count, uint64_t *const *bitmaps) {
    return mark_by_count(mark_words, text, bytes, count, bitmaps);
}

TARGET_AVX512 static void mark_any_avx512(Slice text, const uint8_t *bytes, bool unprintable, uint64_t *bitmap) {
    __m512i wanted[SCAN_MAX_BYTES], lowest = _mm512_set1_epi8(unprintable ? ' ' : INT8_MIN);
    for (unsigned k = 0; k < SCAN_MAX_BYTES; k++)
        wanted[k] = _mm512_set1_epi8((char)bytes[k]);
    for (size_t word = 0; word <= text.size / 64; word++) {
        __m512i input = _mm512_loadu_si512(text.data + word * 64);
        __mmask64 others = _mm512_cmpge_epi8_mask(input, lowest);
#pragma GCC unroll 4
        for (unsigned k = 0; k < SCAN_MAX_BYTES; k++)
            others = _mm512_mask_cmpneq_epi8_mask(others, input, wanted[k]);
        bitmap[word] = ~others;
    }
    clear_tail(text.size, 1, &bitmap);
}

/* Takes eight words at once, where none has more than one bit set. */
TARGET_AVX512 static size_t list_sparse(const uint64_t *bitmap, size_t words, uint32_t base, uint32_t *positions) {
    const __m512i one = _mm512_set1_epi64(1), starts = _mm512_setr_epi64(0, 64, 128, 192, 256, 320, 384, 448);
    size_t count = 0, word = 0;
    for (; word + 8 <= words; word += 8, base += 8 * 64) {
        __m512i bits = _mm512_loadu_si512(bitmap + word), below = _mm512_sub_epi64(bits, one);
        if (UNLIKELY(_mm512_test_epi64_mask(bits, below))) {
            count += list_bursts(bitmap + word, 8, base, positions + count, 2);
            continue;
        }
        __mmask8 filled = _mm512_test_epi64_mask(bits, bits);
        __m512i places =
            _mm512_add_epi64(_mm512_popcnt_epi64(below), _mm512_add_epi64(starts, _mm512_set1_epi64(base)));
        places = _mm512_mask_compress_epi64(places, filled, places);
        _mm256_storeu_si256((void *)(positions + count), _mm512_cvtepi64_epi32(places));
        count += (size_t)_mm_popcnt_u32(filled);
    }
    return count + list_bursts(bitmap + word, words - word, base, positions + count, 1);
}

/* One instruction packs the numbers of a word's set bits, and sixteen positions are written whether or not they exist.
 */
TARGET_AVX512 static size_t list_avx512(const uint64_t *bitmap, size_t words, uint32_t base, uint32_t *positions) {
    size_t bits = density(bitmap, words);
    if (bits <= 2)
        return (bits ? list_avx2 : list_sparse)(bitmap, words, base, positions);
    uint8_t numbers[64];
    for (unsigned i = 0; i < sizeof numbers; i++)
        numbers[i] = (uint8_t)i;
    __m512i all = _mm512_loadu_si512(numbers), start = _mm512_set1_epi32((int)base);
    uint32_t *out = positions;
    for (size_t word = 0; word < words; word++, start = _mm512_add_epi32(start, _mm512_set1_epi32(64))) {
        uint32_t *next = out + _mm_popcnt_u64(bitmap[word]);
        __m512i packed = _mm512_mask_compress_epi8(all, bitmap[word], all);
        do {
            _mm512_storeu_si512(out, _mm512_add_epi32(start, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(packed))));
            packed = _mm512_alignr_epi32(packed, packed, 4);
            out += 16;
        } while (UNLIKELY(out < next));
        out = next;
    }
    return (size_t)(out - positions);
}

static const ScanKernels scan_avx512 = {mark_avx512, mark_any_avx512, list_avx512, count_avx2, find_avx2};
