/* A radix sort from the most significant byte, which jumps over the bytes that a bucket's keys share. */
#include "colscan/sorter.h"

enum { FEW = 24, PREFIX = 16 };

SortEntry sort_entry(const uint8_t *record, size_t depth) {
    Slice key = record_at(record).key;
    key = slice_from(key, MIN(depth, key.size));
    uint64_t low = key.size > 8 ? load_short(key.data + 8, key.size - 8) : 0;
    return (SortEntry){slice_leading_bytes(key), __builtin_bswap64(low), record};
}

static void insertion_sort(SortEntry *entries, size_t count) {
    for (size_t i = 1; i < count; i++) {
        SortEntry moved = entries[i];
        size_t at = i;
        for (; at && sort_comes_before(&moved, &entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
}

static void reload(SortEntry *entries, size_t count, size_t depth) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(entries[MIN(i + 8, count - 1)].record + depth);
        entries[i] = sort_entry(entries[i].record, depth);
    }
}

static inline uint8_t byte_at(const SortEntry *entry, unsigned index) {
    return (uint8_t)((index < 8 ? entry->high : entry->low) >> (56 - index % 8 * 8));
}

/* The first of the sixteen bytes in which any entries differ, or PREFIX. */
static unsigned first_difference(const SortEntry *entries, size_t count) {
    uint64_t high = 0, low = 0;
    for (size_t i = 1; i < count; i++) {
        high |= entries[i].high ^ entries[0].high;
        low |= entries[i].low ^ entries[0].low;
    }
    return high ? (unsigned)__builtin_clzll(high) / 8 : low ? 8 + (unsigned)__builtin_clzll(low) / 8 : PREFIX;
}

/* Leaves in ends[b] where bucket b ends. */
static void distribute(SortEntry *entries, SortEntry *spare, size_t count, unsigned index, size_t *ends) {
    memset(ends, 0, 256 * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[byte_at(&entries[i], index)]++;
    for (size_t bucket = 0, start = 0; bucket < 256; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[byte_at(&entries[i], index)]++] = entries[i];
    memcpy(entries, spare, count * sizeof *entries);
}

/* The entries hold their keys' bytes from `depth` on. The largest bucket is looped on, which bounds the recursion. */
static void sort_from(SortEntry *entries, SortEntry *spare, size_t count, size_t depth) {
    while (count > FEW) {
        unsigned index = first_difference(entries, count);
        if (index == PREFIX) {
            depth += PREFIX;
            if (record_at(entries[0].record).key.size <= depth)
                return;
            reload(entries, count, depth);
            continue;
        }
        size_t ends[256], largest = 0, largest_start = 0;
        distribute(entries, spare, count, index, ends);
        for (size_t bucket = 0, start = 0; bucket < 256; start = ends[bucket++]) {
            size_t size = ends[bucket] - start, from = start;
            if (size > largest) {
                from = largest_start;
                size = largest;
                largest = ends[bucket] - start;
                largest_start = start;
            }
            if (size > 1)
                sort_from(entries + from, spare, size, depth);
        }
        entries += largest_start;
        count = largest;
    }
    insertion_sort(entries, count);
}

void sort_entries(SortEntry *entries, SortEntry *spare, size_t count) { sort_from(entries, spare, count, 0); }
