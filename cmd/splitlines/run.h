/* Reads the inputs in chunks, parses those on all threads, and writes their rows in order. */
#ifndef SPLITLINES_RUN_H
#define SPLITLINES_RUN_H

#include "splitlines/plan.h"

/* The inputs that are not open yet need only their path. */
bool run_inputs(Settings *settings, Input *inputs, Plan *plan, Sink *sink, Error *error);

#endif
