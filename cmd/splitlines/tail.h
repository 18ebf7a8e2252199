/* The feed of logs that grow and are rotated: once from where some marks say, or on and on with -F. */
#ifndef SPLITLINES_TAIL_H
#define SPLITLINES_TAIL_H

#include "splitlines/feed.h"
#include "splitlines/logs.h"

typedef struct {
    Feed feed;
    Logs logs;
    bool knows_formats; /* some mark has one */
    size_t next;
    Buffer retired; /* Reading *: those whose last piece may not be consumed yet */
    bool has_given, is_ending;
    uint64_t signature;
    Deadline look_at, rescan_at;
} Tail;

void tail_open(Tail *tail, Settings *settings, Plan *plan);
/* After a run without -F: brings the marks up to the records that were written. */
void tail_settle(Tail *tail);
void tail_close(Tail *tail);

#endif
