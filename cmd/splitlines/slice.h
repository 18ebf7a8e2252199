/* --since and --until. Every record's time is looked at, so the order of the lines does not matter. */
#ifndef SPLITLINES_SLICE_H
#define SPLITLINES_SLICE_H

#include "splitlines/parser.h"

/* Sets the settings' bounds from the options' text. */
bool slice_read_bounds(Settings *settings, Error *error);

/* Before the split: drops the records whose time can be read at a glance, and lies outside the bounds. */
bool slice_glance(Parser *parser, Error *error);
/* After it: decides on the others. One without a readable time is bad. */
bool slice_rows(Parser *parser, Error *error);

/* The times of some records, in whole seconds. */
typedef struct {
    int64_t earliest, latest; /* the wrong way round if there are none */
    int64_t setback;          /* the most that one is earlier than one before it */
    bool has_timeless;
} TimeSpan;

#define EMPTY_SPAN ((TimeSpan){INT64_MAX, INT64_MIN, 0, false})

/* Takes in the parser's batch, with the records that were dropped. */
void slice_widen_span(TimeSpan *span, const Parser *parser);

static inline bool slice_may_hold(const Settings *settings, int64_t earliest, int64_t latest) {
    return latest >= settings->first_second && earliest < settings->end_second;
}

#endif
