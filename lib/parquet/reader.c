/* Flat columns come straight from their leaf. Nested ones are put together, row by row, from their leaves' levels. */
#include "parquet/reader.h"

#include "base/text.h"
#include "tuple/tagged.h"

enum { WINDOW = 1024, MAX_BATCH_BYTES = 400 * 1024 * 1024 };

static const char too_large[] = "its values are over the limit of 400 MiB in a batch of rows";

bool parquet_reader_is_at(const ParquetReader *reader, const ParquetFile *file, uint32_t group) {
    return reader->file_identity == file->identity && reader->group == group;
}

bool parquet_reader_move(ParquetReader *reader, const ParquetFile *file, uint32_t group, Error *error) {
    reader->file = file;
    reader->file_identity = file->identity;
    reader->group = group;
    reader->visit++;
    return buffer_fill_to(&reader->columns, 0, file->leaf_count * sizeof(ColumnReader)) || error_memory(error);
}

static void free_columns(Buffer *columns) {
    BUFFER_EACH (ColumnReader, column, columns) {
        leaf_free(&column->leaf);
        arena_free(&column->arena);
        buffer_free(&column->tagged);
    }
    buffer_free(columns);
}

void parquet_reader_free(ParquetReader *reader) {
    free_columns(&reader->columns);
    free_columns(&reader->fields);
    buffer_free(&reader->scratch);
    page_reader_free(&reader->pages);
}

static ColumnReader *column_among(ParquetReader *reader, const Buffer *columns, uint32_t leaf) {
    ColumnReader *column = &BUFFER_ITEMS(columns, ColumnReader)[leaf];
    if (column->visit != reader->visit) {
        leaf_start(&column->leaf, reader->file, reader->group, leaf, &reader->pages);
        column->visit = reader->visit;
        column->row = column->window.count = column->next = 0;
    }
    return column;
}

static ColumnReader *column_at(ParquetReader *reader, uint32_t leaf) {
    return column_among(reader, &reader->columns, leaf);
}

/* NULL if memory ran out. */
static LeafReader *flat_reader(ParquetReader *reader, const Node *node, Error *error) {
    Buffer *columns = node->is_column ? &reader->columns : &reader->fields;
    bool has_room = buffer_fill_to(columns, 0, reader->file->leaf_count * sizeof(ColumnReader)) || error_memory(error);
    return has_room ? &column_among(reader, columns, node->first_leaf)->leaf : NULL;
}

static bool name_leaf(const ParquetReader *reader, uint32_t leaf, Error *error) {
    return error_place(error, "row group %u: column '%s'", reader->group + 1,
                       text_excerpt(reader->file->leaves[leaf].path).text);
}

/* After a failure every leaf seems to have ended, which stops all loops. */
typedef struct {
    ParquetReader *reader;
    Buffer *out;
    bool failed;
    Error *error;
} Assembly;

static void fail(Assembly *assembly, uint32_t leaf, const char *cause) {
    if (assembly->failed)
        return;
    if (cause)
        (void)error_set(assembly->error, "%s", cause);
    assembly->failed = !name_leaf(assembly->reader, leaf, assembly->error);
}

static void fill_window(Assembly *assembly, ColumnReader *column, uint32_t leaf) {
    arena_reset(&column->arena);
    column->next = 0;
    Entries *window = &column->window;
    bool filled = leaf_read_entries(&column->leaf, WINDOW, window, &column->arena, assembly->error) &&
                  (!window->count || vector_flatten(&window->values, selection_all(window->count), &column->arena) ||
                   error_memory(assembly->error));
    if (!filled)
        fail(assembly, leaf, NULL);
}

/* NULL at the leaf's end. */
ALWAYS_INLINE ColumnReader *peek(Assembly *assembly, uint32_t leaf) {
    ColumnReader *column = &BUFFER_ITEMS(&assembly->reader->columns, ColumnReader)[leaf];
    if (UNLIKELY(column->next == column->window.count) && !assembly->failed)
        fill_window(assembly, column, leaf);
    return assembly->failed || !column->window.count ? NULL : column;
}

static inline ColumnReader *expect(Assembly *assembly, uint32_t leaf) {
    ColumnReader *column = peek(assembly, leaf);
    if (!column)
        fail(assembly, leaf, "it has fewer rows than the footer says");
    return column;
}

static bool repeats_at(Assembly *assembly, uint32_t leaf, unsigned level) {
    const ColumnReader *column = peek(assembly, leaf);
    return column && column->window.repetitions[column->next] >= level;
}

static uint32_t next_wanted(const ParquetReader *reader, const Node *node, uint32_t leaf) {
    while (leaf < node->first_leaf + node->leaf_count && reader->wanted_leaves && !reader->wanted_leaves[leaf])
        leaf++;
    return leaf < node->first_leaf + node->leaf_count ? leaf : NO_COLUMN;
}

/* A null or an empty list takes one entry in each leaf below it. */
static void pass_entries(Assembly *assembly, const Node *node) {
    for (uint32_t leaf = node->first_leaf; (leaf = next_wanted(assembly->reader, node, leaf)) != NO_COLUMN; leaf++) {
        ColumnReader *column = expect(assembly, leaf);
        if (column)
            column->next++;
    }
}

static Slice take_tagged(Cursor *items) {
    const uint8_t *start = items->at;
    tagged_take(items);
    return slice_between(start, items->at);
}

/* Most maps are small, and for those this is quicker than a table of the keys. */
static bool may_repeat_keys(Slice entries, size_t count) {
    enum { FEW = 12 };
    Slice keys[FEW];
    Cursor items = cursor_over(entries);
    for (size_t i = 0; count <= FEW && i < count; i++, take_tagged(&items)) {
        keys[i] = take_tagged(&items);
        for (size_t k = 0; k < i; k++)
            if (keys[k].size == keys[i].size && equal_padded(keys[k].data, keys[i].data, keys[i].size))
                return true;
    }
    return count > FEW;
}

/* Of equal keys, the last one's value wins, in the first one's place. */
static void drop_repeated_keys(Assembly *assembly, size_t begun, size_t count) {
    Buffer *out = assembly->out, *copy = &assembly->reader->scratch;
    Names last = {0};
    copy->size = 0;
    buffer_append_slice(copy, slice_from(buffer_slice(out), begun));
    for (Cursor items = cursor_over(buffer_slice(copy)); cursor_left(&items); take_tagged(&items)) {
        Slice key = take_tagged(&items);
        out->failed |= !names_set(&last, key, (uint32_t)(items.at - copy->data));
    }
    out->failed |= copy->failed;
    out->size = last.count < count ? begun : out->size;
    for (Cursor items = cursor_over(buffer_slice(copy)); last.count < count && !out->failed && cursor_left(&items);
         take_tagged(&items)) {
        Slice key = take_tagged(&items);
        uint32_t at = names_find(&last, key);
        if (at == NAME_MISSING)
            continue;
        Cursor value = cursor_over(slice_from(buffer_slice(copy), at));
        buffer_append_slice(out, key);
        buffer_append_slice(out, take_tagged(&value));
        out->failed |= !names_set(&last, key, NAME_MISSING);
    }
    names_free(&last);
}

static void assemble_nested(Assembly *assembly, const Node *node);

/* A flat node is reached only if it is wanted, or is part of a list or map that is. */
ALWAYS_INLINE void assemble(Assembly *assembly, const Node *node) {
    ColumnReader *column = kind_is_nested(node->type.kind) ? NULL : expect(assembly, node->first_leaf);
    if (column)
        tagged_append(assembly->out, &column->window.values, column->next++);
    else
        assemble_nested(assembly, node);
}

static void assemble_items(Assembly *assembly, const Node *node, uint32_t leaf, size_t begun) {
    size_t count = 0;
    do {
        for (const Node *child = node->children; child < node->children + node->type.child_count; child++)
            assemble(assembly, child);
        count++;
        if (assembly->out->size > MAX_BATCH_BYTES)
            fail(assembly, leaf, too_large);
    } while (repeats_at(assembly, leaf, node->item_repetition));
    if (node->type.kind == KIND_MAP && !assembly->failed && !assembly->out->failed &&
        may_repeat_keys(slice_from(buffer_slice(assembly->out), begun), count))
        drop_repeated_keys(assembly, begun, count);
}

static void assemble_nested(Assembly *assembly, const Node *node) {
    uint32_t leaf = next_wanted(assembly->reader, node, node->first_leaf);
    ColumnReader *column = leaf == NO_COLUMN ? NULL : expect(assembly, leaf);
    unsigned level = column ? column->window.definitions[column->next] : 0;
    if (!column || level < node->definition) {
        value_encode(assembly->out, &(Value){0});
        pass_entries(assembly, node);
        return;
    }
    size_t begun = value_begin_nested(assembly->out, node->type.kind);
    for (uint32_t i = 0; node->type.kind == KIND_STRUCT && i < node->type.child_count; i++) {
        Value name = value_text(KIND_STRING, node->type.children[i].name);
        if (next_wanted(assembly->reader, &node->children[i], node->children[i].first_leaf) == NO_COLUMN)
            continue;
        value_encode(assembly->out, &name);
        assemble(assembly, &node->children[i]);
    }
    if (node->type.kind != KIND_STRUCT && level < node->item_definition)
        pass_entries(assembly, node);
    else if (node->type.kind != KIND_STRUCT)
        assemble_items(assembly, node, leaf, begun);
    value_end_nested(assembly->out, begun);
}

/* Leaves the leaf at the first entry of `row`. */
static void seek_row(Assembly *assembly, uint32_t leaf, int64_t row) {
    ColumnReader *column = column_at(assembly->reader, leaf);
    bool repeats = column->leaf.leaf->max_repetition;
    if (row < column->row || (!repeats && row - column->row > column->window.count - column->next)) {
        column->row = repeats ? 0 : row;
        column->window.count = column->next = 0;
        if (!leaf_seek(&column->leaf, column->row, assembly->error))
            fail(assembly, leaf, NULL);
    }
    for (; column->row < row && expect(assembly, leaf); column->row++)
        do
            column->next++;
        while (repeats_at(assembly, leaf, 1));
    if (repeats_at(assembly, leaf, 1))
        fail(assembly, leaf, "its levels do not fit those of the columns beside it");
    column->row = row + 1;
}

static bool read_nested(ParquetReader *reader, const Node *node, int64_t first, Selection rows, Vector *vector,
                        Arena *arena, Error *error) {
    Assembly assembly = {reader, &column_at(reader, node->first_leaf)->tagged, false, error};
    Span *spans = ARENA_ARRAY(arena, Span, selection_extent(rows));
    uint8_t *nulls = arena_allocate(arena, selection_extent(rows));
    assembly.out->size = 0;
    for (uint32_t i = 0; spans && nulls && i < rows.count && !assembly.failed && !assembly.out->failed; i++) {
        uint32_t row = rows.rows[i], start = (uint32_t)assembly.out->size;
        for (uint32_t leaf = node->first_leaf; (leaf = next_wanted(reader, node, leaf)) != NO_COLUMN; leaf++)
            seek_row(&assembly, leaf, first + row);
        assemble(&assembly, node);
        nulls[row] = assembly.out->size == start + 1;
        spans[row] = (Span){start, (uint32_t)assembly.out->size - start - nulls[row]};
        if (assembly.out->size > MAX_BATCH_BYTES)
            fail(&assembly, node->first_leaf, too_large);
    }
    bool read_last = first + selection_extent(rows) == reader->file->groups[reader->group].rows;
    /* Looking on may load another page, but the values are copied by now. */
    for (uint32_t leaf = node->first_leaf; read_last && (leaf = next_wanted(reader, node, leaf)) != NO_COLUMN; leaf++)
        if (peek(&assembly, leaf))
            fail(&assembly, leaf, "it has more rows than the footer says");
    *vector = (Vector){LAYOUT_TAGGED, KIND_ANY, 0, nulls, .spans = spans, .base = buffer_slice(assembly.out).data};
    return !assembly.failed && ((spans && nulls && !assembly.out->failed) || error_memory(error));
}

bool parquet_read_node(ParquetReader *reader, const Node *node, int64_t first, Selection rows, Vector *vector,
                       Arena *arena, Error *error) {
    *vector = vector_null(false);
    if (!rows.count || !node->leaf_count)
        return true;
    if (kind_is_nested(node->type.kind))
        return read_nested(reader, node, first, rows, vector, arena, error);
    LeafReader *leaf = flat_reader(reader, node, error);
    return leaf &&
           (leaf_read_rows(leaf, first, rows, vector, arena, error) || name_leaf(reader, node->first_leaf, error));
}

bool parquet_read_dictionary(ParquetReader *reader, const Node *node, const Dictionary **dictionary, Error *error) {
    *dictionary = NULL;
    if (!node->type.kind || !reader->file->groups[reader->group].chunks[node->first_leaf].only_codes)
        return true;
    LeafReader *leaf = flat_reader(reader, node, error);
    return leaf && (leaf_dictionary(leaf, dictionary, error) || name_leaf(reader, node->first_leaf, error));
}
