#include "tuple/writer.h"

enum { ENTRY_DISTANCE = 256 * 1024, GATHER_SIZE = 384 * 1024, GATHER_MILLISECONDS = 20 };

static uint64_t position(const TupleWriter *writer) { return writer->bytes + writer->pending.size; }

static bool begin(TupleWriter *writer, Error *error) {
    return position(writer) || frame_append_begin(&writer->pending, writer->live ? BEGIN_LIVE : 0, error);
}

static bool extends(const Schema *schema, const Schema *last) {
    if (!last->open || schema->count < last->count)
        return false;
    for (uint32_t i = 0; schema->fields != last->fields && i < last->count; i++)
        if (!slice_equal(schema->fields[i].name, last->fields[i].name) ||
            !type_equal(&schema->fields[i], &last->fields[i]))
            return false;
    return true;
}

static bool append_schema(TupleWriter *writer, uint32_t first, Error *error) {
    size_t start = writer->pending.size;
    bool appended = frame_append_schema(&writer->pending, writer->schema, first, writer->rows, error);
    if (!first)
        writer->entry_due = position(writer) + MAX(32 * (writer->pending.size - start), (size_t)ENTRY_DISTANCE);
    return appended;
}

bool tuple_writer_declare(TupleWriter *writer, const Schema *schema, Error *error) {
    const Schema *last = writer->schema;
    if (last && schema->version <= last->version)
        return true;
    writer->schema = schema;
    return begin(writer, error) && append_schema(writer, last && extends(schema, last) ? last->count : 0, error);
}

static bool write_bytes(TupleWriter *writer, Slice bytes, Error *error) {
    writer->bytes += bytes.size;
    writer->broken = !output_file_write(writer->file, bytes, error);
    return !writer->broken;
}

static bool flush(TupleWriter *writer, Error *error) {
    Slice pending = buffer_slice(&writer->pending);
    writer->pending.size = 0;
    writer->due = 0;
    return write_bytes(writer, pending, error);
}

bool tuple_writer_batches(TupleWriter *writer, Slice frames, uint64_t rows, bool more_follows, Error *error) {
    bool is_first = !writer->rows;
    /* The schema is repeated so that a split can start there. */
    if (rows && position(writer) >= writer->entry_due && !append_schema(writer, 0, error))
        return false;
    writer->rows += rows;
    if (!more_follows || is_first || frames.size >= GATHER_SIZE / 2)
        return flush(writer, error) && write_bytes(writer, frames, error);
    Deadline now = deadline_in(0);
    if (!writer->due)
        writer->due = now + GATHER_MILLISECONDS;
    buffer_append_slice(&writer->pending, frames);
    return buffer_check(&writer->pending, error) &&
           ((writer->pending.size < GATHER_SIZE && now < writer->due) || flush(writer, error));
}

bool tuple_writer_heartbeat(TupleWriter *writer, const Notice *notice, Error *error) {
    return begin(writer, error) && frame_append_notice(&writer->pending, FRAME_HEARTBEAT, notice, 0, error) &&
           flush(writer, error);
}

bool tuple_writer_end(TupleWriter *writer, Status status, Slice message, Error *error) {
    Notice notice = {status, (int64_t)writer->rows, message};
    bool ended =
        writer->broken ||
        (begin(writer, error) && frame_append_notice(&writer->pending, FRAME_END, &notice, position(writer), error) &&
         flush(writer, error));
    buffer_free(&writer->pending);
    return ended;
}
