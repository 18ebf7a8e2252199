#include "splitlines/parser.h"

#include "base/scan.h"
#include "splitlines/adapters.h"
#include "splitlines/format.h"
#include "splitlines/slice.h"
#include "tuple/json.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* For sizing batches, a record is taken to have one in so many of an open schema's keys. */
enum { OPEN_SPARSENESS = 8 };

bool parser_list(const Parser *parser, const uint64_t *bitmap, Buffer *positions, Error *error) {
    const ScanKernels *scan = scan_kernels();
    size_t size = parser->text.size;
    positions->size = 0;
    /* For a usual chunk, room for the worst case costs less than counting. */
    size_t most = size <= 2 * (size_t)LINE_CHUNK_SIZE ? size : scan->count(bitmap, size);
    uint32_t *list = (void *)buffer_reserve(positions, (most + 1 + SCAN_SLACK) * sizeof *list);
    if (!list)
        return error_memory(error);
    size_t count = scan->list(bitmap, size / 64 + 1, 0, list);
    list[count] = (uint32_t)size;
    positions->size = (count + 1) * sizeof *list;
    return true;
}

bool parser_begin(Parser *parser, const Input *input, Buffer *text, bool is_last, Error *error) {
    if (!buffer_reserve(text, DECODING_STEPS * text->size))
        return error_memory(error);
    parser->input = input;
    parser->buffer = text;
    parser->text = buffer_slice(text);
    parser->is_last = is_last;
    parser->ends_are_lines = true;
    parser->texts++;
    parser->at = parser->next_end = 0;
    bool may_drop_most = parser->plan && parser->plan->needs_time && input->format->glance && !parser->has_candidates;
    parser->has_all_marks = !may_drop_most || !input->marked.size;
    parser->has_candidates = false;
    if (!line_mark(&input->rule, parser->text, parser->has_all_marks ? input->marked : (Slice){0}, &parser->marks,
                   error))
        return false;
    return input->format->index ? input->format->index(parser, error)
                                : parser_list(parser, parser->marks.ends, &parser->ends, error);
}

/* Returns whether the line is blank. In a log, NULs at its start are left from a crash or a truncation, and go. */
static bool trim_blank(const Parser *parser, Span *record) {
    const uint8_t *text = parser->text.data;
    for (; record->size && !text[record->start]; record->size--)
        record->start++;
    Slice line = parser_slice(parser, *record);
    return json_skip_blanks(line.data, line.data + line.size) == line.data + line.size ||
           (line.size == 1 && line.data[0] == DOS_END_OF_FILE);
}

static void find_lines(Parser *parser) {
    const uint32_t *end = BUFFER_ITEMS(&parser->ends, uint32_t) + parser->next_end;
    const LineRule rule = parser->input->rule;
    const Slice text = parser->text;
    const bool skips_blanks = parser->input->skips_blanks;
    Span *records = parser->records;
    size_t at = parser->at;
    uint32_t rows = 0, limit = parser->row_limit;
    for (; rows < limit && at < text.size; end++) {
        records[rows] = span_between(at, *end);
        bool is_blank =
            skips_blanks && UNLIKELY(text.data[at] <= ' ' || at == *end) && trim_blank(parser, &records[rows]);
        if (!is_blank)
            rows++;
        at = *end + line_terminator_size(&rule, text, *end);
    }
    parser->rows = rows;
    parser->at = at;
    parser->next_end = (size_t)(end - BUFFER_ITEMS(&parser->ends, uint32_t));
}

/* A record runs from a line that starts one to the last line before the next that is not blank. */
static void find_joined_lines(Parser *parser) {
    const Input *input = parser->input;
    const uint32_t *ends = BUFFER_ITEMS(&parser->ends, uint32_t);
    for (; parser->at < parser->text.size; parser->next_end++) {
        uint32_t end = ends[parser->next_end];
        Span line = span_between(parser->at, end);
        bool is_blank = UNLIKELY(parser->text.data[line.start] <= ' ' || !line.size) && trim_blank(parser, &line);
        bool starts =
            !is_blank && (!parser->rows || input_starts_record(input, &parser->matcher, parser_slice(parser, line)));
        if (starts && parser->rows == parser->row_limit)
            break;
        if (starts)
            parser->records[parser->rows++] = line;
        else if (!is_blank)
            parser->records[parser->rows - 1].size = end - parser->records[parser->rows - 1].start;
        parser->at = end + line_terminator_size(&input->rule, parser->text, end);
    }
}

/* A log may have been cut between a CR and its LF. */
static void drop_cut_return(Parser *parser) {
    Span *last = &parser->records[parser->rows - 1];
    bool ends_text = last->start + last->size == parser->text.size;
    if (parser->input->rule.ends == ENDS_LF && ends_text && parser->text.data[parser->text.size - 1] == '\r')
        last->size--;
}

static void reject_unwrapped(Parser *parser) {
    Slice mark = slice_of(UNWRAP_FAULT_MARK);
    for (uint32_t row = 0; row < parser->rows; row++)
        if (slice_starts_with(parser_slice(parser, parser->records[row]), mark)) {
            parser->records[row] = span_between(parser->records[row].start + mark.size,
                                                parser->records[row].start + parser->records[row].size);
            parser_reject(parser, row, "it is not in the form that --unwrap names");
        }
}

static void apply_limits(Parser *parser) {
    const Settings *settings = parser->input->settings;
    if (parser->text.size <= MIN(settings->truncate, settings->max_line))
        return;
    for (uint32_t row = 0; row < parser->rows; row++) {
        parser->records[row].size = (uint32_t)MIN(parser->records[row].size, settings->truncate);
        if (parser->records[row].size > settings->max_line)
            parser_reject(parser, row, "the record is longer than --max-line; --truncate keeps its start");
    }
}

/* Where the record's line began, before any NULs that were trimmed from it. */
static size_t line_start(const Parser *parser, uint32_t row) {
    size_t start = parser->records[row].start;
    while (parser->input->skips_blanks && start && !parser->text.data[start - 1] &&
           !scan_test(parser->marks.ends, start - 1))
        start--;
    return start;
}

/* The other splits' records are theirs to report, too. */
static void select_owned(Parser *parser) {
    uint32_t first = 0, end = parser->rows;
    while (first < end && line_start(parser, first) < parser->owned.start)
        first++;
    while (first < end && line_start(parser, end - 1) >= parser->owned.end)
        end--;
    for (uint32_t row = 0; parser->faults && row < parser->rows; row++)
        if (row < first || row >= end)
            parser->faults[row] = NULL;
    parser->first_owned = first;
    parser->owned_rows = end - first;
    parser->selection = (Selection){selection_all(end).rows + first, end - first};
}

/* Searches the batch's text as a whole, so that records without a match cost nothing each. */
static bool apply_grep(Parser *parser, Slice needle, Error *error) {
    uint32_t *rows = ARENA_ARRAY(parser->arena, uint32_t, parser->rows), count = 0;
    if (!rows)
        return error_memory(error);
    const uint8_t *found = NULL, *stop = parser->text.data + parser->at;
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        uint32_t row = parser->selection.rows[i];
        Slice record = parser_slice(parser, parser->records[row]);
        if (!found || found < record.data)
            found = scan_kernels()->find(slice_between(record.data, stop), needle);
        found = found ? found : stop;
        rows[count] = row;
        count += found + needle.size <= record.data + record.size;
    }
    parser->selection = (Selection){rows, count};
    return true;
}

static bool start_batch(Parser *parser, Error *error) {
    const Schema *schema = &parser->input->schema;
    parser->buffer->size = parser->text.size;
    parser->rows = parser->fault_count = 0;
    if (parser->on_trial)
        parser->row_limit = parser->trial_rows;
    else
        parser->row_limit = batch_row_limit(
            schema->open ? MAX(parser->plan->inputs->count / OPEN_SPARSENESS, parser->width) : schema->count);
    parser->is_too_wide = false;
    parser->field_count = schema->count;
    parser->records = ARENA_ARRAY(parser->arena, Span, parser->row_limit);
    parser->faults = NULL;
    parser->fields = ARENA_ZEROED(parser->arena, Vector, schema->count);
    parser->fault_room = ARENA_ARRAY(parser->arena, const char *, parser->row_limit);
    return (parser->records && parser->fields && parser->fault_room) || error_memory(error);
}

static bool split_selected(Parser *parser, Error *error) {
    const Input *input = parser->input;
    if (!parser->selection.count)
        return true;
    if (!parser->has_all_marks && !line_mark(&input->rule, parser->text, input->marked, &parser->marks, error))
        return false;
    parser->has_all_marks = true;
    return input->format->split(parser, error) && parser_drop_faults(parser, error);
}

static Step make_batch(Parser *parser, Error *error) {
    const Format *format = parser->input->format;
    const char *grep = parser->on_trial ? NULL : parser->input->settings->grep;
    if (!start_batch(parser, error))
        return STEP_FAILED;
    if (parser->input->joins_lines)
        find_joined_lines(parser);
    else if (!format->find_records)
        find_lines(parser);
    else if (!format->find_records(parser, error))
        return STEP_FAILED;
    if (!parser->rows)
        return STEP_END;
    drop_cut_return(parser);
    if (parser->input->settings->wrapper != WRAPPER_NONE)
        reject_unwrapped(parser);
    apply_limits(parser);
    select_owned(parser);
    bool needs_time = parser->plan && parser->plan->needs_time;
    return step_from(parser_drop_faults(parser, error) && (!needs_time || slice_glance(parser, error)) &&
                     (!grep || apply_grep(parser, slice_of(grep), error)) && split_selected(parser, error) &&
                     (!needs_time || slice_rows(parser, error)));
}

Step parser_next(Parser *parser, Error *error) {
    const size_t at = parser->at, next_end = parser->next_end;
    const ArenaMark mark = arena_mark(parser->arena);
    Step step;
    while ((step = make_batch(parser, error)) == STEP_FAILED && parser->is_too_wide) {
        parser->at = at;
        parser->next_end = next_end;
        arena_rewind(parser->arena, mark);
    }
    return step;
}

void parser_free(Parser *parser) {
    buffer_free(&parser->marks.memory);
    buffer_free(&parser->ends);
    if (parser->state)
        parser->release_state(parser->state);
    free(parser->state);
    parser->state = NULL;
    matcher_free(parser->matcher);
}

/* Enough of the head for so many records, where that can be told without parsing it. */
static Slice trial_text(const Input *input, uint32_t records) {
    if (input->joins_lines || input->format->find_records)
        return input->head;
    Slice rest = input->head;
    while (rest.size && records) {
        Slice line = line_take(&input->rule, &rest);
        records -= line.size && line.data[0] > ' ';
    }
    return slice_between(input->head.data, rest.data);
}

bool parser_try(Parser *parser, const Input *input, uint32_t most, uint32_t *sound, uint32_t *bad, Error *error) {
    Arena arena = {0};
    Buffer text = {0};
    parser->arena = &arena;
    parser->on_trial = true;
    parser->trial_rows = most;
    parser->owned = WHOLE_FILE;
    buffer_append_slice(&text, trial_text(input, most));
    Step step = step_from(buffer_check(&text, error) && parser_begin(parser, input, &text, true, error));
    if (step == STEP_OK)
        step = parser_next(parser, error);
    *sound = step == STEP_OK ? parser->selection.count : 0;
    *bad = parser->fault_count;
    parser_free(parser);
    buffer_free(&text);
    arena_free(&arena);
    parser->arena = NULL;
    parser->buffer = NULL;
    return step != STEP_FAILED;
}

void *parser_state(Parser *parser, size_t size, void (*release)(void *state), Error *error) {
    if (!parser->state) {
        parser->state = calloc(1, size);
        parser->release_state = release;
    }
    if (!parser->state)
        (void)error_memory(error);
    return parser->state;
}

void parser_reject(Parser *parser, uint32_t row, const char *reason) {
    if (!parser->faults)
        parser->faults = memset((void *)parser->fault_room, 0, parser->row_limit * sizeof *parser->faults);
    if (parser->faults[row])
        return;
    parser->faults[row] = reason;
    parser->fault_count++;
}

void parser_reject_because(Parser *parser, uint32_t row, const char *format, ...) {
    char reason[400];
    const char *copy = NULL;
    if (parser->explains) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(reason, sizeof reason, format, arguments);
        va_end(arguments);
        copy = arena_copy(parser->arena, reason, strlen(reason));
    }
    parser_reject(parser, row, copy ? copy : "bad record");
}

bool parser_drop_faults(Parser *parser, Error *error) {
    if (!parser->faults)
        return true;
    uint32_t *rows = ARENA_ARRAY(parser->arena, uint32_t, parser->selection.count), count = 0;
    if (!rows)
        return error_memory(error);
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        rows[count] = parser->selection.rows[i];
        count += !parser->faults[rows[count]];
    }
    parser->selection = (Selection){rows, count};
    return true;
}

Span parser_decode(Parser *parser, Span span, Decode *decode) {
    Buffer *buffer = parser->buffer;
    size_t start = buffer->size;
    buffer_end_at(buffer, decode(buffer->data + start, parser_slice(parser, span)));
    return span_between(start, buffer->size);
}

ALWAYS_INLINE bool is_null(const uint8_t *text, Span span, NullRule rule) {
    if (LIKELY(span.size > 1))
        return false;
    if (span.size)
        return rule == NULL_IF_DASH && text[span.start] == '-';
    return rule == NULL_IF_EMPTY || span.start == NULL_SPAN.start;
}

bool parser_set_text(Parser *parser, uint32_t field, Span *spans, NullRule rule, Error *error) {
    uint8_t *nulls = arena_allocate(parser->arena, parser->rows), any = 0;
    if (!nulls)
        return error_memory(error);
    const Selection selection = parser->selection;
    const uint8_t *text = parser->text.data;
    for (uint32_t i = 0; i < selection.count; i++) {
        uint32_t row = selection.rows[i];
        bool null = is_null(text, spans[row], rule);
        if (null)
            spans[row] = (Span){0};
        nulls[row] = null;
        any |= null;
    }
    Kind kind = parser->input->schema.fields[field].kind;
    parser->fields[field] =
        (Vector){.layout = LAYOUT_TEXT, .kind = kind, .nulls = any ? nulls : NULL, .spans = spans, .base = text};
    return true;
}
