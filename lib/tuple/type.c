#include "tuple/type.h"

const char *kind_name(Kind kind) {
    static const char *const names[KIND_COUNT] = {
        "null",      "boolean",         "int",     "long",   "biginteger",
        "decimal",   "float",           "double",  "date",   "time",
        "timestamp", "local_timestamp", "untyped", "string", "bytes",
        "json",      "struct",          "list",    "map",    "any",
    };
    return names[kind];
}

void type_append_name(Buffer *out, const Field *type) {
    buffer_append_string(out, kind_name(type->kind));
    if (type->kind == KIND_DECIMAL && type->precision && type->scale != SCALE_VARIES)
        buffer_printf(out, "(%u,%u)", type->precision, type->scale);
    if (!kind_is_nested(type->kind))
        return;
    buffer_append_byte(out, '<');
    for (uint32_t i = 0; i < type->child_count; i++) {
        buffer_append_string(out, i ? "," : "");
        if (type->kind == KIND_STRUCT)
            buffer_printf(out, "%.*s:", SLICE_ARGS(type->children[i].name));
        type_append_name(out, &type->children[i]);
    }
    buffer_append_byte(out, '>');
}

bool type_equal(const Field *a, const Field *b) {
    if (a->kind != b->kind || a->scale != b->scale || a->precision != b->precision || a->child_count != b->child_count)
        return false;
    for (uint32_t i = 0; i < a->child_count; i++)
        if (!type_equal(&a->children[i], &b->children[i]) ||
            (a->kind == KIND_STRUCT && !slice_equal(a->children[i].name, b->children[i].name)))
            return false;
    return true;
}

bool type_copy(Field *to, const Field *from, Arena *arena) {
    Field copy = *from, *children = ARENA_ARRAY(arena, Field, from->child_count);
    copy.name.data = arena_copy(arena, from->name.data, from->name.size);
    copy.children = children;
    if (!children || !copy.name.data)
        return false;
    for (uint32_t i = 0; i < from->child_count; i++)
        if (!type_copy(&children[i], &from->children[i], arena))
            return false;
    *to = copy;
    return true;
}

/* Digits before the point, or more than any precision if there is no bound. */
static int whole_digits(const Field *type) {
    if (type->kind == KIND_INT || type->kind == KIND_LONG)
        return type->kind == KIND_INT ? 10 : 19;
    return type->kind == KIND_DECIMAL && type->precision ? type->precision - type->scale : UINT8_MAX + 1;
}

static bool widen_scalar(Field *type, const Field *other) {
    Kind low = MIN(type->kind, other->kind), high = MAX(type->kind, other->kind);
    if (high == KIND_ANY || (low == KIND_UNTYPED && high == KIND_STRING)) {
        *type = (Field){.name = type->name, .kind = KIND_ANY};
        return true;
    }
    bool is_lossless = low == high || (kind_is_exact(low) && kind_is_exact(high)) ||
                       (low == KIND_STRING && high == KIND_BYTES) ||
                       (high == KIND_DOUBLE && (low == KIND_FLOAT || low == KIND_INT));
    if (!is_lossless)
        return false;
    int whole = MAX(whole_digits(type), whole_digits(other));
    type->kind = high;
    type->scale = MAX(type->scale, other->scale);
    type->precision = high == KIND_DECIMAL && whole + type->scale <= UINT8_MAX ? (uint8_t)(whole + type->scale) : 0;
    return true;
}

static bool widen_children(Field *type, const Field *other, Arena *arena, bool *possible) {
    Field *children = ARENA_ARRAY(arena, Field, type->child_count + other->child_count);
    if (!children)
        return false;
    uint32_t count = type->child_count;
    for (uint32_t i = 0; i < count; i++)
        children[i] = type->children[i];
    for (uint32_t i = 0; i < other->child_count && *possible; i++) {
        const Field *child = &other->children[i];
        uint32_t at = i;
        if (type->kind == KIND_STRUCT && (i >= count || !slice_equal(children[i].name, child->name)))
            for (at = 0; at < count && !slice_equal(children[at].name, child->name);)
                at++;
        if (!(at < count ? type_widen(&children[at], child, arena, possible)
                         : type_copy(&children[count++], child, arena)))
            return false;
    }
    type->children = children;
    type->child_count = count;
    return true;
}

bool type_widen(Field *type, const Field *other, Arena *arena, bool *possible) {
    *possible = true;
    if (other->kind == KIND_NULL || type_equal(type, other))
        return true;
    if (type->kind == KIND_NULL) {
        Field renamed = *other;
        renamed.name = type->name;
        return type_copy(type, &renamed, arena);
    }
    if (type->kind == other->kind && kind_is_nested(type->kind))
        return widen_children(type, other, arena, possible);
    *possible = widen_scalar(type, other);
    return true;
}
