/* `like` and `ilike`. A pattern is the pieces between its percent signs; each is matched as early as it fits. */
#include "base/scan.h"
#include "base/text.h"
#include "colscan/compare.h"

typedef struct {
    Slice text;
    const bool *is_wild; /* by byte: an underscore. NULL if the piece has none. */
} Piece;

typedef struct {
    Piece *pieces;
    size_t count;
} Pattern;

static bool compile(Slice text, int escape, Pattern *pattern, Arena *arena, Error *error) {
    uint8_t *bytes = arena_allocate(arena, text.size);
    bool *wild = ARENA_ARRAY(arena, bool, text.size);
    *pattern = (Pattern){ARENA_ARRAY(arena, Piece, text.size + 1), 1};
    if (!bytes || !wild || !pattern->pieces)
        return error_memory(error);
    Piece *piece = pattern->pieces;
    *piece = (Piece){{bytes, 0}, NULL};
    for (size_t i = 0, used = 0; i < text.size; i++) {
        bool escaped = text.data[i] == escape;
        if (escaped && ++i == text.size)
            return error_usage(error, "the pattern '%s' ends with its escape character", text_excerpt(text).text);
        if (!escaped && text.data[i] == '%') {
            piece = &pattern->pieces[pattern->count++];
            *piece = (Piece){{bytes + used, 0}, NULL};
            continue;
        }
        wild[used] = !escaped && text.data[i] == '_';
        if (wild[used])
            piece->is_wild = wild + used - piece->text.size;
        bytes[used++] = text.data[i];
        piece->text.size++;
    }
    return true;
}

/* Where the piece ends if it starts at `at`, or SIZE_MAX. */
static inline size_t match_at(const Piece *piece, Slice text, size_t at) {
    if (!piece->is_wild)
        return text.size - at >= piece->text.size && equal_padded(text.data + at, piece->text.data, piece->text.size)
                   ? at + piece->text.size
                   : SIZE_MAX;
    for (size_t i = 0; i < piece->text.size; i++) {
        if (at == text.size || (!piece->is_wild[i] && text.data[at] != piece->text.data[i]))
            return SIZE_MAX;
        at += piece->is_wild[i] ? text_character_size(slice_from(text, at)) : 1;
    }
    return at;
}

/* The end of the piece's first match from `at` on, or of the one that ends the text; else SIZE_MAX. */
static size_t match_from(const Piece *piece, Slice text, size_t at, bool at_end) {
    if (!piece->text.size)
        return at_end ? text.size : at;
    if (!piece->is_wild && at_end)
        return text.size - at >= piece->text.size ? match_at(piece, text, text.size - piece->text.size) : SIZE_MAX;
    if (!piece->is_wild) {
        const uint8_t *found = scan_kernels()->find(slice_from(text, at), piece->text);
        return found ? (size_t)(found - text.data) + piece->text.size : SIZE_MAX;
    }
    for (; at < text.size; at += text_character_size(slice_from(text, at))) {
        size_t end = match_at(piece, text, at);
        if (at_end ? end == text.size : end != SIZE_MAX)
            return end;
    }
    return SIZE_MAX;
}

static bool matches(const Pattern *pattern, Slice text) {
    size_t at = match_at(&pattern->pieces[0], text, 0);
    for (size_t i = 1; i < pattern->count && at != SIZE_MAX; i++)
        at = match_from(&pattern->pieces[i], text, at, i + 1 == pattern->count);
    return at == text.size;
}

static bool compile_value(const Expr *expr, Slice text, Pattern *pattern, Arena *arena, Error *error) {
    return (!expr->ignores_case || text_in_case(&text, false, arena) || error_memory(error)) &&
           compile(text, expr->count > 2 ? expr->args[2]->value.text.data[0] : -1, pattern, arena, error);
}

bool like_prepare(Program *program, Expr *expr, Error *error) {
    if (expr->args[1]->kind != EXPR_CONSTANT || expr->args[1]->value.kind != KIND_STRING)
        return true;
    expr->prepared = ARENA_ARRAY(program->arena, Pattern, 1);
    return expr->prepared ? compile_value(expr, expr->args[1]->value.text, expr->prepared, program->arena, error)
                          : error_memory(error);
}

bool like_test(Evaluator *evaluator, const Expr *expr, Selection rows, uint8_t *truth) {
    Vector texts, patterns;
    if (!evaluate_operand(evaluator, expr->args[0], &rows, truth, &texts) ||
        (!expr->prepared && !evaluate_operand(evaluator, expr->args[1], &rows, truth, &patterns)))
        return false;
    if (expr->prepared && !expr->ignores_case && texts.layout == LAYOUT_TEXT) {
        for (uint32_t i = 0; i < rows.count; i++)
            truth[rows.rows[i]] = matches(expr->prepared, vector_text(&texts, rows.rows[i]));
        return true;
    }
    ArenaMark mark = arena_mark(evaluator->arena);
    for (uint32_t i = 0; i < rows.count; i++, arena_rewind(evaluator->arena, mark)) {
        Value text = vector_get(&texts, rows.rows[i]);
        Pattern own;
        if (!expr->prepared) {
            Value pattern = vector_get(&patterns, rows.rows[i]);
            if (!coerce_text(evaluator, &pattern) ||
                !compile_value(expr, pattern.text, &own, evaluator->arena, evaluator->error))
                return false;
        }
        if ((!kind_is_text(text.kind) && !coerce_text(evaluator, &text)) ||
            (expr->ignores_case && !evaluator_check(evaluator, text_in_case(&text.text, false, evaluator->arena))))
            return false;
        truth[rows.rows[i]] = matches(expr->prepared ? expr->prepared : &own, text.text);
    }
    return true;
}

Slice like_prefix(const Expr *expr) {
    const Piece *first = expr->prepared && !expr->ignores_case ? ((const Pattern *)expr->prepared)->pieces : NULL;
    return first && !first->is_wild ? first->text : slice_of("");
}
