/* UTF-8, and making any bytes safe to show on a terminal. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/arena.h"
#include "base/buffer.h"

/* The length of the character that starts non-empty `text`, or 0 and its first byte if it is not valid UTF-8. */
size_t text_decode(Slice text, uint32_t *character);

/* The same, but a byte that is not UTF-8 counts as a character. */
static inline size_t text_character_size(Slice text) {
    uint32_t character;
    size_t size = text.data[0] < 0x80 ? 1 : text_decode(text, &character);
    return size ? size : 1;
}

/* How many bytes at the start of padded text are ASCII. */
static inline size_t text_ascii_size(Slice text) {
    const uint64_t high = UINT64_MAX / 255 * 0x80;
    const uint8_t *at = text.data, *end = at + text.size;
    while (end - at >= 32 && !((load64(at) | load64(at + 8) | load64(at + 16) | load64(at + 24)) & high))
        at += 32;
    for (; at < end; at += 8)
        if (load64(at) & high)
            return MIN((size_t)(at - text.data) + (size_t)__builtin_ctzll(load64(at) & high) / 8, text.size);
    return text.size;
}

static inline uint8_t *text_put_hex(uint8_t *to, uint8_t byte) {
    to[0] = (uint8_t) "0123456789abcdef"[byte >> 4];
    to[1] = (uint8_t) "0123456789abcdef"[byte & 15];
    return to + 2;
}

/* Undoes a URL's percent escapes, leaves a percent sign that starts none, and returns the end. */
uint8_t *text_percent_decode(uint8_t *to, Slice text, bool plus_is_space);

/* Writes one to four bytes, and returns their end. */
uint8_t *text_put_character(uint8_t *to, uint32_t character);

/* These use the C library's Unicode tables, whatever the user's locale. */

/* Replaces `text` by a copy from the arena. False if memory ran out. */
bool text_in_case(Slice *text, bool upper, Arena *arena);
size_t text_character_width(uint32_t character);

/* Appends `text` with control characters, direction overrides and invalid bytes as backslash escapes. */
void text_append_visible(Buffer *out, Slice text);

/* The start of a value, for a message. */
typedef struct {
    char text[128];
} Excerpt;

Excerpt text_excerpt(Slice text);

#endif
