#include "parquet/writer.h"

#include "base/pool.h"
#include "parquet/bounds.h"
#include "parquet/chunk_writer.h"

#include <stdlib.h>

enum {
    GROUP_BYTES = 16 * 1024 * 1024,
    GROUP_ROWS = 1024 * 1024,
    PAGE_ROWS = 20000,
    FEW_PAGE_ROWS = 100,
    PAGE_CELLS = 1000000,
    STRIPE_COLUMNS = 48,
    MOST_STRIPES = 16,
};

/* One pass over some runs. */
typedef struct {
    ParquetWriter *writer;
    size_t leaf_count;
    const SpoolRun *next, *end;
    Needs *needs; /* by leaf */
    OutputFile *file;
    uint64_t offset, rows, group_count;
    Buffer groups, extras;
} Pass;

/* A row group. */
typedef struct {
    PoolJob pool;
    const FileLayout *layout;
    const SpoolRun *runs;
    size_t run_count, leaf_count;
    uint64_t rows;
    SpoolReader reader;
    bool *wanted;
    Needs *needs;
    ChunkWriter *chunks; /* by leaf, and as many again that only hold scratch memory between stripes */
    PagePacker packer;
    PlainScratch scratch;
} Group;

static Step next_group(void *context, void *job, Error *error) {
    (void)error;
    Pass *pass = context;
    Group *group = job;
    group->layout = &pass->writer->layout;
    group->leaf_count = pass->leaf_count;
    group->runs = pass->next;
    group->rows = group->run_count = 0;
    for (uint64_t size = 0; pass->next != pass->end && size < GROUP_BYTES && group->rows < GROUP_ROWS; pass->next++) {
        size += pass->next->size;
        group->rows += pass->next->rows;
        group->run_count++;
    }
    return group->run_count ? STEP_OK : STEP_END;
}

static void release_group(void *job) {
    Group *group = job;
    for (size_t i = 0; group->chunks && i < 2 * group->leaf_count; i++)
        chunk_free(&group->chunks[i]);
    free(group->chunks);
    free(group->needs);
    free(group->wanted);
    spool_reader_free(&group->reader);
    page_packer_free(&group->packer);
    buffer_free(&group->scratch.text);
    buffer_free(&group->scratch.escaped);
}

static Pass start_pass(ParquetWriter *writer, const Buffer *runs) {
    Slice all = buffer_slice(runs);
    return (Pass){writer, BUFFER_COUNT(&writer->layout.leaves, Branch *), (const void *)all.data,
                  .end = (const void *)(all.data + all.size)};
}

static bool run_pass(Pass *pass, const PoolSteps *steps, Error *error) {
    uint64_t size = 0;
    for (const SpoolRun *run = pass->next; run != pass->end; run++)
        size += run->size;
    return pool_run(steps, pass, size > GROUP_BYTES ? pass->writer->threads : 1, error);
}

static bool is_undecided(const Branch *leaf, const Needs *needs) {
    return typing_needs_survey(&leaf->type, leaf->is_pinned) && !typing_is_text(&needs[leaf->first_leaf]);
}

static bool note_leaf(void *context, const Branch *leaf, const Value *value, uint32_t repetition, uint32_t definition,
                      Error *error) {
    (void)repetition, (void)definition, (void)error;
    Group *group = context;
    if (value && is_undecided(leaf, group->needs))
        typing_note(&group->needs[leaf->first_leaf], value);
    return true;
}

/* Returns whether any column still is. */
static bool want_undecided(const FileLayout *layout, const Needs *needs, bool *wanted) {
    bool any = false;
    for (uint32_t i = 0; i < layout->root.type.child_count; i++) {
        const Branch *column = &layout->root.children[i];
        wanted[i] = false;
        for (uint32_t leaf = column->first_leaf; leaf < column->end_leaf; leaf++)
            wanted[i] |= is_undecided(layout_leaf(layout, leaf), needs);
        any |= wanted[i];
    }
    return any;
}

static bool survey_batch(void *context, const Batch *batch, Arena *arena, Error *error) {
    (void)arena;
    Group *group = context;
    Shredder shredder = {note_leaf, group, group->layout, error};
    for (uint32_t i = 0; i < batch->schema->count; i++) {
        const Branch *column = &group->layout->root.children[i];
        if (group->wanted[i] && !column->children)
            typing_note_column(&group->needs[column->first_leaf], &batch->columns[i], batch->rows);
        for (uint32_t row = 0; group->wanted[i] && column->children && row < batch->rows; row++) {
            Value value = vector_get(&batch->columns[i], row);
            if (!layout_shred(&shredder, column, &value))
                return false;
        }
    }
    want_undecided(group->layout, group->needs, group->wanted);
    return true;
}

static bool survey_group(void *context, void *job, Error *error) {
    Group *group = job;
    if (!group->needs) {
        group->needs = calloc(group->leaf_count + 1, sizeof(Needs));
        group->wanted = calloc(group->leaf_count + 1, sizeof(bool));
    }
    if (!group->needs || !group->wanted)
        return error_memory(error);
    group->reader.visit = survey_batch;
    group->reader.context = group;
    group->reader.wanted = group->wanted;
    return !want_undecided(group->layout, group->needs, group->wanted) ||
           spool_read(((Pass *)context)->writer->spool, group->runs, group->run_count, &group->reader, error);
}

static Step merge_survey(void *context, void *job, Error *error) {
    (void)error;
    Group *group = job;
    for (size_t i = 0; !group->pool.failed && i < group->leaf_count; i++)
        typing_merge(&((Pass *)context)->needs[i], &group->needs[i]);
    return STEP_OK;
}

static bool mark_blooms(ParquetWriter *writer, const Schema *schema, Error *error) {
    if (writer->bloom && !bloom_hash)
        return error_usage(error,
                           "--bloom needs xxHash, which this build lacks; install libxxhash-dev and build again");
    for (const char *at = writer->bloom; at && *at; at += *at == ',') {
        Slice name = slice_trim((Slice){(const uint8_t *)at, strcspn(at, ",")});
        at += strcspn(at, ",");
        uint32_t place = schema_find(schema, name);
        if (place == NO_COLUMN)
            return schema_explain_missing(schema, name, error) || error_place(error, "--bloom");
        const Branch *column = &writer->layout.root.children[place];
        for (uint32_t i = column->first_leaf; i < column->end_leaf; i++)
            layout_leaf(&writer->layout, i)->has_bloom = layout_leaf(&writer->layout, i)->type.kind != KIND_BOOLEAN;
    }
    return true;
}

bool parquet_reserve_columns(Spool *spool, const Schema *pinned, Error *error) {
    Field *names = ARENA_ZEROED(&spool->all.arena, Field, pinned->count + 1);
    for (uint32_t i = 0; names && i < pinned->count; i++)
        names[i].name = pinned->fields[i].name;
    return names ? schema_union_add(&spool->all,
                                    &(Schema){.fields = names, .count = pinned->count, .time_column = NO_COLUMN}, NULL,
                                    error)
                 : error_memory(error);
}

bool parquet_writer_open(ParquetWriter *writer, const Buffer *runs, Error *error) {
    static const PoolSteps steps = {sizeof(Group), next_group,    survey_group,
                                    merge_survey,  release_group, .is_frugal = true};
    static const Schema none = {.time_column = NO_COLUMN};
    const Schema *schema = writer->spool->all.schema ? writer->spool->all.schema : &none;
    if (!layout_build(&writer->layout, schema, writer->pinned, error))
        return false;
    Pass pass = start_pass(writer, runs);
    pass.needs = ARENA_ZEROED(&writer->layout.arena, Needs, pass.leaf_count + 1);
    if (!pass.needs)
        return error_memory(error);
    if (!run_pass(&pass, &steps, error))
        return false;
    for (size_t i = 0; i < pass.leaf_count; i++) {
        Branch *leaf = layout_leaf(&writer->layout, i);
        leaf->type = typing_choose(&leaf->type, &pass.needs[i], leaf->is_pinned);
    }
    return mark_blooms(writer, schema, error);
}

void parquet_writer_close(ParquetWriter *writer) { layout_free(&writer->layout); }

static bool encode_leaf(void *context, const Branch *leaf, const Value *value, uint32_t repetition, uint32_t definition,
                        Error *error) {
    Group *group = context;
    ChunkWriter *chunk = &group->chunks[leaf->first_leaf];
    Slice plain;
    chunk_add_levels(chunk, repetition, definition);
    if (value && !typing_to_plain(&leaf->type, value, &group->scratch, &plain))
        return layout_misfit(leaf, value, error);
    if (value)
        chunk_add_value(chunk, plain);
    return true;
}

static bool encode_flat(Group *group, const Branch *column, const Vector *vector, uint32_t rows, Arena *arena,
                        Error *error) {
    Slice *plains = ARENA_ARRAY(arena, Slice, rows);
    if (!plains)
        return error_memory(error);
    return typing_column_to_plain(&column->type, vector, rows, &group->scratch, plains, arena)
               ? chunk_add_rows(&group->chunks[column->first_leaf], plains, rows, &group->packer, error)
           : group->scratch.misfit.kind ? layout_misfit(column, &group->scratch.misfit, error)
                                        : error_memory(error);
}

static bool encode_batch(void *context, const Batch *batch, Arena *arena, Error *error) {
    Group *group = context;
    Shredder shredder = {encode_leaf, group, group->layout, error};
    for (uint32_t i = 0; i < batch->schema->count; i++) {
        const Branch *column = &group->layout->root.children[i];
        if (!group->wanted[i])
            continue;
        if (!column->children && !encode_flat(group, column, &batch->columns[i], batch->rows, arena, error))
            return false;
        for (uint32_t row = 0; column->children && row < batch->rows; row++) {
            Value value = vector_get(&batch->columns[i], row);
            if (!layout_shred(&shredder, column, &value))
                return false;
            for (uint32_t leaf = column->first_leaf; leaf < column->end_leaf; leaf++)
                if (!chunk_end_row(&group->chunks[leaf], &group->packer, error))
                    return false;
        }
    }
    return buffer_check(&group->scratch.text, error) && buffer_check(&group->scratch.escaped, error);
}

/* Encodes the columns from `first` up to `end`. */
static bool encode_stripe(const Spool *spool, Group *group, uint32_t first, uint32_t end, Error *error) {
    const Branch *root = &group->layout->root;
    ChunkWriter *spares = group->chunks + group->leaf_count;
    uint32_t first_leaf = root->children[first].first_leaf, end_leaf = root->children[end - 1].end_leaf;
    /* Every leaf has a page in hand, so many leaves get short ones. */
    uint32_t page_rows =
        MAX(MIN(PAGE_CELLS / (end_leaf - first_leaf + 1), (uint32_t)PAGE_ROWS), (uint32_t)FEW_PAGE_ROWS);
    for (uint32_t i = 0; i < root->type.child_count; i++)
        group->wanted[i] = i >= first && i < end;
    for (uint32_t i = first_leaf; i < end_leaf; i++) {
        chunk_swap_scratch(&group->chunks[i], &spares[i - first_leaf]);
        chunk_start(&group->chunks[i], layout_leaf(group->layout, i), page_rows);
    }
    bool encoded = spool_read(spool, group->runs, group->run_count, &group->reader, error);
    for (uint32_t i = first_leaf; i < end_leaf; i++) {
        encoded = encoded && chunk_finish(&group->chunks[i], &group->packer, error);
        chunk_swap_scratch(&group->chunks[i], &spares[i - first_leaf]);
    }
    return encoded;
}

/* A wide table is read several times, for some columns each, so that only their dictionaries are in memory. */
static bool encode_group(void *context, void *job, Error *error) {
    Group *group = job;
    uint32_t columns = group->layout->root.type.child_count,
             step = MAX(columns / MOST_STRIPES + 1, (uint32_t)STRIPE_COLUMNS);
    if (!group->chunks) {
        group->chunks = calloc(2 * group->leaf_count + 1, sizeof(ChunkWriter));
        group->wanted = calloc(columns + 1, sizeof(bool));
    }
    bool encoded = (group->chunks && group->wanted) || error_memory(error);
    group->reader.visit = encode_batch;
    group->reader.context = group;
    group->reader.wanted = group->wanted;
    for (uint32_t first = 0; encoded && first < columns; first += step)
        encoded = encode_stripe(((Pass *)context)->writer->spool, group, first, MIN(first + step, columns), error);
    return encoded;
}

static bool put(Pass *pass, const Buffer *bytes, Error *error) {
    pass->offset += bytes->size;
    return buffer_check(bytes, error) && output_file_write(pass->file, buffer_slice(bytes), error);
}

/* Its indexes follow each group, so that only the footer waits in memory. */
static Step write_group(void *context, void *job, Error *error) {
    Pass *pass = context;
    Group *group = job;
    if (group->pool.failed)
        return STEP_OK;
    uint64_t start = pass->offset, plain_size = 0;
    for (const ChunkWriter *chunk = group->chunks; chunk < group->chunks + group->leaf_count; chunk++)
        if (!put(pass, &chunk->dictionary_page, error) || !put(pass, &chunk->data_pages, error))
            return STEP_FAILED;
    ThriftWriter entry = {&pass->groups, 0};
    thrift_put_list(&entry, 1, THRIFT_STRUCT, group->leaf_count);
    pass->extras.size = 0;
    for (uint64_t i = 0, offset = start; i < group->leaf_count; i++) {
        chunk_describe(&group->chunks[i], offset, &pass->extras, pass->offset, &pass->groups);
        offset += group->chunks[i].dictionary_page.size + group->chunks[i].data_pages.size;
        plain_size += group->chunks[i].plain_size;
    }
    thrift_put_integer(&entry, 2, THRIFT_I64, (int64_t)plain_size);
    thrift_put_integer(&entry, 3, THRIFT_I64, (int64_t)group->rows);
    thrift_put_integer(&entry, 5, THRIFT_I64, (int64_t)start);
    thrift_put_integer(&entry, 6, THRIFT_I64, (int64_t)(pass->offset - start));
    thrift_end(&entry);
    pass->rows += group->rows;
    pass->group_count++;
    pass->writer->invalid_text |= group->scratch.context.invalid_text;
    return step_from(buffer_check(&pass->groups, error) && put(pass, &pass->extras, error));
}

static bool write_footer(Pass *pass, Error *error) {
    Buffer *out = &pass->extras;
    ThriftWriter footer = {out, 0};
    out->size = 0;
    thrift_put_integer(&footer, 1, THRIFT_I32, 1);
    layout_append_schema(&footer, 2, &pass->writer->layout);
    thrift_put_integer(&footer, 3, THRIFT_I64, (int64_t)pass->rows);
    thrift_put_list(&footer, 4, THRIFT_STRUCT, pass->group_count);
    buffer_append_slice(out, buffer_slice(&pass->groups));
    thrift_put_binary(&footer, 6, slice_of("tuplekit version " TUPLEKIT_VERSION));
    thrift_put_list(&footer, 7, THRIFT_STRUCT, pass->leaf_count);
    for (size_t i = 0; i < pass->leaf_count; i++) {
        ThriftWriter order = {out, 0}, member = thrift_put_struct(&order, ORDER_BY_TYPE);
        thrift_end(&member);
        thrift_end(&order);
    }
    thrift_end(&footer);
    if (out->size > PARQUET_MAX_FOOTER)
        return error_set(error, "the Parquet footer is over the limit of %d MiB; write several files",
                         PARQUET_MAX_FOOTER >> 20);
    buffer_append_number(out, out->size, 4);
    buffer_append_string(out, PARQUET_MAGIC);
    return put(pass, out, error);
}

bool parquet_write(ParquetWriter *writer, const Buffer *runs, OutputFile *file, Error *error) {
    static const PoolSteps steps = {sizeof(Group), next_group,    encode_group,
                                    write_group,   release_group, .is_frugal = true};
    Pass pass = start_pass(writer, runs);
    pass.file = file;
    buffer_append_string(&pass.extras, PARQUET_MAGIC);
    bool written = put(&pass, &pass.extras, error) && run_pass(&pass, &steps, error) && write_footer(&pass, error);
    buffer_free(&pass.groups);
    buffer_free(&pass.extras);
    return written;
}
