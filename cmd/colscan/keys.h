/* Gives each distinct value a number, counting from 0. Equal values get the same one whatever their layout. */
#ifndef COLSCAN_KEYS_H
#define COLSCAN_KEYS_H

#include "tuple/vector.h"

#define KEY_UNKNOWN UINT32_MAX

typedef struct KeySlot KeySlot;

/* Zero-initialise it, and set `direct_limit`. */
typedef struct {
    size_t direct_limit; /* integers from 0 up to this index an array, and skip the hashing */
    uint32_t count;
    Buffer entries, texts, direct, scratch;
    KeySlot *slots;
    size_t capacity, used;
    uint64_t dictionary; /* whose entries `by_code` remembers */
    Buffer by_code;
    uint32_t text_kinds; /* a bit for each that was seen */
    bool is_frozen;      /* a view */
    bool failed;         /* memory ran out, and the numbers since are 0 */
} Keys;

/* Sets numbers[row] for the selected rows. */
void keys_number_vector(Keys *keys, const Vector *vector, Selection rows, uint32_t *numbers, Arena *scratch);
/* Replaces second[row] by the number of the pair. */
void keys_number_pairs(Keys *keys, const uint32_t *first, uint32_t *second, Selection rows, Arena *scratch);
/* Text must be padded. */
uint32_t keys_number_value(Keys *keys, const Value *value);
uint32_t keys_number_pair(Keys *keys, uint32_t first, uint32_t second);

/* Adds the other's keys, sets the number here of each, and empties it. Both have the same `direct_limit`. */
bool keys_merge(Keys *keys, Keys *other, uint32_t *numbers, unsigned threads, Error *error);
/* Renumbers both halves of each pair. The keys are then fit only to be merged into others. */
void keys_translate_pairs(Keys *keys, const uint32_t *firsts, const uint32_t *seconds);

/* Numbers lose their trailing zeros and their width. The text lasts until the next addition. */
Value keys_value(const Keys *keys, uint32_t number);
void keys_pair(const Keys *keys, uint32_t number, uint32_t *first, uint32_t *second);

/* A view lets one of several threads look up values, and gives new ones KEY_UNKNOWN. All text must be of one kind. */
bool keys_prepare_views(Keys *keys);
Keys keys_view(const Keys *keys);
void keys_free_view(Keys *view);

size_t keys_memory(const Keys *keys);
/* Leaves it empty, and fit for use. */
void keys_free(Keys *keys);

#endif
