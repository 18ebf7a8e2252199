#include "base/time_format.h"

#include "base/number.h"

#include <inttypes.h>

static const char *const month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                          "July",    "August",   "September", "October", "November", "December"};
static const char *const day_names[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

/* Takes a literal byte, which it returns with `code` 0, or a code. */
static uint8_t take_item(Slice *format, uint8_t *code, bool *unpadded) {
    uint8_t byte = format->data[0];
    *unpadded = byte == '%' && format->size > 2 && format->data[1] == '-';
    *code = byte != '%' ? 0 : format->size > 1 ? format->data[1 + *unpadded] : '?';
    *format = slice_from(*format, MIN(format->size, (size_t)(1 + (byte == '%') + *unpadded)));
    *code = *code == '%' ? 0 : *code;
    return byte;
}

static const char *expansion(uint8_t code) {
    return code == 'F'   ? "%Y-%m-%d"
           : code == 'T' ? "%H:%M:%S"
           : code == 'R' ? "%H:%M"
           : code == 'D' ? "%m/%d/%y"
                         : NULL;
}

static uint8_t first_code(Slice format, const char *codes, bool among) {
    uint8_t code;
    for (bool unpadded; format.size;)
        if (take_item(&format, &code, &unpadded) && code && (strchr(codes, code) != NULL) == among)
            return code;
    return 0;
}

bool time_format_check(Slice format, bool for_reading, Error *error) {
    uint8_t code =
        first_code(format, for_reading ? "aAbBdDefFghHIjmMnpRsSTyYzZ" : "aAbBdDefFgGhHIjmMnpRsSTuUVwWyYz", false);
    return !code ||
           error_usage(error, "%%%c is not a time code that can be %s", code, for_reading ? "read" : "written");
}

bool time_format_has_year(Slice format) { return first_code(format, "YyFDs", true); }

typedef struct {
    Cursor text;
    Date date;
    int64_t hour, minute, second, day_of_year;
    int half; /* 1 for AM, 2 for PM */
    WrittenTime time;
} Reading;

static int64_t take_number(Cursor *text, size_t fewest, size_t most) {
    int64_t value = 0;
    size_t count = 0;
    for (; count < most && text->at < text->end && is_digit(*text->at); count++)
        value = value * 10 + (*text->at++ - '0');
    if (count < fewest)
        cursor_fail(text);
    return value;
}

static unsigned take_name(Cursor *text, const char *const *names, unsigned count) {
    for (unsigned i = 0; i < 2 * count; i++) {
        Slice name = slice_of(names[i % count]);
        name.size = i < count ? name.size : MIN(name.size, (size_t)3);
        if (cursor_left(text) >= name.size && slice_equal_ignoring_case((Slice){text->at, name.size}, name)) {
            text->at += name.size;
            return i % count + 1;
        }
    }
    cursor_fail(text);
    return 0;
}

static void take_offset(Reading *reading) {
    Cursor *text = &reading->text;
    size_t size = MIN(cursor_left(text), (size_t)6);
    while (size && !calendar_parse_offset((Slice){text->at, size}, &reading->time.offset))
        size--;
    reading->time.has_offset = true;
    cursor_take(text, size ? size : SIZE_MAX);
}

static void skip_blanks(Cursor *text) {
    while (text->at < text->end && *text->at == ' ')
        text->at++;
}

static void read_code(Reading *reading, uint8_t code) {
    Cursor *text = &reading->text;
    const uint8_t *start = text->at;
    switch (code) {
    case 'Y': reading->date.year = take_number(text, 4, 4); break;
    case 'y': reading->date.year = 1969 + (take_number(text, 2, 2) + 31) % 100; break;
    case 'm': reading->date.month = (unsigned)take_number(text, 1, 2); break;
    case 'b':
    case 'B':
    case 'h': reading->date.month = take_name(text, month_names, 12); break;
    case 'a':
    case 'A': take_name(text, day_names, 7); break;
    case 'd':
    case 'e':
        skip_blanks(text);
        reading->date.day = (unsigned)take_number(text, 1, 2);
        break;
    case 'j': reading->day_of_year = take_number(text, 1, 3); break;
    case 'H':
    case 'I': reading->hour = take_number(text, 1, 2); break;
    case 'M': reading->minute = take_number(text, 1, 2); break;
    case 'S': reading->second = take_number(text, 1, 2); break;
    case 'p': reading->half = (int)take_name(text, (const char *const[]){"am", "pm"}, 2); break;
    case 'z':
    case 'Z': take_offset(reading); break;
    case 's':
        reading->time = (WrittenTime){.seconds = take_number(text, 1, 12), .has_offset = true};
        reading->date = (Date){1970, 1, 1};
        break;
    default:
        reading->time.fraction = (uint32_t)take_number(text, 1, 9);
        reading->time.scale = (uint8_t)(text->failed ? 0 : text->at - start);
    }
}

static void read_items(Reading *reading, Slice format) {
    while (format.size && !reading->text.failed) {
        uint8_t code;
        bool unpadded;
        uint8_t byte = take_item(&format, &code, &unpadded);
        if (expansion(code))
            read_items(reading, slice_of(expansion(code)));
        else if (code)
            read_code(reading, code);
        else if (byte == ' ')
            skip_blanks(&reading->text);
        else if (cursor_byte(&reading->text) != byte)
            cursor_fail(&reading->text);
    }
}

bool time_format_read(Slice format, Slice text, int64_t year, WrittenTime *time) {
    Reading reading = {.text = cursor_over(slice_trim(text)), .date = {year, 1, 1}, .day_of_year = 1};
    read_items(&reading, format);
    if (reading.text.failed || cursor_left(&reading.text) || !calendar_is_valid(reading.date) ||
        (reading.half && (reading.hour < 1 || reading.hour > 12)))
        return false;
    int64_t days = calendar_to_days(reading.date) + reading.day_of_year - 1;
    int64_t hour = reading.half ? reading.hour % 12 + (reading.half == 2 ? 12 : 0) : reading.hour;
    *time = reading.time;
    time->has_clock = true;
    time->seconds += days * SECONDS_PER_DAY + hour * 3600 + reading.minute * 60 + reading.second;
    return hour < 24 && reading.minute < 60 && reading.second < 60 + (reading.minute == 59) &&
           (reading.day_of_year == 1 || calendar_from_days(days).year == reading.date.year);
}

typedef struct {
    int64_t seconds, days;
    Date date;
    uint32_t clock, nanoseconds;
    int32_t offset;
} Moment;

typedef struct {
    int64_t value;
    unsigned digits; /* as usually written; 0 if the code is no number */
} Part;

static Part part_of_week(uint8_t code, const Moment *moment) {
    int64_t weekday = calendar_weekday(moment->days), from_monday = (weekday + 6) % 7;
    /* An ISO week belongs to the year of its Thursday. */
    int64_t days = moment->days + (code == 'V' || code == 'G' ? 3 - from_monday : 0);
    int64_t year = calendar_from_days(days).year, year_day = days - calendar_to_days((Date){year, 1, 1});
    switch (code) {
    case 'G': return (Part){year, 4};
    case 'j': return (Part){year_day + 1, 3};
    case 'w': return (Part){weekday, 1};
    case 'u': return (Part){from_monday + 1, 1};
    case 'V': return (Part){year_day / 7 + 1, 2};
    case 'U': return (Part){(year_day + 7 - weekday) / 7, 2};
    case 'W': return (Part){(year_day + 7 - from_monday) / 7, 2};
    default: return (Part){0};
    }
}

static Part part_for(uint8_t code, const Moment *moment) {
    switch (code) {
    case 0: return (Part){0};
    case 'Y': return (Part){moment->date.year, 4};
    case 'y': return (Part){(moment->date.year % 100 + 100) % 100, 2};
    case 'm': return (Part){moment->date.month, 2};
    case 'd':
    case 'e': return (Part){moment->date.day, 2};
    case 'H': return (Part){moment->clock / 3600, 2};
    case 'I': return (Part){(moment->clock / 3600 + 11) % 12 + 1, 2};
    case 'M': return (Part){moment->clock / 60 % 60, 2};
    case 'S': return (Part){moment->clock % 60, 2};
    case 'g': return (Part){moment->nanoseconds / 1000000, 3};
    case 'f': return (Part){moment->nanoseconds / 1000, 6};
    case 'n': return (Part){moment->nanoseconds, 9};
    default: return part_of_week(code, moment);
    }
}

static void write_word(Buffer *out, uint8_t code, const Moment *moment) {
    int32_t offset = moment->offset, minutes = (offset < 0 ? -offset : offset) / 60;
    if (code == 's') {
        buffer_printf(out, "%" PRId64, moment->seconds - offset);
    } else if (code == 'z') {
        buffer_printf(out, minutes % 60 ? "%c%02d:%02d" : "%c%02d", offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
    } else if (code == 'p') {
        buffer_append_string(out, moment->clock < SECONDS_PER_DAY / 2 ? "AM" : "PM");
    } else {
        const char *name =
            ascii_lower(code) == 'a' ? day_names[calendar_weekday(moment->days)] : month_names[moment->date.month - 1];
        buffer_append(out, name, code == 'A' || code == 'B' ? strlen(name) : 3);
    }
}

static void write_part(Buffer *out, Part part, uint8_t filler) {
    uint8_t *to = buffer_reserve(out, NUMBER_TEXT_MAX);
    if (!to)
        return;
    for (; part.digits > 1 && part.value >= 0 && part.value < number_powers[part.digits - 1]; part.digits--)
        *to++ = filler;
    buffer_end_at(out, number_put_long(to, part.value));
}

static void write_items(Buffer *out, Slice format, const Moment *moment) {
    while (format.size) {
        uint8_t code;
        bool unpadded;
        uint8_t byte = take_item(&format, &code, &unpadded);
        Part part = part_for(code, moment);
        if (!code)
            buffer_append_byte(out, byte);
        else if (part.digits)
            write_part(out, (Part){part.value, unpadded ? 1 : part.digits}, code == 'e' ? ' ' : '0');
        else if (expansion(code))
            write_items(out, slice_of(expansion(code)), moment);
        else
            write_word(out, code, moment);
    }
}

void time_format_write(Buffer *out, Slice format, int64_t seconds, uint32_t nanoseconds, int32_t offset) {
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
    write_items(out, format,
                &(Moment){seconds, days, calendar_from_days(days), (uint32_t)(seconds - days * SECONDS_PER_DAY),
                          nanoseconds, offset});
}

static bool find_unit(Slice word, Interval *unit) {
    static const struct {
        const char *names[3];
        Interval size;
    } units[] = {
        {{"us", "microsecond"}, {0, 0, 1}},
        {{"ms", "millisecond"}, {0, 0, 1000}},
        {{"s", "second", "sec"}, {0, 0, 1000000}},
        {{"m", "minute", "min"}, {0, 0, 60000000}},
        {{"h", "hour", "hr"}, {0, 0, 3600000000}},
        {{"d", "day"}, {0, 1, 0}},
        {{"w", "week"}, {0, 7, 0}},
        {{"mo", "month", "mon"}, {1, 0, 0}},
        {{"quarter"}, {3, 0, 0}},
        {{"y", "year", "yr"}, {12, 0, 0}},
    };
    word.size -= word.size > 2 && ascii_lower(word.data[word.size - 1]) == 's';
    for (size_t i = 0; i < COUNT_OF(units); i++)
        for (size_t k = 0; k < 3 && units[i].names[k]; k++)
            if (slice_is_word(word, units[i].names[k])) {
                *unit = units[i].size;
                return true;
            }
    return false;
}

static Slice take_run(Slice *text, bool letters) {
    Slice run = {text->data, 0};
    while (run.size < text->size && is_letter(run.data[run.size]) == letters)
        run.size++;
    *text = slice_from(*text, run.size);
    return run;
}

bool interval_parse(Slice text, Interval *interval) {
    const Int128 day = INT64_C(1000000) * SECONDS_PER_DAY, most_days = 4000000;
    Int128 months = 0, days = 0, microseconds = 0;
    do {
        Numeral numeral;
        Interval unit;
        Int128 count;
        unsigned scale;
        if (!numeral_parse(take_run(&text, false), &numeral) || numeral.whole.size + numeral.fraction.size > 18 ||
            !numeral_to_exact(&numeral, &count, &scale) || !find_unit(take_run(&text, true), &unit) ||
            count * unit.months % number_power(scale))
            return false;
        Int128 one = number_power(scale);
        months += count * unit.months / one;
        days += count * unit.days / one;
        microseconds += (count * unit.days % one * day + count * unit.microseconds) / one;
    } while (slice_trim(text).size);
    *interval = (Interval){(int64_t)months, (int64_t)days, (int64_t)microseconds};
    return MAX(months, -months) < most_days / 30 && MAX(days, -days) < most_days &&
           MAX(microseconds, -microseconds) < most_days * day;
}
