/* The types that --schema and --time declare. */
#ifndef SPLITLINES_CONVERT_H
#define SPLITLINES_CONVERT_H

#include "splitlines/parser.h"

/* Gives the fields their declared types, and rejects the rows that do not fit them. */
bool convert_fields(Parser *parser, const PlanView *plan, Error *error);

#endif
