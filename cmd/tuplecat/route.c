#include "tuplecat/route.h"

#include "tuple/tagged.h"
#include "tuplecat/publish.h"

#include <unistd.h>

enum { MOST_HELD = 16 * 1024 * 1024, FRAME_BYTES = 256 * 1024, MOST_TARGETS = 1000000 };
/* So many of a batch's rows make a frame at once. Fewer wait for more, as tagged values. */
enum { FRAME_ROWS = 128 };

typedef struct {
    const char *path;
    const char *hidden; /* set while a file of that name may exist */
    Buffer frames;      /* not yet spooled */
    Buffer loose;       /* the rows after those: each is its size in 32 bits, and its tagged values */
    Buffer runs;        /* SpoolRun */
    uint64_t frame_rows;
    uint32_t batch_rows; /* its share of the batch in hand */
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

static bool add_frame(Router *router, Target *target, const Batch *batch, Error *error) {
    target->frame_rows += batch->selection.count;
    return frame_append_batch(&target->frames, batch, &router->scratch, error);
}

static bool frame_some(Router *router, Target *target, uint32_t *at, Error *error) {
    const Schema *schema = router->output;
    const uint8_t *bytes = target->loose.data;
    const size_t end = MIN(target->loose.size, (size_t)*at + FRAME_BYTES);
    const uint32_t most = (uint32_t)MIN(batch_row_limit(schema->count), end - *at);
    Span *rests = ARENA_ARRAY(&router->scratch, Span, most);
    Batch batch = {schema, ARENA_ARRAY(&router->scratch, Vector, schema->count), .rows = 0};
    bool made = rests && batch.columns;
    for (; made && batch.rows < most && *at < end; *at += 4 + load32(bytes + *at))
        rests[batch.rows++] = (Span){*at + 4, load32(bytes + *at)};
    for (uint32_t i = 0; made && i < schema->count; i++)
        made = tagged_take_column(bytes, rests, batch.rows, true, &batch.columns[i], &router->scratch);
    batch.selection = selection_all(batch.rows);
    return made ? add_frame(router, target, &batch, error) : error_memory(error);
}

static bool frame_loose(Router *router, Target *target, Error *error) {
    ArenaMark mark = arena_mark(&router->scratch);
    for (uint32_t at = 0; at < target->loose.size; arena_rewind(&router->scratch, mark))
        if (!frame_some(router, target, &at, error))
            return false;
    buffer_free(&target->loose);
    return true;
}

static bool spool_held(Router *router, Error *error) {
    if (!router->held)
        return true;
    router->held = 0;
    BUFFER_EACH (Target, target, &router->targets) {
        if (!frame_loose(router, target, error) ||
            (target->frame_rows && !spool_add(&router->spool, &target->runs, router->spool.placement,
                                              buffer_slice(&target->frames), target->frame_rows, error)))
            return false;
        buffer_free(&target->frames);
        target->frame_rows = 0;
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

static bool find_target(Router *router, const Batch *batch, uint32_t row, uint32_t *number, Error *error) {
    Slice path;
    if (!pattern_expand(&router->pattern, batch, row, router->options->zone, &path, error))
        return false;
    *number = names_find(&router->by_path, path);
    return *number != NAME_MISSING || add_target(router, path, number, error);
}

static bool hold_row(Router *router, Target *target, const Batch *batch, uint32_t row, Error *error) {
    Buffer *loose = &target->loose;
    const size_t start = loose->size;
    buffer_extend(loose, 4);
    for (uint32_t i = 0; i < batch->schema->count; i++)
        tagged_append(loose, &batch->columns[i], row);
    if (!buffer_check(loose, error))
        return false;
    store32(loose->data + start, (uint32_t)(loose->size - start - 4));
    router->held += loose->size - start;
    target->batch_rows--;
    return true;
}

/* Takes all the target's rows, of which `first` is the first. */
static bool hold_share(Router *router, Batch share, const uint32_t *numbers, uint32_t first, Error *error) {
    Target *target = BUFFER_ITEMS(&router->targets, Target) + numbers[first];
    uint32_t *rows = ARENA_ARRAY(&router->scratch, uint32_t, target->batch_rows);
    if (!rows)
        return error_memory(error);
    for (uint32_t row = first, count = 0; count < target->batch_rows; row++) {
        rows[count] = row;
        count += numbers[row] == numbers[first];
    }
    share.selection = (Selection){rows, target->batch_rows};
    target->batch_rows = 0;
    if (!frame_loose(router, target, error))
        return false;
    const size_t before = target->frames.size;
    bool added = add_frame(router, target, &share, error);
    router->held += target->frames.size - before;
    return added;
}

static bool hold_rows(Router *router, const Batch *input, uint32_t count, Error *error) {
    arena_reset(&router->scratch);
    uint32_t *numbers = ARENA_ARRAY(&router->scratch, uint32_t, count);
    Batch batch = {router->output, ARENA_ARRAY(&router->scratch, Vector, router->output->count), .rows = input->rows};
    if (!numbers || !batch.columns)
        return error_memory(error);
    for (uint32_t i = 0; i < router->output->count; i++)
        batch.columns[i] = input->columns[router->kept[i]];
    for (uint32_t row = 0; row < count; row++) {
        if (!find_target(router, input, row, &numbers[row], error))
            return false;
        BUFFER_ITEMS(&router->targets, Target)[numbers[row]].batch_rows++;
    }
    bool held = true;
    for (uint32_t row = 0; held && row < count; row++) {
        Target *target = BUFFER_ITEMS(&router->targets, Target) + numbers[row];
        if (target->batch_rows >= FRAME_ROWS)
            held = hold_share(router, batch, numbers, row, error);
        else if (target->batch_rows)
            held = hold_row(router, target, &batch, row, error);
        held = held && (router->held <= MOST_HELD || spool_held(router, error));
    }
    return held;
}

static Step take(void *context, Job *job, Batch *batch, const Origin *origin, Error *error) {
    (void)origin;
    Router *router = context;
    if (!pool_wait_turn(&job->pool, error) || !declare(router, batch->schema, error))
        return STEP_FAILED;
    const uint32_t count = (uint32_t)MIN(batch->rows, router->options->limit - router->rows);
    router->rows += count;
    if (!hold_rows(router, batch, count, error))
        return STEP_FAILED;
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
        buffer_free(&target->loose);
        buffer_free(&target->frames);
        buffer_free(&target->runs);
    }
    buffer_free(&router->targets);
    pattern_free(&router->pattern);
    names_free(&router->by_path);
    parquet_writer_close(&router->parquet);
    spool_close(&router->spool);
    arena_free(&router->arena);
    arena_free(&router->scratch);
}
