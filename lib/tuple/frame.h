/* The frames of a tuple stream, specified in tuples(5). */
#ifndef TUPLE_FRAME_H
#define TUPLE_FRAME_H

#include "tuple/vector.h"

#define FRAME_MAGIC "\x89TUP"

enum { FRAME_VERSION = 1, FRAME_HEADER_SIZE = 16, FRAME_MAX_PAYLOAD = 512 * 1024 * 1024 };

typedef enum { FRAME_BEGIN = 1, FRAME_SCHEMA, FRAME_BATCH, FRAME_HEARTBEAT, FRAME_END } FrameKind;

/* In a begin frame: the producer wrote straight into a pipe, and showed its own messages. */
enum { BEGIN_LIVE = 1 };

/* Exit statuses, which also travel in the stream. */
typedef enum { STATUS_DONE, STATUS_FAILED, STATUS_USAGE, STATUS_PARTIAL, STATUS_ALERT } Status;

static inline bool status_is_failure(Status status) { return status == STATUS_FAILED || status == STATUS_USAGE; }

Status status_worse(Status a, Status b);

#define NO_TIME INT64_MIN

/* The payload of a heartbeat or an end frame. */
typedef struct {
    Status status;
    int64_t number; /* a heartbeat's time in microseconds or NO_TIME; an end frame's row count */
    Slice message;
} Notice;

typedef struct {
    FrameKind kind;
    uint32_t size, crc; /* of the payload */
} FrameHeader;

bool frame_parse_header(const uint8_t *bytes, FrameHeader *header, Error *error);

/* For a header that needs no check. */
static inline uint32_t frame_payload_size(const uint8_t *header) { return load32(header + 4); }

bool frame_check_payload(const FrameHeader *header, const uint8_t *payload, Error *error);

/* Call around the appending of a payload. */
size_t frame_begin(Buffer *out);
bool frame_end(Buffer *out, size_t begun, FrameKind kind, Error *error);

bool frame_append_begin(Buffer *out, unsigned flags, Error *error);
/* Declares the columns from `first` on, after those already declared. `rows` counts the stream's so far. */
bool frame_append_schema(Buffer *out, const Schema *schema, uint32_t first, uint64_t rows, Error *error);
/* `written` counts the stream's bytes before this frame. */
bool frame_append_notice(Buffer *out, FrameKind kind, const Notice *notice, uint64_t written, Error *error);
/* Writes the selected rows. */
bool frame_append_batch(Buffer *out, const Batch *batch, Arena *scratch, Error *error);

/* Gives only the frame's own columns; `time_column` counts from the stream's first. Borrows from the payload. */
bool frame_parse_schema(Slice payload, Schema *schema, uint32_t *first, Arena *arena, Error *error);
/* A schema frame that declares all the columns is a place where a reader can start. */
static inline bool frame_is_entry(Slice schema_payload) { return schema_payload.size > 9 && !schema_payload.data[9]; }

static inline uint64_t frame_rows_before(Slice schema_payload) { return load64(schema_payload.data); }

bool frame_parse_notice(Slice payload, Notice *notice, Error *error);

/* Where the columns of a stream's batches go in the schema that its reader presents. */
typedef struct {
    const Schema *schema;
    const uint32_t *places;
    uint32_t count;
    bool open;
} Placement;

/* Whether the batches have all the schema's columns, in its order. */
static inline bool placement_is_direct(const Placement *placement) {
    uint32_t same = 0;
    while (same < placement->count && placement->places[same] == same)
        same++;
    return placement->schema && same == placement->schema->count;
}

/* Copies a sound batch as a frame, with the columns whose `omitted` entry is set left out. */
bool frame_append_without(Buffer *out, Slice payload, const Placement *placement, const bool *omitted, Error *error);

/*
 * Validates and exposes the columns whose `wanted` entry is set, or all if it is NULL. The batch borrows from
 * the payload, which must be aligned to 8 and padded, and from the arena.
 */
bool frame_parse_batch(Slice payload, const Placement *placement, const bool *wanted, Batch *batch, Arena *arena,
                       Error *error);

#endif
