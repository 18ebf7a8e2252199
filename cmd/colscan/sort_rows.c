/* A record's payload is its row's tagged values. Under a limit, the first key's value comes before them. */
#include "colscan/sort_rows.h"

#include "tuple/order.h"

enum { JOB_BYTES = 256 * 1024, LOOK_AHEAD = 6 };

bool sort_drop_hopeless(const Sorter *sorter, unsigned lane, SortKey *first, Selection *rows, Arena *arena,
                        Error *error) {
    Record record;
    if (!sorter_bound(sorter, lane, &record))
        return true;
    Cursor payload = cursor_over(record.payload);
    Value bound = value_decode(&payload);
    uint32_t *kept = ARENA_ARRAY(arena, uint32_t, rows->count), count = 0;
    Buffer scratch = {0};
    const Vector *values = &first->values;
    if (!vector_flatten(&first->values, *rows, arena))
        return error_memory(error);
    bool is_alike = values->layout == LAYOUT_INTEGER && !values->nulls && values->kind == bound.kind &&
                    values->scale == bound.scale && !bound.wide;
    for (uint32_t i = 0; kept && is_alike && i < rows->count; i++) {
        int64_t integer = values->integers[kept[count] = rows->rows[i]];
        count += first->descending ? integer >= bound.integer : integer <= bound.integer;
    }
    for (uint32_t i = 0; kept && !is_alike && i < rows->count; i++) {
        Value value = vector_get(values, rows->rows[i]);
        kept[count] = rows->rows[i];
        count += !bound.kind || (value.kind && order_compare(&value, &bound, &scratch) != (first->descending ? -1 : 1));
    }
    *rows = (Selection){kept, count};
    bool failed = !kept || scratch.failed;
    buffer_free(&scratch);
    return !failed || error_memory(error);
}

static inline void append_value(Buffer *out, const Vector *vector, uint32_t row) {
    unsigned tag = vector->layout == LAYOUT_TEXT && !vector_is_null(vector, row) ? tag_for_short(vector->kind) : 0;
    uint8_t *to = tag && vector->spans[row].size < SHORT_LIMIT ? buffer_reserve(out, 1 + SHORT_LIMIT) : NULL;
    if (to) {
        /* Text is padded, and a copy of a fixed size has no branches to mispredict. */
        Slice text = vector_text(vector, row);
        *to = (uint8_t)(tag | text.size);
        memcpy(to + 1, text.data, SHORT_LIMIT);
        out->size += 1 + text.size;
        return;
    }
    Value value = vector_get(vector, row);
    value_encode(out, &value);
}

bool sort_add_rows(Sorter *sorter, unsigned lane, const Batch *batch, const SortKey *keys, size_t key_count,
                   uint64_t order, Error *error) {
    Buffer stored = {0};
    bool added = true;
    for (uint32_t i = 0; added && i < batch->selection.count; i++) {
        uint32_t row = batch->selection.rows[i];
        stored.size = 0;
        buffer_extend(&stored, RECORD_HEADER_SIZE);
        for (size_t k = 0; k < key_count; k++) {
            Value value = vector_get(&keys[k].values, row);
            order_append_key(&stored, &value, keys[k].descending);
        }
        buffer_append_number(&stored, __builtin_bswap64(order + row), 8);
        size_t key_size = stored.size - RECORD_HEADER_SIZE;
        Record bound;
        if (sorter_bound(sorter, lane, &bound) && !stored.failed &&
            slice_compare(slice_from(buffer_slice(&stored), RECORD_HEADER_SIZE), bound.key) > 0)
            continue;
        if (sorter->limit != NO_LIMIT)
            append_value(&stored, &keys[0].values, row);
        for (uint32_t column = 0; column < batch->schema->count; column++)
            append_value(&stored, &batch->columns[column], row);
        added = sorter_add(sorter, lane, &stored, key_size, error);
    }
    buffer_free(&stored);
    return added;
}

typedef struct {
    Job job;
    Buffer payloads; /* Slice, for records that stay in memory */
    Buffer bytes;    /* the payloads, end to end */
    Buffer cursors;  /* Span: what is left of each */
} OutputJob;

typedef struct {
    Sorter *sorter;
    const Schema *schema;
    Sink *sink;
    uint64_t rows_left;
} Output;

static void copy_payload(OutputJob *job, Slice payload) {
    buffer_append(&job->cursors, &(Span){(uint32_t)job->bytes.size, (uint32_t)payload.size}, sizeof(Span));
    buffer_append_slice(&job->bytes, payload);
}

static Step produce(void *context, void *slot, Error *error) {
    Output *output = context;
    OutputJob *job = slot;
    bool in_memory = sorter_is_in_memory(output->sorter);
    size_t rows = 0, most = MIN(batch_row_limit(output->schema->count), output->rows_left);
    job->payloads.size = job->bytes.size = job->cursors.size = 0;
    for (size_t size = 0; rows < most && size < JOB_BYTES; rows++) {
        const uint8_t *stored;
        Step step = sorter_next(output->sorter, &stored, error);
        if (step == STEP_FAILED)
            return step;
        if (step == STEP_END)
            break;
        Slice payload = record_at(stored).payload;
        if (in_memory)
            buffer_append(&job->payloads, &payload, sizeof payload);
        else
            copy_payload(job, payload);
        size += payload.size;
    }
    output->rows_left -= rows;
    return rows ? STEP_OK : STEP_END;
}

/* A row that was added before a column appeared has no value for it. */
static Value take_value(const uint8_t *bytes, Span *rest) {
    Cursor cursor = cursor_over((Slice){bytes + rest->start, rest->size});
    Value value = rest->size ? value_decode(&cursor) : value_null(true);
    *rest = (Span){(uint32_t)(cursor.at - bytes), (uint32_t)cursor_left(&cursor)};
    return value;
}

/* Takes nothing unless every row has short text of one kind next, which is the usual case. */
static bool take_short_texts(const uint8_t *bytes, Span *cursors, uint32_t rows, Span *spans, Vector *column) {
    unsigned first = bytes[cursors[0].start] & TAG_SHORT_STRING, differs = first < TAG_SHORT_UNTYPED;
    for (uint32_t row = 0; row < rows && !differs; row++) {
        unsigned tag = bytes[cursors[row].start];
        differs = !cursors[row].size | ((tag & TAG_SHORT_STRING) != first);
        spans[row] = (Span){cursors[row].start + 1, tag % SHORT_LIMIT};
    }
    for (uint32_t row = 0; !differs && row < rows; row++)
        cursors[row] = (Span){spans[row].start + spans[row].size, cursors[row].size - 1 - spans[row].size};
    *column = (Vector){.layout = LAYOUT_TEXT,
                       .kind = first == TAG_SHORT_STRING ? KIND_STRING : KIND_UNTYPED,
                       .spans = spans,
                       .base = bytes};
    return !differs;
}

static bool take_column(OutputJob *job, bool open, Selection rows, Value *values, Vector *column) {
    Span *cursors = BUFFER_ITEMS(&job->cursors, Span), *spans = ARENA_ARRAY(&job->job.arena, Span, rows.count);
    if (spans && take_short_texts(buffer_slice(&job->bytes).data, cursors, rows.count, spans, column))
        return true;
    bool is_text = spans;
    for (uint32_t row = 0; row < rows.count; row++) {
        values[row] = take_value(job->bytes.data, &cursors[row]);
        values[row].absent &= open;
        is_text &= kind_is_text(values[row].kind) && values[row].kind == values[0].kind;
        if (is_text)
            spans[row] = (Span){(uint32_t)(values[row].text.data - job->bytes.data), (uint32_t)values[row].text.size};
    }
    *column = (Vector){.layout = LAYOUT_TEXT, .kind = values[0].kind, .spans = spans, .base = job->bytes.data};
    return is_text || vector_from_values(column, values, rows, &job->job.arena);
}

static bool work(void *context, void *slot, Error *error) {
    Output *output = context;
    OutputJob *job = slot;
    const Slice *payloads = BUFFER_ITEMS(&job->payloads, Slice);
    for (size_t i = 0, count = BUFFER_COUNT(&job->payloads, Slice); i < count; i++) {
        Slice ahead = payloads[MIN(i + LOOK_AHEAD, count - 1)];
        for (size_t at = 0; at < MIN(ahead.size + 63, (size_t)512); at += 64)
            __builtin_prefetch(ahead.data + at);
        copy_payload(job, payloads[i]);
    }
    arena_reset(&job->job.arena);
    uint32_t rows = (uint32_t)BUFFER_COUNT(&job->cursors, Span);
    Batch batch = {.schema = output->schema,
                   .columns = ARENA_ARRAY(&job->job.arena, Vector, output->schema->count),
                   .rows = rows,
                   .selection = selection_all(rows)};
    Value *values = ARENA_ARRAY(&job->job.arena, Value, rows);
    bool made = values && batch.columns && !job->payloads.failed && !job->bytes.failed && !job->cursors.failed;
    for (uint32_t row = 0; made && output->sorter->limit != NO_LIMIT && row < rows; row++)
        take_value(job->bytes.data, &BUFFER_ITEMS(&job->cursors, Span)[row]);
    for (uint32_t i = 0; made && i < output->schema->count; i++)
        made = take_column(job, output->schema->open, batch.selection, values, &batch.columns[i]);
    return made ? sink_put(output->sink, &job->job, &batch, error) != STEP_FAILED : error_memory(error);
}

static Step consume(void *context, void *slot, Error *error) {
    return sink_commit(((Output *)context)->sink, slot, error);
}

static void release(void *slot) {
    OutputJob *job = slot;
    buffer_free(&job->payloads);
    buffer_free(&job->bytes);
    buffer_free(&job->cursors);
    job_release(&job->job);
}

bool sort_write_rows(Sorter *sorter, const Schema *schema, Sink *sink, unsigned threads, Error *error) {
    static const PoolSteps steps = {sizeof(OutputJob), produce, work, consume, release, .interrupt = NULL};
    return sorter_finish(sorter, error) &&
           pool_run(&steps, &(Output){sorter, schema, sink, sorter->limit}, sorter->limit < 1000 ? 1 : threads, error);
}
