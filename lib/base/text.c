#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>
#include <wctype.h>

size_t text_decode(Slice text, uint32_t *character) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = text.data[0];
    *character = lead;
    if (lead < 0x80)
        return 1;
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc2 || lead > 0xf4 || size > text.size)
        return 0;
    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text.data[i] & 0x3f);
    }
    bool is_overlong = code < smallest[size], is_surrogate = code >= 0xd800 && code < 0xe000;
    if (is_overlong || is_surrogate || code > 0x10ffff)
        return 0;
    *character = code;
    return size;
}

uint8_t *text_put_character(uint8_t *to, uint32_t character) {
    unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *to++ = (uint8_t)(more ? 0xff80U >> more | character >> 6 * more : character);
    while (more--)
        *to++ = 0x80 | (character >> 6 * more & 0x3f);
    return to;
}

uint8_t *text_percent_decode(uint8_t *to, Slice text, bool plus_is_space) {
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t *at = text.data + i;
        if (*at == '%' && i + 2 < text.size && hex_value(at[1]) >= 0 && hex_value(at[2]) >= 0) {
            *to++ = (uint8_t)(hex_value(at[1]) << 4 | hex_value(at[2]));
            i += 2;
        } else {
            *to++ = plus_is_space && *at == '+' ? ' ' : *at;
        }
    }
    return to;
}

static locale_t unicode;

static void load_unicode(void) { unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0); }

static bool has_unicode(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_unicode);
    return unicode;
}

bool text_in_case(Slice *text, bool upper, Arena *arena) {
    /* A letter of two bytes may have a partner of three. */
    uint8_t *start = arena_allocate(arena, text->size + text->size / 2), *to = start, first = upper ? 'a' : 'A';
    if (!start)
        return false;
    for (size_t at = 0, size; at < text->size; at += size) {
        uint8_t byte = text->data[at];
        uint32_t character;
        size = byte < 0x80 ? 0 : text_decode(slice_from(*text, at), &character);
        if (size && has_unicode()) {
            to = text_put_character(to, (upper ? towupper_l : towlower_l)(character, unicode));
        } else {
            *to++ = byte ^ ((uint8_t)(byte - first) < 26 ? 0x20 : 0);
            size = 1;
        }
    }
    *text = slice_between(start, to);
    return true;
}

size_t text_character_width(uint32_t character) {
    if (character < 0x300 || !has_unicode())
        return 1;
    locale_t previous = uselocale(unicode);
    int width = wcwidth((wchar_t)character);
    uselocale(previous);
    return width < 0 ? 1 : (size_t)width;
}

/* The C1 controls, the line and paragraph separators, and the marks that change the direction of text. */
static bool steers_terminal(uint32_t character) {
    return (character >= 0x80 && character < 0xa0) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_append_visible(Buffer *out, Slice text) {
    while (text.size) {
        uint32_t character;
        size_t size = text_decode(text, &character);
        if (character == '\n')
            buffer_append_string(out, "\\n");
        else if (character == '\r')
            buffer_append_string(out, "\\r");
        else if (character == '\t')
            buffer_append_string(out, "\\t");
        else if (!size || character < ' ' || character == 0x7f)
            buffer_printf(out, "\\x%02x", text.data[0]);
        else if (steers_terminal(character))
            buffer_printf(out, "\\u%04x", character);
        else
            buffer_append(out, text.data, size);
        text = slice_from(text, size ? size : 1);
    }
}

Excerpt text_excerpt(Slice text) {
    enum { SHOWN = 100 };
    Excerpt excerpt = {""};
    Buffer visible = {0};
    text_append_visible(&visible, (Slice){text.data, MIN(text.size, (size_t)SHOWN + 4)});
    size_t size = MIN(visible.size, (size_t)SHOWN);
    while (size < visible.size && (visible.data[size] & 0xc0) == 0x80)
        size--;
    memcpy(excerpt.text, buffer_slice(&visible).data, size);
    if (size < visible.size)
        memcpy(excerpt.text + size, "...", 4);
    buffer_free(&visible);
    return excerpt;
}
