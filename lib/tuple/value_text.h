/* Single values as text. */
#ifndef TUPLE_VALUE_TEXT_H
#define TUPLE_VALUE_TEXT_H

#include "tuple/value.h"

enum { VALUE_TEXT_MAX = 96 };

typedef struct {
    const Zone *zone;  /* of timestamps */
    bool invalid_text; /* set when text that is not UTF-8 had to be escaped */
    /* The last date written, since rows in time order share it. */
    int64_t day;
    uint8_t day_text[32];
    size_t day_size;
} TextContext;

/* For a value without text of its own. Needs VALUE_TEXT_MAX bytes of room, and returns the end. */
uint8_t *value_put(uint8_t *to, const Value *value, TextContext *context);

/* Text as it is, nested values as JSON, and null as nothing. */
void value_append_text(Buffer *out, const Value *value, TextContext *context);
void value_append_json(Buffer *out, const Value *value, TextContext *context);
/* As PigStorage writes it. */
void value_append_pig(Buffer *out, const Value *value, TextContext *context);

/* The inside of a JSON string. Returns false if a byte was not UTF-8, and became the text \xNN. */
bool json_append_escaped(Buffer *out, Slice text);

#endif
