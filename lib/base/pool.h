/*
 * An ordered thread pool. Jobs are produced one at a time, worked on in parallel and consumed in the order
 * they were produced. A thread usually carries its job through all three steps, so the data stays in its cache.
 */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "base/error.h"

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

enum { POOL_MAX_THREADS = 256 };

typedef struct Pool Pool;

/* The first member of the caller's job. Jobs start zeroed and are reused, so they can keep their buffers. */
typedef struct PoolJob {
    Pool *pool;
    uint64_t sequence;
    unsigned worker; /* below the thread count, and unique among the jobs being worked on */
    Error error;
    bool is_slight; /* for `produce` to set: the work takes less time than waking a thread */
    bool failed, ready;
    struct PoolJob *next;
} PoolJob;

typedef struct {
    size_t job_size;
    /* STEP_END: there are no more jobs. STEP_FAILED is reported after the earlier jobs are consumed. */
    Step (*produce)(void *context, void *job, Error *error);
    bool (*work)(void *context, void *job, Error *error);
    /* May be NULL. Also sees a job whose work failed, with `failed` set. STEP_END stops the pool. */
    Step (*consume)(void *context, void *job, Error *error);
    /* May be NULL. Frees what a job holds. */
    void (*release)(void *job);
    /* May be NULL. Called on an early stop, to wake a `produce` that waits for input. */
    void (*interrupt)(void *context);
    /* All the jobs may well take less time than threads take to start, so those wait until there is more to do. */
    bool starts_late;
    bool is_frugal; /* jobs are large, so there is only one for each thread */
} PoolSteps;

/* Runs to the end on `threads` threads, the caller's among them. Reports the earliest job's failure. */
bool pool_run(const PoolSteps *steps, void *context, unsigned threads, Error *error);

typedef bool PoolTask(void *context, size_t index, unsigned worker, Error *error);

/* Does the tasks below `count` in the same way. Others go on past a long one, by up to 1,024 tasks. */
bool pool_for_each(PoolTask *task, size_t count, void *context, unsigned threads, Error *error);

/*
 * Lets a thread that would only wait for another's tasks do some of them. It has a CPU already, whereas a new thread
 * may be put behind a busy one for milliseconds.
 */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_open, has_guest;
    Pool *pool; /* that a guest could join now, as this worker */
    unsigned place;
} Lobby;

#define LOBBY_INITIALIZER \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

void lobby_set_open(Lobby *lobby, bool is_open);
/* As pool_for_each. While the lobby is open, the last thread's place is left to its guest, who may never come. */
bool lobby_for_each(Lobby *lobby, PoolTask *task, size_t count, void *context, unsigned threads, Error *error);
/* For one guest: works on those tasks until the lobby closes. */
void lobby_help(Lobby *lobby);

/* For `work`: waits until all earlier jobs are consumed, after which it may do what `consume` may. A job
 * outside any pool does not wait. */
bool pool_wait_turn(PoolJob *job, Error *error);

#endif
