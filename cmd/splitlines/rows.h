/* From a parser's fields to the output's rows: the columns on request, and bad records. */
#ifndef SPLITLINES_ROWS_H
#define SPLITLINES_ROWS_H

#include "splitlines/parser.h"

/* Where the parser's text lies in its file. */
typedef struct {
    uint64_t offset;
    uint64_t line; /* known only if the plan counts lines */
} TextPlace;

/* The batch borrows from the parser. With `keeps_bad`, it also has the bad rows. */
bool rows_assemble(Parser *parser, const PlanView *plan, TextPlace place, bool keeps_bad, Batch *batch, Error *error);

#endif
