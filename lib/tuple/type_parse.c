/* Types as people spell them: today's names, SQL's and Pig's. */
#include "base/number.h"
#include "base/text.h"
#include "tuple/type.h"

static const struct {
    const char *name;
    Kind kind;
} aliases[] = {
    {"bool", KIND_BOOLEAN},          {"integer", KIND_INT},      {"bigint", KIND_LONG},    {"hugeint", KIND_BIGINTEGER},
    {"bigdecimal", KIND_DECIMAL},    {"numeric", KIND_DECIMAL},  {"real", KIND_FLOAT},     {"datetime", KIND_TIMESTAMP},
    {"timestamptz", KIND_TIMESTAMP}, {"chararray", KIND_STRING}, {"varchar", KIND_STRING}, {"text", KIND_STRING},
    {"bytearray", KIND_BYTES},       {"blob", KIND_BYTES},       {"tuple", KIND_STRUCT},   {"bag", KIND_LIST},
};

typedef struct {
    Slice *text;
    Arena *arena;
    Error *error;
    int depth;
} TypeParser;

static bool parse_type(TypeParser *parser, Field *type);

static bool take(Slice *text, uint8_t byte) {
    *text = slice_trim(*text);
    bool found = text->size && text->data[0] == byte;
    *text = slice_from(*text, found);
    return found;
}

static Slice take_word(Slice *text) {
    *text = slice_trim(*text);
    Slice word = {text->data, 0};
    while (word.size < text->size &&
           (is_letter(word.data[word.size]) || is_digit(word.data[word.size]) || word.data[word.size] == '_'))
        word.size++;
    *text = slice_from(*text, word.size);
    return word;
}

static bool expect(TypeParser *parser, uint8_t byte) {
    return take(parser->text, byte) ||
           error_usage(parser->error, "expected '%c' %s%s", byte, parser->text->size ? "at " : "at the end",
                       text_excerpt(*parser->text).text);
}

bool type_parse_name(Slice *text, const char *stops, Slice *name, Arena *arena, Error *error) {
    bool quoted = take(text, '"');
    uint8_t *copy = arena_allocate(arena, text->size);
    if (!copy)
        return error_memory(error);
    *name = (Slice){copy, 0};
    for (; text->size; *text = slice_from(*text, 1)) {
        if (quoted ? text->data[0] == '"' && !slice_starts_with(*text, slice_of("\"\""))
                   : strchr(stops, text->data[0]) != NULL)
            break;
        *text = slice_from(*text, quoted && text->data[0] == '"');
        copy[name->size++] = text->data[0];
    }
    if (quoted && !take(text, '"'))
        return error_usage(error, "a quoted name is never closed");
    if (!quoted)
        *name = slice_trim(*name);
    *text = slice_trim(*text);
    return quoted || name->size || error_usage(error, "a name is missing");
}

static bool set_children(TypeParser *parser, Field *type, const Field *children, size_t count) {
    type->children = arena_copy(parser->arena, children, count * sizeof *children);
    type->child_count = (uint32_t)count;
    return type->children || error_memory(parser->error);
}

static bool parse_fields(TypeParser *parser, Field *type) {
    Buffer fields = {0};
    bool parsed;
    do {
        Field field = {.kind = KIND_UNTYPED};
        parsed = type_parse_name(parser->text, ":,)>", &field.name, parser->arena, parser->error) &&
                 (!take(parser->text, ':') || parse_type(parser, &field));
        buffer_append(&fields, &field, sizeof field);
    } while (parsed && take(parser->text, ','));
    type->kind = KIND_STRUCT;
    parsed = parsed && buffer_check(&fields, parser->error) &&
             set_children(parser, type, BUFFER_ITEMS(&fields, Field), BUFFER_COUNT(&fields, Field));
    buffer_free(&fields);
    return parsed;
}

static bool parse_list(TypeParser *parser, Field *type) {
    Field element = {.name = slice_of("element"), .kind = KIND_ANY};
    if (take(parser->text, '<') && !(parse_type(parser, &element) && expect(parser, '>')))
        return false;
    if (take(parser->text, '{') && !take(parser->text, '}')) {
        /* Pig may name a bag's tuple, to no effect. */
        Slice rest = *parser->text;
        if (take_word(&rest).size && take(&rest, ':'))
            *parser->text = rest;
        if (!parse_type(parser, &element) || !expect(parser, '}'))
            return false;
    }
    return set_children(parser, type, &element, 1);
}

static bool parse_map(TypeParser *parser, Field *type) {
    Field parts[] = {{.name = slice_of("key"), .kind = KIND_STRING}, {.name = slice_of("value"), .kind = KIND_ANY}};
    if (take(parser->text, '<') &&
        !(parse_type(parser, &parts[0]) && expect(parser, ',') && parse_type(parser, &parts[1]) && expect(parser, '>')))
        return false;
    if (take(parser->text, '[') && !take(parser->text, ']') && !(parse_type(parser, &parts[1]) && expect(parser, ']')))
        return false;
    return set_children(parser, type, parts, 2);
}

/* What is not a small number comes out as too many digits for any decimal. */
static unsigned take_count(Slice *text) {
    enum { TOO_MANY = 999 };
    Slice word = take_word(text);
    unsigned count = 0;
    for (size_t i = 0; i < word.size; i++)
        count = is_digit(word.data[i]) && count < 100 ? count * 10 + (word.data[i] - '0') : TOO_MANY;
    return word.size ? count : TOO_MANY;
}

static bool parse_digits(TypeParser *parser, Field *type) {
    unsigned precision = take_count(parser->text), scale = take(parser->text, ',') ? take_count(parser->text) : 0;
    if (!precision || precision > NUMBER_MAX_DIGITS || scale > precision)
        return error_usage(parser->error, "decimal(P,S) takes 1 to %d digits in all, S of them after the point",
                           NUMBER_MAX_DIGITS);
    type->precision = (uint8_t)precision;
    type->scale = (uint8_t)scale;
    return expect(parser, ')');
}

static Kind find_kind(Slice word, Slice rest) {
    /* Pig lets the bracket stand for the name. */
    if (!word.size)
        return take(&rest, '(') ? KIND_STRUCT : take(&rest, '{') ? KIND_LIST : take(&rest, '[') ? KIND_MAP : KIND_COUNT;
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (slice_is_word(word, aliases[i].name))
            return aliases[i].kind;
    Kind kind = KIND_BOOLEAN;
    while (kind < KIND_COUNT && (kind == KIND_JSON || !slice_is_word(word, kind_name(kind))))
        kind++;
    return kind;
}

static bool parse_details(TypeParser *parser, Field *type) {
    if (type->kind == KIND_DECIMAL && take(parser->text, '('))
        return parse_digits(parser, type);
    if (type->kind == KIND_STRUCT) {
        uint8_t closing = take(parser->text, '<') ? '>' : ')';
        return (closing == '>' || expect(parser, '(')) && parse_fields(parser, type) && expect(parser, closing);
    }
    if (type->kind == KIND_LIST)
        return parse_list(parser, type);
    return type->kind != KIND_MAP || parse_map(parser, type);
}

static bool parse_type(TypeParser *parser, Field *type) {
    Slice word = take_word(parser->text);
    Kind kind = find_kind(word, *parser->text);
    if (kind == KIND_COUNT)
        return error_usage(parser->error,
                           "unknown type '%s'; the types are boolean, int, long, biginteger, decimal, float, "
                           "double, date, time, timestamp, string, bytes, struct, list and map",
                           text_excerpt(word).text);
    if (parser->depth >= TYPE_MAX_DEPTH)
        return error_usage(parser->error, "the type is nested more than %d deep", TYPE_MAX_DEPTH);
    *type = (Field){.name = type->name, .kind = kind, .scale = kind_has_scale(kind) ? SCALE_VARIES : 0};
    parser->depth++;
    bool parsed = parse_details(parser, type);
    parser->depth--;
    return parsed;
}

bool type_parse(Slice *text, Field *type, Arena *arena, Error *error) {
    return parse_type(&(TypeParser){text, arena, error, 0}, type);
}

bool type_parse_fields(Slice text, Field *fields, Arena *arena, Error *error) {
    *fields = (Field){0};
    return parse_fields(&(TypeParser){&text, arena, error, 0}, fields) &&
           (!text.size || error_usage(error, "expected ',' at %s", text_excerpt(text).text));
}
