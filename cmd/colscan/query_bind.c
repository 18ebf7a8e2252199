/* A query's output columns and types, for one input schema. */
#include "base/text.h"
#include "colscan/aggregate.h"
#include "colscan/query.h"

#include <stdio.h>

typedef struct {
    const Query *query;
    BoundQuery *bound;
    Schema *output;
    Field *fields;
    Names names;
    Arena *arena;
    Error *error;
} Binder;

/* A partial result's columns: the keys, then these. The last is all null, and only its type matters. */
static const char *const part_names[] = {"_part", "_state", "_results"};

static bool infer_slots(const Query *query, const Schema *input, BoundQuery *bound, Arena *arena, Error *error) {
    uint32_t keys = query->keys.count, count = keys + query->aggregate_count;
    const Field *types = bound->binding.types;
    Field *slots = ARENA_ARRAY(arena, Field, count);
    if (!slots)
        return error_memory(error);
    const Field *results = input->count == keys + COUNT_OF(part_names) ? &input->fields[input->count - 1] : NULL;
    if (query->settings->merge &&
        (!slice_equal(input->note, query->note) || !results || results->child_count != query->aggregate_count))
        return input->note.size
                   ? error_usage(error, "the partial results are for %.*s, not for %.*s", SLICE_ARGS(input->note),
                                 SLICE_ARGS(query->note))
                   : error_usage(error, "--merge reads what --partial writes, but this input is plain rows");
    for (uint32_t i = 0; i < count; i++) {
        const Expr *expr = i < keys ? query->keys.items[i].expr : query->aggregates[i - keys];
        if (query->settings->merge)
            slots[i] = i < keys ? input->fields[i] : results->children[i - keys];
        else
            slots[i] = i < keys ? types[expr->id]
                                : expr->aggregate->infer(expr->count ? &types[expr->args[0]->id] : &(Field){0});
    }
    bound->slots = slots;
    return program_bind(&query->program, input, slots, &bound->binding, arena) || error_memory(error);
}

/* A computed column takes the place of a star's column of the same name. */
static bool add_column(Binder *binder, Field field, const Expr *source, uint32_t place) {
    BoundQuery *bound = binder->bound;
    uint32_t at = names_find(&binder->names, field.name);
    if (at != NO_COLUMN && !source)
        return true;
    if (at != NO_COLUMN && bound->sources[at])
        return error_usage(binder->error, "two output columns are named '%s'; rename one with 'as'",
                           text_excerpt(field.name).text);
    if (at == NO_COLUMN && binder->output->count == SCHEMA_MAX_COLUMNS)
        return error_usage(binder->error, "more than %d columns, which is the limit", SCHEMA_MAX_COLUMNS);
    at = at == NO_COLUMN ? binder->output->count++ : at;
    binder->fields[at] = field;
    bound->sources[at] = source;
    bound->places[at] = place;
    if (place != NO_COLUMN && place == bound->binding.input->time_column && binder->output->time_column == NO_COLUMN)
        binder->output->time_column = at;
    return names_set(&binder->names, field.name, at) || error_memory(binder->error);
}

static bool add_item(Binder *binder, const Item *item, Field field) {
    const Binding *binding = &binder->bound->binding;
    const Expr *expr = item->expr;
    uint32_t place =
        expr->kind == EXPR_COLUMN && !binder->query->settings->merge ? binding->places[expr->slot] : NO_COLUMN;
    place = place == FILE_COLUMN ? NO_COLUMN : place;
    /* In an open schema the column's own spelling may not be known yet, and the name must not change later. */
    if (item->name.data)
        field.name = item->name;
    else if (place != NO_COLUMN && !binding->input->open)
        field.name = binding->input->fields[place].name;
    else if (expr->kind == EXPR_COLUMN)
        field.name = binder->query->settings->merge && slice_equal_ignoring_case(field.name, expr->value.text)
                         ? field.name
                         : expr->value.text;
    else
        field.name = expr->source;
    return add_column(binder, field, expr, place);
}

static bool add_star(Binder *binder, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++)
        if (!add_column(binder, binder->bound->binding.input->fields[i], NULL, i))
            return false;
    return true;
}

static bool add_selected(Binder *binder, uint32_t first_count) {
    const Query *query = binder->query;
    const Binding *binding = &binder->bound->binding;
    for (const Item *item = query->selected.items; item < query->selected.items + query->selected.count; item++)
        if (!(item->expr->kind == EXPR_STAR ? add_star(binder, 0, first_count)
                                            : add_item(binder, item, binding->types[item->expr->id])))
            return false;
    binder->output->open = query->has_star && binding->input->open;
    if (query->has_star && query->selected.count == 1)
        binder->output->note = binding->input->note;
    return !query->has_star || add_star(binder, first_count, binding->input->count);
}

static bool add_part_columns(Binder *binder) {
    const Query *query = binder->query;
    Field *results = ARENA_ARRAY(binder->arena, Field, query->aggregate_count);
    char *names = arena_allocate(binder->arena, 16 * (size_t)(query->keys.count + query->aggregate_count));
    if (!results || !names)
        return error_memory(binder->error);
    for (uint32_t i = 0; i < query->keys.count + query->aggregate_count; i++, names += 16) {
        Field field = binder->bound->slots[i];
        field.name = (Slice){(uint8_t *)names, (size_t)snprintf(names, 16, "_%u", i + 1)};
        if (i >= query->keys.count)
            results[i - query->keys.count] = field;
        else if (!add_column(binder, field, NULL, NO_COLUMN))
            return false;
    }
    const Field parts[] = {{.kind = KIND_LONG},
                           {.kind = KIND_BYTES},
                           {.kind = KIND_STRUCT, .child_count = query->aggregate_count, .children = results}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        Field field = parts[i];
        field.name = slice_of(part_names[i]);
        if (!add_column(binder, field, NULL, NO_COLUMN))
            return false;
    }
    binder->output->note = query->note;
    return true;
}

static bool add_grouped(Binder *binder) {
    const Query *query = binder->query;
    if (query->settings->partial)
        return add_part_columns(binder);
    for (uint32_t i = 0; i < query->keys.count; i++)
        if (!add_item(binder, &query->keys.items[i], binder->bound->slots[i]))
            return false;
    for (const Item *item = query->results.items; item < query->results.items + query->results.count; item++)
        if (!add_item(binder, item, binder->bound->binding.types[item->expr->id]))
            return false;
    return true;
}

static void mark_wanted(const Query *query, BoundQuery *bound) {
    memset(bound->wanted, query->has_star || query->settings->merge, bound->binding.input->count);
    for (size_t i = 0; i < BUFFER_COUNT(&query->program.references, Reference); i++)
        if (bound->binding.places[i] < FILE_COLUMN)
            bound->wanted[bound->binding.places[i]] = true;
}

bool query_bind(const Query *query, const Schema *input, uint32_t first_count, BoundQuery *bound, Arena *arena,
                Error *error) {
    size_t most = (query->has_star ? input->count : 0) + query->selected.count + query->keys.count +
                  query->results.count + COUNT_OF(part_names);
    Binder binder = {query, bound, ARENA_ARRAY(arena, Schema, 1), ARENA_ARRAY(arena, Field, most), {0}, arena, error};
    *bound = (BoundQuery){
        .output = binder.output,
        .sources = ARENA_ARRAY(arena, const Expr *, most),
        .places = ARENA_ARRAY(arena, uint32_t, most),
        .wanted = ARENA_ARRAY(arena, bool, input->count),
    };
    if (!binder.output || !binder.fields || !bound->sources || !bound->places || !bound->wanted ||
        !program_bind(&query->program, input, NULL, &bound->binding, arena))
        return error_memory(error);
    if (input->note.size && !query->settings->merge && !(query->has_star && query->selected.count == 1))
        return error_usage(error, "this input holds partial results, for %.*s; finish them with --merge",
                           SLICE_ARGS(input->note));
    *binder.output =
        (Schema){binder.fields, .time_column = NO_COLUMN, .followed = input->followed, .version = input->version};
    bool made = query->groups ? infer_slots(query, input, bound, arena, error) && add_grouped(&binder)
                              : add_selected(&binder, first_count);
    if (query->settings->window)
        binder.output->time_column = 0;
    mark_wanted(query, bound);
    names_free(&binder.names);
    return made;
}
