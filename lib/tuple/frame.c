/* Frame headers, and every payload but the batch. */
#include "tuple/frame.h"

#include "base/crc32c.h"

enum { SCHEMA_OPEN = 1, SCHEMA_FOLLOWED = 2, SMALLEST_FIELD = 5 };

Status status_worse(Status a, Status b) {
    static const int severity[] = {[STATUS_PARTIAL] = 1, [STATUS_ALERT] = 2, [STATUS_USAGE] = 3, [STATUS_FAILED] = 4};
    return severity[b] > severity[a] ? b : a;
}

static uint16_t header_check(const uint8_t *header) { return (uint16_t)crc32c((Slice){header, FRAME_HEADER_SIZE - 2}); }

bool frame_parse_header(const uint8_t *bytes, FrameHeader *header, Error *error) {
    if (memcmp(bytes, FRAME_MAGIC, 4) != 0 || load16(bytes + 14) != header_check(bytes))
        return error_set(error, "the tuple stream is damaged: no frame starts here");
    if (bytes[13] != FRAME_VERSION)
        return error_set(error, "the tuple stream is of version %u, and this tuplekit reads version %d; upgrade it",
                         bytes[13], FRAME_VERSION);
    *header = (FrameHeader){(FrameKind)bytes[12], frame_payload_size(bytes), load32(bytes + 8)};
    if (header->size > FRAME_MAX_PAYLOAD)
        return error_set(error, "a frame is over the limit of %d MiB", FRAME_MAX_PAYLOAD >> 20);
    return (header->kind >= FRAME_BEGIN && header->kind <= FRAME_END && header->size && header->size % 8 == 0) ||
           error_set(error, "the tuple stream is damaged: invalid frame header");
}

bool frame_check_payload(const FrameHeader *header, const uint8_t *payload, Error *error) {
    return crc32c((Slice){payload, header->size}) == header->crc ||
           error_set(error, "the tuple stream is damaged: a frame's checksum does not match");
}

size_t frame_begin(Buffer *out) {
    buffer_extend(out, FRAME_HEADER_SIZE);
    return out->size;
}

static void pad(Buffer *out, size_t begun) { buffer_append_repeated(out, 0, (begun - out->size) % 8); }

bool frame_end(Buffer *out, size_t begun, FrameKind kind, Error *error) {
    pad(out, begun);
    if (!buffer_check(out, error))
        return false;
    Slice payload = slice_from(buffer_slice(out), begun);
    if (payload.size > FRAME_MAX_PAYLOAD)
        return error_set(error, "a batch of rows is over the limit of %d MiB", FRAME_MAX_PAYLOAD >> 20);
    uint8_t *header = out->data + begun - FRAME_HEADER_SIZE;
    store32(header, load32(FRAME_MAGIC));
    store32(header + 4, (uint32_t)payload.size);
    store32(header + 8, crc32c(payload));
    header[12] = (uint8_t)kind;
    header[13] = FRAME_VERSION;
    store16(header + 14, header_check(header));
    return true;
}

bool frame_append_begin(Buffer *out, unsigned flags, Error *error) {
    size_t begun = frame_begin(out);
    buffer_append_number(out, flags, 8);
    return frame_end(out, begun, FRAME_BEGIN, error);
}

static void append_fields(Buffer *out, const Field *fields, uint32_t count) {
    buffer_append_varint(out, count);
    for (uint32_t i = 0; i < count; i++) {
        buffer_append_text(out, fields[i].name);
        buffer_append(out, (uint8_t[]){(uint8_t)fields[i].kind, fields[i].scale, fields[i].precision}, 3);
        append_fields(out, fields[i].children, fields[i].child_count);
    }
}

bool frame_append_schema(Buffer *out, const Schema *schema, uint32_t first, uint64_t rows, Error *error) {
    size_t begun = frame_begin(out);
    buffer_append_number(out, rows, 8);
    buffer_append_byte(out, (schema->open ? SCHEMA_OPEN : 0) | (schema->followed ? SCHEMA_FOLLOWED : 0));
    buffer_append_varint(out, first);
    buffer_append_varint(out, (uint32_t)(schema->time_column + 1));
    buffer_append_text(out, schema->note);
    append_fields(out, first ? schema->fields + first : schema->fields, schema->count - first);
    return frame_end(out, begun, FRAME_SCHEMA, error);
}

static bool has_sound_digits(const Field *field) {
    if (field->kind == KIND_DECIMAL)
        return !field->precision || field->scale <= field->precision;
    if (field->precision)
        return false;
    return kind_has_scale(field->kind) ? field->scale <= TIME_MAX_SCALE || field->scale == SCALE_VARIES : !field->scale;
}

static bool has_sound_children(const Field *field) {
    switch (field->kind) {
    case KIND_STRUCT: return true;
    case KIND_LIST: return field->child_count == 1;
    case KIND_MAP: return field->child_count == 2;
    default: return field->child_count == 0;
    }
}

/* `budget` bounds the fields at all depths together by the bytes that they need. False if memory ran out. */
static bool parse_fields(Cursor *cursor, Field *parent, int depth, size_t *budget, Arena *arena) {
    Uint128 count = cursor_varint(cursor);
    if (count > MIN(*budget, (size_t)SCHEMA_MAX_COLUMNS) || (count && depth > TYPE_MAX_DEPTH)) {
        cursor_fail(cursor);
        count = 0;
    }
    *budget -= (size_t)count;
    Field *fields = ARENA_ZEROED(arena, Field, (size_t)count);
    parent->children = fields;
    parent->child_count = (uint32_t)count;
    for (uint32_t i = 0; fields && i < count && !cursor->failed; i++) {
        fields[i].name = cursor_text(cursor);
        fields[i].kind = (Kind)cursor_byte(cursor);
        fields[i].scale = cursor_byte(cursor);
        fields[i].precision = cursor_byte(cursor);
        if (!parse_fields(cursor, &fields[i], depth + 1, budget, arena))
            return false;
        if (fields[i].kind >= KIND_COUNT || !has_sound_digits(&fields[i]) || !has_sound_children(&fields[i]))
            cursor_fail(cursor);
    }
    return fields;
}

bool frame_parse_schema(Slice payload, Schema *schema, uint32_t *first, Arena *arena, Error *error) {
    Cursor cursor = cursor_over(payload);
    cursor_take(&cursor, 8);
    uint8_t flags = cursor_byte(&cursor);
    Uint128 start = cursor_varint(&cursor), time = cursor_varint(&cursor);
    Slice note = cursor_text(&cursor);
    Field all;
    size_t budget = payload.size / SMALLEST_FIELD;
    if (!parse_fields(&cursor, &all, 0, &budget, arena))
        return error_memory(error);
    if (cursor.failed || start > SCHEMA_MAX_COLUMNS - all.child_count || time > start + all.child_count)
        return error_set(error,
                         "the tuple stream has an invalid schema, or one past the limits of %d columns and %d levels",
                         SCHEMA_MAX_COLUMNS, TYPE_MAX_DEPTH);
    *first = (uint32_t)start;
    *schema = (Schema){
        .fields = all.children,
        .count = all.child_count,
        .time_column = (uint32_t)time - 1,
        .open = flags & SCHEMA_OPEN,
        .followed = flags & SCHEMA_FOLLOWED,
        .note = note,
    };
    return true;
}

bool frame_append_notice(Buffer *out, FrameKind kind, const Notice *notice, uint64_t written, Error *error) {
    size_t begun = frame_begin(out);
    buffer_append_number(out, (uint64_t)notice->number, 8);
    buffer_append_byte(out, (uint8_t)notice->status);
    buffer_append_text(out, notice->message);
    pad(out, begun);
    if (kind == FRAME_END)
        buffer_append_number(out, written + FRAME_HEADER_SIZE + (out->size - begun) + 8, 8);
    return frame_end(out, begun, kind, error);
}

bool frame_parse_notice(Slice payload, Notice *notice, Error *error) {
    Cursor cursor = cursor_over(payload);
    notice->number = (int64_t)cursor_number(&cursor, 8);
    notice->status = (Status)cursor_byte(&cursor);
    notice->message = cursor_text(&cursor);
    return (!cursor.failed && notice->status <= STATUS_ALERT) ||
           error_set(error, "the tuple stream has an invalid status");
}
