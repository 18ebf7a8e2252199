#include "tuple/reader.h"

#include <inttypes.h>

/* Small batches are gathered up to these, to be worth handing to a thread. */
enum { CHUNK_SIZE = 256 * 1024, CHUNK_ROWS = 64 * 1024 };

bool tuple_check_start(Source *source, Error *error) {
    Slice head;
    if (source_starts_with(source, slice_of(FRAME_MAGIC)))
        return true;
    bool parquet = source_starts_with(source, slice_of("PAR1"));
    Step step = source_peek(source, 1, DEADLINE_NEVER, &head, error);
    if (step != STEP_OK)
        return step == STEP_END &&
               error_set(error, "empty input is not a tuple stream; did the command that writes it fail?");
    if (slice_starts_with(slice_of(FRAME_MAGIC), head))
        return true;
    return error_set(error, parquet ? "is a Parquet file, not a tuple stream; read it with colscan"
                                    : "not a tuple stream; if it is text, pass it through splitlines first");
}

static bool cut_short(Error *error) {
    return error_set(error, "the tuple stream is cut short: its producer was killed, or the file is incomplete");
}

static Step peek_header(TupleReader *reader, Deadline deadline, FrameHeader *header, Error *error) {
    Slice bytes;
    /* A frame's payload is best read straight into its place, so little is read ahead. */
    reader->source->peek_size = 4 * KIB;
    Step step = source_peek(reader->source, FRAME_HEADER_SIZE, deadline, &bytes, error);
    if (step == STEP_END && bytes.size &&
        !slice_starts_with(slice_of(FRAME_MAGIC), (Slice){bytes.data, MIN(bytes.size, (size_t)4)}))
        return step_from(error_set(error, "other bytes follow the tuple stream"));
    if (step == STEP_END && (bytes.size || reader->inside || !reader->begun))
        return step_from(cut_short(error));
    if (step != STEP_OK)
        return step;
    if (!frame_parse_header(bytes.data, header, error))
        return STEP_FAILED;
    if (header->kind == FRAME_BEGIN && reader->inside)
        return step_from(cut_short(error));
    if ((header->kind != FRAME_BEGIN && !reader->inside) || (header->kind == FRAME_BATCH && !reader->declared))
        return step_from(error_set(error, "the tuple stream lacks its beginning"));
    return STEP_OK;
}

/* Appends the frame, header and all. The buffer grows only as the bytes really come. */
static bool take_frame(TupleReader *reader, const FrameHeader *header, Buffer *to, Error *error) {
    for (size_t left = FRAME_HEADER_SIZE + header->size, size = 0; left; left -= size, to->size += size) {
        size_t room = MIN(left, MAX(to->size, 4 * MIB));
        uint8_t *at = buffer_reserve(to, room);
        if (!at)
            return error_memory(error);
        Step step = source_read(reader->source, at, room, &size, DEADLINE_NEVER, error);
        if (step != STEP_OK)
            return step == STEP_END && cut_short(error);
    }
    return true;
}

static bool take_checked(TupleReader *reader, const FrameHeader *header, Buffer *to, Slice *payload, Error *error) {
    if (!take_frame(reader, header, to, error))
        return false;
    *payload = slice_from(buffer_slice(to), to->size - header->size);
    return frame_check_payload(header, payload->data, error);
}

/* Chunks in flight share the array of places, so it is only appended to, or replaced. */
static bool place_columns(TupleReader *reader, const uint32_t *places, uint32_t first, uint32_t count) {
    Placement *placement = &reader->placement;
    bool same = !first && reader->places && count == placement->count &&
                memcmp(places, reader->places, count * sizeof *places) == 0;
    if (!same && (!first || first + count > reader->capacity)) {
        reader->capacity = first ? 2 * (first + count) : count;
        uint32_t *larger = ARENA_ARRAY(&reader->all->arena, uint32_t, reader->capacity);
        if (!larger)
            return false;
        if (first)
            memcpy(larger, reader->places, first * sizeof *larger);
        reader->places = larger;
    }
    if (!same)
        memcpy(reader->places + first, places, count * sizeof *places);
    placement->places = reader->places;
    placement->count = first + count;
    return true;
}

static bool declare(TupleReader *reader, Slice payload, Error *error) {
    Schema schema;
    uint32_t first;
    arena_reset(&reader->scratch);
    if (!frame_parse_schema(payload, &schema, &first, &reader->scratch, error))
        return false;
    if (first && (!reader->declared || !reader->placement.open || first != reader->placement.count))
        return error_set(error, "the tuple stream appends columns to a schema that is not open");
    /* A time column among the earlier columns was named with them. */
    schema.time_column =
        schema.time_column != NO_COLUMN && schema.time_column >= first ? schema.time_column - first : NO_COLUMN;
    uint32_t *places = ARENA_ARRAY(&reader->scratch, uint32_t, schema.count);
    if (!places)
        return error_memory(error);
    if (!schema_union_add(reader->all, &schema, places, error))
        return false;
    reader->declared = true;
    reader->placement.open = schema.open;
    return place_columns(reader, places, first, schema.count) || error_memory(error);
}

static bool check_rows(const TupleReader *reader, uint64_t stated, Error *error) {
    return stated == reader->rows ||
           error_set(error, "the tuple stream is damaged: it should have %" PRIu64 " rows by now, but has %" PRIu64,
                     stated, reader->rows);
}

/* A split owns the frames from its first entry up to the next split's. */
static bool leaves_split(TupleReader *reader, uint64_t position, Slice payload) {
    reader->is_past_split = frame_is_entry(payload) && position >= reader->source->owned.end;
    return reader->is_past_split;
}

static bool take_declaration(TupleReader *reader, const FrameHeader *header, Error *error) {
    Slice payload;
    uint64_t position = reader->source->position;
    reader->payload.size = 0;
    if (!take_checked(reader, header, &reader->payload, &payload, error))
        return false;
    if (header->kind == FRAME_SCHEMA)
        return check_rows(reader, frame_rows_before(payload), error) &&
               (leaves_split(reader, position, payload) || declare(reader, payload, error));
    reader->begun = reader->inside = true;
    reader->declared = false;
    reader->rows = 0;
    reader->live = payload.data[0] & BEGIN_LIVE && reader->source->file < 0;
    return true;
}

static bool take_notice(TupleReader *reader, const FrameHeader *header, TupleChunk *chunk, Error *error) {
    Slice payload;
    if (!take_checked(reader, header, &chunk->frames, &payload, error) ||
        !frame_parse_notice(payload, &chunk->notice, error))
        return false;
    chunk->notice_kind = header->kind;
    reader->inside = header->kind != FRAME_END;
    return reader->inside || check_rows(reader, (uint64_t)chunk->notice.number, error);
}

static bool take_batch(TupleReader *reader, const FrameHeader *header, TupleChunk *chunk, Error *error) {
    if (!chunk->batches_size)
        chunk->offset = reader->source->position;
    if (!take_frame(reader, header, &chunk->frames, error))
        return false;
    reader->rows += load32(chunk->frames.data + chunk->batches_size + FRAME_HEADER_SIZE);
    chunk->batches_size = chunk->frames.size;
    return true;
}

/* STEP_END: the chunk is complete. */
static Step take_next(TupleReader *reader, TupleChunk *chunk, Deadline deadline, Error *error) {
    FrameHeader header;
    Step step = reader->is_past_split ? STEP_END : peek_header(reader, deadline, &header, error);
    if (step != STEP_OK)
        return step;
    if (header.kind == FRAME_BATCH)
        return step_from(take_batch(reader, &header, chunk, error));
    if (header.kind == FRAME_HEARTBEAT || header.kind == FRAME_END)
        return take_notice(reader, &header, chunk, error) ? STEP_END : STEP_FAILED;
    if (chunk->batches_size)
        return STEP_END;
    if (!take_declaration(reader, &header, error))
        return STEP_FAILED;
    return header.kind == FRAME_SCHEMA ? STEP_END : STEP_OK;
}

bool tuple_reader_enter_split(TupleReader *reader, Error *error) {
    Source *source = reader->source;
    FrameHeader header;
    reader->is_past_split = true;
    for (Slice bytes; source->position < source->owned.end;) {
        Step step = source_peek(source, FRAME_HEADER_SIZE, DEADLINE_NEVER, &bytes, error);
        if (step != STEP_OK || source->position >= source->owned.end)
            return step != STEP_FAILED;
        if (memcmp(bytes.data, FRAME_MAGIC, 4) == 0 && frame_parse_header(bytes.data, &header, error) &&
            header.kind == FRAME_SCHEMA &&
            source_peek(source, FRAME_HEADER_SIZE + header.size, DEADLINE_NEVER, &bytes, error) == STEP_OK &&
            frame_is_entry((Slice){bytes.data + FRAME_HEADER_SIZE, header.size})) {
            reader->rows = frame_rows_before(slice_from(bytes, FRAME_HEADER_SIZE));
            reader->begun = reader->inside = true;
            reader->is_past_split = false;
            break;
        }
        const uint8_t *next = memmem(bytes.data + 1, bytes.size - 1, FRAME_MAGIC, 4);
        source_skip(source, next ? (size_t)(next - bytes.data) : bytes.size - 3);
    }
    return true;
}

Step tuple_reader_next(TupleReader *reader, TupleChunk *chunk, Deadline deadline, Error *error) {
    *chunk = (TupleChunk){.frames = chunk->frames};
    chunk->frames.size = 0;
    Step step = reader->failed ? STEP_FAILED : STEP_OK;
    uint64_t start = reader->source->position, rows = reader->rows;
    while (step == STEP_OK && chunk->batches_size < CHUNK_SIZE &&
           (!chunk->batches_size || reader->rows < rows + CHUNK_ROWS)) {
        uint64_t offset = reader->source->position;
        step = take_next(reader, chunk, chunk->batches_size ? 0 : deadline, &reader->failure);
        if (step == STEP_FAILED && reader->failure.kind != ERROR_CANCELED && !reader->source->failure)
            (void)error_place(&reader->failure, "offset %" PRIu64, offset);
    }
    reader->failed = step == STEP_FAILED;
    chunk->placement = reader->placement;
    chunk->placement.schema = reader->all->schema;
    chunk->live = reader->live;
    chunk->idle = step == STEP_IDLE && !chunk->batches_size;
    if (reader->failed) {
        /* The sound batches before the failure go out first. */
        chunk->notice_kind = 0;
        *error = reader->failure;
        return chunk->batches_size ? STEP_OK : STEP_FAILED;
    }
    return step == STEP_END && reader->source->position == start ? STEP_END : STEP_OK;
}

void tuple_reader_free(TupleReader *reader) {
    buffer_free(&reader->payload);
    arena_free(&reader->scratch);
}

Step tuple_chunk_next(const TupleChunk *chunk, size_t *at, const bool *wanted, Batch *batch, Arena *arena,
                      Error *error) {
    if (*at >= chunk->batches_size)
        return STEP_END;
    FrameHeader header;
    const uint8_t *frame = chunk->frames.data + *at, *payload = frame + FRAME_HEADER_SIZE;
    if (!frame_parse_header(frame, &header, error) || !frame_check_payload(&header, payload, error) ||
        !frame_parse_batch((Slice){payload, header.size}, &chunk->placement, wanted, batch, arena, error))
        return step_from(error_place(error, "offset %" PRIu64, chunk->offset + *at));
    *at += FRAME_HEADER_SIZE + header.size;
    return STEP_OK;
}
