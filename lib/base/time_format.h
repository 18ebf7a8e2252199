/* Times by strftime's codes, with fractions (%f, %g, %n), and spans of time. The C library has no fractions. */
#ifndef BASE_TIME_FORMAT_H
#define BASE_TIME_FORMAT_H

#include "base/buffer.h"
#include "base/calendar.h"

/* A usage error for a code that is not known here. */
bool time_format_check(Slice format, bool for_reading, Error *error);
bool time_format_has_year(Slice format);
/* The whole text must fit. `year` stands in where the format has none. */
bool time_format_read(Slice format, Slice text, int64_t year, WrittenTime *time);
/* `seconds` is on the wall clock, which is `offset` east of UTC. */
void time_format_write(Buffer *out, Slice format, int64_t seconds, uint32_t nanoseconds, int32_t offset);

/* Months and days vary in length, so they are kept apart. */
typedef struct {
    int64_t months, days, microseconds;
} Interval;

/* Counts and units: 90s, 2h30m, 1.5 hours, '1 day 2 hours'. */
bool interval_parse(Slice text, Interval *interval);

#endif
