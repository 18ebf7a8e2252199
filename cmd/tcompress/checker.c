#include "tcompress/checker.h"

#include "common/streams.h"

/* The reader pulls through this, which keeps what it pulled. */
typedef struct {
    Source source;
    Source *from;
    Buffer kept;
} Tap;

typedef struct {
    Source source;
    const char *path;
    Tap *tap;
    TupleReader reader;
    TupleChunk chunk;
    SchemaUnion all;
    Arena arena;
    size_t given, checked; /* of the bytes that the tap keeps */
} Checker;

static Step fill_tap(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    Tap *tap = (Tap *)source;
    Step step = source_read(tap->from, to, room, size, deadline, error);
    buffer_append(&tap->kept, to, *size);
    return buffer_check(&tap->kept, error) ? step : STEP_FAILED;
}

static void release_tap(Source *source) { buffer_free(&((Tap *)source)->kept); }

static Step check_more(Checker *checker, Deadline deadline, Error *error) {
    uint64_t start = checker->tap->source.position;
    buffer_drop(&checker->tap->kept, checker->checked);
    checker->given = checker->checked = 0;
    /* Streams that follow each other need not have columns that go together. */
    if (!checker->reader.inside) {
        schema_union_free(&checker->all);
        checker->reader.places = NULL;
    }
    Step step = tuple_reader_next(&checker->reader, &checker->chunk, deadline, error), decoded = STEP_OK;
    Batch batch;
    for (size_t at = 0; step == STEP_OK && decoded == STEP_OK; arena_reset(&checker->arena))
        decoded = tuple_chunk_next(&checker->chunk, &at, NULL, &batch, &checker->arena, error);
    if (step != STEP_OK || decoded == STEP_FAILED)
        return step == STEP_END ? step : STEP_FAILED;
    /* Even a failure's end frame is passed on, for the next tool to see. */
    stream_take_status(&checker->chunk, checker->path, &(Error){0});
    checker->checked = (size_t)(checker->tap->source.position - start);
    return checker->checked ? STEP_OK : STEP_IDLE;
}

static Step fill_checked(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    Checker *checker = (Checker *)source;
    Step step = checker->given < checker->checked ? STEP_OK : check_more(checker, deadline, error);
    *size = slice_give((Slice){checker->tap->kept.data, checker->checked}, &checker->given, to, room);
    return step;
}

static void release_checker(Source *source) {
    Checker *checker = (Checker *)source;
    source_close(checker->reader.source);
    tuple_reader_free(&checker->reader);
    buffer_free(&checker->chunk.frames);
    schema_union_free(&checker->all);
    arena_free(&checker->arena);
}

Source *checker_stack(Source *below, const char *path, Error *error) {
    Checker *checker = source_create(sizeof *checker, below, error);
    Tap *tap = checker ? source_create(sizeof *tap, NULL, error) : NULL;
    if (!tap) {
        source_close((Source *)checker);
        return NULL;
    }
    tap->source.fill = fill_tap;
    tap->source.release = release_tap;
    tap->from = below;
    checker->source.fill = fill_checked;
    checker->source.release = release_checker;
    checker->path = path;
    checker->tap = tap;
    checker->reader = (TupleReader){.source = &tap->source, .all = &checker->all};
    /* Only a pipe's producer can have shown its messages just now. */
    const Source *bottom = below;
    while (bottom->below)
        bottom = bottom->below;
    tap->source.file = bottom->file;
    return &checker->source;
}

size_t checker_cut_at_frame(void *context, Slice bytes) {
    uint64_t *left = context, end = *left; /* of the frame that the last block ended in */
    size_t cut = 0;
    while (end <= bytes.size) {
        cut = end;
        if (end + FRAME_HEADER_SIZE > bytes.size)
            break;
        end += FRAME_HEADER_SIZE + (uint64_t)load32(bytes.data + end + 4);
    }
    /* Settling for a frame's end may not cost more than half the block. */
    if (cut && (cut >= bytes.size / 2 || end == cut)) {
        *left = 0;
        return cut;
    }
    *left = end - MIN(end, bytes.size);
    return bytes.size;
}
