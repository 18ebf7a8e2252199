#include "splitlines/keyed.h"

#include "splitlines/times.h"

/* Each key takes room in every row of a batch, which may have so many times the rows that would suit its keys. */
enum { TOLERANCE = 3 };

static void release(void *state) {
    Keyed *keyed = state;
    names_free(&keyed->names);
    buffer_free(&keyed->keys);
    buffer_free(&keyed->touched);
    buffer_free(&keyed->bitmap);
    arena_free(&keyed->arena);
}

Keyed *keyed_begin(Parser *parser, Error *error) {
    Keyed *keyed = parser_state(parser, sizeof *keyed, release, error);
    if (!keyed)
        return NULL;
    keyed->parser = parser;
    keyed->error = error;
    keyed->ignored.column = NO_COLUMN;
    keyed->batch++;
    keyed->checked = NULL;
    keyed->touched.size = parser->width = 0;
    keyed->failed = false;
    keyed->unwanted = ARENA_ARRAY(parser->arena, Span, parser->rows);
    if (keyed->unwanted)
        return keyed;
    (void)error_memory(error);
    return NULL;
}

static void fail_for_memory(Keyed *keyed) {
    (void)error_memory(keyed->error);
    keyed->failed = true;
}

Key *keyed_find(const Keyed *keyed, Slice name) {
    uint32_t index = names_find(&keyed->names, name);
    return index == NAME_MISSING ? NULL : BUFFER_ITEMS(&keyed->keys, Key *)[index];
}

Key *keyed_add(Keyed *keyed, Slice name) {
    Parser *parser = keyed->parser;
    uint32_t column = NO_COLUMN, count = (uint32_t)BUFFER_COUNT(&keyed->keys, Key *);
    if (!keyed->failed && parser->place_key)
        keyed->failed = !parser->place_key(parser->key_owner, name, &column, keyed->error);
    if (keyed->failed || (column == NO_COLUMN && count >= MAX_KEYS))
        return &keyed->ignored;
    Key *key = ARENA_ZEROED(&keyed->arena, Key, 1);
    name.data = arena_copy(&keyed->arena, name.data, name.size);
    buffer_append(&keyed->keys, (const void *)&key, sizeof(Key *));
    if (!key || !name.data || keyed->keys.failed || !names_set(&keyed->names, name, count)) {
        fail_for_memory(keyed);
        return &keyed->ignored;
    }
    key->column = column;
    return key;
}

void keyed_learn(Keyed *keyed, Key *previous, Slice lead, Key *key) {
    KeyGuess *guess = &previous->next;
    if (lead.size > KEY_LEAD_MAX || key == &keyed->ignored)
        return;
    *guess = (KeyGuess){key, lead.size, {0}, {0}};
    memcpy(guess->bytes, lead.data, lead.size);
    memset(guess->masks, 0xff, MIN(lead.size, sizeof guess->masks));
}

void keyed_open_column(Keyed *keyed, Key *key) {
    Parser *parser = keyed->parser;
    key->batch = keyed->batch;
    bool is_wanted = !keyed->failed && key->column != NO_COLUMN && parser_wants(parser, key->column);
    parser->width += is_wanted;
    if (is_wanted && parser->rows > TOLERANCE * batch_row_limit(parser->width)) {
        parser->is_too_wide = keyed->failed = true;
    } else if (is_wanted) {
        key->spans = ARENA_ARRAY(parser->arena, Span, parser->rows);
        key->cells = arena_zeroed(parser->arena, parser->rows);
        buffer_append(&keyed->touched, (const void *)&key, sizeof(Key *));
        if (key->spans && key->cells && !keyed->touched.failed)
            return;
        fail_for_memory(keyed);
    }
    key->spans = keyed->unwanted;
    key->cells = (uint8_t *)keyed->unwanted;
}

static const Kind text_kinds[] = {[CELL_UNTYPED] = KIND_UNTYPED, [CELL_STRING] = KIND_STRING, [CELL_JSON] = KIND_JSON};

static Value cell_value(const Parser *parser, const Key *key, uint32_t row) {
    CellKind cell = key->cells[row];
    switch (cell) {
    case CELL_ABSENT: return value_null(true);
    case CELL_NULL: return (Value){0};
    case CELL_TRUE: return value_boolean(true);
    case CELL_FALSE: return value_boolean(false);
    default: return value_text(text_kinds[cell], parser_slice(parser, key->spans[row]));
    }
}

/* Where the values are all one kind of text, they stay where they lie, and the cells become the vector's nulls. */
static bool make_vector(Parser *parser, const Key *key, Vector *vector) {
    static const uint8_t null_marks[CELL_JSON + 1] = {[CELL_ABSENT] = NULL_ABSENT, [CELL_NULL] = NULL_PLAIN};
    Selection rows = parser->selection;
    unsigned seen = 0;
    for (uint32_t i = 0; i < rows.count; i++)
        seen |= 1U << key->cells[rows.rows[i]];
    unsigned kinds = seen & ~(1U << CELL_ABSENT | 1U << CELL_NULL);
    if (kinds != 1U << CELL_UNTYPED && kinds != 1U << CELL_STRING && kinds != 1U << CELL_JSON) {
        Value *values = ARENA_ARRAY(parser->arena, Value, rows.count);
        for (uint32_t i = 0; values && i < rows.count; i++)
            values[i] = cell_value(parser, key, rows.rows[i]);
        return values && vector_from_values(vector, values, rows, parser->arena);
    }
    bool has_nulls = seen != kinds;
    *vector = (Vector){LAYOUT_TEXT, text_kinds[__builtin_ctz(kinds)], .nulls = has_nulls ? key->cells : NULL,
                       .spans = key->spans, .base = parser->text.data};
    for (uint32_t i = 0; has_nulls && i < rows.count; i++) {
        uint8_t *cell = &key->cells[rows.rows[i]];
        *cell = null_marks[*cell];
        if (*cell)
            key->spans[rows.rows[i]] = (Span){0};
    }
    return true;
}

bool keyed_end(Keyed *keyed) {
    Parser *parser = keyed->parser;
    if (keyed->failed || !parser_drop_faults(parser, keyed->error))
        return false;
    parser->field_count = parser->plan ? parser->plan->inputs->count : 0;
    parser->fields = ARENA_ARRAY(parser->arena, Vector, parser->field_count);
    if (!parser->fields)
        return error_memory(keyed->error);
    Vector absent = parser->field_count ? vector_null(true) : (Vector){0};
    for (uint32_t i = 0; i < parser->field_count; i++)
        parser->fields[i] = absent;
    BUFFER_EACH (Key *, key, &keyed->touched)
        if (!make_vector(parser, *key, &parser->fields[(*key)->column]))
            return error_memory(keyed->error);
    return true;
}

typedef struct {
    Input *input;
    Buffer fields;
} FirstKeys;

static bool note_key(void *owner, Slice name, uint32_t *column, Error *error) {
    FirstKeys *first = owner;
    Field field = {{arena_copy(&first->input->arena, name.data, name.size), name.size}, .kind = KIND_ANY};
    *column = NO_COLUMN;
    buffer_append(&first->fields, &field, sizeof field);
    if (!field.name.data || first->fields.failed)
        return error_memory(error);
    return BUFFER_COUNT(&first->fields, Field) <= MAX_KEYS || explain_many_keys(error);
}

bool keyed_start(Input *input, Error *error) {
    FirstKeys first = {.input = input};
    input->schema = (Schema){.time_column = NO_COLUMN, .open = true};
    Parser parser = {.place_key = note_key, .key_owner = &first};
    uint32_t sound, bad;
    bool started = parser_try(&parser, input, 1, &sound, &bad, error);
    input->schema.fields = arena_copy(&input->arena, first.fields.data, first.fields.size);
    input->schema.count = (uint32_t)BUFFER_COUNT(&first.fields, Field);
    buffer_free(&first.fields);
    if (!started || !input->schema.fields)
        return started && error_memory(error);
    input->schema.time_column = times_find_column(input->schema.fields, input->schema.count);
    return true;
}
