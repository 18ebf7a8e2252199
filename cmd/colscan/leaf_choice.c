#include "colscan/leaf_choice.h"

#include "colscan/function.h"

/* For one expression. */
typedef struct {
    const Node *node; /* the part of a column that it is */
    bool is_narrowed; /* only a field of that is used */
} Reach;

static const Node *find_node(const ParquetInput *input, const Binding *binding, const Expr *expr, Reach *reaches) {
    if (expr->kind == EXPR_COLUMN)
        return parquet_input_node(input, binding->places[expr->slot]);
    bool is_dotted = binding_reads_field(binding, expr);
    bool is_field = expr->kind == EXPR_CALL && strcmp(expr->function->name, ".") == 0;
    const Expr *inner = is_dotted || is_field ? expr->args[is_dotted ? 1 : 0] : NULL;
    const Node *node = inner ? reaches[inner->id].node : NULL;
    if (node && is_field) {
        uint32_t field = node->type.kind != KIND_STRUCT
                             ? NO_COLUMN
                             : schema_find(&(Schema){.fields = node->type.children, .count = node->type.child_count},
                                           expr->args[1]->value.text);
        node = field == NO_COLUMN ? NULL : &node->children[field];
    }
    if (node)
        reaches[inner->id].is_narrowed = true;
    return node;
}

/* Expressions that reach the same field share its column. */
static uint32_t place_field(ParquetInput *input, const Node *node, FieldColumns *fields) {
    uint32_t index = 0;
    while (index < fields->count && input->fields[index] != node)
        index++;
    input->fields[index] = node;
    fields->count = MAX(fields->count, index + 1);
    return input->schema->count + index;
}

bool leaves_choose(ParquetInput *input, const Query *query, const Binding *binding, LeafChoice *choice) {
    Arena *arena = &input->file.arena;
    const size_t count = BUFFER_COUNT(&query->program.nodes, Expr *);
    Reach *reaches = ARENA_ZEROED(arena, Reach, count);
    bool *wanted = ARENA_ARRAY(arena, bool, input->file.leaf_count);
    uint32_t *places = ARENA_ARRAY(arena, uint32_t, count);
    input->fields = ARENA_ARRAY(arena, const Node *, count);
    *choice = (LeafChoice){wanted, {places, 0}};
    if (!reaches || !wanted || !places || !input->fields)
        return false;
    memset(wanted, query->has_star || query->settings->merge, input->file.leaf_count);
    for (size_t i = 0; i < count; i++)
        reaches[i].node = find_node(input, binding, BUFFER_ITEMS(&query->program.nodes, Expr *)[i], reaches);
    for (size_t i = 0; i < count; i++) {
        const Node *node = reaches[i].node;
        if (node && !reaches[i].is_narrowed)
            memset(wanted + node->first_leaf, true, node->leaf_count);
        bool is_flat_field = node && !node->is_column && !kind_is_nested(node->type.kind);
        places[i] = is_flat_field ? place_field(input, node, &choice->fields) : NO_COLUMN;
    }
    return true;
}
