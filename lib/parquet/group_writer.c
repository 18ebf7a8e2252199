#include "parquet/group_writer.h"

#include "parquet/shred.h"

#include <stdlib.h>

/* The amounts of memory are for all leaves together. */
enum {
    PAGE_ROWS = 20000,
    PAGES_MEMORY = 8 * 1024 * 1024,
    SMALLEST_PAGE = 512,
    DICTIONARIES_MEMORY = 24 * 1024 * 1024,
    LARGEST_DICTIONARY = 8 * 1024 * 1024,
    LEAF_OVERHEAD = 3 * 1024, /* the spare room in one leaf's buffers */
    LISTS_MEMORY = 8 * 1024 * 1024,
    MOST_STRIPES = 16,
    WIDE_TABLE = 100,
    WORTH_A_THREAD = 256 * 1024,
};

struct GroupWorker {
    GroupWriter *group;
    uint32_t first, end; /* the columns in hand */
    Buffer wanted, frames;
    Arena arena;
    PlainScratch scratch;
    PagePacker packer;
};

static bool is_busy(const ColumnWriter *column) { return column->encodes || column->surveys; }

static void abandon_leaf(LeafWriter *leaf) {
    chunk_abandon(&leaf->chunk);
    raw_pages_free(&leaf->packing);
    buffer_free(&leaf->pages);
}

static void abandon_column(GroupWriter *group, uint32_t column) {
    for (uint32_t i = group_column(group, column)->first_leaf; i < group_column(group, column)->end_leaf; i++)
        abandon_leaf(&group->leaves[i]);
}

static void free_columns(GroupWriter *group) {
    for (size_t i = 0; group->leaves && i < layout_leaf_count(&group->layout); i++) {
        abandon_leaf(&group->leaves[i]);
        buffer_free(&group->leaves[i].kept);
    }
    layout_free(&group->layout);
}

/* What a flat column's values need, and how a type stores them, does not depend on the type that was declared. */
static void inherit(GroupWriter *group, GroupWriter *old, uint32_t index) {
    const Branch *now = group_column(group, index), *before = group_column(old, index);
    bool is_same = type_equal(&group->columns[index].declared, &old->columns[index].declared);
    bool keeps_leaves = is_same || (!now->children && !before->children);
    if (is_same) {
        group->columns[index] = old->columns[index];
        group->omitted[index] = old->omitted[index];
    } else {
        group->columns[index].lacks_survey = true;
        abandon_column(old, index);
    }
    for (uint32_t i = 0; keeps_leaves && i < now->end_leaf - now->first_leaf; i++) {
        group->leaves[now->first_leaf + i] = old->leaves[before->first_leaf + i];
        old->leaves[before->first_leaf + i] = (LeafWriter){0};
    }
}

bool group_must_end(const GroupWriter *group) {
    for (uint32_t i = 0; i < group_column_count(group); i++)
        if (group->omitted[i] && !type_equal(&group->columns[i].declared, &group->spool->all.schema->fields[i]))
            return true;
    return false;
}

bool group_lay_out(GroupWriter *group, const Schema *pinned, Error *error) {
    static const Schema none = {.time_column = NO_COLUMN};
    const Schema *schema = group->spool->all.schema ? group->spool->all.schema : &none;
    GroupWriter old = {
        .layout = group->layout, .leaves = group->leaves, .columns = group->columns, .omitted = group->omitted};
    bool built = layout_build(&group->layout, schema, pinned, error);
    group->leaves = ARENA_ZEROED(&group->layout.arena, LeafWriter, layout_leaf_count(&group->layout) + 1);
    group->columns = ARENA_ZEROED(&group->layout.arena, ColumnWriter, schema->count + 1);
    group->omitted = ARENA_ZEROED(&group->layout.arena, bool, schema->count + 1);
    if (!group->workers)
        group->workers = calloc(group->threads, sizeof(GroupWorker));
    built = built && ((group->leaves && group->columns && group->omitted && group->workers) || error_memory(error));
    for (uint32_t i = 0; built && i < schema->count; i++) {
        group->columns[i] = (ColumnWriter){.declared = schema->fields[i], .surveys = true};
        if (i < group_column_count(&old))
            inherit(group, &old, i);
    }
    for (size_t i = 0; built && i < layout_leaf_count(&group->layout); i++) {
        group->leaves[i].declared = layout_leaf(&group->layout, i)->type;
        group->leaves[i].chunk.leaf = layout_leaf(&group->layout, i);
    }
    free_columns(&old);
    return built;
}

void group_choose_types(GroupWriter *group) {
    for (size_t i = 0; i < layout_leaf_count(&group->layout); i++) {
        Branch *leaf = layout_leaf(&group->layout, i);
        leaf->type = typing_choose(&group->leaves[i].declared, &group->leaves[i].needs, leaf->is_pinned);
    }
}

/* A column of strings is only sure to stay one, whatever other inputs declare, once it has a value. */
static bool is_undecided(const GroupWriter *group, const Branch *branch) {
    const LeafWriter *leaf = &group->leaves[branch->first_leaf];
    bool matters = typing_needs_survey(&leaf->declared, branch->is_pinned) || leaf->declared.kind == KIND_STRING;
    return matters && !typing_is_text(&leaf->needs);
}

/* NULL if further values can tell nothing. */
static Needs *open_needs(const GroupWriter *group, const Branch *branch) {
    return is_undecided(group, branch) ? &group->leaves[branch->first_leaf].needs : NULL;
}

bool group_is_undecided(const GroupWriter *group, uint32_t column) {
    const Branch *branch = group_column(group, column);
    for (uint32_t i = branch->first_leaf; i < branch->end_leaf; i++)
        if (is_undecided(group, layout_leaf(&group->layout, i)))
            return true;
    return false;
}

void group_start(GroupWriter *group) {
    for (uint32_t i = 0; i < group_column_count(group); i++) {
        const Branch *column = group_column(group, i);
        group->columns[i].escaped = false;
        for (uint32_t leaf = column->first_leaf; leaf < column->end_leaf; leaf++) {
            group->leaves[leaf].pages.size = 0;
            if (group->columns[i].encodes)
                chunk_start(&group->leaves[leaf].chunk, layout_leaf(&group->layout, leaf));
            else
                abandon_leaf(&group->leaves[leaf]);
        }
    }
}

static bool note_part(void *context, const Branch *leaf, const Value *value, uint32_t repetition, uint32_t definition,
                      Error *error) {
    (void)repetition, (void)definition, (void)error;
    Needs *needs = open_needs(((GroupWorker *)context)->group, leaf);
    if (value && needs)
        typing_note(needs, value);
    return true;
}

static bool survey_column(GroupWorker *worker, const Branch *column, const Batch *batch, const Vector *vector,
                          Error *error) {
    Shredder shredder = {note_part, worker, &worker->group->layout, error};
    Needs *needs = column->children ? NULL : open_needs(worker->group, column);
    if (needs)
        typing_note_column(needs, vector, batch->rows);
    for (uint32_t row = 0; column->children && row < batch->rows; row++) {
        Value value = vector_get(vector, row);
        if (!shred_row(&shredder, column, &value))
            return false;
    }
    return true;
}

static bool explain_failure(const GroupWorker *worker, const Branch *leaf, Error *error) {
    return worker->scratch.misfit.kind ? shred_misfit(leaf, &worker->scratch.misfit, error) : error_memory(error);
}

/* NULL if the values have all been seen before. */
static Needs *needs_to_note(const GroupWorker *worker, const Branch *leaf) {
    const Branch *column = leaf;
    while (column->parent->parent)
        column = column->parent;
    const GroupWriter *group = worker->group;
    return group->columns[column - group->layout.root.children].surveys ? open_needs(group, leaf) : NULL;
}

static bool encode_part(void *context, const Branch *leaf, const Value *value, uint32_t repetition, uint32_t definition,
                        Error *error) {
    GroupWorker *worker = context;
    Plains plain;
    if (value && !plain_from_value(&leaf->type, needs_to_note(worker, leaf), value, &worker->scratch, &plain))
        return explain_failure(worker, leaf, error);
    chunk_add_part(&worker->group->leaves[leaf->first_leaf].chunk, value ? &plain : NULL, repetition, definition);
    return true;
}

static bool encode_column(GroupWorker *worker, const Branch *column, const Batch *batch, const Vector *vector,
                          Error *error) {
    LeafWriter *leaves = worker->group->leaves;
    Plains plains;
    if (!column->children)
        return plain_from_column(&column->type, needs_to_note(worker, column), vector, batch->rows, &worker->scratch,
                                 &plains, &worker->arena)
                   ? chunk_add_rows(&leaves[column->first_leaf].chunk, plains, vector->nulls, batch->rows, error)
                   : explain_failure(worker, column, error);
    Shredder shredder = {encode_part, worker, &worker->group->layout, error};
    for (uint32_t row = 0; row < batch->rows; row++) {
        Value value = vector_get(vector, row);
        if (!shred_row(&shredder, column, &value))
            return false;
        for (uint32_t leaf = column->first_leaf; leaf < column->end_leaf; leaf++)
            if (!chunk_end_row(&leaves[leaf].chunk, error))
                return false;
    }
    return true;
}

static bool store_pages(GroupWorker *worker, const Branch *column, Error *error) {
    for (uint32_t i = column->first_leaf; i < column->end_leaf; i++) {
        LeafWriter *leaf = &worker->group->leaves[i];
        if (leaf->packing.pages.size)
            continue;
        BUFFER_EACH (WrittenPage, page, &leaf->chunk.made.pages) {
            if (!chunk_store_page(worker->group->store, &leaf->chunk.made, page, &worker->packer, error))
                return false;
            buffer_append(&leaf->pages, page, sizeof *page);
        }
        if (leaf->chunk.made.pages.size)
            raw_pages_free(&leaf->chunk.made);
    }
    return true;
}

/*
 * A wide table's stripes keep the threads busy, and its pages would take much memory if they waited for a round.
 * If it became wide within the group, a leaf's pages still wait behind those that are being packed.
 */
static bool store_pages_if_wide(GroupWorker *worker, const Branch *column, Error *error) {
    return layout_leaf_count(&worker->group->layout) < WIDE_TABLE || store_pages(worker, column, error);
}

static bool take_batch(void *context, const Batch *batch, Error *error) {
    GroupWorker *worker = context;
    ArenaMark mark = arena_mark(&worker->arena);
    for (uint32_t i = worker->first; i < worker->end; i++) {
        ColumnWriter *column = &worker->group->columns[i];
        const Branch *branch = group_column(worker->group, i);
        worker->scratch.context.invalid_text = false;
        arena_rewind(&worker->arena, mark);
        if (column->encodes && !encode_column(worker, branch, batch, &batch->columns[i], error)) {
            if (!column->may_give_up)
                return false;
            column->encodes = false;
        }
        if (worker->scratch.context.invalid_text)
            column->escaped = true;
        if (column->encodes ? !store_pages_if_wide(worker, branch, error)
                            : column->surveys && !survey_column(worker, branch, batch, &batch->columns[i], error))
            return false;
    }
    return true;
}

typedef struct {
    enum { TASK_STRIPE, TASK_SPOOL, TASK_PAGE } kind;
    uint32_t first, end; /* a stripe's columns */
    LeafWriter *leaf;
    WrittenPage *page;
} Task;

static void add_task(GroupWriter *group, Task task) { buffer_append(&group->tasks, &task, sizeof task); }

typedef struct {
    GroupWriter *group;
    const Slab *slab; /* NULL to finish the chunks */
    Buffer *runs;
} Round;

static bool read_stripe(GroupWorker *worker, const Slab *slab, Error *error) {
    const GroupWriter *group = worker->group;
    worker->wanted.size = 0;
    buffer_append_repeated(&worker->wanted, false, group_column_count(group) * sizeof(bool));
    bool *wanted = BUFFER_ITEMS(&worker->wanted, bool);
    for (uint32_t i = worker->first; !worker->wanted.failed && i < worker->end; i++)
        wanted[i] = is_busy(&group->columns[i]);
    return buffer_check(&worker->wanted, error) &&
           slab_read(slab, group->spool, wanted, take_batch, worker, &worker->arena, error);
}

static bool finish_stripe(GroupWorker *worker, Error *error) {
    GroupWriter *group = worker->group;
    for (uint32_t i = worker->first; i < worker->end; i++) {
        const Branch *column = group_column(group, i);
        for (uint32_t leaf = column->first_leaf; group->columns[i].encodes && leaf < column->end_leaf; leaf++)
            if (!chunk_finish(&group->leaves[leaf].chunk, error) || !store_pages_if_wide(worker, column, error))
                return false;
    }
    return true;
}

static bool do_task(void *context, size_t index, unsigned thread, Error *error) {
    const Round *round = context;
    GroupWriter *group = round->group;
    GroupWorker *worker = &group->workers[thread];
    const Task *task = BUFFER_ITEMS(&group->tasks, Task) + index;
    worker->group = group;
    worker->first = task->first;
    worker->end = task->end;
    if (task->kind == TASK_PAGE)
        return chunk_store_page(group->store, &task->leaf->packing, task->page, &worker->packer, error);
    if (task->kind == TASK_STRIPE)
        return round->slab ? read_stripe(worker, round->slab, error) : finish_stripe(worker, error);
    return slab_store(round->slab, group->omitted, group->spool, round->runs, &worker->frames, error);
}

/* Each stripe walks through all of the slab's frames, so a wide table has several columns in one. */
static void plan_stripes(GroupWriter *group) {
    uint32_t count = group_column_count(group), busy = 0;
    for (uint32_t i = 0; i < count; i++)
        busy += is_busy(&group->columns[i]);
    uint32_t step = (busy + MOST_STRIPES - 1) / MOST_STRIPES;
    for (uint32_t first = 0, end = 0; busy; first = end) {
        for (uint32_t taken = 0; taken < step && busy; end++) {
            taken += is_busy(&group->columns[end]);
            busy -= is_busy(&group->columns[end]);
        }
        add_task(group, (Task){TASK_STRIPE, .first = first, .end = end});
    }
}

/* The pages made in the round before come last, as small tasks that keep every thread busy to the end. */
static bool run_round(Round *round, uint64_t input_size, Error *error) {
    GroupWriter *group = round->group;
    LeafWriter *end = group->leaves + layout_leaf_count(&group->layout);
    for (LeafWriter *leaf = group->leaves; leaf < end; leaf++) {
        RawPages made = leaf->chunk.made;
        leaf->chunk.made = leaf->packing;
        leaf->packing = made;
        BUFFER_EACH (WrittenPage, page, &made.pages)
            add_task(group, (Task){TASK_PAGE, .leaf = leaf, .page = page});
    }
    bool done = buffer_check(&group->tasks, error) &&
                lobby_for_each(&group->lobby, do_task, BUFFER_COUNT(&group->tasks, Task), round,
                               input_size >= WORTH_A_THREAD ? group->threads : 1, error);
    group->tasks.size = 0;
    for (LeafWriter *leaf = group->leaves; leaf < end; leaf++) {
        buffer_append_slice(&leaf->pages, buffer_slice(&leaf->packing.pages));
        leaf->packing.pages.size = leaf->packing.bodies.size = 0;
        if (leaf->packing.bodies.capacity > leaf->chunk.limits.page_memory / 2)
            raw_pages_free(&leaf->packing);
    }
    return done;
}

/*
 * The dictionaries share the memory that is left: half of it equally, and half by their sizes. This is fixed before the
 * round, so that the threads' timing has no say in it.
 */
static void share_memory(GroupWriter *group) {
    size_t count = layout_leaf_count(&group->layout), used = 0, growing = 0, encoded = 0;
    for (uint32_t i = 0; i < group_column_count(group); i++)
        if (group->columns[i].encodes)
            encoded += group_column(group, i)->end_leaf - group_column(group, i)->first_leaf;
    for (size_t i = 0; i < count; i++) {
        used += chunk_dictionary_memory(&group->leaves[i].chunk.dictionary);
        growing += group->leaves[i].chunk.uses_codes;
    }
    size_t left = DICTIONARIES_MEMORY - MIN(used + encoded * LEAF_OVERHEAD, (size_t)DICTIONARIES_MEMORY);
    size_t half = used ? left / 2 : left;
    size_t page = MAX(MIN(PAGES_MEMORY / MAX(encoded, 1U), MIB), (size_t)SMALLEST_PAGE);
    for (size_t i = 0; i < count; i++) {
        ChunkWriter *chunk = &group->leaves[i].chunk;
        size_t own = chunk_dictionary_memory(&chunk->dictionary);
        size_t most = own + half / MAX(growing, 1U) + half * own / MAX(used, 1U);
        chunk->limits = (ChunkLimits){PAGE_ROWS, page, MIN(most, (size_t)LARGEST_DICTIONARY)};
    }
}

/* Stops work that would have to be done again. */
static void review_columns(GroupWriter *group) {
    for (uint32_t i = 0; i < group_column_count(group); i++) {
        ColumnWriter *column = &group->columns[i];
        const Branch *branch = group_column(group, i);
        for (uint32_t at = branch->first_leaf; column->may_give_up && at < branch->end_leaf; at++) {
            const Branch *leaf = layout_leaf(&group->layout, at);
            Field type = typing_choose(&group->leaves[at].declared, &group->leaves[at].needs, leaf->is_pinned);
            column->encodes &= type_equal(&type, &leaf->type);
        }
        if (column->may_give_up && !column->encodes)
            abandon_column(group, i);
        column->surveys &= group_is_undecided(group, i);
    }
}

bool group_add(GroupWriter *group, const Slab *slab, Buffer *runs, Error *error) {
    share_memory(group);
    plan_stripes(group);
    if (runs)
        add_task(group, (Task){.kind = TASK_SPOOL});
    bool added = run_round(&(Round){group, slab, runs}, slab->frames.size, error);
    review_columns(group);
    return added;
}

bool group_is_full(const GroupWriter *group) {
    size_t size = 0;
    for (size_t i = 0; i < layout_leaf_count(&group->layout); i++)
        size += group->leaves[i].pages.size + group->leaves[i].chunk.hashes.size;
    return size > LISTS_MEMORY;
}

/* A page seldom has fewer rows than one step of the dictionary takes. */
double group_list_share(const GroupWriter *group, uint32_t column, uint64_t rows) {
    double size = 0;
    for (uint32_t i = group_column(group, column)->first_leaf; i < group_column(group, column)->end_leaf; i++)
        size += (double)sizeof(WrittenPage) / DICTIONARY_STEP +
                (layout_leaf(&group->layout, i)->has_bloom ? sizeof(uint64_t) : 0);
    return size * (double)rows / LISTS_MEMORY;
}

/* The first round makes the last pages, and the second stores them. */
bool group_finish(GroupWriter *group, uint64_t input_size, Error *error) {
    Round round = {.group = group};
    plan_stripes(group);
    if (!run_round(&round, input_size, error))
        return false;
    return run_round(&round, input_size, error);
}

void group_free(GroupWriter *group) {
    for (GroupWorker *worker = group->workers; worker && worker < group->workers + group->threads; worker++) {
        buffer_free(&worker->wanted);
        buffer_free(&worker->frames);
        arena_free(&worker->arena);
        plain_scratch_free(&worker->scratch);
        page_packer_free(&worker->packer);
    }
    free(group->workers);
    free_columns(group);
    buffer_free(&group->tasks);
}
