#include "line/split.h"

ByteRange line_owned_starts(const LineRule *rule, const Source *source) {
    ByteRange owned = source->owned;
    size_t distance = line_least_terminator(rule); /* from an anchor to its line */
    /* A compressed file's first unit may be empty, so only the flag tells who has the first line. */
    owned.start = source->has_first_byte ? 0 : MIN(owned.start, UINT64_MAX - distance) + distance;
    owned.end = MIN(owned.end, UINT64_MAX - distance) + distance;
    return owned;
}

bool line_rule_is_local(const LineRule *rule) {
    Slice separator = rule->separator;
    for (size_t shift = 1; rule->ends == ENDS_CUSTOM && shift < separator.size; shift++)
        if (slice_starts_with(separator, slice_from(separator, shift)))
            return false;
    return true;
}

bool line_skip_rest(const LineRule *rule, Source *source, Error *error) {
    for (size_t held = line_least_terminator(rule);;) {
        Slice bytes;
        Step step = source_peek(source, held + 1, DEADLINE_NEVER, &bytes, error);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_END || line_last_boundary(rule, bytes, 0)) {
            size_t end = line_first_end(rule, bytes);
            source_skip(source, end + line_terminator_size(rule, bytes, end));
            return true;
        }
        source_skip(source, bytes.size - held);
    }
}

static const LineRule at_feeds = {ENDS_CUSTOM, {(const uint8_t *)"\n", 1}};

typedef struct {
    Source source;
    bool started, finished;
} SplitSource;

static Step fill_owned(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    SplitSource *split = (SplitSource *)source;
    Source *below = source->below;
    if (!split->started && below->is_mid_file) {
        if (!line_skip_rest(&at_feeds, below, error))
            return STEP_FAILED;
        split->finished = below->position > below->owned.end;
    }
    split->started = true;
    Step step = split->finished ? STEP_END : source_read(below, to, room, size, deadline, error);
    source->ignored_from = below->ignored_from;
    if (step != STEP_OK || below->position <= below->owned.end)
        return step;
    /* The first LF after the range ends its last line. */
    size_t past = MIN(below->position - below->owned.end, *size);
    const uint8_t *feed = memchr(to + *size - past, '\n', past);
    if (feed) {
        *size = (size_t)(feed + 1 - to);
        split->finished = true;
    }
    return step;
}

Source *line_split_stack(Source *below, Error *error) {
    Source *source = source_create(sizeof(SplitSource), below, error);
    if (source)
        source->fill = fill_owned;
    return source;
}
