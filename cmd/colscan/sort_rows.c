/* A record's payload is its row's tagged values. Under a limit, the first key's value comes before them. */
#include "colscan/sort_rows.h"

#include "tuple/order.h"
#include "tuple/tagged.h"

enum { JOB_BYTES = 256 * 1024, LOOK_AHEAD = 16 };

/* Nulls come last either way. */
static inline bool comes_after(const Value *a, const Value *b, bool descending, Buffer *scratch) {
    return b->kind && (!a->kind || order_compare(a, b, scratch) == (descending ? -1 : 1));
}

/*
 * No wanted row comes after this. Besides the lane's bound, any `limit` rows set one. The batch's last rows set a
 * close one where each row beats those before it, as with the latest times of a log.
 */
static Value find_bound(const Sorter *sorter, unsigned lane, const SortKey *first, Selection rows, Buffer *scratch) {
    Record record;
    Value bound = {0}, worst = {0};
    if (sorter_bound(sorter, lane, &record)) {
        Cursor payload = cursor_over(record.payload);
        bound = value_decode(&payload);
    }
    if (!sorter->limit || sorter->limit > rows.count / 2)
        return bound;
    for (uint32_t i = rows.count - (uint32_t)sorter->limit; i < rows.count; i++) {
        Value value = vector_get(&first->values, rows.rows[i]);
        if (!comes_after(&bound, &value, first->descending, scratch))
            return bound;
        if (!worst.kind || comes_after(&value, &worst, first->descending, scratch))
            worst = value;
    }
    return worst;
}

bool sort_drop_hopeless(const Sorter *sorter, unsigned lane, SortKey *first, Selection *rows, Arena *arena,
                        Error *error) {
    if (sorter->limit == NO_LIMIT)
        return true;
    uint32_t *kept = ARENA_ARRAY(arena, uint32_t, rows->count), count = 0;
    Buffer scratch = {0};
    const Vector *values = &first->values;
    if (!vector_flatten(&first->values, *rows, arena))
        return error_memory(error);
    const Value bound = find_bound(sorter, lane, first, *rows, &scratch);
    bool is_alike = values->layout == LAYOUT_INTEGER && !values->nulls && values->kind == bound.kind &&
                    values->scale == bound.scale && !bound.wide;
    for (uint32_t i = 0; kept && is_alike && i < rows->count; i++) {
        int64_t integer = values->integers[kept[count] = rows->rows[i]];
        count += first->descending ? integer >= bound.integer : integer <= bound.integer;
    }
    for (uint32_t i = 0; kept && !is_alike && i < rows->count; i++) {
        Value value = vector_get(values, rows->rows[i]);
        kept[count] = rows->rows[i];
        count += !comes_after(&value, &bound, first->descending, &scratch);
    }
    *rows = (Selection){kept, count};
    bool failed = !kept || scratch.failed;
    buffer_free(&scratch);
    return !failed || error_memory(error);
}

bool sort_add_rows(Sorter *sorter, unsigned index, Batch *batch, const SortKey *keys, size_t key_count, uint64_t order,
                   Arena *arena, Error *error) {
    SortLane *lane = &sorter->lanes[index];
    for (uint32_t column = 0; column < batch->schema->count; column++)
        if (!vector_flatten(&batch->columns[column], batch->selection, arena))
            return error_memory(error);
    for (uint32_t i = 0; i < batch->selection.count; i++) {
        uint32_t row = batch->selection.rows[i];
        Buffer *out = sorter_start_record(lane);
        for (size_t k = 0; k < key_count; k++) {
            Value value = vector_get(&keys[k].values, row);
            order_append_key(out, &value, keys[k].descending);
        }
        buffer_append_number(out, __builtin_bswap64(order + row), 8);
        if (!sorter_end_key(lane))
            continue;
        if (sorter->limit != NO_LIMIT)
            tagged_append(out, &keys[0].values, row);
        for (uint32_t column = 0; column < batch->schema->count; column++)
            tagged_append(out, &batch->columns[column], row);
        if (!sorter_end_record(sorter, lane, error))
            return false;
    }
    return true;
}

typedef struct {
    Job job;
    Buffer records; /* pointers, to those that stay in memory */
    Buffer bytes;   /* one batch's payloads, end to end */
    Buffer rests;   /* Span: what is left of each */
} OutputJob;

typedef struct {
    Sorter *sorter;
    const Schema *schema;
    Sink *sink;
    uint64_t rows_left;
    size_t usual_size; /* of a record in memory */
} Output;

static inline void copy_payload(OutputJob *job, const uint8_t *stored) {
    Slice payload = record_at(stored).payload;
    buffer_append(&job->rests, &(Span){(uint32_t)job->bytes.size, (uint32_t)payload.size}, sizeof(Span));
    uint8_t *to = buffer_extend(&job->bytes, payload.size);
    if (to)
        copy_padded(to, payload.data, payload.size);
}

/* Records in memory are only named here. Fetching them is slow, and is left to all threads. */
static Step produce(void *context, void *slot, Error *error) {
    Output *output = context;
    OutputJob *job = slot;
    size_t rows = 0, most = MIN(batch_row_limit(output->schema->count), output->rows_left);
    job->records.size = 0;
    if (sorter_is_in_memory(output->sorter)) {
        most = MIN(most, JOB_BYTES / (output->usual_size + 1) + 1);
        if (!buffer_reserve(&job->records, most * sizeof(void *)))
            return step_from(error_memory(error));
        rows = sorter_take(output->sorter, BUFFER_ITEMS(&job->records, const uint8_t *), most);
        job->records.size = rows * sizeof(void *);
    } else {
        const uint8_t *stored;
        Step step = STEP_OK;
        for (; rows < most && job->bytes.size < JOB_BYTES &&
               (step = sorter_next(output->sorter, &stored, error)) == STEP_OK;
             rows++)
            copy_payload(job, stored);
        if (step == STEP_FAILED)
            return step;
    }
    output->rows_left -= rows;
    return rows ? STEP_OK : STEP_END;
}

/* A row that was added before a column appeared has no value for it. */
static bool put_payloads(const Output *output, OutputJob *job, Error *error) {
    const Schema *schema = output->schema;
    Arena *arena = &job->job.arena;
    arena_reset(arena);
    const uint8_t *bytes = buffer_slice(&job->bytes).data;
    Span *rests = BUFFER_ITEMS(&job->rests, Span);
    uint32_t rows = (uint32_t)BUFFER_COUNT(&job->rests, Span);
    Batch batch = {schema, ARENA_ARRAY(arena, Vector, schema->count), rows, .selection = selection_all(rows)};
    job->bytes.size = job->rests.size = 0;
    bool made =
        batch.columns && !job->bytes.failed && !job->rests.failed &&
        (output->sorter->limit == NO_LIMIT || tagged_take_column(bytes, rests, rows, false, &(Vector){0}, arena));
    for (uint32_t i = 0; made && i < schema->count; i++)
        made = tagged_take_column(bytes, rests, rows, schema->open, &batch.columns[i], arena);
    return made ? sink_put(output->sink, &job->job, &batch, error) != STEP_FAILED : error_memory(error);
}

static bool work(void *context, void *slot, Error *error) {
    const Output *output = context;
    OutputJob *job = slot;
    const uint8_t **records = BUFFER_ITEMS(&job->records, const uint8_t *);
    for (size_t i = 0, count = BUFFER_COUNT(&job->records, const uint8_t *); i < count; i++) {
        if (job->bytes.size >= 2 * (size_t)JOB_BYTES && !put_payloads(output, job, error))
            return false;
        record_prefetch(records[MIN(i + LOOK_AHEAD, count - 1)], output->usual_size);
        copy_payload(job, records[i]);
    }
    return put_payloads(output, job, error);
}

static Step consume(void *context, void *slot, Error *error) {
    return sink_commit(((Output *)context)->sink, slot, error);
}

static void release(void *slot) {
    OutputJob *job = slot;
    buffer_free(&job->records);
    buffer_free(&job->bytes);
    buffer_free(&job->rests);
    job_release(&job->job);
}

bool sort_write_rows(Sorter *sorter, const Schema *schema, Sink *sink, unsigned threads, Error *error) {
    static const PoolSteps steps = {sizeof(OutputJob), produce, work, consume, release, .interrupt = NULL};
    Output output = {sorter, schema, sink, sorter->limit, 0};
    if (!sorter_finish(sorter, error))
        return false;
    for (unsigned i = 0; i < sorter->lane_count; i++)
        output.usual_size = MAX(output.usual_size, sorter_usual_size(&sorter->lanes[i]));
    return pool_run(&steps, &output, sorter->limit < 1000 ? 1 : threads, error);
}
