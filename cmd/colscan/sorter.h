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

/* Sixteen bytes of the key as numbers, so that most comparisons never fetch the record. */
typedef struct {
    uint64_t high, low;
    const uint8_t *record;
} SortEntry;

static inline bool sort_comes_before(const SortEntry *a, const SortEntry *b) {
    if (a->high != b->high || a->low != b->low)
        return ((Uint128)a->high << 64 | a->low) < ((Uint128)b->high << 64 | b->low);
    return slice_compare(record_at(a->record).key, record_at(b->record).key) < 0;
}

SortEntry sort_entry(const uint8_t *record, size_t depth);
/* No key may be a proper prefix of another. `spare` has room for `count` entries. */
void sort_entries(SortEntry *entries, SortEntry *spare, size_t count);

/* One thread's records. */
typedef struct {
    Arena records;
    Buffer entries;
    size_t bytes;
    Buffer bound; /* with a limit: the stored record that later ones must come before */
    int file;
    uint64_t file_size;
    Buffer runs; /* uint64_t: where each run in the file ends */
} SortLane;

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

/* `stored` is a record whose header is still to be filled, with a key of `key_size` bytes. */
bool sorter_add(Sorter *sorter, unsigned lane, Buffer *stored, size_t key_size, Error *error);
/* False if the lane has no bound yet. */
bool sorter_bound(const Sorter *sorter, unsigned lane, Record *bound);

/* Ends the adding, and sorts the lanes in parallel. */
bool sorter_finish(Sorter *sorter, Error *error);
/* Gives a stored record, which lasts until the next call, or as long as the sorter if sorter_is_in_memory. */
Step sorter_next(Sorter *sorter, const uint8_t **stored, Error *error);
bool sorter_is_in_memory(const Sorter *sorter);
bool sorter_is_empty(const Sorter *sorter);

#endif
