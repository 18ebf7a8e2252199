#include "colscan/row_choice.h"

#include "colscan/function.h"
#include "colscan/prune.h"

typedef struct {
    const ParquetInput *input;
    uint32_t group;
    Arena *arena;
    const Bounds *page; /* stands for the chunk's bounds */
} Place;

bool parquet_input_constant(const ParquetInput *input, uint32_t column, Value *value) {
    uint32_t source = column < FILE_COLUMN ? input->sources[column] : NO_COLUMN, own = input->file.schema.count;
    if (column == FILE_COLUMN)
        *value = value_text(KIND_STRING, slice_of(input->operand->path));
    else if (source != NO_COLUMN && source >= own)
        *value = input->partition.values[source - own];
    else
        *value = value_null(false);
    return source >= own;
}

/* NULL unless the column is the file's own. */
static const Node *own_node(const ParquetInput *input, uint32_t column) {
    return parquet_input_constant(input, column, &(Value){0}) ? NULL : &input->file.columns[input->sources[column]];
}

/* NULL also if it is nested. */
static const Node *flat_node(const ParquetInput *input, uint32_t column) {
    const Node *node = own_node(input, column);
    return node && !kind_is_nested(node->type.kind) ? node : NULL;
}

static void find_facts(const void *context, uint32_t column, ColumnFacts *facts) {
    const Place *place = context;
    const ParquetFile *file = &place->input->file;
    const Node *node = flat_node(place->input, column);
    facts->is_constant = parquet_input_constant(place->input, column, &facts->constant);
    if (node)
        *facts = (ColumnFacts){
            .has_bounds = true,
            .bounds =
                place->page ? *place->page : parquet_chunk_bounds(file, place->group, node->first_leaf, place->arena),
            .file = place->page ? NULL : file,
            .group = place->group,
            .leaf = node->first_leaf,
        };
}

bool row_group_may_match(const ParquetInput *input, uint32_t group, const Expr *where, Evaluator *evaluator) {
    return !where || prune_may_be_true(evaluator, where, find_facts, &(Place){input, group, evaluator->arena, NULL});
}

static void add_range(Buffer *ranges, RowRange range) {
    RowRange *last = ranges->size ? &BUFFER_ITEMS(ranges, RowRange)[BUFFER_COUNT(ranges, RowRange) - 1] : NULL;
    if (last && last->end == range.start)
        last->end = range.end;
    else
        buffer_append(ranges, &range, sizeof range);
}

static void narrow_by_pages(const Place *chunk, uint32_t leaf, const Expr *condition, Evaluator *evaluator,
                            Buffer *ranges) {
    PageBounds *pages;
    size_t count = parquet_page_bounds(&chunk->input->file, chunk->group, leaf, &pages, evaluator->arena), first = 0;
    const RowRange *old = BUFFER_ITEMS(ranges, RowRange);
    Buffer kept = {0};
    for (size_t i = 0; i < count; i++) {
        while (first < BUFFER_COUNT(ranges, RowRange) && old[first].end <= pages[i].first_row)
            first++;
        if (!prune_may_be_true(evaluator, condition, find_facts,
                               &(Place){chunk->input, chunk->group, chunk->arena, &pages[i].bounds}))
            continue;
        for (size_t k = first; k < BUFFER_COUNT(ranges, RowRange) && old[k].start < pages[i].end_row; k++)
            add_range(&kept, (RowRange){MAX(old[k].start, pages[i].first_row), MIN(old[k].end, pages[i].end_row)});
    }
    if (count) {
        buffer_free(ranges);
        *ranges = kept;
    }
}

static bool narrow(const Place *place, ParquetReader *reader, const Expr *condition, Evaluator *evaluator,
                   Buffer *ranges, Error *error) {
    for (uint32_t i = 0; condition->kind == EXPR_AND && !condition->only_column && i < condition->count; i++)
        if (!narrow(place, reader, condition->args[i], evaluator, ranges, error))
            return false;
    uint32_t column = condition->only_column ? evaluator->binding->places[condition->only_column->slot] : NO_COLUMN;
    const Node *node = flat_node(place->input, column);
    const Dictionary *dictionary = NULL;
    if (node && ranges->size)
        narrow_by_pages(place, node->first_leaf, condition, evaluator, ranges);
    if (node && ranges->size && !parquet_read_dictionary(reader, place->input->sources[column], &dictionary, error))
        return false;
    if (dictionary && !prune_may_match_entry(
                          evaluator, condition, dictionary,
                          parquet_chunk_bounds(reader->file, place->group, node->first_leaf, place->arena).may_be_null))
        ranges->size = 0;
    return true;
}

bool row_group_choose(const ParquetInput *input, ParquetReader *reader, const Expr *where, Evaluator *evaluator,
                      Buffer *ranges, Error *error) {
    ranges->size = 0;
    add_range(ranges, (RowRange){0, input->file.groups[reader->group].rows});
    return (!where ||
            narrow(&(Place){input, reader->group, evaluator->arena, NULL}, reader, where, evaluator, ranges, error)) &&
           buffer_check(ranges, error);
}

typedef struct {
    const ParquetInput *input;
    const Binding *binding;
    const Node **reached; /* by expression: the part of a column that it is */
    bool *is_narrowed;    /* by expression: only a field of it is used */
    bool *wanted;
} LeafChoice;

static const Node *reach(LeafChoice *choice, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN)
        return own_node(choice->input, choice->binding->places[expr->slot]);
    bool is_dotted = binding_reads_field(choice->binding, expr);
    bool is_field = expr->kind == EXPR_CALL && strcmp(expr->function->name, ".") == 0;
    const Expr *inner = is_dotted || is_field ? expr->args[is_dotted ? 1 : 0] : NULL;
    const Node *node = inner ? choice->reached[inner->id] : NULL;
    if (node && is_field) {
        uint32_t field = node->type.kind != KIND_STRUCT
                             ? NO_COLUMN
                             : schema_find(&(Schema){.fields = node->type.children, .count = node->type.child_count},
                                           expr->args[1]->value.text);
        node = field == NO_COLUMN ? NULL : &node->children[field];
    }
    if (node)
        choice->is_narrowed[inner->id] = true;
    return node;
}

bool *leaves_choose(ParquetInput *input, const Query *query, const BoundQuery *bound) {
    Arena *arena = &input->file.arena;
    size_t count = BUFFER_COUNT(&query->program.nodes, Expr *);
    LeafChoice choice = {input, &bound->binding, ARENA_ARRAY(arena, const Node *, count),
                         ARENA_ZEROED(arena, bool, count), ARENA_ARRAY(arena, bool, input->file.leaf_count)};
    if (!choice.reached || !choice.is_narrowed || !choice.wanted)
        return NULL;
    memset(choice.wanted, query->has_star || query->settings->merge, input->file.leaf_count);
    for (size_t i = 0; i < count; i++)
        choice.reached[i] = reach(&choice, BUFFER_ITEMS(&query->program.nodes, Expr *)[i]);
    for (size_t i = 0; i < count; i++)
        if (choice.reached[i] && !choice.is_narrowed[i])
            memset(choice.wanted + choice.reached[i]->first_leaf, true, choice.reached[i]->leaf_count);
    return choice.wanted;
}
