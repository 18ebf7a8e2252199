/* SQL expressions, by recursive descent. After a failure each step gives a stand-in, so only the end checks. */
#include "base/text.h"
#include "colscan/aggregate.h"
#include "colscan/function.h"
#include "colscan/lexer.h"

enum { MOST_COPIED_NODES = 100000 };

typedef struct {
    Lexer lexer;
    unsigned nesting;
    size_t copied; /* `between` and the like repeat an operand, which must not snowball */
    Expr stand_in;
} Parser;

static Expr *parse_or(Parser *parser);

static const uint8_t *here(const Parser *parser) { return parser->lexer.token.source.data; }

static bool takes(Parser *parser, const char *word) { return lexer_takes(&parser->lexer, word); }

static Expr *checked(Parser *parser, Expr *expr, const uint8_t *start) {
    if (!expr)
        lexer_fail_for_memory(&parser->lexer);
    else if (expr->depth > EXPR_MAX_DEPTH)
        lexer_fail(&parser->lexer, start, "the expression is nested more than %d deep", EXPR_MAX_DEPTH);
    if (!expr || parser->lexer.failed)
        return &parser->stand_in;
    expr->source = slice_between(start, parser->lexer.previous_end);
    return expr;
}

static Expr *make(Parser *parser, const uint8_t *start, ExprKind kind, Expr *const *args, size_t count) {
    return checked(parser, expr_new(kind, args, (uint32_t)count, parser->lexer.arena), start);
}

static Expr *make_from(Parser *parser, const uint8_t *start, ExprKind kind, Buffer *args) {
    Expr *expr = args->failed ? checked(parser, NULL, start)
                              : make(parser, start, kind, BUFFER_ITEMS(args, Expr *), BUFFER_COUNT(args, Expr *));
    buffer_free(args);
    return expr;
}

static void push(Buffer *args, Expr *expr) { buffer_append(args, (const void *)&expr, sizeof(Expr *)); }

static Expr *make_leaf(Parser *parser, const uint8_t *start, ExprKind kind, Value value) {
    Expr *expr = make(parser, start, kind, NULL, 0);
    expr->value = value;
    return expr;
}

static Expr *make_call(Parser *parser, const uint8_t *start, const char *name, Expr *const *args, size_t count) {
    Expr *expr = make(parser, start, EXPR_CALL, args, count);
    expr->function = function_find(slice_of(name));
    return expr;
}

static size_t count_nodes(const Expr *expr) {
    size_t count = 1;
    for (uint32_t i = 0; i < expr->count; i++)
        count += count_nodes(expr->args[i]);
    return count;
}

static Expr *repeat(Parser *parser, const Expr *expr) {
    parser->copied += count_nodes(expr);
    if (parser->copied > MOST_COPIED_NODES)
        lexer_fail(&parser->lexer, here(parser), "the expression is too large");
    Expr *copy = parser->lexer.failed ? NULL : expr_copy(expr, parser->lexer.arena);
    return copy ? copy : checked(parser, NULL, here(parser));
}

static Expr *negate_if(Parser *parser, const uint8_t *start, bool negated, Expr *expr) {
    return negated ? make(parser, start, EXPR_NOT, &expr, 1) : expr;
}

static Expr *compare(Parser *parser, const uint8_t *start, Expr *left, int outcomes, Expr *right) {
    Expr *comparison = make(parser, start, EXPR_COMPARE, (Expr *[]){left, right}, 2);
    comparison->variant = outcomes;
    return comparison;
}

static Expr *finish_cast(Parser *parser, const uint8_t *start, const char *function, Expr *operand) {
    Lexer *lexer = &parser->lexer;
    Slice rest = slice_between(here(parser), lexer->all.data + lexer->all.size);
    Field type = {0};
    Error error;
    if (!type_parse(&rest, &type, lexer->arena, &error))
        lexer_fail(lexer, here(parser), "%.500s", error.message);
    if (kind_is_nested(type.kind) || type.kind == KIND_ANY)
        lexer_fail(lexer, here(parser), "a value cannot be cast to %s", kind_name(type.kind));
    lexer_resume(lexer, rest.data);
    Expr *expr = make_call(parser, start, function, &operand, 1);
    expr->type = type;
    return expr;
}

static Expr *parse_case(Parser *parser, const uint8_t *start) {
    Expr *subject = lexer_sees(&parser->lexer, "when") ? NULL : parse_or(parser);
    Buffer args = {0};
    lexer_expect(&parser->lexer, "when");
    do {
        Expr *condition = parse_or(parser);
        push(&args, subject ? compare(parser, start, repeat(parser, subject), IF_EQUAL, condition) : condition);
        lexer_expect(&parser->lexer, "then");
        push(&args, parse_or(parser));
    } while (takes(parser, "when"));
    push(&args, takes(parser, "else") ? parse_or(parser) : make_leaf(parser, start, EXPR_CONSTANT, (Value){0}));
    lexer_expect(&parser->lexer, "end");
    return make_from(parser, start, EXPR_CASE, &args);
}

/* interval '5 minutes', interval 5 minute, interval '5' minute */
static Expr *parse_interval(Parser *parser, const uint8_t *start) {
    Lexer *lexer = &parser->lexer;
    Buffer text = {0};
    Interval interval;
    buffer_append_slice(&text, lexer->token.text);
    lexer_advance(lexer);
    bool parsed = interval_parse(buffer_slice(&text), &interval);
    if (!parsed && lexer->token.kind == TOKEN_WORD) {
        buffer_append_slice(&text, lexer->token.text);
        parsed = interval_parse(buffer_slice(&text), &interval);
        lexer_advance(lexer);
    }
    buffer_free(&text);
    if (!parsed)
        lexer_fail(lexer, start, "expected an interval such as interval '5 minutes'");
    Expr *expr = make(parser, start, EXPR_INTERVAL, NULL, 0);
    expr->interval = parsed ? interval : (Interval){0};
    return expr;
}

static void check_count(Parser *parser, const Expr *call, Slice name, unsigned fewest, unsigned most) {
    if (call->count >= fewest && call->count <= most)
        return;
    if (fewest == most)
        lexer_fail(&parser->lexer, name.data, "%.*s takes %u argument%s", SLICE_ARGS(name), most, most == 1 ? "" : "s");
    else
        lexer_fail(&parser->lexer, name.data, "%.*s takes %u to %u arguments", SLICE_ARGS(name), fewest, most);
}

static void explain_unknown_function(Parser *parser, Slice name) {
    Suggestion suggestion = {.wanted = name};
    function_suggest(&suggestion);
    aggregate_suggest(&suggestion);
    suggestion_consider(&suggestion, slice_of("coalesce"));
    suggestion_consider(&suggestion, slice_of("unnest"));
    lexer_fail(&parser->lexer, name.data, "no function '%s'%s%s%s", text_excerpt(name).text,
               suggestion.best.size ? "; did you mean '" : "", text_excerpt(suggestion.best).text,
               suggestion.best.size ? "'?" : "; colscan(1) lists them");
}

static Expr *name_call(Parser *parser, Expr *call, Slice name) {
    call->function = function_find(name);
    call->aggregate = aggregate_find(name, call->count);
    if (call->aggregate) {
        call->kind = EXPR_AGGREGATE;
        check_count(parser, call, name, call->aggregate->arguments, call->aggregate->arguments);
    } else if (call->function) {
        check_count(parser, call, name, call->function->fewest, call->function->most);
    } else if (slice_is_word(name, "coalesce") || slice_is_word(name, "ifnull")) {
        call->kind = EXPR_COALESCE;
        check_count(parser, call, name, 1, FUNCTION_MAX_ARGUMENTS);
    } else if (slice_is_word(name, "if")) {
        call->kind = EXPR_CASE;
        check_count(parser, call, name, 3, 3);
    } else if (slice_is_word(name, "unnest")) {
        call->kind = EXPR_UNNEST;
        check_count(parser, call, name, 1, 1);
    } else {
        explain_unknown_function(parser, name);
    }
    return call;
}

static Expr *parse_call(Parser *parser, Slice name) {
    Lexer *lexer = &parser->lexer;
    if (slice_is_word(name, "cast") || slice_is_word(name, "try_cast")) {
        Expr *operand = parse_or(parser);
        lexer_expect(lexer, "as");
        Expr *cast = finish_cast(parser, name.data, slice_is_word(name, "cast") ? "cast" : "try_cast", operand);
        lexer_expect(lexer, ")");
        return checked(parser, cast, name.data);
    }
    Buffer args = {0};
    bool distinct = takes(parser, "distinct");
    if (!(slice_is_word(name, "count") && !distinct && takes(parser, "*")) && !lexer_sees(lexer, ")"))
        do
            push(&args, parse_or(parser));
        while (takes(parser, ","));
    lexer_expect(lexer, ")");
    Expr *call = name_call(parser, make_from(parser, name.data, EXPR_CALL, &args), name);
    if (distinct && !(call->aggregate && call->aggregate->allows_distinct))
        lexer_fail(lexer, name.data, "%.*s does not take 'distinct'", SLICE_ARGS(name));
    call->is_distinct = distinct;
    return call;
}

static Expr *parse_word(Parser *parser) {
    static const char *const reserved[] = {"and",  "or",   "not",   "as",      "when",    "then",
                                           "else", "like", "ilike", "between", "distinct"};
    Lexer *lexer = &parser->lexer;
    Token word = lexer->token;
    const uint8_t *start = word.source.data;
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (lexer_sees(lexer, reserved[i]))
            lexer_fail(lexer, start, "expected a value; for a column of that name, write \"%s\"", reserved[i]);
    lexer_advance(lexer);
    bool before_string = lexer->token.kind == TOKEN_STRING;
    if (slice_is_word(word.text, "case"))
        return parse_case(parser, start);
    if (takes(parser, "("))
        return parse_call(parser, word.source);
    if (slice_is_word(word.text, "null"))
        return make_leaf(parser, start, EXPR_CONSTANT, (Value){0});
    if (slice_is_word(word.text, "true") || slice_is_word(word.text, "false"))
        return make_leaf(parser, start, EXPR_CONSTANT, value_boolean(slice_is_word(word.text, "true")));
    if (slice_is_word(word.text, "interval") && (before_string || lexer->token.kind == TOKEN_NUMBER))
        return parse_interval(parser, start);
    Field type = {0};
    if (!before_string || !type_parse(&(Slice){word.text.data, word.text.size}, &type, lexer->arena, &(Error){0}) ||
        kind_is_nested(type.kind))
        return make_leaf(parser, start, EXPR_COLUMN, value_text(KIND_STRING, word.text));
    Value text = value_text(KIND_STRING, lexer->token.text);
    lexer_advance(lexer);
    Expr *cast = make_call(parser, start, "cast", (Expr *[]){make_leaf(parser, start, EXPR_CONSTANT, text)}, 1);
    cast->type = type;
    return cast;
}

static Expr *parse_primary(Parser *parser) {
    Lexer *lexer = &parser->lexer;
    Token token = lexer->token;
    const uint8_t *start = token.source.data;
    Value value = value_text(KIND_STRING, token.text);
    if (token.kind == TOKEN_WORD)
        return parse_word(parser);
    if (takes(parser, "(")) {
        Expr *inner = parse_or(parser);
        lexer_expect(lexer, ")");
        return checked(parser, inner, start);
    }
    if (token.kind == TOKEN_END || token.kind == TOKEN_SYMBOL)
        lexer_fail(lexer, start,
                   lexer_sees(lexer, "/") ? "expected a value; text goes in single quotes" : "expected a value");
    if (token.kind == TOKEN_NUMBER && !value_parse_number(token.text, &value))
        lexer_fail(lexer, start, "the number is too large");
    lexer_advance(lexer);
    if (token.kind == TOKEN_NUMBER && lexer->token.kind == TOKEN_WORD && here(parser) == lexer->previous_end)
        lexer_fail(lexer, start, "expected a number; a column's name that starts with a digit goes in double quotes");
    /* Left to itself, 2026-03-01 would quietly be the number 2022. */
    WrittenTime time;
    if (token.kind == TOKEN_NUMBER && lexer->all.data + lexer->all.size - start >= 10 && start[4] == '-' &&
        start[7] == '-' && calendar_parse((Slice){start, 10}, &time))
        lexer_fail(lexer, start, "a date goes in single quotes");
    return make_leaf(parser, start, token.kind == TOKEN_NAME ? EXPR_COLUMN : EXPR_CONSTANT, value);
}

/* `a.b` is a field of the column a, unless a column is named "a.b", as log keys often are. */
static Expr *parse_field(Parser *parser, const uint8_t *start, Expr *base, bool *is_plain_path) {
    Lexer *lexer = &parser->lexer;
    Token name = lexer->token;
    if (name.kind != TOKEN_WORD && name.kind != TOKEN_NAME)
        lexer_fail(lexer, here(parser), "expected a field's name");
    lexer_advance(lexer);
    *is_plain_path &= name.kind == TOKEN_WORD;
    Expr *field = make_call(
        parser, start, ".",
        (Expr *[]){base, make_leaf(parser, name.source.data, EXPR_CONSTANT, value_text(KIND_STRING, name.text))}, 2);
    if (!*is_plain_path)
        return field;
    Expr *column = make_leaf(parser, start, EXPR_COLUMN, value_text(KIND_STRING, field->source));
    column->variant = COLUMN_OPTIONAL;
    return make(parser, start, EXPR_COALESCE, (Expr *[]){column, field}, 2);
}

static Expr *parse_postfix(Parser *parser) {
    const uint8_t *start = here(parser);
    bool is_plain_path = parser->lexer.token.kind == TOKEN_WORD;
    Expr *expr = parse_primary(parser);
    for (is_plain_path &= expr->kind == EXPR_COLUMN;;) {
        if (takes(parser, ".")) {
            expr = parse_field(parser, start, expr, &is_plain_path);
            continue;
        }
        is_plain_path = false;
        if (takes(parser, "::")) {
            expr = finish_cast(parser, start, "cast", expr);
        } else if (takes(parser, "[")) {
            Expr *index = parse_or(parser);
            lexer_expect(&parser->lexer, "]");
            expr = make_call(parser, start, "[]", (Expr *[]){expr, index}, 2);
        } else {
            return expr;
        }
    }
}

static Expr *descend(Parser *parser, Expr *(*step)(Parser *)) {
    if (++parser->nesting > EXPR_MAX_DEPTH)
        lexer_fail(&parser->lexer, here(parser), "the expression is nested more than %d deep", EXPR_MAX_DEPTH);
    Expr *expr = parser->lexer.failed ? &parser->stand_in : step(parser);
    parser->nesting--;
    return expr;
}

static Expr *parse_unary(Parser *parser) {
    const uint8_t *start = here(parser);
    if (takes(parser, "+"))
        return descend(parser, parse_unary);
    return takes(parser, "-") ? make_call(parser, start, "negate", (Expr *[]){descend(parser, parse_unary)}, 1)
                              : parse_postfix(parser);
}

/* Moving a time by an interval is a function of its own, which takes the time first. */
static Expr *make_operator(Parser *parser, const uint8_t *start, const char *symbol, Expr *left, Expr *right) {
    bool left_is_interval = left->kind == EXPR_INTERVAL, right_is_interval = right->kind == EXPR_INTERVAL;
    if (*symbol == '+' && left_is_interval && !right_is_interval)
        return make_call(parser, start, "+interval", (Expr *[]){right, left}, 2);
    if ((*symbol == '+' || *symbol == '-') && right_is_interval && !left_is_interval)
        symbol = *symbol == '+' ? "+interval" : "-interval";
    return make_call(parser, start, symbol, (Expr *[]){left, right}, 2);
}

static Expr *parse_binary(Parser *parser, size_t level) {
    static const char *const levels[][5] = {{"||"}, {"+", "-"}, {"*", "/", "//", "%"}};
    if (level == COUNT_OF(levels))
        return parse_unary(parser);
    const uint8_t *start = here(parser);
    Expr *left = parse_binary(parser, level + 1);
    for (;;) {
        const char *const *symbol = levels[level];
        while (*symbol && !takes(parser, *symbol))
            symbol++;
        if (!*symbol)
            return left;
        left = make_operator(parser, start, *symbol, left, parse_binary(parser, level + 1));
    }
}

static Expr *parse_in(Parser *parser, const uint8_t *start, Expr *left) {
    Buffer args = {0};
    push(&args, left);
    lexer_expect(&parser->lexer, "(");
    do
        push(&args, parse_or(parser));
    while (takes(parser, ","));
    lexer_expect(&parser->lexer, ")");
    return make_from(parser, start, EXPR_IN, &args);
}

static Expr *parse_like(Parser *parser, const uint8_t *start, Expr *left) {
    bool ignores_case = lexer_sees(&parser->lexer, "ilike");
    lexer_advance(&parser->lexer);
    Expr *args[] = {left, parse_binary(parser, 0), NULL};
    if (takes(parser, "escape")) {
        args[2] = parse_primary(parser);
        if (args[2]->kind != EXPR_CONSTANT || args[2]->value.kind != KIND_STRING || args[2]->value.text.size != 1)
            lexer_fail(&parser->lexer, start, "escape takes one character in single quotes");
    }
    Expr *like = make(parser, start, EXPR_LIKE, args, args[2] ? 3 : 2);
    like->ignores_case = ignores_case;
    return like;
}

static Expr *parse_membership(Parser *parser) {
    const uint8_t *start = here(parser);
    Expr *left = parse_binary(parser, 0);
    bool negated = takes(parser, "not");
    if (takes(parser, "in"))
        return negate_if(parser, start, negated, parse_in(parser, start, left));
    if (lexer_sees(&parser->lexer, "like") || lexer_sees(&parser->lexer, "ilike"))
        return negate_if(parser, start, negated, parse_like(parser, start, left));
    if (takes(parser, "between")) {
        Expr *low = compare(parser, start, repeat(parser, left), IF_EQUAL | IF_GREATER, parse_binary(parser, 0));
        lexer_expect(&parser->lexer, "and");
        Expr *high = compare(parser, start, left, IF_EQUAL | IF_LESS, parse_binary(parser, 0));
        return negate_if(parser, start, negated, make(parser, start, EXPR_AND, (Expr *[]){low, high}, 2));
    }
    if (negated)
        lexer_fail(&parser->lexer, here(parser), "expected 'in', 'like' or 'between'");
    return left;
}

static Expr *parse_comparison(Parser *parser) {
    static const struct {
        const char *symbol;
        int outcomes;
    } comparisons[] = {
        {"=", IF_EQUAL},
        {"==", IF_EQUAL},
        {"!=", IF_LESS | IF_GREATER},
        {"<>", IF_LESS | IF_GREATER},
        {"<", IF_LESS},
        {"<=", IF_LESS | IF_EQUAL},
        {">", IF_GREATER},
        {">=", IF_GREATER | IF_EQUAL},
    };
    const uint8_t *start = here(parser);
    Expr *left = parse_membership(parser);
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (takes(parser, comparisons[i].symbol))
            return compare(parser, start, left, comparisons[i].outcomes, parse_membership(parser));
    return left;
}

static Expr *parse_not(Parser *parser) {
    const uint8_t *start = here(parser);
    if (takes(parser, "not"))
        return negate_if(parser, start, true, descend(parser, parse_not));
    Expr *expr = parse_comparison(parser);
    while (takes(parser, "is")) {
        bool negated = takes(parser, "not");
        if (takes(parser, "null")) {
            expr = make(parser, start, EXPR_IS_NULL, &expr, 1);
        } else if (lexer_sees(&parser->lexer, "true") || lexer_sees(&parser->lexer, "false")) {
            expr = make_call(parser, start, "not distinct", (Expr *[]){expr, parse_word(parser)}, 2);
        } else if (takes(parser, "distinct")) {
            lexer_expect(&parser->lexer, "from");
            expr = make_call(parser, start, "not distinct", (Expr *[]){expr, parse_comparison(parser)}, 2);
            negated = !negated;
        } else {
            lexer_expect(&parser->lexer, "null");
        }
        expr = negate_if(parser, start, negated, expr);
    }
    return expr;
}

static Expr *parse_chain(Parser *parser, ExprKind kind) {
    const uint8_t *start = here(parser);
    Buffer args = {0};
    Expr *last;
    do {
        last = kind == EXPR_OR ? parse_chain(parser, EXPR_AND) : parse_not(parser);
        push(&args, last);
    } while (takes(parser, kind == EXPR_OR ? "or" : "and"));
    if (BUFFER_COUNT(&args, Expr *) != 1)
        return make_from(parser, start, kind, &args);
    buffer_free(&args);
    return last;
}

static Expr *parse_alternatives(Parser *parser) { return parse_chain(parser, EXPR_OR); }

static Expr *parse_or(Parser *parser) { return descend(parser, parse_alternatives); }

static bool finish(Parser *parser, const char *expected) {
    if (parser->lexer.token.kind != TOKEN_END)
        lexer_fail(&parser->lexer, here(parser), "expected %s", lexer_sees(&parser->lexer, "&&") ? "'and'" : expected);
    return !parser->lexer.failed;
}

bool expr_parse(const char *text, Expr **expr, Arena *arena, Error *error) {
    Parser parser = {0};
    lexer_start(&parser.lexer, text, arena, error);
    Expr *parsed = parse_or(&parser);
    *expr = finish(&parser, "an operator, or the end") ? parsed : NULL;
    return *expr;
}

static Item parse_item(Parser *parser, bool for_sorting) {
    Lexer *lexer = &parser->lexer;
    const uint8_t *start = here(parser);
    Item item = {.expr =
                     !for_sorting && takes(parser, "*") ? make(parser, start, EXPR_STAR, NULL, 0) : parse_or(parser)};
    if (for_sorting) {
        item.descending = !takes(parser, "asc") && takes(parser, "desc");
        if (takes(parser, "nulls") && !takes(parser, "last"))
            lexer_fail(lexer, here(parser), "nulls sort last; to put them first, sort by 'x is not null, x'");
    } else if (item.expr->kind != EXPR_STAR && takes(parser, "as")) {
        if (lexer->token.kind != TOKEN_WORD && lexer->token.kind != TOKEN_NAME && lexer->token.kind != TOKEN_STRING)
            lexer_fail(lexer, here(parser), "expected a name");
        item.name = lexer->token.text;
        lexer_advance(lexer);
    }
    return item;
}

bool expr_parse_items(const char *text, bool for_sorting, Items *items, Arena *arena, Error *error) {
    Parser parser = {0};
    Buffer list = {0};
    lexer_start(&parser.lexer, text, arena, error);
    do {
        Item item = parse_item(&parser, for_sorting);
        buffer_append(&list, &item, sizeof item);
    } while (takes(&parser, ","));
    bool parsed = finish(&parser, for_sorting ? "',' or 'desc'" : "',' or 'as'") && buffer_check(&list, error);
    *items = (Items){parsed ? arena_copy(arena, list.data, list.size) : NULL, (uint32_t)BUFFER_COUNT(&list, Item)};
    buffer_free(&list);
    return parsed && (items->items || error_memory(error));
}
