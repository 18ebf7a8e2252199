#include "colscan/query.h"

#include "base/text.h"
#include "colscan/aggregate.h"
#include "colscan/function.h"

enum { MOST_AGGREGATES = 60000 };

bool query_parse_conditions(const Texts *texts, const char *option, Expr **all, Arena *arena, Error *error) {
    Expr **parts = ARENA_ARRAY(arena, Expr *, texts->count);
    if (!parts)
        return error_memory(error);
    for (size_t i = 0; i < texts->count; i++)
        if (!expr_parse(texts->items[i], &parts[i], arena, error))
            return error_place(error, "%s", option);
    if (texts->count <= 1) {
        *all = texts->count ? parts[0] : NULL;
        return true;
    }
    *all = expr_new(EXPR_AND, parts, (uint32_t)texts->count, arena);
    return *all || error_memory(error);
}

static bool parse_list(const char *text, const char *option, Items *items, Arena *arena, Error *error) {
    return !text || expr_parse_items(text, strcmp(option, "-s") == 0, items, arena, error) ||
           error_place(error, "%s", option);
}

static bool add_window(Query *query, Error *error) {
    Arena *arena = query->program.arena;
    Expr *width = expr_new(EXPR_CONSTANT, NULL, 0, arena), *time = expr_new(EXPR_COLUMN, NULL, 0, arena);
    Expr *window = expr_new(EXPR_CALL, (Expr *[]){width, time}, 2, arena);
    Item *keys = ARENA_ARRAY(arena, Item, query->keys.count + 1);
    if (!window || !keys)
        return error_memory(error);
    if (!interval_parse(slice_of(query->settings->window), &width->interval))
        return error_usage(error, "--window: '%s' is not a span such as 30s, 5m, 1h or 1d", query->settings->window);
    width->kind = EXPR_INTERVAL;
    time->variant = COLUMN_TIME;
    time->value = value_text(KIND_STRING, time->source = slice_of("time"));
    window->function = function_find(window->source = slice_of("--window"));
    keys[0] = (Item){.expr = window, .name = slice_of("window")};
    for (uint32_t i = 0; i < query->keys.count; i++)
        keys[i + 1] = query->keys.items[i];
    query->keys = (Items){keys, query->keys.count + 1};
    return true;
}

static void collect_names(Buffer *names, const Expr *expr) {
    if (expr && expr->kind == EXPR_COLUMN)
        buffer_append(names, &expr->value.text, sizeof(Slice));
    for (uint32_t i = 0; expr && i < expr->count; i++)
        collect_names(names, expr->args[i]);
}

bool query_parse(Query *query, Settings *settings, Error *error) {
    Arena *arena = &settings->tool.arena;
    *query = (Query){
        .settings = settings,
        .program = program_start(settings->tool.zone, settings->output.zone, arena),
        .groups = settings->group || settings->aggregate || settings->window,
    };
    const char *aggregates = settings->aggregate || !query->groups ? settings->aggregate : "count(*) as count";
    if (!query_parse_conditions(&settings->where, "-w", &query->where, arena, error) ||
        !parse_list(settings->columns || query->groups ? settings->columns : "*", "-c", &query->selected, arena,
                    error) ||
        !parse_list(settings->group, "-g", &query->keys, arena, error) ||
        !parse_list(aggregates, "-a", &query->results, arena, error) ||
        !query_parse_conditions(&settings->having, "--having", &query->having, arena, error) ||
        !parse_list(settings->sort, "-s", &query->sort, arena, error) ||
        (settings->window && !add_window(query, error)))
        return false;
    collect_names(&query->names, query->where);
    collect_names(&query->names, query->having);
    const Items *lists[] = {&query->selected, &query->keys, &query->results, &query->sort};
    for (size_t k = 0; k < COUNT_OF(lists); k++)
        for (uint32_t i = 0; i < lists[k]->count; i++) {
            collect_names(&query->names, lists[k]->items[i].expr);
            query->has_star |= !query->groups && lists[k]->items[i].expr->kind == EXPR_STAR;
        }
    return buffer_check(&query->names, error);
}

static const Item *find_named(const Items *items, const Expr *column) {
    const Item *found = NULL;
    for (const Item *item = items->items; item && item < items->items + items->count; item++) {
        Slice name = item->name.data ? item->name : item->expr->source;
        if (item->expr->kind == EXPR_STAR || (!item->name.data && item->expr->kind == EXPR_COLUMN))
            continue;
        if (slice_equal(name, column->value.text) || (!found && slice_equal_ignoring_case(name, column->value.text)))
            found = item;
    }
    return column->variant == COLUMN_OPTIONAL ? NULL : found;
}

/* Replaces the names that `items` define by copies of their expressions, unless `shadowing` has such a column. */
static bool expand_names(Expr **expr, const Items *items, const Schema *shadowing, Arena *arena, Error *error) {
    const Item *item = (*expr)->kind == EXPR_COLUMN ? find_named(items, *expr) : NULL;
    if (item && !(shadowing && schema_find(shadowing, (*expr)->value.text) != NO_COLUMN)) {
        *expr = expr_copy(item->expr, arena);
        return *expr || error_memory(error);
    }
    for (uint32_t i = 0; (*expr)->kind != EXPR_AGGREGATE && i < (*expr)->count; i++)
        if (!expand_names(&(*expr)->args[i], items, shadowing, arena, error))
            return false;
    return true;
}

static bool become_slot(Expr **expr, uint32_t slot, Arena *arena, Error *error) {
    Expr *made = expr_new(EXPR_SLOT, NULL, 0, arena);
    if (!made)
        return error_memory(error);
    made->source = (*expr)->source;
    made->slot = slot;
    *expr = made;
    return true;
}

static bool take_aggregate(Query *query, Buffer *aggregates, Expr **expr, Error *error) {
    uint32_t index = 0, count = (uint32_t)BUFFER_COUNT(aggregates, Expr *);
    for (uint32_t i = 0; i < (*expr)->count; i++)
        if (expr_find((*expr)->args[i], EXPR_AGGREGATE))
            return error_usage(error, "%.*s: one aggregate cannot hold another; pipe the result into a second colscan",
                               SLICE_ARGS((*expr)->source));
    while (index < count && !expr_equal(BUFFER_ITEMS(aggregates, Expr *)[index], *expr))
        index++;
    if (index == MOST_AGGREGATES)
        return error_usage(error, "more than %d aggregates", MOST_AGGREGATES);
    if (index == count)
        buffer_append(aggregates, (const void *)expr, sizeof(Expr *));
    return buffer_check(aggregates, error) && aggregate_check(*expr, error) &&
           become_slot(expr, query->keys.count + index, query->program.arena, error);
}

/* By the name that `as` gave it, by being the same expression, or as a column in another case. Else NO_COLUMN. */
static uint32_t find_key(const Items *keys, const Expr *expr) {
    const Item *named = expr->kind == EXPR_COLUMN ? find_named(keys, expr) : NULL;
    uint32_t found = NO_COLUMN;
    for (uint32_t k = 0; !named && k < keys->count; k++) {
        const Expr *key = keys->items[k].expr;
        if (expr_equal(key, expr))
            return k;
        if (expr->kind == EXPR_COLUMN && key->kind == EXPR_COLUMN &&
            slice_equal_ignoring_case(key->value.text, expr->value.text))
            found = k;
    }
    return named ? (uint32_t)(named - keys->items) : found;
}

/* Rewrites an expression over groups to read their keys and aggregates from slots. */
static bool read_slots(Query *query, Buffer *aggregates, Expr **expr, Error *error) {
    if (!*expr)
        return true;
    uint32_t key = find_key(&query->keys, *expr);
    if (key != NO_COLUMN)
        return become_slot(expr, key, query->program.arena, error);
    if ((*expr)->kind == EXPR_AGGREGATE)
        return take_aggregate(query, aggregates, expr, error);
    if ((*expr)->kind == EXPR_COLUMN || (*expr)->kind == EXPR_STAR)
        return error_usage(error,
                           "'%s' is not a key, an aggregate or a name given with 'as'; add it to -g, or put it in an "
                           "aggregate such as max or first",
                           text_excerpt((*expr)->source).text);
    for (uint32_t i = 0; i < (*expr)->count; i++)
        if (!read_slots(query, aggregates, &(*expr)->args[i], error))
            return false;
    return true;
}

/* In -s, a bare number is an output column's place, and a name is an output's before it is an input's. */
static bool resolve_sort_key(Query *query, const Schema *input, Expr **key, Error *error) {
    const Items *named = query->groups ? &query->results : &query->selected;
    Arena *arena = query->program.arena;
    if ((*key)->kind != EXPR_CONSTANT)
        return expand_names(key, named, NULL, arena, error);
    uint32_t keys = query->keys.count;
    Int128 place = (*key)->value.kind == KIND_LONG ? (*key)->value.integer - 1 : -1;
    bool only_star = query->has_star && named->count == 1;
    if (place < 0 || place >= (only_star ? input->count : keys + named->count) || (query->has_star && !only_star))
        return error_usage(error, "-s: %.*s is not a column or the number of one; a name goes bare or in double quotes",
                           SLICE_ARGS((*key)->source));
    if (only_star) {
        (*key)->kind = EXPR_COLUMN;
        (*key)->value = value_text(KIND_STRING, input->fields[(size_t)place].name);
        return true;
    }
    *key = expr_copy((place < keys ? &query->keys.items[place] : &named->items[place - keys])->expr, arena);
    return *key || error_memory(error);
}

static bool write_note(Query *query, Error *error) {
    Buffer note = {0};
    for (uint32_t i = 0; i < query->keys.count; i++) {
        buffer_append_string(&note, i ? "," : "-g ");
        expr_print(&note, query->keys.items[i].expr);
    }
    const char *option = query->keys.count ? " -a " : "-a ";
    for (uint32_t i = 0; i < query->aggregate_count; i++) {
        buffer_append_string(&note, i ? "," : option);
        expr_print(&note, query->aggregates[i]);
    }
    query->note = (Slice){arena_copy(query->program.arena, note.data, note.size), note.size};
    bool written = !note.failed && query->note.data;
    buffer_free(&note);
    return written || error_memory(error);
}

static bool resolve_groups(Query *query, Error *error) {
    Arena *arena = query->program.arena;
    Buffer aggregates = {0};
    bool resolved = !query->having || expand_names(&query->having, &query->results, NULL, arena, error);
    for (uint32_t i = 0; resolved && i < query->results.count; i++) {
        /* A result may use the names of those before it. */
        resolved = expand_names(&query->results.items[i].expr, &(Items){query->results.items, i}, NULL, arena, error) &&
                   read_slots(query, &aggregates, &query->results.items[i].expr, error);
    }
    resolved = resolved && read_slots(query, &aggregates, &query->having, error);
    for (uint32_t i = 0; resolved && i < query->sort.count; i++)
        resolved = read_slots(query, &aggregates, &query->sort.items[i].expr, error);
    query->aggregates = arena_copy(arena, aggregates.data, aggregates.size);
    query->aggregate_count = (uint32_t)BUFFER_COUNT(&aggregates, Expr *);
    buffer_free(&aggregates);
    return resolved && (query->aggregates ? write_note(query, error) : error_memory(error));
}

static bool take_unnest(Query *query, Expr *expr, Error *error) {
    for (uint32_t i = 0; expr->kind != EXPR_UNNEST && i < expr->count; i++)
        if (!take_unnest(query, expr->args[i], error))
            return false;
    if (expr->kind != EXPR_UNNEST)
        return true;
    if (!query->unnested)
        query->unnested = expr_copy(expr->args[0], query->program.arena);
    if (!query->unnested)
        return error_memory(error);
    return (expr_equal(query->unnested, expr->args[0]) && !expr_find(query->unnested, EXPR_UNNEST)) ||
           error_usage(error, "%.*s: one query can unnest only one list; pipe the result into a second colscan",
                       SLICE_ARGS(expr->source));
}

/* Adds an expression over the input's rows to `list`. */
static bool add_row_expr(Query *query, Buffer *list, Expr **expr, bool uses_selected, Error *error) {
    if (uses_selected && !expand_names(expr, &query->selected, NULL, query->program.arena, error))
        return false;
    const Expr *aggregate = expr_find(*expr, EXPR_AGGREGATE);
    if (aggregate)
        return error_usage(error, "%.*s is an aggregate, which belongs in -a or --having",
                           SLICE_ARGS(aggregate->source));
    buffer_append(list, (const void *)expr, sizeof(Expr *));
    return buffer_check(list, error) && take_unnest(query, *expr, error);
}

static bool list_row_exprs(Query *query, const Schema *input, Buffer *list, Error *error) {
    bool listed = !query->where || (expand_names(&query->where, &query->selected, input, query->program.arena, error) &&
                                    add_row_expr(query, list, &query->where, false, error));
    if (listed && query->unnested)
        return error_usage(error, "-w runs before unnest; pipe the result into a second colscan");
    for (uint32_t i = 0; listed && i < query->selected.count; i++)
        if (query->selected.items[i].expr->kind != EXPR_STAR)
            listed = add_row_expr(query, list, &query->selected.items[i].expr, false, error);
    for (uint32_t i = 0; listed && !query->groups && i < query->sort.count; i++)
        listed = add_row_expr(query, list, &query->sort.items[i].expr, false, error);
    for (Item *key = query->keys.items; listed && key && key < query->keys.items + query->keys.count; key++) {
        if (key->expr->kind == EXPR_CONSTANT && !key->name.data)
            return error_usage(error, "-g: %.*s is not a column; a name goes bare or in double quotes",
                               SLICE_ARGS(key->expr->source));
        if (!key->name.data && key->expr->kind == EXPR_COLUMN && find_named(&query->selected, key->expr))
            key->name = key->expr->value.text;
        listed = add_row_expr(query, list, &key->expr, true, error);
    }
    for (uint32_t i = 0; i < query->aggregate_count; i++)
        for (uint32_t k = 0; listed && k < query->aggregates[i]->count; k++)
            listed = add_row_expr(query, list, &query->aggregates[i]->args[k], true, error);
    return listed;
}

static bool prepare_row_exprs(Query *query, const Schema *input, Error *error) {
    Buffer list = {0};
    bool prepared =
        list_row_exprs(query, input, &list, error) && program_prepare(&query->program, query->unnested, error);
    BUFFER_EACH (Expr *, expr, &list)
        prepared = prepared && program_prepare(&query->program, *expr, error);
    buffer_free(&list);
    return prepared;
}

static bool prepare_items(Query *query, const Items *items, Error *error) {
    for (uint32_t i = 0; i < items->count; i++)
        if (!program_prepare(&query->program, items->items[i].expr, error))
            return false;
    return true;
}

bool query_prepare(Query *query, const Schema *input, Error *error) {
    bool prepared = true;
    for (uint32_t i = 0; prepared && i < query->sort.count; i++)
        prepared = resolve_sort_key(query, input, &query->sort.items[i].expr, error);
    prepared = prepared && (!query->groups || resolve_groups(query, error)) &&
               (query->settings->merge || prepare_row_exprs(query, input, error));
    if (query->groups)
        prepared =
            prepared && prepare_items(query, &query->results, error) && prepare_items(query, &query->sort, error);
    return prepared && program_prepare(&query->program, query->having, error);
}

void query_free(Query *query) {
    program_free(&query->program);
    buffer_free(&query->names);
}
