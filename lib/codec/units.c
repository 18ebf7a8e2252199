#include "codec/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

/* Threads are not worth starting for a file's first lines, nor waking for less than a job. */
enum {
    THREADS_AFTER = 128 * 1024,
    JOB_STORED = 192 * 1024,
    JOB_UNITS = 24,
    LARGE_UNIT = 4 * 1024 * 1024,
    PATIENCE_MILLISECONDS = 50
};

static Cut cut_one(Units *units, Unit *unit, Deadline deadline, Error *error) {
    Cutter *cutter = &units->cutter;
    for (size_t start = unit->stored.size;; unit->stored.size = start) {
        cutter->deadline = deadline;
        Cut cut = units->codec->cutting->cut(cutter, unit, error);
        if (cut != CUT_AGAIN && (cut != CUT_UNIT || unit->position >= cutter->skips_before))
            return cut == CUT_UNIT && !buffer_check(&unit->stored, error) ? CUT_FAILED : cut;
    }
}

static Cut cut_job(Units *units, UnitJob *job, Deadline deadline, size_t most, Error *error) {
    Unit *unit = &job->unit;
    unit->stored.size = 0;
    Cut cut = cut_one(units, unit, deadline, error);
    uint64_t position = unit->position;
    for (job->count = 1;
         cut == CUT_UNIT && !units->codec->cutting->wrap && job->count < most && unit->stored.size < JOB_STORED;
         job->count++) {
        Cut more = cut_one(units, unit, 0, error);
        unit->position = position;
        if (more != CUT_UNIT)
            return more == CUT_FAILED ? more : cut;
    }
    return cut;
}

static bool decode_job(void *context, void *slot, Error *error) {
    const Codec *codec = ((Units *)context)->codec;
    UnitJob *job = slot;
    Unit *unit = &job->unit;
    unit->plain.size = job->member.size = 0;
    if (!job->decoder.state && !decoder_open(&job->decoder, codec, error))
        return false;
    if (codec->cutting->wrap) {
        unit->decoded = codec->cutting->wrap(unit, &job->member) && !job->member.failed &&
                        unit_decode(&job->decoder, buffer_slice(&job->member), &unit->plain, error);
        return buffer_check(&job->member, error) && buffer_check(&unit->plain, error);
    }
    return unit_decode(&job->decoder, buffer_slice(&unit->stored), &unit->plain, error) ||
           error_place(error, "offset %" PRIu64, unit->position);
}

static bool settle_job(Units *units, UnitJob *job, Error *error) {
    const CutterSteps *steps = units->codec->cutting;
    Step step = steps->settle ? steps->settle(&units->cutter, &job->unit, &job->decoder, error) : STEP_OK;
    units->has_ended = step == STEP_END;
    if (job->unit.plain.size)
        units->count += job->count;
    return step != STEP_FAILED;
}

static void release_job(void *slot) {
    UnitJob *job = slot;
    buffer_free(&job->unit.stored);
    buffer_free(&job->unit.plain);
    buffer_free(&job->member);
    decoder_close(&job->decoder);
}

/* The threads never wait long for input: whatever else comes is left to the caller's thread. */
static Step produce(void *context, void *job, Error *error) {
    Cut cut = cut_job(context, job, deadline_in(PATIENCE_MILLISECONDS),
                      ((Units *)context)->counts_units ? 1 : JOB_UNITS, error);
    if (cut == CUT_FAILED)
        return STEP_FAILED;
    return cut == CUT_UNIT ? STEP_OK : STEP_END;
}

static Step offer(void *context, void *slot, Error *error) {
    Units *units = context;
    UnitJob *job = slot;
    if (job->job.failed)
        return STEP_OK; /* the pool reports the job's own error */
    if (!settle_job(units, job, error))
        return STEP_FAILED;
    pthread_mutex_lock(&units->lock);
    units->offered = buffer_slice(&job->unit.plain);
    pthread_cond_broadcast(&units->changed);
    while (units->offered.size && !units->is_stopping)
        pthread_cond_wait(&units->changed, &units->lock);
    bool ends = units->is_stopping || units->has_ended;
    pthread_mutex_unlock(&units->lock);
    return ends ? STEP_END : STEP_OK;
}

static bool run_threads(void *context, Error *error) {
    Units *units = context;
    PoolSteps steps = {sizeof(UnitJob), produce,     decode_job,
                       offer,           release_job, .is_frugal = units->run_size > LARGE_UNIT};
    bool succeeded = pool_run(&steps, units, units->threads, error);
    pthread_mutex_lock(&units->lock);
    units->is_done = true;
    pthread_cond_broadcast(&units->changed);
    pthread_mutex_unlock(&units->lock);
    return succeeded;
}

static void start_threads(Units *units) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&units->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&units->lock, NULL);
    buffer_free(&units->own.unit.plain);
    decoder_close(&units->own.decoder);
    units->is_done = units->is_taken = false;
    errand_try_start(&units->errand, run_threads, units);
}

static bool join_threads(Units *units, Error *error) {
    bool succeeded = errand_finish(&units->errand, error);
    pthread_cond_destroy(&units->changed);
    pthread_mutex_destroy(&units->lock);
    units->run_size = 0;
    return succeeded;
}

static Cut take_offered(Units *units, Deadline deadline, Slice *plain, Error *error) {
    struct timespec until = {deadline / 1000, deadline % 1000 * 1000000};
    pthread_mutex_lock(&units->lock);
    if (units->is_taken)
        units->offered.size = 0;
    pthread_cond_broadcast(&units->changed);
    /* Decoding a regular file is work, not a pause. */
    bool waits = deadline == DEADLINE_NEVER || units->is_regular;
    while (!units->offered.size && !units->is_done &&
           (waits ? pthread_cond_wait(&units->changed, &units->lock)
                  : pthread_cond_timedwait(&units->changed, &units->lock, &until)) == 0)
        continue;
    *plain = units->offered;
    units->is_taken = plain->size;
    bool is_done = units->is_done;
    pthread_mutex_unlock(&units->lock);
    if (!is_done)
        return plain->size ? CUT_UNIT : CUT_IDLE;
    return join_threads(units, error) ? CUT_UNIT : CUT_FAILED;
}

Cut units_next(Units *units, Deadline deadline, Slice *plain, Error *error) {
    if (!units->errand.is_running && units->has_ended)
        return CUT_NONE;
    if (!units->errand.is_running && units->threads > 1 && units->run_size >= THREADS_AFTER)
        start_threads(units);
    if (units->errand.is_running)
        return take_offered(units, deadline, plain, error);
    Cut cut = cut_job(units, &units->own, deadline, 1, error);
    if (cut != CUT_UNIT)
        return cut;
    if (!decode_job(units, &units->own, error) || !settle_job(units, &units->own, error))
        return CUT_FAILED;
    *plain = buffer_slice(&units->own.unit.plain);
    units->run_size += plain->size;
    return cut;
}

void units_free(Units *units) {
    if (units->errand.is_running) {
        pthread_mutex_lock(&units->lock);
        units->is_stopping = true;
        pthread_cond_broadcast(&units->changed);
        pthread_mutex_unlock(&units->lock);
        join_threads(units, &(Error){0});
    }
    release_job(&units->own);
    if (units->cutter.state && units->codec->cutting->release)
        units->codec->cutting->release(&units->cutter);
    free(units->cutter.state);
}
