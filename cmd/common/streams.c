#include "common/streams.h"

#include "common/split.h"

#include <unistd.h>

enum { IDLE_MILLISECONDS = 30, PATIENCE_SECONDS = 3 };

typedef struct {
    Job job;
    TupleChunk chunk;
    const char *path;
    uint64_t ignored_from;
    bool satisfied;
} StreamJob;

typedef struct {
    Streams *streams;
    const Consumer *consumer;
    StreamOperand *next, *end;
    TupleReader reader;
    Stats *stats;
    uint64_t first_chunk;
    bool rested; /* nothing has come since the last pause was passed on */
} Reading;

static bool name_operand(const StreamOperand *operand, Error *error) {
    return error_place(error, "%s", source_display_name(operand->path));
}

bool stream_open(Streams *streams, StreamOperand *operand, Error *error) {
    if (strcmp(operand->path, "-") == 0 && isatty(STDIN_FILENO))
        return error_usage(error, "no input: name a file, or pipe from splitlines; try --help");
    const Codec *codec;
    operand->source = codec_reader_open(operand->path, &streams->tool->decompression, &codec, error);
    return operand->source || name_operand(operand, error);
}

/* A stream that shows no schema has only a failure to tell, its own or its producer's. */
static bool explain_missing_schema(Streams *streams, const StreamOperand *operand, Error *error) {
    TupleReader reader = {.source = operand->source, .all = streams->all};
    TupleChunk chunk = {0};
    Step step;
    do
        step = tuple_reader_next(&reader, &chunk, DEADLINE_NEVER, error);
    while (step == STEP_OK && stream_take_status(&chunk, operand->path, error) && !streams->all->schema);
    if (step == STEP_END || (step == STEP_OK && streams->all->schema))
        (void)error_set(error, "the tuple stream does not start with its schema");
    tuple_reader_free(&reader);
    buffer_free(&chunk.frames);
    return name_operand(operand, error);
}

bool stream_survey(Streams *streams, StreamOperand *operand, Error *error) {
    bool settled = true;
    if (!tuple_check_start(operand->source, error) || !tuple_survey(operand->source, streams->all, &settled, error))
        return name_operand(operand, error);
    streams->unsettled |= !settled;
    /* Ctrl-C reaches the whole pipeline, and the follower at its head then ends the stream. */
    if (streams->all->schema && streams->all->schema->followed && !file_is_regular(operand->path))
        tool_end_gently(PATIENCE_SECONDS);
    if (!streams->all->schema)
        return explain_missing_schema(streams, operand, error);
    if (file_is_regular(operand->path)) {
        source_close(operand->source);
        operand->source = NULL;
    }
    return true;
}

static bool start_operand(Reading *reading, Error *error) {
    StreamOperand *operand = reading->next;
    if (!range_is_whole(operand->range)) {
        source_close(operand->source);
        operand->source = codec_reader_open_range(operand->path, &reading->streams->tool->decompression, operand->range,
                                                  false, error);
        if (!operand->source)
            return name_operand(operand, error);
    }
    if (!operand->source && !stream_open(reading->streams, operand, error))
        return false;
    reading->reader = (TupleReader){
        .source = operand->source, .all = reading->streams->all, .is_past_split = range_is_empty(operand->range)};
    if (reading->reader.is_past_split)
        return true;
    bool started = operand->source->is_mid_file ? tuple_reader_enter_split(&reading->reader, error)
                                                : tuple_check_start(operand->source, error);
    return started || name_operand(operand, error);
}

static void end_operand(Reading *reading) {
    Source *source = reading->reader.source;
    uint64_t start = source->is_mid_file ? MIN(source->owned.start, source->position) : 0;
    reading->stats->bytes_read += source->position - start;
    tuple_reader_free(&reading->reader);
    source_close(source);
    reading->reader.source = reading->next->source = NULL;
    reading->next++;
}

static Step produce(void *context, void *slot, Error *error) {
    Reading *reading = context;
    StreamJob *job = slot;
    if (reading->next == reading->end)
        return STEP_END;
    if (!reading->reader.source && !start_operand(reading, error))
        return STEP_FAILED;
    job->path = reading->next->path;
    job->ignored_from = 0;
    Step step = tuple_reader_next(&reading->reader, &job->chunk,
                                  reading->rested ? DEADLINE_NEVER : deadline_in(IDLE_MILLISECONDS), error);
    if (step == STEP_FAILED)
        return step_from(name_operand(reading->next, error));
    if (step == STEP_END) {
        job->ignored_from = reading->reader.source->ignored_from;
        end_operand(reading);
    }
    reading->rested = job->chunk.idle;
    reading->streams->chunks++;
    return STEP_OK;
}

static bool work(void *context, void *slot, Error *error) {
    Reading *reading = context;
    const Consumer *consumer = reading->consumer;
    StreamJob *job = slot;
    job->satisfied = false;
    arena_reset(&job->job.arena);
    const bool *wanted = NULL;
    if (consumer->wanted && job->chunk.batches_size)
        wanted = consumer->wanted(consumer->context, &job->job, job->chunk.placement.schema);
    ArenaMark mark = arena_mark(&job->job.arena);
    Origin origin = {job->path, .order = (reading->first_chunk + job->job.pool.sequence) << ORIGIN_JOB_SHIFT};
    bool is_in_order = placement_is_direct(&job->chunk.placement);
    Batch batch;
    for (size_t at = 0; !job->satisfied; origin.order += batch.rows) {
        arena_rewind(&job->job.arena, mark);
        size_t start = at;
        Step step = tuple_chunk_next(&job->chunk, &at, wanted, &batch, &job->job.arena, error);
        if (step != STEP_OK)
            return step == STEP_END || error_place(error, "%s", source_display_name(job->path));
        origin.frame = (Slice){job->chunk.frames.data + start, is_in_order ? at - start : 0};
        reading->stats->rows_read += batch.rows;
        reading->stats->blocks_read++;
        step = consumer->take(consumer->context, &job->job, &batch, &origin, error);
        if (step == STEP_FAILED)
            return false;
        job->satisfied = step == STEP_END;
    }
    return true;
}

bool stream_take_status(const TupleChunk *chunk, const char *path, Error *error) {
    const Notice *notice = &chunk->notice;
    if (!chunk->notice_kind || notice->status == STATUS_DONE)
        return true;
    /* A live producer has shown its message already. */
    if (!chunk->live && status_worse(report_notice().status, notice->status) != report_notice().status)
        report_message("%s: was written with status %d: %.*s", source_display_name(path), notice->status,
                       SLICE_ARGS(notice->message));
    report_status(notice->status, notice->message);
    return !status_is_failure(notice->status) || error_canceled(error);
}

static Step consume(void *context, void *slot, Error *error) {
    Reading *reading = context;
    const Consumer *consumer = reading->consumer;
    StreamJob *job = slot;
    const TupleChunk *chunk = &job->chunk;
    Sink *sink = reading->streams->sink;
    if (chunk->placement.schema && !consumer->declare(consumer->context, chunk->placement.schema, error))
        return STEP_FAILED;
    Step step = sink_commit(sink, &job->job, error);
    if (step == STEP_OK && !job->job.pool.failed) {
        report_ignored_bytes(job->path, job->ignored_from);
        if (!stream_take_status(chunk, job->path, error) || (chunk->idle && !sink_flush(sink, error)))
            return STEP_FAILED;
        if (chunk->notice_kind == FRAME_HEARTBEAT && chunk->notice.number != NO_TIME)
            step = consumer->heartbeat(consumer->context, &job->job, chunk->notice.number, error);
    }
    /* With -n 0 the limit is met at once, but the columns or a failure are still to be learnt. */
    if (step == STEP_END && !chunk->placement.schema)
        step = step_from(stream_take_status(chunk, job->path, error));
    reading->streams->satisfied = step == STEP_END || job->satisfied;
    return step == STEP_OK && job->satisfied ? STEP_END : step;
}

static void release(void *slot) {
    StreamJob *job = slot;
    buffer_free(&job->chunk.frames);
    job_release(&job->job);
}

static void interrupt(void *context) { interrupt_raise(&((Reading *)context)->streams->tool->interrupt); }

bool streams_read(Streams *streams, StreamOperand *operands, size_t count, const Consumer *consumer, unsigned threads,
                  Error *error) {
    static const PoolSteps steps = {sizeof(StreamJob),  produce, work, consume, release, .interrupt = interrupt,
                                    .starts_late = true};
    Reading reading = {.streams = streams,
                       .consumer = consumer,
                       .next = operands,
                       .end = operands + count,
                       .stats = &streams->tool->stats,
                       .first_chunk = streams->chunks};
    bool done = pool_run(&steps, &reading, threads, error);
    tool_is_ending();
    if (reading.reader.source)
        end_operand(&reading);
    return done;
}

static Step copy_batch(void *sink, Job *job, Batch *batch, const Origin *origin, Error *error) {
    return sink_put_framed(sink, job, batch, origin->frame, error);
}

static bool copy_schema(void *sink, const Schema *schema, Error *error) { return sink_declare(sink, schema, error); }

static Step copy_heartbeat(void *sink, Job *job, int64_t microseconds, Error *error) {
    (void)job;
    return step_from(sink_heartbeat(sink, microseconds, error));
}

Consumer consumer_for_sink(Sink *sink) { return (Consumer){sink, NULL, copy_batch, copy_schema, copy_heartbeat}; }
