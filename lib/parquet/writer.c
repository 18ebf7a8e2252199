#include "parquet/writer.h"

#include "base/text.h"
#include "parquet/assembly.h"
#include "parquet/bounds.h"

enum {
    SLAB_BYTES = 3584 * 1024, /* with the frames that overshoot, two huge pages */
    SLAB_CELLS = 1024 * 1024,
    GROUP_BYTES = 128 * 1024 * 1024,
    GROUP_ROWS = 500000,
};

typedef struct {
    uint64_t rows, size;
    Buffer runs; /* what it has in the spool */
} KeptGroup;

/* A leaf keeps one for each row group. */
typedef struct {
    ChunkPlace place;
    Kind kind;
    uint8_t scale, precision;
    bool escaped, is_omitted;
} KeptChunk;

static size_t group_count(const ParquetWriter *writer) { return BUFFER_COUNT(&writer->groups, KeptGroup); }

static KeptGroup *group_at(const ParquetWriter *writer, size_t index) {
    return BUFFER_ITEMS(&writer->groups, KeptGroup) + index;
}

bool parquet_writer_open(ParquetWriter *writer, Spool *spool, const ParquetOptions *options, Error *error) {
    *writer = (ParquetWriter){*options,
                              {.lock = PTHREAD_MUTEX_INITIALIZER},
                              .group = {spool, &writer->store, options->threads, .lobby = LOBBY_INITIALIZER}};
    if (options->bloom && !bloom_hash)
        return error_usage(error,
                           "--bloom needs xxHash, which this build lacks; install libxxhash-dev and build again");
    const Schema *pinned = options->pinned;
    if (!pinned)
        return true;
    Field *names = ARENA_ZEROED(&spool->all.arena, Field, pinned->count + 1);
    for (uint32_t i = 0; names && i < pinned->count; i++)
        names[i].name = pinned->fields[i].name;
    return names ? schema_union_add(&spool->all,
                                    &(Schema){.fields = names, .count = pinned->count, .time_column = NO_COLUMN}, NULL,
                                    error)
                 : error_memory(error);
}

static void forget_groups(ParquetWriter *writer) {
    BUFFER_EACH (KeptGroup, group, &writer->groups)
        buffer_free(&group->runs);
    buffer_free(&writer->groups);
    stash_free(&writer->store.stash);
}

void parquet_writer_close(ParquetWriter *writer) {
    errand_finish(&writer->errand, &(Error){0});
    slab_free(&writer->incoming);
    forget_groups(writer);
    group_free(&writer->group);
    slab_free(&writer->slab);
}

/* Until the end, a missing column may still come. */
static bool mark_blooms(ParquetWriter *writer, bool is_final, Error *error) {
    static const Schema none = {.time_column = NO_COLUMN};
    const Schema *schema = writer->schema ? writer->schema : &none;
    const FileLayout *layout = &writer->group.layout;
    for (const char *at = writer->options.bloom; at && *at; at += *at == ',') {
        Slice name = slice_trim((Slice){(const uint8_t *)at, strcspn(at, ",")});
        at += strcspn(at, ",");
        uint32_t place = schema_find(schema, name);
        if (place == NO_COLUMN && is_final)
            return schema_explain_missing(schema, name, error) || error_place(error, "--bloom");
        if (place == NO_COLUMN)
            continue;
        const Branch *column = group_column(&writer->group, place);
        for (uint32_t i = column->first_leaf; i < column->end_leaf; i++)
            layout_leaf(layout, i)->has_bloom = layout_leaf(layout, i)->type.kind != KIND_BOOLEAN;
    }
    return true;
}

static bool follow_schema(ParquetWriter *writer, Error *error) {
    const Schema *schema = writer->group.spool->all.schema;
    bool is_current = writer->group.columns && schema == writer->schema;
    writer->schema = schema;
    return is_current || group_lay_out(&writer->group, writer->options.pinned, error);
}

static bool is_slab_full(const Slab *slab, const Schema *schema) {
    return slab->frames.size >= SLAB_BYTES || slab->rows * schema->count >= SLAB_CELLS;
}

typedef bool SlabUse(ParquetWriter *writer, Error *error);

static bool use_slab(ParquetWriter *writer, SlabUse *use, Error *error) {
    bool used = !writer->slab.rows || use(writer, error);
    slab_clear(&writer->slab);
    return used;
}

static bool use_runs(ParquetWriter *writer, const Buffer *runs, SlabUse *use, Error *error) {
    BUFFER_EACH (SpoolRun, run, runs)
        if (!slab_load(&writer->slab, writer->group.spool, run, error) ||
            (is_slab_full(&writer->slab, writer->schema) && !use_slab(writer, use, error)))
            return false;
    return use_slab(writer, use, error);
}

static bool work_on_slab(ParquetWriter *writer, Error *error) {
    return group_add(&writer->group, &writer->slab, NULL, error);
}

/* Returns whether there is anything to do. */
static bool plan_survey(ParquetWriter *writer, bool only_lacking) {
    bool any = false;
    for (uint32_t i = 0; i < group_column_count(&writer->group); i++) {
        ColumnWriter *column = &writer->group.columns[i];
        column->encodes = column->may_give_up = false;
        column->surveys = (column->lacks_survey || !only_lacking) && group_is_undecided(&writer->group, i);
        any |= column->surveys;
    }
    return any;
}

static bool choose_types(ParquetWriter *writer, bool is_final, Error *error) {
    group_choose_types(&writer->group);
    writer->is_settled = is_final;
    return mark_blooms(writer, is_final, error);
}

/* The types are those that the earlier groups and this one's first slab need. */
static bool choose_provisional_types(ParquetWriter *writer, Error *error) {
    return follow_schema(writer, error) && (!plan_survey(writer, false) || work_on_slab(writer, error)) &&
           choose_types(writer, false, error);
}

static bool start_group(ParquetWriter *writer, Error *error) {
    GroupWriter *group = &writer->group;
    if (!writer->is_settled && !choose_provisional_types(writer, error))
        return false;
    for (uint32_t i = 0; i < group_column_count(group); i++) {
        const Branch *column = group_column(group, i);
        /* A column that can only be text will not be encoded again, so the spool does without it. */
        group->omitted[i] = !column->children && column->type.kind == KIND_STRING &&
                            typing_is_text(&group->leaves[column->first_leaf].needs);
        group->columns[i].encodes = true;
        group->columns[i].surveys = !writer->is_settled;
        group->columns[i].may_give_up = !writer->is_settled && !group->omitted[i];
    }
    group_start(group);
    writer->is_in_group = true;
    buffer_append(&writer->groups, &(KeptGroup){0}, sizeof(KeptGroup));
    return buffer_check(&writer->groups, error);
}

/* NULL if memory ran out. */
static KeptChunk *kept_chunk(const ParquetWriter *writer, size_t leaf, size_t group) {
    Buffer *kept = &writer->group.leaves[leaf].kept;
    return buffer_fill_to(kept, 0, (group + 1) * sizeof(KeptChunk)) ? BUFFER_ITEMS(kept, KeptChunk) + group : NULL;
}

static bool keep_column(ParquetWriter *writer, size_t index, uint32_t place, Error *error) {
    GroupWriter *group = &writer->group;
    const Branch *column = group_column(group, place);
    for (uint32_t at = column->first_leaf; at < column->end_leaf; at++) {
        const Field *type = &layout_leaf(&group->layout, at)->type;
        KeptChunk *kept = kept_chunk(writer, at, index);
        if (!kept)
            return error_memory(error);
        *kept = (KeptChunk){.kind = type->kind,
                            .scale = type->scale,
                            .precision = type->precision,
                            .escaped = group->columns[place].escaped,
                            .is_omitted = group->omitted[place]};
        if (!chunk_store_finish(&writer->store, &group->leaves[at].chunk, &group->leaves[at].pages, &kept->place,
                                error))
            return false;
    }
    return true;
}

static bool end_group(ParquetWriter *writer, size_t index, Error *error) {
    GroupWriter *group = &writer->group;
    writer->is_in_group = false;
    if (!group_finish(group, group_at(writer, index)->size, error))
        return false;
    for (uint32_t i = 0; i < group_column_count(group); i++)
        if (group->columns[i].encodes && !keep_column(writer, index, i, error))
            return false;
    return true;
}

static bool end_last_group(ParquetWriter *writer, Error *error) {
    return !writer->is_in_group || end_group(writer, group_count(writer) - 1, error);
}

static bool add_slab(ParquetWriter *writer, Error *error) {
    if (!writer->is_in_group && !start_group(writer, error))
        return false;
    KeptGroup *group = group_at(writer, group_count(writer) - 1);
    group->rows += writer->slab.rows;
    group->size += writer->slab.frames.size;
    if (!group_add(&writer->group, &writer->slab, writer->is_settled ? NULL : &group->runs, error))
        return false;
    bool is_full = group->rows >= GROUP_ROWS || group->size >= GROUP_BYTES || group_is_full(&writer->group);
    return !is_full || end_last_group(writer, error);
}

/* Keys that keep appearing must not cut the file into many small row groups. */
static bool add_new_slab(ParquetWriter *writer, Error *error) {
    if (writer->is_in_group && writer->schema != writer->group.spool->all.schema) {
        bool followed = group_must_end(&writer->group)
                            ? end_last_group(writer, error)
                            : follow_schema(writer, error) && choose_types(writer, false, error);
        if (!followed)
            return false;
    }
    return add_slab(writer, error);
}

static bool encode_slab(void *writer, Error *error) { return use_slab(writer, add_new_slab, error); }

static bool encode_beside(void *writer, Error *error) {
    bool encoded = encode_slab(writer, error);
    lobby_set_open(&((ParquetWriter *)writer)->group.lobby, false);
    return encoded;
}

static bool finish_errand(ParquetWriter *writer, Error *error) {
    lobby_help(&writer->group.lobby);
    return errand_finish(&writer->errand, error);
}

static bool hand_over(ParquetWriter *writer, bool may_go_on, Error *error) {
    if (!finish_errand(writer, error))
        return false;
    Slab empty = writer->slab;
    writer->slab = writer->incoming;
    writer->incoming = empty;
    if (!may_go_on || writer->options.threads == 1)
        return encode_slab(writer, error);
    lobby_set_open(&writer->group.lobby, true);
    errand_start(&writer->errand, encode_beside, writer);
    return true;
}

bool parquet_writer_declare(ParquetWriter *writer, const Schema *schema, Error *error) {
    Spool *spool = writer->group.spool;
    if (schema == spool->last)
        return true;
    /* The errand reads the schema, and the rows that wait would each get a null for every new column. */
    bool is_ready =
        is_slab_full(&writer->incoming, schema) ? hand_over(writer, false, error) : finish_errand(writer, error);
    return is_ready && spool_declare(spool, schema, error);
}

bool parquet_writer_add(ParquetWriter *writer, const Schema *schema, Slice frames, uint64_t rows, Error *error) {
    const Spool *spool = writer->group.spool;
    return parquet_writer_declare(writer, schema, error) &&
           slab_add(&writer->incoming, spool->placement, frames, rows, error) &&
           (!is_slab_full(&writer->incoming, spool->all.schema) || hand_over(writer, true, error));
}

/* Strings are bytes as they are, unless some had to be escaped. */
static bool is_still_right(const KeptChunk *kept, const Field *type) {
    return kept->place.pages_size &&
           ((kept->kind == type->kind && kept->scale == type->scale && kept->precision == type->precision) ||
            (kept->kind == KIND_STRING && type->kind == KIND_BYTES && !kept->escaped));
}

/* Sets `encodes` if the group lacks the column in its final types. */
static bool plan_mending(ParquetWriter *writer, size_t index, uint32_t place, Error *error) {
    ColumnWriter *column = &writer->group.columns[place];
    const Branch *branch = group_column(&writer->group, place);
    for (uint32_t at = branch->first_leaf; at < branch->end_leaf; at++) {
        const KeptChunk *kept = kept_chunk(writer, at, index);
        if (!kept)
            return error_memory(error);
        column->encodes |= !is_still_right(kept, &layout_leaf(&writer->group.layout, at)->type);
        if (column->encodes && kept->is_omitted)
            return error_set(error,
                             "column '%s' turns from string into bytes after text that is not UTF-8 was escaped; "
                             "name the streams as operands, so that its type is known at the start",
                             text_excerpt(column->declared.name).text);
    }
    return true;
}

/* The group's rows are fixed by now, so memory is bounded by taking only some of its columns in each pass. */
static bool mend_group(ParquetWriter *writer, size_t index, Error *error) {
    GroupWriter *group = &writer->group;
    const KeptGroup *kept = group_at(writer, index);
    uint32_t count = group_column_count(group);
    for (uint32_t next = 0; next < count;) {
        for (ColumnWriter *column = group->columns; column < group->columns + count; column++)
            column->encodes = column->surveys = column->may_give_up = false;
        double share = 0;
        for (; next < count && share < 1; next++) {
            if (!plan_mending(writer, index, next, error))
                return false;
            share += group->columns[next].encodes ? group_list_share(group, next, kept->rows) : 0;
        }
        if (share == 0)
            break;
        group_start(group);
        if (!use_runs(writer, &kept->runs, work_on_slab, error) || !end_group(writer, index, error))
            return false;
    }
    return true;
}

static bool assemble(ParquetWriter *writer, OutputFile *file, Error *error) {
    Assembly assembly = {&writer->store, &writer->group.layout, .file = file};
    Buffer places = {0};
    bool written = true;
    for (size_t group = 0; written && group < group_count(writer); group++) {
        places.size = 0;
        for (size_t leaf = 0; leaf < layout_leaf_count(assembly.layout); leaf++) {
            const KeptChunk *kept = BUFFER_ITEMS(&writer->group.leaves[leaf].kept, KeptChunk) + group;
            buffer_append(&places, &kept->place, sizeof kept->place);
            writer->invalid_text |= kept->escaped;
        }
        written = buffer_check(&places, error) && assembly_add_group(&assembly, BUFFER_ITEMS(&places, ChunkPlace),
                                                                     group_at(writer, group)->rows, error);
    }
    written = written && assembly_finish(&assembly, error);
    assembly_free(&assembly);
    buffer_free(&places);
    forget_groups(writer);
    return written;
}

/* Giving a large file's pages back takes as long as copying them. */
static bool free_stash(void *stash, Error *error) {
    (void)error;
    stash_free(stash);
    return true;
}

bool parquet_writer_finish(ParquetWriter *writer, OutputFile *file, Error *error) {
    if (!hand_over(writer, false, error) || !end_last_group(writer, error) || !follow_schema(writer, error))
        return false;
    BUFFER_EACH (KeptGroup, group, &writer->groups)
        if (plan_survey(writer, true) && !use_runs(writer, &group->runs, work_on_slab, error))
            return false;
    if (!choose_types(writer, true, error))
        return false;
    for (size_t i = 0; i < group_count(writer); i++)
        if (!mend_group(writer, i, error))
            return false;
    if (writer->options.threads > 1 && writer->group.spool->stash.has_file)
        errand_start(&writer->errand, free_stash, &writer->group.spool->stash);
    bool assembled = assemble(writer, file, error);
    return errand_finish(&writer->errand, error) && assembled;
}

bool parquet_writer_settle(ParquetWriter *writer, const Buffer *runs, Error *error) {
    return follow_schema(writer, error) &&
           (!plan_survey(writer, false) || use_runs(writer, runs, work_on_slab, error)) &&
           choose_types(writer, true, error);
}

bool parquet_writer_write(ParquetWriter *writer, const Buffer *runs, OutputFile *file, Error *error) {
    return use_runs(writer, runs, add_slab, error) && end_last_group(writer, error) && assemble(writer, file, error);
}
