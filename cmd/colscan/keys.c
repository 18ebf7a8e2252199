/*
 * An open-addressed table whose slots hold integers and short texts themselves, so that most lookups touch one
 * cache line. A batch is hashed first and probed afterwards, with the slots prefetched.
 */
#include "colscan/keys.h"

#include "base/hash.h"
#include "base/pool.h"

#include <math.h>
#include <stdlib.h>

/* The low byte of a key's shape. Kinds that fit a word have their own number. */
enum { SHAPE_NULL = KIND_COUNT, SHAPE_TAGGED, SHAPE_LONG_TEXT, SHAPE_SHORT_TEXT /* plus the size */ };
enum { OFFSET_BITS = 36, LOOK_AHEAD = 16, WORD_SCALE = 6, TASK_KEYS = 64 * 1024 };

/* A stored key's word is its offset and size among the texts; its shape then has 24 bits of the hash. */
struct KeySlot {
    uint64_t word;
    uint32_t shape, number;
};

typedef struct {
    uint64_t word;
    uint32_t shape;
    Kind kind; /* of text: a string wins over untyped text that reads the same */
} Entry;

typedef struct {
    uint64_t word, hash;
    uint32_t shape;
    const uint8_t *text; /* if it is stored; the word is then its size */
} Probe;

static bool is_stored(uint32_t shape) { return (uint8_t)shape == SHAPE_TAGGED || (uint8_t)shape == SHAPE_LONG_TEXT; }

static Slice stored_text(const Keys *keys, uint64_t word) {
    return (Slice){keys->texts.data + (word & ((UINT64_C(1) << OFFSET_BITS) - 1)), word >> OFFSET_BITS};
}

ALWAYS_INLINE Probe word_probe(uint64_t word, uint32_t shape) {
    return (Probe){word, hash_word(word) + shape * (UINT64_C(1) << 32), shape, NULL};
}

ALWAYS_INLINE Probe stored_probe(Slice text, uint32_t shape) {
    uint64_t hash = hash_padded(text);
    return (Probe){text.size, hash, shape | (uint32_t)hash << 8, text.data};
}

ALWAYS_INLINE Probe text_probe(Slice text) {
    return text.size <= 8 ? word_probe(load_short(text.data, text.size), SHAPE_SHORT_TEXT + (uint32_t)text.size)
                          : stored_probe(text, SHAPE_LONG_TEXT);
}

ALWAYS_INLINE size_t home(const Keys *keys, uint64_t hash) { return hash >> 32 & (keys->capacity - 1); }

static bool is_direct(const Keys *keys, uint64_t word, uint32_t shape) {
    return shape == KIND_LONG && word < keys->direct_limit;
}

ALWAYS_INLINE Probe entry_probe(const Keys *keys, Entry entry) {
    return is_stored(entry.shape) ? stored_probe(stored_text(keys, entry.word), (uint8_t)entry.shape)
                                  : word_probe(entry.word, entry.shape);
}

/* In steps, so that the slots are fetched while others are worked on. */
static void place_entries(Keys *keys, uint32_t first, uint32_t count) {
    const Entry *entries = BUFFER_ITEMS(&keys->entries, Entry) + first;
    size_t homes[LOOK_AHEAD];
    for (uint32_t i = 0; i < count; i++) {
        Entry entry = entries[i];
        homes[i] = is_direct(keys, entry.word, entry.shape) ? 0 : home(keys, entry_probe(keys, entry).hash);
        __builtin_prefetch(&keys->slots[homes[i]], 1);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (is_direct(keys, entries[i].word, entries[i].shape))
            continue;
        size_t at = homes[i];
        while (keys->slots[at].shape)
            at = (at + 1) & (keys->capacity - 1);
        keys->slots[at] = (KeySlot){entries[i].word, entries[i].shape, first + i};
    }
}

static bool is_crowded(size_t used, size_t capacity) { return used * 8 >= capacity * 5; }

/* The next lookup builds them afresh. */
static void drop_slots(Keys *keys) {
    free(keys->slots);
    keys->slots = NULL;
    keys->capacity = 0;
}

static void grow(Keys *keys, size_t used) {
    size_t capacity = 256;
    while (is_crowded(used, capacity))
        capacity *= 2;
    free(keys->slots);
    keys->slots = malloc(buffer_fit_huge_pages(capacity * sizeof *keys->slots));
    keys->capacity = keys->slots ? capacity : 0;
    keys->failed |= !keys->slots;
    buffer_prefer_huge_pages(keys->slots, keys->capacity * sizeof *keys->slots);
    /* With calloc each page would be read before it is written, and so fault twice and interrupt the other threads. */
    if (keys->slots)
        memset(keys->slots, 0, capacity * sizeof *keys->slots);
    for (size_t first = 0; keys->slots && first < keys->count; first += LOOK_AHEAD)
        place_entries(keys, (uint32_t)first, (uint32_t)MIN(keys->count - first, (size_t)LOOK_AHEAD));
}

static uint32_t add_entry(Keys *keys, Entry entry) {
    buffer_append(&keys->entries, &entry, sizeof entry);
    keys->failed |= keys->entries.failed || keys->count == UINT32_MAX - 1;
    return keys->failed ? 0 : keys->count++;
}

/* Returns the key's word. */
static uint64_t store_text(Keys *keys, Slice text) {
    uint64_t word = keys->texts.size | (uint64_t)text.size << OFFSET_BITS;
    buffer_append_slice(&keys->texts, text);
    keys->failed |= keys->texts.failed || keys->texts.size >> OFFSET_BITS || text.size >> (64 - OFFSET_BITS);
    return word;
}

static uint32_t insert(Keys *keys, KeySlot *slot, const Probe *probe, Kind kind) {
    uint64_t word = probe->text ? store_text(keys, (Slice){probe->text, probe->word}) : probe->word;
    uint32_t number = add_entry(keys, (Entry){word, probe->shape, kind});
    if (keys->failed)
        return 0;
    *slot = (KeySlot){word, probe->shape, number};
    keys->used++;
    return number;
}

/* Makes room for `more` keys, so that the slots stay where they were prefetched. */
static bool reserve(Keys *keys, size_t more) {
    if (!keys->failed && !keys->is_frozen && is_crowded(keys->used + more, keys->capacity))
        grow(keys, keys->used + more);
    return !keys->failed;
}

ALWAYS_INLINE bool same_text(Slice stored, const uint8_t *text, size_t size) {
    return stored.size == size && equal_padded(stored.data, text, size);
}

ALWAYS_INLINE uint32_t find(Keys *keys, const Probe *probe, Kind kind) {
    for (size_t at = home(keys, probe->hash);; at = (at + 1) & (keys->capacity - 1)) {
        KeySlot *slot = &keys->slots[at];
        if (slot->shape == probe->shape &&
            (probe->text ? same_text(stored_text(keys, slot->word), probe->text, probe->word)
                         : slot->word == probe->word))
            return slot->number;
        if (!slot->shape)
            return keys->is_frozen ? KEY_UNKNOWN : insert(keys, slot, probe, kind);
    }
}

static uint32_t add_direct(Keys *keys, uint64_t word) {
    Buffer *direct = &keys->direct;
    keys->failed |= !buffer_fill_to(direct, 0, (word + 1) * sizeof(uint32_t));
    uint32_t number = add_entry(keys, (Entry){word, KIND_LONG, KIND_LONG});
    if (!keys->failed)
        BUFFER_ITEMS(direct, uint32_t)[word] = number + 1;
    return number;
}

ALWAYS_INLINE uint32_t find_direct(Keys *keys, uint64_t word) {
    uint32_t known = word < BUFFER_COUNT(&keys->direct, uint32_t) ? BUFFER_ITEMS(&keys->direct, uint32_t)[word] : 0;
    return LIKELY(known) || keys->is_frozen ? known - 1 : add_direct(keys, word);
}

static uint32_t number_word(Keys *keys, uint64_t word, uint32_t shape) {
    if (is_direct(keys, word, shape))
        return find_direct(keys, word);
    Probe probe = word_probe(word, shape);
    return reserve(keys, 1) ? find(keys, &probe, KIND_NULL) : 0;
}

/* Whether some text may so far be known only by a kind that `kind` wins over. */
static bool note_text_kind(Keys *keys, Kind kind) {
    keys->text_kinds |= 1U << kind;
    return keys->text_kinds % (1U << kind) && !keys->failed;
}

static void raise_kind(Keys *keys, uint32_t number, Kind kind) {
    Entry *entry = &BUFFER_ITEMS(&keys->entries, Entry)[number];
    entry->kind = MAX(entry->kind, kind);
}

static unsigned word_scale(Kind kind) { return kind_has_scale(kind) ? WORD_SCALE : 0; }

/* For any counted value that is not wide. Its canonical form gives the same, and may fit where it does not. */
ALWAYS_INLINE bool counted_probe(Kind kind, Int128 integer, unsigned scale, Probe *probe) {
    int64_t word = (int64_t)integer;
    if (scale > WORD_SCALE || word != integer)
        return false;
    if (kind_is_exact(kind) && (!scale || word % number_powers[scale] == 0)) {
        *probe = word_probe((uint64_t)(word / number_powers[scale]), KIND_LONG);
        return true;
    }
    if (__builtin_mul_overflow(word, number_powers[word_scale(kind) - scale], &word))
        return false;
    *probe = word_probe((uint64_t)word, kind);
    return true;
}

ALWAYS_INLINE Probe real_probe(double real) {
    if (fabs(real) < 0x1p53 && real == (double)(int64_t)real)
        return word_probe((uint64_t)(int64_t)real, KIND_LONG);
    return word_probe(load64(isnan(real) ? &(double){NAN} : &real), KIND_DOUBLE);
}

uint32_t keys_number_value(Keys *keys, const Value *given) {
    if (!reserve(keys, 1))
        return 0;
    if (kind_is_text(given->kind)) {
        Probe probe = text_probe(given->text);
        uint32_t number = find(keys, &probe, given->kind);
        if (note_text_kind(keys, given->kind))
            raise_kind(keys, number, given->kind);
        return number;
    }
    Value value = value_canonical(*given);
    Probe probe = value.kind == KIND_DOUBLE ? real_probe(value.real) : word_probe(0, SHAPE_NULL);
    if (value.kind == KIND_NULL || value.kind == KIND_DOUBLE ||
        (!value_has_text(&value) && counted_probe(value.kind, value.integer, value.scale, &probe)))
        return number_word(keys, probe.word, probe.shape);
    keys->scratch.size = 0;
    value_encode(&keys->scratch, &value);
    keys->failed |= keys->scratch.failed;
    probe = stored_probe(buffer_slice(&keys->scratch), SHAPE_TAGGED);
    return find(keys, &probe, KIND_NULL);
}

Value keys_value(const Keys *keys, uint32_t number) {
    const Entry *entry = &BUFFER_ITEMS(&keys->entries, Entry)[number];
    uint8_t shape = (uint8_t)entry->shape;
    if (shape >= SHAPE_LONG_TEXT)
        return value_text(entry->kind, shape == SHAPE_LONG_TEXT
                                           ? stored_text(keys, entry->word)
                                           : (Slice){(const uint8_t *)&entry->word, (size_t)shape - SHAPE_SHORT_TEXT});
    if (shape == SHAPE_TAGGED) {
        Cursor cursor = cursor_over(stored_text(keys, entry->word));
        return value_decode(&cursor);
    }
    Value value =
        value_counted(shape == SHAPE_NULL ? KIND_NULL : (Kind)shape, (int64_t)entry->word, word_scale((Kind)shape));
    return kind_has_scale(value.kind) ? value_canonical(value) : value;
}

static void number_probes(Keys *keys, const Probe *probes, Kind kind, Selection rows, uint32_t *numbers) {
    for (uint32_t i = 0; i < rows.count; i++) {
        if (i + LOOK_AHEAD < rows.count)
            __builtin_prefetch(&keys->slots[home(keys, probes[i + LOOK_AHEAD].hash)]);
        if (i + LOOK_AHEAD / 2 < rows.count && probes[i + LOOK_AHEAD / 2].text)
            __builtin_prefetch(stored_text(keys, keys->slots[home(keys, probes[i + LOOK_AHEAD / 2].hash)].word).data);
        numbers[rows.rows[i]] = find(keys, &probes[i], kind);
    }
}

static void number_integers(Keys *keys, const int64_t *integers, Selection rows, uint32_t *numbers, Arena *scratch) {
    Probe *probes = ARENA_ARRAY(scratch, Probe, rows.count);
    uint32_t *hashed = ARENA_ARRAY(scratch, uint32_t, rows.count), count = 0;
    keys->failed |= !probes || !hashed;
    if (!probes || !hashed)
        return;
    /* First the usual case, in a loop short enough for many cache misses to overlap. */
    const uint32_t *direct = BUFFER_ITEMS(&keys->direct, uint32_t);
    uint32_t unknown = 0;
    for (size_t i = 0, size = BUFFER_COUNT(&keys->direct, uint32_t); i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        uint64_t word = (uint64_t)integers[row];
        numbers[row] = LIKELY(word < size) ? direct[word] - 1 : UINT32_MAX;
    }
    for (uint32_t i = 0; i < rows.count; i++) {
        hashed[unknown] = rows.rows[i];
        unknown += numbers[rows.rows[i]] == UINT32_MAX;
    }
    for (uint32_t i = 0; i < unknown; i++) {
        uint32_t row = hashed[i];
        uint64_t word = (uint64_t)integers[row];
        if (word < keys->direct_limit) {
            numbers[row] = find_direct(keys, word);
        } else {
            probes[count] = word_probe(word, KIND_LONG);
            hashed[count++] = row;
        }
    }
    if (count && reserve(keys, count))
        number_probes(keys, probes, KIND_NULL, (Selection){hashed, count}, numbers);
}

/* Decimals, doubles and times. */
static void number_scalars(Keys *keys, const Vector *vector, Selection rows, uint32_t *numbers, Arena *scratch) {
    Probe *probes = ARENA_ARRAY(scratch, Probe, rows.count);
    uint32_t *hashed = ARENA_ARRAY(scratch, uint32_t, rows.count), count = 0;
    keys->failed |= !probes || !hashed;
    for (uint32_t i = 0; probes && hashed && i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        if (vector->layout == LAYOUT_REAL) {
            probes[count] = real_probe(vector->reals[row]);
        } else if (vector->layout != LAYOUT_INTEGER ||
                   !counted_probe(vector->kind, vector->integers[row], vector->scale, &probes[count])) {
            Value value = vector_get(vector, row);
            numbers[row] = keys_number_value(keys, &value);
            continue;
        }
        if (is_direct(keys, probes[count].word, probes[count].shape))
            numbers[row] = find_direct(keys, probes[count].word);
        else
            hashed[count++] = row;
    }
    if (count && reserve(keys, count))
        number_probes(keys, probes, KIND_NULL, (Selection){hashed, count}, numbers);
}

/* In a log, one time often lasts for many rows. */
static void number_times(Keys *keys, const Vector *vector, Selection rows, uint32_t *numbers, Arena *scratch) {
    uint32_t *changes = ARENA_ARRAY(scratch, uint32_t, rows.count), count = 1;
    keys->failed |= !changes;
    if (!changes)
        return;
    changes[0] = rows.rows[0];
    for (uint32_t i = 1; i < rows.count; i++) {
        changes[count] = rows.rows[i];
        count += vector->integers[rows.rows[i]] != vector->integers[rows.rows[i - 1]];
    }
    number_scalars(keys, vector, (Selection){changes, count}, numbers, scratch);
    for (uint32_t i = 0, change = 0; count < rows.count && i < rows.count; i++) {
        change += i && vector->integers[rows.rows[i]] != vector->integers[rows.rows[i - 1]];
        numbers[rows.rows[i]] = numbers[changes[change]];
    }
}

static void number_texts(Keys *keys, const Vector *vector, Selection rows, uint32_t *numbers, Arena *scratch) {
    Probe *probes = ARENA_ARRAY(scratch, Probe, rows.count);
    keys->failed |= !probes;
    if (!probes || !reserve(keys, rows.count))
        return;
    for (uint32_t i = 0; i < rows.count; i++)
        probes[i] = text_probe(vector_text(vector, rows.rows[i]));
    number_probes(keys, probes, vector->kind, rows, numbers);
    for (uint32_t i = 0, raises = note_text_kind(keys, vector->kind); raises && i < rows.count; i++)
        raise_kind(keys, numbers[rows.rows[i]], vector->kind);
}

/* Each entry of a dictionary is looked up once. */
static void number_codes(Keys *keys, const Vector *vector, Selection rows, uint32_t *numbers, Arena *scratch) {
    if (keys->dictionary != vector->dictionary->identity) {
        keys->dictionary = vector->dictionary->identity;
        keys->by_code.size = 0;
        buffer_append_repeated(&keys->by_code, 0xff, vector->dictionary->count * sizeof(uint32_t));
    }
    uint32_t *fresh = ARENA_ARRAY(scratch, uint32_t, rows.count), *by_code = BUFFER_ITEMS(&keys->by_code, uint32_t),
             count = 0;
    const uint32_t *codes = vector->codes;
    keys->failed |= !fresh || keys->by_code.failed;
    if (!fresh || keys->failed)
        return;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        if (UNLIKELY((numbers[row] = by_code[codes[row]]) == UINT32_MAX))
            fresh[count++] = row;
    }
    Vector flat = *vector;
    flat.nulls = NULL;
    keys->failed |= count && !vector_flatten(&flat, (Selection){fresh, count}, scratch);
    if (count && !keys->failed)
        keys_number_vector(keys, &flat, (Selection){fresh, count}, numbers, scratch);
    for (uint32_t i = 0; i < count; i++)
        by_code[codes[fresh[i]]] = numbers[fresh[i]];
}

void keys_number_vector(Keys *keys, const Vector *vector, Selection rows, uint32_t *numbers, Arena *scratch) {
    Selection present = rows;
    keys->failed |= !vector_drop_nulls(vector, &present, scratch);
    if (present.count < rows.count)
        for (uint32_t i = 0, number = number_word(keys, 0, SHAPE_NULL); i < rows.count; i++)
            numbers[rows.rows[i]] = number;
    if (keys->failed || !present.count)
        return;
    if (vector->layout == LAYOUT_CODES) {
        number_codes(keys, vector, present, numbers, scratch);
    } else if (vector->layout == LAYOUT_TEXT) {
        number_texts(keys, vector, present, numbers, scratch);
    } else if (vector->layout == LAYOUT_INTEGER && kind_is_integer(vector->kind)) {
        number_integers(keys, vector->integers, present, numbers, scratch);
    } else if (vector->layout == LAYOUT_INTEGER && !kind_is_exact(vector->kind)) {
        number_times(keys, vector, present, numbers, scratch);
    } else {
        number_scalars(keys, vector, present, numbers, scratch);
    }
}

void keys_number_pairs(Keys *keys, const uint32_t *first, uint32_t *second, Selection rows, Arena *scratch) {
    int64_t *words = ARENA_ARRAY(scratch, int64_t, selection_extent(rows));
    keys->failed |= !words;
    for (uint32_t i = 0; words && i < rows.count; i++)
        words[rows.rows[i]] = (int64_t)((uint64_t)first[rows.rows[i]] << 32 | second[rows.rows[i]]);
    if (words)
        number_integers(keys, words, rows, second, scratch);
}

uint32_t keys_number_pair(Keys *keys, uint32_t first, uint32_t second) {
    return number_word(keys, (uint64_t)first << 32 | second, KIND_LONG);
}

void keys_pair(const Keys *keys, uint32_t number, uint32_t *first, uint32_t *second) {
    uint64_t word = BUFFER_ITEMS(&keys->entries, Entry)[number].word;
    *first = (uint32_t)(word >> 32);
    *second = (uint32_t)word;
}

void keys_translate_pairs(Keys *keys, const uint32_t *firsts, const uint32_t *seconds) {
    BUFFER_EACH (Entry, entry, &keys->entries)
        entry->word = (uint64_t)firsts[entry->word >> 32] << 32 | seconds[(uint32_t)entry->word];
}

typedef struct {
    Keys *view;
    const Keys *other;
    uint32_t *numbers;
} Merging;

/* No two of the other's keys are equal, so no two threads raise the same kind. */
static bool look_up_some(void *context, size_t task, unsigned worker, Error *error) {
    (void)worker, (void)error;
    const Merging *merging = context;
    Keys *view = merging->view;
    const size_t end = MIN((task + 1) * TASK_KEYS, merging->other->count);
    for (size_t first = task * TASK_KEYS; first < end; first += LOOK_AHEAD) {
        const Entry *entries = BUFFER_ITEMS(&merging->other->entries, Entry) + first;
        const size_t count = MIN(end - first, (size_t)LOOK_AHEAD);
        Probe probes[LOOK_AHEAD];
        for (size_t i = 0; i < count; i++) {
            probes[i] = entry_probe(merging->other, entries[i]);
            if (!is_direct(view, entries[i].word, entries[i].shape))
                __builtin_prefetch(&view->slots[home(view, probes[i].hash)]);
        }
        for (size_t i = 0; i < count; i++) {
            uint32_t number = is_direct(view, entries[i].word, entries[i].shape) ? find_direct(view, entries[i].word)
                                                                                 : find(view, &probes[i], KIND_NULL);
            if (number != KEY_UNKNOWN && view->text_kinds & (view->text_kinds - 1))
                raise_kind(view, number, entries[i].kind);
            merging->numbers[first + i] = number;
        }
    }
    return true;
}

static uint32_t append_entry(Keys *keys, const Keys *other, Entry entry) {
    if (is_direct(keys, entry.word, entry.shape))
        return add_direct(keys, entry.word);
    if (is_stored(entry.shape))
        entry.word = store_text(keys, stored_text(other, entry.word));
    keys->used++;
    return add_entry(keys, entry);
}

/* All threads look the other's keys up. The new ones are then only listed, as the last merge looks up no more. */
bool keys_merge(Keys *keys, Keys *other, uint32_t *numbers, unsigned threads, Error *error) {
    drop_slots(other);
    keys->text_kinds |= other->text_kinds;
    if (!keys_prepare_views(keys))
        return error_memory(error);
    Keys view = keys_view(keys);
    if (!pool_for_each(look_up_some, other->count / TASK_KEYS + 1, &(Merging){&view, other, numbers}, threads, error))
        return false;
    drop_slots(keys);
    for (uint32_t i = 0; i < other->count; i++)
        if (numbers[i] == KEY_UNKNOWN)
            numbers[i] = append_entry(keys, other, BUFFER_ITEMS(&other->entries, Entry)[i]);
    keys_free(other);
    return !keys->failed || error_memory(error);
}

bool keys_prepare_views(Keys *keys) { return reserve(keys, 1); }

Keys keys_view(const Keys *keys) {
    Keys view = *keys;
    view.scratch = view.by_code = (Buffer){0};
    view.dictionary = 0;
    view.is_frozen = true;
    return view;
}

void keys_free_view(Keys *view) {
    buffer_free(&view->scratch);
    buffer_free(&view->by_code);
}

size_t keys_memory(const Keys *keys) {
    /* Slots that are about to double count as doubled. */
    size_t slots = keys->capacity * (keys->used * 2 > keys->capacity ? 2 : 1);
    return keys->entries.size + keys->texts.size + keys->direct.size + slots * sizeof(KeySlot);
}

void keys_free(Keys *keys) {
    buffer_free(&keys->entries);
    buffer_free(&keys->texts);
    buffer_free(&keys->direct);
    buffer_free(&keys->scratch);
    buffer_free(&keys->by_code);
    free(keys->slots);
    *keys = (Keys){.direct_limit = keys->direct_limit};
}
