/* Container runtimes' log wrappers. A partial line waits for its rest in its own stream, stdout or stderr. */
#include "base/calendar.h"
#include "line/reader.h"
#include "splitlines/adapters.h"
#include "tuple/json.h"

typedef struct {
    Source source;
    Wrapper wrapper;
    LineReader reader;
    LineChunk chunk;
    Buffer partial[2], out;
    size_t given;
} Unwrapper;

typedef struct {
    Slice text;
    bool is_escaped, is_stderr, is_whole;
} Piece;

/* {"log":"text\n","stream":"stdout","time":"..."} */
static bool read_docker(Slice line, Piece *piece) {
    *piece = (Piece){.is_escaped = true};
    JsonItems items = json_items(line);
    Slice key, value = {0};
    while (items.is_object && json_next(&items, &key, &value)) {
        if ((value.data[0] == '{' || value.data[0] == '[') && !json_skip_value(value.data, value.data + value.size))
            return false;
        if (slice_equal(key, slice_of("\"log\"")) && value.data[0] == '"')
            piece->text = (Slice){value.data + 1, value.size - 2};
        piece->is_stderr |= slice_equal(key, slice_of("\"stream\"")) && slice_equal(value, slice_of("\"stderr\""));
    }
    return piece->text.data &&
           slice_equal(slice_trim(slice_between(value.data + value.size, line.data + line.size)), slice_of("}"));
}

/* 2026-03-01T10:00:00.5Z stdout F text */
static bool read_cri(Slice line, Piece *piece) {
    const uint8_t *space = memchr(line.data, ' ', line.size), *end = line.data + line.size;
    WrittenTime time;
    if (!space || end - space < 9 || !calendar_parse(slice_between(line.data, space), &time))
        return false;
    const uint8_t *text = memchr(space + 8, ' ', (size_t)(end - space - 8));
    *piece =
        (Piece){slice_between(text ? text + 1 : end, end), false, memcmp(space, " stderr ", 8) == 0, space[8] == 'F'};
    return (piece->is_stderr || memcmp(space, " stdout ", 8) == 0) && (piece->is_whole || space[8] == 'P');
}

static void end_line(Unwrapper *unwrapper, Buffer *partial) {
    buffer_append_slice(&unwrapper->out, buffer_slice(partial));
    buffer_append_byte(&unwrapper->out, '\n');
    unwrapper->out.failed |= partial->failed;
    partial->size = 0;
}

static void take_line(Unwrapper *unwrapper, Slice line) {
    Piece piece;
    if (unwrapper->chunk.dropped || !(unwrapper->wrapper == WRAPPER_DOCKER ? read_docker : read_cri)(line, &piece)) {
        buffer_append_string(&unwrapper->out, UNWRAP_FAULT_MARK);
        buffer_append_slice(&unwrapper->out, line);
        buffer_append_byte(&unwrapper->out, '\n');
        return;
    }
    Buffer *partial = &unwrapper->partial[piece.is_stderr];
    uint8_t *room = buffer_reserve(partial, piece.text.size);
    if (room)
        buffer_end_at(partial, piece.is_escaped ? json_unescape(room, piece.text)
                                                : mempcpy(room, piece.text.data, piece.text.size));
    bool has_feed = room && piece.is_escaped && partial->size && partial->data[partial->size - 1] == '\n';
    partial->size -= has_feed;
    /* One that is too long goes out as it is, to be reported as that. */
    if (piece.is_whole || has_feed || partial->size > unwrapper->reader.longest)
        end_line(unwrapper, partial);
}

static Step fill_unwrapped(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    Unwrapper *unwrapper = (Unwrapper *)source;
    while (unwrapper->given == unwrapper->out.size) {
        unwrapper->given = unwrapper->out.size = 0;
        Step step = line_reader_next(&unwrapper->reader, &unwrapper->chunk, deadline, error);
        if (step != STEP_OK)
            return step;
        for (Slice rest = buffer_slice(&unwrapper->chunk.text); rest.size;) {
            Slice line = line_take(&unwrapper->reader.rule, &rest);
            if (line.size)
                take_line(unwrapper, line);
        }
        for (size_t i = 0; unwrapper->chunk.last && i < COUNT_OF(unwrapper->partial); i++)
            if (unwrapper->partial[i].size)
                end_line(unwrapper, &unwrapper->partial[i]);
        if (!buffer_check(&unwrapper->out, error))
            return STEP_FAILED;
    }
    *size = slice_give(buffer_slice(&unwrapper->out), &unwrapper->given, to, room);
    return STEP_OK;
}

static void release_unwrapper(Source *source) {
    Unwrapper *unwrapper = (Unwrapper *)source;
    line_reader_free(&unwrapper->reader);
    buffer_free(&unwrapper->chunk.text);
    buffer_free(&unwrapper->partial[0]);
    buffer_free(&unwrapper->partial[1]);
    buffer_free(&unwrapper->out);
}

Source *unwrap_stack(Source *below, Wrapper wrapper, size_t longest, Error *error) {
    Unwrapper *unwrapper = source_create(sizeof *unwrapper, below, error);
    if (!unwrapper)
        return NULL;
    unwrapper->source.fill = fill_unwrapped;
    unwrapper->source.release = release_unwrapper;
    unwrapper->wrapper = wrapper;
    unwrapper->reader =
        (LineReader){.source = below, .rule = {ENDS_LF, {0}}, .chunk_size = LINE_CHUNK_SIZE, .longest = longest};
    return &unwrapper->source;
}
