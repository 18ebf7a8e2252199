/* The options that change a CSV field's text: --null, --unescape and --decimal-comma. */
#include "splitlines/csv.h"

/* 0 if a backslash before this letter is only data. */
static uint8_t meaning_of_escape(uint8_t letter) {
    switch (letter) {
    case 't': return '\t';
    case 'n': return '\n';
    case 'r': return '\r';
    case '\\': return '\\';
    default: return 0;
    }
}

static uint8_t *unescape(uint8_t *to, Slice value) {
    for (size_t i = 0; i < value.size;) {
        uint8_t meant = value.data[i] == '\\' && i + 1 < value.size ? meaning_of_escape(value.data[i + 1]) : 0;
        *to++ = meant ? meant : value.data[i];
        i += meant ? 2 : 1;
    }
    return to;
}

static size_t take_digits(Slice *text) {
    size_t count = 0;
    while (count < text->size && is_digit(text->data[count]))
        count++;
    *text = slice_from(*text, count);
    return count;
}

/* [sign] digits, maybe grouped in threes by points, then maybe a comma and digits. */
static bool has_decimal_comma(Slice text) {
    if (text.size && (text.data[0] == '-' || text.data[0] == '+'))
        text = slice_from(text, 1);
    bool zero_first = text.size && text.data[0] == '0';
    size_t leading = take_digits(&text), points = 0;
    for (; text.size && text.data[0] == '.'; points++) {
        text = slice_from(text, 1);
        if (take_digits(&text) != 3)
            return false;
    }
    if (!leading || (points && (leading > 3 || zero_first)))
        return false;
    /* Three points and no comma could as well be an IPv4 address. */
    if (!text.size)
        return points && points != 3;
    Numeral fraction;
    return text.size > 1 && text.data[0] == ',' && is_digit(text.data[1]) &&
           numeral_parse(slice_from(text, 1), &fraction) && !fraction.has_point;
}

static uint8_t *use_decimal_point(uint8_t *to, Slice value) {
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] != '.')
            *to++ = value.data[i] == ',' ? '.' : value.data[i];
    return to;
}

bool csv_has_options(const Settings *settings) {
    return settings->nulls.count || settings->unescape || settings->decimal_comma;
}

void csv_apply_options(Parser *parser, Span *spans) {
    const Settings *settings = parser->input->settings;
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        Span *span = &spans[parser->selection.rows[i]];
        for (size_t k = 0; k < settings->nulls.count; k++)
            if (slice_equal(parser_slice(parser, *span), slice_of(settings->nulls.items[k])))
                span->size = 0;
        if (settings->unescape && memchr(parser->text.data + span->start, '\\', span->size))
            *span = parser_decode(parser, *span, unescape);
        else if (settings->decimal_comma && has_decimal_comma(parser_slice(parser, *span)))
            *span = parser_decode(parser, *span, use_decimal_point);
    }
}
