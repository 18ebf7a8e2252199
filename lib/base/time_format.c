#include "base/time_format.h"

#include "base/number.h"
#include "base/take.h"

#include <inttypes.h>

static const char *const month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                          "July",    "August",   "September", "October", "November", "December"};
static const char *const day_names[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};

/* A piece of a format: a code such as %d or %-d, or a literal byte. */
typedef struct {
    uint8_t code; /* 0 for a literal */
    uint8_t literal;
    bool unpadded;
} Item;

static Item take_item(Slice *format) {
    uint8_t first = format->data[0];
    *format = slice_from(*format, 1);
    if (first != '%')
        return (Item){.literal = first};
    if (!format->size)
        return (Item){.code = '?'};
    bool unpadded = format->size > 1 && format->data[0] == '-';
    if (unpadded)
        *format = slice_from(*format, 1);
    uint8_t code = format->data[0];
    *format = slice_from(*format, 1);
    return (Item){code == '%' ? 0 : code, '%', unpadded};
}

static const char *expansion(uint8_t code) {
    switch (code) {
    case 'F': return "%Y-%m-%d";
    case 'T': return "%H:%M:%S";
    case 'R': return "%H:%M";
    case 'D': return "%m/%d/%y";
    default: return NULL;
    }
}

bool time_format_check(Slice format, bool for_reading, Error *error) {
    const char *known = for_reading ? "aAbBdDefFghHIjmMnpRsSTyYzZ" : "aAbBdDefFgGhHIjmMnpRsSTuUVwWyYz";
    while (format.size) {
        uint8_t code = take_item(&format).code;
        if (code && !strchr(known, code))
            return error_usage(error, "%%%c is not a time code that can be %s", code, for_reading ? "read" : "written");
    }
    return true;
}

bool time_format_has_year(Slice format) {
    while (format.size) {
        uint8_t code = take_item(&format).code;
        if (code && strchr("YyFDs", code))
            return true;
    }
    return false;
}

/* As take_name numbers them. */
typedef enum { HALF_UNKNOWN, HALF_AM, HALF_PM } Half;

typedef struct {
    Cursor text;
    Date date;
    int64_t hour, minute, second, day_of_year;
    Half half;
    WrittenTime time;
} Reading;

/* Counts from 1. Tries all the whole names, and then their first three letters. */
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
    case 'p': reading->half = (Half)take_name(text, (const char *const[]){"am", "pm"}, 2); break;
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
        Item item = take_item(&format);
        if (expansion(item.code))
            read_items(reading, slice_of(expansion(item.code)));
        else if (item.code)
            read_code(reading, item.code);
        else if (item.literal == ' ')
            skip_blanks(&reading->text);
        else if (cursor_byte(&reading->text) != item.literal)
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
    int64_t hour = reading.half ? reading.hour % 12 + (reading.half == HALF_PM ? 12 : 0) : reading.hour;
    *time = reading.time;
    time->has_clock = true;
    time->seconds += days * SECONDS_PER_DAY + hour * 3600 + reading.minute * 60 + reading.second;
    return hour < 24 && reading.minute < 60 && reading.second <= (reading.minute == 59 ? 60 : 59) &&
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
        Item item = take_item(&format);
        Part part = part_for(item.code, moment);
        if (!item.code)
            buffer_append_byte(out, item.literal);
        else if (part.digits)
            write_part(out, (Part){part.value, item.unpadded ? 1 : part.digits}, item.code == 'e' ? ' ' : '0');
        else if (expansion(item.code))
            write_items(out, slice_of(expansion(item.code)), moment);
        else
            write_word(out, item.code, moment);
    }
}

void time_format_write(Buffer *out, Slice format, int64_t seconds, uint32_t nanoseconds, int32_t offset) {
    int64_t days = floor_divide(seconds, SECONDS_PER_DAY);
    write_items(out, format,
                &(Moment){seconds, days, calendar_from_days(days), (uint32_t)(seconds - days * SECONDS_PER_DAY),
                          nanoseconds, offset});
}
