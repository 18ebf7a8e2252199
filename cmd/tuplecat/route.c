#include "tuplecat/route.h"

#include "tuplecat/publish.h"

#include <unistd.h>

enum { MOST_HELD = 16 * 1024 * 1024, FRAME_BYTES = 256 * 1024, MOST_TARGETS = 1000000 };

typedef struct {
    const char *path;
    const char *hidden; /* set while a file of that name may exist */
    Buffer held;        /* tagged values, row after row */
    Buffer runs;        /* SpoolRun */
} Target;

bool router_open(Router *router, Error *error) {
    const SinkOptions *options = router->options;
    router->format = output_format_choose(options->format, router->pattern_text);
    return pattern_parse(&router->pattern, router->pattern_text, error) &&
           output_format_check_path(router->format, router->pattern_text, error) &&
           (router->format != OUTPUT_PARQUET ||
            parquet_writer_open(&router->parquet, &router->spool,
                                &(ParquetOptions){options->pinned, options->bloom, router->tool->threads}, error));
}

static bool spool_some(Router *router, Target *target, Cursor *held, Error *error) {
    const Schema *schema = router->output;
    Arena *arena = &router->scratch;
    arena_reset(arena);
    uint32_t most = (uint32_t)MIN(batch_row_limit(schema->count), cursor_left(held)), rows = 0;
    Value *values = ARENA_ARRAY(arena, Value, (size_t)most * schema->count);
    if (!values)
        return error_memory(error);
    for (const uint8_t *start = held->at; rows < most && cursor_left(held) && held->at - start < FRAME_BYTES; rows++)
        for (size_t i = 0; i < schema->count; i++)
            values[i * most + rows] = value_decode(held);
    Batch batch;
    if (!batch_from_values(&batch, schema, values, most, rows, arena))
        return error_memory(error);
    router->frames.size = 0;
    return frame_append_batch(&router->frames, &batch, arena, error) &&
           spool_add(&router->spool, &target->runs, router->spool.placement, buffer_slice(&router->frames), rows,
                     error);
}

static bool spool_held(Router *router, Error *error) {
    if (!router->held)
        return true;
    router->held = 0;
    BUFFER_EACH (Target, target, &router->targets) {
        for (Cursor held = cursor_over(buffer_slice(&target->held)); cursor_left(&held);)
            if (!spool_some(router, target, &held, error))
                return false;
        buffer_free(&target->held);
    }
    return true;
}

/* Parquet's readers take a partition's column from the folder, and some refuse a file that has it too. */
static bool declare(void *context, const Schema *input, Error *error) {
    Router *router = context;
    if (input == router->input)
        return true;
    if (!spool_held(router, error) || !pattern_bind(&router->pattern, input, error))
        return false;
    Schema *output = ARENA_ARRAY(&router->arena, Schema, 1);
    Field *fields = ARENA_ARRAY(&router->arena, Field, input->count);
    router->kept = ARENA_ARRAY(&router->arena, uint32_t, input->count);
    if (!output || !fields || !router->kept)
        return error_memory(error);
    *output = (Schema){fields, 0, NO_COLUMN, input->open, false, input->note, input->version};
    for (uint32_t i = 0; i < input->count; i++) {
        bool in_folder = router->format == OUTPUT_PARQUET && pattern_has_partition(&router->pattern, i);
        bool is_only_one_left = !output->count && i + 1 == input->count;
        if (in_folder && !is_only_one_left)
            continue;
        if (i == input->time_column)
            output->time_column = output->count;
        router->kept[output->count] = i;
        fields[output->count++] = input->fields[i];
    }
    router->input = input;
    router->output = output;
    return spool_declare(&router->spool, output, error);
}

static bool add_target(Router *router, Slice path, uint32_t *number, Error *error) {
    struct stat status;
    Target target = {.path = arena_copy(&router->arena, path.data, path.size)};
    *number = (uint32_t)BUFFER_COUNT(&router->targets, Target);
    buffer_append(&router->targets, &target, sizeof target);
    if (!target.path || router->targets.failed || !names_set(&router->by_path, slice_of(target.path), *number))
        return error_memory(error);
    if (*number == MOST_TARGETS)
        return error_set(error, "--route names more than %d files", MOST_TARGETS);
    if (!router->force && lstat(target.path, &status) == 0)
        return error_set(error, "%s exists; use --force to replace it, or {unique} in the name", target.path);
    return true;
}

static Target *find_target(Router *router, const Batch *batch, uint32_t row, Error *error) {
    Slice path;
    if (!pattern_expand(&router->pattern, batch, row, router->options->zone, &path, error))
        return NULL;
    uint32_t number = names_find(&router->by_path, path);
    if (number == NAME_MISSING && !add_target(router, path, &number, error))
        return NULL;
    return BUFFER_ITEMS(&router->targets, Target) + number;
}

static Step take(void *context, Job *job, Batch *batch, const Origin *origin, Error *error) {
    (void)origin;
    Router *router = context;
    if (!pool_wait_turn(&job->pool, error) || !declare(router, batch->schema, error))
        return STEP_FAILED;
    for (uint32_t row = 0; row < batch->rows && router->rows < router->options->limit; row++, router->rows++) {
        Target *target = find_target(router, batch, row, error);
        if (!target)
            return STEP_FAILED;
        size_t before = target->held.size;
        for (uint32_t i = 0; i < router->output->count; i++) {
            Value value = vector_get(&batch->columns[router->kept[i]], row);
            value_encode(&target->held, &value);
        }
        router->held += target->held.size - before;
        if (!buffer_check(&target->held, error) || (router->held > MOST_HELD && !spool_held(router, error)))
            return STEP_FAILED;
    }
    return router->rows < router->options->limit ? STEP_OK : STEP_END;
}

static Step ignore_heartbeat(void *context, Job *job, int64_t microseconds, Error *error) {
    (void)context, (void)job, (void)microseconds, (void)error;
    return STEP_OK;
}

Consumer router_consumer(Router *router) { return (Consumer){router, NULL, take, declare, ignore_heartbeat}; }

static bool write_parquet(ParquetWriter *writer, const Target *target, Error *error) {
    OutputFile file;
    if (!output_file_open(&file, target->hidden, error))
        return false;
    if (parquet_writer_write(writer, &target->runs, &file, error))
        return output_file_commit(&file, error);
    output_file_abandon(&file);
    return false;
}

static bool write_other(Router *router, const Target *target, Error *error) {
    static Sink sink;
    Tool tool = {.output = target->hidden, .threads = target->runs.size > sizeof(SpoolRun) ? router->tool->threads : 1};
    bool written = sink_open(&sink, &tool, router->options, error) &&
                   sink_declare(&sink, router->spool.all.schema, error) &&
                   sink_replay(&sink, &router->spool, &target->runs, tool.threads, error);
    sink_close(&sink, &tool, router->options, written ? NULL : error);
    return !status_is_failure(report_notice().status) || error_canceled(error);
}

/* All the files share one schema, whose types come from all the rows. */
static bool settle_parquet(Router *router, Error *error) {
    Buffer runs = {0};
    BUFFER_EACH (Target, target, &router->targets)
        buffer_append_slice(&runs, buffer_slice(&target->runs));
    bool settled = buffer_check(&runs, error) && parquet_writer_settle(&router->parquet, &runs, error);
    buffer_free(&runs);
    return settled;
}

static bool write_hidden(Router *router, Target *target, Error *error) {
    if (!publish_prepare(target->path, &target->hidden, &router->arena, error))
        return false;
    return router->format == OUTPUT_PARQUET ? write_parquet(&router->parquet, target, error)
                                            : write_other(router, target, error);
}

static bool write_and_reveal(Router *router, Error *error) {
    /* A signal waits for the file in hand, so that the hidden ones can be removed. */
    bool was_asked = tool_is_asked_to_end();
    tool_end_gently(0);
    BUFFER_EACH (Target, target, &router->targets) {
        if (!was_asked && tool_is_asked_to_end()) {
            router_close(router);
            tool_give_in();
        }
        if (!write_hidden(router, target, error))
            return false;
    }
    BUFFER_EACH (Target, target, &router->targets) {
        if (!publish_reveal(target->hidden, target->path, router->force, error))
            return false;
        target->hidden = NULL;
    }
    return true;
}

bool router_finish(Router *router, Error *error) {
    if (!spool_held(router, error))
        return false;
    if (router->rows && !pattern_check_columns(&router->pattern, router->input, error))
        return false;
    if (router->format == OUTPUT_PARQUET && !settle_parquet(router, error))
        return false;
    if (!write_and_reveal(router, error))
        return false;
    if (router->parquet.invalid_text)
        sink_warn_of_invalid_text();
    router->tool->stats.rows_written = router->rows;
    return true;
}

void router_close(Router *router) {
    BUFFER_EACH (Target, target, &router->targets) {
        if (target->hidden)
            unlink(target->hidden);
        buffer_free(&target->held);
        buffer_free(&target->runs);
    }
    buffer_free(&router->targets);
    buffer_free(&router->frames);
    pattern_free(&router->pattern);
    names_free(&router->by_path);
    parquet_writer_close(&router->parquet);
    spool_close(&router->spool);
    arena_free(&router->arena);
    arena_free(&router->scratch);
}
