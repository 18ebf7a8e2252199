/* Taking pieces off the front of text. */
#ifndef BASE_TAKE_H
#define BASE_TAKE_H

#include "base/bytes.h"

/* Takes the text before the next `stop`, and that byte too. */
static inline Slice take_until(Slice *text, uint8_t stop) {
    const uint8_t *found = memchr(text->data, stop, text->size);
    Slice taken = {text->data, found ? (size_t)(found - text->data) : text->size};
    *text = slice_from(*text, taken.size + (found != NULL));
    return taken;
}

static inline bool take_byte(Slice *text, uint8_t byte) {
    bool found = text->size && text->data[0] == byte;
    if (found)
        *text = slice_from(*text, 1);
    return found;
}

static inline bool take_prefix(Slice *text, const char *prefix) {
    bool found = slice_starts_with(*text, slice_of(prefix));
    if (found)
        *text = slice_from(*text, strlen(prefix));
    return found;
}

/* Too few digits fail the cursor. */
static inline int64_t take_number(Cursor *text, size_t fewest, size_t most) {
    int64_t value = 0;
    size_t count = 0;
    for (; count < most && text->at < text->end && is_digit(*text->at); count++)
        value = value * 10 + (*text->at++ - '0');
    if (count < fewest)
        cursor_fail(text);
    return value;
}

#endif
