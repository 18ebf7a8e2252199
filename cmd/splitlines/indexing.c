#include "splitlines/indexing.h"

#include "common/progress.h"
#include "splitlines/index_cache.h"
#include "splitlines/index_writer.h"
#include "splitlines/operands.h"
#include "splitlines/run.h"

/* Blocks grow with the file, to keep the index quick to load. */
enum { SMALLEST_BLOCK = 64 * 1024, USUAL_BLOCKS = 8192 };

typedef struct {
    Operands operands;
    IndexWriter writer;
    bool has_ended;
} Indexing;

/* The last records of a plain file may be unfinished, and what came after its fingerprint is not vouched for. */
static bool note_block(Feed *feed, const Input *input, const LineChunk *chunk, size_t size, TimeSpan times,
                       Error *error) {
    Indexing *indexing = (Indexing *)feed;
    Index *index = &indexing->writer.index;
    if (chunk->dropped || size > INDEX_MAX_BLOCK)
        return error_set(error, "%s: a record is longer than --max-line or --truncate, so it cannot be indexed",
                         input->path);
    if (indexing->has_ended)
        return true;
    index->next_line = input->next_line;
    indexing->has_ended =
        index_is_partial(input) && (chunk->last || chunk->offset + size > indexing->writer.fingerprint.size);
    IndexBlock block = {chunk->offset, input->next_line, times.earliest,
                        times.latest,  (uint32_t)size,   times.has_timeless};
    if (size && !indexing->has_ended)
        buffer_append(&index->blocks, &block, sizeof block);
    return true;
}

/* Keeps the blocks of a plain file that has only grown, and goes on after them. */
static bool resume(Indexing *indexing, Input *input, const Index *old, Error *error) {
    buffer_append_slice(&indexing->writer.index.blocks, buffer_slice(&old->blocks));
    input->next_line = old->next_line;
    return source_jump(input->source, index_text_end(old), error);
}

/* `old` may be NULL. */
static bool write_index(Indexing *indexing, Input *input, const Index *old, Error *error) {
    Feed *feed = &indexing->operands.feed;
    bool started = index_writer_open(&indexing->writer, input, &feed->plan->view, error) &&
                   (!old || !index_is_partial(input) || resume(indexing, input, old, error));
    bool was_read = started ? run_feed(feed, NULL, error) : error_place(error, "%s", input->path);
    /* Bytes after the compressed data are to be reported by every reading. */
    bool is_whole = was_read && !indexing->operands.all->reading.ignored_from;
    return index_writer_close(&indexing->writer, is_whole, error) ? was_read : error_place(error, "%s", input->path);
}

static bool build(Indexing *indexing, Input *input, Error *error) {
    Index old = {0};
    bool has_old = index_open(&old, input, &indexing->operands.feed.plan->view);
    bool built = (has_old && old.is_current) || write_index(indexing, input, has_old ? &old : NULL, error);
    index_close(&old);
    return built;
}

static bool index_file(Settings *settings, const char **path, Error *error) {
    Indexing indexing = {0};
    if (!file_is_regular(*path) && (strcmp(*path, "-") == 0 || stat(*path, &(struct stat){0}) == 0))
        return error_usage(error, "%s: --index needs a regular file", source_display_name(*path));
    Plan plan = PLAN_FOR(settings);
    Feed *feed = &indexing.operands.feed;
    operands_open(&indexing.operands, settings, &plan, (Texts){path, 1});
    feed->note = note_block;
    bool indexed = feed->survey(feed, error);
    Input *input = indexed ? &indexing.operands.all->reading.input : NULL;
    uint64_t usual_size = settings->chunk_size;
    if (input && !input->is_empty) {
        settings->chunk_size = MIN(usual_size, MAX(input->size / USUAL_BLOCKS, (uint64_t)SMALLEST_BLOCK));
        indexed = build(&indexing, input, error);
    }
    settings->chunk_size = usual_size;
    operands_close(&indexing.operands);
    plan_free(&plan);
    return indexed;
}

bool indexing_run(Settings *settings, Error *error) {
    Texts paths = settings->tool.operands;
    progress_start(&settings->tool, NULL, NULL, 0);
    bool indexed = true;
    for (size_t i = 0; indexed && i < paths.count; i++)
        indexed = index_file(settings, &paths.items[i], error);
    index_sweep();
    return indexed;
}
