/* The proleptic Gregorian calendar, and dates and times as ISO 8601 text. */
#ifndef BASE_CALENDAR_H
#define BASE_CALENDAR_H

#include "base/bytes.h"

enum { SECONDS_PER_DAY = 86400, CALENDAR_TEXT_MAX = 80 };

typedef struct {
    int64_t year;
    unsigned month, day;
} Date;

/* A time as it was written. */
typedef struct {
    int64_t seconds; /* on its own clock, from 1970 or from midnight */
    uint32_t fraction;
    uint8_t scale; /* the digits in `fraction`, at most 9 */
    bool has_clock, has_offset;
    int32_t offset; /* seconds east of UTC */
} WrittenTime;

static inline int64_t floor_divide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }

bool calendar_is_valid(Date date);
/* Days count from 1970-01-01. */
int64_t calendar_to_days(Date date);
Date calendar_from_days(int64_t days);

/* 0 is Sunday. */
static inline int64_t calendar_weekday(int64_t days) { return (days % 7 + 11) % 7; }

/* 1 to 12 for the three bytes of an English abbreviation in any case, else 0. */
unsigned calendar_month_named(const uint8_t *name);

/* YYYY-MM-DD (or with / or .), then maybe [T ]HH:MM[:SS[.fraction]], then maybe Z, UTC or an offset. */
bool calendar_parse(Slice text, WrittenTime *time);
/* HH:MM[:SS[.fraction]] */
bool calendar_parse_clock(Slice text, WrittenTime *time);
/* Z, UTC, GMT, +HH, +HHMM or +HH:MM */
bool calendar_parse_offset(Slice text, int32_t *offset);

/* Each writes the text and returns its end. A fraction has 3, 6 or 9 digits, the fewest that hold it. */
uint8_t *calendar_put_date(uint8_t *to, int64_t days);
uint8_t *calendar_put_clock(uint8_t *to, unsigned seconds, uint32_t nanoseconds);
uint8_t *calendar_put_offset(uint8_t *to, int32_t offset);

#endif
