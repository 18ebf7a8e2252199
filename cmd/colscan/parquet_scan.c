/*
 * A job is a stretch of one row group's rows. A thread keeps its readers from job to job, so it decodes each
 * dictionary once, and a column is read only when the query asks for it, for the rows still selected by then.
 */
#include "colscan/parquet_scan.h"

#include "colscan/leaf_choice.h"
#include "colscan/row_choice.h"

#include <stdlib.h>

enum { BATCH_BYTES = 2 * 1024 * 1024, JOB_OUTPUT = 3 * 1024 * 1024, LEAST_SHARE = 32 * 1024, MOST_JOB_ROWS = 1 << 30 };

/* Open from when its first job is made until its last is consumed. */
typedef struct OpenFile {
    ParquetInput input;
    const BoundQuery *bound;
    LeafChoice leaves;
    struct OpenFile *next;
} OpenFile;

typedef struct {
    Job job;
    OpenFile *file;
    uint32_t group;
    RowRange rows; /* empty in the job that ends the file */
    bool satisfied;
} ScanJob;

typedef struct {
    ParquetReader reader;
    Buffer ranges;
    Evaluator evaluator; /* for skipping */
    Arena columns;       /* of the batch in hand */
    const ParquetInput *input;
    int64_t first_row;
} Scanner;

typedef struct {
    Operands *operands;
    Engine *engine;
    const Consumer *consumer;
    Stats *stats;
    Scanner *scanners;
    uint64_t first_job;
    _Atomic int64_t job_rows; /* as many as gave a fitting amount of output lately */

    size_t next, end;
    OpenFile *current, *opened; /* `opened` lists them all, for freeing */
    uint32_t group;
    int64_t row;
    Evaluator evaluator;
    Arena arena;
} Scan;

static Evaluator *set_up(Evaluator *evaluator, const Scan *scan, const OpenFile *file, Arena *arena, Error *ignored) {
    evaluator->program = &scan->engine->query->program;
    evaluator->binding = &file->bound->binding;
    evaluator->fields = file->leaves.fields;
    evaluator->arena = arena;
    evaluator->error = ignored;
    return evaluator;
}

static bool open_file(Scan *scan, Error *error) {
    OpenFile *file = calloc(1, sizeof *file);
    if (!file)
        return error_memory(error);
    file->next = scan->opened;
    scan->current = scan->opened = file;
    scan->group = scan->row = 0;
    if (!operands_open_parquet(scan->operands, scan->next++, &file->input, error))
        return false;
    file->bound = engine_bind(scan->engine, file->input.schema, error);
    return file->bound && (leaves_choose(&file->input, scan->engine->query, &file->bound->binding, &file->leaves) ||
                           error_memory(error));
}

static void count_skipped(const Scan *scan, const RowGroup *group) {
    scan->stats->blocks_skipped++;
    scan->stats->bytes_skipped += (uint64_t)group->size;
}

/* A split owns the row groups whose midpoint it has. */
static bool is_wanted(Scan *scan) {
    const ParquetInput *input = &scan->current->input;
    const RowGroup *group = &input->file.groups[scan->group];
    ByteRange range = input->operand->range;
    if (!group->rows || (uint64_t)group->midpoint < range.start || (uint64_t)group->midpoint >= range.end)
        return false;
    Error ignored;
    bool may_match = row_group_may_match(input, scan->group, scan->engine->query->where,
                                         set_up(&scan->evaluator, scan, scan->current, &scan->arena, &ignored));
    if (!may_match) {
        count_skipped(scan, group);
        scan->stats->bytes_covered += (uint64_t)group->size;
    }
    return may_match;
}

/* Threads share a row group only when there are not enough left to go round, as each must read its dictionaries. */
static int64_t choose_share(const Scan *scan) {
    const ParquetFile *file = &scan->current->input.file;
    size_t left = file->group_count - scan->group + (scan->end - scan->next), threads = scan->engine->threads;
    int64_t parts = left >= threads ? 1 : (int64_t)threads;
    return MAX(file->groups[scan->group].rows / parts + 1, LEAST_SHARE);
}

static Step produce(void *context, void *slot, Error *error) {
    Scan *scan = context;
    ScanJob *job = slot;
    if (!scan->current && scan->next == scan->end)
        return STEP_END;
    if (!scan->current && !open_file(scan, error))
        return STEP_FAILED;
    const ParquetFile *file = &scan->current->input.file;
    while (scan->group < file->group_count && !scan->row && !is_wanted(scan))
        scan->group++;
    scan->operands->streams->chunks++;
    job->file = scan->current;
    job->group = scan->group;
    job->rows = (RowRange){0};
    if (scan->group == file->group_count) {
        scan->current = NULL;
        return STEP_OK;
    }
    int64_t rows = file->groups[scan->group].rows, share = choose_share(scan), most = scan->job_rows;
    job->rows = (RowRange){scan->row, scan->row + MIN(MIN(share, most), rows - scan->row)};
    scan->row = job->rows.end;
    if (scan->row == rows) {
        scan->row = 0;
        scan->group++;
    }
    return STEP_OK;
}

static bool load_column(Batch *batch, uint32_t column, Error *error) {
    Scanner *scanner = batch->loader;
    const ParquetInput *input = scanner->input;
    Value constant;
    if (parquet_input_constant(input, column, &constant))
        return vector_constant(&batch->columns[column], &constant, &scanner->columns) || error_memory(error);
    return parquet_read_node(&scanner->reader, parquet_input_node(input, column), scanner->first_row, batch->selection,
                             &batch->columns[column], &scanner->columns, error) ||
           error_place(error, "%s", source_display_name(input->operand->path));
}

/* Fewer rows where they are large, and many where nothing but their number is wanted. */
static uint32_t batch_rows(const OpenFile *file, uint32_t index) {
    const RowGroup *group = &file->input.file.groups[index];
    double bytes = 0;
    uint32_t columns = 0;
    for (uint32_t leaf = 0; leaf < file->input.file.leaf_count; leaf++) {
        bytes += file->leaves.wanted[leaf] ? (double)MAX(group->chunks[leaf].plain_size, 0) : 0;
        columns += file->leaves.wanted[leaf];
    }
    double fitting = BATCH_BYTES / (bytes / (double)group->rows + 1) + 1;
    return (uint32_t)MIN(fitting, columns ? batch_row_limit(columns) : BATCH_MAX_ROWS / 4);
}

static bool scan_rows(Scan *scan, ScanJob *job, Scanner *scanner, RowRange rows, Error *error) {
    const ParquetInput *input = scanner->input = &job->file->input;
    const uint32_t most = batch_rows(job->file, job->group),
                   width = input->schema->count + job->file->leaves.fields.count;
    for (int64_t row = rows.start; row < rows.end && !job->satisfied; row += most) {
        arena_reset(&job->job.arena);
        arena_reset(&scanner->columns);
        uint32_t count = (uint32_t)MIN(most, rows.end - row);
        Batch batch = {input->schema, ARENA_ARRAY(&scanner->columns, Vector, width),
                       count,         selection_all(count),
                       load_column,   scanner};
        if (!batch.columns)
            return error_memory(error);
        for (uint32_t i = 0; i < width; i++)
            batch.columns[i].layout = LAYOUT_OMITTED;
        scanner->first_row = row;
        scan->stats->rows_read += count;
        Origin origin = {input->operand->path,
                         .order = ((scan->first_job + job->job.pool.sequence) << ORIGIN_JOB_SHIFT) +
                                  (uint64_t)(row - job->rows.start)};
        Step step = scan->consumer->take(scan->consumer->context, &job->job, &batch, &origin, error);
        if (step == STEP_FAILED)
            return false;
        job->satisfied = step == STEP_END;
    }
    return true;
}

static bool enter_group(Scan *scan, ScanJob *job, Scanner *scanner, Error *error) {
    const ParquetInput *input = &job->file->input;
    Error ignored;
    if (parquet_reader_is_at(&scanner->reader, &input->file, job->group))
        return true;
    scanner->reader.wanted_leaves = job->file->leaves.wanted;
    bool entered = parquet_reader_move(&scanner->reader, &input->file, job->group, error) &&
                   row_group_choose(input, &scanner->reader, scan->engine->query->where,
                                    set_up(&scanner->evaluator, scan, job->file, &job->job.arena, &ignored),
                                    &scanner->ranges, error);
    return entered || error_place(error, "%s", source_display_name(input->operand->path));
}

static bool work(void *context, void *slot, Error *error) {
    Scan *scan = context;
    ScanJob *job = slot;
    Scanner *scanner = &scan->scanners[job->job.pool.worker];
    job->satisfied = false;
    job->job.produced = 0;
    if (job->rows.start == job->rows.end)
        return true;
    bool done = enter_group(scan, job, scanner, error);
    engine_use_fields(scan->engine, job->job.pool.worker, job->file->leaves.fields);
    BUFFER_EACH (RowRange, chosen, &scanner->ranges) {
        RowRange range = {MAX(chosen->start, job->rows.start), MIN(chosen->end, job->rows.end)};
        done = done && (range.start >= range.end || scan_rows(scan, job, scanner, range, error));
    }
    engine_use_fields(scan->engine, job->job.pool.worker, (FieldColumns){0});
    const RowGroup *group = &job->file->input.file.groups[job->group];
    if (done && !job->rows.start && scanner->ranges.size)
        scan->stats->blocks_read++;
    else if (done && !job->rows.start)
        count_skipped(scan, group);
    scan->stats->bytes_covered += (uint64_t)((Int128)group->size * (job->rows.end - job->rows.start) / group->rows);
    /* After a failure, nothing that the reader holds is trusted. */
    if (!done)
        scanner->reader.file_identity = 0;
    double fitting = (double)(job->rows.end - job->rows.start) * JOB_OUTPUT / ((double)job->job.produced + 1);
    if (engine_streams_rows(scan->engine))
        scan->job_rows = (int64_t)MAX(MIN(MIN(fitting, 8.0 * (double)scan->job_rows), MOST_JOB_ROWS), 1);
    return done;
}

static Step consume(void *context, void *slot, Error *error) {
    Scan *scan = context;
    ScanJob *job = slot;
    Streams *streams = scan->operands->streams;
    if (!scan->consumer->declare(scan->consumer->context, job->file->input.schema, error))
        return STEP_FAILED;
    Step step = sink_commit(streams->sink, &job->job, error);
    if (job->rows.start == job->rows.end)
        parquet_input_close(&job->file->input);
    streams->satisfied = step == STEP_END || job->satisfied;
    /* Nothing else would notice a reader that has gone while no row passes the filter. */
    if (step == STEP_OK && interrupt_is_raised(&streams->tool->interrupt))
        return step_from(error_canceled(error));
    return step == STEP_OK && job->satisfied ? STEP_END : step;
}

static void release(void *job) { job_release(job); }

bool parquet_scan(Operands *operands, size_t first, size_t count, Engine *engine, const Consumer *consumer,
                  Error *error) {
    static const PoolSteps steps = {sizeof(ScanJob), produce, work, consume, release, .interrupt = NULL};
    Scan scan = {
        .operands = operands,
        .engine = engine,
        .consumer = consumer,
        .stats = &operands->settings->tool.stats,
        .scanners = calloc(engine->threads, sizeof(Scanner)),
        .first_job = operands->streams->chunks,
        .job_rows = engine_streams_rows(engine) ? 4096 : MOST_JOB_ROWS,
        .next = first,
        .end = first + count,
    };
    bool done = scan.scanners ? pool_run(&steps, &scan, engine->threads, error) : error_memory(error);
    for (Scanner *scanner = scan.scanners; scanner && scanner < scan.scanners + engine->threads; scanner++) {
        scan.stats->bytes_read += scanner->reader.pages.bytes_read;
        parquet_reader_free(&scanner->reader);
        buffer_free(&scanner->ranges);
        evaluator_free(&scanner->evaluator);
        arena_free(&scanner->columns);
    }
    for (OpenFile *file = scan.opened, *next; file; file = next) {
        next = file->next;
        parquet_input_close(&file->input);
        free(file);
    }
    free(scan.scanners);
    evaluator_free(&scan.evaluator);
    arena_free(&scan.arena);
    return done;
}
