/* One piece of work that goes on beside the caller's. */
#ifndef BASE_ERRAND_H
#define BASE_ERRAND_H

#include "base/error.h"

#include <pthread.h>

typedef bool ErrandWork(void *context, Error *error);

/* Zero-initialise it to start. */
typedef struct {
    pthread_t thread;
    bool is_running, failed;
    ErrandWork *work;
    void *context;
    Error error;
} Errand;

/* If no thread is to be had, the work is done before this returns. */
void errand_start(Errand *errand, ErrandWork *work, void *context);
/* For work that waits on the caller. False leaves the cause in errno. */
bool errand_try_start(Errand *errand, ErrandWork *work, void *context);
/* Waits for it, if there is one, and gives its result. */
bool errand_finish(Errand *errand, Error *error);

#endif
