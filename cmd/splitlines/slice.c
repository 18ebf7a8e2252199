#include "splitlines/slice.h"

#include "base/text.h"
#include "base/time_format.h"
#include "splitlines/format.h"

#include <time.h>

static bool read_bound(const char *option, Slice text, const Zone *zone, struct timespec now, Int128 *bound,
                       Error *error) {
    Value time = value_from_seconds(KIND_TIMESTAMP, now.tv_sec, (uint32_t)now.tv_nsec, TIME_MAX_SCALE);
    WrittenTime written;
    Interval ago;
    if (slice_is_word(text, "today") || slice_is_word(text, "yesterday")) {
        int64_t today = floor_divide(now.tv_sec + zone_offset(zone, now.tv_sec), SECONDS_PER_DAY);
        time = value_counted(KIND_DATE, slice_is_word(text, "today") ? today : today - 1, 0);
    } else if (calendar_parse(text, &written)) {
        time = value_from_written(&written, KIND_TIMESTAMP, zone);
    } else if (interval_parse(text, &ago) && !ago.months && ago.days >= 0 && ago.microseconds >= 0) {
        time.integer -= ((Int128)ago.days * SECONDS_PER_DAY * MILLION + ago.microseconds) * 1000;
    } else {
        return error_usage(error, "%s: '%s' is not a time such as 2026-03-01T14:00, 2h, 7d, today or yesterday", option,
                           text_excerpt(text).text);
    }
    *bound = value_to_nanoseconds(&time, zone);
    return true;
}

static bool read_slack(Settings *settings, Error *error) {
    Interval slack;
    if (!interval_parse(slice_of(*settings->sorted ? settings->sorted : "5m"), &slack) || slack.months ||
        slack.days < 0 || slack.days > INT32_MAX || slack.microseconds < 0) {
        slack = (Interval){0};
        if (strcmp(settings->sorted, "0") != 0)
            return error_usage(error, "--sorted: '%s' is not a span such as 30s, 5m or 1h", settings->sorted);
    }
    settings->slack = slack.days * SECONDS_PER_DAY + (slack.microseconds + MILLION - 1) / MILLION;
    return true;
}

bool slice_read_bounds(Settings *settings, Error *error) {
    const Zone *zone = settings->tool.zone;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    settings->slices = settings->since_text || settings->until_text;
    settings->until = (Int128)TIMES_FAR * BILLION;
    /* An index is made from the times alone, so no record needs to be kept. */
    settings->since = settings->indexes ? settings->until : -settings->until;
    if ((settings->since_text &&
         !read_bound("--since", slice_of(settings->since_text), zone, now, &settings->since, error)) ||
        (settings->until_text &&
         !read_bound("--until", slice_of(settings->until_text), zone, now, &settings->until, error)))
        return false;
    settings->first_second = times_whole_seconds(settings->since);
    settings->end_second = times_whole_seconds(settings->until + BILLION - 1);
    return (settings->since <= settings->until || error_usage(error, "--since is later than --until")) &&
           (!settings->sorted || read_slack(settings, error));
}

static bool can_glance(const Input *input, const PlanView *plan) {
    uint32_t own = input->schema.time_column;
    return input->format->glance && plan->time_column != NO_COLUMN &&
           (input->schema.open || (own != NO_COLUMN && input->places[own] == plan->time_column));
}

bool slice_glance(Parser *parser, Error *error) {
    const Input *input = parser->input;
    const Settings *settings = input->settings;
    const Selection selection = parser->selection;
    int64_t *seconds = parser->seconds = ARENA_ARRAY(parser->arena, int64_t, parser->rows);
    uint32_t *rows = ARENA_ARRAY(parser->arena, uint32_t, selection.count), count = 0;
    if (!seconds || !rows)
        return error_memory(error);
    bool glances = can_glance(input, parser->plan);
    if (!glances || selection.count < parser->rows)
        for (uint32_t row = 0; row < parser->rows; row++)
            seconds[row] = NO_TIME;
    if (!glances)
        return true;
    Glance glance = {
        {.input = input}, .key = parser->plan->inputs->fields[parser->plan->time_column].name, .arena = parser->arena};
    input->format->glance(&glance, (Sight){parser->text.data, parser->records, selection, seconds});
    for (uint32_t i = 0; i < selection.count; i++) {
        uint32_t row = rows[count] = selection.rows[i];
        count += seconds[row] == NO_TIME || slice_may_hold(settings, seconds[row], seconds[row]);
    }
    parser->selection = (Selection){rows, count};
    parser->has_candidates |= count > 0;
    return true;
}

bool slice_rows(Parser *parser, Error *error) {
    const Settings *settings = parser->input->settings;
    Vector times = {.layout = LAYOUT_OMITTED};
    for (uint32_t i = 0; i < parser->field_count; i++)
        if (parser_place(parser, i) == parser->plan->time_column)
            times = parser->fields[i];
    uint32_t *rows = ARENA_ARRAY(parser->arena, uint32_t, parser->selection.count), count = 0;
    if (!rows)
        return error_memory(error);
    TimeReader reader = {.input = parser->input};
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        uint32_t row = rows[count] = parser->selection.rows[i];
        int64_t *second = &parser->seconds[row];
        /* A bound may lie inside its second. */
        if (*second > settings->first_second && *second < settings->end_second - 1) {
            count++;
            continue;
        }
        Value time = times.layout == LAYOUT_OMITTED ? (Value){0} : vector_get(&times, row);
        if (kind_is_text(time.kind) ? times_read(&reader, time.text, &time) : kind_is_moment(time.kind)) {
            Int128 instant = value_to_nanoseconds(&time, settings->tool.zone);
            *second = *second == NO_TIME ? times_whole_seconds(instant) : *second;
            count += instant >= settings->since && instant < settings->until;
        } else if (settings->slices) {
            parser_reject(parser, row, "it has no readable time for --since or --until; see --time and --time-format");
        } else if (!settings->indexes) {
            count++;
        }
    }
    parser->selection = (Selection){rows, count};
    return true;
}

void slice_widen_span(TimeSpan *span, const Parser *parser) {
    TimeSpan wide = *span;
    for (uint32_t row = parser->first_owned; row < parser->first_owned + parser->owned_rows; row++) {
        int64_t second = parser->seconds[row];
        if (UNLIKELY(second == NO_TIME)) {
            wide.has_timeless = true;
            continue;
        }
        wide.earliest = MIN(wide.earliest, second);
        wide.latest = MAX(wide.latest, second);
        wide.setback = MAX(wide.setback, wide.latest - second);
    }
    *span = wide;
}
