#include "parquet/extremes.h"

#include <math.h>

static double real_at(Slice plain) {
    float narrow;
    double wide;
    if (plain.size == sizeof narrow)
        return *(float *)memcpy(&narrow, plain.data, sizeof narrow);
    return *(double *)memcpy(&wide, plain.data, sizeof wide);
}

static bool is_real(Physical physical) { return physical == PHYSICAL_FLOAT || physical == PHYSICAL_DOUBLE; }

static inline bool is_less(Physical physical, Slice a, Slice b) {
    if (physical == PHYSICAL_INT64)
        return (int64_t)load64(a.data) < (int64_t)load64(b.data);
    if (physical == PHYSICAL_INT32)
        return (int32_t)load32(a.data) < (int32_t)load32(b.data);
    if (is_real(physical))
        return real_at(a) < real_at(b);
    if (physical == PHYSICAL_FIXED && (a.data[0] ^ b.data[0]) >> 7)
        return a.data[0] >> 7;
    /* Most texts differ in their first bytes. */
    uint64_t first = __builtin_bswap64(load_short(a.data, a.size)),
             second = __builtin_bswap64(load_short(b.data, b.size));
    return first != second ? first < second : slice_compare(a, b) < 0;
}

static void keep(Extreme *extreme, Slice plain) {
    extreme->size = (uint8_t)plain.size;
    memcpy(extreme->bytes, plain.data, plain.size);
}

void extremes_note(Extremes *extremes, Physical physical, Slice plain) {
    if (is_real(physical) && isnan(real_at(plain))) {
        extremes->has_nan = true;
        return;
    }
    plain.size = MIN(plain.size, sizeof extremes->min.bytes);
    if (!extremes->has_values || is_less(physical, plain, extreme_slice(&extremes->min)))
        keep(&extremes->min, plain);
    if (!extremes->has_values || is_less(physical, extreme_slice(&extremes->max), plain))
        keep(&extremes->max, plain);
    extremes->has_values = true;
}

void extremes_merge(Extremes *extremes, Physical physical, const Extremes *more) {
    extremes->has_nan |= more->has_nan;
    if (more->has_values) {
        extremes_note(extremes, physical, extreme_slice(&more->min));
        extremes_note(extremes, physical, extreme_slice(&more->max));
    }
}

/* Some readers take bounds to cover NaN too, so there are none beside it. */
bool extremes_round(Extremes *extremes, Physical physical) {
    Extreme *min = &extremes->min, *max = &extremes->max;
    if (!extremes->has_values || extremes->has_nan)
        return false;
    if (is_real(physical) && real_at(extreme_slice(min)) == 0)
        min->bytes[min->size - 1] = 0x80;
    if (is_real(physical) && real_at(extreme_slice(max)) == 0)
        max->bytes[max->size - 1] = 0;
    /* Both stay valid UTF-8: one is cut before a character, and the other is raised at an ASCII one. */
    if (min->size > EXTREME_SIZE)
        for (min->size--; min->size && (min->bytes[min->size] & 0xc0) == 0x80;)
            min->size--;
    if (max->size <= EXTREME_SIZE)
        return true;
    for (max->size--; max->size && max->bytes[max->size - 1] >= 0x7f;)
        max->size--;
    if (max->size)
        max->bytes[max->size - 1]++;
    return max->size;
}
