/* What formats of keys and values share: predicting the next key, and gathering values into columns. */
#ifndef SPLITLINES_KEYED_H
#define SPLITLINES_KEYED_H

#include "splitlines/parser.h"

/* What a value is. */
typedef enum { CELL_ABSENT, CELL_NULL, CELL_UNTYPED, CELL_STRING, CELL_JSON, CELL_TRUE, CELL_FALSE } CellKind;

enum { KEY_LEAD_MAX = 48 };

typedef struct Key Key;

/* Records of one log nearly always spell their keys in the same order, so the bytes that lead to each are known. */
typedef struct {
    Key *key; /* NULL: no guess */
    size_t size;
    uint64_t masks[2]; /* of the first sixteen bytes */
    uint8_t bytes[KEY_LEAD_MAX + 8];
} KeyGuess;

struct Key {
    KeyGuess next;
    uint32_t column; /* NO_COLUMN if nothing will ever want it */
    uint64_t batch;  /* that the arrays are for */
    Span *spans;
    uint8_t *cells;
};

typedef struct {
    Key first;   /* stands before each record's first key */
    Key ignored; /* for keys past those that are worth remembering */
    Names names;
    Buffer keys, touched; /* Key * */
    Arena arena;
    Buffer bitmap;          /* for a format that marks more bytes than the parser can */
    uint64_t marked_text;   /* the number of the text that it is for */
    const uint8_t *checked; /* the record that is known to be sound */
    uint64_t batch;
    Span *unwanted;
    Parser *parser;
    bool failed;
    Error *error;
} Keyed;

/* For a format's `split`. NULL on failure. */
Keyed *keyed_begin(Parser *parser, Error *error);
bool keyed_end(Keyed *keyed);

/* NULL if it is new to this thread. */
Key *keyed_find(const Keyed *keyed, Slice name);
/* For a key of a record that is known to be sound. A failure is kept for keyed_end. */
Key *keyed_add(Keyed *keyed, Slice name);
void keyed_open_column(Keyed *keyed, Key *key);

/* The guess's key if the bytes at `at` lead to it. */
static inline Key *keyed_guess(const Key *previous, const uint8_t *at, const uint8_t *end) {
    const KeyGuess *guess = &previous->next;
    size_t size = guess->size;
    bool fits = size < (size_t)(end - at) &&
                (LIKELY(size <= 16) ? !((load64(at) ^ load64(guess->bytes)) & guess->masks[0]) &&
                                          !((load64(at + 8) ^ load64(guess->bytes + 8)) & guess->masks[1])
                                    : equal_padded(at, guess->bytes, size));
    return fits ? guess->key : NULL;
}

void keyed_learn(Keyed *keyed, Key *previous, Slice lead, Key *key);

static inline void keyed_put(Keyed *keyed, Key *key, uint32_t row, Span span, CellKind cell) {
    if (UNLIKELY(key->batch != keyed->batch))
        keyed_open_column(keyed, key);
    key->spans[row] = span;
    key->cells[row] = (uint8_t)cell;
}

/* A format's `start`: the schema is open, and begins with the keys of the first record. */
bool keyed_start(Input *input, Error *error);

#endif
