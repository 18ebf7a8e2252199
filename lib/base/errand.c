#include "base/errand.h"

static void *run(void *argument) {
    Errand *errand = argument;
    errand->failed = !errand->work(errand->context, &errand->error);
    return NULL;
}

void errand_start(Errand *errand, bool (*work)(void *context, Error *error), void *context) {
    errand->work = work;
    errand->context = context;
    errand->is_running = pthread_create(&errand->thread, NULL, run, errand) == 0;
    if (!errand->is_running)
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
