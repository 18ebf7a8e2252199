#include "base/calendar.h"

#include "base/number.h"

/* The arithmetic starts each year in March, so that the leap day comes last. */
enum { DAYS_PER_ERA = 146097, DAYS_BEFORE_1970 = 719468 };

bool calendar_is_valid(Date date) {
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = date.year % 4 == 0 && (date.year % 100 != 0 || date.year % 400 == 0);
    return date.month - 1 < 12 && date.day - 1 < lengths[date.month - 1] + (unsigned)(leap && date.month == 2);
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

static unsigned take_number(Cursor *text, size_t fewest, size_t most) {
    unsigned value = 0;
    size_t count = 0;
    for (; count < most && text->at < text->end && is_digit(*text->at); count++)
        value = value * 10 + (unsigned)(*text->at++ - '0');
    if (count < fewest)
        cursor_fail(text);
    return value;
}

static bool take(Cursor *text, uint8_t byte) {
    bool found = text->at < text->end && *text->at == byte;
    text->at += found;
    return found;
}

static bool take_clock(Cursor *text, WrittenTime *time) {
    unsigned hour = take_number(text, 1, 2), second = 0;
    if (!take(text, ':'))
        return false;
    unsigned minute = take_number(text, 2, 2);
    if (take(text, ':')) {
        second = take_number(text, 2, 2);
        if (take(text, '.') || take(text, ',')) {
            const uint8_t *start = text->at;
            time->fraction = take_number(text, 1, 9);
            time->scale = (uint8_t)(text->failed ? 0 : text->at - start);
        }
    }
    time->has_clock = true;
    time->seconds += hour * 3600 + minute * 60 + second;
    /* A leap second counts as the second after it, as in POSIX time. */
    return !text->failed && hour < 24 && minute < 60 && (second < 60 || (second == 60 && minute == 59));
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

bool calendar_parse(Slice text, WrittenTime *time) {
    Cursor cursor = cursor_over(slice_trim(text));
    Date date = {.year = take_number(&cursor, 4, 4)};
    uint8_t separator = cursor_byte(&cursor);
    date.month = take_number(&cursor, 1, 2);
    if ((separator != '-' && separator != '/' && separator != '.') || !take(&cursor, separator))
        return false;
    date.day = take_number(&cursor, 1, 2);
    if (cursor.failed || !calendar_is_valid(date))
        return false;
    *time = (WrittenTime){.seconds = calendar_to_days(date) * SECONDS_PER_DAY};
    if (!cursor_left(&cursor))
        return true;
    if (!(take(&cursor, 'T') || take(&cursor, ' ') || take(&cursor, 't')) || !take_clock(&cursor, time))
        return false;
    take(&cursor, ' ');
    time->has_offset = cursor_left(&cursor) > 0;
    return !time->has_offset || calendar_parse_offset(slice_between(cursor.at, cursor.end), &time->offset);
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
    number_put_unsigned(to, 1000000000 + (uint64_t)nanoseconds);
    *to = '.';
    return to + (nanoseconds % 1000000 == 0 ? 4 : nanoseconds % 1000 == 0 ? 7 : 10);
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
