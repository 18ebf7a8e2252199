#include "base/crc32c.h"
#include "random_values.h"
#include "tuple/json.h"
#include "tuple/order.h"
#include "tuple/reader.h"
#include "tuple/text_format.h"

enum { COLUMNS = 5 };

static void append_rows(Buffer *out, const Batch *batch) {
    for (uint32_t i = 0; i < batch->selection.count; i++)
        for (uint32_t column = 0; column < batch->schema->count; column++) {
            Value value = vector_get(&batch->columns[column], batch->selection.rows[i]);
            value_encode(out, &value);
        }
}

static Vector random_vector(Kind kind, uint32_t rows, Arena *arena) {
    bool coded = kind && kind != KIND_ANY && !random_below(3);
    uint32_t count = coded ? 1 + (uint32_t)random_below(4) : rows, *codes = ARENA_ARRAY(arena, uint32_t, rows);
    Value *values = ARENA_ARRAY(arena, Value, count);
    size_t null_odds = coded ? 0 : random_below(3);
    for (uint32_t i = 0; i < count; i++)
        values[i] = random_below(4) < null_odds ? (Value){.absent = random_below(2)} : random_value(kind, arena, 0);
    Dictionary *dictionary = ARENA_ARRAY(arena, Dictionary, 1);
    *dictionary = (Dictionary){.count = count, .identity = dictionary_new_identity()};
    CHECK(vector_from_values(&dictionary->values, values, selection_all(count), arena));
    for (uint32_t row = 0; row < rows; row++)
        codes[row] = (uint32_t)random_below(count);
    return coded ? (Vector){.layout = LAYOUT_CODES, .codes = codes, .dictionary = dictionary} : dictionary->values;
}

/* Also appends the selected values to `expected`. */
static void write_random_stream(Buffer *stream, uint32_t most_rows, Buffer *expected) {
    Error error;
    Arena arena = {0};
    Field fields[COLUMNS];
    Vector columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        fields[i] = (Field){.name = {(const uint8_t *)&"abcde"[i], 1}, .kind = KIND_ANY};
    Schema schema = {fields, COLUMNS, .time_column = NO_COLUMN};
    Notice end = {.message = slice_of("")};
    CHECK_OK(frame_append_begin(stream, 0, &error) && frame_append_schema(stream, &schema, 0, 0, &error));
    for (int batches = 0; batches < 2; batches++) {
        uint32_t rows = 1 + (uint32_t)random_below(most_rows), *selected = ARENA_ARRAY(&arena, uint32_t, rows),
                 count = 0;
        for (uint32_t row = 0, odds = (uint32_t)random_below(3); row < rows; row++)
            if (random_below(3) >= odds)
                selected[count++] = row;
        for (int i = 0; i < COLUMNS; i++)
            columns[i] = random_vector((Kind)random_below(KIND_COUNT), rows, &arena);
        Batch batch = {.schema = &schema, .columns = columns, .rows = rows, .selection = {selected, count}};
        CHECK_OK(frame_append_batch(stream, &batch, &arena, &error));
        append_rows(expected, &batch);
        end.number += count;
    }
    CHECK_OK(frame_append_notice(stream, FRAME_END, &end, stream->size, &error));
    arena_free(&arena);
}

/* Also writes each batch as text, which touches every value. */
static bool read_stream(Slice stream, Buffer *values) {
    Error error;
    SchemaUnion all = {0};
    TupleReader reader = {.source = source_in_pieces(stream, 5000), .all = &all};
    TupleChunk chunk = {0};
    TextScratch scratch = {0};
    Arena arena = {0};
    Buffer text = {0};
    Batch batch;
    Step step = STEP_OK;
    values->size = 0;
    while (step != STEP_FAILED && (step = tuple_reader_next(&reader, &chunk, DEADLINE_NEVER, &error)) == STEP_OK)
        for (size_t at = 0; (step = tuple_chunk_next(&chunk, &at, NULL, &batch, &arena, &error)) == STEP_OK;) {
            append_rows(values, &batch);
            CHECK_OK(text_append_rows(&text, random_below(2) ? &text_jsonl : &text_excel, &batch, &scratch, &error));
        }
    source_close(reader.source);
    tuple_reader_free(&reader);
    schema_union_free(&all);
    text_scratch_free(&scratch);
    buffer_free(&chunk.frames);
    buffer_free(&text);
    arena_free(&arena);
    return step == STEP_END;
}

static void every_kind_and_layout_round_trips(void) {
    Buffer stream = {0}, expected = {0}, values = {0};
    for (int i = 0; i < 1500; i++) {
        stream.size = expected.size = 0;
        write_random_stream(&stream, 60, &expected);
        CHECK(read_stream(buffer_slice(&stream), &values));
        CHECK(slice_equal(buffer_slice(&values), buffer_slice(&expected)));
    }
    buffer_free(&stream);
    buffer_free(&expected);
    buffer_free(&values);
}

static void every_cut_and_flipped_bit_is_an_error(void) {
    Buffer stream = {0}, values = {0};
    write_random_stream(&stream, 5, &values);
    for (size_t size = 0; size < stream.size; size++)
        CHECK(!read_stream((Slice){stream.data, size}, &values));
    for (size_t bit = 0; bit < 8 * stream.size; bit++) {
        stream.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        CHECK(!read_stream(buffer_slice(&stream), &values));
        stream.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    buffer_free(&stream);
    buffer_free(&values);
}

/* With the checksums put right again, only the validation stands between the damage and a crash. */
static void forged_frames_are_refused_or_harmless(void) {
    Buffer stream = {0}, values = {0};
    int refused = 0;
    for (int i = 0; i < 6000; i++) {
        stream.size = 0;
        write_random_stream(&stream, 12, &values);
        for (uint8_t *frame = stream.data; frame < stream.data + stream.size;
             frame += FRAME_HEADER_SIZE + load32(frame + 4)) {
            if (!random_below(3))
                frame[FRAME_HEADER_SIZE + random_below(load32(frame + 4))] =
                    (uint8_t)(random_word() >> (56 + random_below(8)));
            store32(frame + 8, crc32c((Slice){frame + FRAME_HEADER_SIZE, load32(frame + 4)}));
            store16(frame + 14, (uint16_t)crc32c((Slice){frame, 14}));
        }
        refused += !read_stream(buffer_slice(&stream), &values);
    }
    CHECK(refused > 1000 && refused < 5000);
    buffer_free(&stream);
    buffer_free(&values);
}

static int compare_keys(const Value *a, const Value *b, bool descending, Buffer *keys) {
    keys->size = 0;
    order_append_key(keys, a, descending);
    size_t middle = keys->size;
    order_append_key(keys, b, descending);
    Slice first = {buffer_slice(keys).data, middle}, second = slice_from(buffer_slice(keys), middle);
    CHECK(first.size == second.size || !(slice_starts_with(first, second) || slice_starts_with(second, first)));
    return slice_compare(first, second);
}

static void sort_keys_order_as_comparisons_do(void) {
    Arena arena = {0};
    Buffer keys = {0};
    for (int i = 0; i < 200000; i++, arena_reset(&arena)) {
        Kind kind = i % 2 ? KIND_UNTYPED : (Kind)random_below(KIND_COUNT);
        Value a = random_value(kind, &arena, 0), b = random_value(kind, &arena, 0);
        int order = order_compare(&a, &b, &keys);
        CHECK(compare_keys(&a, &b, false, &keys) == order);
        CHECK(compare_keys(&a, &b, true, &keys) == (a.kind && b.kind ? -order : order));
        CHECK(!kind_is_exact(a.kind) || !kind_is_exact(b.kind) || value_compare_numbers(&a, &b) == order);
    }
    arena_free(&arena);
    buffer_free(&keys);
}

/* Numbers of up to 24 digits that often share the first ones, so that keys of one, two and three chunks meet. */
static Value random_near_number(Arena *arena) {
    Buffer text = {0};
    size_t count = 1 + random_below(24), point = 1 + random_below(3) * random_below(10);
    buffer_append_repeated(&text, '-', random_below(2));
    for (size_t i = 0; i < count; i++) {
        buffer_append_repeated(&text, '.', i == point);
        buffer_append_byte(&text, (uint8_t)(random_below(i ? 12 : 2) ? '0' : "19"[random_below(2)]));
    }
    Value value = value_text(KIND_UNTYPED, (Slice){arena_copy(arena, text.data, text.size), text.size});
    buffer_free(&text);
    return value;
}

static void numbers_have_one_order_whether_typed_or_spelled(void) {
    Arena arena = {0};
    Buffer keys = {0};
    for (int i = 0; i < 100000; i++, arena_reset(&arena)) {
        Value a = random_near_number(&arena), b = random_near_number(&arena), typed_a, typed_b;
        CHECK(value_parse_number(a.text, &typed_a) && value_parse_number(b.text, &typed_b));
        int order = value_compare_numbers(&typed_a, &typed_b);
        CHECK(compare_keys(&typed_a, &typed_b, false, &keys) == order);
        CHECK(compare_keys(&a, &b, false, &keys) == (order ? order : slice_compare(a.text, b.text)));
        CHECK(!order || compare_keys(&a, &typed_b, true, &keys) == -order);
    }
    arena_free(&arena);
    buffer_free(&keys);
}

static void append_random_json(Buffer *out, unsigned depth) {
    static const char *const pieces[] = {"}", "{", "]", "[", "words and more words", "\\\"", "\\\\"};
    size_t kind = random_below(depth < 6 ? 4 : 2), known = COUNT_OF(pieces) - (random_below(30) ? 2 : 0);
    buffer_append_byte(out, (uint8_t) "1\"[{"[kind]);
    for (size_t i = 0, count = kind ? random_below(6) : 0; i < count; i++) {
        buffer_append_string(out, kind == 1 ? pieces[random_below(known)] : i ? ", " : "");
        buffer_append_string(out, kind == 3 ? "\"k\":" : "");
        if (kind > 1)
            append_random_json(out, depth + 1);
    }
    buffer_append_byte(out, (uint8_t) "0\"]}"[kind]);
}

static void json_items_end_where_they_were_written(void) {
    Buffer text = {0};
    for (int round = 0; round < 3000; round++) {
        size_t ends[3];
        text.size = 0;
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            buffer_append_byte(&text, i ? ',' : '[');
            append_random_json(&text, 0);
            ends[i] = text.size;
        }
        buffer_append_byte(&text, ']');
        CHECK(json_skip_value(text.data, text.data + text.size) == text.data + text.size);
        JsonItems items = json_items(buffer_slice(&text));
        Slice key, item;
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            CHECK(json_next(&items, &key, &item) && item.data + item.size == text.data + ends[i]);
        CHECK(!json_next(&items, &key, &item));
    }
    buffer_free(&text);
}

const Test tests[] = {
    TEST(json_items_end_where_they_were_written),
    TEST(every_kind_and_layout_round_trips),
    TEST(every_cut_and_flipped_bit_is_an_error),
    TEST(forged_frames_are_refused_or_harmless),
    TEST(sort_keys_order_as_comparisons_do),
    TEST(numbers_have_one_order_whether_typed_or_spelled),
    {0},
};
