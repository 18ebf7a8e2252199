#include "splitlines/times.h"

#include "base/time_format.h"

/* A month that is this much lower than the file's first is in the next year. */
enum { NEW_YEAR_FALL = 10 };

static const char *const time_names[] = {"time", "timestamp", "@timestamp", "ts", "__REALTIME_TIMESTAMP"};

uint32_t times_find_column(const Field *fields, uint32_t count) {
    for (size_t k = 0; k < COUNT_OF(time_names); k++)
        for (uint32_t i = 0; i < count; i++)
            if (slice_is_word(fields[i].name, time_names[k]))
                return i;
    return NO_COLUMN;
}

bool times_is_time_name(Slice name) { return times_find_column(&(Field){.name = name}, 1) == 0; }

/* A line cannot be later than its file, but for a day's leeway for zones and clocks. */
static int64_t infer_year(const Input *input, unsigned month, unsigned day) {
    if (input->settings->year) {
        bool is_past_new_year = input->first_month >= month + NEW_YEAR_FALL;
        return (int64_t)input->settings->year + (is_past_new_year ? 1 : 0);
    }
    int64_t on_the_wall = input->modified + zone_offset(input->settings->tool.zone, input->modified);
    Date latest = calendar_from_days(floor_divide(on_the_wall, SECONDS_PER_DAY) + 1);
    bool is_later = month > latest.month || (month == latest.month && day > latest.day);
    return is_later ? latest.year - 1 : latest.year;
}

static bool learn_date(TimeReader *reader, Slice text, Date date) {
    if (date.year < 0 || !calendar_is_valid(date))
        return false;
    const Zone *zone = reader->input->settings->tool.zone;
    memcpy(reader->date, text.data, reader->date_size = text.size);
    reader->midnight = calendar_to_days(date) * SECONDS_PER_DAY;
    reader->offset = zone_offset(zone, reader->midnight - SECONDS_PER_DAY);
    reader->has_one_offset = reader->offset == zone_offset(zone, reader->midnight + 2 * (int64_t)SECONDS_PER_DAY) &&
                             reader->offset == zone_offset(zone, reader->midnight + SECONDS_PER_DAY / 2);
    return true;
}

static bool take_clock(Slice *text, WrittenTime *time) {
    int32_t seconds = text->size >= 8 ? calendar_read_clock(text->data) : -1;
    if (seconds < 0)
        return false;
    size_t at = 8;
    *time = (WrittenTime){.seconds = seconds};
    if (text->size > 9 && (text->data[8] == '.' || text->data[8] == ',') && is_digit(text->data[9]))
        for (at++; at < text->size && is_digit(text->data[at]) && time->scale < TIME_MAX_SCALE; at++, time->scale++)
            time->fraction = time->fraction * 10 + (text->data[at] - '0');
    *text = slice_from(*text, at);
    return !text->size || !is_digit(text->data[0]);
}

static void take_offset(Slice *text, WrittenTime *time) {
    Slice rest = slice_from(*text, text->size && text->data[0] == ' ');
    uint8_t lead = rest.size ? rest.data[0] : 0;
    size_t size = 1;
    if (lead != 'Z' && lead != '+' && lead != '-' && lead != 'U' && lead != 'G')
        return;
    while (size < rest.size &&
           (is_digit(rest.data[size]) || is_letter(rest.data[size]) || (rest.data[size] == ':' && size == 3)))
        size++;
    time->has_offset =
        (size == 1 && lead == 'Z') || (size > 2 && calendar_parse_offset((Slice){rest.data, size}, &time->offset));
    if (time->has_offset)
        *text = slice_from(rest, size);
    else
        time->offset = 0;
}

static Value to_instant(const TimeReader *reader, WrittenTime time) {
    time.seconds += reader->midnight;
    if (!time.has_offset && reader->has_one_offset)
        time.offset = reader->offset;
    time.has_offset |= reader->has_one_offset;
    return value_from_written(&time, KIND_TIMESTAMP, reader->input->settings->tool.zone);
}

/* The size of the date, or 0. */
static size_t numeric_date_size(Slice text) {
    if (text.size < 17 || !is_digit(text.data[0]) || !is_digit(text.data[1]))
        return 0;
    size_t year = is_digit(text.data[2]) ? 4 : 2;
    uint8_t separator = text.data[year];
    bool fits = (separator == '/' || (year == 4 && separator == '-')) && text.data[year + 3] == separator &&
                (text.data[year + 6] == ' ' || text.data[year + 6] == 'T') && text.data[year + 9] == ':';
    return fits ? year + 6 : 0;
}

bool times_look_numeric(Slice text) { return numeric_date_size(text); }

bool times_take_numeric(TimeReader *reader, Slice *text, Value *time) {
    Slice date = {text->data, numeric_date_size(*text)};
    WrittenTime written;
    if (!date.size)
        return false;
    if (!times_knows_date(reader, date)) {
        int64_t year = number_parse_short(date.data, date.size - 6);
        /* Spark writes the year first, in two digits. */
        year += date.size == 8 && year >= 0 ? 2000 : 0;
        if (!learn_date(reader, date,
                        (Date){year, (unsigned)number_parse_short(date.data + date.size - 5, 2),
                               (unsigned)number_parse_short(date.data + date.size - 2, 2)}))
            return false;
    }
    *text = slice_from(*text, date.size + 1);
    if (!take_clock(text, &written))
        return false;
    take_offset(text, &written);
    *time = to_instant(reader, written);
    return true;
}

bool times_take_named(TimeReader *reader, Slice *text, Value *time) {
    bool has_weekday = text->size > 4 && is_letter(text->data[4]);
    *text = slice_from(*text, has_weekday ? 4 : 0);
    if (text->size < 14 || text->data[3] != ' ')
        return false;
    uint8_t key[16 + PADDING]; /* the month and the day, then any year, which stands after the clock */
    const uint8_t *day = text->data + 4 + (text->data[4] == ' ');
    size_t digits = 1 + is_digit(day[1]);
    Slice date = {memcpy(key, text->data, 6), 6};
    WrittenTime written;
    *text = slice_between(day + digits + 1, text->data + text->size);
    if (day[digits] != ' ' || !take_clock(text, &written) || (has_weekday && text->size < 5))
        return false;
    if (has_weekday) {
        memcpy(key + date.size, text->data, 5);
        date.size += 5;
        *text = slice_from(*text, 5);
    }
    if (!times_knows_date(reader, date)) {
        Date read = {0, calendar_month_named(key), (unsigned)number_parse_short(day, digits)};
        read.year = has_weekday ? number_parse_short(key + 7, 4) : infer_year(reader->input, read.month, read.day);
        if (!learn_date(reader, date, read))
            return false;
    }
    *time = to_instant(reader, written);
    return true;
}

static bool read_count(Slice text, unsigned digits, Value *time) {
    if (!value_parse(text, &(Field){.kind = KIND_DECIMAL, .scale = SCALE_VARIES}, NULL, time) || time->wide ||
        time->scale > 20)
        return false;
    time->kind = KIND_TIMESTAMP;
    time->scale += (uint8_t)digits;
    return value_rescale(time, MIN(time->scale, TIME_MAX_SCALE));
}

static bool read_by_format(const Input *input, Slice format, Slice text, Value *time) {
    WrittenTime written;
    /* Any leap year serves to learn the month and the day. */
    if (!time_format_read(format, text, 2000, &written))
        return false;
    Date date = calendar_from_days(floor_divide(written.seconds, SECONDS_PER_DAY));
    if (!input->settings->time_has_year &&
        !time_format_read(format, text, infer_year(input, date.month, date.day), &written))
        return false;
    *time = value_from_written(&written, KIND_TIMESTAMP, input->settings->tool.zone);
    return true;
}

bool times_read(TimeReader *reader, Slice text, Value *time) {
    const Settings *settings = reader->input->settings;
    Slice rest = text;
    if (settings->epoch_digits >= 0)
        return read_count(text, (unsigned)settings->epoch_digits, time);
    if (settings->time_format)
        return read_by_format(reader->input, slice_of(settings->time_format), text, time);
    return (text.size > 4 && text.data[4] == '-' && times_take_numeric(reader, &rest, time) && !rest.size) ||
           value_parse_log_time(text, settings->tool.zone, time);
}
