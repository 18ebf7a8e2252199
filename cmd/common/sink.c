#include "common/sink.h"

#include "base/text.h"
#include "common/progress.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A job with more output than this waits for its turn and writes, so that memory stays bounded. */
enum { JOB_OUTPUT_LIMIT = 4 * 1024 * 1024 };

void job_release(Job *job) {
    arena_free(&job->arena);
    buffer_free(&job->encoded);
    text_scratch_free(&job->text);
}

static OutputFormat choose_format(const SinkOptions *options, const char *path, bool terminal) {
    OutputFormat format = output_format_choose(options->format, path);
    if (format != OUTPUT_UNSET)
        return format;
    return terminal ? OUTPUT_TEXT : options->fallback;
}

static void prepare_table(Sink *sink) {
    struct winsize screen;
    const char *plain = getenv("NO_COLOR"), *terminal = getenv("TERM");
    sink->table.hides_header = sink->options.no_header;
    sink->table.colored = sink->terminal && !(plain && *plain) && terminal && strcmp(terminal, "dumb") != 0;
    if (sink->terminal && ioctl(sink->file.descriptor, TIOCGWINSZ, &screen) == 0)
        sink->table.screen_width = screen.ws_col;
}

static bool open_encoders(Sink *sink, Error *error) {
    const Tool *tool = sink->tool;
    bool is_parquet = sink->format == OUTPUT_PARQUET;
    if (sink->terminal && (is_parquet || sink->format == OUTPUT_TUPLES))
        return error_usage(error, "will not write binary %s to a terminal; use a pipe, or -o FILE.%s",
                           output_format_name(sink->format), is_parquet ? "parquet" : "tup");
    if (tool->output && !output_format_check_path(sink->format, tool->output, error))
        return false;
    if (is_parquet)
        return parquet_writer_open(&sink->parquet, &sink->spool,
                                   &(ParquetOptions){sink->options.pinned, sink->options.bloom, tool->threads}, error);
    Compression compression = {.codec = tool->output ? codec_for_path(tool->output) : NULL, .threads = tool->threads};
    sink->compresses = compression.codec != NULL;
    return !sink->compresses || codec_writer_open(&sink->codec, &compression, &sink->file, error);
}

bool sink_open(Sink *sink, Tool *tool, const SinkOptions *options, Error *error) {
    *sink = (Sink){.tool = tool, .options = *options, .out = &sink->file, .rows_left = options->limit};
    if (!output_file_open(&sink->file, tool->output, error))
        return false;
    tool_guard_output(&sink->file);
    sink->terminal = isatty(sink->file.descriptor);
    sink->format = choose_format(options, tool->output, sink->terminal);
    sink->opened = open_encoders(sink, error);
    if (!sink->opened) {
        output_file_abandon(&sink->file);
        spool_close(&sink->spool);
        return false;
    }
    sink->out = sink->compresses ? &sink->codec.input : &sink->file;
    sink->tuples = (TupleWriter){.file = sink->out, .live = !sink->compresses && file_is_pipe(sink->file.descriptor)};
    prepare_table(sink);
    return true;
}

/* NULL for Parquet and tuples. */
static const TextFormat *text_format(const Sink *sink, const Schema *schema) {
    if (sink->format != OUTPUT_TEXT)
        return output_format_text(sink->format);
    if (schema->count == 1 && !schema->open &&
        (slice_equal(schema->fields[0].name, slice_of("line")) ||
         slice_equal(schema->fields[0].name, slice_of("_raw"))))
        return &text_lines;
    return sink->terminal ? &text_visible : &text_tsv;
}

/* Columns that go by position cannot start before the last is known. */
static bool must_spool(const Sink *sink, const Schema *schema) {
    const TextFormat *text = text_format(sink, schema);
    return schema->open && !schema->followed && !sink->replaying && text && !text->is_json && text != &text_visible;
}

/* Keeps tabs and line ends, which are the format's own. */
static Slice make_safe(Sink *sink, Slice bytes) {
    size_t start = 0;
    sink->safe.size = 0;
    for (size_t at = 0; at < bytes.size; at++) {
        uint8_t byte = bytes.data[at];
        bool starts_crlf = byte == '\r' && at + 1 < bytes.size && bytes.data[at + 1] == '\n';
        if (byte == '\t' || byte == '\n' || starts_crlf) {
            text_append_visible(&sink->safe, (Slice){bytes.data + start, at - start});
            buffer_append_byte(&sink->safe, byte);
            start = at + 1;
        }
    }
    text_append_visible(&sink->safe, slice_from(bytes, start));
    return buffer_slice(&sink->safe);
}

static bool write_text(Sink *sink, Slice bytes, Error *error) {
    if (sink->terminal && bytes.size)
        progress_make_way();
    if (sink->terminal && !sink->table.started)
        bytes = make_safe(sink, bytes);
    return buffer_check(&sink->pending, error) && buffer_check(&sink->safe, error) &&
           output_file_write(sink->out, bytes, error);
}

static bool write_pending(Sink *sink, Error *error) {
    Slice pending = buffer_slice(&sink->pending);
    sink->pending.size = 0;
    return write_text(sink, pending, error);
}

static bool start_table(Sink *sink, const Schema *schema, Error *error) {
    Buffer header = {0};
    Slice bar = slice_of(sink->options.bar ? sink->options.bar : "");
    sink->table.bar_column = sink->options.bar ? (uint32_t)(schema_find(schema, bar) + 1) : 0;
    if (sink->options.bar && !sink->table.bar_column && !schema->open)
        return schema_explain_missing(schema, bar, error) || error_place(error, "--bar");
    bool made = text_append_header(&header, &text_visible, schema, &sink->text, error);
    if (made)
        table_start(&sink->table, buffer_slice(&header), schema->count, &sink->pending);
    buffer_free(&header);
    return made;
}

static bool write_header(Sink *sink, const Schema *schema, Error *error) {
    const TextFormat *text = text_format(sink, schema);
    const Schema *headed = sink->headed;
    if (headed && (text->is_json || schema->count <= headed->count))
        return true;
    sink->headed = schema;
    if (text == &text_visible)
        return start_table(sink, schema, error);
    if (headed && !schema->followed)
        return error_set(error,
                         "column '%s' first appears after rows were written without it; name the streams as operands, "
                         "so that all their columns are known at the start, or use -t jsonl",
                         text_excerpt(schema->fields[headed->count].name).text);
    if (!headed && text->start)
        buffer_append_string(&sink->pending, text->start);
    return !text->has_header || sink->options.no_header || !schema->count ||
           text_append_header(&sink->pending, text, schema, &sink->text, error);
}

static bool write_rows(Sink *sink, const Schema *schema, Slice rows, Error *error) {
    const TextFormat *text = text_format(sink, schema);
    if (!write_header(sink, schema, error))
        return false;
    if (text == &text_visible) {
        table_add(&sink->table, rows, &sink->pending);
        return write_pending(sink, error);
    }
    if (text->is_array && !sink->wrote_rows) {
        buffer_append_byte(&sink->pending, '[');
        rows = slice_from(rows, 1);
    }
    sink->wrote_rows = true;
    return write_pending(sink, error) && write_text(sink, rows, error);
}

bool sink_declare(Sink *sink, const Schema *schema, Error *error) {
    if (!sink->schema || schema->version > sink->schema->version)
        sink->schema = schema;
    return sink->format != OUTPUT_TUPLES || tuple_writer_declare(&sink->tuples, schema, error);
}

bool sink_heartbeat(Sink *sink, int64_t microseconds, Error *error) {
    Notice notice = report_notice();
    notice.number = microseconds;
    sink->told = notice.status;
    return sink->format != OUTPUT_TUPLES || tuple_writer_heartbeat(&sink->tuples, &notice, error);
}

static bool write_job(Sink *sink, const Job *job, Error *error) {
    Slice encoded = buffer_slice(&job->encoded);
    if (sink->format == OUTPUT_TUPLES)
        return tuple_writer_batches(&sink->tuples, encoded, job->rows, job->more_follows, error);
    if (!job->rows)
        return true;
    if (sink->format == OUTPUT_PARQUET)
        return parquet_writer_add(&sink->parquet, job->schema, encoded, job->rows, error);
    if (!must_spool(sink, job->schema))
        return write_rows(sink, job->schema, encoded, error);
    return spool_declare(&sink->spool, job->schema, error) &&
           spool_add(&sink->spool, &sink->runs, sink->spool.placement, encoded, job->rows, error);
}

Step sink_commit(Sink *sink, Job *job, Error *error) {
    bool written = (report_notice().status == sink->told || sink_heartbeat(sink, NO_TIME, error)) &&
                   (!job->rows || sink_declare(sink, job->schema, error)) && write_job(sink, job, error);
    if (!sink->replaying)
        sink->tool->stats.rows_written += job->rows;
    sink->invalid_text |= job->text.context.invalid_text;
    job->encoded.size = job->rows = 0;
    if (!written)
        return STEP_FAILED;
    return sink->rows_left ? STEP_OK : STEP_END;
}

static bool commit_early(Sink *sink, Job *job, Error *error) {
    return pool_wait_turn(&job->pool, error) && sink_commit(sink, job, error) != STEP_FAILED;
}

static bool encode(const Sink *sink, Job *job, const Batch *batch, Slice frame, Error *error) {
    const TextFormat *text = must_spool(sink, batch->schema) ? NULL : text_format(sink, batch->schema);
    job->text.context.zone = sink->options.zone;
    if (text)
        return text_append_rows(&job->encoded, text, batch, &job->text, error);
    if (!frame.size || batch->selection.count < batch->rows)
        return frame_append_batch(&job->encoded, batch, &job->arena, error);
    buffer_append_slice(&job->encoded, frame);
    return buffer_check(&job->encoded, error);
}

Step sink_put(Sink *sink, Job *job, const Batch *batch, Error *error) {
    return sink_put_framed(sink, job, batch, (Slice){0}, error);
}

Step sink_put_framed(Sink *sink, Job *job, const Batch *batch, Slice frame, Error *error) {
    bool limited = sink->options.limit != NO_LIMIT;
    if (!batch->selection.count)
        return STEP_OK;
    if ((limited || (job->rows && job->schema != batch->schema)) && !commit_early(sink, job, error))
        return STEP_FAILED;
    Batch taken = *batch;
    if (limited) {
        taken.selection.count = (uint32_t)MIN(taken.selection.count, sink->rows_left);
        sink->rows_left -= taken.selection.count;
    }
    size_t before = job->encoded.size;
    if (!encode(sink, job, &taken, frame, error)) {
        job->encoded.size = before;
        return STEP_FAILED;
    }
    job->schema = batch->schema;
    job->produced += job->encoded.size - before;
    job->rows += taken.selection.count;
    if (job->encoded.size > JOB_OUTPUT_LIMIT && !job->speculative && !commit_early(sink, job, error))
        return STEP_FAILED;
    return limited && !sink->rows_left ? STEP_END : STEP_OK;
}

bool sink_flush(Sink *sink, Error *error) {
    if (sink->format == OUTPUT_TUPLES)
        return tuple_writer_batches(&sink->tuples, slice_of(""), 0, false, error);
    table_flush(&sink->table, &sink->pending);
    return write_pending(sink, error);
}

static bool finish_parquet(Sink *sink, Error *error) {
    bool finished = (!sink->schema || parquet_writer_declare(&sink->parquet, sink->schema, error)) &&
                    parquet_writer_finish(&sink->parquet, sink->out, error);
    sink->invalid_text = sink->parquet.invalid_text;
    return finished;
}

static bool finish_text(Sink *sink, Error *error) {
    const Schema *last = sink->schema;
    bool finished = !sink->runs.size || (spool_declare(&sink->spool, last, error) &&
                                         sink_replay(sink, &sink->spool, &sink->runs, sink->tool->threads, error));
    finished = finished && (!last || write_header(sink, last, error));
    if (sink->format == OUTPUT_JSON)
        buffer_append_string(&sink->pending, sink->wrote_rows ? "\n]\n" : "[]\n");
    return finished && sink_flush(sink, error);
}

static bool finish_format(Sink *sink, bool succeeded, Error *error) {
    if (sink->format == OUTPUT_TUPLES) {
        Notice notice = report_notice();
        /* Without a failure to pass on, work that stopped short must leave the stream without an end. */
        bool has_end = succeeded || status_is_failure(notice.status);
        return !has_end || tuple_writer_end(&sink->tuples, notice.status, notice.message, error);
    }
    if (!succeeded)
        return sink_flush(sink, error);
    return sink->format == OUTPUT_PARQUET ? finish_parquet(sink, error) : finish_text(sink, error);
}

/* Returns whether the output is whole. */
static bool finish(Sink *sink, bool succeeded) {
    Error error;
    bool finished = finish_format(sink, succeeded, &error);
    if (!finished && succeeded)
        report_error(&error);
    if (sink->compresses && !codec_writer_close(&sink->codec, &error)) {
        report_error(&error);
        finished = false;
    }
    return finished && succeeded;
}

static void tell_next_tool(const Tool *tool, const SinkOptions *options) {
    Error ignored;
    OutputFile file;
    Notice notice = report_notice();
    if (!tool->output && status_is_failure(notice.status) && !isatty(STDOUT_FILENO) &&
        choose_format(options, NULL, false) == OUTPUT_TUPLES && output_file_open(&file, NULL, &ignored))
        tuple_writer_end(&(TupleWriter){.file = &file, .live = file_is_pipe(STDOUT_FILENO)}, notice.status,
                         notice.message, &ignored);
}

void sink_warn_of_invalid_text(void) {
    static bool warned;
    if (!warned)
        report_message("warning: some text is not UTF-8, and its bytes were written as \\xNN; give splitlines the "
                       "input's --encoding");
    warned = true;
}

bool sink_close(Sink *sink, Tool *tool, const SinkOptions *options, const Error *failure) {
    Error error;
    if (failure)
        report_error(failure);
    if (!sink->opened) {
        tell_next_tool(tool, options);
        return false;
    }
    bool is_whole = finish(sink, !failure);
    if (is_whole && !output_file_commit(&sink->file, &error)) {
        report_error(&error);
        is_whole = false;
    }
    output_file_abandon(&sink->file);
    if (is_whole && sink->invalid_text)
        sink_warn_of_invalid_text();
    tool_guard_output(NULL);
    parquet_writer_close(&sink->parquet);
    spool_close(&sink->spool);
    buffer_free(&sink->tuples.pending);
    buffer_free(&sink->runs);
    buffer_free(&sink->pending);
    buffer_free(&sink->safe);
    table_free(&sink->table);
    text_scratch_free(&sink->text);
    return is_whole;
}
