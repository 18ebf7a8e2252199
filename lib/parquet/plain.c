#include "parquet/plain.h"

#include "base/cpu.h"
#include "base/text.h"
#include "tuple/json.h"

void plain_scratch_free(PlainScratch *scratch) {
    buffer_free(&scratch->text);
    buffer_free(&scratch->escaped);
    buffer_free(&scratch->column);
}

static bool is_ascii(Slice text) { return text_ascii_size(text) == text.size; }

static bool is_valid(Slice text) {
    uint32_t character;
    for (size_t size; (text = slice_from(text, text_ascii_size(text))).size; text = slice_from(text, size))
        if (!(size = text_decode(text, &character)))
            return false;
    return true;
}

static Slice make_valid(Slice text, PlainScratch *scratch) {
    if (is_valid(text))
        return text;
    Buffer *out = &scratch->escaped;
    out->size = 0;
    for (size_t size; text.size; text = slice_from(text, MAX(size, 1))) {
        uint32_t character;
        size = text_decode(text, &character);
        buffer_append(out, text.data, size);
        if (!size)
            buffer_printf(out, "\\x%02x", text.data[0]);
        scratch->context.invalid_text |= !size;
    }
    return buffer_slice(out);
}

static Slice as_text(const Field *stored, const Value *value, PlainScratch *scratch) {
    Slice text = value->text;
    bool quotes = stored->kind == KIND_JSON && value->kind != KIND_JSON;
    if (!kind_is_text(value->kind) || quotes) {
        scratch->text.size = 0;
        (quotes ? value_append_json : value_append_text)(&scratch->text, value, &scratch->context);
        text = buffer_slice(&scratch->text);
    }
    return stored->kind == KIND_BYTES ? text : make_valid(text, scratch);
}

static bool as_counted(const Field *stored, Value *value) {
    if (value->kind == KIND_DATE && stored->kind == KIND_LOCAL_TIMESTAMP)
        *value = value_counted(stored->kind, value->integer * SECONDS_PER_DAY, 0);
    if (value->wide || (value->kind != stored->kind && !(kind_is_exact(value->kind) && kind_is_exact(stored->kind))))
        return false;
    unsigned scale = value->scale;
    if (scale > stored->scale)
        number_reduce(&value->integer, &scale);
    if (scale > stored->scale || (scale < stored->scale && !number_scale_up(&value->integer, stored->scale - scale)))
        return false;
    if (stored->kind == KIND_DECIMAL)
        return MAX(value->integer, -value->integer) < number_power(stored->precision);
    return stored->kind == KIND_INT ? value->integer == (int32_t)value->integer : number_fits_long(value->integer);
}

static bool parse_text(const Field *stored, Value *value) {
    int64_t unscaled;
    unsigned scale;
    WrittenTime time;
    Slice text = value->text;
    if (kind_is_exact(stored->kind) && number_parse_plain(text.data, text.size, &unscaled, &scale)) {
        *value = value_counted(KIND_DECIMAL, unscaled, scale);
        return true;
    }
    if (!kind_is_timestamp(stored->kind))
        return value_parse(text, stored, NULL, value);
    /* An instant and a wall-clock reading do not turn into each other. */
    if (!calendar_parse(text, &time))
        return false;
    *value = value_from_written(&time, time.has_offset ? KIND_TIMESTAMP : KIND_LOCAL_TIMESTAMP, NULL);
    return true;
}

/* Big-endian, in more than 128 bits. */
static bool as_wide_decimal(const Field *stored, const Value *value, PlainScratch *scratch) {
    Numeral numeral;
    if (!numeral_parse(as_text(stored, value, scratch), &numeral))
        return false;
    Significand digits = numeral_significand(&numeral);
    int64_t count = digits.count ? digits.magnitude + stored->scale : 0;
    if (count > stored->precision || count < (int64_t)digits.count)
        return false;
    uint8_t *bytes = memset(scratch->number, 0, typing_fixed_size(stored));
    for (size_t i = 0; i < (size_t)count; i++) {
        int carry = (numeral.negative ? -1 : 1) * (i < digits.count ? significand_digit(&digits, i) : 0);
        for (size_t at = typing_fixed_size(stored); at-- > 0; carry >>= 8)
            bytes[at] = (uint8_t)(carry += bytes[at] * 10);
    }
    return true;
}

static bool as_number(const Field *stored, Value value, PlainScratch *scratch) {
    if (stored->precision > NUMBER_MAX_DIGITS)
        return as_wide_decimal(stored, &value, scratch);
    if ((kind_is_text(value.kind) && !parse_text(stored, &value)) ||
        !(kind_is_real(stored->kind) ? kind_is_number(value.kind) : as_counted(stored, &value)))
        return false;
    switch (typing_physical(stored)) {
    case PHYSICAL_FIXED:
        store64(scratch->number, __builtin_bswap64((uint64_t)(value.integer >> 64)));
        store64(scratch->number + 1, __builtin_bswap64((uint64_t)value.integer));
        break;
    case PHYSICAL_FLOAT: store64(scratch->number, load32(&(float){(float)value_to_double(&value)})); break;
    case PHYSICAL_DOUBLE: store64(scratch->number, load64(&(double){value_to_double(&value)})); break;
    default: store64(scratch->number, (uint64_t)value.integer);
    }
    return true;
}

bool plain_from_value(const Field *stored, Needs *needs, const Value *value, PlainScratch *scratch, Plains *plains) {
    bool is_text = kind_is_text(stored->kind);
    if (needs)
        typing_note(needs, value);
    Slice bytes =
        is_text ? as_text(stored, value, scratch) : (Slice){(const void *)scratch->number, typing_fixed_size(stored)};
    scratch->span = (Span){0, (uint32_t)bytes.size};
    *plains = (Plains){1, scratch->number, &scratch->span, bytes.data};
    bool fits = is_text || as_number(stored, *value, scratch);
    scratch->misfit = fits ? (Value){0} : *value;
    return fits && !scratch->text.failed && !scratch->escaped.failed;
}

/* What most of a table is, and needs none of the general conversion. */
typedef enum { USUAL_NONE, USUAL_NUMERAL, USUAL_TIME_TEXT, USUAL_COUNT, USUAL_WORD } Usual;

static Usual find_usual(const Field *stored, const Needs *needs, const Vector *vector) {
    bool is_exact = kind_is_exact(stored->kind) && typing_physical(stored) == PHYSICAL_INT64;
    if (vector->layout == LAYOUT_TEXT && (!needs || vector->kind == KIND_UNTYPED)) {
        if (is_exact)
            return USUAL_NUMERAL;
        return kind_is_timestamp(stored->kind) ? USUAL_TIME_TEXT : USUAL_NONE;
    }
    if (needs || vector->kind != stored->kind)
        return USUAL_NONE;
    if (vector->layout == LAYOUT_REAL)
        return stored->kind == KIND_DOUBLE ? USUAL_WORD : USUAL_NONE;
    if (vector->layout != LAYOUT_INTEGER)
        return USUAL_NONE;
    return kind_has_scale(stored->kind) ? USUAL_COUNT : USUAL_WORD;
}

ALWAYS_INLINE bool rescale(const Field *stored, unsigned scale, int64_t *word) {
    return stored->scale - scale <= TYPING_LONG_DIGITS &&
           !__builtin_mul_overflow(*word, number_powers[stored->scale - scale], word) &&
           (stored->kind != KIND_DECIMAL ||
            (*word < number_powers[stored->precision] && *word > -number_powers[stored->precision]));
}

/* False decides nothing. */
ALWAYS_INLINE bool take_usual(Usual usual, const Field *stored, const Needs *needs, const Vector *vector, uint32_t row,
                              int64_t *word) {
    unsigned scale;
    WrittenTime time;
    if (usual == USUAL_NONE)
        return false;
    if (usual == USUAL_COUNT || usual == USUAL_WORD) {
        *word = (int64_t)load64(vector->integers + row);
        return usual == USUAL_WORD || rescale(stored, vector->scale, word);
    }
    Slice text = vector_text(vector, row);
    if (usual == USUAL_NUMERAL)
        return number_parse_plain(text.data, text.size, word, &scale) &&
               (!needs || typing_covers_numeral(needs, text, *word, scale)) && rescale(stored, scale, word);
    if (!calendar_parse(text, &time) || time.has_offset != (stored->kind == KIND_TIMESTAMP) ||
        !typing_is_usual_time(text, &time))
        return false;
    *word = (time.seconds - time.offset) * number_powers[time.scale] + time.fraction;
    return rescale(stored, time.scale, word);
}

ALWAYS_INLINE bool fill_words(Usual usual, const Field *stored, Needs *needs, const Vector *vector, uint32_t rows,
                              PlainScratch *scratch, int64_t *restrict words, size_t *count) {
    const Field type = *stored;
    const Vector column = *vector;
    int64_t *word = words;
    for (uint32_t row = 0; row < rows; row++) {
        if (vector_is_null(&column, row) || take_usual(usual, &type, needs, &column, row, word++))
            continue;
        Value value = vector_get(vector, row);
        Plains one;
        if (!plain_from_value(stored, needs, &value, scratch, &one))
            return false;
        word[-1] = one.words[0];
    }
    *count = (size_t)(word - words);
    return true;
}

/*
 * A column of longs that are all short digits, with nothing new for its needs, has a loop without branches, which the
 * compiler turns into vector code. False decides nothing.
 */
ALWAYS_INLINE bool take_short_longs_body(const Vector *vector, uint32_t rows, size_t most_digits,
                                         int64_t *restrict words) {
    uint64_t unusual = 0;
    for (uint32_t row = 0; row < rows; row++)
        words[row] = (int64_t)load64(vector->base + vector->spans[row].start);
    const uint64_t *restrict spans = (const void *)vector->spans;
    for (size_t row = 0; row < rows; row++) {
        uint64_t word = (uint64_t)words[row], size = spans[row] >> 32, shift = (64 - 8 * size) % 64;
        /* A difference below zero has its top bit set. */
        uint64_t bad_size = (size - 1) | (most_digits - size), leading_zero = (((word ^ '0') & 0xff) - 1) & (1 - size);
        unusual |= number_mark_others(word) << shift | (bad_size | leading_zero) >> 63;
        words[row] = number_join_digits((word ^ UINT64_MAX / 255 * '0') << shift);
    }
    return !unusual;
}
CPU_CLONES(bool, take_short_longs, (const Vector *vector, uint32_t rows, size_t most_digits, int64_t *words),
           (vector, rows, most_digits, words))

static bool to_words(const Field *stored, Needs *needs, const Vector *vector, uint32_t rows, PlainScratch *scratch,
                     int64_t *words, size_t *count) {
    Usual usual = find_usual(stored, needs, vector);
    *count = rows;
    if (usual == USUAL_NUMERAL && stored->kind == KIND_LONG && !vector->nulls &&
        take_short_longs(vector, rows, needs ? MIN(needs->whole, 8) : 8, words))
        return true;
    switch (usual) {
    case USUAL_NUMERAL: return fill_words(USUAL_NUMERAL, stored, needs, vector, rows, scratch, words, count);
    case USUAL_TIME_TEXT: return fill_words(USUAL_TIME_TEXT, stored, needs, vector, rows, scratch, words, count);
    case USUAL_COUNT: return fill_words(USUAL_COUNT, stored, needs, vector, rows, scratch, words, count);
    case USUAL_WORD: return fill_words(USUAL_WORD, stored, needs, vector, rows, scratch, words, count);
    default: return fill_words(USUAL_NONE, stored, needs, vector, rows, scratch, words, count);
    }
}

/* A frame has its texts end to end. */
static bool is_stored_as_it_is(const Field *stored, const Vector *vector, uint32_t rows) {
    if (vector->layout == LAYOUT_CODES)
        return is_stored_as_it_is(stored, &vector->dictionary->values, vector->dictionary->count);
    return vector->layout == LAYOUT_TEXT &&
           (stored->kind == KIND_BYTES ||
            (stored->kind == KIND_STRING &&
             is_ascii((Slice){vector->base, (size_t)vector->spans[rows - 1].start + vector->spans[rows - 1].size})));
}

static bool to_spans(const Field *stored, Needs *needs, const Vector *vector, uint32_t rows, PlainScratch *scratch,
                     Span *spans, Plains *plains) {
    Buffer *out = &scratch->column;
    out->size = 0;
    for (uint32_t row = 0; row < rows; row++) {
        Value value = vector_get(vector, row);
        Plains one;
        if (!value.kind)
            continue;
        if (!plain_from_value(stored, needs, &value, scratch, &one))
            return false;
        spans[plains->count++] = (Span){(uint32_t)out->size, one.spans->size};
        buffer_append_slice(out, plains_get(&one, 0, 0));
    }
    plains->base = buffer_slice(out).data;
    return !out->failed && out->size <= UINT32_MAX;
}

bool plain_from_column(const Field *stored, Needs *needs, const Vector *vector, uint32_t rows, PlainScratch *scratch,
                       Plains *plains, Arena *arena) {
    Vector flat = *vector;
    void *room = arena_allocate(arena, 8 * (size_t)rows);
    scratch->misfit = (Value){0};
    if (!room || !vector_flatten(&flat, selection_all(rows), arena))
        return false;
    if (plain_word_size(typing_physical(stored))) {
        *plains = (Plains){.words = room};
        return to_words(stored, needs, &flat, rows, scratch, room, &plains->count);
    }
    *plains = (Plains){.spans = room, .base = flat.base};
    if (!is_stored_as_it_is(stored, vector, rows))
        return to_spans(stored, needs, &flat, rows, scratch, room, plains);
    if (needs)
        typing_note_column(needs, &flat, rows);
    if (!flat.nulls)
        *plains = (Plains){rows, NULL, flat.spans, flat.base};
    for (uint32_t row = 0; flat.nulls && row < rows; row++) {
        ((Span *)room)[plains->count] = flat.spans[row];
        plains->count += !flat.nulls[row];
    }
    return true;
}
