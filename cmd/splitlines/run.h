/* Parses a feed's pieces on all threads, and writes their rows in order. */
#ifndef SPLITLINES_RUN_H
#define SPLITLINES_RUN_H

#include "splitlines/feed.h"

/* For a feed that is surveyed. Without a sink, records are only looked at, and bad ones are not reported. */
bool run_feed(Feed *feed, Sink *sink, Error *error);

#endif
