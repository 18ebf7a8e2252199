#include "splitlines/nested.h"

#include "tuple/json.h"
#include "tuple/schema.h"

static bool append_scalar(Slice text, const Field *type, const Zone *zone, Buffer *out) {
    Value value;
    bool parsed = value_parse(text, type, zone, &value);
    if (parsed)
        value_encode(out, &value);
    return parsed;
}

static void append_name(Slice name, Buffer *out) {
    Value value = value_text(KIND_STRING, name);
    value_encode(out, &value);
}

static bool append_json(Slice text, const Field *type, const Zone *zone, Buffer *out, Arena *arena);

/* A field that the object lacks is null. A key that the type lacks would be lost, so it does not fit. */
static bool append_json_fields(Slice text, const Field *type, const Zone *zone, Buffer *out, Arena *arena) {
    Slice *members = ARENA_ZEROED(arena, Slice, type->child_count), key, member;
    Value name;
    for (JsonItems items = json_items(text); members && json_next(&items, &key, &member);) {
        uint32_t field = json_to_value(key, &name, arena)
                             ? schema_find(&(Schema){.fields = type->children, .count = type->child_count}, name.text)
                             : NO_COLUMN;
        if (field == NO_COLUMN)
            return false;
        members[field] = member;
    }
    for (uint32_t i = 0; members && i < type->child_count; i++) {
        append_name(type->children[i].name, out);
        if (!append_json(members[i].size ? members[i] : slice_of("null"), &type->children[i], zone, out, arena))
            return false;
    }
    return members;
}

static bool append_json(Slice text, const Field *type, const Zone *zone, Buffer *out, Arena *arena) {
    Value value;
    if (!json_to_value(text, &value, arena))
        return false;
    if (!value.kind || type->kind == KIND_ANY) {
        value_encode(out, &value);
        return true;
    }
    if (!kind_is_nested(type->kind))
        return append_scalar(value.kind == KIND_STRING ? value.text : text, type, zone, out);
    JsonItems items = json_items(text);
    bool fits = value.kind == KIND_JSON && items.is_object == (type->kind != KIND_LIST);
    size_t begun = value_begin_nested(out, type->kind);
    for (Slice key, item; fits && type->kind != KIND_STRUCT && json_next(&items, &key, &item);)
        fits = (!items.is_object || append_json(key, &type->children[0], zone, out, arena)) &&
               append_json(item, &type->children[items.is_object ? 1 : 0], zone, out, arena);
    fits = fits && (type->kind != KIND_STRUCT || append_json_fields(text, type, zone, out, arena));
    value_end_nested(out, begun);
    return fits;
}

bool nested_from_json(Slice text, const Field *type, const Zone *zone, Buffer *out, Arena *arena) {
    text = slice_trim(text);
    return json_skip_value(text.data, text.data + text.size) == text.data + text.size &&
           append_json(text, type, zone, out, arena);
}

/* Takes the text before the next `stop` outside brackets. False if there is none, and it took all. */
static bool take_item(Slice *text, uint8_t stop, Slice *item) {
    size_t size = 0;
    for (long depth = 0; size < text->size && (depth > 0 || text->data[size] != stop); size++) {
        uint8_t byte = text->data[size];
        if (byte == '(' || byte == '{' || byte == '[')
            depth++;
        else if (byte == ')' || byte == '}' || byte == ']')
            depth--;
    }
    bool found = size < text->size;
    *item = (Slice){text->data, size};
    *text = slice_from(*text, size + found);
    return found;
}

static const char *brackets_of(Kind kind) {
    switch (kind) {
    case KIND_STRUCT: return "()";
    case KIND_LIST: return "{}";
    default: return "[]";
    }
}

static bool take_brackets(Slice *text, const char *pair) {
    bool found = text->size >= 2 && text->data[0] == (uint8_t)pair[0] && text->data[text->size - 1] == (uint8_t)pair[1];
    if (found)
        *text = (Slice){text->data + 1, text->size - 2};
    return found;
}

static bool append_pig_item(Slice item, const Field *container, uint32_t index, const Zone *zone, Buffer *out) {
    const Field *type = &container->children[container->kind == KIND_STRUCT ? index : container->child_count - 1];
    Slice key;
    if (container->kind == KIND_STRUCT)
        append_name(type->name, out);
    if (container->kind == KIND_MAP &&
        !(take_item(&item, '#', &key) && append_scalar(key, &container->children[0], zone, out)))
        return false;
    /* A bag holds only tuples, so a list's plain item is a tuple of one. */
    if (container->kind == KIND_LIST && type->kind != KIND_STRUCT && type->kind != KIND_ANY)
        take_brackets(&item, "()");
    return nested_from_pig(item, type, zone, out);
}

bool nested_from_pig(Slice text, const Field *type, const Zone *zone, Buffer *out) {
    if (!text.size) {
        value_encode(out, &(Value){0});
        return true;
    }
    if (!kind_is_nested(type->kind))
        return append_scalar(text, type, zone, out);
    if (!take_brackets(&text, brackets_of(type->kind)))
        return false;
    size_t begun = value_begin_nested(out, type->kind);
    bool fits = true, more = text.size > 0;
    for (uint32_t index = 0; fits && (type->kind == KIND_STRUCT ? index < type->child_count : more); index++) {
        Slice item;
        more = take_item(&text, ',', &item);
        fits = append_pig_item(item, type, index, zone, out);
    }
    value_end_nested(out, begun);
    return fits && !more;
}
