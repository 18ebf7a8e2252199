#include "tuple/spool.h"

/* Runs that touch are joined up to this size, so that they are read back in few calls. */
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

static bool note_run(Buffer *runs, SpoolRun run, Error *error) {
    SpoolRun *last = runs->size ? BUFFER_ITEMS(runs, SpoolRun) + BUFFER_COUNT(runs, SpoolRun) - 1 : NULL;
    if (last && last->placement == run.placement && last->offset + last->size == run.offset &&
        last->size + run.size <= JOINED_RUN) {
        last->size += run.size;
        last->rows += run.rows;
    } else {
        buffer_append(runs, &run, sizeof run);
    }
    return buffer_check(runs, error);
}

bool spool_add(Spool *spool, Buffer *runs, const Placement *placement, Slice frames, uint64_t rows, Error *error) {
    return note_run(runs, (SpoolRun){spool->stash.size, frames.size, rows, placement}, error) &&
           stash_add(&spool->stash, frames, error);
}

void spool_close(Spool *spool) {
    stash_free(&spool->stash);
    schema_union_free(&spool->all);
    *spool = (Spool){0};
}

static bool note_in_slab(Slab *slab, const Placement *placement, size_t size, uint64_t rows, Error *error) {
    slab->rows += rows;
    return buffer_check(&slab->frames, error) &&
           note_run(&slab->runs, (SpoolRun){slab->frames.size - size, size, rows, placement}, error);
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
