/* Sorts records by keys that memcmp compares, within a memory budget, spilling sorted runs to TMPDIR. */
#ifndef COLSCAN_SORTER_H
#define COLSCAN_SORTER_H

#include "base/arena.h"
#include "base/buffer.h"

typedef struct {
    Slice key, payload; /* both padded */
} Record;

/* A stored record is the sizes of its key and its payload, in 32 bits each, and then those two. */
enum { RECORD_HEADER_SIZE = 8 };

static inline Record record_at(const uint8_t *stored) {
    return (Record){{stored + RECORD_HEADER_SIZE, load32(stored)},
                    {stored + RECORD_HEADER_SIZE + load32(stored), load32(stored + 4)}};
}

static inline size_t record_size(const uint8_t *stored) {
    return RECORD_HEADER_SIZE + (size_t)load32(stored) + load32(stored + 4);
}

/* Its own size would take a cache miss to learn. */
static inline void record_prefetch(const uint8_t *stored, size_t usual_size) {
    for (size_t at = 0; at < MIN(usual_size, (size_t)512); at += 64)
        __builtin_prefetch(stored + at);
    __builtin_prefetch(stored + MIN(usual_size + 32, (size_t)512));
}

/* Sixteen bytes of the key as numbers, so that most comparisons never fetch the record. */
typedef struct {
    uint64_t high, low;
    const uint8_t *record;
} SortEntry;

static inline Uint128 sort_prefix(const SortEntry *entry) { return (Uint128)entry->high << 64 | entry->low; }

static inline bool sort_comes_before(const SortEntry *a, const SortEntry *b) {
    if (a->high != b->high || a->low != b->low)
        return sort_prefix(a) < sort_prefix(b);
    return slice_compare(record_at(a->record).key, record_at(b->record).key) < 0;
}

/* Takes the key's bytes from `depth` on. */
static inline SortEntry sort_entry(const uint8_t *record, size_t depth) {
    Slice key = record_at(record).key;
    key = slice_from(key, MIN(depth, key.size));
    uint64_t low = key.size > 8 ? load_short(key.data + 8, key.size - 8) : 0;
    return (SortEntry){slice_leading_bytes(key), __builtin_bswap64(low), record};
}

/* No key may be a proper prefix of another. `spare` has room for `count` entries. */
void sort_entries(SortEntry *entries, SortEntry *spare, size_t count);

/* One thread's records. */
typedef struct {
    _Alignas(64) Buffer fresh; /* the latest, which are stored many at a time */
    size_t start, key_end;     /* of the one being written there */
    Arena records;
    Buffer entries;
    size_t bytes;
    Buffer bound; /* with a limit: the stored record that later ones must come before */
    int file;
    uint64_t file_size;
    Buffer runs; /* uint64_t: where each run in the file ends */
} SortLane;

/* The mean of the records in memory. */
static inline size_t sorter_usual_size(const SortLane *lane) {
    return lane->bytes / MAX(BUFFER_COUNT(&lane->entries, SortEntry), 1U);
}

typedef struct SortMerge SortMerge;

typedef struct {
    SortLane *lanes;
    unsigned lane_count;
    size_t lane_budget;
    uint64_t limit; /* only so many of the first records are wanted */
    SortMerge *merge;
} Sorter;

bool sorter_open(Sorter *sorter, unsigned lanes, size_t budget, uint64_t limit, Error *error);
void sorter_close(Sorter *sorter);

/* Append a record's key to the buffer that this returns, end the key, append the payload, and end the record. */
static inline Buffer *sorter_start_record(SortLane *lane) {
    lane->start = lane->fresh.size;
    buffer_extend(&lane->fresh, RECORD_HEADER_SIZE);
    return &lane->fresh;
}

/* False: the key is past the lane's bound, and the record is dropped. */
static inline bool sorter_end_key(SortLane *lane) {
    lane->key_end = lane->fresh.size;
    if (!lane->bound.size || lane->fresh.failed ||
        slice_compare(slice_from(buffer_slice(&lane->fresh), lane->start + RECORD_HEADER_SIZE),
                      record_at(lane->bound.data).key) <= 0)
        return true;
    lane->fresh.size = lane->start;
    return false;
}

bool sorter_end_record(const Sorter *sorter, SortLane *lane, Error *error);
/* False if the lane has no bound yet. */
bool sorter_bound(const Sorter *sorter, unsigned lane, Record *bound);

/* Ends the adding, and sorts the lanes in parallel. */
bool sorter_finish(Sorter *sorter, Error *error);
/* Gives a stored record, which lasts until the next call. */
Step sorter_next(Sorter *sorter, const uint8_t **stored, Error *error);
/* Instead, if sorter_is_in_memory: gives up to `most` without fetching them. They last as long as the sorter. */
size_t sorter_take(Sorter *sorter, const uint8_t **stored, size_t most);
bool sorter_is_in_memory(const Sorter *sorter);
bool sorter_is_empty(const Sorter *sorter);

#endif
