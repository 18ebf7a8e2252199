/* The NEON twins of the kernels in scan.c, which includes this file. */
#include <arm_neon.h>

/* NEON has no instruction that gathers a bit from each byte, so each byte keeps its own bit and they are added up. */
static inline uint64_t gather_bits(uint8x16x4_t found) {
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t low = vpaddq_u8(vandq_u8(found.val[0], bits), vandq_u8(found.val[1], bits));
    uint8x16_t high = vpaddq_u8(vandq_u8(found.val[2], bits), vandq_u8(found.val[3], bits));
    uint8x16_t sums = vpaddq_u8(low, high);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static bool mark_neon(Slice text, const uint8_t *bytes, unsigned count, uint64_t *const *bitmaps) {
    uint8x16_t returns = vdupq_n_u8(0);
    for (size_t word = 0; word <= text.size / 64; word++) {
        uint8x16x4_t input = vld1q_u8_x4(text.data + word * 64), found;
        for (int part = 0; part < 4; part++)
            returns = vorrq_u8(returns, vceqq_u8(input.val[part], vdupq_n_u8('\r')));
        for (unsigned k = 0; k < count; k++) {
            for (int part = 0; part < 4; part++)
                found.val[part] = vceqq_u8(input.val[part], vdupq_n_u8(bytes[k]));
            bitmaps[k][word] = gather_bits(found);
        }
    }
    clear_tail(text.size, count, bitmaps);
    return vmaxvq_u8(returns);
}

static void mark_any_neon(Slice text, const uint8_t *bytes, bool unprintable, uint64_t *bitmap) {
    const int8x16_t lowest = vdupq_n_s8(unprintable ? ' ' : INT8_MIN);
    const uint8x16_t wanted[SCAN_MAX_BYTES] = {vdupq_n_u8(bytes[0]), vdupq_n_u8(bytes[1]), vdupq_n_u8(bytes[2]),
                                               vdupq_n_u8(bytes[3])};
    for (size_t word = 0; word <= text.size / 64; word++) {
        uint8x16x4_t input = vld1q_u8_x4(text.data + word * 64), found;
        for (int part = 0; part < 4; part++) {
            found.val[part] = vcltq_s8(vreinterpretq_s8_u8(input.val[part]), lowest);
            for (unsigned k = 0; k < SCAN_MAX_BYTES; k++)
                found.val[part] = vorrq_u8(found.val[part], vceqq_u8(input.val[part], wanted[k]));
        }
        bitmap[word] = gather_bits(found);
    }
    clear_tail(text.size, 1, &bitmap);
}

/* The others compile to the CPU's own bit instructions as they are. */
static const ScanKernels scan_neon = {mark_neon, mark_any_neon, list_portable, count_portable, find_portable};
