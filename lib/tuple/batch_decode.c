/* Frames into batches. Everything is checked here, once, so that later code may read unchecked. */
#include "base/cpu.h"
#include "base/text.h"
#include "tuple/frame.h"

typedef struct {
    Layout layout;
    Kind kind;
    uint8_t scale;
    bool has_nulls;
    unsigned width;
    Cursor body;
} Column;

typedef struct {
    const int64_t *values;
    int64_t low, high;
} Unpacked;

typedef enum { DECODED, INVALID, NO_MEMORY } Verdict;

static Verdict valid_if(bool sound) { return sound ? DECODED : INVALID; }

static Column take_column(Cursor *cursor) {
    uint64_t header = cursor_number(cursor, 8);
    Slice body = cursor_take(cursor, header >> 32);
    if (body.size % 8)
        cursor_fail(cursor);
    return (Column){
        .layout = (Layout)(header & 0xff),
        .kind = (Kind)(header >> 8 & 0xff),
        .scale = (uint8_t)(header >> 16),
        .has_nulls = header >> 24 & 1,
        .width = header >> 28 & 0xf,
        .body = cursor_over(body),
    };
}

/* The bounds are found while the numbers are narrow, which is several times cheaper. */
#define WIDEN(type) \
    do { \
        type least = (type)-1, most = 0; \
        for (size_t i = 0; i < count; i++) { \
            type number = ((const type *)from)[i]; \
            least = MIN(least, number); \
            most = MAX(most, number); \
            values[i] = (int64_t)(base + number); \
        } \
        low = (int64_t)(base + least); \
        high = (int64_t)(base + most); \
    } while (0)

ALWAYS_INLINE Verdict unpack_body(Column *column, size_t count, Unpacked *unpacked, Arena *arena) {
    unsigned width = column->width;
    uint64_t base = cursor_number(&column->body, 8);
    const void *restrict from = cursor_take(&column->body, round_up(width * count, 8)).data;
    if (column->body.failed || width > 8 || (width & (width - 1)) || (width == 8 && base))
        return INVALID;
    int64_t *restrict values = ARENA_ARRAY(arena, int64_t, width == 8 ? 0 : count);
    if (!values)
        return NO_MEMORY;
    int64_t low = width ? INT64_MAX : (int64_t)base, high = width ? INT64_MIN : (int64_t)base;
    if (width == 1)
        WIDEN(uint8_t);
    else if (width == 2)
        WIDEN(uint16_t);
    else if (width == 4)
        WIDEN(uint32_t);
    for (size_t i = 0; width == 0 && i < count; i++)
        values[i] = (int64_t)base;
    const int64_t *all = width == 8 ? from : values;
    for (size_t i = 0; width == 8 && i < count; i++) {
        low = MIN(low, all[i]);
        high = MAX(high, all[i]);
    }
    *unpacked = (Unpacked){all, low, high};
    return valid_if(low <= high);
}
CPU_CLONES(Verdict, unpack, (Column * column, size_t count, Unpacked *unpacked, Arena *arena),
           (column, count, unpacked, arena))

static Verdict decode_spans(Column *column, uint32_t rows, Unpacked lengths, Vector *vector, Arena *arena) {
    Span *spans = ARENA_ARRAY(arena, Span, rows);
    if (!spans)
        return NO_MEMORY;
    if (lengths.low < 0 || lengths.high > FRAME_MAX_PAYLOAD)
        return INVALID;
    uint64_t total = 0;
#pragma GCC unroll 4
    for (uint32_t row = 0; row < rows; row++) {
        store64(&spans[row], total | (uint64_t)lengths.values[row] << 32);
        total += (uint64_t)lengths.values[row];
    }
    vector->spans = spans;
    vector->base = cursor_take(&column->body, total).data;
    bool sound = !column->body.failed;
    for (uint32_t row = 0; sound && vector->nulls && row < rows; row++)
        sound = !vector->nulls[row] || !spans[row].size;
    for (uint32_t row = 0; sound && column->layout == LAYOUT_TAGGED && row < rows; row++)
        sound = vector_is_null(vector, row) ||
                (value_validate(vector_text(vector, row)) && vector_get(vector, row).kind != KIND_NULL);
    return valid_if(sound);
}

static Verdict decode_column(Column column, uint32_t rows, Vector *vector, Arena *arena);

static Verdict decode_codes(Column *column, uint32_t rows, Unpacked numbers, Vector *vector, Arena *arena) {
    uint64_t count = cursor_number(&column->body, 8);
    Column entries = take_column(&column->body);
    if (column->body.failed || count > rows || numbers.low < 0 || (uint64_t)numbers.high >= count ||
        entries.has_nulls || entries.layout < LAYOUT_INTEGER || entries.layout > LAYOUT_TAGGED)
        return INVALID;
    uint32_t *codes = ARENA_ARRAY(arena, uint32_t, rows);
    Dictionary *dictionary = ARENA_ARRAY(arena, Dictionary, 1);
    if (!codes || !dictionary)
        return NO_MEMORY;
    for (uint32_t row = 0; row < rows; row++)
        codes[row] = (uint32_t)numbers.values[row];
    *dictionary = (Dictionary){.count = (uint32_t)count, .identity = dictionary_new_identity()};
    vector->codes = codes;
    vector->dictionary = dictionary;
    return decode_column(entries, dictionary->count, &dictionary->values, arena);
}

static bool take_nulls(Column *column, uint32_t rows, Vector *vector) {
    vector->nulls = cursor_take(&column->body, round_up(rows, 8)).data;
    uint8_t lowest = UINT8_MAX, highest = 0;
    for (uint32_t row = 0; !column->body.failed && row < rows; row++) {
        lowest = MIN(lowest, vector->nulls[row]);
        highest = MAX(highest, vector->nulls[row]);
    }
    return !column->body.failed && highest <= NULL_ABSENT && (lowest || column->layout != LAYOUT_NULL);
}

static Verdict decode_column(Column column, uint32_t rows, Vector *vector, Arena *arena) {
    *vector = (Vector){.layout = column.layout};
    if (column.layout > LAYOUT_CODES || (column.has_nulls && !take_nulls(&column, rows, vector)))
        return INVALID;
    if (column.layout == LAYOUT_NULL) {
        if (!column.has_nulls)
            *vector = vector_null(column.scale == NULL_ABSENT);
        return DECODED;
    }
    Unpacked numbers;
    Verdict verdict = unpack(&column, rows, &numbers, arena);
    if (verdict != DECODED)
        return verdict;
    if (column.layout == LAYOUT_CODES)
        return decode_codes(&column, rows, numbers, vector, arena);
    vector->kind = column.layout == LAYOUT_TAGGED ? KIND_ANY : column.kind;
    vector->integers = numbers.values;
    if (column.layout == LAYOUT_REAL)
        return valid_if(kind_is_real(column.kind));
    if (column.layout == LAYOUT_INTEGER) {
        vector->scale = column.scale;
        return valid_if(value_in_range(column.kind, numbers.low, column.scale) &&
                        value_in_range(column.kind, numbers.high, column.scale));
    }
    if (column.layout == LAYOUT_TEXT && !kind_is_text(column.kind))
        return INVALID;
    return decode_spans(&column, rows, numbers, vector, arena);
}

static bool start_batch(const Placement *placement, uint32_t rows, uint32_t sent, Batch *batch, Arena *arena) {
    const Schema *schema = placement->schema;
    *batch = (Batch){.schema = schema,
                     .columns = ARENA_ARRAY(arena, Vector, schema->count),
                     .rows = rows,
                     .selection = selection_all(rows)};
    if (batch->columns && sent < schema->count) {
        Vector missing = vector_null(placement->open);
        for (uint32_t i = 0; i < schema->count; i++)
            batch->columns[i] = missing;
    }
    return batch->columns;
}

bool frame_parse_batch(Slice payload, const Placement *placement, const bool *wanted, Batch *batch, Arena *arena,
                       Error *error) {
    Cursor cursor = cursor_over(payload);
    uint64_t rows = cursor_number(&cursor, 4), sent = cursor_number(&cursor, 4);
    if (!rows || rows > BATCH_MAX_ROWS || rows * sent > BATCH_MAX_CELLS || sent > placement->count ||
        (sent < placement->count && !placement->open))
        return error_set(error, "the tuple stream has a batch that does not fit its schema or the limits");
    if (!start_batch(placement, (uint32_t)rows, (uint32_t)sent, batch, arena))
        return error_memory(error);
    for (uint32_t i = 0; i < sent; i++) {
        uint32_t place = placement->places[i];
        Slice name = placement->schema->fields[place].name;
        Column column = take_column(&cursor);
        batch->columns[place] = (Vector){.layout = LAYOUT_OMITTED};
        if (!cursor.failed && wanted && !wanted[place])
            continue;
        if (!cursor.failed && column.layout == LAYOUT_OMITTED)
            return error_set(error,
                             "column '%s' was left out of this stream at the request of another reader of the pipe",
                             text_excerpt(name).text);
        Verdict verdict = cursor.failed ? INVALID : decode_column(column, batch->rows, &batch->columns[place], arena);
        if (verdict == NO_MEMORY)
            return error_memory(error);
        if (verdict == INVALID)
            return error_set(error, "the tuple stream has invalid data in column '%s'", text_excerpt(name).text);
    }
    return true;
}
