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

uint8_t *log_unescape(uint8_t *to, Slice value) {
    static const char letters[] = "\"\\bnrtvf", meanings[] = "\"\\\b\n\r\t\v\f";
    for (const uint8_t *at = value.data, *end = at + value.size; at < end; at++) {
        const char *letter = *at == '\\' && end - at > 1 && at[1] ? strchr(letters, at[1]) : NULL;
        if (*at == '\\' && end - at > 3 && at[1] == 'x' && hex_value(at[2]) >= 0 && hex_value(at[3]) >= 0) {
            *to++ = (uint8_t)(hex_value(at[2]) << 4 | hex_value(at[3]));
            at += 3;
        } else if (*at == '\\' && end - at > 5 && at[1] == 'u') {
            to = json_unescape(to, (Slice){at, 6});
            at += 5;
        } else {
            *to++ = letter ? (uint8_t)meanings[letter - letters] : *at;
            at += letter != NULL;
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
