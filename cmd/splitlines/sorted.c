#include "splitlines/sorted.h"

#include <stdlib.h>

enum { PROBE_RECORDS = 15, PROBE_SIZE = 4096, FINE_ENOUGH = 32 * 1024 };

static int compare_seconds(const void *a, const void *b) { return COMPARE(*(const int64_t *)a, *(const int64_t *)b); }

/* Of the head's first records, so that one wild time misleads nobody. NO_TIME if they have none. */
static bool find_median(const Input *input, const PlanView *plan, int64_t *median, Error *error) {
    Arena arena = {0};
    Buffer text = {0};
    Parser parser = {&arena, plan, .on_trial = true, .trial_rows = PROBE_RECORDS, .owned = WHOLE_FILE};
    size_t size = line_last_boundary(&input->rule, (Slice){input->head.data, MIN(input->head.size, PROBE_SIZE)}, 0);
    buffer_append(&text, input->head.data, size && !input->joins_lines ? size : input->head.size);
    Step step = step_from(buffer_check(&text, error) && parser_begin(&parser, input, &text, true, error));
    step = step == STEP_OK ? parser_next(&parser, error) : step;
    uint32_t timeless = 0;
    if (step == STEP_OK)
        qsort(parser.seconds, parser.rows, sizeof *parser.seconds, compare_seconds);
    while (step == STEP_OK && timeless < parser.rows && parser.seconds[timeless] == NO_TIME)
        timeless++;
    *median = step == STEP_OK && timeless < parser.rows ? parser.seconds[(timeless + parser.rows) / 2] : NO_TIME;
    parser_free(&parser);
    buffer_free(&text);
    arena_free(&arena);
    return step != STEP_FAILED;
}

static bool take_short_head(Input *input, Error *error) {
    if (source_peek(input->source, PROBE_SIZE, DEADLINE_NEVER, &input->head, error) == STEP_FAILED)
        return false;
    input->head.size = line_last_boundary(&input->rule, input->head, 0);
    return input->head.size || input_refill_head(input, error);
}

static bool probe(const Input *input, const PlanView *plan, uint64_t offset, int64_t *time, Error *error) {
    Input copy = *input;
    copy.source = NULL;
    bool probed = input_enter_range(&copy, (ByteRange){offset, UINT64_MAX}, &(InputNeeds){0}, error);
    *time = NO_TIME;
    if (probed && copy.is_mid_file)
        probed = (take_short_head(&copy, error) && find_median(&copy, plan, time, error)) ||
                 error_place(error, "%s", source_display_name(input->path));
    input_close(&copy);
    return probed;
}

/* A file's lines are no later than the file, unless its date is plainly not its own. A day allows for a wrong zone. */
static bool ends_too_early(const Input *input, int64_t first) {
    const Settings *settings = input->settings;
    return first <= input->modified && input->modified + SECONDS_PER_DAY + settings->slack < settings->first_second;
}

/* If the probes show that the promise is false, all of the file is read. */
static bool bisect(const Input *input, const PlanView *plan, int64_t first, uint64_t *start, Order *order,
                   Error *error) {
    const Settings *settings = input->settings;
    uint64_t low = 0, high = input->size;
    int64_t low_time = first, high_time = INT64_MAX - settings->slack, time;
    while (high - low > FINE_ENOUGH) {
        uint64_t middle = low + (high - low) / 2;
        if (!probe(input, plan, middle, &time, error))
            return false;
        if (time != NO_TIME && (time < low_time - settings->slack || time > high_time + settings->slack)) {
            order->is_trusted = false;
            return true;
        }
        if (time != NO_TIME && time + settings->slack < settings->first_second) {
            low = middle;
            low_time = time;
        } else {
            high = middle;
            high_time = time == NO_TIME ? high_time : time;
        }
    }
    *start = low;
    return true;
}

bool sorted_narrow(const Input *input, const PlanView *plan, ByteRange *range, Order *order, Error *error) {
    int64_t first;
    uint64_t start = 0;
    order->is_trusted = true;
    order->latest = INT64_MIN;
    if (!input->size)
        return true;
    if (!find_median(input, plan, &first, error))
        return error_place(error, "%s", source_display_name(input->path));
    if (first == NO_TIME)
        return true;
    if (input_enters_anywhere(input) && !bisect(input, plan, first, &start, order, error))
        return false;
    if (!start && order->is_trusted && input->size > FINE_ENOUGH && ends_too_early(input, first))
        start = UINT64_MAX;
    order->skipped_start = start > 0;
    range->start = MAX(range->start, start);
    return true;
}

void sorted_note(Order *order, const Input *input, TimeSpan times) {
    const Settings *settings = input->settings;
    if (!order->is_trusted || times.earliest > times.latest)
        return;
    order->is_trusted = times.setback <= settings->slack && times.earliest + settings->slack >= order->latest;
    order->latest = MAX(order->latest, times.latest);
    order->is_past = order->is_trusted && times.earliest - settings->slack >= settings->end_second;
    if (!order->is_trusted && order->skipped_start)
        report_problem(STATUS_PARTIAL,
                       "%s: its lines are out of order by more than the slack, so some may have been missed; raise "
                       "--sorted=SLACK, or leave it out",
                       source_display_name(input->path));
}
