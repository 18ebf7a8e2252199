/* Makes records of the items of one JSON array, or of values that are spread over several lines. */
#include "base/scan.h"
#include "splitlines/adapters.h"

enum { SIGHT = 4096, PIECE = 64 * 1024 };

typedef struct {
    Source source;
    uint64_t depth;
    bool in_array, in_string, is_escaped;
    uint64_t bitmaps[2][PIECE / 64 + 2];
} JsonValues;

/* The next byte from `*at` on that is not blank, or 0. Notes whether it passed a line's end. */
static uint8_t peek_token(Source *source, size_t *at, bool *passed_line) {
    Slice bytes;
    for (; *at < SIGHT && source_peek(source, *at + 1, DEADLINE_NEVER, &bytes, &(Error){0}) == STEP_OK; ++*at) {
        uint8_t byte = bytes.data[*at];
        *passed_line |= byte == '\n';
        if (!byte || !strchr(" \t\r\n", byte))
            return bytes.data[(*at)++];
    }
    return 0;
}

bool json_values_detect(Source *source) {
    size_t at = 0;
    bool passed_line = false;
    if (!source_starts_with(source, slice_of("[")) && !source_starts_with(source, slice_of("{")))
        return false;
    bool is_array = peek_token(source, &at, &passed_line) == '[';
    uint8_t next = peek_token(source, &at, &passed_line);
    if (!is_array)
        return next == '"' && passed_line;
    if (next != '{')
        return next == ']' && !peek_token(source, &at, &passed_line);
    next = peek_token(source, &at, &passed_line);
    return next == '"' || next == '}';
}

static void take_punctuation(JsonValues *values, uint8_t *byte) {
    bool is_top = !values->depth;
    if (is_top && *byte == '[') {
        values->in_array = true;
        *byte = ' ';
    } else if (is_top && values->in_array && *byte == ']') {
        values->in_array = false;
        *byte = JSON_VALUE_SEPARATOR[0];
    } else if (is_top && *byte == (values->in_array ? ',' : '\n')) {
        *byte = JSON_VALUE_SEPARATOR[0];
    } else if (*byte == '[' || *byte == '{') {
        values->depth++;
    } else if (!is_top && (*byte == ']' || *byte == '}')) {
        values->depth--;
    }
}

static Step fill_values(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    JsonValues *values = (JsonValues *)source;
    Step step = source_read(source->below, to, MIN(room, (size_t)PIECE), size, deadline, error);
    if (step == STEP_END && values->in_array)
        return step_from(error_set(error, "the JSON array is cut short"));
    uint64_t *marks = values->bitmaps[0];
    scan_kernels()->mark_any((Slice){to, *size}, (const uint8_t *)"\"\\,\n", false, marks);
    scan_kernels()->mark_any((Slice){to, *size}, (const uint8_t *)"[]{}", false, values->bitmaps[1]);
    for (size_t word = 0; word < scan_words(*size); word++)
        marks[word] |= values->bitmaps[1][word];
    size_t at = 0;
    /* The last piece ended with a backslash. */
    if (values->is_escaped && *size) {
        values->is_escaped = false;
        at = 1;
    }
    for (; (at = scan_next(marks, at, *size)) < *size; at++) {
        if (to[at] == '"')
            values->in_string = !values->in_string;
        else if (!values->in_string)
            take_punctuation(values, &to[at]);
        else if (to[at] == '\\')
            values->is_escaped = ++at == *size;
    }
    return step;
}

Source *json_values_stack(Source *below, Error *error) {
    Source *source = source_create(sizeof(JsonValues), below, error);
    if (source)
        source->fill = fill_values;
    return source;
}
