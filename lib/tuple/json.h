/* Reading JSON text where it lies. Nothing is built: values are found when they are asked for. */
#ifndef TUPLE_JSON_H
#define TUPLE_JSON_H

#include "tuple/value.h"

enum { JSON_MAX_DEPTH = 1024 };

static inline const uint8_t *json_skip_blanks(const uint8_t *at, const uint8_t *end) {
    while (at < end && *at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

/* Each returns the end of what starts at `at` in padded text, or NULL if that is not valid or too deep. */
const uint8_t *json_skip_value(const uint8_t *at, const uint8_t *end);
const uint8_t *json_skip_string(const uint8_t *at, const uint8_t *end);
const uint8_t *json_skip_number(const uint8_t *at, const uint8_t *end);

/* The value without the blanks around it. Empty if the text is not exactly one valid value. */
static inline Slice json_only_value(Slice text) {
    const uint8_t *end = text.data + text.size, *start = json_skip_blanks(text.data, end);
    const uint8_t *stop = json_skip_value(start, end);
    return slice_between(start, stop && json_skip_blanks(stop, end) == end ? stop : start);
}

static inline bool json_is_number(Slice text) {
    return json_skip_number(text.data, text.data + text.size) == text.data + text.size;
}

/* Decodes the inside of a valid string, which never makes it longer. Returns the end. */
uint8_t *json_unescape(uint8_t *to, Slice inside);

/* What one valid value's text means. A number is untyped, and an object or array stays text. False: out of memory. */
bool json_to_value(Slice text, Value *value, Arena *arena);

/* Walks an object or an array. */
typedef struct {
    const uint8_t *at, *end;
    bool is_object;
} JsonItems;

JsonItems json_items(Slice text);
/* Gives the texts of the next key, in an object, and value. False at the end. Nested values are not checked. */
bool json_next(JsonItems *items, Slice *key, Slice *value);

/* Where the quotes, backslashes and braces are in a region that holds many texts. Set `region`, and zero the rest. */
typedef struct {
    Slice region;
    uint64_t *bitmaps[4]; /* made when a search first needs them */
} JsonMarks;

typedef struct {
    Slice name;        /* padded */
    bool ignores_case; /* if no key matches exactly */
    bool checks;       /* the text may not be valid */
    JsonMarks *marks;  /* NULL, or for a region around the text */
    Slice found;       /* the value's text, or empty; of two equal keys the last wins, as in most JSON readers */
    bool is_valid;     /* if it checks */
} JsonSearch;

/* Finds nothing in a value that is not an object. False: out of memory. */
bool json_find_member(Slice text, JsonSearch *search, Arena *arena);

#endif
