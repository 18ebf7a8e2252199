#include "colscan/memo.h"

/* Above the OR of all real truths, so that one test finds them in a batch. */
enum { TRUTH_UNKNOWN = 4, TRUTH_PENDING = 8 };
enum { MOST_TEXT = 4 * 1024 * 1024 };

typedef struct {
    const Expr *expr; /* --summary runs a second program on the same evaluator, and its nodes have the same ids */
    uint64_t identity;
    Buffer truths;  /* by code */
    Buffer numbers; /* by code, and last for null: the number of its value, plus one */
    Buffer values;
    Arena texts;
    size_t text_size;
} Memo;

void memo_free_all(Evaluator *evaluator) {
    BUFFER_EACH (Memo, memo, &evaluator->memos) {
        buffer_free(&memo->truths);
        buffer_free(&memo->numbers);
        buffer_free(&memo->values);
        arena_free(&memo->texts);
    }
    buffer_free(&evaluator->memos);
}

static void forget(Memo *memo) {
    memo->truths.size = memo->numbers.size = memo->values.size = memo->text_size = 0;
    arena_reset(&memo->texts);
}

/* NULL on failure. An empty dictionary still gets memory. */
static void *fill(Evaluator *evaluator, Buffer *buffer, uint8_t byte, size_t size) {
    return evaluator_check(evaluator, buffer_fill_to(buffer, byte, MAX(size, 1U))) ? buffer->data : NULL;
}

static Memo *find_memo(Evaluator *evaluator, const Expr *expr, const Dictionary *dictionary) {
    Memo *memos = fill(evaluator, &evaluator->memos, 0, (expr->id + 1) * sizeof(Memo));
    if (!memos)
        return NULL;
    Memo *memo = &memos[expr->id];
    if (memo->expr != expr || memo->identity != dictionary->identity || memo->text_size > MOST_TEXT)
        forget(memo);
    memo->expr = expr;
    memo->identity = dictionary->identity;
    return memo;
}

static bool test_substituted(Evaluator *evaluator, const Expr *expr, Vector column, uint32_t count, uint8_t *truth) {
    evaluator->substitute = &column;
    bool tested = evaluator_check(evaluator, vector_flatten(&column, selection_all(count), evaluator->arena)) &&
                  evaluate_truth(evaluator, expr, selection_all(count), truth);
    evaluator->substitute = NULL;
    return tested;
}

/* Returns the OR of all that it looked up. */
static uint8_t look_up(const uint8_t *restrict known, const uint32_t *restrict codes, Selection rows,
                       uint8_t *restrict truth) {
    uint8_t all = 0;
    if (selection_is_dense(rows)) {
#pragma GCC unroll 8
        for (uint32_t row = 0; row < rows.count; row++)
            all |= truth[row] = known[codes[row]];
        return all;
    }
    for (uint32_t i = 0; i < rows.count; i++)
        all |= truth[rows.rows[i]] = known[codes[rows.rows[i]]];
    return all;
}

static bool test_entries(Evaluator *evaluator, const Expr *expr, const Vector *column, Selection rows, uint8_t *truth) {
    Memo *memo = find_memo(evaluator, expr, column->dictionary);
    uint8_t *known = memo ? fill(evaluator, &memo->truths, TRUTH_UNKNOWN, column->dictionary->count) : NULL;
    if (!known)
        return false;
    if (look_up(known, column->codes, rows, truth) < TRUTH_UNKNOWN)
        return true;
    uint32_t *fresh = EVALUATOR_ARRAY(evaluator, uint32_t, rows.count), count = 0;
    uint8_t *results = evaluator_allocate(evaluator, rows.count);
    if (!fresh || !results)
        return false;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t code = column->codes[rows.rows[i]];
        if (truth[rows.rows[i]] == TRUTH_UNKNOWN && known[code] == TRUTH_UNKNOWN) {
            known[code] = TRUTH_PENDING;
            fresh[count++] = code;
        }
    }
    bool tested = test_substituted(evaluator, expr,
                                   (Vector){.layout = LAYOUT_CODES, .codes = fresh, .dictionary = column->dictionary},
                                   count, results);
    for (uint32_t i = 0; i < count; i++)
        known[fresh[i]] = tested ? results[i] : TRUTH_UNKNOWN;
    look_up(known, column->codes, rows, truth);
    return tested;
}

bool memo_test(Evaluator *evaluator, const Expr *expr, const Vector *column, Selection rows, uint8_t *truth) {
    Selection present = rows;
    uint8_t for_null[8];
    if (!evaluator_check(evaluator, vector_drop_nulls(column, &present, evaluator->arena)) ||
        !test_entries(evaluator, expr, column, present, truth))
        return false;
    if (present.count == rows.count)
        return true;
    if (!test_substituted(evaluator, expr, vector_null(false), 1, for_null))
        return false;
    for (uint32_t i = 0; i < rows.count; i++)
        if (column->nulls[rows.rows[i]])
            truth[rows.rows[i]] = for_null[0];
    return true;
}

/* Evaluates on the first `count` rows of a column of entries, and appends the results to the memo's values. */
static bool remember(Evaluator *evaluator, const Expr *expr, Vector column, uint32_t count, Memo *memo) {
    Vector results;
    evaluator->substitute = &column;
    bool made = evaluator_check(evaluator, vector_flatten(&column, selection_all(count), evaluator->arena)) &&
                evaluate(evaluator, expr, selection_all(count), &results);
    evaluator->substitute = NULL;
    for (uint32_t i = 0; made && i < count; i++) {
        Value value = vector_get(&results, i);
        if (value_has_text(&value)) {
            value.text.data = arena_copy(&memo->texts, value.text.data, value.text.size);
            memo->text_size += value.text.size;
        }
        buffer_append(&memo->values, &value, sizeof value);
        made = evaluator_check(evaluator, !memo->values.failed && (!value_has_text(&value) || value.text.data));
    }
    return made;
}

bool memo_evaluate(Evaluator *evaluator, const Expr *expr, const Vector *column, Selection rows, Vector *result) {
    Memo *memo = find_memo(evaluator, expr, column->dictionary);
    uint32_t null_code = column->dictionary->count, count = 0;
    uint32_t *numbers = memo ? fill(evaluator, &memo->numbers, 0, (null_code + 1) * sizeof *numbers) : NULL;
    uint32_t *fresh = EVALUATOR_ARRAY(evaluator, uint32_t, rows.count),
             *picks = EVALUATOR_ARRAY(evaluator, uint32_t, rows.count);
    uint8_t *nulls = evaluator_allocate(evaluator, rows.count), any_null = 0;
    Value *values = EVALUATOR_ARRAY(evaluator, Value, rows.count);
    if (!numbers || !fresh || !picks || !nulls || !values)
        return false;
    for (uint32_t i = 0, known = (uint32_t)BUFFER_COUNT(&memo->values, Value); i < rows.count; i++) {
        bool is_null = vector_is_null(column, rows.rows[i]);
        uint32_t code = column->codes[rows.rows[i]], *number = &numbers[is_null ? null_code : code];
        if (!*number) {
            any_null |= nulls[count] = is_null;
            fresh[count++] = code;
            *number = known + count;
        }
        picks[i] = *number - 1;
    }
    Vector entries = {
        .layout = LAYOUT_CODES, .nulls = any_null ? nulls : NULL, .codes = fresh, .dictionary = column->dictionary};
    if (count && !remember(evaluator, expr, entries, count, memo)) {
        forget(memo);
        return false;
    }
    for (uint32_t i = 0; i < rows.count; i++)
        values[i] = BUFFER_ITEMS(&memo->values, Value)[picks[i]];
    return evaluator_check(evaluator, vector_from_values(result, values, rows, evaluator->arena));
}
