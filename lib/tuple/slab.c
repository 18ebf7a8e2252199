#include "tuple/slab.h"

static bool note_in_slab(Slab *slab, const Placement *placement, size_t size, uint64_t rows, Error *error) {
    slab->rows += rows;
    return buffer_check(&slab->frames, error) &&
           spool_note_run(&slab->runs, (SpoolRun){slab->frames.size - size, size, rows, placement}, error);
}

bool slab_add(Slab *slab, const Placement *placement, Slice frames, uint64_t rows, Error *error) {
    buffer_append_slice(&slab->frames, frames);
    return note_in_slab(slab, placement, frames.size, rows, error);
}

bool slab_load(Slab *slab, const Spool *spool, const SpoolRun *run, Error *error) {
    return stash_fetch(&spool->stash, run->offset, run->size, &slab->frames, error) &&
           note_in_slab(slab, run->placement, run->size, run->rows, error);
}

/* The frames are this process's own, so their headers need no check. */
static Slice take_payload(Cursor *frames) {
    uint32_t size = frame_payload_size(frames->at);
    return slice_from(cursor_take(frames, FRAME_HEADER_SIZE + size), FRAME_HEADER_SIZE);
}

static Cursor frames_of(const Slab *slab, const SpoolRun *run) {
    return cursor_over((Slice){slab->frames.data + run->offset, run->size});
}

bool slab_store(const Slab *slab, const bool *omitted, Spool *spool, Buffer *runs, Buffer *scratch, Error *error) {
    BUFFER_EACH (SpoolRun, run, &slab->runs) {
        scratch->size = 0;
        for (Cursor frames = frames_of(slab, run); cursor_left(&frames);)
            if (!frame_append_without(scratch, take_payload(&frames), run->placement, omitted, error))
                return false;
        if (!spool_add(spool, runs, run->placement, buffer_slice(scratch), run->rows, error))
            return false;
    }
    return true;
}

void slab_clear(Slab *slab) { slab->rows = slab->frames.size = slab->runs.size = 0; }

void slab_free(Slab *slab) {
    buffer_free(&slab->frames);
    buffer_free(&slab->runs);
}

bool slab_read(const Slab *slab, const Spool *spool, const bool *wanted, SlabVisit *visit, void *context, Arena *arena,
               Error *error) {
    BUFFER_EACH (SpoolRun, run, &slab->runs) {
        Placement placement = *run->placement;
        placement.schema = spool->all.schema;
        for (Cursor frames = frames_of(slab, run); cursor_left(&frames);) {
            Batch batch;
            arena_reset(arena);
            if (!frame_parse_batch(take_payload(&frames), &placement, wanted, &batch, arena, error) ||
                !visit(context, &batch, error))
                return false;
        }
    }
    return true;
}
