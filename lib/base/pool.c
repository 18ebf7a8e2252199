#include "base/pool.h"

#include "base/bytes.h"
#include "base/cpu.h"

#include <stdlib.h>

enum { ALONE_MICROSECONDS = 6000, MOST_TASKS_AHEAD = 4 * POOL_MAX_THREADS };

/* The worker of a job that could not be produced, and so has nothing to consume. */
enum { NO_WORKER = POOL_MAX_THREADS };

typedef struct {
    Pool *pool;
    pthread_t thread;
} Worker;

struct Pool {
    const PoolSteps *steps;
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t wake; /* for idle threads */
    pthread_cond_t turn; /* for pool_wait_turn */
    Worker workers[POOL_MAX_THREADS];
    unsigned threads, started, idle, spare_jobs;
    PoolJob *unused;          /* a stack, so that the warmest buffers are reused first */
    PoolJob *oldest, *newest; /* the jobs in flight */
    PoolJob *waiting;         /* the first of those that no thread has taken; all later ones wait too */
    unsigned waiting_count;
    uint64_t produced;
    int64_t alone_until; /* with `starts_late`: the first thread's CPU time at which others may start */
    bool producing, consuming, exhausted, stopped, failed;
    Error *error;
};

static void *run_worker(void *argument);

static void stop(Pool *pool, const Error *error) {
    if (pool->stopped)
        return;
    pool->stopped = true;
    pool->failed = error != NULL;
    if (error)
        *pool->error = *error;
    if (pool->steps->interrupt && !pool->exhausted)
        pool->steps->interrupt(pool->context);
    pthread_cond_broadcast(&pool->wake);
    pthread_cond_broadcast(&pool->turn);
}

static void recycle(Pool *pool, PoolJob *job) {
    job->next = pool->unused;
    pool->unused = job;
}

static bool can_produce(const Pool *pool) {
    return !pool->producing && !pool->exhausted && (pool->unused || pool->spare_jobs);
}

static PoolJob *take_unused(Pool *pool) {
    PoolJob *job = pool->unused;
    if (job) {
        pool->unused = job->next;
        return job;
    }
    pool->spare_jobs--;
    return calloc(1, pool->steps->job_size);
}

static void produce(Pool *pool) {
    PoolJob *job = take_unused(pool);
    if (!job) {
        Error error;
        (void)error_memory(&error);
        stop(pool, &error);
        return;
    }
    job->pool = pool;
    job->sequence = pool->produced++;
    job->next = NULL;
    job->ready = false;
    pool->producing = true;
    pthread_mutex_unlock(&pool->lock);
    Step step = pool->steps->produce(pool->context, job, &job->error);
    pthread_mutex_lock(&pool->lock);
    pool->producing = false;
    pool->exhausted = step != STEP_OK;
    if (step == STEP_END) {
        recycle(pool, job);
        return;
    }
    job->failed = step == STEP_FAILED;
    if (pool->oldest)
        pool->newest->next = job;
    else
        pool->oldest = job;
    pool->newest = job;
    if (!pool->waiting_count++)
        pool->waiting = job;
}

static void consume_ready(Pool *pool) {
    pool->consuming = true;
    while (!pool->stopped && pool->oldest && pool->oldest->ready) {
        PoolJob *job = pool->oldest;
        Error error;
        Step step = STEP_OK;
        if (pool->steps->consume && job->worker != NO_WORKER) {
            pthread_mutex_unlock(&pool->lock);
            step = pool->steps->consume(pool->context, job, &error);
            pthread_mutex_lock(&pool->lock);
        }
        if (step != STEP_OK)
            stop(pool, step == STEP_FAILED ? &error : NULL);
        else if (job->failed)
            stop(pool, &job->error);
        pool->oldest = job->next;
        recycle(pool, job);
        pthread_cond_broadcast(&pool->turn);
        if (pool->idle && can_produce(pool) && !job->is_slight)
            pthread_cond_signal(&pool->wake);
    }
    pool->consuming = false;
}

static void work(Pool *pool, unsigned worker) {
    PoolJob *job = pool->waiting;
    pool->waiting = job->next;
    pool->waiting_count--;
    job->worker = job->failed ? NO_WORKER : worker;
    if (!job->failed) {
        pthread_mutex_unlock(&pool->lock);
        bool worked = pool->steps->work(pool->context, job, &job->error);
        pthread_mutex_lock(&pool->lock);
        job->failed = !worked;
    }
    job->ready = true;
    if (!pool->consuming)
        consume_ready(pool);
}

static void start_thread(Pool *pool) {
    if (pool->started == 1 && pool->steps->starts_late && cpu_microseconds(CLOCK_THREAD_CPUTIME_ID) < pool->alone_until)
        return;
    Worker *worker = &pool->workers[pool->started];
    worker->pool = pool;
    if (pthread_create(&worker->thread, NULL, run_worker, worker) == 0)
        pool->started++;
    else
        pool->threads = pool->started;
}

/*
 * While others sleep, producing is the bottleneck: keep at it and leave the work to them, so that the time they take
 * to wake is not added to it.
 */
static bool should_produce(const Pool *pool) {
    return can_produce(pool) && (!pool->waiting_count || (pool->idle && !pool->waiting->is_slight));
}

static void *run_worker(void *argument) {
    Pool *pool = ((Worker *)argument)->pool;
    unsigned index = (unsigned)((Worker *)argument - pool->workers);
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopped && !(pool->exhausted && !pool->waiting_count)) {
        if (should_produce(pool)) {
            if (pool->waiting_count)
                pthread_cond_signal(&pool->wake);
            produce(pool);
            if (!pool->exhausted && !pool->stopped && !pool->idle && pool->started < pool->threads)
                start_thread(pool);
        } else if (pool->waiting_count) {
            if (pool->waiting_count > 1 && pool->idle)
                pthread_cond_signal(&pool->wake);
            work(pool, index);
        } else {
            pool->idle++;
            pthread_cond_wait(&pool->wake, &pool->lock);
            pool->idle--;
        }
    }
    pthread_cond_broadcast(&pool->wake);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void free_jobs(const PoolSteps *steps, PoolJob *job) {
    for (PoolJob *next; job; job = next) {
        next = job->next;
        if (steps->release)
            steps->release(job);
        free(job);
    }
}

/* Returns whether it is open. */
static bool admit_guest(Lobby *lobby, Pool *pool) {
    pthread_mutex_lock(&lobby->lock);
    bool is_open = lobby->is_open;
    if (is_open) {
        pool->workers[--pool->threads].pool = lobby->pool = pool;
        lobby->place = pool->threads;
        pthread_cond_broadcast(&lobby->changed);
    }
    pthread_mutex_unlock(&lobby->lock);
    return is_open;
}

static void await_guest(Lobby *lobby) {
    pthread_mutex_lock(&lobby->lock);
    lobby->pool = NULL;
    while (lobby->has_guest)
        pthread_cond_wait(&lobby->changed, &lobby->lock);
    pthread_mutex_unlock(&lobby->lock);
}

void lobby_set_open(Lobby *lobby, bool is_open) {
    pthread_mutex_lock(&lobby->lock);
    lobby->is_open = is_open;
    pthread_cond_broadcast(&lobby->changed);
    pthread_mutex_unlock(&lobby->lock);
}

void lobby_help(Lobby *lobby) {
    pthread_mutex_lock(&lobby->lock);
    while (lobby->is_open) {
        if (!lobby->pool) {
            pthread_cond_wait(&lobby->changed, &lobby->lock);
            continue;
        }
        Worker *place = &lobby->pool->workers[lobby->place];
        lobby->pool = NULL;
        lobby->has_guest = true;
        pthread_mutex_unlock(&lobby->lock);
        run_worker(place);
        pthread_mutex_lock(&lobby->lock);
        lobby->has_guest = false;
        pthread_cond_broadcast(&lobby->changed);
    }
    pthread_mutex_unlock(&lobby->lock);
}

static bool run(const PoolSteps *steps, void *context, unsigned threads, unsigned jobs, Lobby *lobby, Error *error) {
    Pool pool = {
        .steps = steps,
        .context = context,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wake = PTHREAD_COND_INITIALIZER,
        .turn = PTHREAD_COND_INITIALIZER,
        .threads = threads,
        .started = 1,
        .spare_jobs = jobs,
        .alone_until = steps->starts_late ? cpu_microseconds(CLOCK_THREAD_CPUTIME_ID) + ALONE_MICROSECONDS : 0,
        .error = error,
    };
    pool.workers[0].pool = &pool;
    bool expects_guest = lobby && threads > 1 && admit_guest(lobby, &pool);
    run_worker(&pool.workers[0]);
    if (expects_guest)
        await_guest(lobby);
    for (unsigned i = 1; i < pool.started; i++)
        pthread_join(pool.workers[i].thread, NULL);
    free_jobs(steps, pool.oldest);
    free_jobs(steps, pool.unused);
    return !pool.failed;
}

bool pool_run(const PoolSteps *steps, void *context, unsigned threads, Error *error) {
    unsigned jobs = steps->is_frugal ? threads : threads + threads / 2 + 1;
    return run(steps, context, threads, jobs, NULL, error);
}

typedef struct {
    PoolTask *task;
    size_t count;
    void *context;
    bool shares_cpus; /* with the guest and whoever feeds it */
} Tasks;

static Step next_task(void *context, void *job, Error *error) {
    (void)error;
    return ((PoolJob *)job)->sequence < ((Tasks *)context)->count ? STEP_OK : STEP_END;
}

static bool do_task(void *context, void *job, Error *error) {
    const Tasks *tasks = context;
    if (tasks->shares_cpus)
        cpu_make_way();
    return tasks->task(tasks->context, ((PoolJob *)job)->sequence, ((PoolJob *)job)->worker, error);
}

bool lobby_for_each(Lobby *lobby, PoolTask *task, size_t count, void *context, unsigned threads, Error *error) {
    static const PoolSteps steps = {.job_size = sizeof(PoolJob), .produce = next_task, .work = do_task};
    return run(&steps, &(Tasks){task, count, context, lobby && threads > 1}, (unsigned)MIN(threads, MAX(count, 1U)),
               MOST_TASKS_AHEAD, lobby, error);
}

bool pool_for_each(PoolTask *task, size_t count, void *context, unsigned threads, Error *error) {
    return lobby_for_each(NULL, task, count, context, threads, error);
}

bool pool_wait_turn(PoolJob *job, Error *error) {
    Pool *pool = job->pool;
    if (!pool)
        return true;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopped && pool->oldest != job)
        pthread_cond_wait(&pool->turn, &pool->lock);
    bool stopped = pool->stopped;
    pthread_mutex_unlock(&pool->lock);
    return !stopped || error_canceled(error);
}
