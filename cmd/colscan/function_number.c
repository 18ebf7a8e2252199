/* Arithmetic. Integers and decimals are exact to 38 digits; a float on either side makes the result a double. */
#include "colscan/function.h"

#include <math.h>

enum { ADD = '+', SUBTRACT = '-', MULTIPLY = '*', DIVIDE = '/', QUOTIENT = 'q', REMAINDER = '%' };

static double real_arithmetic(int operation, double a, double b) {
    switch (operation) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case REMAINDER: return fmod(a, b);
    default: return a / b;
    }
}

static bool exact_arithmetic(int operation, Value a, Value b, Value *result) {
    Int128 *integer = &result->integer;
    if (operation == MULTIPLY) {
        result->scale = a.scale + b.scale;
        return !__builtin_mul_overflow(a.integer, b.integer, integer);
    }
    result->scale = MAX(a.scale, b.scale);
    if (a.scale != b.scale &&
        !(number_scale_up(&a.integer, result->scale - a.scale) && number_scale_up(&b.integer, result->scale - b.scale)))
        return false;
    if (operation == ADD || operation == SUBTRACT)
        return !(operation == ADD ? __builtin_add_overflow(a.integer, b.integer, integer)
                                  : __builtin_sub_overflow(a.integer, b.integer, integer));
    *integer = operation == QUOTIENT ? a.integer / b.integer : a.integer % b.integer;
    return true;
}

static bool arithmetic(Call *call, Value *result) {
    Value *a = &call->args[0], *b = &call->args[1];
    int operation = call->variant;
    if ((operation == ADD || operation == SUBTRACT) && (kind_is_moment(a->kind) || kind_is_moment(b->kind)))
        return time_arithmetic(call, result);
    /* Text has no width of its own, so its integers may grow past 64 bits. */
    bool may_grow = kind_is_text(a->kind) || kind_is_text(b->kind);
    if (!coerce_number(call->evaluator, call->expr->args[0], a) ||
        !coerce_number(call->evaluator, call->expr->args[1], b))
        return false;
    Kind kind = MAX(MAX(a->kind, b->kind), KIND_LONG);
    if ((operation == QUOTIENT || (operation == REMAINDER && !kind_is_real(kind))) && value_to_double(b) == 0)
        return true;
    if (kind_is_real(kind) || operation == DIVIDE || (operation == QUOTIENT && kind == KIND_DECIMAL)) {
        double x = value_to_double(a), y = value_to_double(b);
        *result = value_double(real_arithmetic(operation, x, y));
        return !isinf(result->real) || isinf(x) || isinf(y) || y == 0 || function_overflow(call);
    }
    result->kind = kind;
    if (a->wide || b->wide || !exact_arithmetic(operation, *a, *b, result))
        return function_overflow(call);
    if (kind == KIND_LONG && may_grow && !number_fits_long(result->integer))
        result->kind = KIND_BIGINTEGER;
    return value_in_range(result->kind, result->integer, result->scale) || function_overflow(call);
}

/* Reads text of plain integers in place. */
static bool as_integers(Vector *vector, Selection rows, Arena *arena) {
    if (vector->layout != LAYOUT_TEXT)
        return vector->layout == LAYOUT_INTEGER && (vector->kind == KIND_INT || vector->kind == KIND_LONG);
    int64_t *integers = ARENA_ARRAY(arena, int64_t, selection_extent(rows));
    for (uint32_t i = 0, scale; integers && i < rows.count; i++) {
        Slice text = vector_text(vector, rows.rows[i]);
        if (!number_parse_plain(text.data, text.size, &integers[rows.rows[i]], &scale) || scale)
            return false;
    }
    if (integers)
        *vector = (Vector){.layout = LAYOUT_INTEGER, .kind = KIND_LONG, .integers = integers};
    return integers;
}

static const double *as_reals(const Vector *vector, Selection rows, Arena *arena) {
    if (vector->layout == LAYOUT_REAL)
        return vector->reals;
    bool readable = vector->layout == LAYOUT_TEXT || (vector->layout == LAYOUT_INTEGER && kind_is_exact(vector->kind));
    double *reals = readable ? ARENA_ARRAY(arena, double, selection_extent(rows)) : NULL;
    for (uint32_t i = 0; reals && i < rows.count; i++) {
        uint32_t row = rows.rows[i], scale = vector->scale;
        int64_t unscaled = vector->integers[row];
        if (vector->layout == LAYOUT_TEXT &&
            !number_parse_plain(vector_text(vector, row).data, vector->spans[row].size, &unscaled, &scale))
            return NULL;
        reals[row] = scale ? number_to_double(unscaled, scale) : (double)unscaled;
    }
    return reals;
}

/* Anything unusual, overflow included, is left to the general loop, which knows what to say. */
static bool integers_at_once(int operation, const int64_t *a, const int64_t *b, Selection rows, int64_t *out) {
    bool unusual = false;
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        if (operation == ADD)
            unusual |= __builtin_add_overflow(a[row], b[row], &out[row]);
        else if (operation == SUBTRACT)
            unusual |= __builtin_sub_overflow(a[row], b[row], &out[row]);
        else if (operation == MULTIPLY)
            unusual |= __builtin_mul_overflow(a[row], b[row], &out[row]);
        else if (b[row] <= 0)
            return false;
        else
            out[row] = operation == QUOTIENT ? a[row] / b[row] : a[row] % b[row];
    }
    return !unusual;
}

static bool arithmetic_at_once(Evaluator *evaluator, const Expr *expr, Vector *args, Selection rows, Vector *result) {
    Arena *arena = evaluator->arena;
    int operation = expr->function->variant;
    void *out = ARENA_ARRAY(arena, int64_t, selection_extent(rows));
    if (operation != DIVIDE && args[0].layout != LAYOUT_REAL && args[1].layout != LAYOUT_REAL) {
        *result = (Vector){.layout = LAYOUT_INTEGER, .kind = KIND_LONG, .integers = out};
        return out && as_integers(&args[0], rows, arena) && as_integers(&args[1], rows, arena) &&
               integers_at_once(operation, args[0].integers, args[1].integers, rows, out);
    }
    const double *a = as_reals(&args[0], rows, arena), *b = as_reals(&args[1], rows, arena);
    bool usual = out && a && b;
    double *reals = out;
    for (uint32_t i = 0; usual && i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        reals[row] = real_arithmetic(operation, a[row], b[row]);
        usual = isfinite(reals[row]);
    }
    *result = (Vector){.layout = LAYOUT_REAL, .kind = KIND_DOUBLE, .reals = reals};
    return usual;
}

static Field infer_arithmetic(const Binding *binding, const Expr *expr, Arena *arena) {
    (void)arena;
    const Field *a = function_argument_type(binding, expr, 0), *b = function_argument_type(binding, expr, 1);
    int operation = expr->function->variant;
    Kind kind = MAX(MAX(a->kind, b->kind), KIND_LONG);
    if (kind_is_real(a->kind) || kind_is_real(b->kind) || operation == DIVIDE ||
        (operation == QUOTIENT && kind == KIND_DECIMAL))
        return (Field){.kind = KIND_DOUBLE};
    if (!kind_is_exact(kind))
        return (Field){.kind = KIND_ANY};
    unsigned scale = operation == MULTIPLY ? a->scale + b->scale : MAX(a->scale, b->scale);
    return (Field){.kind = kind, .scale = scale > NUMBER_MAX_DIGITS ? SCALE_VARIES : (uint8_t)scale};
}

enum { NEGATE, ABSOLUTE, FLOOR, CEILING, ROUND };

static bool change_sign(Call *call, Value *result) {
    *result = call->args[0];
    if (kind_is_real(result->kind)) {
        result->real = call->variant == NEGATE ? -result->real : fabs(result->real);
        return true;
    }
    if (result->wide)
        return function_overflow(call);
    result->integer = call->variant == NEGATE || result->integer < 0 ? -result->integer : result->integer;
    result->kind = MAX(result->kind, KIND_LONG);
    if (result->kind == KIND_LONG && !number_fits_long(result->integer))
        return function_overflow(call);
    if (call->expr->args[0]->kind == EXPR_CONSTANT && result->kind == KIND_BIGINTEGER &&
        number_fits_long(result->integer))
        result->kind = KIND_LONG;
    return true;
}

static bool sign_at_once(Evaluator *evaluator, const Expr *expr, Vector *args, Selection rows, Vector *result) {
    int64_t *out = ARENA_ARRAY(evaluator->arena, int64_t, selection_extent(rows));
    if (!out || !as_integers(args, rows, evaluator->arena))
        return false;
    const bool negates = expr->function->variant == NEGATE;
    bool overflows = false;
    for (uint32_t i = 0; i < rows.count; i++) {
        int64_t integer = args->integers[rows.rows[i]], negated;
        overflows |= __builtin_sub_overflow(0, integer, &negated);
        out[rows.rows[i]] = negates ? negated : MAX(integer, negated);
    }
    *result = (Vector){.layout = LAYOUT_INTEGER, .kind = KIND_LONG, .integers = out};
    return !overflows;
}

static double round_real(int variant, double real, int digits) {
    if (variant != ROUND)
        return variant == FLOOR ? floor(real) : ceil(real);
    double unit = (double)number_power((unsigned)(digits < 0 ? -digits : digits));
    double rounded = digits < 0 ? round(real / unit) * unit : round(real * unit) / unit;
    return isfinite(rounded) ? rounded : real;
}

/* What to add to a quotient that was cut towards zero, and left `rest`. */
static int rounding_step(int variant, Int128 rest, Int128 unit) {
    if (variant == FLOOR)
        return rest < 0 ? -1 : 0;
    if (variant == CEILING)
        return rest > 0 ? 1 : 0;
    return MAX(rest, -rest) >= unit / 2 ? COMPARE(rest, 0) : 0;
}

static bool round_number(Call *call, Value *result) {
    Int128 wanted = call->expr->count > 1 ? call->args[1].integer : 0;
    int digits = (int)MIN(MAX(wanted, -NUMBER_MAX_DIGITS), NUMBER_MAX_DIGITS);
    *result = call->args[0];
    if (kind_is_real(result->kind)) {
        double rounded = round_real(call->variant, result->real, digits);
        result->real = result->kind == KIND_FLOAT ? (float)rounded : rounded;
        return true;
    }
    result->kind = MAX(result->kind, KIND_LONG);
    if (result->wide || result->scale - digits > NUMBER_MAX_DIGITS)
        return function_overflow(call);
    if (digits >= result->scale)
        return true;
    Int128 unit = number_power((unsigned)(result->scale - digits)), rest = result->integer % unit;
    result->integer = result->integer / unit + rounding_step(call->variant, rest, unit);
    result->scale = (uint8_t)MAX(digits, 0);
    return (number_scale_up(&result->integer, (unsigned)MAX(-digits, 0)) &&
            value_in_range(result->kind, result->integer, result->scale)) ||
           function_overflow(call);
}

static Field infer_same(const Binding *binding, const Expr *expr, Arena *arena) {
    (void)arena;
    const Field *type = function_argument_type(binding, expr, 0);
    Field result = function_plain_type(kind_is_number(type->kind) ? MAX(type->kind, KIND_LONG) : KIND_ANY);
    if (expr->function->variant <= ABSOLUTE && type->kind == KIND_DECIMAL)
        return *type;
    return result;
}

enum { SQUARE_ROOT, NATURAL_LOG, LOG_10, LOG_2, EXPONENTIAL, POWER };

static double (*const real_functions[])(double) = {sqrt, log, log10, log2, exp};

static bool real_function(Call *call, Value *result) {
    double x = value_to_double(&call->args[0]), y = call->variant == POWER ? value_to_double(&call->args[1]) : 0;
    if (call->variant <= LOG_2 && (x < 0 || (x == 0 && call->variant != SQUARE_ROOT)))
        return evaluator_reject(call->evaluator, call->expr->args[0], &call->args[0],
                                call->variant ? "has no logarithm; guard it with case or -w"
                                              : "has no square root; guard it with case or -w");
    *result = value_double(call->variant == POWER ? pow(x, y) : real_functions[call->variant](x));
    return !isinf(result->real) || isinf(x) || isinf(y) || x == 0 || function_overflow(call);
}

static bool reals_at_once(Evaluator *evaluator, const Expr *expr, Vector *args, Selection rows, Vector *result) {
    int variant = expr->function->variant;
    const double *x = as_reals(&args[0], rows, evaluator->arena),
                 *y = variant == POWER ? as_reals(&args[1], rows, evaluator->arena) : x;
    double *reals = ARENA_ARRAY(evaluator->arena, double, selection_extent(rows));
    bool usual = x && y && reals;
    for (uint32_t i = 0; usual && i < rows.count; i++) {
        uint32_t row = rows.rows[i];
        reals[row] = variant == POWER ? pow(x[row], y[row]) : real_functions[variant](x[row]);
        usual = isfinite(reals[row]);
    }
    *result = (Vector){.layout = LAYOUT_REAL, .kind = KIND_DOUBLE, .reals = reals};
    return usual;
}

#define REAL_FUNCTION(name, arguments, which) \
    { name, arguments, arguments, "n", real_function, KIND_DOUBLE, which, .vectorised = reals_at_once }
#define OPERATOR(symbol, operation) \
    { \
        symbol, 2, 2, "*", arithmetic, .variant = (operation), .infer = infer_arithmetic, \
                                       .vectorised = arithmetic_at_once \
    }

const Function number_functions[] = {
    OPERATOR("+", ADD),
    OPERATOR("-", SUBTRACT),
    OPERATOR("*", MULTIPLY),
    OPERATOR("/", DIVIDE),
    OPERATOR("//", QUOTIENT),
    OPERATOR("%", REMAINDER),
    {"negate", 1, 1, "n", change_sign, .variant = NEGATE, .infer = infer_same, .vectorised = sign_at_once},
    {"abs", 1, 1, "n", change_sign, .variant = ABSOLUTE, .infer = infer_same, .vectorised = sign_at_once},
    {"floor", 1, 1, "n", round_number, .variant = FLOOR, .infer = infer_same},
    {"ceil", 1, 1, "n", round_number, .variant = CEILING, .infer = infer_same},
    {"round", 1, 2, "ni", round_number, .variant = ROUND, .infer = infer_same},
    REAL_FUNCTION("sqrt", 1, SQUARE_ROOT),
    REAL_FUNCTION("ln", 1, NATURAL_LOG),
    REAL_FUNCTION("log10", 1, LOG_10),
    REAL_FUNCTION("log2", 1, LOG_2),
    REAL_FUNCTION("exp", 1, EXPONENTIAL),
    REAL_FUNCTION("pow", 2, POWER),
    {0},
};
