#include "splitlines/slice.h"

#include "base/text.h"
#include "base/time_format.h"
#include "splitlines/times.h"

#include <time.h>

static bool read_bound(const char *option, Slice text, const Zone *zone, struct timespec now, Int128 *bound,
                       Error *error) {
    Value time = value_from_seconds(KIND_TIMESTAMP, now.tv_sec, (uint32_t)now.tv_nsec, TIME_MAX_SCALE);
    WrittenTime written;
    Interval ago;
    if (slice_is_word(text, "today") || slice_is_word(text, "yesterday")) {
        int64_t today = floor_divide(now.tv_sec + zone_offset(zone, now.tv_sec), SECONDS_PER_DAY);
        time = value_counted(KIND_DATE, today - slice_is_word(text, "yesterday"), 0);
    } else if (calendar_parse(text, &written)) {
        time = value_from_written(&written, KIND_TIMESTAMP, zone);
    } else if (interval_parse(text, &ago) && !ago.months && ago.days >= 0 && ago.microseconds >= 0) {
        time.integer -= ((Int128)ago.days * SECONDS_PER_DAY * 1000000 + ago.microseconds) * 1000;
    } else {
        return error_usage(error, "%s: '%s' is not a time such as 2026-03-01T14:00, 2h, 7d, today or yesterday", option,
                           text_excerpt(text).text);
    }
    *bound = value_to_nanoseconds(&time, zone);
    return true;
}

bool slice_read_bounds(Settings *settings, Error *error) {
    const Zone *zone = settings->tool.zone;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    settings->slices = settings->since_text || settings->until_text;
    settings->until = (Int128)1 << 120;
    settings->since = -settings->until;
    return (!settings->since_text ||
            read_bound("--since", slice_of(settings->since_text), zone, now, &settings->since, error)) &&
           (!settings->until_text ||
            read_bound("--until", slice_of(settings->until_text), zone, now, &settings->until, error)) &&
           (settings->since <= settings->until || error_usage(error, "--since is later than --until"));
}

bool slice_rows(Parser *parser, Error *error) {
    const Settings *settings = parser->input->settings;
    Vector times = vector_null(true);
    for (uint32_t i = 0; i < parser->field_count; i++)
        if (parser_place(parser, i) == parser->plan->time_column)
            times = parser->fields[i];
    uint32_t *rows = ARENA_ARRAY(parser->arena, uint32_t, parser->selection.count), count = 0;
    if (!rows)
        return error_memory(error);
    TimeReader reader = {.input = parser->input};
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        uint32_t row = parser->selection.rows[i];
        Value time = vector_get(&times, row);
        if (kind_is_text(time.kind) ? !times_read(&reader, time.text, &time) : !kind_is_moment(time.kind)) {
            parser_reject(parser, row, "it has no readable time for --since or --until; see --time and --time-format");
            continue;
        }
        Int128 instant = value_to_nanoseconds(&time, settings->tool.zone);
        rows[count] = row;
        count += instant >= settings->since && instant < settings->until;
    }
    parser->selection = (Selection){rows, count};
    return true;
}
