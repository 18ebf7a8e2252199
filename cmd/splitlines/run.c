/*
 * A chunk is parsed on the guess that it starts with a record. In CSV a quoted newline can make that wrong;
 * the chunk before then ends inside a record, and the two are joined and parsed again, in order.
 */
#include "splitlines/run.h"

#include "base/scan.h"
#include "common/progress.h"
#include "common/split.h"
#include "line/split.h"
#include "splitlines/bad.h"
#include "splitlines/format.h"
#include "splitlines/rows.h"
#include "splitlines/slice.h"

enum { IDLE_MILLISECONDS = 30 };

typedef struct {
    Job job;
    Input *input; /* NULL if it only says that the input is idle */
    Plan *shared_plan;
    PlanView plan;
    LineChunk chunk;
    uint64_t line; /* of the chunk's start, if the plan counts lines */
    uint64_t ignored_from;
    ByteRange owned; /* the starts of the split's records */
    Parser parser;
    BadNotes bad;
    uint64_t lines, records; /* in what was parsed */
    size_t parsed;
} ChunkJob;

typedef struct {
    Settings *settings;
    Plan *plan;
    Sink *sink;
    BadLog bad;

    /* For producing. */
    Input *first, *next, *end;
    const ByteRange *ranges;
    LineReader reader;
    LineMarks marks;
    Matcher *matcher;
    uint64_t produced_line;
    bool rested;

    /* For consuming. */
    LineChunk unfinished;
    size_t retry_size;
} Run;

static size_t prefer_cut(void *run, Slice lines) {
    const Input *input = ((Run *)run)->next;
    return input->format->prefer_cut(input, lines);
}

static bool starts_record(void *run, Slice line) {
    return input_starts_record(((Run *)run)->next, &((Run *)run)->matcher, line);
}

static bool add_to_plan(Plan *plan, Input *input, Error *error) {
    pthread_mutex_lock(&plan->lock);
    bool added = plan_add_input(plan, input, error);
    pthread_mutex_unlock(&plan->lock);
    return added;
}

static bool start_input(Run *run, Error *error) {
    Input *input = run->next;
    const Settings *settings = run->settings;
    if (!input->source)
        input_free(input);
    if (!input->source && (!input_open(input, settings, input->path, error) || !add_to_plan(run->plan, input, error)))
        return false;
    if (!input_enter_range(input, run->ranges[input - run->first], &run->plan->needs, error))
        return false;
    run->reader = (LineReader){
        .source = input->source,
        .rule = input->rule,
        .chunk_size = settings->chunk_size,
        .longest = MIN(settings->max_line, settings->truncate),
        .prefer_cut = input->format->prefer_cut ? prefer_cut : NULL,
        .starts_record = input->joins_lines ? starts_record : NULL,
        .context = run,
    };
    run->produced_line = input->next_line;
    return true;
}

static void end_input(Run *run, ChunkJob *job) {
    for (const Source *source = run->reader.source; source; source = source->below)
        job->ignored_from |= source->ignored_from;
    line_reader_free(&run->reader);
    run->reader.source = NULL;
    input_close(run->next++);
}

static bool count_lines(Run *run, ChunkJob *job, Error *error) {
    Slice text = buffer_slice(&job->chunk.text);
    if (!line_mark(&run->reader.rule, text, (Slice){0}, &run->marks, error))
        return false;
    job->line = run->produced_line;
    run->produced_line += scan_kernels()->count(run->marks.ends, text.size) + (job->chunk.dropped > 0);
    return true;
}

static Step produce(void *context, void *slot, Error *error) {
    Run *run = context;
    ChunkJob *job = slot;
    while (!run->reader.source) {
        if (run->next == run->end)
            return STEP_END;
        if (run->next->is_empty || range_is_empty(run->ranges[run->next - run->first]))
            input_free(run->next++);
        else if (!start_input(run, error))
            return STEP_FAILED;
    }
    Step step = line_reader_next(&run->reader, &job->chunk,
                                 run->rested ? DEADLINE_NEVER : deadline_in(IDLE_MILLISECONDS), error);
    if (step == STEP_FAILED)
        return step_from(error_place(error, "%s", source_display_name(run->next->path)));
    pthread_mutex_lock(&run->plan->lock);
    if (run->sink->tuples.live && run->sink->format == OUTPUT_TUPLES)
        plan_ask_reader(run->plan, run->sink->file.descriptor);
    job->plan = run->plan->view;
    pthread_mutex_unlock(&run->plan->lock);
    run->rested = step == STEP_IDLE;
    job->input = run->rested ? NULL : run->next;
    job->shared_plan = run->plan;
    job->ignored_from = 0;
    if (job->input && run->plan->needs.lines && !count_lines(run, job, error))
        return STEP_FAILED;
    job->owned = line_owned_starts(&run->reader.rule, run->reader.source);
    /* Only the consumer can tell where a record with quoted newlines ends. */
    job->chunk.last |= job->input && !job->input->is_quoted &&
                       job->chunk.offset + job->chunk.text.size + job->chunk.dropped >= job->owned.end;
    if (job->chunk.last)
        end_input(run, job);
    return STEP_OK;
}

static bool emit_batch(Run *run, ChunkJob *job, TextPlace place, Error *error) {
    Parser *parser = &job->parser;
    Batch batch;
    job->records += parser->owned_rows;
    if (!rows_convert(parser, &job->plan, error) || (run->settings->slices && !slice_rows(parser, error)))
        return false;
    bad_notes_add(&job->bad, parser);
    return rows_assemble(parser, &job->plan, place, run->settings->bad == BAD_KEEP, &batch, error) &&
           sink_put(run->sink, &job->job, &batch, error) != STEP_FAILED;
}

/* A new key waits for the job's turn, so that columns are in the order of their first appearance. */
static bool place_key(void *owner, Slice name, uint32_t *column, Error *error) {
    ChunkJob *job = owner;
    Plan *plan = job->shared_plan;
    pthread_mutex_lock(&plan->lock);
    bool placed = plan_find_key(plan, name, column);
    if (!placed) {
        pthread_mutex_unlock(&plan->lock);
        placed = pool_wait_turn(&job->job.pool, error);
        pthread_mutex_lock(&plan->lock);
        placed = placed && (plan_add_key(plan, name, column, error) ||
                            error_place(error, "%s", source_display_name(job->input->path)));
    }
    job->plan = plan->view;
    pthread_mutex_unlock(&plan->lock);
    return placed;
}

static bool parse(Run *run, ChunkJob *job, LineChunk *chunk, uint64_t line, Error *error) {
    Parser *parser = &job->parser;
    parser->arena = &job->job.arena;
    parser->plan = &job->plan;
    parser->place_key = place_key;
    parser->key_owner = job;
    parser->explains = !run->bad.explained;
    parser->owned = (ByteRange){job->owned.start - MIN(job->owned.start, chunk->offset),
                                job->owned.end - MIN(job->owned.end, chunk->offset)};
    job->records = 0;
    arena_reset(parser->arena);
    if (!parser_begin(parser, job->input, &chunk->text, chunk->last || chunk->dropped, error))
        return false;
    ArenaMark mark = arena_mark(parser->arena);
    Step step = STEP_OK;
    while (step == STEP_OK && !(job->bad.count && run->settings->bad == BAD_FAIL)) {
        arena_rewind(parser->arena, mark);
        step = parser_next(parser, error);
        if (step == STEP_OK)
            step = step_from(emit_batch(run, job, (TextPlace){chunk->offset, line}, error));
    }
    chunk->text.size = parser->text.size;
    job->parsed = parser->at;
    job->lines = parser->ends_are_lines ? parser->next_end
                                        : scan_kernels()->count(parser->marks.ends, parser->at) + (chunk->dropped > 0);
    job->bad.incomplete = chunk->dropped > 0;
    return step != STEP_FAILED;
}

static bool work(void *context, void *slot, Error *error) {
    ChunkJob *job = slot;
    job->job.more_follows = !job->chunk.idle && !job->chunk.last;
    job->job.speculative = job->input && job->input->is_quoted;
    return !job->input || parse(context, job, &job->chunk, job->line, error);
}

/* Writes what was parsed of `chunk`, and keeps the rest. */
static bool commit(Run *run, ChunkJob *job, const LineChunk *chunk, Error *error) {
    Stats *stats = &run->settings->tool.stats;
    bool taken = bad_log_take(&run->bad, &job->bad, job->input, chunk->offset, error);
    Error unwritten;
    if (sink_commit(run->sink, &job->job, taken ? error : &unwritten) == STEP_FAILED || !taken)
        return false;
    job->input->next_line += job->lines;
    stats->rows_read += job->records;
    stats->bytes_read += job->parsed + chunk->dropped;
    stats->blocks_read += job->parsed > 0;
    run->unfinished.offset = chunk->offset + job->parsed;
    if (chunk == &run->unfinished)
        buffer_drop(&run->unfinished.text, job->parsed);
    else
        buffer_append_slice(&run->unfinished.text, slice_from(buffer_slice(&chunk->text), job->parsed));
    /* Waiting for twice as much before the next try keeps one long record from costing quadratic time. */
    run->retry_size = 2 * run->unfinished.text.size;
    return buffer_check(&run->unfinished.text, error);
}

static bool parse_in_order(Run *run, ChunkJob *job, LineChunk *chunk, Error *error) {
    return parse(run, job, chunk, job->input->next_line, error) && commit(run, job, chunk, error);
}

static bool repair(Run *run, ChunkJob *job, Error *error) {
    LineChunk *joined = &run->unfinished;
    job->job.encoded.size = job->job.rows = 0;
    job->job.pool.failed = job->job.text.context.invalid_text = false;
    bad_notes_clear(&job->bad);
    joined->last = job->chunk.last || job->chunk.dropped;
    if (job->chunk.dropped)
        return parse_in_order(run, job, joined, error) && parse_in_order(run, job, &job->chunk, error);
    buffer_append_slice(&joined->text, buffer_slice(&job->chunk.text));
    bool worth_trying = joined->last || job->chunk.idle || joined->text.size >= run->retry_size;
    return buffer_check(&joined->text, error) && (!worth_trying || parse_in_order(run, job, joined, error));
}

static Step consume(void *context, void *slot, Error *error) {
    Run *run = context;
    ChunkJob *job = slot;
    if (!job->input)
        return step_from(sink_flush(run->sink, error));
    if (!sink_declare(run->sink, job->plan.output, error))
        return STEP_FAILED;
    if (run->unfinished.text.size ? !repair(run, job, error)
                                  : !job->job.pool.failed && !commit(run, job, &job->chunk, error))
        return STEP_FAILED;
    report_ignored_bytes(job->input->path, job->ignored_from);
    if (job->chunk.last)
        input_free(job->input);
    /* A split that ends inside a file has no later one. */
    return !job->chunk.last && run->unfinished.offset >= job->owned.end ? STEP_END : STEP_OK;
}

static void release(void *slot) {
    ChunkJob *job = slot;
    buffer_free(&job->chunk.text);
    buffer_free(&job->bad.records);
    parser_free(&job->parser);
    job_release(&job->job);
}

static void interrupt(void *context) { interrupt_raise(&((Run *)context)->settings->tool.interrupt); }

bool run_inputs(Settings *settings, Input *inputs, Plan *plan, Sink *sink, Error *error) {
    static const PoolSteps steps = {sizeof(ChunkJob), produce, work, consume, release, .interrupt = interrupt};
    Run run = {.settings = settings,
               .plan = plan,
               .sink = sink,
               .first = inputs,
               .next = inputs,
               .end = inputs + settings->tool.operands.count};
    run.ranges = split_ranges(&settings->tool, settings->tool.operands.items, settings->tool.operands.count, error);
    if (run.ranges)
        progress_start(&settings->tool, settings->tool.operands.items, run.ranges, settings->tool.operands.count);
    bool done = run.ranges && bad_log_open(&run.bad, settings, error) && sink_declare(sink, plan->view.output, error) &&
                pool_run(&steps, &run, settings->tool.threads, error);
    line_reader_free(&run.reader);
    buffer_free(&run.marks.memory);
    matcher_free(run.matcher);
    if (done)
        plan_warn_unseen(plan);
    buffer_free(&run.unfinished.text);
    return bad_log_close(&run.bad, done || error->kind == ERROR_CANCELED, error) && done;
}
