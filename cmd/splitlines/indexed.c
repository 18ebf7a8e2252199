#include "splitlines/indexed.h"

#include "splitlines/slice.h"

static const IndexRestart *restart_at(const Index *index, size_t number) {
    return BUFFER_ITEMS(&index->restarts, IndexRestart) + number;
}

/* How many restarts are at or before this offset in the text. */
static size_t count_restarts(const Index *index, uint64_t offset) {
    size_t low = 0;
    for (size_t high = BUFFER_COUNT(&index->restarts, IndexRestart); low < high;) {
        size_t middle = (low + high) / 2;
        if (restart_at(index, middle)->restart.plain <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_windows(const Index *index) { return index->restarts.size && restart_at(index, 0)->window_size; }

/* A record without a time is bad wherever it is, and has to be reported or kept. */
static bool is_wanted(const IndexBlock *block, const Settings *settings) {
    return !settings->slices || slice_may_hold(settings, block->earliest, block->latest) ||
           (block->has_timeless && (settings->bad != BAD_SKIP || settings->rejects));
}

/* Damage is found before any row is written, while the file can still be read without its index. */
static bool has_sound_windows(const Index *index, const Settings *settings) {
    Buffer window = {0};
    bool sound = true;
    size_t checked = 0;
    BUFFER_EACH (const IndexBlock, block, &index->blocks) {
        if (!sound || !is_wanted(block, settings))
            continue;
        size_t count = count_restarts(index, block->offset);
        window.size = 0;
        sound = count == checked || index_read_window(index, restart_at(index, count - 1), &window);
        checked = count;
    }
    buffer_free(&window);
    return sound;
}

bool indexed_open(Indexed *indexed, const Input *input, const PlanView *plan) {
    const Settings *settings = input->settings;
    Index *index = &indexed->index;
    if (settings->slices && plan->time_column == NO_COLUMN)
        return false;
    bool may_gain = settings->slices || (input->codec == &codec_gzip && settings->tool.threads > 1);
    if (!may_gain || !index_open(index, input, plan))
        return false;
    if (has_windows(index) ? has_sound_windows(index, settings) : settings->slices)
        return true;
    index_close(index);
    return false;
}

static bool inflate_piece(Piece *piece, Error *error) {
    const Index *index = piece->index;
    const Input *input = &piece->reading->input;
    const IndexRestart *first = restart_at(index, count_restarts(index, piece->chunk.offset) - 1);
    Buffer *text = &piece->chunk.text, stored = {0};
    size_t after = count_restarts(index, piece->chunk.offset + piece->size - 1);
    size_t unwanted = piece->chunk.offset - first->restart.plain, start = first->restart.bit / 8;
    /* A decoder looks a few bytes ahead. */
    size_t end = after < BUFFER_COUNT(&index->restarts, IndexRestart)
                     ? MIN(restart_at(index, after)->restart.bit / 8 + PADDING, input->size)
                     : input->size;
    text->size = 0;
    bool loaded =
        (buffer_extend(&stored, end - start) && buffer_extend(text, unwanted + piece->size)) || error_memory(error);
    loaded = loaded && (index_read_window(index, first, &stored) || error_set(error, "its index is damaged")) &&
             file_read_at(index->log, stored.data, end - start, start, error) &&
             restart_inflate(first->restart, slice_from(buffer_slice(&stored), end - start),
                             (Slice){stored.data, end - start}, text->data, text->size, error);
    if (loaded)
        buffer_drop(text, unwanted);
    buffer_free(&stored);
    return loaded || error_place(error, "%s", input->path);
}

static bool seek(Indexed *indexed, Input *input, uint64_t offset, Error *error) {
    size_t count = count_restarts(&indexed->index, offset);
    Restart restart = count ? restart_at(&indexed->index, count - 1)->restart : (Restart){0};
    if (index_is_partial(input))
        return source_jump(input->source, offset, error);
    if (restart.plain > indexed->base + input->source->position) {
        input_close(input);
        indexed->base = restart.plain;
        input->source = codec_reader_open_range(input->path, &input->settings->tool.decompression,
                                                (ByteRange){restart.bit / 8, UINT64_MAX}, false, error);
    }
    return input->source && source_pass(input->source, offset - indexed->base, error);
}

static bool read_piece(Indexed *indexed, Input *input, Piece *piece, Error *error) {
    Buffer *text = &piece->chunk.text;
    Step step = step_from((buffer_reserve(text, piece->size) || error_memory(error)) &&
                          seek(indexed, input, piece->chunk.offset, error));
    for (size_t size; step == STEP_OK && text->size < piece->size; text->size += size)
        step =
            source_read(input->source, text->data + text->size, piece->size - text->size, &size, DEADLINE_NEVER, error);
    return step == STEP_OK || (step == STEP_END && error_set(error, "it was truncated while it was being read"));
}

/* The blocks that start before this go into one piece with `first`. */
static uint64_t piece_limit(const Index *index, const IndexBlock *first, const Settings *settings) {
    if (!has_windows(index))
        return first->offset + settings->chunk_size;
    /* gzip is inflated on all threads, from one restart to the next on each. */
    size_t next = count_restarts(index, first->offset);
    return next < BUFFER_COUNT(&index->restarts, IndexRestart) ? restart_at(index, next)->restart.plain : UINT64_MAX;
}

Step indexed_next(Indexed *indexed, Reading *reading, Piece *piece, Stats *stats, Error *error) {
    const Index *index = &indexed->index;
    Input *input = &reading->input;
    const IndexBlock *blocks = BUFFER_ITEMS(&index->blocks, IndexBlock), *block = blocks + indexed->next_block,
                     *end = blocks + BUFFER_COUNT(&index->blocks, IndexBlock);
    for (; block < end && !is_wanted(block, input->settings); block++) {
        stats->blocks_skipped++;
        stats->bytes_skipped += block->size;
    }
    if (block == end) {
        reading->produced_line = index->next_line;
        if (index_is_partial(input) && !seek(indexed, input, index_text_end(index), error))
            return step_from(error_place(error, "%s", input->path));
        return STEP_END;
    }
    piece_reset(piece, reading, block->offset);
    piece->line = block->line;
    uint64_t limit = piece_limit(index, block, input->settings);
    for (; block < end && block->offset < limit && is_wanted(block, input->settings); block++)
        piece->size += block->size;
    indexed->next_block = (size_t)(block - blocks);
    piece->chunk.ends_record = true;
    if (!has_windows(index))
        return step_from(read_piece(indexed, input, piece, error) || error_place(error, "%s", input->path));
    piece->load = inflate_piece;
    piece->index = index;
    return STEP_OK;
}
