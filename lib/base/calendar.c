#include "base/calendar.h"

#include "base/number.h"
#include "base/take.h"

/* The arithmetic starts each year in March, so that the leap day comes last. An era is 400 years. */
enum { DAYS_PER_ERA = 146097, DAYS_BEFORE_1970 = 719468 };

bool calendar_is_valid(Date date) {
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    if (date.month < 1 || date.month > 12 || date.day < 1)
        return false;
    bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    return date.day <= (leap && date.month == 2 ? 29 : lengths[date.month - 1]);
}

int64_t calendar_to_days(Date date) {
    int64_t year = date.year - (date.month <= 2), era = floor_divide(year, 400);
    int64_t years = year - era * 400, months = (date.month + 9) % 12;
    return era * DAYS_PER_ERA + years * 365 + years / 4 - years / 100 + (153 * months + 2) / 5 + date.day - 1 -
           DAYS_BEFORE_1970;
}

Date calendar_from_days(int64_t days) {
    days += DAYS_BEFORE_1970;
    int64_t era = floor_divide(days, DAYS_PER_ERA);
    unsigned rest = (unsigned)(days - era * DAYS_PER_ERA);
    unsigned years = (rest - rest / 1460 + rest / 36524 - rest / 146096) / 365;
    rest -= 365 * years + years / 4 - years / 100;
    unsigned months = (5 * rest + 2) / 153, month = (months + 2) % 12 + 1;
    return (Date){era * 400 + years + (month <= 2), month, rest - (153 * months + 2) / 5 + 1};
}

unsigned calendar_month_named(const uint8_t *name) {
    static const char names[12][4] = {"jan", "feb", "mar", "apr", "may", "jun",
                                      "jul", "aug", "sep", "oct", "nov", "dec"};
    for (unsigned month = 0; month < 12; month++)
        if (slice_is_word((Slice){name, 3}, names[month]))
            return month + 1;
    return 0;
}

static bool take(Cursor *text, uint8_t byte) {
    bool found = text->at < text->end && *text->at == byte;
    text->at += found;
    return found;
}

/* Reads H:MM:SS, H:MM or HH:MM by laying it over a full clock. */
static int32_t take_short_clock(Cursor *text, bool *has_seconds) {
    uint8_t full[] = "00:00:00";
    size_t hour_digits = cursor_left(text) > 1 && text->at[1] == ':' ? 1 : 2;
    size_t minutes_end = hour_digits + strlen(":MM");
    *has_seconds = cursor_left(text) > minutes_end && text->at[minutes_end] == ':';
    Slice given = cursor_take(text, *has_seconds ? minutes_end + strlen(":SS") : minutes_end);
    memcpy(full + 2 - hour_digits, given.data, given.size);
    return text->failed ? -1 : calendar_read_clock(full);
}

ALWAYS_INLINE bool take_clock(Cursor *text, WrittenTime *time) {
    bool has_seconds = true;
    int32_t seconds = cursor_left(text) >= 8 ? calendar_read_clock(text->at) : -1;
    if (LIKELY(seconds >= 0))
        text->at += 8;
    else
        seconds = take_short_clock(text, &has_seconds);
    if (has_seconds && (take(text, '.') || take(text, ','))) {
        const uint8_t *start = text->at;
        time->fraction = take_number(text, 1, 9);
        time->scale = (uint8_t)(text->failed ? 0 : text->at - start);
    }
    time->has_clock = true;
    time->seconds += seconds;
    return !text->failed && seconds >= 0;
}

bool calendar_parse_offset(Slice text, int32_t *offset) {
    *offset = 0;
    if (slice_is_word(text, "z") || slice_is_word(text, "utc") || slice_is_word(text, "gmt"))
        return true;
    Cursor cursor = cursor_over(text);
    bool west = take(&cursor, '-');
    if (!west && !take(&cursor, '+'))
        return false;
    unsigned hours = take_number(&cursor, 2, 2);
    unsigned minutes = take(&cursor, ':') || cursor_left(&cursor) ? take_number(&cursor, 2, 2) : 0;
    unsigned seconds = take(&cursor, ':') ? take_number(&cursor, 2, 2) : 0;
    *offset = (west ? -1 : 1) * (int32_t)(hours * 3600 + minutes * 60 + seconds);
    return !cursor.failed && !cursor_left(&cursor) && hours < 24 && minutes < 60 && seconds < 60;
}

static bool take_date(Cursor *text, int64_t *days) {
    Date date = {.year = take_number(text, 4, 4)};
    uint8_t separator = cursor_byte(text);
    date.month = take_number(text, 1, 2);
    if ((separator != '-' && separator != '/' && separator != '.') || !take(text, separator))
        return false;
    date.day = take_number(text, 1, 2);
    *days = calendar_to_days(date);
    return !text->failed && calendar_is_valid(date);
}

/* The next row nearly always has the same date, so each thread remembers its last one of full length. */
ALWAYS_INLINE bool recall_date(Cursor *text, int64_t *days) {
    static _Thread_local struct {
        uint8_t text[10];
        int64_t days;
    } last = {{'1', '9', '7', '0', '-', '0', '1', '-', '0', '1'}, 0};
    Cursor rest = *text;
    if (cursor_left(text) >= sizeof last.text && memcmp(text->at, last.text, sizeof last.text) == 0) {
        text->at += sizeof last.text;
        *days = last.days;
        return true;
    }
    if (!take_date(&rest, days))
        return false;
    if (rest.at == text->at + sizeof last.text) {
        memcpy(last.text, text->at, sizeof last.text);
        last.days = *days;
    }
    text->at = rest.at;
    return true;
}

bool calendar_parse(Slice text, WrittenTime *time) {
    Cursor cursor = cursor_over(slice_trim(text));
    int64_t days;
    if (!recall_date(&cursor, &days))
        return false;
    *time = (WrittenTime){.seconds = days * SECONDS_PER_DAY};
    if (!cursor_left(&cursor))
        return true;
    if (!(take(&cursor, 'T') || take(&cursor, ' ') || take(&cursor, 't')) || !take_clock(&cursor, time))
        return false;
    take(&cursor, ' ');
    time->has_offset = cursor_left(&cursor) > 0;
    return !time->has_offset || (cursor_left(&cursor) == 1 && *cursor.at == 'Z') ||
           calendar_parse_offset(slice_between(cursor.at, cursor.end), &time->offset);
}

bool calendar_parse_clock(Slice text, WrittenTime *time) {
    Cursor cursor = cursor_over(slice_trim(text));
    *time = (WrittenTime){0};
    return take_clock(&cursor, time) && !cursor_left(&cursor);
}

static uint8_t *put_part(uint8_t *to, uint8_t separator, unsigned value) {
    *to = separator;
    return number_put_two_digits(to + 1, value);
}

uint8_t *calendar_put_date(uint8_t *to, int64_t days) {
    Date date = calendar_from_days(days);
    if (date.year < 0 || date.year > 9999)
        *to++ = date.year < 0 ? '-' : '+';
    uint64_t year = (uint64_t)(date.year < 0 ? -date.year : date.year);
    to = year > 9999 ? number_put_unsigned(to, year / 100) : number_put_two_digits(to, (unsigned)year / 100);
    to = number_put_two_digits(to, (unsigned)(year % 100));
    return put_part(put_part(to, '-', date.month), '-', date.day);
}

uint8_t *calendar_put_clock(uint8_t *to, unsigned seconds, uint32_t nanoseconds) {
    to = put_part(put_part(number_put_two_digits(to, seconds / 3600), ':', seconds / 60 % 60), ':', seconds % 60);
    if (!nanoseconds)
        return to;
    /* A leading 1 keeps the fraction's zeros, and the point then takes its place. */
    number_put_unsigned(to, 1000000000 + (uint64_t)nanoseconds);
    *to++ = '.';
    if (nanoseconds % 1000000 == 0)
        return to + 3;
    return to + (nanoseconds % 1000 == 0 ? 6 : 9);
}

uint8_t *calendar_put_offset(uint8_t *to, int32_t offset) {
    if (!offset) {
        *to = 'Z';
        return to + 1;
    }
    unsigned size = (unsigned)(offset < 0 ? -offset : offset);
    to = put_part(put_part(to, offset < 0 ? '-' : '+', size / 3600), ':', size / 60 % 60);
    return size % 60 ? put_part(to, ':', size % 60) : to;
}
