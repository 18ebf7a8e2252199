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

bool spool_note_run(Buffer *runs, SpoolRun run, Error *error) {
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
    return spool_note_run(runs, (SpoolRun){spool->stash.size, frames.size, rows, placement}, error) &&
           stash_add(&spool->stash, frames, error);
}

void spool_close(Spool *spool) {
    stash_free(&spool->stash);
    schema_union_free(&spool->all);
    *spool = (Spool){0};
}
