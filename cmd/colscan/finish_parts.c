/*
 * Finishes groups that went through the sorter. Its records are dealt out in jobs of whole groups. A group too large
 * for one job passes, piece by piece, through a passage that those jobs share in their turn.
 */
#include "colscan/passage.h"

enum { JOB_BYTES = 128 * 1024, MOST_JOB_BYTES = 2 * JOB_BYTES };

typedef struct {
    PoolJob job;
    Buffer records;
    bool starts_group, ends_group;
    Passage passage;
} PartsJob;

typedef struct {
    Grouping *grouping;
    const GroupOutput *output;
    const uint8_t *next; /* the record after those dealt out, or NULL */
    bool next_starts_group;
    Passage shared;
} Dealing;

static bool is_states(Record record) { return !record.payload.data[0]; }

static Step produce(void *context, void *slot, Error *error) {
    Dealing *dealing = context;
    PartsJob *job = slot;
    Buffer *records = &job->records;
    if (!dealing->next)
        return STEP_END;
    records->size = 0;
    job->starts_group = dealing->next_starts_group;
    /* A job's groups stay under one batch, so that it need not wait for its turn to pass them on. */
    for (size_t groups = 1;;) {
        size_t last = records->size;
        groups += is_states(record_at(dealing->next));
        buffer_append(records, dealing->next, record_size(dealing->next));
        if (!buffer_check(records, error) ||
            sorter_next(&dealing->grouping->parts, &dealing->next, error) == STEP_FAILED)
            return STEP_FAILED;
        if (dealing->next && records->size < JOB_BYTES && groups < dealing->shared.finisher.most_rows)
            continue;
        job->ends_group = dealing->next_starts_group =
            !dealing->next || (is_states(record_at(dealing->next)) &&
                               !slice_equal(record_at(dealing->next).key, record_at(records->data + last).key));
        if (job->ends_group || records->size >= MOST_JOB_BYTES)
            return STEP_OK;
    }
}

static bool is_whole(const PartsJob *job) { return job->starts_group && job->ends_group; }

static bool work(void *context, void *slot, Error *error) {
    const Dealing *dealing = context;
    PartsJob *job = slot;
    if (!is_whole(job))
        return true;
    if (!job->passage.grouping && !passage_open(&job->passage, dealing->grouping, dealing->output, error))
        return false;
    job->passage.finisher.job = &job->job;
    return passage_take(&job->passage, buffer_slice(&job->records), true, error);
}

static Step consume(void *context, void *slot, Error *error) {
    PartsJob *job = slot;
    Passage *passage = is_whole(job) ? &job->passage : &((Dealing *)context)->shared;
    if (job->job.failed)
        return STEP_OK; /* the pool reports the job's own error */
    passage->finisher.job = NULL;
    passage->finisher.evaluator.error = error;
    if ((!is_whole(job) && !passage_take(passage, buffer_slice(&job->records), job->ends_group, error)) ||
        !finisher_flush(&passage->finisher))
        return STEP_FAILED;
    return passage->finisher.is_satisfied ? STEP_END : STEP_OK;
}

static void release(void *slot) {
    PartsJob *job = slot;
    buffer_free(&job->records);
    passage_close(&job->passage);
}

static bool spill_table(void *grouping, size_t table, unsigned worker, Error *error) {
    (void)worker;
    Arena arena = {0};
    bool spilled = grouping_spill(grouping, (unsigned)table, &(Evaluator){.arena = &arena, .error = error});
    arena_free(&arena);
    return spilled;
}

bool finish_parts(Grouping *grouping, const GroupOutput *output, Error *error) {
    static const PoolSteps steps = {sizeof(PartsJob), produce, work, consume, release, .starts_late = true};
    Dealing dealing = {grouping, output, .next_starts_group = true};
    /* Groups that stay for later all go back into one table. */
    unsigned threads = output->before ? 1 : grouping->table_count;
    bool finished = pool_for_each(spill_table, grouping->table_count, grouping, grouping->table_count, error) &&
                    sorter_finish(&grouping->parts, error) && passage_open(&dealing.shared, grouping, output, error) &&
                    sorter_next(&grouping->parts, &dealing.next, error) != STEP_FAILED &&
                    pool_run(&steps, &dealing, threads, error);
    passage_close(&dealing.shared);
    return finished && grouping_open_parts(grouping, error);
}
