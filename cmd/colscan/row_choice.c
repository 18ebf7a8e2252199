#include "colscan/row_choice.h"

#include "colscan/prune.h"

typedef struct {
    const ParquetInput *input;
    uint32_t group;
    Arena *arena;
    const Bounds *page; /* stands for the chunk's bounds */
} Place;

/* NULL unless the column is the file's own, and flat. */
static const Node *flat_node(const ParquetInput *input, uint32_t column) {
    const Node *node = parquet_input_node(input, column);
    return node && !kind_is_nested(node->type.kind) ? node : NULL;
}

/* Writers have counted a field's nulls in more than one way. */
static Bounds bounds_of(const Place *place, const Node *node) {
    Bounds bounds = place->page
                        ? *place->page
                        : parquet_chunk_bounds(&place->input->file, place->group, node->first_leaf, place->arena);
    bounds.may_be_null |= !node->is_column;
    bounds.may_have_values |= !node->is_column;
    return bounds;
}

static void find_facts(const void *context, uint32_t column, ColumnFacts *facts) {
    const Place *place = context;
    const Node *node = flat_node(place->input, column);
    facts->is_constant = parquet_input_constant(place->input, column, &facts->constant);
    if (node)
        *facts = (ColumnFacts){
            .has_bounds = true,
            .bounds = bounds_of(place, node),
            .file = place->page ? NULL : &place->input->file,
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
    uint32_t column;
    const bool reads_one = evaluator_only_column(evaluator, condition, &column);
    for (uint32_t i = 0; condition->kind == EXPR_AND && !reads_one && i < condition->count; i++)
        if (!narrow(place, reader, condition->args[i], evaluator, ranges, error))
            return false;
    const Node *node = flat_node(place->input, column);
    const Dictionary *dictionary = NULL;
    if (node && ranges->size)
        narrow_by_pages(place, node->first_leaf, condition, evaluator, ranges);
    if (node && ranges->size && !parquet_read_dictionary(reader, node, &dictionary, error))
        return false;
    if (dictionary && !prune_may_match_entry(evaluator, condition, dictionary, bounds_of(place, node).may_be_null))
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
