#include "colscan/engine.h"

#include "colscan/sort_rows.h"
#include "colscan/unnest.h"
#include "tuple/order.h"

#include <stdlib.h>

static const BoundQuery *find_or_bind(Engine *engine, const Schema *input, Error *error) {
    BoundQuery **known = BUFFER_ITEMS(&engine->bindings, BoundQuery *);
    for (size_t i = BUFFER_COUNT(&engine->bindings, BoundQuery *); i-- > 0;)
        if (known[i]->binding.input == input)
            return known[i];
    BoundQuery *bound = ARENA_ARRAY(&engine->arena, BoundQuery, 1);
    if (!bound) {
        (void)error_memory(error);
        return NULL;
    }
    if (!query_bind(engine->query, input, engine->first_count, bound, &engine->arena, error))
        return NULL;
    buffer_append(&engine->bindings, (const void *)&bound, sizeof(BoundQuery *));
    return bound;
}

const BoundQuery *engine_bind(Engine *engine, const Schema *input, Error *error) {
    pthread_mutex_lock(&engine->lock);
    const BoundQuery *bound = find_or_bind(engine, input, error);
    pthread_mutex_unlock(&engine->lock);
    return bound;
}

static bool open_sorter(Engine *engine, Error *error) {
    /* Groups are sorted while their tables or their parts still hold half the memory. */
    size_t budget = engine->query->groups ? engine->settings->memory / 2 : engine->settings->memory;
    sorter_close(&engine->sorter);
    return sorter_open(&engine->sorter, engine->threads, budget, engine->settings->output.limit, error);
}

bool engine_open(Engine *engine, Settings *settings, Query *query, Sink *sink, const Schema *input, Error *error) {
    *engine = (Engine){
        settings, query, sink, settings->tool.threads, .lock = PTHREAD_MUTEX_INITIALIZER, .first_count = input->count};
    engine->streams_windows = settings->window && input->followed;
    if (engine->streams_windows)
        engine->threads = 1;
    engine->workers = calloc(engine->threads, sizeof *engine->workers);
    if (!engine->workers)
        return error_memory(error);
    engine->latest = engine_bind(engine, input, error);
    return engine->latest && open_sorter(engine, error) &&
           (!settings->summary || summary_open(&engine->summary, settings, error)) &&
           (!query->groups ||
            grouping_open(&engine->grouping, engine->latest->slots, query->keys.count, query->aggregates,
                          query->aggregate_count, engine->threads, settings->memory, error));
}

void engine_close(Engine *engine) {
    for (unsigned i = 0; engine->workers && i < engine->threads; i++)
        evaluator_free(&engine->workers[i].evaluator);
    free(engine->workers);
    grouping_close(&engine->grouping);
    sorter_close(&engine->sorter);
    summary_close(&engine->summary);
    job_release(&engine->job);
    buffer_free(&engine->bindings);
    arena_free(&engine->arena);
}

static Evaluator *set_up(Engine *engine, Worker *worker, Job *job, Batch *batch, Error *error) {
    Evaluator *evaluator = &worker->evaluator;
    evaluator->program = &engine->query->program;
    evaluator->binding = &worker->bound->binding;
    evaluator->batch = batch;
    evaluator->arena = &job->arena;
    evaluator->error = error;
    return evaluator;
}

/* With groups, the first `key_count` columns are slots as they stand. */
static bool make_output(const BoundQuery *bound, Evaluator *evaluator, uint32_t key_count, Batch *output) {
    const Batch *input = evaluator->batch;
    *output = (Batch){.schema = bound->output,
                      .columns = EVALUATOR_ARRAY(evaluator, Vector, bound->output->count),
                      .rows = input->rows,
                      .selection = input->selection};
    for (uint32_t i = 0; output->columns && i < bound->output->count; i++) {
        if (i < key_count)
            output->columns[i] = evaluator->slots[i];
        else if (!(bound->sources[i] ? evaluate(evaluator, bound->sources[i], input->selection, &output->columns[i])
                                     : evaluate_column(evaluator, bound->places[i], &output->columns[i])))
            return false;
    }
    return output->columns;
}

/* Groups that tie under -s are in the order of their keys. */
static bool add_to_sort(Engine *engine, unsigned lane, const BoundQuery *bound, Evaluator *evaluator, uint64_t order) {
    const Items *sort = &engine->query->sort;
    uint32_t key_count = engine->query->keys.count;
    uint32_t count = sort->count + key_count;
    Selection *rows = &evaluator->batch->selection;
    SortKey *keys = EVALUATOR_ARRAY(evaluator, SortKey, count);
    if (!keys)
        return false;
    for (uint32_t k = 0; k < count && rows->count; k++) {
        keys[k].descending = k < sort->count && sort->items[k].descending;
        if (k >= sort->count)
            keys[k].values = evaluator->slots[k - sort->count];
        else if (!evaluate(evaluator, sort->items[k].expr, *rows, &keys[k].values))
            return false;
        if (k == 0 && !sort_drop_hopeless(&engine->sorter, lane, keys, rows, evaluator->arena, evaluator->error))
            return false;
    }
    Batch output;
    return !rows->count ||
           (make_output(bound, evaluator, key_count, &output) &&
            sort_add_rows(&engine->sorter, lane, &output, keys, count, order, evaluator->arena, evaluator->error));
}

static bool add_to_groups(Engine *engine, Worker *worker, uint64_t order) {
    const Items *items = &engine->query->keys;
    Evaluator *evaluator = &worker->evaluator;
    unsigned index = (unsigned)(worker - engine->workers);
    Vector *keys = EVALUATOR_ARRAY(evaluator, Vector, items->count + PART_COLUMNS);
    if (!keys)
        return false;
    if (engine->settings->merge) {
        for (uint32_t k = 0; k < items->count + PART_COLUMNS; k++)
            if (!evaluate_column(evaluator, k, &keys[k]))
                return false;
        return grouping_add_parts(&engine->grouping, index, evaluator, keys, order);
    }
    Selection rows = evaluator->batch->selection;
    for (uint32_t k = 0; k < items->count; k++)
        if (!evaluate(evaluator, items->items[k].expr, rows, &keys[k]))
            return false;
    for (uint32_t i = 0; engine->streams_windows && engine->closed_before.kind && i < rows.count; i++) {
        Value window = vector_get(keys, rows.rows[i]);
        engine->has_late_rows |= !window.kind || order_compare(&window, &engine->closed_before, &evaluator->keys) < 0;
    }
    return grouping_add_rows(&engine->grouping, index, evaluator, keys, order);
}

/* The evaluator's batch has passed -w. */
static Step take_rows(Engine *engine, Worker *worker, Job *job, uint64_t order) {
    Evaluator *evaluator = &worker->evaluator;
    Batch output;
    if (engine->query->groups)
        return step_from(add_to_groups(engine, worker, order));
    if (engine->query->sort.count)
        return step_from(add_to_sort(engine, (unsigned)(worker - engine->workers), worker->bound, evaluator, order));
    if (!make_output(worker->bound, evaluator, 0, &output))
        return STEP_FAILED;
    if (engine->settings->check)
        return STEP_OK;
    if (engine->settings->summary)
        return step_from(summary_add(&engine->summary, job->pool.worker, &output, evaluator));
    worker->has_written = true;
    return sink_put(engine->sink, job, &output, evaluator->error);
}

static Step take_items(Engine *engine, Worker *worker, Job *job, uint64_t order) {
    Unnester unnester;
    Batch batch;
    Vector items;
    Step step = step_from(unnest_start(&unnester, &worker->evaluator, engine->query->unnested)), made = STEP_OK;
    /* A job's items are numbered on from its start, in place of its rows. */
    if (worker->unnested >> ORIGIN_JOB_SHIFT != order >> ORIGIN_JOB_SHIFT)
        worker->unnested = order >> ORIGIN_JOB_SHIFT << ORIGIN_JOB_SHIFT;
    ArenaMark mark = arena_mark(&job->arena);
    while (step == STEP_OK && (made = unnest_next(&unnester, &batch, &items)) == STEP_OK) {
        set_up(engine, worker, job, &batch, worker->evaluator.error)->slots = &items;
        step = take_rows(engine, worker, job, worker->unnested);
        worker->unnested += batch.rows;
        arena_rewind(&job->arena, mark);
    }
    unnest_free(&unnester);
    return made == STEP_FAILED ? made : step;
}

static Step run_batch(Engine *engine, Worker *worker, Job *job, Batch *batch, uint64_t order, Error *error) {
    const Query *query = engine->query;
    Evaluator *evaluator = set_up(engine, worker, job, batch, error);
    if (query->where && !evaluate_filter(evaluator, query->where))
        return STEP_FAILED;
    if (!batch->selection.count)
        return STEP_OK;
    return query->unnested ? take_items(engine, worker, job, order) : take_rows(engine, worker, job, order);
}

void engine_use_fields(Engine *engine, unsigned worker, FieldColumns fields) {
    engine->workers[worker].evaluator.fields = fields;
}

bool engine_streams_rows(const Engine *engine) {
    return !engine->query->groups && !engine->query->sort.count && !engine->settings->summary &&
           !engine->settings->check;
}

/* Going row by row makes the output end just before the failing row, wherever the batch began. */
static Step retry_by_row(Engine *engine, Worker *worker, Job *job, Batch *batch, uint64_t order, Error *error) {
    /* Columns were loaded only in the rows that were still selected by then. */
    const uint32_t count = batch->schema->count, width = batch->load ? count + worker->evaluator.fields.count : 0;
    for (uint32_t i = 0; i < width; i++)
        batch->columns[i].layout = LAYOUT_OMITTED;
    for (uint32_t i = 0; i < width; i++)
        if ((i >= count || worker->bound->wanted[i]) && !batch->load(batch, i, error))
            return STEP_FAILED;
    Selection all = batch->selection;
    Step step = STEP_OK;
    ArenaMark mark = arena_mark(&job->arena);
    for (uint32_t i = 0; step == STEP_OK && i < all.count; i++, arena_rewind(&job->arena, mark)) {
        batch->selection = (Selection){all.rows + i, 1};
        step = run_batch(engine, worker, job, batch, order, error);
    }
    return step;
}

static Step take(void *context, Job *job, Batch *batch, const Origin *origin, Error *error) {
    Engine *engine = context;
    Worker *worker = &engine->workers[job->pool.worker];
    if (!worker->bound || worker->bound->binding.input != batch->schema)
        worker->bound = engine_bind(engine, batch->schema, error);
    if (!worker->bound)
        return STEP_FAILED;
    worker->evaluator.path = origin->path;
    worker->has_written = false;
    Selection all = batch->selection;
    Step step = run_batch(engine, worker, job, batch, origin->order, error);
    if (step != STEP_FAILED || worker->has_written || !engine_streams_rows(engine))
        return step;
    batch->selection = all;
    return retry_by_row(engine, worker, job, batch, origin->order, error);
}

static const bool *find_wanted(void *context, Job *job, const Schema *schema) {
    (void)job;
    const BoundQuery *bound = engine_bind(context, schema, &(Error){0});
    return bound ? bound->wanted : NULL;
}

static bool declare(void *context, const Schema *schema, Error *error) {
    Engine *engine = context;
    if (engine->latest->binding.input->version < schema->version)
        engine->latest = engine_bind(engine, schema, error);
    return engine->latest &&
           (!engine_streams_rows(engine) || sink_declare(engine->sink, engine->latest->output, error));
}

static Step take_groups(void *context, unsigned worker, Evaluator *evaluator, bool ordered) {
    Engine *engine = context;
    const Query *query = engine->query;
    uint32_t as_they_stand = query->keys.count;
    if (engine->settings->partial) {
        /* A last column of nulls carries the results' types. */
        uint32_t given = query->keys.count + PART_COLUMNS;
        as_they_stand = given + 1;
        Vector *columns = EVALUATOR_ARRAY(evaluator, Vector, as_they_stand);
        if (!columns)
            return STEP_FAILED;
        memcpy(columns, evaluator->slots, given * sizeof *columns);
        columns[given] = vector_null(false);
        evaluator->slots = columns;
    } else if (query->having && !evaluate_filter(evaluator, query->having)) {
        return STEP_FAILED;
    } else if (query->keys.count && (!ordered || query->sort.count)) {
        return step_from(add_to_sort(engine, worker, engine->latest, evaluator, 0));
    }
    Batch output;
    arena_reset(&engine->job.arena);
    if (!make_output(engine->latest, evaluator, as_they_stand, &output) ||
        sink_put(engine->sink, &engine->job, &output, evaluator->error) == STEP_FAILED)
        return STEP_FAILED;
    return sink_commit(engine->sink, &engine->job, evaluator->error);
}

static bool write_groups(Engine *engine, const Value *before, Error *error) {
    const BoundQuery *bound = engine->latest;
    GroupOutput output = {
        &engine->query->program, &bound->binding, bound->slots, engine->settings->partial, before, engine, take_groups};
    return grouping_finish(&engine->grouping, &output, error) &&
           sort_write_rows(&engine->sorter, engine->latest->output, engine->sink, engine->threads, error) &&
           open_sorter(engine, error);
}

/* Writes the windows that end by `microseconds`, and any that late rows have opened again. */
static Step close_windows(Engine *engine, int64_t microseconds, Error *error) {
    Worker *worker = &engine->workers[0];
    worker->bound = engine->latest;
    arena_reset(&engine->job.arena);
    Evaluator *evaluator = set_up(engine, worker, &engine->job, NULL, error);
    Vector time = {.layout = LAYOUT_INTEGER, .kind = KIND_TIMESTAMP, .scale = 6, .integers = &microseconds}, windows;
    evaluator->substitute = &time;
    bool found = evaluate(evaluator, engine->query->keys.items[0].expr, selection_all(1), &windows);
    evaluator->substitute = NULL;
    if (!found)
        return STEP_FAILED;
    Value current = vector_get(&windows, 0);
    bool moved = !engine->closed_before.kind || order_compare(&current, &engine->closed_before, &evaluator->keys) > 0;
    if (moved)
        engine->closed_before = current;
    if (!moved && !engine->has_late_rows)
        return STEP_OK;
    engine->has_late_rows = false;
    value_rescale(&current, 6);
    if (!write_groups(engine, &engine->closed_before, error) ||
        !sink_heartbeat(engine->sink, (int64_t)current.integer, error) || !sink_flush(engine->sink, error))
        return STEP_FAILED;
    return engine->sink->rows_left ? STEP_OK : STEP_END;
}

static Step heartbeat(void *context, Job *job, int64_t microseconds, Error *error) {
    (void)job;
    Engine *engine = context;
    if (engine->streams_windows && !engine->settings->merge)
        return close_windows(engine, microseconds, error);
    return step_from(!engine_streams_rows(engine) || sink_heartbeat(engine->sink, microseconds, error));
}

Consumer engine_consumer(Engine *engine) { return (Consumer){engine, find_wanted, take, declare, heartbeat}; }

bool engine_finish(Engine *engine, Error *error) {
    const Schema *output = engine->latest->output;
    engine->workers[0].bound = engine->latest;
    if (engine->settings->summary)
        return summary_write(&engine->summary, output, engine->sink, &engine->job,
                             set_up(engine, &engine->workers[0], &engine->job, NULL, error)) &&
               sink_commit(engine->sink, &engine->job, error) != STEP_FAILED;
    return sink_declare(engine->sink, output, error) &&
           (engine->query->groups ? write_groups(engine, NULL, error)
                                  : sort_write_rows(&engine->sorter, output, engine->sink, engine->threads, error));
}
