#include "base/errand.h"

#include <errno.h>

static void *run(void *argument) {
    Errand *errand = argument;
    errand->failed = !errand->work(errand->context, &errand->error);
    return NULL;
}

bool errand_try_start(Errand *errand, ErrandWork *work, void *context) {
    errand->work = work;
    errand->context = context;
    errno = pthread_create(&errand->thread, NULL, run, errand);
    return errand->is_running = !errno;
}

void errand_start(Errand *errand, ErrandWork *work, void *context) {
    if (!errand_try_start(errand, work, context))
        run(errand);
}

bool errand_finish(Errand *errand, Error *error) {
    if (errand->is_running)
        pthread_join(errand->thread, NULL);
    errand->is_running = false;
    if (errand->failed)
        *error = errand->error;
    return !errand->failed;
}
