/* The plan at one moment. It never changes, so jobs may keep it while more columns appear. */
#ifndef SPLITLINES_VIEW_H
#define SPLITLINES_VIEW_H

#include "tuple/schema.h"

/* Columns that exist on request. An origin below META_RAW is the number of an input column. */
enum { META_RAW = SCHEMA_MAX_COLUMNS, META_FILE, META_OFFSET, META_LINE, META_UNPARSED };

/* Keys that are themselves data, such as request numbers, would otherwise each become a column. */
enum { MAX_KEYS = 10000 };

static inline bool explain_many_keys(Error *error) {
    return error_set(error, "more than %d different keys, which is the limit; name the wanted ones with -c", MAX_KEYS);
}

typedef struct {
    const Field *declared; /* by --schema or --time, or NULL */
    uint32_t output;       /* its place in the output, or NO_COLUMN */
} ColumnUse;

typedef struct {
    const Schema *inputs, *output;
    const ColumnUse *uses;   /* by input column */
    const uint32_t *origins; /* by output column */
    const bool *unread;      /* by output column: the next tool does not read it; NULL until it says */
    uint32_t time_column;    /* of the inputs, or NO_COLUMN */
    bool needs_time;
} PlanView;

static inline bool plan_sends(const PlanView *plan, uint32_t output) {
    return output != NO_COLUMN && !(plan->unread && plan->unread[output]);
}

/* A declared type is checked even in a column that is dropped, so that -c never changes the rows. */
static inline bool plan_needs(const PlanView *plan, uint32_t column) {
    return plan->uses[column].declared || (plan->needs_time && column == plan->time_column) ||
           plan_sends(plan, plan->uses[column].output);
}

#endif
