#include "colscan/program.h"

#include "base/regex.h"
#include "colscan/compare.h"
#include "colscan/function.h"

#include <time.h>

Program program_start(const Zone *zone, const Zone *output_zone, Arena *arena) {
    static struct timespec now;
    if (!now.tv_sec)
        clock_gettime(CLOCK_REALTIME, &now);
    return (Program){
        .arena = arena, .zone = zone, .output_zone = output_zone, .now = now.tv_sec * 1000000 + now.tv_nsec / 1000};
}

static uint32_t add_reference(Program *program, const Expr *column, uint32_t instead) {
    Reference *references = BUFFER_ITEMS(&program->references, Reference),
              added = {column->value.text, column->variant, instead};
    uint32_t index = 0, count = (uint32_t)BUFFER_COUNT(&program->references, Reference);
    while (index < count && !(slice_equal(references[index].name, added.name) &&
                              references[index].variant == added.variant && references[index].instead == instead))
        index++;
    if (index == count)
        buffer_append(&program->references, &added, sizeof added);
    return index;
}

static Field constant_type(const Value *value) {
    Field type = {.kind = value->kind,
                  .scale = value->wide && value->kind == KIND_DECIMAL ? SCALE_VARIES : value->scale};
    if (kind_is_nested(type.kind) || type.kind == KIND_JSON)
        type.kind = KIND_ANY;
    return type;
}

static void include_type(Field *common, const Field *type, Arena *arena) {
    bool possible;
    if (!type_widen(common, type, arena, &possible) || !possible)
        *common = (Field){.kind = kind_is_number(common->kind) && kind_is_number(type->kind) ? KIND_DOUBLE : KIND_ANY};
}

Field binding_common_type(const Binding *binding, const Expr *expr, Arena *arena) {
    Field common = {0};
    for (uint32_t i = 0; i < expr->count; i++)
        if (expr->kind != EXPR_CASE || i % 2 || i + 1 == expr->count)
            include_type(&common, &binding->types[expr->args[i]->id], arena);
    return common;
}

static Field infer(const Binding *binding, const Expr *expr, Arena *arena) {
    uint32_t place = expr->kind == EXPR_COLUMN ? binding->places[expr->slot] : NO_COLUMN;
    switch (expr->kind) {
    case EXPR_CONSTANT: return constant_type(&expr->value);
    case EXPR_INTERVAL: return (Field){.kind = KIND_DECIMAL, .scale = SCALE_VARIES};
    case EXPR_COLUMN:
        if (place >= FILE_COLUMN)
            return (Field){.kind = place == FILE_COLUMN ? KIND_STRING : KIND_NULL};
        return binding->input->fields[place];
    case EXPR_SLOT: return binding->slots ? binding->slots[expr->slot] : (Field){.kind = KIND_ANY};
    case EXPR_COALESCE:
    case EXPR_CASE: return binding_common_type(binding, expr, arena);
    case EXPR_UNNEST: {
        const Field *list = &binding->types[expr->args[0]->id];
        return list->kind == KIND_LIST ? list->children[0] : (Field){.kind = KIND_ANY};
    }
    case EXPR_CALL:
        return expr->function->infer ? expr->function->infer(binding, expr, arena)
                                     : function_plain_type(expr->function->result);
    default: return (Field){.kind = KIND_BOOLEAN};
    }
}

/* An error is left for a row to meet, since `case` or `and` may guard it. */
static bool fold(Program *program, Expr *expr) {
    Field *types = ARENA_ARRAY(program->arena, Field, expr->count + 1);
    uint32_t *ids = ARENA_ARRAY(program->arena, uint32_t, expr->count);
    if (!types || !ids)
        return false;
    /* For the moment the nodes are numbered by themselves. */
    for (uint32_t i = 0; i < expr->count; i++) {
        ids[i] = expr->args[i]->id;
        types[expr->args[i]->id = i] = constant_type(&expr->args[i]->value);
    }
    Error ignored;
    Binding binding = {.types = types};
    Evaluator evaluator = {.program = program,
                           .binding = &binding,
                           .batch = &(Batch){.rows = 1},
                           .arena = program->arena,
                           .error = &ignored};
    types[expr->id = expr->count] = infer(&binding, expr, program->arena);
    Vector vector;
    bool folded = evaluate(&evaluator, expr, selection_all(1), &vector);
    for (uint32_t i = 0; i < expr->count; i++)
        expr->args[i]->id = ids[i];
    if (folded)
        *expr = (Expr){.kind = EXPR_CONSTANT, .source = expr->source, .value = vector_get(&vector, 0), .depth = 1};
    evaluator_free(&evaluator);
    return true;
}

static bool is_same_column(const Expr *a, const Expr *b) {
    return a->kind == EXPR_COLUMN ? b->kind == EXPR_COLUMN && a->slot == b->slot : expr_equal(a, b);
}

static void note_columns(Expr *expr, const Expr *arg) {
    bool other = expr->only_column && arg->only_column && !is_same_column(expr->only_column, arg->only_column);
    expr->reads_several |= arg->reads_several || other;
    if (expr->reads_several)
        expr->only_column = NULL;
    else if (!expr->only_column)
        expr->only_column = arg->only_column;
}

static bool compile(Program *program, Expr *expr, Error *error) {
    switch (expr->kind) {
    case EXPR_COMPARE: return compare_prepare(program, expr, error);
    case EXPR_IN: return in_prepare(program, expr, error);
    case EXPR_LIKE: return like_prepare(program, expr, error);
    case EXPR_CALL:
        return !expr->function->prepare || expr->function->prepare(program, expr, error) ||
               error_place(error, "%.*s", SLICE_ARGS(expr->source));
    case EXPR_STAR: return error_usage(error, "* stands only in -c and count(*)");
    default: return true;
    }
}

static bool prepare(Program *program, Expr *expr, uint32_t instead, Error *error) {
    bool constant = expr->kind != EXPR_COLUMN && expr->kind != EXPR_SLOT && expr->kind != EXPR_UNNEST;
    expr->reads_several = !constant && expr->kind != EXPR_COLUMN;
    for (uint32_t i = 0; i < expr->count; i++) {
        Expr *arg = expr->args[i];
        if (!prepare(program, arg, instead, error))
            return false;
        if (arg->kind == EXPR_COLUMN && arg->variant == COLUMN_OPTIONAL && instead == NO_COLUMN)
            instead = arg->slot;
        constant &= arg->kind == EXPR_CONSTANT || arg->kind == EXPR_INTERVAL;
        note_columns(expr, arg);
    }
    if (expr->kind == EXPR_COLUMN) {
        expr->slot = add_reference(program, expr, instead);
        expr->only_column = expr;
    } else if (expr->kind == EXPR_COALESCE && expr->args[0]->kind == EXPR_COLUMN &&
               expr->args[0]->variant == COLUMN_OPTIONAL) {
        expr->only_column = expr;
        expr->reads_several = false;
    }
    if (!compile(program, expr, error))
        return false;
    for (uint32_t i = 0; i < expr->count && expr->kind == EXPR_CALL; i++)
        expr->is_costly |= !expr->function->vectorised || expr->args[i]->is_costly;
    if (constant && expr->kind > EXPR_INTERVAL && !fold(program, expr))
        return error_memory(error);
    expr->id = (uint32_t)BUFFER_COUNT(&program->nodes, Expr *);
    buffer_append(&program->nodes, (const void *)&expr, sizeof(Expr *));
    return buffer_check(&program->nodes, error) && buffer_check(&program->references, error);
}

bool program_prepare(Program *program, Expr *expr, Error *error) {
    return !expr || prepare(program, expr, NO_COLUMN, error);
}

void program_free(Program *program) {
    BUFFER_EACH (Regex *, regex, &program->regexes)
        regex_free(*regex);
    buffer_free(&program->regexes);
    buffer_free(&program->references);
    buffer_free(&program->nodes);
}

static uint32_t find_column(const Schema *input, const Reference *reference) {
    if (reference->variant == COLUMN_TIME && input->time_column != NO_COLUMN)
        return input->time_column;
    uint32_t place = schema_find(input, reference->name);
    return place == NO_COLUMN && slice_equal(reference->name, slice_of("_file")) ? FILE_COLUMN : place;
}

bool program_bind(const Program *program, const Schema *input, const Field *slots, Binding *binding, Arena *arena) {
    size_t references = BUFFER_COUNT(&program->references, Reference), nodes = BUFFER_COUNT(&program->nodes, Expr *);
    *binding = (Binding){input, slots, ARENA_ARRAY(arena, uint32_t, references), ARENA_ARRAY(arena, Field, nodes)};
    if (!binding->places || !binding->types)
        return false;
    for (size_t i = 0; i < references; i++)
        binding->places[i] = find_column(input, &BUFFER_ITEMS(&program->references, Reference)[i]);
    for (size_t i = 0; i < nodes; i++)
        binding->types[i] = infer(binding, BUFFER_ITEMS(&program->nodes, Expr *)[i], arena);
    return true;
}

const Reference *program_next_missing(const Program *program, const Binding *binding, size_t *index) {
    while (*index < BUFFER_COUNT(&program->references, Reference)) {
        const Reference *reference = &BUFFER_ITEMS(&program->references, Reference)[*index];
        bool replaced = reference->instead != NO_COLUMN && binding->places[reference->instead] != NO_COLUMN;
        if (binding->places[(*index)++] == NO_COLUMN && reference->variant != COLUMN_OPTIONAL && !replaced)
            return reference;
    }
    return NULL;
}
