#include "tuplecat/merge.h"

#include "base/heap.h"

#include <stdlib.h>

enum { IDLE_MILLISECONDS = 30, MOST_ROWS = 2048 };

#define EARLIEST (-((Int128)1 << 120))

typedef struct {
    StreamOperand *operand;
    SchemaUnion own; /* since each input has its own time column */
    TupleReader reader;
    TupleChunk chunk;
    size_t at;
    bool has_chunk;
    const Schema *placed;
    Buffer places; /* uint32_t: its columns' numbers in the output */
    Batch batch;
    Arena arena;
    uint32_t row;
    Int128 time; /* in nanoseconds: its next row's or, with none in hand, how far it has come */
} Input;

typedef struct {
    Streams *streams;
    const Consumer *consumer;
    Input **heap;
    size_t count;
    Job job;
    Buffer values; /* the rows in hand, by column; they borrow from the inputs' batches */
    uint32_t rows, most_rows;
    Int128 told;
} Merge;

static bool comes_first(const void *first, const void *second) {
    const Input *a = first, *b = second;
    return a->time != b->time ? a->time < b->time : a < b;
}

/* A row without a time stays behind the one before it. */
static bool read_time(const Merge *merge, Input *input, Error *error) {
    const Schema *schema = input->batch.schema;
    const Zone *zone = merge->streams->tool->zone;
    if (schema->time_column == NO_COLUMN)
        return error_usage(error,
                           "--merge needs a time column, and this stream has none; name it with splitlines --time");
    Value time = vector_get(&input->batch.columns[schema->time_column], input->row);
    if (!time.kind)
        return true;
    bool is_time = kind_is_text(time.kind) ? value_parse_log_time(time.text, zone, &time) : kind_is_moment(time.kind);
    if (!is_time)
        return error_set(error, "--merge cannot read a value of '%.*s' as a time; see splitlines --time-format",
                         SLICE_ARGS(schema->fields[schema->time_column].name));
    input->time = value_to_nanoseconds(&time, zone);
    return true;
}

static Step flush_rows(Merge *merge, Error *error) {
    if (!merge->rows)
        return STEP_OK;
    const Schema *schema = merge->streams->all->schema;
    Arena *arena = &merge->job.arena;
    arena_reset(arena);
    Batch batch;
    bool made =
        batch_from_values(&batch, schema, BUFFER_ITEMS(&merge->values, Value), merge->most_rows, merge->rows, arena);
    merge->rows = 0;
    Step step = made ? merge->consumer->take(merge->consumer->context, &merge->job, &batch, &(Origin){0}, error)
                     : step_from(error_memory(error));
    Step committed = step == STEP_FAILED ? step : sink_commit(merge->streams->sink, &merge->job, error);
    return committed == STEP_OK ? step : committed;
}

static Step take_row(Merge *merge, Input *input, Error *error) {
    const Schema *schema = merge->streams->all->schema;
    if (!merge->rows) {
        merge->most_rows = MIN(batch_row_limit(schema->count), (uint32_t)MOST_ROWS);
        if (!buffer_reserve(&merge->values, sizeof(Value) * merge->most_rows * schema->count))
            return step_from(error_memory(error));
    }
    Value *values = BUFFER_ITEMS(&merge->values, Value) + merge->rows++;
    if (input->placed->count < schema->count)
        for (size_t i = 0; i < schema->count; i++)
            values[i * merge->most_rows] = value_null(input->placed->open);
    for (uint32_t i = 0; i < input->placed->count; i++)
        values[(size_t)BUFFER_ITEMS(&input->places, uint32_t)[i] * merge->most_rows] =
            vector_get(&input->batch.columns[i], input->row);
    if (++input->row < input->batch.rows && !read_time(merge, input, error))
        return STEP_FAILED;
    return merge->rows == merge->most_rows ? flush_rows(merge, error) : STEP_OK;
}

static bool place_columns(Merge *merge, Input *input, Error *error) {
    const Schema *schema = input->chunk.placement.schema;
    if (!schema || schema == input->placed)
        return true;
    input->placed = schema;
    uint32_t *places = (void *)buffer_reserve(&input->places, schema->count * sizeof *places);
    if (!places)
        return error_memory(error);
    return schema_union_add(merge->streams->all, schema, places, error) &&
           merge->consumer->declare(merge->consumer->context, merge->streams->all->schema, error);
}

/* Takes the input's next batch, heartbeat or chunk. STEP_END: it has no more. */
static Step advance(Merge *merge, Input *input, Error *error) {
    TupleChunk *chunk = &input->chunk;
    if (input->has_chunk) {
        arena_reset(&input->arena);
        Step step = tuple_chunk_next(chunk, &input->at, NULL, &input->batch, &input->arena, error);
        input->has_chunk = step == STEP_OK;
        input->row = input->has_chunk ? 0 : input->batch.rows;
        merge->streams->tool->stats.rows_read += input->batch.rows - input->row;
        if (step != STEP_END)
            return step_from(step == STEP_OK && read_time(merge, input, error));
        if (chunk->notice_kind == FRAME_HEARTBEAT && chunk->notice.number != NO_TIME)
            input->time = MAX(input->time, (Int128)chunk->notice.number * 1000);
        return step_from(stream_take_status(chunk, input->operand->path, error));
    }
    if (chunk->idle && !sink_flush(merge->streams->sink, error))
        return STEP_FAILED;
    Step step =
        tuple_reader_next(&input->reader, chunk, chunk->idle ? DEADLINE_NEVER : deadline_in(IDLE_MILLISECONDS), error);
    input->at = 0;
    input->has_chunk = step == STEP_OK;
    return step == STEP_OK ? step_from(place_columns(merge, input, error)) : step;
}

/* The input that is furthest behind either gives its row, or is waited for. */
static Step take_step(Merge *merge, Error *error) {
    Input *input = merge->heap[0];
    if (input->row < input->batch.rows)
        return take_row(merge, input, error);
    Step step = flush_rows(merge, error);
    if (step == STEP_OK && merge->streams->all->schema->followed && input->time > merge->told) {
        merge->told = input->time;
        step = merge->consumer->heartbeat(merge->consumer->context, &merge->job, (int64_t)(input->time / 1000), error);
    }
    if (step != STEP_OK)
        return step;
    step = advance(merge, input, error);
    if (step != STEP_END)
        return step;
    report_ignored_bytes(input->operand->path, input->reader.source->ignored_from);
    merge->streams->tool->stats.bytes_read += input->reader.source->position;
    merge->heap[0] = merge->heap[--merge->count];
    return STEP_OK;
}

static bool open_inputs(Merge *merge, Input *inputs, StreamOperand *operands, Error *error) {
    for (size_t i = 0; i < merge->count; i++) {
        if (!operands[i].source && !stream_open(merge->streams, &operands[i], error))
            return false;
        inputs[i] =
            (Input){&operands[i], .reader = {.source = operands[i].source, .all = &inputs[i].own}, .time = EARLIEST};
        merge->heap[i] = &inputs[i];
    }
    return true;
}

static bool interleave(Merge *merge, Error *error) {
    while (merge->count) {
        const char *path = merge->heap[0]->operand->path;
        Step step = take_step(merge, error);
        if (step != STEP_OK)
            return step != STEP_FAILED || error_place(error, "%s", source_display_name(path));
        heap_sift_down((void **)merge->heap, merge->count, 0, comes_first);
    }
    return true;
}

bool merge_streams(Streams *streams, StreamOperand *operands, size_t count, const Consumer *consumer, Error *error) {
    Input *inputs = calloc(count, sizeof *inputs);
    Merge merge = {streams, consumer, (Input **)calloc(count, sizeof(Input *)), count, .told = EARLIEST};
    bool merged = inputs && merge.heap ? open_inputs(&merge, inputs, operands, error) && interleave(&merge, error)
                                       : error_memory(error);
    tool_is_ending();
    for (size_t i = 0; inputs && i < count; i++) {
        tuple_reader_free(&inputs[i].reader);
        schema_union_free(&inputs[i].own);
        buffer_free(&inputs[i].chunk.frames);
        buffer_free(&inputs[i].places);
        arena_free(&inputs[i].arena);
    }
    job_release(&merge.job);
    buffer_free(&merge.values);
    free((void *)merge.heap);
    free(inputs);
    return merged;
}
