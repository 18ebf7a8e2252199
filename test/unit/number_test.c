#include "base/number.h"
#include "base/time_format.h"
#include "base/zone.h"
#include "check.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static uint8_t room[CALENDAR_TEXT_MAX + PADDING];

static Slice real_text(double value, bool single) {
    uint8_t *end = number_put_real(room, value, single);
    *end = 0;
    return slice_between(room, end);
}

static void floats_have_their_known_spellings(void) {
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {0.1, "0.1"},       {1, "1.0"},         {-0.0, "-0.0"},      {1e15, "1000000000000000.0"},
        {1e16, "1e+16"},    {0.0001, "0.0001"}, {1.5e-5, "1.5e-05"}, {DBL_MAX, "1.7976931348623157e+308"},
        {5e-324, "5e-324"}, {1e23, "1e+23"},    {NAN, "NaN"},        {-INFINITY, "-Infinity"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_TEXT(real_text(cases[i].value, false), cases[i].text);
    CHECK_TEXT(real_text(0.1F, true), "0.1");
    CHECK_TEXT(real_text(FLT_MAX, true), "3.4028235e+38");
}

static double read_real(const char *text, bool single) { return single ? strtof(text, NULL) : strtod(text, NULL); }

static void floats_print_shortest_and_read_back(void) {
    for (int i = 0; i < 100000; i++) {
        bool single = i % 3 == 0;
        uint64_t bits = random_word() &
                        (i % 5 ? UINT64_MAX : UINT64_C(0xfff00000ff800000) & (single ? UINT32_MAX : UINT64_MAX << 52));
        float narrow;
        double value;
        store32(&narrow, (uint32_t)bits);
        store64(&value, bits);
        value = single ? narrow : value;
        Numeral numeral;
        if (!isfinite(value) || value == 0)
            continue;
        CHECK(numeral_parse(real_text(value, single), &numeral));
        CHECK(read_real((char *)room, single) == value);
        CHECK(single || numeral_to_double(&numeral) == value);
        char shorter[40];
        int digits = (int)numeral_significand(&numeral).count;
        snprintf(shorter, sizeof shorter, "%.*e", MAX(digits - 2, 0), value);
        CHECK(digits == 1 || read_real(shorter, single) != value);
    }
}

static void integers_print_as_printf_does(void) {
    for (int i = 0; i < 100000; i++) {
        int64_t value = i ? (int64_t)random_word() >> random_below(64) : INT64_MIN;
        char expected[32];
        snprintf(expected, sizeof expected, "%" PRId64, value);
        CHECK_TEXT(slice_between(room, number_put_long(room, value)), expected);
    }
    CHECK_TEXT(slice_between(room, number_put_exact(room, -5, 3)), "-0.005");
    CHECK_TEXT(slice_between(room, number_put_exact(room, number_power(38) - 1, 2)),
               "999999999999999999999999999999999999.99");
}

static void the_quick_parser_agrees_with_the_full_one(void) {
    Buffer text = {0};
    size_t taken = 0;
    for (int i = 0; i < 200000; i++) {
        text.size = 0;
        random_text(&text, random_below(20), slice_of(i % 2 ? "0123456789" : "0011223456789.-e:/ "));
        int64_t quick;
        Int128 full;
        unsigned quick_scale, full_scale;
        Numeral numeral;
        if (!number_parse_plain(text.data, text.size, &quick, &quick_scale))
            continue;
        CHECK(numeral_parse(buffer_slice(&text), &numeral) && numeral_to_exact(&numeral, &full, &full_scale));
        CHECK(full == quick && full_scale == quick_scale);
        taken++;
    }
    CHECK(taken > 90000);
    buffer_free(&text);
}

static void the_quick_parser_takes_every_short_decimal_whatever_follows(void) {
    Buffer text = {0};
    for (int i = 0; i < 50000; i++) {
        size_t size = 1 + random_below(10);
        text.size = 0;
        random_text(&text, size, slice_of("0123456789"));
        random_text(&text, 8, i % 2 ? slice_of("09.") : (Slice){0});
        if (size > 2 && i % 3)
            text.data[1 + random_below(size - 2)] = '.';
        int64_t quick;
        Int128 full;
        unsigned quick_scale, full_scale;
        Numeral numeral;
        CHECK(number_parse_plain(text.data, size, &quick, &quick_scale));
        CHECK(numeral_parse((Slice){text.data, size}, &numeral) && numeral_to_exact(&numeral, &full, &full_scale));
        CHECK(full == quick && full_scale == quick_scale);
        text.data[random_below(size)] = (uint8_t)(0x80 + random_below(0x80));
        CHECK(!number_parse_plain(text.data, size, &quick, &quick_scale));
    }
    buffer_free(&text);
}

static void a_remembered_date_never_stands_in_for_another(void) {
    static const char *const layouts[] = {"%04d-%02d-%02dT%02d:%02d:%02d", "%04d/%d/%d %d:%02d:%02d"};
    for (int i = 0; i < 20000; i++) {
        struct tm parts = {.tm_year = 124, .tm_mon = 9 * (int)random_below(2), .tm_mday = 1 + 9 * (int)random_below(3)};
        time_t instant = timegm(&parts) + (time_t)random_below(SECONDS_PER_DAY);
        gmtime_r(&instant, &parts);
        char text[80];
        snprintf(text, sizeof text, layouts[random_below(2)], parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                 parts.tm_hour, parts.tm_min, parts.tm_sec);
        WrittenTime time;
        CHECK(calendar_parse(slice_of(text), &time) && time.seconds == instant);
    }
}

static void the_calendar_agrees_with_the_c_library(void) {
    for (int64_t day = -719162; day < 2932897; day += 1 + (int64_t)random_below(60)) {
        struct tm parts;
        gmtime_r(&(time_t){day * SECONDS_PER_DAY}, &parts);
        Date date = calendar_from_days(day);
        CHECK(date.year == parts.tm_year + 1900 && (int)date.month == parts.tm_mon + 1 &&
              (int)date.day == parts.tm_mday);
        WrittenTime time;
        CHECK(calendar_parse(slice_between(room, calendar_put_date(room, day)), &time) &&
              time.seconds == day * SECONDS_PER_DAY);
    }
}

static void impossible_times_are_never_rolled_over(void) {
    static const char *const bad[] = {"2023-02-29",           "2024-04-31",
                                      "2024-13-01",           "2024-01-01T24:00:00",
                                      "2024-01-01 10:60",     "2024-01-01T10:00:00+25:00",
                                      "2024-01-01T10:00:00x", "24-01-01",
                                      "2024-01/01",           ""};
    WrittenTime time;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK(!calendar_parse(slice_of(bad[i]), &time));
    CHECK(!time_format_read(slice_of("%d.%m.%Y"), slice_of("30.02.2024"), 0, &time));
    CHECK(time_format_read(slice_of("%d %B %y %I:%M %p %z"), slice_of("2 march 70 12:30 am +0100"), 0, &time));
    CHECK(time.seconds == 60 * SECONDS_PER_DAY + 1800 && time.offset == 3600);
}

static void zones_settle_repeated_and_skipped_hours(void) {
    Error error;
    Zone *paris = zone_open("Europe/Paris", &error), *tokyo = zone_open("Asia/Tokyo", &error);
    CHECK_OK(paris && tokyo);
    const int64_t spring = 1774746000, autumn = 1792890000; /* 01:00 UTC on 2026-03-29 and 2026-10-25 */
    CHECK(zone_offset(paris, spring - 1) == 3600 && zone_offset(tokyo, spring) == 32400 &&
          zone_offset(paris, spring) == 7200);
    CHECK(zone_to_instant(paris, spring + 3600 + 1800) == spring + 1800);
    CHECK(zone_to_instant(paris, autumn + 3600 + 1800) == autumn - 1800);
    CHECK(zone_to_instant(paris, autumn + 7200) == autumn + 3600);
    CHECK(!zone_open("Europe/Pariss", &error) && error.kind == ERROR_USAGE);
    zone_close(paris);
    zone_close(tokyo);
}

const Test tests[] = {
    TEST(floats_have_their_known_spellings),
    TEST(floats_print_shortest_and_read_back),
    TEST(integers_print_as_printf_does),
    TEST(the_quick_parser_agrees_with_the_full_one),
    TEST(the_quick_parser_takes_every_short_decimal_whatever_follows),
    TEST(a_remembered_date_never_stands_in_for_another),
    TEST(the_calendar_agrees_with_the_c_library),
    TEST(impossible_times_are_never_rolled_over),
    TEST(zones_settle_repeated_and_skipped_hours),
    {0},
};
