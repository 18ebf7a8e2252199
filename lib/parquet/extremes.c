#include "parquet/extremes.h"

#include "base/cpu.h"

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
    return slice_compare_padded(a, b) < 0;
}

static void keep(Extreme *extreme, Slice plain) {
    extreme->size = (uint8_t)plain.size;
    memcpy(extreme->bytes, plain.data, plain.size);
}

static void extremes_note(Extremes *extremes, Physical physical, Slice plain) {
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

ALWAYS_INLINE bool note_integers_body(Extremes *extremes, Physical physical, const Plains *values) {
    int64_t ends[2] = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < values->count; i++) {
        ends[0] = MIN(ends[0], values->words[i]);
        ends[1] = MAX(ends[1], values->words[i]);
    }
    for (size_t i = 0; i < 2; i++)
        extremes_note(extremes, physical, (Slice){(const uint8_t *)&ends[i], plain_word_size(physical)});
    return true;
}
CPU_CLONES(bool, note_integers, (Extremes * extremes, Physical physical, const Plains *values),
           (extremes, physical, values))

/* Most texts lie between the extremes by their first bytes alone. */
static void note_texts(Extremes *extremes, const Plains *values, const uint32_t *picks, size_t count) {
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        Slice text = plains_get(values, 0, picks ? picks[i] : i);
        if (LIKELY(slice_leading_bytes(text) > low && slice_leading_bytes(text) < high))
            continue;
        extremes_note(extremes, PHYSICAL_BYTES, text);
        low = slice_leading_bytes(extreme_slice(&extremes->min));
        high = slice_leading_bytes(extreme_slice(&extremes->max));
    }
}

void extremes_note_all(Extremes *extremes, Physical physical, const Plains *values, const uint32_t *picks,
                       size_t pick_count) {
    size_t count = picks ? pick_count : values->count;
    if (physical == PHYSICAL_BYTES)
        note_texts(extremes, values, picks, count);
    else if (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64)
        note_integers(extremes, physical, values);
    else
        for (size_t i = 0; i < count; i++)
            extremes_note(extremes, physical, plains_get(values, plain_word_size(physical), picks ? picks[i] : i));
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
