/*
 * A column's values as cells. Text is not looked at byte by byte: one vector pass marks the bytes that the
 * format must escape, and a value without any is used where it lies.
 */
#include "base/scan.h"
#include "base/text.h"
#include "tuple/json.h"
#include "tuple/text_format.h"

#include <math.h>

typedef struct {
    const TextFormat *format;
    TextScratch *scratch;
    Error *error;
} Maker;

static const uint8_t null_text[4 + PADDING] = "null";

static Cell null_cell(const TextFormat *format, uint8_t code) {
    return (Cell){null_text, format->is_json ? 4 : 0, false, code == NULL_ABSENT};
}

static bool keep(const Maker *maker, const Buffer *text, Cell *cell) {
    cell->data =
        text->failed || text->size > UINT32_MAX ? NULL : arena_copy(&maker->scratch->arena, text->data, text->size);
    cell->size = (uint32_t)text->size;
    return cell->data || error_memory(maker->error);
}

static bool starts_formula(Slice text) {
    Numeral numeral;
    Slice rest = slice_trim(text);
    bool risky = (rest.size && rest.data[0] && strchr("=+-@\r\n", rest.data[0])) || (text.size && text.data[0] == '\t');
    return risky && !numeral_parse(text, &numeral);
}

static bool escape(const Maker *maker, Kind kind, bool guarded, Cell *cell) {
    TextScratch *scratch = maker->scratch;
    Slice text = {cell->data, cell->size};
    bool was_invalid = scratch->context.invalid_text;
    scratch->escaped.size = 0;
    if (guarded)
        buffer_append_byte(&scratch->escaped, '\'');
    if (!maker->format->escape(&scratch->escaped, text, &cell->quoted, &scratch->context))
        return error_set(maker->error, "Pig's text has no way to hold the tab or line end in '%s'; use -t tsv",
                         text_excerpt(text).text);
    if (kind == KIND_BYTES)
        scratch->context.invalid_text = was_invalid;
    return keep(maker, &scratch->escaped, cell);
}

/* Finishes a cell that holds a value's plain text. */
ALWAYS_INLINE bool finish(const Maker *maker, Kind kind, bool has_special, Cell *cell) {
    const TextFormat *format = maker->format;
    Slice text = {cell->data, cell->size};
    if (format->is_json)
        cell->quoted = kind != KIND_UNTYPED || !text.size || text.data[0] > '9' || !json_is_number(text);
    else
        cell->quoted = !text.size && format->quotes_empty;
    bool guarded = format->guards_formulas && starts_formula(text);
    if (LIKELY(!has_special && !guarded))
        return true;
    /* In CSV, the usual case: a comma needs only the quotes around it. */
    if (format->quotes_empty && !guarded && !memchr(text.data, '"', text.size))
        return cell->quoted = true;
    return escape(maker, kind, guarded, cell);
}

/* Without branches, so that the compiler can use vectors. */
static bool has_special(const TextFormat *format, Slice text) {
    const uint8_t *special = format->special;
    const int8_t lowest = format->unprintable_is_special ? ' ' : INT8_MIN;
    uint8_t found = 0;
    for (const uint8_t *at = text.data; at < text.data + text.size; at++)
        found |= (*at == special[0]) | (*at == special[1]) | (*at == special[2]) | (*at == special[3]) |
                 ((int8_t)*at < lowest);
    return found && format->escape;
}

static bool make_any(const Maker *maker, const Value *value, Cell *cell) {
    TextScratch *scratch = maker->scratch;
    *cell = (Cell){0};
    scratch->spelled.size = 0;
    maker->format->append_value(&scratch->spelled, value, &scratch->context);
    if (!keep(maker, &scratch->spelled, cell))
        return false;
    return maker->format->is_json || !value_has_text(value) ||
           finish(maker, value->kind, has_special(maker->format, buffer_slice(&scratch->spelled)), cell);
}

/* The selected values and what lies between them. Gathers them first, if they are too far apart to scan. */
static bool locate_texts(const Maker *maker, Vector *vector, Selection *selection, Slice *region) {
    size_t total;
    *region = vector_region(vector, *selection, &total);
    if (region->size <= 4 * total)
        return true;
    uint8_t *bytes = arena_allocate(&maker->scratch->arena, total + PADDING), *to = bytes;
    Span *spans = ARENA_ARRAY(&maker->scratch->arena, Span, selection->count);
    if (!bytes || !spans)
        return error_memory(maker->error);
    for (uint32_t i = 0; i < selection->count; i++) {
        Slice text = vector_text(vector, selection->rows[i]);
        spans[i] = (Span){(uint32_t)(to - bytes), (uint32_t)text.size};
        to = copy_padded(to, text.data, text.size);
    }
    *region = (Slice){bytes, total};
    *vector = (Vector){LAYOUT_TEXT, vector->kind, .spans = spans, .base = bytes};
    *selection = selection_all(selection->count);
    return true;
}

static bool make_texts(const Maker *maker, Vector vector, Selection selection, Cell *cells, size_t stride) {
    const TextFormat *format = maker->format;
    Slice region = {null_text, 0};
    if (format->escape && !locate_texts(maker, &vector, &selection, &region))
        return false;
    uint64_t *special = ARENA_ARRAY(&maker->scratch->arena, uint64_t, scan_words(region.size));
    if (!special)
        return error_memory(maker->error);
    scan_kernels()->mark_any(region, format->special, format->unprintable_is_special, special);
    bool any = scan_kernels()->count(special, region.size) > 0, quotes_empty = format->quotes_empty;
    bool is_plain = !any && !format->guards_formulas && !format->is_json;
    for (uint32_t i = 0; is_plain && i < selection.count; i++) {
        Span span = vector.spans[selection.rows[i]];
        cells[i * stride] = (Cell){vector.base + span.start, span.size, quotes_empty & !span.size, false};
    }
    for (uint32_t i = 0; !is_plain && i < selection.count; i++) {
        Slice text = vector_text(&vector, selection.rows[i]);
        Cell *cell = &cells[i * stride];
        *cell = (Cell){.data = text.data, .size = (uint32_t)text.size};
        size_t start = (size_t)(text.data - region.data), end = start + text.size;
        if (!finish(maker, vector.kind, any && text.size && scan_next(special, start, end) < end, cell))
            return false;
    }
    return true;
}

static bool make_scalars(const Maker *maker, const Vector *vector, Selection selection, Cell *cells, size_t stride) {
    uint8_t *to = arena_allocate(&maker->scratch->arena, (size_t)selection.count * 48 + VALUE_TEXT_MAX);
    if (!to)
        return error_memory(maker->error);
    bool integer = kind_is_integer(vector->kind);
    for (uint32_t i = 0; i < selection.count; i++) {
        uint32_t row = selection.rows[i];
        uint8_t *start = to;
        bool quoted = false;
        if (integer) {
            to = number_put_long(to, vector->integers[row]);
        } else {
            Value value = vector_get(vector, row);
            to = value_put(to, &value, &maker->scratch->context);
            quoted = maker->format->is_json &&
                     (value.kind >= KIND_DATE || (kind_is_real(value.kind) && !isfinite(value.real)));
        }
        cells[i * stride] = (Cell){start, (uint32_t)(to - start), quoted, false};
    }
    return true;
}

static bool make_values(const Maker *maker, Vector *vector, Selection selection, Cell *cells, size_t stride);

static bool make_coded(const Maker *maker, Vector *vector, Selection selection, Cell *cells, size_t stride) {
    Dictionary dictionary = *vector->dictionary;
    /* An entry that no row uses must not raise an error or a warning. */
    bool harmless = dictionary.values.layout <= LAYOUT_REAL || dictionary.count == 1;
    if (dictionary.count > selection.count / 2 || !harmless || vector->nulls)
        return vector_flatten(vector, selection, &maker->scratch->arena)
                   ? make_values(maker, vector, selection, cells, stride)
                   : error_memory(maker->error);
    Cell *entries = ARENA_ARRAY(&maker->scratch->arena, Cell, dictionary.count);
    if (!entries)
        return error_memory(maker->error);
    if (!make_values(maker, &dictionary.values, selection_all(dictionary.count), entries, 1))
        return false;
    for (uint32_t i = 0; i < selection.count; i++)
        cells[i * stride] = entries[vector->codes[selection.rows[i]]];
    return true;
}

/* The cells of null rows are left to the caller. */
static bool make_values(const Maker *maker, Vector *vector, Selection selection, Cell *cells, size_t stride) {
    if (vector->layout == LAYOUT_CODES)
        return make_coded(maker, vector, selection, cells, stride);
    if (vector->layout == LAYOUT_INTEGER || vector->layout == LAYOUT_REAL)
        return make_scalars(maker, vector, selection, cells, stride);
    if (vector->layout == LAYOUT_TEXT && !(vector->kind == KIND_JSON && maker->format->is_json))
        return make_texts(maker, *vector, selection, cells, stride);
    for (uint32_t i = 0; i < selection.count; i++) {
        if (vector_is_null(vector, selection.rows[i]))
            continue;
        Value value = vector_get(vector, selection.rows[i]);
        if (!make_any(maker, &value, &cells[i * stride]))
            return false;
    }
    return true;
}

bool text_make_cells(const TextFormat *format, Vector vector, Selection selection, Cell *cells, size_t stride,
                     size_t *total, TextScratch *scratch, Error *error) {
    if (!make_values(&(Maker){format, scratch, error}, &vector, selection, cells, stride))
        return false;
    size_t size = 0;
    for (uint32_t i = 0; i < selection.count; i++) {
        if (vector_is_null(&vector, selection.rows[i]))
            cells[i * stride] = null_cell(format, vector.nulls[selection.rows[i]]);
        size += cells[i * stride].size;
    }
    *total += size;
    return true;
}
