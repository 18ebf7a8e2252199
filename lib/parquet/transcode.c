/* The less usual encodings. Each page of them is rewritten as PLAIN, so that one reader serves for all. */
#include "parquet/bits.h"
#include "parquet/page.h"

/* One load holds up to 56 bits, wherever they start. */
ALWAYS_INLINE uint64_t delta_at(const uint8_t *packed, size_t at, unsigned bits) {
    return bits <= 56 ? load64(packed + at / 8) >> at % 8 & ((UINT64_C(1) << bits) - 1) : bits_at(packed, at, bits);
}

/* Appends the numbers in `width` bytes each. Arithmetic wraps, as the format says. */
static void undo_deltas(Cursor *cursor, size_t width, size_t most, Buffer *out) {
    Uint128 block = cursor_varint(cursor), parts = cursor_varint(cursor), count = cursor_varint(cursor);
    uint64_t value = (uint64_t)zigzag_decode(cursor_varint(cursor));
    if (!parts || !block || block > INT32_MAX || block % parts || block / parts % 8 || count > most ||
        count * width > PARQUET_MAX_PAGE)
        cursor_fail(cursor);
    size_t left = cursor->failed ? 0 : (size_t)count, part_size = left ? (size_t)(block / parts) : 0;
    buffer_append_number(out, value, left ? width : 0);
    for (left -= left > 0; left && !cursor->failed && !out->failed;) {
        uint64_t least = (uint64_t)zigzag_decode(cursor_varint(cursor));
        Slice widths = cursor_take(cursor, parts);
        for (size_t part = 0; part < widths.size && left; part++) {
            unsigned bits = widths.data[part];
            size_t size = MIN(left, part_size);
            const uint8_t *packed = cursor->at;
            /* The padding of the last part may be missing. */
            cursor_take(cursor, bits > 64 ? SIZE_MAX
                                          : MAX((size * bits + 7) / 8, MIN(part_size * bits / 8, cursor_left(cursor))));
            uint8_t *to = cursor->failed ? NULL : buffer_extend(out, size * width);
            for (size_t i = 0; to && i < size; i++) {
                value += least + delta_at(packed, i * bits, bits);
                store64(to + i * width, value);
            }
            left -= size;
        }
    }
}

/* Each value is a prefix of the one before, if there are `prefixes`, and then bytes of its own. */
static void join_byte_arrays(Cursor *cursor, const Element *element, const Buffer *prefixes, const Buffer *lengths,
                             Buffer *out, Buffer *previous) {
    size_t count = BUFFER_COUNT(lengths, uint32_t), last = 0, last_size = previous->size,
           fixed = element_width(element);
    if (prefixes && prefixes->size != lengths->size)
        cursor_fail(cursor);
    for (size_t i = 0; i < count && !cursor->failed && !out->failed; i++) {
        size_t shared = prefixes ? BUFFER_ITEMS(prefixes, uint32_t)[i] : 0;
        Slice own = cursor_take(cursor, BUFFER_ITEMS(lengths, uint32_t)[i]);
        if (shared > last_size || (fixed && shared + own.size != fixed) ||
            out->size + shared + own.size > PARQUET_MAX_PAGE) {
            cursor_fail(cursor);
            return;
        }
        buffer_append_number(out, shared + own.size, fixed ? 0 : 4);
        uint8_t *to = buffer_extend(out, shared + own.size);
        if (to && shared)
            memcpy(to, i ? out->data + last : previous->data, shared);
        if (to)
            memcpy(to + shared, own.data, own.size);
        last_size = shared + own.size;
        last = out->size - last_size;
    }
    /* Before version 1.8, parquet-mr let a page's first value share the last of the page before. */
    if (prefixes && count && !cursor->failed && !out->failed) {
        previous->size = 0;
        buffer_append(previous, out->data + last, last_size);
    }
}

static void undo_byte_deltas(Cursor *cursor, const Element *element, bool has_prefixes, size_t most, Buffer *out,
                             Buffer *previous) {
    Buffer prefixes = {0}, lengths = {0};
    if (has_prefixes)
        undo_deltas(cursor, 4, most, &prefixes);
    undo_deltas(cursor, 4, most, &lengths);
    out->failed |= prefixes.failed || lengths.failed;
    join_byte_arrays(cursor, element, has_prefixes ? &prefixes : NULL, &lengths, out, previous);
    buffer_free(&prefixes);
    buffer_free(&lengths);
}

static void join_streams(Slice values, size_t width, Buffer *out) {
    size_t count = values.size / width;
    uint8_t *to = buffer_extend(out, count * width);
    for (size_t part = 0; to && part < width; part++)
        for (size_t i = 0; i < count; i++)
            to[i * width + part] = values.data[part * count + i];
}

bool page_transcode(const Element *element, Encoding encoding, Slice values, size_t most, Buffer *plain,
                    Buffer *previous, Error *error) {
    Cursor cursor = cursor_over(values);
    Physical physical = element->physical;
    size_t width = element_width(element);
    plain->size = 0;
    if (!values.size)
        return true;
    if (encoding == ENCODING_DELTA && (physical == PHYSICAL_INT32 || physical == PHYSICAL_INT64))
        undo_deltas(&cursor, width, most, plain);
    else if ((encoding == ENCODING_DELTA_LENGTHS || encoding == ENCODING_DELTA_BYTES) && physical >= PHYSICAL_BYTES)
        undo_byte_deltas(&cursor, element, encoding == ENCODING_DELTA_BYTES, most, plain, previous);
    else if (encoding == ENCODING_STREAM_SPLIT && width && values.size % width == 0)
        join_streams(values, width, plain);
    else
        return error_set(error, "a page is damaged, or uses an encoding (%d) that tuplekit does not know", encoding);
    return buffer_check(plain, error) && buffer_check(previous, error) &&
           (!cursor.failed || error_set(error, "a page's values are damaged"));
}
