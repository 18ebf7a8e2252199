/* --since and --until. Every record's time is looked at, so the order of the lines does not matter. */
#ifndef SPLITLINES_SLICE_H
#define SPLITLINES_SLICE_H

#include "splitlines/parser.h"

/* Sets the settings' bounds from the options' text. */
bool slice_read_bounds(Settings *settings, Error *error);
/* Narrows the selection to the records within the bounds. One without a readable time is bad. */
bool slice_rows(Parser *parser, Error *error);

#endif
