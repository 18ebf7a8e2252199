/* Messages and the exit status. Call these from one thread at a time. */
#ifndef COMMON_REPORT_H
#define COMMON_REPORT_H

#include "tuple/frame.h"

void report_start(const char *tool);

/* Prints one line on standard error, with anything that could steer a terminal escaped. */
void report_message(const char *format, ...) PRINTF_LIKE(1);
/* Worsens the exit status. The message goes down the tuple stream with it, and is not printed here. */
void report_status(Status status, Slice message);
/* Prints the message and worsens the exit status. */
void report_problem(Status status, const char *format, ...) PRINTF_LIKE(2);
/* As report_problem, but silent for ERROR_CANCELED. */
void report_error(const Error *error);
/* Reports a source's `ignored_from`, if it is not 0. */
void report_ignored_bytes(const char *path, uint64_t ignored_from);

/* The status so far. Its message lasts until the status changes. */
Notice report_notice(void);

#endif
