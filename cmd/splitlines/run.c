/*
 * A chunk is parsed on the guess that it starts with a record. In CSV a quoted newline can make that wrong;
 * the chunk before then ends inside a record, and the two are joined and parsed again, in order.
 */
#include "splitlines/run.h"

#include "base/scan.h"
#include "splitlines/bad.h"
#include "splitlines/convert.h"
#include "splitlines/rows.h"
#include "splitlines/times.h"

#include <time.h>

enum { IDLE_MILLISECONDS = 30, BEAT_MILLISECONDS = 250, LAST_MILLISECONDS = 200 };
/* Heartbeats leave lines this long to arrive, and go by the clock once the input has been silent for so long. */
enum { GRACE_SECONDS = 2, SILENCE_MILLISECONDS = 3000 };
enum { SLIGHT_SIZE = 48 * 1024 };

typedef struct {
    Job job;
    Piece piece; /* without a reading, it only says that the input is idle */
    Plan *shared_plan;
    PlanView plan;
    Parser parser;
    BadNotes bad;
    uint64_t lines, records; /* in what was parsed */
    size_t parsed;
    TimeSpan times;
} ChunkJob;

typedef struct {
    Feed *feed;
    Settings *settings;
    Sink *sink;
    BadLog bad;
    bool rested;                             /* for producing: nothing has come since the last pause */
    Deadline ends_at;                        /* after a signal, or 0 */
    int64_t latest, announced, announced_at; /* in seconds */
    Deadline silent_at;
} Run;

static Step produce(void *context, void *slot, Error *error) {
    Run *run = context;
    ChunkJob *job = slot;
    Plan *plan = run->feed->plan;
    bool follows = run->settings->follows;
    if (tool_is_asked_to_end() && !run->ends_at)
        run->ends_at = deadline_in(LAST_MILLISECONDS);
    if (run->ends_at && deadline_in(0) > run->ends_at)
        return STEP_END;
    Deadline deadline = follows ? deadline_in(BEAT_MILLISECONDS) : DEADLINE_NEVER;
    if (!run->rested)
        deadline = deadline_in(IDLE_MILLISECONDS);
    Step step = run->feed->next(run->feed, &job->piece, deadline, error);
    if (step == STEP_FAILED || step == STEP_END)
        return step;
    pthread_mutex_lock(&plan->lock);
    if (run->sink && run->sink->tuples.live && run->sink->format == OUTPUT_TUPLES)
        plan_ask_reader(plan, run->sink->file.descriptor);
    job->plan = plan->view;
    pthread_mutex_unlock(&plan->lock);
    run->rested = step == STEP_IDLE;
    if (run->rested)
        job->piece.reading = NULL;
    job->job.pool.is_slight =
        !run->rested && job->piece.has_sequel && !job->piece.load && job->piece.chunk.text.size < SLIGHT_SIZE;
    job->shared_plan = plan;
    return STEP_OK;
}

static bool emit_batch(Run *run, ChunkJob *job, TextPlace place, Error *error) {
    Parser *parser = &job->parser;
    Batch batch;
    job->records += parser->owned_rows;
    if (job->plan.needs_time && (run->settings->sorted || run->settings->follows || run->feed->note))
        slice_widen_span(&job->times, parser);
    if (!run->sink)
        return true;
    if (!convert_fields(parser, &job->plan, error))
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
                            error_place(error, "%s", source_display_name(job->parser.input->path)));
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
    parser->explains = run->sink && !run->bad.explained;
    parser->owned = (ByteRange){job->piece.owned.start - MIN(job->piece.owned.start, chunk->offset),
                                job->piece.owned.end - MIN(job->piece.owned.end, chunk->offset)};
    job->records = 0;
    job->times = EMPTY_SPAN;
    arena_reset(parser->arena);
    if (!parser_begin(parser, &job->piece.reading->input, &chunk->text,
                      chunk->last || chunk->ends_record || chunk->dropped, error))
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
    Piece *piece = &job->piece;
    job->job.more_follows = piece->has_sequel || (!piece->chunk.idle && !piece->chunk.last);
    job->job.speculative = piece->reading && piece->reading->input.is_quoted;
    return !piece->reading ||
           ((!piece->load || piece->load(piece, error)) && parse(context, job, &piece->chunk, piece->line, error));
}

static bool write_rows(Run *run, ChunkJob *job, const LineChunk *chunk, Error *error) {
    bool taken = bad_log_take(&run->bad, &job->bad, &job->piece.reading->input, chunk->offset, error);
    Error unwritten;
    return sink_commit(run->sink, &job->job, taken ? error : &unwritten) != STEP_FAILED && taken;
}

/* Writes what was parsed of `chunk`, and keeps the rest. */
static bool commit(Run *run, ChunkJob *job, const LineChunk *chunk, Error *error) {
    Stats *stats = &run->settings->tool.stats;
    Reading *reading = job->piece.reading;
    LineChunk *unfinished = &reading->unfinished;
    if ((run->sink && !write_rows(run, job, chunk, error)) ||
        (run->feed->note && !run->feed->note(run->feed, &reading->input, chunk, job->parsed, job->times, error)))
        return false;
    sorted_note(&reading->order, &reading->input, job->times);
    if (run->settings->follows && job->records) {
        run->latest = MAX(run->latest, job->times.latest);
        run->silent_at = deadline_in(SILENCE_MILLISECONDS);
    }
    reading->input.next_line += job->lines;
    stats->rows_read += job->records;
    stats->bytes_read += job->parsed + chunk->dropped;
    stats->blocks_read += job->parsed > 0;
    unfinished->offset = chunk->offset + job->parsed + chunk->dropped;
    if (chunk == unfinished)
        buffer_drop(&unfinished->text, job->parsed);
    else
        buffer_append_slice(&unfinished->text, slice_from(buffer_slice(&chunk->text), job->parsed));
    /* Waiting for twice as much before the next try keeps one long record from costing quadratic time. */
    reading->retry_size = 2 * unfinished->text.size;
    return buffer_check(&unfinished->text, error);
}

static bool parse_in_order(Run *run, ChunkJob *job, LineChunk *chunk, Error *error) {
    return parse(run, job, chunk, job->piece.reading->input.next_line, error) && commit(run, job, chunk, error);
}

static void withdraw(ChunkJob *job) {
    job->job.encoded.size = job->job.rows = 0;
    job->job.pool.failed = job->job.text.context.invalid_text = false;
    bad_notes_clear(&job->bad);
}

static bool repair(Run *run, ChunkJob *job, Error *error) {
    LineChunk *joined = &job->piece.reading->unfinished, *chunk = &job->piece.chunk;
    withdraw(job);
    job->piece.reading->was_cut_inside_record = true;
    joined->last = chunk->last || chunk->dropped;
    if (chunk->dropped)
        return parse_in_order(run, job, joined, error) && parse_in_order(run, job, chunk, error);
    buffer_append_slice(&joined->text, buffer_slice(&chunk->text));
    bool worth_trying = joined->last || chunk->idle || joined->text.size >= job->piece.reading->retry_size;
    return buffer_check(&joined->text, error) && (!worth_trying || parse_in_order(run, job, joined, error));
}

static bool take_piece(Run *run, ChunkJob *job, Error *error) {
    if (job->piece.reading->unfinished.text.size)
        return repair(run, job, error);
    /* The pool reports a failure that stands. */
    return job->job.pool.failed || commit(run, job, &job->piece.chunk, error);
}

/* While lines come, time is their own, so that a log that is written late or replayed still fills whole windows. */
static bool pause_output(Run *run, Error *error) {
    int64_t now = time(NULL);
    bool goes_by_lines = deadline_in(0) < run->silent_at && run->latest != INT64_MIN;
    int64_t second = (goes_by_lines ? MAX(MIN(run->latest, now), 0) : now) - GRACE_SECONDS;
    bool beats = run->settings->follows && (second > run->announced || now != run->announced_at);
    run->announced_at = now;
    run->announced = MAX(run->announced, second);
    return sink_flush(run->sink, error) && (!beats || sink_heartbeat(run->sink, run->announced * MILLION, error));
}

static Step consume(void *context, void *slot, Error *error) {
    Run *run = context;
    ChunkJob *job = slot;
    Piece *piece = &job->piece;
    Reading *reading = piece->reading;
    if (!reading)
        return step_from(!run->sink || pause_output(run, error));
    if (run->sink && !sink_declare(run->sink, job->plan.output, error))
        return STEP_FAILED;
    if (piece->line && !reading->unfinished.text.size)
        reading->input.next_line = piece->line;
    /* How many pieces were under way by then must not show. */
    if (reading->order.is_past)
        withdraw(job);
    else if (!take_piece(run, job, error))
        return STEP_FAILED;
    /* A split that ends inside a file has no later one. */
    if (!piece->chunk.last)
        return reading->unfinished.offset >= piece->owned.end ? STEP_END : STEP_OK;
    report_ignored_bytes(reading->input.path, reading->order.is_past ? 0 : reading->ignored_from);
    reading_finish(reading);
    return STEP_OK;
}

static void release(void *slot) {
    ChunkJob *job = slot;
    buffer_free(&job->piece.chunk.text);
    buffer_free(&job->bad.records);
    parser_free(&job->parser);
    job_release(&job->job);
}

static void interrupt(void *context) { interrupt_raise(&((Run *)context)->settings->tool.interrupt); }

bool run_feed(Feed *feed, Sink *sink, Error *error) {
    const PoolSteps steps = {
        sizeof(ChunkJob), produce, work, consume, release, interrupt, .starts_late = feed->settings->sorted};
    Run run = {feed, feed->settings, sink, .latest = INT64_MIN, .announced = INT64_MIN};
    bool done = (!sink ||
                 (bad_log_open(&run.bad, run.settings, error) && sink_declare(sink, feed->plan->view.output, error))) &&
                pool_run(&steps, &run, run.settings->tool.threads, error);
    if (done)
        plan_warn_unseen(feed->plan);
    return bad_log_close(&run.bad, done || error->kind == ERROR_CANCELED, error) && done;
}
