#include "splitlines/feed.h"

#include "base/scan.h"
#include "line/split.h"
#include "splitlines/format.h"

#include <unistd.h>

void piece_reset(Piece *piece, Reading *reading, uint64_t offset) {
    Buffer text = piece->chunk.text;
    text.size = 0;
    *piece = (Piece){reading, {text, .offset = offset}, .owned = WHOLE_FILE};
}

uint8_t *piece_reserve(Piece *piece, size_t size) {
    return buffer_reserve(&piece->chunk.text, (1 + DECODING_STEPS) * size);
}

static size_t prefer_cut(void *reading, Slice lines) {
    const Input *input = &((Reading *)reading)->input;
    return input->format->prefer_cut(input, lines);
}

static bool starts_record(void *context, Slice line) {
    Reading *reading = context;
    return input_starts_record(&reading->input, &reading->matcher, line);
}

void reading_start(Reading *reading) {
    const Input *input = &reading->input;
    const Settings *settings = input->settings;
    reading->reader = (LineReader){
        .source = input->source,
        .rule = input->rule,
        .chunk_size = settings->chunk_size,
        .longest = MIN(settings->max_line, settings->truncate),
        .prefer_cut = input->format->prefer_cut ? prefer_cut : NULL,
        .starts_record = input->joins_lines ? starts_record : NULL,
        .context = reading,
    };
}

static bool count_lines(Reading *reading, Piece *piece, Error *error) {
    Slice text = buffer_slice(&piece->chunk.text);
    if (!line_mark(&reading->reader.rule, text, (Slice){0}, &reading->marks, error))
        return false;
    piece->line = reading->produced_line;
    reading->produced_line += scan_kernels()->count(reading->marks.ends, text.size) + (piece->chunk.dropped > 0);
    return true;
}

Step reading_next(Reading *reading, const Plan *plan, Piece *piece, Deadline deadline, Error *error) {
    const Input *input = &reading->input;
    LineChunk *chunk = &piece->chunk;
    if (!chunk->text.capacity)
        piece_reserve(piece, reading->reader.chunk_size);
    Step step = line_reader_next(&reading->reader, chunk, deadline, error);
    if (step == STEP_FAILED)
        return step_from(error_place(error, "%s", source_display_name(input->path)));
    *piece = (Piece){reading, *chunk, .owned = line_owned_starts(&input->rule, input->source)};
    if (step != STEP_OK)
        return step;
    /* Only the consumer can tell where a record with quoted newlines ends. */
    chunk->last |= !input->is_quoted && chunk->offset + chunk->text.size + chunk->dropped >= piece->owned.end;
    for (const Source *source = input->source; chunk->last && source; source = source->below)
        reading->ignored_from = MAX(reading->ignored_from, source->ignored_from);
    return step_from(!plan->needs.lines || count_lines(reading, piece, error));
}

void reading_stop(Reading *reading) {
    line_reader_free(&reading->reader);
    buffer_free(&reading->marks.memory);
    matcher_free(reading->matcher);
    reading->matcher = NULL;
    reading->reader.source = NULL;
    input_close(&reading->input);
}

void reading_finish(Reading *reading) {
    if (reading->has_stretch_file)
        close(reading->stretch_file);
    reading->has_stretch_file = false;
    buffer_free(&reading->unfinished.text);
    input_free(&reading->input);
    reading->is_consumed = true;
}

void reading_free(Reading *reading) {
    reading_stop(reading);
    reading_finish(reading);
}
