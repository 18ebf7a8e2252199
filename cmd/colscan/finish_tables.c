/*
 * Finishes groups that are all in memory. The threads' tables are merged in pairs until two are left. Of those, the
 * smaller one's groups go to the larger only if they are there already, which all threads can see to at once.
 */
#include "colscan/finisher.h"
#include "colscan/ranking.h"

#include <stdlib.h>

enum { TASK_GROUPS = 16 * 1024, TASK_BYTES = 1024 * 1024, LOOK_AHEAD = 8 };

typedef struct {
    Finisher finisher;
    GroupTable view; /* the states that it changed may borrow from it, so it stays open to the end */
    Arena arena;     /* for the keys that are being looked up */
    Buffer saved;
} Worker;

typedef struct {
    Grouping *grouping;
    Worker *workers;
    unsigned distance;  /* between the tables of a pair */
    GroupTable *source; /* whose groups are being finished */
    uint32_t task_groups;
    bool has_views; /* of another table, which gets the groups that it has too */
} Finishing;

static Worker *worker_for(Finishing *finishing, unsigned index, Error *error) {
    finishing->workers[index].finisher.evaluator.error = error;
    return &finishing->workers[index];
}

/* Looks up a batch of the table's keys at once. The result lasts until the next call; NULL on failure. */
static const uint32_t *find_groups(Worker *worker, GroupTable *all, const GroupTable *table, uint32_t first,
                                   uint32_t count) {
    Evaluator finder = {.arena = &worker->arena, .error = worker->finisher.evaluator.error};
    arena_reset(&worker->arena);
    Value *values = EVALUATOR_ARRAY(&finder, Value, (size_t)count * table->key_count), *keys = worker->finisher.keys;
    for (uint32_t row = 0; values && row < count; row++) {
        group_table_keys(table, first + row, keys);
        for (uint32_t k = 0; k < table->key_count; k++)
            values[(size_t)k * count + row] = value_copy(&keys[k]);
    }
    Batch batch;
    Schema schema = {.count = table->key_count};
    if (!evaluator_check(&finder, values && batch_from_values(&batch, &schema, values, count, count, &worker->arena)))
        return NULL;
    return group_table_find_all(all, &finder, batch.columns, batch.selection);
}

ALWAYS_INLINE void prefetch_states(const GroupTable *table, uint32_t group) {
    for (uint32_t i = 0; group != KEY_UNKNOWN && i < table->aggregate_count; i++)
        prefetch_state(group_table_state(table, i, group), table->aggregates[i]->aggregate->state_size);
}

/* Returns where each group went, which is KEY_UNKNOWN if `all` is a view and lacks it. */
static const uint32_t *merge_groups(Worker *worker, GroupTable *all, const GroupTable *table, uint32_t first,
                                    uint32_t count) {
    Folding folding = {.evaluator = &worker->finisher.evaluator};
    const uint32_t *places = find_groups(worker, all, table, first, count);
    for (uint32_t row = 0; places && row < count; row++) {
        prefetch_states(all, places[MIN(row + LOOK_AHEAD, count - 1)]);
        if (places[row] == KEY_UNKNOWN)
            continue;
        worker->saved.size = 0;
        group_table_save(table, first + row, folding, &worker->saved);
        if (!buffer_check(&worker->saved, folding.evaluator->error) ||
            !group_table_merge(all, places[row], 0, buffer_slice(&worker->saved), folding))
            return NULL;
    }
    return places;
}

static void put_larger_first(GroupTable *first, GroupTable *second) {
    if (group_table_memory(first) < group_table_memory(second)) {
        GroupTable larger = *second;
        *second = *first;
        *first = larger;
    }
}

/* Empties one table of a pair into the other. */
static bool merge_pair(void *context, size_t pair, unsigned index, Error *error) {
    Finishing *finishing = context;
    Worker *worker = worker_for(finishing, index, error);
    GroupTable *all = &finishing->grouping->tables[2 * pair * finishing->distance], *table = all + finishing->distance;
    put_larger_first(all, table);
    uint32_t *places = calloc(table->count + 1, sizeof *places);
    bool merged = places || error_memory(error);
    for (uint32_t first = 0, count; merged && first < table->count; first += count) {
        count = MIN(table->count - first, worker->finisher.most_rows);
        const uint32_t *some = merge_groups(worker, all, table, first, count);
        merged = some && memcpy(places + first, some, count * sizeof *places);
        arena_reset(&worker->finisher.arena);
    }
    /* The last pair has all the threads to itself. */
    unsigned threads =
        2 * finishing->distance < finishing->grouping->table_count ? 1 : finishing->grouping->table_count;
    for (uint32_t i = 0; merged && i < all->aggregate_count; i++)
        merged = group_items_merge(&all->columns[i].items, &table->columns[i].items, places, threads, error);
    free(places);
    group_table_clear(table);
    return merged;
}

/* No two of the source's groups have the same keys, so no two threads change the same state through their views. */
static bool put_some(void *context, size_t task, unsigned index, Error *error) {
    Finishing *finishing = context;
    Worker *worker = worker_for(finishing, index, error);
    const GroupTable *table = finishing->source;
    uint32_t end = (uint32_t)MIN((task + 1) * finishing->task_groups, table->count);
    for (uint32_t first = (uint32_t)task * finishing->task_groups, count; first < end; first += count) {
        count = MIN(end - first, worker->finisher.most_rows);
        const uint32_t *places = NULL;
        if (finishing->has_views && !(places = merge_groups(worker, &worker->view, table, first, count)))
            return false;
        for (uint32_t row = 0; row < count; row++) {
            if (places && places[row] != KEY_UNKNOWN)
                continue;
            group_table_keys(table, first + row, worker->finisher.keys);
            if (!finisher_put_results(&worker->finisher, table, first + row))
                return false;
        }
        if (!finisher_flush(&worker->finisher))
            return false;
        arena_reset(&worker->finisher.arena);
    }
    return true;
}

static bool put_all(Finishing *finishing, GroupTable *table, Error *error) {
    finishing->source = table;
    finishing->task_groups = (uint32_t)MIN(table->count / (table->heap.size / TASK_BYTES + 1) + 1, (size_t)TASK_GROUPS);
    bool put = pool_for_each(put_some, ((size_t)table->count + finishing->task_groups - 1) / finishing->task_groups,
                             finishing, finishing->grouping->table_count, error);
    group_table_clear(table);
    return put;
}

/* Empties the smaller of the last two tables, and leaves the larger in `all`. */
static bool put_or_merge(Finishing *finishing, GroupTable *all, GroupTable *table, Error *error) {
    put_larger_first(all, table);
    if (!group_table_prepare_views(all, table))
        return merge_pair(finishing, 0, 0, error);
    for (unsigned i = 0; i < finishing->grouping->table_count; i++)
        if (!group_table_open_view(&finishing->workers[i].view, all, error))
            return false;
    finishing->has_views = true;
    bool put = put_all(finishing, table, error);
    finishing->has_views = false;
    return put;
}

static bool finish_all(Finishing *finishing, Error *error) {
    GroupTable *tables = finishing->grouping->tables;
    unsigned count = finishing->grouping->table_count;
    for (finishing->distance = 1; 2 * finishing->distance < count; finishing->distance *= 2) {
        unsigned tables_left = (count + finishing->distance - 1) / finishing->distance;
        unsigned threads = group_table_memory(tables) > MIB ? count : 1;
        if (!pool_for_each(merge_pair, tables_left / 2, finishing, threads, error))
            return false;
    }
    if (count > 1 && !put_or_merge(finishing, tables, tables + finishing->distance, error))
        return false;
    Evaluator *evaluator = &worker_for(finishing, 0, error)->finisher.evaluator;
    return group_table_add_distinct(tables, evaluator) && group_table_add_logged(tables, evaluator, count) &&
           ranking_run(tables, count, error) && put_all(finishing, tables, error);
}

bool finish_tables(Grouping *grouping, const GroupOutput *output, Error *error) {
    Worker *workers = calloc(grouping->table_count, sizeof *workers);
    if (!workers)
        return error_memory(error);
    bool finished = true;
    for (unsigned i = 0; finished && i < grouping->table_count; i++) {
        finished = finisher_open(&workers[i].finisher, grouping->tables, output, i, error);
        workers[i].finisher.borrows = true;
        workers[i].finisher.is_ordered = !grouping->tables->key_count;
    }
    finished = finished && finish_all(&(Finishing){.grouping = grouping, .workers = workers}, error);
    for (Worker *worker = workers; worker < workers + grouping->table_count; worker++) {
        finisher_close(&worker->finisher);
        group_table_close_view(&worker->view);
        arena_free(&worker->arena);
        buffer_free(&worker->saved);
    }
    free(workers);
    return finished;
}
