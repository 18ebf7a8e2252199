#include "line/reader.h"

/* How long whole lines wait for more to fill their chunk, and a record for more of its lines. */
enum { GATHER_MILLISECONDS = 10, JOIN_MILLISECONDS = 1000 };

void line_skip_order_mark(Source *source) {
    if (source_starts_with(source, slice_of(UTF8_ORDER_MARK)))
        source_skip(source, strlen(UTF8_ORDER_MARK));
}

static Step read_more(LineReader *reader, Buffer *text, Deadline deadline, Error *error) {
    size_t room = text->size < reader->chunk_size ? reader->chunk_size - text->size : reader->chunk_size, size = 0;
    uint8_t *to = buffer_reserve(text, room);
    Step step = to ? source_read(reader->source, to, room, &size, deadline, error) : step_from(error_memory(error));
    text->size += size;
    return step;
}

/* Keeps the text from `from` on for the next chunk. */
static bool carry(LineReader *reader, Buffer *text, size_t from, Error *error) {
    reader->carried.size = 0;
    buffer_append_slice(&reader->carried, slice_from(buffer_slice(text), from));
    text->size = from;
    return buffer_check(&reader->carried, error);
}

/* Of an overlong line, keeps enough to show that it is, and what could be the start of a terminator. */
static Step drop_rest_of_line(LineReader *reader, LineChunk *chunk, Error *error) {
    Buffer *text = &chunk->text;
    size_t kept = reader->longest + 1, held = line_least_terminator(&reader->rule);
    for (Step step = STEP_OK; step != STEP_FAILED; step = read_more(reader, text, DEADLINE_NEVER, error)) {
        Slice rest = slice_from(buffer_slice(text), kept);
        size_t end = line_first_end(&reader->rule, rest);
        if (step == STEP_END || line_last_boundary(&reader->rule, rest, 0)) {
            end += line_terminator_size(&reader->rule, rest, end);
            chunk->dropped += end;
            bool carried = carry(reader, text, kept + end, error);
            text->size = kept;
            return step_from(carried);
        }
        chunk->dropped += rest.size - held;
        memmove(text->data + kept, text->data + text->size - held, held);
        text->size = kept + held;
    }
    return STEP_FAILED;
}

/* Where the last record in these lines starts, of those after `from`; else 0. */
static size_t find_last_record(const LineReader *reader, Slice lines, size_t from) {
    size_t terminator = line_least_terminator(&reader->rule);
    for (size_t start = lines.size; start > from;) {
        start = line_last_boundary(&reader->rule, (Slice){lines.data, start - terminator}, 0);
        Slice rest = slice_from(lines, start);
        if (start && reader->starts_record(reader->context, line_take(&reader->rule, &rest)))
            return start;
    }
    return 0;
}

/* Holds the last record back while it may yet grow, unless it has grown too long or the source stays silent. */
static size_t cut_between_records(LineReader *reader, Slice lines, Step step) {
    size_t start = find_last_record(reader, lines, reader->held_size);
    Deadline now = deadline_in(0);
    if (lines.size != reader->held_size)
        reader->release_at = now + JOIN_MILLISECONDS;
    bool is_too_long = lines.size > 2 * reader->longest;
    bool has_waited = step == STEP_IDLE && (reader->is_impatient || now >= reader->release_at);
    bool releases = step == STEP_FAILED || (!start && (is_too_long || has_waited));
    reader->held_size = releases ? 0 : lines.size - start;
    return releases ? lines.size : start;
}

static Step next_chunk(LineReader *reader, LineChunk *chunk, Deadline deadline, Error *error) {
    if (reader->ended)
        return STEP_END;
    Buffer *text = &chunk->text;
    text->size = 0;
    buffer_append_slice(text, buffer_slice(&reader->carried));
    *chunk = (LineChunk){.text = *text, .offset = reader->source->position - reader->carried.size};
    size_t boundary = line_last_boundary(&reader->rule, buffer_slice(text), 0);
    Step step = step_from(buffer_check(text, error));
    size_t wanted = reader->held_size ? MAX(reader->chunk_size, 2 * text->size) : reader->chunk_size;
    for (bool gathering = false; step == STEP_OK && (!boundary || text->size < wanted);) {
        if (boundary && !gathering) {
            deadline = deadline_in(GATHER_MILLISECONDS);
            gathering = true;
        }
        if (!boundary && text->size > reader->longest + 1 + line_least_terminator(&reader->rule))
            return drop_rest_of_line(reader, chunk, error);
        size_t clear = text->size - boundary;
        step = read_more(reader, text, deadline, error);
        boundary += line_last_boundary(&reader->rule, slice_from(buffer_slice(text), boundary), clear);
    }
    /* The source repeats a failure, so the whole lines before it go out first. */
    if (step == STEP_FAILED && (!boundary || text->failed))
        return step;
    chunk->idle = step == STEP_IDLE;
    Slice whole = {buffer_slice(text).data, boundary};
    chunk->last = reader->ended = step == STEP_END;
    if (chunk->last)
        boundary = text->size;
    else if (reader->starts_record && boundary)
        boundary = cut_between_records(reader, whole, step);
    else if (step == STEP_OK && reader->prefer_cut)
        boundary = reader->prefer_cut(reader->context, whole);
    if (!carry(reader, text, boundary, error))
        return STEP_FAILED;
    return chunk->idle && !boundary ? STEP_IDLE : STEP_OK;
}

Step line_reader_next(LineReader *reader, LineChunk *chunk, Deadline deadline, Error *error) {
    Step step;
    do
        step = next_chunk(reader, chunk, deadline, error);
    while (step == STEP_OK && !chunk->text.size && !chunk->last);
    return step;
}

void line_reader_free(LineReader *reader) { buffer_free(&reader->carried); }
