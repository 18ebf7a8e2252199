/* The tagged encoding of a single value, specified in tuples(5). */
#include "tuple/tagged.h"

enum { TAG_ABSENT = 0x1f, TAG_WIDE = 0x20 };

void value_encode(Buffer *out, const Value *value) {
    size_t size = value_has_text(value) ? value->text.size : 0;
    uint8_t *to = buffer_reserve(out, 2 + VARINT_MAX + size);
    if (!to)
        return;
    *to++ = value->absent ? TAG_ABSENT : (uint8_t)(value->kind | (value->wide ? TAG_WIDE : 0));
    if (value_has_text(value)) {
        if (size < SHORT_LIMIT && tag_for_short(value->kind))
            to[-1] = (uint8_t)(size | tag_for_short(value->kind));
        else
            to = varint_put(to, size);
        if (size)
            to = mempcpy(to, value->text.data, size);
    } else if (value->kind == KIND_FLOAT) {
        to = mempcpy(to, &(float){(float)value->real}, sizeof(float));
    } else if (value->kind == KIND_DOUBLE) {
        to = mempcpy(to, &value->real, sizeof(double));
    } else if (value->kind != KIND_NULL) {
        if (kind_has_scale(value->kind))
            *to++ = value->scale;
        to = varint_put(to, zigzag_encode(value->integer));
    }
    buffer_end_at(out, to);
}

static Value refuse(Cursor *cursor) {
    cursor_fail(cursor);
    return value_null(false);
}

static Value decode_wide(Kind kind, Cursor *cursor) {
    Numeral numeral;
    Value value = {.kind = kind, .wide = true, .text = cursor_text(cursor)};
    bool is_sound = (kind == KIND_BIGINTEGER || kind == KIND_DECIMAL) && numeral_parse(value.text, &numeral) &&
                    !numeral.has_exponent;
    return is_sound ? value : refuse(cursor);
}

static double take_real(Kind kind, Cursor *cursor) {
    float narrow;
    double wide;
    if (kind == KIND_FLOAT) {
        store32(&narrow, (uint32_t)cursor_number(cursor, sizeof narrow));
        return narrow;
    }
    store64(&wide, cursor_number(cursor, sizeof wide));
    return wide;
}

Value value_decode(Cursor *cursor) {
    uint8_t tag = cursor_byte(cursor);
    Kind kind = (Kind)(tag & ~TAG_WIDE);
    if (tag >= TAG_SHORT_UNTYPED)
        return value_text(tag >= TAG_SHORT_STRING ? KIND_STRING : KIND_UNTYPED, cursor_take(cursor, tag % SHORT_LIMIT));
    if (tag == KIND_NULL || tag == TAG_ABSENT)
        return value_null(tag == TAG_ABSENT);
    if (tag & TAG_WIDE)
        return decode_wide(kind, cursor);
    if (kind >= KIND_UNTYPED) {
        Slice text = cursor_text(cursor);
        return kind < KIND_ANY && !cursor->failed ? value_text(kind, text) : refuse(cursor);
    }
    if (kind_is_real(kind)) {
        double real = take_real(kind, cursor);
        return cursor->failed ? refuse(cursor) : value_real(kind, real);
    }
    unsigned scale = kind_has_scale(kind) ? cursor_byte(cursor) : 0;
    Int128 integer = zigzag_decode(cursor_varint(cursor));
    return value_in_range(kind, integer, scale) && !cursor->failed ? value_counted(kind, integer, scale)
                                                                   : refuse(cursor);
}

static bool validate_items(const Value *nested, int depth) {
    size_t count = 0;
    Cursor items = cursor_over(nested->text);
    for (; cursor_left(&items); count++) {
        Value item = tagged_take(&items);
        bool is_name = nested->kind == KIND_STRUCT && count % 2 == 0;
        if (is_name && item.kind != KIND_STRING)
            return false;
        if (kind_is_nested(item.kind) && (depth >= TYPE_MAX_DEPTH || !validate_items(&item, depth + 1)))
            return false;
    }
    return !items.failed && (nested->kind == KIND_LIST || count % 2 == 0);
}

bool value_validate(Slice bytes) {
    Cursor cursor = cursor_over(bytes);
    Value value = value_decode(&cursor);
    return !cursor.failed && !cursor_left(&cursor) && (!kind_is_nested(value.kind) || validate_items(&value, 1));
}

/* The tag, and one byte for the size: the items move later if that is too few. */
size_t value_begin_nested(Buffer *out, Kind kind) {
    buffer_append_number(out, kind, 2);
    return out->size;
}

void value_end_nested(Buffer *out, size_t begun) {
    uint8_t length[VARINT_MAX];
    size_t size = out->size - begun, extra = (size_t)(varint_put(length, size) - length) - 1;
    if (out->failed || !buffer_extend(out, extra))
        return;
    if (extra)
        memmove(out->data + begun + extra, out->data + begun, size);
    memcpy(out->data + begun - 1, length, extra + 1);
}
