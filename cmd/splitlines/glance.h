/* Reading the times of records without parsing them, so that --since and --until can pass over most of a log. */
#ifndef SPLITLINES_GLANCE_H
#define SPLITLINES_GLANCE_H

#include "splitlines/log_text.h"

/* For one batch's records. Zero-initialise it, and set `times.input`, `key` and `arena`. */
typedef struct {
    TimeReader times;
    WebDay day;
    Slice key; /* the time column's name */
    Arena *arena;
} Glance;

/* Records in padded text, in order. Each selected row gets its time in `seconds`, or NO_TIME to have it parsed. */
typedef struct {
    const uint8_t *text;
    const Span *records;
    Selection selection;
    int64_t *seconds;
} Sight;

/* For formats. Both are inlined, so that `read` can be too. */

ALWAYS_INLINE void glance_at_each(Glance *glance, Sight sight, int64_t (*read)(Glance *glance, Slice record)) {
    for (uint32_t i = 0; i < sight.selection.count; i++) {
        uint32_t row = sight.selection.rows[i];
        sight.seconds[row] = read(glance, (Slice){sight.text + sight.records[row].start, sight.records[row].size});
    }
}

/* Where the key stands between `before` and `after`, in order, and then UINT32_MAX. From the arena. */
const uint32_t *glance_find_key(const Glance *glance, Sight sight, const char *before, const char *after);

/*
 * For formats of keys and values. Of two equal keys the last counts, so `read` is given the last such place in the
 * record. It must check that this is one of the record's own keys.
 */
ALWAYS_INLINE void glance_at_each_key(Glance *glance, Sight sight, const char *before, const char *after,
                                      int64_t (*read)(Glance *glance, Slice record, Slice key)) {
    const uint32_t *place = glance_find_key(glance, sight, before, after);
    const size_t size = strlen(before) + glance->key.size + strlen(after);
    for (uint32_t i = 0; i < sight.selection.count; i++) {
        uint32_t row = sight.selection.rows[i];
        Span record = sight.records[row];
        size_t last = SIZE_MAX, end = (size_t)record.start + record.size;
        while (*place + size <= end)
            last = *place++;
        sight.seconds[row] =
            last != SIZE_MAX && last >= record.start
                ? read(glance, (Slice){sight.text + record.start, record.size}, (Slice){sight.text + last, size})
                : NO_TIME;
    }
}

#endif
