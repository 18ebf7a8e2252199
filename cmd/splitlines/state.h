/* The file of --state: the marks that are committed, and those of a whole run that is not yet. */
#ifndef SPLITLINES_STATE_H
#define SPLITLINES_STATE_H

#include "base/output_file.h"
#include "splitlines/tail.h"

/* Zero-initialise it. */
typedef struct {
    const char *path;
    int lock;
    bool is_locked, is_prepared;
    Buffer committed, pending;
    bool has_pending_rejects; /* the last run could save bad records, and is not committed */
    uint64_t rejects_from;    /* where those start */
    OutputFile file;
} State;

/* Locks the state and reads it. A file that does not exist is a state in which nothing was read. */
bool state_open(State *state, const char *path, Error *error);
void state_close(State *state);

/* Gives the tail the committed marks, and withdraws any run that was not committed, its bad records too. */
bool state_begin_run(State *state, Tail *tail, Error *error);
/* In two steps, so that all that can fail comes before the output's end, and nothing shows until after it. */
bool state_prepare_end(State *state, Tail *tail, Error *error);
bool state_end_run(State *state, Error *error);

bool state_commit(State *state, Error *error);

#endif
