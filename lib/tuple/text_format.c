/* Each text format's rules, and the joining of cells into rows. */
#include "tuple/text_format.h"

#include "base/cpu.h"
#include "base/text.h"

/* Cells are made for this many values at a time, so that they stay in cache. */
enum { CELLS_AT_ONCE = 8192 };

static bool escape_tsv(Buffer *out, Slice text, bool *quoted, TextContext *context) {
    (void)quoted, (void)context;
    uint8_t *to = buffer_reserve(out, 2 * text.size);
    for (size_t i = 0; to && i < text.size; i++) {
        uint8_t byte = text.data[i], letter = byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte;
        if (letter != byte || byte == '\\')
            *to++ = '\\';
        *to++ = letter;
    }
    if (to)
        buffer_end_at(out, to);
    return true;
}

static bool escape_csv(Buffer *out, Slice text, bool *quoted, TextContext *context) {
    (void)context;
    *quoted = true;
    uint8_t *to = buffer_reserve(out, 2 * text.size);
    for (size_t i = 0; to && i < text.size; i++) {
        const uint8_t byte = to[0] = text.data[i];
        to[1] = '"';
        to += 1 + (byte == '"');
    }
    if (to)
        buffer_end_at(out, to);
    return true;
}

static bool escape_json(Buffer *out, Slice text, bool *quoted, TextContext *context) {
    (void)quoted;
    context->invalid_text |= !json_append_escaped(out, text);
    return true;
}

static bool escape_visible(Buffer *out, Slice text, bool *quoted, TextContext *context) {
    (void)quoted, (void)context;
    text_append_visible(out, text);
    return true;
}

static bool cannot_escape(Buffer *out, Slice text, bool *quoted, TextContext *context) {
    (void)out, (void)text, (void)quoted, (void)context;
    return false;
}

#define CSV_RULES \
    .separator = ',', .has_header = true, .special = {',', '"', '\n', '\r'}, .quotes_empty = true, \
    .escape = escape_csv, .append_value = value_append_text
#define JSON_RULES \
    .separator = ',', .is_json = true, .special = {'"', '\\', '"', '"'}, .unprintable_is_special = true, \
    .escape = escape_json, .append_value = value_append_json

const TextFormat text_csv = {.row_end = "\n", CSV_RULES};
const TextFormat text_excel = {.start = "\xef\xbb\xbf", .row_end = "\r\n", .guards_formulas = true, CSV_RULES};
const TextFormat text_jsonl = {.row_end = "}\n", JSON_RULES};
const TextFormat text_json = {.row_end = "}", .is_array = true, JSON_RULES};
const TextFormat text_lines = {.row_end = "\n", .separator = '\t', .append_value = value_append_text};
const TextFormat text_tsv = {
    .row_end = "\n",
    .separator = '\t',
    .has_header = true,
    .special = {'\t', '\\', '\n', '\r'},
    .escape = escape_tsv,
    .append_value = value_append_text,
};
const TextFormat text_pig = {
    .row_end = "\n",
    .separator = '\t',
    .special = {'\t', '\t', '\n', '\r'},
    .escape = cannot_escape,
    .append_value = value_append_pig,
};
const TextFormat text_visible = {
    .row_end = "\n",
    .separator = '\t',
    .has_header = true,
    .special = {0x7f, 0x7f, 0x7f, 0x7f},
    .unprintable_is_special = true,
    .escape = escape_visible,
    .append_value = value_append_text,
};

ALWAYS_INLINE uint8_t *put_cell(uint8_t *to, Cell cell) {
    *to = '"';
    to = copy_padded(to + cell.quoted, cell.data, cell.size);
    *to = '"';
    return to + cell.quoted;
}

/* `keys` is NULL except in JSON. */
ALWAYS_INLINE uint8_t *join_cells_body(uint8_t *to, const TextFormat *format, const Cell *cells, const Cell *keys,
                                       size_t columns, size_t rows) {
    const uint8_t separator = format->separator;
    const size_t end_size = strlen(format->row_end), lead = format->is_array ? 3 : 1;
    const uint16_t row_end = load16(format->row_end);
    const uint32_t opening = format->is_array ? load32(",\n{") : '{';
    for (size_t row = 0; row < rows; row++, cells += columns) {
        store32(to, opening);
        uint8_t *start = to += keys ? lead : 0;
        for (size_t column = 0; column < columns; column++) {
            if (keys && cells[column].left_out)
                continue;
            if (keys) {
                to = put_cell(to, keys[column]);
                *to++ = ':';
            }
            to = put_cell(to, cells[column]);
            *to++ = separator;
        }
        /* Readers pass over a row of nothing but commas, so one of all nulls is marked as meant. */
        if (UNLIKELY((size_t)(to - start) == columns) && columns > 1 && format->quotes_empty)
            to = mempcpy(to - 1, "\"\",", 3);
        to -= to > start;
        store16(to, row_end);
        to += end_size;
    }
    return to;
}
CPU_CLONES(uint8_t *, join_cells,
           (uint8_t * to, const TextFormat *format, const Cell *cells, const Cell *keys, size_t columns, size_t rows),
           (to, format, cells, keys, columns, rows))

static Cell *make_names(const TextFormat *format, const Schema *schema, size_t *total, TextScratch *scratch,
                        Error *error) {
    Cell *cells = ARENA_ARRAY(&scratch->arena, Cell, schema->count);
    Value *names = ARENA_ARRAY(&scratch->arena, Value, schema->count);
    Selection all = selection_all(schema->count);
    Vector vector;
    for (uint32_t i = 0; names && i < schema->count; i++)
        names[i] = value_text(KIND_STRING, schema->fields[i].name);
    if (!cells || !names || !vector_from_values(&vector, names, all, &scratch->arena)) {
        (void)error_memory(error);
        return NULL;
    }
    return text_make_cells(format, vector, all, cells, 1, total, scratch, error) ? cells : NULL;
}

/* `text_size` is that of the cells and their keys, without punctuation. */
static bool append_joined(Buffer *out, const TextFormat *format, const Cell *cells, const Cell *keys, size_t columns,
                          size_t rows, size_t text_size, Error *error) {
    uint8_t *room = buffer_reserve(out, text_size + rows * (6 * columns + 8));
    if (!room)
        return error_memory(error);
    buffer_end_at(out, join_cells(room, format, cells, keys, columns, rows));
    return true;
}

bool text_append_header(Buffer *out, const TextFormat *format, const Schema *schema, TextScratch *scratch,
                        Error *error) {
    size_t total = 0;
    arena_reset(&scratch->arena);
    const Cell *names = make_names(format, schema, &total, scratch, error);
    return names && append_joined(out, format, names, NULL, schema->count, 1, total, error);
}

bool text_append_rows(Buffer *out, const TextFormat *format, const Batch *batch, TextScratch *scratch, Error *error) {
    const Schema *schema = batch->schema;
    size_t keys_size = 0, step = MAX(CELLS_AT_ONCE / MAX(schema->count, 1U), 16U);
    arena_reset(&scratch->arena);
    const Cell *keys = format->is_json ? make_names(format, schema, &keys_size, scratch, error) : NULL;
    Cell *cells = ARENA_ARRAY(&scratch->arena, Cell, MIN(step, batch->selection.count) * schema->count);
    if (format->is_json && !keys)
        return false;
    if (!cells)
        return error_memory(error);
    ArenaMark mark = arena_mark(&scratch->arena);
    for (size_t done = 0; done < batch->selection.count; done += step) {
        Selection part = {batch->selection.rows + done, (uint32_t)MIN(step, batch->selection.count - done)};
        size_t total = keys_size * part.count;
        arena_rewind(&scratch->arena, mark);
        for (uint32_t i = 0; i < schema->count; i++)
            if (!text_make_cells(format, batch->columns[i], part, cells + i, schema->count, &total, scratch, error))
                return error_place(error, "column '%s'", text_excerpt(schema->fields[i].name).text);
        if (!append_joined(out, format, cells, keys, schema->count, part.count, total, error))
            return false;
    }
    return true;
}

void text_scratch_free(TextScratch *scratch) {
    arena_free(&scratch->arena);
    buffer_free(&scratch->escaped);
    buffer_free(&scratch->spelled);
}
