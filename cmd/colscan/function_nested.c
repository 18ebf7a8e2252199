/* Reaching into structs, lists and maps, and into JSON text. What is not there is null. */
#include "base/take.h"
#include "colscan/compare.h"
#include "colscan/function.h"
#include "tuple/tagged.h"

bool list_items(Evaluator *evaluator, const Expr *expr, const Value *list, ListItems *items) {
    *items = (ListItems){.is_json = list->kind == KIND_JSON};
    if (items->is_json)
        items->json = json_items(list->text);
    else if (list->kind == KIND_LIST)
        items->tagged = cursor_over(list->text);
    return list->kind == KIND_LIST || (items->is_json && !items->json.is_object) ||
           evaluator_reject(evaluator, expr, list, "is not a list");
}

Step list_next(Evaluator *evaluator, ListItems *items, Value *item) {
    Slice key, text;
    if (items->is_json)
        return json_next(&items->json, &key, &text)
                   ? step_from(evaluator_check(evaluator, json_to_value(text, item, evaluator->arena)))
                   : STEP_END;
    if (!cursor_left(&items->tagged))
        return STEP_END;
    *item = tagged_take(&items->tagged);
    return STEP_OK;
}

/* From 1, or from the end if negative. */
static bool find_element(Call *call, Value list, Int128 index, Value *result) {
    ListItems items;
    Value item;
    if (!list_items(call->evaluator, call->expr->args[0], &list, &items))
        return false;
    Step step = STEP_OK;
    if (index < 0) {
        index++;
        for (ListItems counted = items; list_next(call->evaluator, &counted, &item) == STEP_OK;)
            index++;
    }
    *result = (Value){0};
    for (; index > 0 && (step = list_next(call->evaluator, &items, &item)) == STEP_OK; index--)
        if (index == 1)
            *result = item;
    return step != STEP_FAILED;
}

static bool take_found(Evaluator *evaluator, Slice found, Value *result) {
    *result = (Value){0};
    return !found.size || evaluator_check(evaluator, json_to_value(found, result, evaluator->arena));
}

static bool find_member(Evaluator *evaluator, Slice object, Slice name, bool any_case, Value *result) {
    JsonSearch search = {name, .ignores_case = any_case};
    return evaluator_check(evaluator, json_find_member(object, &search, evaluator->arena)) &&
           take_found(evaluator, search.found, result);
}

static bool find_entry(Call *call, Value container, Value wanted, Value *result) {
    *result = (Value){0};
    for (Cursor items = cursor_over(container.text); cursor_left(&items);) {
        Value key = tagged_take(&items), value = tagged_take(&items);
        int order = 1;
        if (key.kind &&
            !compare_values(call->evaluator, call->expr->args[0], key, call->expr->args[1], wanted, false, &order))
            return false;
        if (!order || (container.kind == KIND_STRUCT && kind_is_text(wanted.kind) &&
                       slice_equal_ignoring_case(key.text, wanted.text)))
            *result = value;
        if (!order)
            break;
    }
    return true;
}

static bool subscript(Call *call, Value *result) {
    Value container = call->args[0], *key = &call->args[1];
    if (!container.kind || !key->kind)
        return true;
    bool is_array = container.kind == KIND_JSON && !json_items(container.text).is_object;
    if (container.kind == KIND_LIST || (is_array && key->kind != KIND_STRING))
        return coerce_integer(call->evaluator, call->expr->args[1], key) &&
               find_element(call, container, key->integer, result);
    if (container.kind == KIND_JSON)
        return !kind_is_text(key->kind) ||
               find_member(call->evaluator, container.text, key->text, call->variant, result);
    if (kind_is_nested(container.kind))
        return find_entry(call, container, *key, result);
    /* In a JSON log a key may hold an object in some rows and plain text in others. */
    return call->evaluator->binding->types[call->expr->args[0]->id].kind == KIND_ANY ||
           evaluator_reject(call->evaluator, call->expr->args[0], &container,
                            "has no fields or items; for JSON text use json_extract_string");
}

/* Sets the span of each row's member, which is empty if there is none. */
static bool find_members(const Vector *objects, Selection rows, JsonSearch search, Span *found, Arena *arena) {
    size_t total;
    JsonMarks marks = {.region = vector_region(objects, rows, &total)};
    search.marks = marks.region.size <= 4 * total ? &marks : NULL;
    for (uint32_t i = 0; i < rows.count; i++) {
        if (!json_find_member(vector_text(objects, rows.rows[i]), &search, arena))
            return false;
        found[rows.rows[i]] =
            (Span){search.found.size ? (uint32_t)(search.found.data - objects->base) : 0, (uint32_t)search.found.size};
    }
    return true;
}

/* Members of one kind that need no decoding are used where they lie. */
static bool make_members(const uint8_t *base, Span *found, Selection rows, Vector *result, Arena *arena) {
    Value *values = ARENA_ARRAY(arena, Value, rows.count);
    uint8_t *nulls = arena_allocate(arena, selection_extent(rows));
    if (!values || !nulls)
        return false;
    *result = (Vector){LAYOUT_TEXT, .spans = found, .base = base};
    bool fits = true;
    for (uint32_t i = 0; i < rows.count; i++) {
        Span *span = &found[rows.rows[i]];
        const Slice text = {base + span->start, span->size};
        Value *value = &values[i];
        *value = (Value){0};
        if (text.size && !json_to_value(text, value, arena))
            return false;
        nulls[rows.rows[i]] = value->kind ? 0 : NULL_PLAIN;
        if (!value->kind) {
            result->nulls = nulls;
            span->size = 0;
            continue;
        }
        const bool is_string = value->kind == KIND_STRING;
        result->kind = result->kind ? result->kind : value->kind;
        fits &= value->kind == result->kind && value_has_text(value) && value->text.data == text.data + is_string;
        *span = (Span){span->start + is_string, span->size - 2 * is_string};
    }
    return (fits && result->kind) || vector_from_values(result, values, rows, arena);
}

static bool members_at_once(Evaluator *evaluator, const Expr *expr, Vector *args, Selection rows, Vector *result) {
    const Expr *key = expr->args[1];
    if (args->layout != LAYOUT_TEXT || args->kind != KIND_JSON || key->kind != EXPR_CONSTANT ||
        key->value.kind != KIND_STRING)
        return false;
    Span *found = ARENA_ARRAY(evaluator->arena, Span, selection_extent(rows));
    JsonSearch search = {vector_text(&args[1], rows.rows[0]), .ignores_case = expr->function->variant};
    return found && find_members(args, rows, search, found, evaluator->arena) &&
           make_members(args->base, found, rows, result, evaluator->arena);
}

static Field infer_subscript(const Binding *binding, const Expr *expr, Arena *arena) {
    (void)arena;
    const Field *container = function_argument_type(binding, expr, 0);
    const Value *key = &expr->args[1]->value;
    if (container->kind == KIND_LIST || container->kind == KIND_MAP)
        return container->children[container->child_count - 1];
    uint32_t place = NO_COLUMN;
    if (container->kind == KIND_STRUCT && expr->args[1]->kind == EXPR_CONSTANT && key->kind == KIND_STRING)
        place = schema_find(&(Schema){.fields = container->children, .count = container->child_count}, key->text);
    return place != NO_COLUMN ? container->children[place] : (Field){.kind = container->kind ? KIND_ANY : KIND_NULL};
}

typedef struct {
    Slice name;    /* in an object; no data if it can only be an index */
    int64_t index; /* in an array, from 1; 0 if it can only be a name */
} PathStep;

typedef struct {
    PathStep *steps;
    size_t count;
} Path;

static Slice take_before(Slice *text, const char *stops) {
    Slice taken = {text->data, 0};
    while (taken.size < text->size && !strchr(stops, taken.data[taken.size]))
        taken.size++;
    *text = slice_from(*text, taken.size);
    return taken;
}

static int64_t read_index(Slice digits) {
    return digits.size - 1 < 8 ? number_parse_short(digits.data, digits.size) : -1;
}

static bool take_step(Slice *text, PathStep *step) {
    *step = (PathStep){0};
    if (take_byte(text, '[')) {
        take_byte(text, '#');
        bool from_end = take_byte(text, '-');
        int64_t index = read_index(take_before(text, "]"));
        step->index = from_end ? -index : index + 1;
        return index >= 0 && take_byte(text, ']');
    }
    if (!take_byte(text, '.'))
        return false;
    bool quoted = take_byte(text, '"');
    step->name = take_before(text, quoted ? "\"" : ".[*");
    return quoted ? take_byte(text, '"') : step->name.size > 0;
}

/* $.a.b[0], /a/b/0, or one key. */
static bool compile_path(Program *program, Expr *expr, Error *error) {
    Slice text;
    if (!function_literal(expr, 1, &text, error))
        return false;
    Path path = {ARENA_ARRAY(program->arena, PathStep, text.size + 1), 0};
    if (!path.steps)
        return error_memory(error);
    if (take_byte(&text, '$')) {
        while (text.size)
            if (!take_step(&text, &path.steps[path.count++]))
                return error_usage(error, "the path should look like '$.a.b[0]'");
    } else if (text.size && text.data[0] != '/') {
        path.steps[path.count++] = (PathStep){text, 0};
    } else {
        while (take_byte(&text, '/')) {
            Slice name = take_before(&text, "/");
            path.steps[path.count++] = (PathStep){name, read_index(name) + 1};
        }
    }
    expr->prepared = arena_copy(program->arena, &path, sizeof path);
    return expr->prepared || error_memory(error);
}

static bool json_extract_string(Call *call, Value *result) {
    const Path *path = call->expr->prepared;
    const PathStep *step = path->steps;
    Slice text = call->args[0].text;
    JsonSearch first = {.checks = true};
    /* A first step into an object checks the text on its way. */
    if (path->count && step->name.data && json_items(text).is_object) {
        first.name = step++->name;
        if (!evaluator_check(call->evaluator, json_find_member(text, &first, call->evaluator->arena)))
            return false;
    } else {
        first.found = json_only_value(text);
        first.is_valid = first.found.size > 0;
    }
    if (!first.is_valid)
        return evaluator_reject(call->evaluator, call->expr->args[0], &call->args[0],
                                "is not valid JSON; guard it with json_valid");
    bool sound = take_found(call->evaluator, first.found, result);
    for (; sound && step < path->steps + path->count; step++) {
        if (result->kind == KIND_JSON && !json_items(result->text).is_object)
            sound = find_element(call, *result, step->index, result);
        else if (result->kind == KIND_JSON && step->name.data)
            sound = find_member(call->evaluator, result->text, step->name, false, result);
        else
            *result = (Value){0};
    }
    if (!sound || !result->kind)
        return sound;
    sound = coerce_text(call->evaluator, result);
    result->kind = KIND_STRING;
    return sound;
}

static bool json_valid(Call *call, Value *result) {
    *result = value_boolean(json_only_value(call->args[0].text).size > 0);
    return true;
}

const Function nested_functions[] = {
    {".", 2, 2, "*", subscript, .variant = true, .infer = infer_subscript, .vectorised = members_at_once,
     .sees_nulls = true},
    {"[]", 2, 2, "*", subscript, .infer = infer_subscript, .vectorised = members_at_once, .sees_nulls = true},
    {"json_extract_string", 2, 2, "s", json_extract_string, KIND_STRING, .prepare = compile_path},
    {"json_valid", 1, 1, "s", json_valid, .result = KIND_BOOLEAN},
    {0},
};
