/* A radix sort from the most significant bit, which jumps over the bits that a bucket's keys share. */
#include "colscan/sorter.h"

enum { FEW = 24, PREFIX = 16, MOST_DIGIT_BITS = 10 };

/* Entries pass back and forth between their home and a spare array. */
typedef struct {
    SortEntry *entries, *other, *home;
    size_t count;
} Bucket;

static Bucket part_of(Bucket whole, size_t start, size_t count) {
    return (Bucket){whole.entries + start, whole.other + start, whole.home + start, count};
}

static void insert_at_home(Bucket bucket) {
    for (size_t i = 0; i < bucket.count; i++) {
        SortEntry moved = bucket.entries[i];
        size_t at = i;
        for (; at && sort_comes_before(&moved, &bucket.home[at - 1]); at--)
            bucket.home[at] = bucket.home[at - 1];
        bucket.home[at] = moved;
    }
}

static void reload(Bucket bucket, size_t depth) {
    for (size_t i = 0; i < bucket.count; i++) {
        __builtin_prefetch(bucket.entries[MIN(i + 16, bucket.count - 1)].record + depth);
        bucket.entries[i] = sort_entry(bucket.entries[i].record, depth);
    }
}

/* Rows come in their order and the sort is stable, so those with equal values are found to be sorted already. */
static bool is_rising(Bucket bucket) {
    size_t i = 1;
    while (i < bucket.count && sort_prefix(&bucket.entries[i - 1]) < sort_prefix(&bucket.entries[i]))
        i++;
    return i == bucket.count;
}

/* How many of the prefixes' low bits are not the same in all. */
static int count_open_bits(Bucket bucket) {
    uint64_t high = 0, low = 0;
    for (size_t i = 1; i < bucket.count; i++) {
        high |= bucket.entries[i].high ^ bucket.entries[0].high;
        low |= bucket.entries[i].low ^ bucket.entries[0].low;
    }
    return high ? 128 - __builtin_clzll(high) : low ? 64 - __builtin_clzll(low) : 0;
}

/* Moves the entries to the other array, and leaves in ends[d] where those with the digit d end. */
static void distribute(Bucket *bucket, int shift, size_t digits, size_t *ends) {
    SortEntry *from = bucket->entries, *to = bucket->other;
    const size_t count = bucket->count;
    memset(ends, 0, digits * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(size_t)(sort_prefix(&from[i]) >> shift) & (digits - 1)]++;
    for (size_t digit = 0, start = 0; digit < digits; digit++) {
        size_t size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) {
        SortEntry *place = &to[ends[(size_t)(sort_prefix(&from[i]) >> shift) & (digits - 1)]++];
        __builtin_prefetch(place + 4, 1);
        *place = from[i];
    }
    bucket->entries = to;
    bucket->other = from;
}

static void sort_from(Bucket bucket, size_t depth);

/* Sorts all parts but the largest, which it returns: that bounds the recursion. */
static Bucket split(Bucket bucket, int open_bits, size_t depth) {
    const int bits = MIN(MIN(63 - __builtin_clzll(bucket.count), MOST_DIGIT_BITS), open_bits);
    size_t ends[1 << MOST_DIGIT_BITS];
    distribute(&bucket, open_bits - bits, (size_t)1 << bits, ends);
    Bucket largest = part_of(bucket, 0, 0);
    for (size_t digit = 0, start = 0; start < bucket.count; start = ends[digit++]) {
        Bucket part = part_of(bucket, start, ends[digit] - start);
        if (part.count <= FEW) {
            insert_at_home(part);
        } else {
            sort_from(part.count > largest.count ? largest : part, depth);
            largest = part.count > largest.count ? part : largest;
        }
    }
    return largest;
}

/* The entries hold their keys' bytes from `depth` on. At depth 0 they do so afterwards too. */
static void sort_from(Bucket bucket, size_t depth) {
    Bucket tied = {0};
    SortEntry shared = {0};
    while (bucket.count > FEW && !is_rising(bucket)) {
        int open_bits = count_open_bits(bucket);
        if (open_bits) {
            bucket = split(bucket, open_bits, depth);
            continue;
        }
        if (!depth) {
            tied = bucket;
            shared = bucket.entries[0];
        }
        depth += PREFIX;
        if (record_at(bucket.entries[0].record).key.size <= depth)
            break;
        reload(bucket, depth);
    }
    if (bucket.count <= FEW)
        insert_at_home(bucket);
    else if (bucket.entries != bucket.home)
        memcpy(bucket.home, bucket.entries, bucket.count * sizeof *bucket.home);
    for (size_t i = 0; i < tied.count; i++)
        tied.home[i] = (SortEntry){shared.high, shared.low, tied.home[i].record};
}

void sort_entries(SortEntry *entries, SortEntry *spare, size_t count) {
    sort_from((Bucket){entries, spare, entries, count}, 0);
}
