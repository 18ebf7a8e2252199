#include "line/reader.h"

/* How long whole lines wait for more to join them. */
enum { GATHER_MILLISECONDS = 10 };

void line_skip_order_mark(Source *source) {
    if (source_starts_with(source, slice_of("\xef\xbb\xbf")))
        source_skip(source, 3);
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

/* The bytes at the end of a text that could be the start of a terminator. */
static size_t undecided_size(const LineRule *rule) { return rule->ends == ENDS_CUSTOM ? rule->separator.size : 1; }

static Step drop_rest_of_line(LineReader *reader, LineChunk *chunk, Error *error) {
    Buffer *text = &chunk->text;
    size_t kept = reader->longest + 1, held = undecided_size(&reader->rule);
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

Step line_reader_next(LineReader *reader, LineChunk *chunk, Deadline deadline, Error *error) {
    if (reader->ended)
        return STEP_END;
    Buffer *text = &chunk->text;
    text->size = 0;
    buffer_append_slice(text, buffer_slice(&reader->carried));
    *chunk = (LineChunk){.text = *text, .offset = reader->source->position - reader->carried.size};
    size_t boundary = line_last_boundary(&reader->rule, buffer_slice(text), 0);
    Step step = step_from(buffer_check(text, error));
    for (bool gathering = false; step == STEP_OK && (!boundary || text->size < reader->chunk_size);) {
        if (boundary && !gathering) {
            deadline = deadline_in(GATHER_MILLISECONDS);
            gathering = true;
        }
        if (!boundary && text->size > reader->longest + 1 + undecided_size(&reader->rule))
            return drop_rest_of_line(reader, chunk, error);
        size_t clear = text->size - boundary;
        step = read_more(reader, text, deadline, error);
        boundary += line_last_boundary(&reader->rule, slice_from(buffer_slice(text), boundary), clear);
    }
    /* The source repeats a failure, so the whole lines before it go out first. */
    if (step == STEP_FAILED && (!boundary || text->failed))
        return step;
    chunk->idle = step == STEP_IDLE;
    chunk->last = reader->ended = step == STEP_END;
    if (chunk->last)
        boundary = text->size;
    else if (step == STEP_OK && reader->prefer_cut)
        boundary = reader->prefer_cut(reader->context, (Slice){text->data, boundary});
    if (!carry(reader, text, boundary, error))
        return STEP_FAILED;
    return boundary || chunk->last ? STEP_OK : STEP_IDLE;
}

void line_reader_free(LineReader *reader) { buffer_free(&reader->carried); }
