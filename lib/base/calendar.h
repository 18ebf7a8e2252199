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

/* The seconds in HH:MM:SS, or -1. A leap second counts as the second after it, as in POSIX time. */
static inline int32_t calendar_read_clock(const uint8_t *text) {
    const uint64_t colons = UINT64_C(0x0000ff0000ff0000), ones = UINT64_MAX / 255;
    /* In a good clock this leaves 0 for each colon, and its value for each digit. */
    uint64_t digits = load64(text) ^ load64("00:00:00");
    uint64_t pairs = digits * 10 + (digits >> 8);
    unsigned hours = pairs & 0xff, minutes = pairs >> 24 & 0xff, seconds = pairs >> 48 & 0xff;
    uint64_t misfits = (digits & colons) | ((digits | (digits + ones * 6)) & ones * 0xf0);
    if (misfits || hours > 23 || minutes > 59 || seconds > (minutes == 59 ? 60U : 59U))
        return -1;
    return (int32_t)(hours * 3600 + minutes * 60 + seconds);
}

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
