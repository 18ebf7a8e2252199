/* Random values of every kind, for property tests. */
#ifndef TEST_RANDOM_VALUES_H
#define TEST_RANDOM_VALUES_H

#include "check.h"
#include "tuple/value.h"

static inline Value random_value(Kind kind, Arena *arena, int depth);

static inline Value random_with_text(Kind kind, Arena *arena, int depth) {
    Buffer text = {0};
    for (size_t i = 0, count = depth < 3 ? 2 * random_below(3) : 0; kind_is_nested(kind) && i < count; i++) {
        Value item = random_value(kind == KIND_STRUCT && i % 2 == 0 ? KIND_STRING : KIND_ANY, arena, depth + 1);
        value_encode(&text, &item);
    }
    if (kind == KIND_JSON)
        buffer_append_string(&text, "{\"a\":[1,null]}");
    else if (kind == KIND_UNTYPED && random_below(8))
        random_text(&text, 1 + random_below(5), slice_of("00011259.-+e "));
    else if (!kind_is_nested(kind))
        random_text(&text, random_below(random_below(9) ? 6 : 300),
                    random_below(2) ? (Slice){(const uint8_t *)"\0\1\2ab\"", 6} : (Slice){0});
    Value value = value_text(kind, (Slice){arena_copy(arena, text.data, text.size), text.size});
    buffer_free(&text);
    return value;
}

static inline Value random_value(Kind kind, Arena *arena, int depth) {
    kind = kind == KIND_ANY ? (Kind)random_below(KIND_ANY) : kind;
    if (kind >= KIND_UNTYPED)
        return random_with_text(kind, arena, depth);
    Value value = {.kind = kind};
    if (kind_is_real(kind)) {
        value.real = (float)((int64_t)random_word() >> random_below(64)) / (float)(1 << random_below(9));
        return value;
    }
    if (kind == KIND_BIGINTEGER && !random_below(9))
        return (Value){.kind = kind,
                       .wide = true,
                       .text = {arena_copy(arena, "-1234567890123456789012345678901234567890", 41), 41}};
    value.scale = kind_has_scale(kind) ? (uint8_t)(random_below(2) * 3) : 0;
    while (kind && (value.integer = (Int128)((Uint128)random_word() << 64 | random_word()) >> random_below(128),
                    !value_in_range(kind, value.integer, value.scale)))
        continue;
    return value;
}

#endif
