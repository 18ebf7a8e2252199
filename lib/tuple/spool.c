#include "tuple/spool.h"

#include "base/file.h"

#include <unistd.h>

enum { JOINED_RUN = 256 * 1024 };

bool spool_declare(Spool *spool, const Schema *schema, Error *error) {
    if (schema == spool->last)
        return true;
    Placement *placement = ARENA_ARRAY(&spool->all.arena, Placement, 1);
    uint32_t *places = ARENA_ARRAY(&spool->all.arena, uint32_t, schema->count);
    if (!placement || !places)
        return error_memory(error);
    *placement = (Placement){NULL, places, schema->count, schema->open};
    spool->last = schema;
    spool->placement = placement;
    return schema_union_add(&spool->all, schema, places, error);
}

bool spool_add(Spool *spool, Buffer *runs, const Schema *schema, Slice frames, uint64_t rows, Error *error) {
    if (!spool->opened) {
        spool->descriptor = file_temporary(error);
        spool->opened = spool->descriptor >= 0;
    }
    if (!spool->opened || !spool_declare(spool, schema, error))
        return false;
    SpoolRun *last = runs->size ? BUFFER_ITEMS(runs, SpoolRun) + BUFFER_COUNT(runs, SpoolRun) - 1 : NULL;
    if (last && last->placement == spool->placement && last->offset + last->size == spool->size &&
        last->size + frames.size <= JOINED_RUN) {
        last->size += frames.size;
        last->rows += rows;
    } else {
        buffer_append(runs, &(SpoolRun){spool->size, frames.size, rows, spool->placement}, sizeof(SpoolRun));
    }
    spool->size += frames.size;
    return buffer_check(runs, error) && file_write_temporary(spool->descriptor, frames, error);
}

void spool_close(Spool *spool) {
    if (spool->opened)
        close(spool->descriptor);
    schema_union_free(&spool->all);
    *spool = (Spool){0};
}

bool spool_read(const Spool *spool, const SpoolRun *runs, size_t count, SpoolReader *reader, Error *error) {
    for (size_t i = 0; i < count; i++) {
        uint8_t *frames = buffer_reserve(&reader->frames, runs[i].size);
        if (!frames)
            return error_memory(error);
        if (!file_read_at(spool->descriptor, frames, runs[i].size, runs[i].offset, error))
            return error_place(error, "a temporary file in TMPDIR");
        Placement placement = *runs[i].placement;
        placement.schema = spool->all.schema;
        FrameHeader header;
        for (size_t at = 0; at < runs[i].size; at += FRAME_HEADER_SIZE + header.size) {
            Batch batch;
            arena_reset(&reader->arena);
            if (!frame_parse_header(frames + at, &header, error) ||
                !frame_parse_batch((Slice){frames + at + FRAME_HEADER_SIZE, header.size}, &placement, reader->wanted,
                                   &batch, &reader->arena, error) ||
                !reader->visit(reader->context, &batch, &reader->arena, error))
                return false;
        }
    }
    return true;
}

void spool_reader_free(SpoolReader *reader) {
    buffer_free(&reader->frames);
    arena_free(&reader->arena);
}
