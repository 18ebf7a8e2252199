/* Puts the rows of a spool through a sink, a run to each job. */
#include "common/sink.h"
#include "tuple/slab.h"

typedef struct {
    Sink *sink;
    const Spool *spool;
    const Buffer *runs;
} Replay;

typedef struct {
    Job job;
    Sink *sink;
    Slab slab;
    Arena arena;
} ReplayJob;

static Step next_run(void *context, void *job, Error *error) {
    (void)error;
    return ((PoolJob *)job)->sequence < BUFFER_COUNT(((Replay *)context)->runs, SpoolRun) ? STEP_OK : STEP_END;
}

static bool replay_batch(void *context, const Batch *batch, Error *error) {
    ReplayJob *job = context;
    arena_reset(&job->job.arena);
    return sink_put(job->sink, &job->job, batch, error) != STEP_FAILED;
}

static bool replay_run(void *context, void *slot, Error *error) {
    Replay *replay = context;
    ReplayJob *job = slot;
    job->sink = replay->sink;
    slab_clear(&job->slab);
    return slab_load(&job->slab, replay->spool, BUFFER_ITEMS(replay->runs, SpoolRun) + job->job.pool.sequence, error) &&
           slab_read(&job->slab, replay->spool, NULL, replay_batch, job, &job->arena, error);
}

static Step commit_run(void *context, void *job, Error *error) {
    return sink_commit(((Replay *)context)->sink, job, error);
}

static void release_run(void *slot) {
    ReplayJob *job = slot;
    slab_free(&job->slab);
    arena_free(&job->arena);
    job_release(&job->job);
}

bool sink_replay(Sink *sink, const Spool *spool, const Buffer *runs, unsigned threads, Error *error) {
    static const PoolSteps steps = {.job_size = sizeof(ReplayJob),
                                    .produce = next_run,
                                    .work = replay_run,
                                    .consume = commit_run,
                                    .release = release_run};
    sink->replaying = true;
    sink->options.limit = sink->rows_left = NO_LIMIT;
    return pool_run(&steps, &(Replay){sink, spool, runs}, runs->size > sizeof(SpoolRun) ? threads : 1, error);
}
