#include "parquet/chunk_dictionary.h"

#include "base/cpu.h"
#include "base/hash.h"

enum { FIRST_SLOTS = 16, SLOTS_PER_ENTRY = 2, MOST_SMALL = 64 * 1024 };

typedef struct {
    uint32_t hash, place; /* where an entry's `bytes` start, which is never 0 */
} Slot;

/* A word takes eight bytes. */
typedef struct {
    uint32_t code, page, size;
    uint8_t bytes[];
} Entry;

static inline Entry *entry_at(uint8_t *entries, size_t place) { return (Entry *)(entries + place - sizeof(Entry)); }

static inline size_t place_after(uint8_t *entries, size_t place) {
    return place + round_up(entry_at(entries, place)->size, 4) + sizeof(Entry);
}

/* The high half of a product is the better mixed. */
ALWAYS_INLINE uint32_t hash_value(size_t word_size, Slice bytes) {
    return (uint32_t)((word_size ? hash_word(load64(bytes.data)) : hash_padded(bytes) * UINT64_C(0xd6e8feb86659fd93)) >>
                      32);
}

static bool make_room(ChunkDictionary *dictionary, size_t more) {
    size_t needed = SLOTS_PER_ENTRY * (size_t)dictionary->count + more + 1, count = FIRST_SLOTS;
    if (needed <= BUFFER_COUNT(&dictionary->slots, Slot))
        return true;
    while (count < needed)
        count *= 2;
    Buffer larger = {0};
    buffer_append_repeated(&larger, 0, count * sizeof(Slot));
    if (larger.failed)
        return false;
    Slot *slots = BUFFER_ITEMS(&larger, Slot);
    BUFFER_EACH (Slot, old, &dictionary->slots) {
        size_t at = old->hash & (count - 1);
        while (old->place && slots[at].place)
            at = (at + 1) & (count - 1);
        if (old->place)
            slots[at] = *old;
    }
    buffer_free(&dictionary->slots);
    dictionary->slots = larger;
    return true;
}

ALWAYS_INLINE bool is_at(size_t word_size, uint8_t *entries, uint32_t place, Slice value) {
    return word_size
               ? load64(entries + place) == load64(value.data)
               : (entry_at(entries, place)->size == value.size) & equal_blocks(entries + place, value.data, value.size);
}

/* Returns its place. There must be room for it. */
ALWAYS_INLINE uint32_t find_or_add(size_t word_size, ChunkDictionary *dictionary, uint32_t hash, Slice value) {
    Slot *slots = BUFFER_ITEMS(&dictionary->slots, Slot);
    size_t mask = BUFFER_COUNT(&dictionary->slots, Slot) - 1, at = hash & mask;
    Buffer *entries = &dictionary->entries;
    for (; slots[at].place; at = (at + 1) & mask)
        if (slots[at].hash == hash && is_at(word_size, entries->data, slots[at].place, value))
            return slots[at].place;
    uint32_t place = (uint32_t)(entries->size + sizeof(Entry));
    slots[at] = (Slot){hash, place};
    *entry_at(entries->data, place) = (Entry){dictionary->count++, UINT32_MAX, (uint32_t)value.size};
    copy_padded(entries->data + place, value.data, value.size);
    entries->size = place + round_up(value.size, 4);
    return place;
}

/* In stages whose branches do not wait for memory, so that many slots, and then entries, are fetched at once. */
ALWAYS_INLINE bool encode(size_t word_size, ChunkDictionary *dictionary, const Plains values, uint32_t page,
                          uint32_t *codes, Extremes *extremes) {
    uint32_t hashes[DICTIONARY_STEP], places[DICTIONARY_STEP], picks[DICTIONARY_STEP], count = 0;
    const Slot *slots = BUFFER_ITEMS(&dictionary->slots, Slot);
    size_t mask = BUFFER_COUNT(&dictionary->slots, Slot) - 1, size = values.count * (sizeof(Entry) + 4);
    for (size_t i = 0; i < values.count; i++) {
        Slice value = plains_get(&values, word_size, i);
        hashes[i] = hash_value(word_size, value);
        __builtin_prefetch(slots + (hashes[i] & mask));
        size += value.size;
    }
    /* This room also lets a value be compared with a shorter entry. */
    if (!buffer_reserve(&dictionary->entries, size))
        return false;
    if (!dictionary->count)
        find_or_add(word_size, dictionary, hashes[0], plains_get(&values, word_size, 0));
    uint8_t *entries = dictionary->entries.data;
    /* Nearly every known value is in one of two slots. For any other, the first entry is as good a guess as any. */
    for (size_t i = 0; i < values.count; i++) {
        Slot first = slots[hashes[i] & mask], second = slots[(hashes[i] + 1) & mask];
        uint32_t place = (first.place & -(uint32_t)(first.hash == hashes[i])) |
                         (second.place & -(uint32_t)((second.hash == hashes[i]) & (first.hash != hashes[i])));
        places[i] = MAX(place, (uint32_t)sizeof(Entry));
        __builtin_prefetch(entry_at(entries, places[i]));
        if (!word_size)
            __builtin_prefetch(entries + places[i] + round_up(values.spans[i].size, 32) - 1);
    }
    for (uint32_t i = 0; i < values.count; i++) {
        picks[count] = i;
        count += !is_at(word_size, entries, places[i], plains_get(&values, word_size, i));
    }
    for (uint32_t *pick = picks; pick < picks + count; pick++)
        places[*pick] = find_or_add(word_size, dictionary, hashes[*pick], plains_get(&values, word_size, *pick));
    count = 0;
    for (uint32_t i = 0; i < values.count; i++) {
        Entry *entry = entry_at(entries, places[i]);
        codes[i] = entry->code;
        if (!word_size) {
            /* A text is compared once for a page, however often it is used. */
            picks[count] = i;
            count += entry->page != page;
            entry->page = page;
        }
    }
    if (!word_size)
        extremes_note_all(extremes, dictionary->physical, &values, picks, count);
    return true;
}

/* Counts, sizes and codes mostly are small, and then one look in a dense table finds them. */
ALWAYS_INLINE bool encode_words(ChunkDictionary *dictionary, const Plains values, uint32_t *codes) {
    int64_t others[DICTIONARY_STEP];
    uint32_t picks[DICTIONARY_STEP], found[DICTIONARY_STEP], count = 0;
    size_t size = MIN(2 * BUFFER_COUNT(&dictionary->slots, Slot), (size_t)MOST_SMALL);
    buffer_append_repeated(&dictionary->small, 0, (size + 1) * sizeof(uint32_t) - dictionary->small.size);
    if (dictionary->small.failed)
        return false;
    uint32_t *small = BUFFER_ITEMS(&dictionary->small, uint32_t);
    for (uint32_t i = 0; i < values.count; i++) {
        codes[i] = small[MIN((uint64_t)values.words[i], size)] - 1;
        picks[count] = i;
        count += codes[i] == UINT32_MAX;
    }
    for (uint32_t i = 0; i < count; i++)
        others[i] = values.words[picks[i]];
    if (count && !encode(8, dictionary, (Plains){count, .words = others}, 0, found, NULL))
        return false;
    for (uint32_t i = 0; i < count; i++)
        small[MIN((uint64_t)others[i], size)] = (codes[picks[i]] = found[i]) + 1;
    small[size] = 0;
    return true;
}

ALWAYS_INLINE bool encode_either_body(ChunkDictionary *dictionary, const Plains *values, uint32_t page, uint32_t *codes,
                                      Extremes *extremes) {
    if (!plain_word_size(dictionary->physical))
        return encode(0, dictionary, *values, page, codes, extremes);
    extremes_note_all(extremes, dictionary->physical, values, NULL, 0);
    return encode_words(dictionary, *values, codes);
}
CPU_CLONES(bool, encode_either,
           (ChunkDictionary * dictionary, const Plains *values, uint32_t page, uint32_t *codes, Extremes *extremes),
           (dictionary, values, page, codes, extremes))

bool chunk_dictionary_encode(ChunkDictionary *dictionary, const Plains *values, uint32_t page, uint32_t *codes,
                             Extremes *extremes) {
    return make_room(dictionary, values->count) && encode_either(dictionary, values, page, codes, extremes);
}

void chunk_dictionary_append(ChunkDictionary *dictionary, const uint32_t *codes, size_t count, Buffer *out) {
    uint32_t *places = BUFFER_ITEMS(&dictionary->slots, uint32_t);
    uint8_t *entries = dictionary->entries.data;
    size_t word_size = plain_word_size(dictionary->physical);
    for (size_t code = 0, place = sizeof(Entry); code < dictionary->count; code++, place = place_after(entries, place))
        places[code] = (uint32_t)place;
    for (size_t i = 0; i < count; i++) {
        const Entry *entry = entry_at(entries, places[codes ? codes[i] : i]);
        plain_append(out, dictionary->physical, (Slice){entry->bytes, word_size ? word_size : entry->size});
    }
}

static void zero(Buffer *buffer) {
    if (buffer->size)
        memset(buffer->data, 0, buffer->size);
}

void chunk_dictionary_clear(ChunkDictionary *dictionary) {
    zero(&dictionary->slots);
    zero(&dictionary->small);
    dictionary->largest = MAX(dictionary->largest, dictionary->entries.size);
    dictionary->entries.size = dictionary->count = 0;
}

void chunk_dictionary_free(ChunkDictionary *dictionary) {
    buffer_free(&dictionary->slots);
    buffer_free(&dictionary->entries);
    buffer_free(&dictionary->small);
    dictionary->largest = 0;
    dictionary->count = 0;
}
