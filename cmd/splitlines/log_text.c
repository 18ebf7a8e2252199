#include "splitlines/log_text.h"

#include "tuple/json.h"

bool web_day_read(WebDay *day, const uint8_t *text) {
    int32_t offset;
    int64_t year = number_parse_short(text + 7, 4), number = number_parse_short(text, 2);
    Date date = {year, calendar_month_named(text + 3), (unsigned)number};
    if (text[2] != '/' || text[6] != '/' || text[11] != ':' || text[20] != ' ' || year < 0 ||
        !calendar_is_valid(date) || !calendar_parse_offset((Slice){text + 21, 5}, &offset))
        return false;
    *day = (WebDay){load64(text), load64(text + 18) >> 16, load32(text + 8),
                    calendar_to_days(date) * SECONDS_PER_DAY - offset};
    return true;
}

/* Whether the text starts with a backslash, this letter and so many hexadecimal digits. */
static bool has_hex_escape(Slice text, uint8_t letter, size_t digits) {
    if (text.size < 2 + digits || text.data[0] != '\\' || text.data[1] != letter)
        return false;
    for (size_t i = 0; i < digits; i++)
        if (hex_value(text.data[2 + i]) < 0)
            return false;
    return true;
}

/* Decodes the escape that starts the text, and takes it off. A backslash that starts none is data. */
static uint8_t *take_escape(uint8_t *to, Slice *text) {
    static const char letters[] = "\"\\bnrtvf", meanings[] = "\"\\\b\n\r\t\v\f";
    size_t size = 0;
    /* A character may take two of these. */
    while (has_hex_escape(slice_from(*text, size), 'u', 4))
        size += strlen("\\uNNNN");
    if (size) {
        to = json_unescape(to, (Slice){text->data, size});
    } else if (has_hex_escape(*text, 'x', 2)) {
        *to++ = (uint8_t)(hex_value(text->data[2]) * 16 + hex_value(text->data[3]));
        size = strlen("\\xNN");
    } else {
        const char *letter = text->size > 1 && text->data[1] ? strchr(letters, text->data[1]) : NULL;
        *to++ = letter ? (uint8_t)meanings[letter - letters] : '\\';
        size = letter ? 2 : 1;
    }
    *text = slice_from(*text, size);
    return to;
}

uint8_t *log_unescape(uint8_t *to, Slice value) {
    while (value.size) {
        if (value.data[0] == '\\') {
            to = take_escape(to, &value);
        } else {
            *to++ = value.data[0];
            value = slice_from(value, 1);
        }
    }
    return to;
}

void log_unescape_spans(Parser *parser, Span *spans) {
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        Span *span = &spans[parser->selection.rows[i]];
        if (span->size && memchr(parser->text.data + span->start, '\\', span->size))
            *span = parser_decode(parser, *span, log_unescape);
    }
}
