/*
 * Lets a pipe's reader tell its writer which columns it uses, so that the rest are never parsed or sent.
 * The message is a set of record locks on the pipe itself: only its two ends can see them, they vanish with
 * the reader, and where locks do not work every column is sent. See tuples(5).
 */
#ifndef TUPLE_DEMAND_H
#define TUPLE_DEMAND_H

#include "base/bytes.h"

void demand_publish(int pipe, const Slice *names, size_t count, bool time_too);

/* Whether the reader has named its columns. */
bool demand_is_known(int pipe);
/* Once it has. May also be true of a few names that it did not give. */
bool demand_includes(int pipe, Slice name, bool is_time);

#endif
