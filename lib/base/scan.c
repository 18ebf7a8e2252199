#include "base/scan.h"

#include "base/cpu.h"

static void clear_tail(size_t size, unsigned count, uint64_t *const *bitmaps) {
    for (unsigned k = 0; k < count; k++) {
        bitmaps[k][size / 64] &= (UINT64_C(1) << size % 64) - 1;
        bitmaps[k][size / 64 + 1] = 0;
    }
}

/* A bit for each of the word's eight bytes that equals `byte`. */
static inline uint64_t match_word(uint64_t word, uint8_t byte) {
    const uint64_t ones = UINT64_MAX / 255, low = ones * 0x7f;
    word ^= ones * byte;
    uint64_t zero = ~(((word & low) + low) | word | low);
    return (zero >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

static bool mark_portable(Slice text, const uint8_t *bytes, unsigned count, uint64_t *const *bitmaps) {
    for (size_t word = 0; word <= text.size / 64; word++)
        for (unsigned k = 0; k < count; k++) {
            uint64_t bits = 0;
            for (size_t part = 0; part < 64; part += 8)
                bits |= match_word(load64(text.data + word * 64 + part), bytes[k]) << part;
            bitmaps[k][word] = bits;
        }
    clear_tail(text.size, count, bitmaps);
    return memchr(text.data, '\r', text.size);
}

static void mark_any_portable(Slice text, const uint8_t *bytes, bool unprintable, uint64_t *bitmap) {
    const uint64_t ones = UINT64_MAX / 255;
    for (size_t word = 0; word <= text.size / 64; word++) {
        uint64_t bits = 0;
        for (size_t part = 0; part < 64; part += 8) {
            uint64_t eight = load64(text.data + word * 64 + part);
            for (unsigned k = 0; k < SCAN_MAX_BYTES; k++)
                bits |= match_word(eight, bytes[k]) << part;
            if (unprintable)
                bits |= (match_word(eight & ones * 0xe0, 0) | match_word(eight & ones * 0x80, 0x80)) << part;
        }
        bitmap[word] = bits;
    }
    clear_tail(text.size, 1, &bitmap);
}

static size_t list_portable(const uint64_t *bitmap, size_t words, uint32_t base, uint32_t *positions) {
    size_t count = 0;
    for (size_t word = 0; word < words; word++, base += 64)
        for (uint64_t bits = bitmap[word]; bits; bits &= bits - 1)
            positions[count++] = base + (uint32_t)__builtin_ctzll(bits);
    return count;
}

ALWAYS_INLINE size_t count_bits(const uint64_t *bitmap, size_t end) {
    size_t count = (size_t)__builtin_popcountll(bitmap[end / 64] & ((UINT64_C(1) << end % 64) - 1));
    for (size_t word = 0; word < end / 64; word++)
        count += (size_t)__builtin_popcountll(bitmap[word]);
    return count;
}

static size_t count_portable(const uint64_t *bitmap, size_t end) { return count_bits(bitmap, end); }

static const uint8_t *find_portable(Slice text, Slice needle) {
    return memmem(text.data, text.size, needle.data, needle.size);
}

const ScanKernels scan_portable = {mark_portable, mark_any_portable, list_portable, count_portable, find_portable};

#if defined(__x86_64__)
#include "base/scan_avx2.h"
#include "base/scan_avx512.h"
const ScanKernels *scan_kernels(void) {
    return cpu_has_avx512() ? &scan_avx512 : cpu_level() == CPU_AVX2 ? &scan_avx2 : &scan_portable;
}
#elif defined(__aarch64__)
#include "base/scan_neon.h"
const ScanKernels *scan_kernels(void) { return cpu_level() == CPU_NEON ? &scan_neon : &scan_portable; }
#else
const ScanKernels *scan_kernels(void) { return &scan_portable; }
#endif
