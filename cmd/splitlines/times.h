/* Times in logs: missing years, zones, and --time-format. */
#ifndef SPLITLINES_TIMES_H
#define SPLITLINES_TIMES_H

#include "base/calendar.h"
#include "splitlines/input.h"

enum { MILLION = 1000000, BILLION = 1000000000 };

/* In seconds: far from overflow, and from any time that a record can have. */
#define TIMES_FAR (INT64_C(1) << 60)

static inline int64_t times_whole_seconds(Int128 nanoseconds) {
    if (LIKELY(nanoseconds == (int64_t)nanoseconds))
        return floor_divide((int64_t)nanoseconds, BILLION);
    Int128 seconds = nanoseconds / BILLION - (nanoseconds % BILLION < 0);
    return (int64_t)MIN(MAX(seconds, -TIMES_FAR), TIMES_FAR);
}

/* Reads the times of one batch. It remembers the last date, which the next line nearly always shares. */
typedef struct {
    const Input *input;
    uint8_t date[16 + 8];
    size_t date_size;
    int64_t midnight; /* on the wall clock */
    bool has_one_offset;
    int32_t offset; /* of that whole day */
} TimeReader;

/* Each takes a time off the front of padded text. A false result leaves the text anywhere. */

/* 2026-03-01T10:00:00.5+01:00, also with a space, slashes, a decimal comma, or a year of two digits */
bool times_take_numeric(TimeReader *reader, Slice *text, Value *time);
/* [Sun ]Mar  1 10:00:00[.5][ 2026] */
bool times_take_named(TimeReader *reader, Slice *text, Value *time);

/* Whether the text starts with digits and separators as such a time does, valid or not. */
bool times_look_numeric(Slice text);

/* A whole value of the time column, by --time-format if there is one. */
bool times_read(TimeReader *reader, Slice text, Value *time);

static inline int64_t times_seconds_of(const TimeReader *reader, const Value *time) {
    return times_whole_seconds(value_to_nanoseconds(time, reader->input->settings->tool.zone));
}

static inline bool times_knows_date(const TimeReader *reader, Slice date) {
    return reader->date_size == date.size && equal_padded(reader->date, date.data, date.size);
}

enum { ISO_DATE_SIZE = 10, ISO_SECONDS_END = 19 };

/* The usual spelling, 2026-03-01T10:00:00Z, maybe with up to eight decimals. Date and clock are not checked. */
static inline bool times_is_plain_utc(Slice text) {
    if (text.size <= ISO_SECONDS_END || text.data[text.size - 1] != 'Z' || text.data[ISO_DATE_SIZE] != 'T')
        return false;
    Slice fraction = slice_between(text.data + ISO_SECONDS_END, text.data + text.size - 1);
    size_t decimals = fraction.size - 1;
    return !fraction.size || (fraction.data[0] == '.' && decimals >= 1 && decimals <= 8 &&
                              number_parse_short(fraction.data + 1, decimals) >= 0);
}

/* The whole seconds of such a value, or NO_TIME. */
static inline int64_t times_read_seconds(TimeReader *reader, Slice text) {
    if (times_knows_date(reader, (Slice){text.data, ISO_DATE_SIZE}) && times_is_plain_utc(text)) {
        int32_t clock = calendar_read_clock(text.data + ISO_DATE_SIZE + 1);
        if (clock >= 0)
            return reader->midnight + clock;
    }
    Value time;
    return times_read(reader, text, &time) ? times_seconds_of(reader, &time) : NO_TIME;
}

/* Which of these columns is the time by its name alone, or NO_COLUMN. */
uint32_t times_find_column(const Field *fields, uint32_t count);
bool times_is_time_name(Slice name);

#endif
