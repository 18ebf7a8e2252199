#include "splitlines/operands.h"

#include "base/pool.h"
#include "base/text.h"
#include "common/progress.h"
#include "common/split.h"
#include "splitlines/format.h"
#include "splitlines/stretch.h"

#include <stdlib.h>

static void describe_input(Buffer *out, const Input *input) {
    text_append_visible(out, slice_of(source_display_name(input->path)));
    buffer_printf(out, ": %s", input->is_empty ? "empty" : input->format->name);
    if (input->format->has_header && !input->is_empty)
        buffer_printf(out, ", separator '%s', data from line %u", text_excerpt((Slice){input->marked.data, 1}).text,
                      (unsigned)input->next_line);
    if (input->codec)
        buffer_printf(out, ", %s", input->codec->name);
    buffer_append_byte(out, '\n');
}

enum { LOOKS_AT_ONCE = 16 };

typedef struct {
    PoolJob job;
    size_t first, count;
    bool was_seen[LOOKS_AT_ONCE];
} Looks;

static Step next_looks(void *context, void *job, Error *error) {
    (void)error;
    Looks *looks = job;
    size_t total = ((Operands *)context)->paths.count;
    looks->first = MIN(looks->job.sequence * LOOKS_AT_ONCE, total);
    looks->count = MIN(total - looks->first, (size_t)LOOKS_AT_ONCE);
    return looks->count ? STEP_OK : STEP_END;
}

/* Only at files that can be opened again, so a failure is left to be met in order. The first file stays open. */
static bool look_ahead(void *context, void *job, Error *error) {
    Operands *operands = context;
    Looks *looks = job;
    for (size_t i = 0; i < looks->count; i++) {
        Input *input = &operands->all[looks->first + i].reading.input;
        const char *path = operands->paths.items[looks->first + i];
        looks->was_seen[i] = looks->first + i > 0 && file_is_regular(path) &&
                             input_open(input, operands->feed.settings, path, NULL, error);
        if (!looks->was_seen[i])
            input_free(input);
        else if (!input_has_blank_lines(input))
            input_close(input);
    }
    return true;
}

static bool take_look(Operands *operands, size_t index, bool was_seen, Error *error) {
    Plan *plan = operands->feed.plan;
    Input *input = &operands->all[index].reading.input;
    const char *path = operands->paths.items[index];
    if (!was_seen && plan->format && !operands->description && !file_opens_early(path))
        return true;
    if (!was_seen && !input_open(input, operands->feed.settings, path, NULL, error))
        return false;
    if (operands->description)
        describe_input(operands->description, input);
    if (!input->is_empty && !plan_add_input(plan, input, error))
        return false;
    if (input->is_empty && !input_has_blank_lines(input))
        input_close(input);
    if (index && !input->source)
        input_free(input);
    return true;
}

static Step take_looks(void *context, void *job, Error *error) {
    const Looks *looks = job;
    bool taken = true;
    for (size_t i = 0; taken && i < looks->count; i++)
        taken = take_look(context, looks->first + i, looks->was_seen[i], error);
    return step_from(taken);
}

/* Looks at each input's start before any row is written, to know all the columns and refuse a mix of formats. */
static bool survey(Feed *feed, Error *error) {
    static const PoolSteps steps = {sizeof(Looks), next_looks, look_ahead, take_looks, .is_frugal = true};
    Operands *operands = (Operands *)feed;
    Plan *plan = feed->plan;
    operands->all = calloc(operands->paths.count, sizeof *operands->all);
    if (!operands->all)
        return error_memory(error);
    if (!pool_run(&steps, operands, operands->paths.count > LOOKS_AT_ONCE ? feed->settings->tool.threads : 1, error))
        return false;
    for (size_t i = 0; i < operands->paths.count; i++) {
        Input *input = &operands->all[i].reading.input;
        if (input->source && input_has_blank_lines(input) && (!plan->format || plan->format == &format_lines)) {
            input->is_empty = false;
            if (!plan_add_input(plan, input, error))
                return false;
        }
    }
    return (plan->format || plan_add_empty_input(plan, &operands->all[0].reading.input, error)) &&
           plan_start(plan, error);
}

static bool find_ranges(Operands *operands, Error *error) {
    Tool *tool = &operands->feed.settings->tool;
    operands->ranges = split_ranges(tool, operands->paths.items, operands->paths.count, error);
    if (operands->ranges && !operands->feed.settings->follows && !operands->feed.settings->indexes)
        progress_start(tool, operands->paths.items, operands->ranges, operands->paths.count);
    return operands->ranges;
}

/* Counts what the file has of the bytes from `start` to `end`. */
static void note_skipped(Stats *stats, const Input *input, uint64_t start, uint64_t end) {
    end = MIN(end, input->size);
    stats->bytes_skipped += end - MIN(start, end);
}

/* STEP_END: it has nothing to read. */
static Step start_operand(Operands *operands, Operand *operand, Error *error) {
    Settings *settings = operands->feed.settings;
    Plan *plan = operands->feed.plan;
    Reading *reading = &operand->reading;
    Input *input = &reading->input;
    ByteRange range = operands->ranges[operands->next];
    if (input->is_empty || range_is_empty(range))
        return STEP_END;
    if (!input->source) {
        input_free(input);
        if (!input_open(input, settings, operands->paths.items[operands->next], input->format, error) ||
            !plan_add_input(plan, input, error))
            return STEP_FAILED;
    }
    PlanView view = plan_view(plan);
    operands->uses_index = range_is_whole(range) && !settings->indexes && indexed_open(&operand->indexed, input, &view);
    if (settings->sorted && settings->slices && !operands->uses_index) {
        uint64_t start = range.start;
        if (!sorted_narrow(input, &view, &range, &reading->order, error))
            return STEP_FAILED;
        note_skipped(&settings->tool.stats, input, start, MIN(range.start, range.end));
    }
    if (range_is_empty(range))
        return STEP_END;
    if (!input_enter_range(input, range, &plan->needs, error))
        return STEP_FAILED;
    reading->produced_line = input->next_line;
    reading_start(reading);
    return STEP_OK;
}

static Step next_piece(Operands *operands, Operand *operand, Piece *piece, Deadline deadline, Error *error) {
    Reading *reading = &operand->reading;
    Stats *stats = &operands->feed.settings->tool.stats;
    Step step = operands->uses_index ? indexed_next(&operand->indexed, reading, piece, stats, error) : STEP_END;
    if (step != STEP_END)
        return step;
    if (reading->order.is_past || (operands->uses_index && !index_is_partial(&reading->input))) {
        const Source *source = reading->input.source;
        if (reading->order.is_past && source->file >= 0)
            note_skipped(stats, &reading->input, source->position, source->owned.end);
        piece_reset(piece, reading, 0);
        piece->chunk.last = true;
        return STEP_OK;
    }
    step = operands->uses_index ? STEP_END : stretch_next(reading, operands->feed.plan, piece, error);
    if (step != STEP_END)
        return step;
    uint64_t line = operands->uses_index ? reading->produced_line : 0;
    step = reading_next(reading, operands->feed.plan, piece, deadline, error);
    operands->uses_index = false;
    piece->line = line ? line : piece->line;
    return step;
}

/* Passes over the operands that have nothing to read. STEP_END: none is left. */
static Step start_next_operand(Operands *operands, Error *error) {
    for (; operands->next < operands->paths.count; operands->next++) {
        Operand *operand = &operands->all[operands->next];
        Step step = start_operand(operands, operand, error);
        if (step != STEP_END)
            return step;
        reading_free(&operand->reading);
    }
    return STEP_END;
}

static bool next_comes_at_once(const Operands *operands) {
    if (operands->next == operands->paths.count)
        return false;
    const Input *input = &operands->all[operands->next].reading.input;
    return input->size && !input->is_empty;
}

static Step next(Feed *feed, Piece *piece, Deadline deadline, Error *error) {
    Operands *operands = (Operands *)feed;
    if (!operands->ranges && !find_ranges(operands, error))
        return STEP_FAILED;
    while (operands->released < operands->next && operands->all[operands->released].reading.is_consumed)
        index_close(&operands->all[operands->released++].indexed.index);
    Step step = operands->is_started ? STEP_OK : start_next_operand(operands, error);
    if (step != STEP_OK)
        return step;
    operands->is_started = true;
    Operand *operand = &operands->all[operands->next];
    step = next_piece(operands, operand, piece, deadline, error);
    if (step == STEP_OK && piece->chunk.last) {
        reading_stop(&operand->reading);
        operands->is_started = false;
        operands->next++;
        piece->has_sequel = next_comes_at_once(operands);
    }
    return step;
}

void operands_open(Operands *operands, Settings *settings, Plan *plan, Texts paths) {
    *operands = (Operands){{survey, next, .settings = settings, .plan = plan}, .paths = paths};
}

void operands_close(Operands *operands) {
    for (size_t i = 0; operands->all && i < operands->paths.count; i++) {
        reading_free(&operands->all[i].reading);
        index_close(&operands->all[i].indexed.index);
    }
    free(operands->all);
}
