/* Functions and operators of single values. Adding one is a row in its family's table. */
#ifndef COLSCAN_FUNCTION_H
#define COLSCAN_FUNCTION_H

#include "colscan/evaluate.h"
#include "tuple/json.h"

enum { FUNCTION_MAX_ARGUMENTS = 64 };

typedef struct {
    Evaluator *evaluator;
    const Expr *expr;
    int variant; /* the function's */
    Value args[FUNCTION_MAX_ARGUMENTS];
} Call;

struct Function {
    const char *name; /* NULL ends a table */
    unsigned fewest, most;
    /* What each argument is turned into: s text, n number, i integer, t moment, * nothing. The last repeats. */
    const char *takes;
    /* The result starts null. Its text may borrow from the arguments or the evaluator's arena. */
    bool (*call)(Call *call, Value *result);
    Kind result;
    int variant;
    /* The rest are optional. */
    Field (*infer)(const Binding *binding, const Expr *expr, Arena *arena);
    bool (*prepare)(Program *program, Expr *expr, Error *error);
    /* A tight loop, for rows without nulls unless it sees those. False if it does not apply, and then `call` is used.
     */
    bool (*vectorised)(Evaluator *evaluator, const Expr *expr, Vector *args, Selection rows, Vector *result);
    bool sees_nulls; /* otherwise a null argument gives null */
};

extern const Function number_functions[], text_functions[], pattern_functions[], time_functions[], nested_functions[],
    cast_functions[];

const Function *function_find(Slice name);
void function_suggest(Suggestion *suggestion);
bool function_evaluate(Evaluator *evaluator, const Expr *expr, Selection rows, Vector *result);

static inline Field function_plain_type(Kind kind) {
    return (Field){.kind = kind, .scale = kind_has_scale(kind) ? SCALE_VARIES : 0};
}

static inline const Field *function_argument_type(const Binding *binding, const Expr *expr, uint32_t index) {
    return &binding->types[expr->args[index]->id];
}

/* For `prepare`: the argument, which must be a string literal. */
bool function_literal(const Expr *expr, uint32_t index, Slice *text, Error *error);
bool function_overflow(const Call *call);

/* `+` and `-` where a side is a date or a time. */
bool time_arithmetic(Call *call, Value *result);

/* Walks the items of a list, or of a JSON array. */
typedef struct {
    Cursor tagged;
    JsonItems json;
    bool is_json;
} ListItems;

bool list_items(Evaluator *evaluator, const Expr *expr, const Value *list, ListItems *items);
Step list_next(Evaluator *evaluator, ListItems *items, Value *item);

#endif
