#include "tuple/value_text.h"

#include "base/calendar.h"
#include "base/text.h"
#include "tuple/json.h"
#include "tuple/tagged.h"

#include <math.h>

static uint8_t *put_time(uint8_t *to, const Value *value, TextContext *context) {
    int64_t seconds;
    uint32_t nanoseconds;
    value_split_seconds(value, &seconds, &nanoseconds);
    if (value->kind == KIND_TIME)
        return calendar_put_clock(to, (unsigned)seconds, nanoseconds);
    int32_t offset = value->kind == KIND_TIMESTAMP ? zone_offset(context->zone, seconds) : 0;
    int64_t day = floor_divide(seconds + offset, SECONDS_PER_DAY);
    if (!context->day_size || day != context->day) {
        context->day = day;
        context->day_size = (size_t)(calendar_put_date(context->day_text, day) - context->day_text);
    }
    to = copy_padded(to, context->day_text, context->day_size);
    if (value->kind == KIND_DATE)
        return to;
    *to = 'T';
    to = calendar_put_clock(to + 1, (unsigned)(seconds + offset - day * SECONDS_PER_DAY), nanoseconds);
    return value->kind == KIND_TIMESTAMP ? calendar_put_offset(to, offset) : to;
}

uint8_t *value_put(uint8_t *to, const Value *value, TextContext *context) {
    if (kind_is_exact(value->kind))
        return number_put_exact(to, value->integer, value->scale);
    if (kind_is_real(value->kind))
        return number_put_real(to, value->real, value->kind == KIND_FLOAT);
    if (value->kind == KIND_BOOLEAN)
        return value->integer ? mempcpy(to, "true", 4) : mempcpy(to, "false", 5);
    return value->kind == KIND_NULL ? to : put_time(to, value, context);
}

void value_append_text(Buffer *out, const Value *value, TextContext *context) {
    if (kind_is_nested(value->kind)) {
        value_append_json(out, value, context);
    } else if (value_has_text(value)) {
        buffer_append_slice(out, value->text);
    } else {
        uint8_t *room = buffer_reserve(out, VALUE_TEXT_MAX);
        if (room)
            buffer_end_at(out, value_put(room, value, context));
    }
}

bool json_append_escaped(Buffer *out, Slice text) {
    enum { PIECE = 4096, LONGEST_ESCAPE = 6 };
    static const char letters[] = {
        ['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    bool valid = true;
    for (size_t at = 0; at < text.size;) {
        size_t stop = MIN(at + PIECE, text.size);
        uint8_t *to = buffer_reserve(out, LONGEST_ESCAPE * (stop - at));
        if (!to)
            break;
        for (size_t size; at < stop; at += MAX(size, (size_t)1)) {
            uint8_t byte = text.data[at];
            uint32_t character;
            if (LIKELY((int8_t)byte >= ' ' && byte != '"' && byte != '\\')) {
                *to++ = byte;
                size = 1;
                continue;
            }
            size = byte < 0x80 ? 1 : text_decode(slice_from(text, at), &character);
            valid &= size > 0;
            if (byte < sizeof letters && letters[byte]) {
                *to++ = '\\';
                *to++ = (uint8_t)letters[byte];
            } else if (byte < ' ' || !size) {
                to = text_put_hex(size ? mempcpy(to, "\\u00", 4) : mempcpy(to, "\\\\x", 3), byte);
            } else {
                for (size_t i = 0; i < size; i++)
                    *to++ = text.data[at + i];
            }
        }
        buffer_end_at(out, to);
    }
    return valid;
}

static void append_json_string(Buffer *out, const Value *value, TextContext *context) {
    Buffer text = {0};
    buffer_append_byte(out, '"');
    if (kind_is_nested(value->kind))
        value_append_json(&text, value, context);
    if (!value_has_text(value))
        value_append_text(out, value, context);
    else if (!json_append_escaped(out, text.data ? buffer_slice(&text) : value->text) && value->kind != KIND_BYTES)
        context->invalid_text = true;
    buffer_append_byte(out, '"');
    out->failed |= text.failed;
    if (text.data)
        buffer_free(&text);
}

/* JSON that was read as text is sound already, but for bytes that are not UTF-8. */
static void append_raw_json(Buffer *out, Slice text, TextContext *context) {
    size_t clean = 0;
    for (size_t at = 0, size; at < text.size; at += size) {
        uint32_t character;
        size = text.data[at] < 0x80 ? 1 : text_decode(slice_from(text, at), &character);
        if (size && text.data[at] != '\n' && text.data[at] != '\r')
            continue;
        buffer_append(out, text.data + clean, at - clean);
        if (!size)
            context->invalid_text |= !json_append_escaped(out, (Slice){text.data + at, 1});
        size = 1;
        clean = at + 1;
    }
    buffer_append_slice(out, slice_from(text, clean));
}

static void append_json_items(Buffer *out, const Value *nested, TextContext *context) {
    bool list = nested->kind == KIND_LIST;
    buffer_append_byte(out, list ? '[' : '{');
    size_t count = 0;
    for (Cursor items = cursor_over(nested->text); cursor_left(&items); count++) {
        Value item = tagged_take(&items);
        bool is_key = !list && count % 2 == 0;
        if (count)
            buffer_append_byte(out, list || is_key ? ',' : ':');
        if (is_key || item.kind == KIND_STRING)
            append_json_string(out, &item, context);
        else
            value_append_json(out, &item, context);
    }
    buffer_append_byte(out, list ? ']' : '}');
}

static bool needs_no_quotes(const Value *value) {
    if (value->kind == KIND_UNTYPED || value->wide)
        return json_is_number(value->text);
    if (kind_is_real(value->kind))
        return isfinite(value->real);
    return value->kind == KIND_BOOLEAN || kind_is_exact(value->kind);
}

void value_append_json(Buffer *out, const Value *value, TextContext *context) {
    if (value->kind == KIND_NULL)
        buffer_append_string(out, "null");
    else if (value->kind == KIND_JSON)
        append_raw_json(out, value->text, context);
    else if (kind_is_nested(value->kind))
        append_json_items(out, value, context);
    else if (needs_no_quotes(value))
        value_append_text(out, value, context);
    else
        append_json_string(out, value, context);
}

void value_append_pig(Buffer *out, const Value *value, TextContext *context) {
    if (!kind_is_nested(value->kind)) {
        value_append_text(out, value, context);
        return;
    }
    const char *brackets = value->kind == KIND_STRUCT ? "()" : value->kind == KIND_LIST ? "{}" : "[]";
    buffer_append(out, brackets, 1);
    size_t count = 0;
    for (Cursor items = cursor_over(value->text); cursor_left(&items); count++) {
        buffer_append_string(out, count ? "," : "");
        Value item = value_decode(&items);
        if (value->kind == KIND_MAP) {
            value_append_pig(out, &item, context);
            buffer_append_byte(out, '#');
        }
        if (value->kind != KIND_LIST)
            item = value_decode(&items);
        /* A bag holds only tuples. */
        bool wrapped = value->kind == KIND_LIST && item.kind != KIND_STRUCT && item.kind != KIND_NULL;
        buffer_append_string(out, wrapped ? "(" : "");
        value_append_pig(out, &item, context);
        buffer_append_string(out, wrapped ? ")" : "");
    }
    buffer_append(out, brackets + 1, 1);
}
