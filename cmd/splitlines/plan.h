/* Which columns go out, where each comes from, and so what must be parsed. */
#ifndef SPLITLINES_PLAN_H
#define SPLITLINES_PLAN_H

#include "splitlines/input.h"
#include "splitlines/view.h"

/* Start it as PLAN_FOR. Once threads run, hold the lock for each call that does not take it. */
typedef struct {
    const Settings *settings;
    pthread_mutex_t lock;
    SchemaUnion inputs, output;
    const Format *format; /* of the first input added, which the others must share */
    const char *model_name;
    PlanView view;
    ColumnUse *uses;
    uint32_t *origins;
    bool *unread;
    uint32_t planned; /* input columns so far */
    Buffer promised;  /* uint32_t: columns that were named before any record had them */
    Names aliases;    /* keys that turned out to be those, in another case */
    Buffer aliased;   /* uint32_t: their columns */
    bool takes_all;
    int reader; /* the pipe whose reader has said what it needs */
    InputNeeds needs;
    Arena arena;
} Plan;

#define PLAN_FOR(given) ((Plan){.settings = (given), .lock = PTHREAD_MUTEX_INITIALIZER})

/* Takes in an input's columns, and sets its places. Takes the lock. */
bool plan_add_input(Plan *plan, Input *input, Error *error);
/* For a plan without any other. `input` may be NULL. */
bool plan_add_empty_input(Plan *plan, const Input *input, Error *error);
/* Takes the lock. */
PlanView plan_view(Plan *plan);
/* Once the inputs that can be seen in advance are added, chooses the output's columns. */
bool plan_start(Plan *plan, Error *error);
/* Learns which columns the reader of `pipe` uses, if it has said so by now. */
void plan_ask_reader(Plan *plan, int pipe);

/* Sets a key's column, or NO_COLUMN if it is not wanted. False if that takes plan_add_key. */
bool plan_find_key(const Plan *plan, Slice name, uint32_t *column);
/* Must be called in the order of the records. */
bool plan_add_key(Plan *plan, Slice name, uint32_t *column, Error *error);
/* Warns of named columns that no record had. */
void plan_warn_unseen(const Plan *plan);

void plan_free(Plan *plan);

#endif
