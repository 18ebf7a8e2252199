/* Each step works in stages whose branches do not wait for memory, so that many cache misses overlap. */
#include "parquet/chunk_dictionary.h"

#include "base/cpu.h"
#include "base/hash.h"

enum { FIRST_SLOTS = 16, ALWAYS_SMALL = 1024, MOST_SMALL = 64 * 1024 };

typedef struct {
    uint32_t hash;
    uint32_t place; /* where a text's `bytes` start, or a word's code plus one; never 0 */
} Slot;

/* The entries are these, each padded to four bytes, or else bare words. */
typedef struct {
    uint32_t code, page, size;
    uint8_t bytes[];
} Text;

static inline Text *text_at(uint8_t *entries, size_t place) { return (Text *)(entries + place - sizeof(Text)); }

static inline size_t slot_mask(const ChunkDictionary *dictionary) { return BUFFER_COUNT(&dictionary->slots, Slot) - 1; }

/* For `more` entries of `size` bytes in all. */
static bool make_room(ChunkDictionary *dictionary, size_t more, size_t size) {
    size_t needed = 2 * (size_t)dictionary->hashed + more + 1, count = FIRST_SLOTS;
    if (!buffer_reserve(&dictionary->entries, size))
        return false;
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

ALWAYS_INLINE bool is_text_at(uint8_t *entries, uint32_t place, Slice text) {
    bool has_bytes = equal_blocks(entries + place, text.data, text.size);
    return has_bytes & (text_at(entries, place)->size == text.size);
}

/* Returns its place. */
ALWAYS_INLINE uint32_t find_or_add_text(ChunkDictionary *dictionary, uint32_t hash, Slice text) {
    Slot *slots = BUFFER_ITEMS(&dictionary->slots, Slot);
    size_t at = hash & slot_mask(dictionary);
    Buffer *entries = &dictionary->entries;
    for (; slots[at].place; at = (at + 1) & slot_mask(dictionary))
        if (slots[at].hash == hash && is_text_at(entries->data, slots[at].place, text))
            return slots[at].place;
    uint32_t place = (uint32_t)(entries->size + sizeof(Text));
    slots[at] = (Slot){hash, place};
    *text_at(entries->data, place) = (Text){dictionary->count++, UINT32_MAX, (uint32_t)text.size};
    copy_padded(entries->data + place, text.data, text.size);
    entries->size = place + round_up(text.size, 4);
    dictionary->hashed++;
    return place;
}

/* Nearly every known text is in one of two slots. For any other, the first entry is as good a guess as any. */
ALWAYS_INLINE uint32_t guess_place(const Slot *slots, size_t mask, uint32_t hash) {
    Slot first = slots[hash & mask], second = slots[(hash + 1) & mask];
    uint32_t place = (first.place & -(uint32_t)(first.hash == hash)) |
                     (second.place & -(uint32_t)((second.hash == hash) & (first.hash != hash)));
    return MAX(place, (uint32_t)sizeof(Text));
}

ALWAYS_INLINE bool encode_texts_body(ChunkDictionary *dictionary, const Plains texts, uint32_t page, uint32_t *codes,
                                     Extremes *extremes) {
    uint32_t hashes[DICTIONARY_STEP], places[DICTIONARY_STEP], picks[DICTIONARY_STEP], count = 0;
    size_t size = texts.count * (sizeof(Text) + 4);
    for (size_t i = 0; i < texts.count; i++)
        size += texts.spans[i].size;
    /* This room also lets a text be compared with a shorter entry. */
    if (!make_room(dictionary, texts.count, size))
        return false;
    const Slot *slots = BUFFER_ITEMS(&dictionary->slots, Slot);
    uint8_t *entries = dictionary->entries.data;
    size_t mask = slot_mask(dictionary);
    for (size_t i = 0; i < texts.count; i++) {
        hashes[i] = (uint32_t)(hash_padded(plains_get(&texts, 0, i)) >> 32);
        __builtin_prefetch(slots + (hashes[i] & mask));
    }
    if (!dictionary->count && texts.count)
        find_or_add_text(dictionary, hashes[0], plains_get(&texts, 0, 0));
    for (size_t i = 0; i < texts.count; i++) {
        places[i] = guess_place(slots, mask, hashes[i]);
        __builtin_prefetch(text_at(entries, places[i]));
        __builtin_prefetch(entries + places[i] + round_up(texts.spans[i].size, 32) - 1);
    }
    for (uint32_t i = 0; i < texts.count; i++) {
        picks[count] = i;
        count += is_text_at(entries, places[i], plains_get(&texts, 0, i)) ? 0 : 1;
    }
    for (uint32_t i = 0; i < count; i++)
        places[picks[i]] = find_or_add_text(dictionary, hashes[picks[i]], plains_get(&texts, 0, picks[i]));
    /* A text is held against the extremes once for a page, however often it is used. */
    count = 0;
    for (uint32_t i = 0; i < texts.count; i++) {
        Text *text = text_at(entries, places[i]);
        codes[i] = text->code;
        picks[count] = i;
        count += text->page != page;
        text->page = page;
    }
    extremes_note_all(extremes, dictionary->physical, &texts, picks, count);
    return true;
}
CPU_CLONES(bool, encode_texts,
           (ChunkDictionary * dictionary, const Plains texts, uint32_t page, uint32_t *codes, Extremes *extremes),
           (dictionary, texts, page, codes, extremes))

/* Returns its code. A word that is small now may have been hashed while the table of those was shorter. */
static inline uint32_t find_or_add_word(ChunkDictionary *dictionary, uint32_t hash, uint64_t word) {
    Slot *slots = BUFFER_ITEMS(&dictionary->slots, Slot);
    uint64_t *words = BUFFER_ITEMS(&dictionary->entries, uint64_t);
    uint32_t *small =
        word < BUFFER_COUNT(&dictionary->small, uint32_t) ? BUFFER_ITEMS(&dictionary->small, uint32_t) + word : NULL;
    size_t at = hash & slot_mask(dictionary);
    while (slots[at].place && (slots[at].hash != hash || words[slots[at].place - 1] != word))
        at = (at + 1) & slot_mask(dictionary);
    uint32_t place = small && *small ? *small : slots[at].place;
    if (!place) {
        words[dictionary->count] = word;
        dictionary->entries.size += sizeof word;
        place = ++dictionary->count;
        slots[at] = (Slot){hash, small ? 0 : place};
        dictionary->hashed += !small;
    }
    if (small)
        *small = place;
    return place - 1;
}

/* Counts, sizes and statuses mostly are small, and then one look in a dense table finds them. */
static bool encode_words(ChunkDictionary *dictionary, const Plains *values, uint32_t *codes) {
    const uint64_t *words = (const uint64_t *)values->words;
    uint32_t hashes[DICTIONARY_STEP], picks[DICTIONARY_STEP], count = 0;
    const uint32_t *small = BUFFER_ITEMS(&dictionary->small, uint32_t);
    size_t size = BUFFER_COUNT(&dictionary->small, uint32_t);
    for (uint32_t i = 0; i < values->count; i++) {
        codes[i] = words[i] < size ? small[words[i]] - 1 : UINT32_MAX;
        picks[count] = i;
        count += codes[i] == UINT32_MAX;
    }
    if (!count)
        return true;
    if (!make_room(dictionary, count, count * sizeof *words))
        return false;
    size_t most = MIN(ALWAYS_SMALL + 8 * (size_t)dictionary->count, (size_t)MOST_SMALL);
    for (uint32_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)(hash_word(words[picks[i]]) >> 32);
        __builtin_prefetch(BUFFER_ITEMS(&dictionary->slots, Slot) + (hashes[i] & slot_mask(dictionary)));
        size = words[picks[i]] < most ? MAX(size, words[picks[i]] + 1) : size;
    }
    buffer_fill_to(&dictionary->small, 0, size * sizeof *small);
    for (uint32_t i = 0; i < count; i++)
        codes[picks[i]] = find_or_add_word(dictionary, hashes[i], words[picks[i]]);
    return !dictionary->small.failed;
}

bool chunk_dictionary_encode(ChunkDictionary *dictionary, const Plains *values, uint32_t page, uint32_t *codes,
                             Extremes *extremes) {
    if (!plain_word_size(dictionary->physical))
        return encode_texts(dictionary, *values, page, codes, extremes);
    extremes_note_all(extremes, dictionary->physical, values, NULL, 0);
    return encode_words(dictionary, values, codes);
}

void chunk_dictionary_append(ChunkDictionary *dictionary, const uint32_t *codes, size_t count, Buffer *out) {
    uint32_t *places = BUFFER_ITEMS(&dictionary->slots, uint32_t);
    uint8_t *entries = dictionary->entries.data;
    size_t word_size = plain_word_size(dictionary->physical);
    for (size_t code = 0, place = sizeof(Text); !word_size && code < dictionary->count; code++) {
        places[code] = (uint32_t)place;
        place += round_up(text_at(entries, place)->size, 4) + sizeof(Text);
    }
    for (size_t i = 0; i < count; i++) {
        size_t code = codes ? codes[i] : i;
        plain_append(out, dictionary->physical,
                     word_size ? (Slice){entries + 8 * code, word_size}
                               : (Slice){entries + places[code], text_at(entries, places[code])->size});
    }
}

void chunk_dictionary_clear(ChunkDictionary *dictionary) {
    if (dictionary->slots.size)
        memset(dictionary->slots.data, 0, dictionary->slots.size);
    buffer_free(&dictionary->small);
    dictionary->largest = MAX(dictionary->largest, dictionary->entries.size);
    dictionary->entries.size = dictionary->count = dictionary->hashed = 0;
}

void chunk_dictionary_free(ChunkDictionary *dictionary) {
    buffer_free(&dictionary->slots);
    buffer_free(&dictionary->entries);
    buffer_free(&dictionary->small);
    *dictionary = (ChunkDictionary){.physical = dictionary->physical};
}
