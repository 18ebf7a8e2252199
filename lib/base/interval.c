/* Spans of time, read from counts and units. */
#include "base/number.h"
#include "base/time_format.h"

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
    bool is_plural = word.size > 2 && ascii_lower(word.data[word.size - 1]) == 's';
    if (is_plural)
        word.size--;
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
