/* Which columns go out, where each comes from, and so what must be parsed. */
#ifndef SPLITLINES_PLAN_H
#define SPLITLINES_PLAN_H

#include "splitlines/input.h"

/* Columns that exist on request. An origin below META_RAW is the number of an input column. */
enum { META_RAW = SCHEMA_MAX_COLUMNS, META_FILE, META_OFFSET, META_LINE, META_UNPARSED, META_END };

typedef struct {
    const Field *declared; /* by --schema, or NULL */
    uint32_t output;       /* its first place in the output, or NO_COLUMN */
} ColumnUse;

/* The plan at one moment. It never changes, so jobs may keep it while more columns appear. */
typedef struct {
    const Schema *inputs, *output;
    const ColumnUse *uses;   /* by input column */
    const uint32_t *origins; /* by output column */
    const bool *unread;      /* by output column: the next tool does not read it; NULL until it says */
} PlanView;

/* Zero-initialise it and set `settings`. */
typedef struct {
    const Settings *settings;
    SchemaUnion inputs, output;
    const Format *format; /* of the first input added, which the others must share */
    const char *model_name;
    PlanView view;
    ColumnUse *uses;
    uint32_t *origins;
    uint32_t planned; /* input columns so far */
    bool takes_all;
    InputNeeds needs;
    Arena arena;
} Plan;

/* Takes in an input's columns, and sets its places. */
bool plan_add_input(Plan *plan, Input *input, Error *error);
/* Once the inputs that can be seen in advance are added, chooses the output's columns. */
bool plan_start(Plan *plan, Error *error);
/* Learns which columns the reader of `pipe` uses, if it has said so by now. */
void plan_ask_reader(Plan *plan, int pipe);
void plan_free(Plan *plan);

#endif
