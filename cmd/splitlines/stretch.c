#include "splitlines/stretch.h"

#include "line/split.h"
#include "splitlines/format.h"

#include <fcntl.h>
#include <unistd.h>

enum { SIGHT = 4096 };

static bool load(Piece *piece, Error *error) {
    LineChunk *chunk = &piece->chunk;
    const Reading *reading = piece->reading;
    uint8_t *room = piece_reserve(piece, reading->input.settings->chunk_size);
    if (!room)
        return error_memory(error);
    /* As for any log that is truncated while it is read, the text just ends. */
    ssize_t got = 1;
    for (size_t *size = &chunk->text.size; got > 0 && *size < piece->size; *size += (size_t)MAX(got, 0))
        got = pread(reading->stretch_file, room + *size, piece->size - *size, (off_t)(chunk->offset + *size));
    return got >= 0 || error_system(error, "%s: cannot read", source_display_name(reading->input.path));
}

static bool can_measure(Reading *reading, const Plan *plan) {
    const Input *input = &reading->input;
    if (input->source->file < 0 || input->joins_lines || !line_rule_is_local(&input->rule) || plan->needs.lines ||
        reading->was_cut_inside_record)
        return false;
    if (!reading->has_stretch_file)
        reading->stretch_file = fcntl(input->source->file, F_DUPFD_CLOEXEC, 0);
    return reading->has_stretch_file = reading->stretch_file >= 0;
}

/* The last boundary between lines that is in sight before `end`, or 0. */
static uint64_t find_cut(const Input *input, uint64_t end) {
    uint8_t bytes[SIGHT + PADDING];
    Slice sight = {bytes, MIN(input->settings->chunk_size, (size_t)SIGHT)};
    uint64_t start = end - sight.size;
    if (pread(input->source->file, bytes, sight.size, (off_t)start) != (ssize_t)sight.size)
        return 0;
    sight.size = line_last_boundary(&input->rule, sight, 0);
    if (sight.size && input->format->prefer_cut)
        sight.size = input->format->prefer_cut(input, sight);
    return sight.size ? start + sight.size : 0;
}

Step stretch_next(Reading *reading, const Plan *plan, Piece *piece, Error *error) {
    const Input *input = &reading->input;
    Source *source = input->source;
    ByteRange owned = line_owned_starts(&input->rule, source);
    uint64_t start = source->position - reading->reader.carried.size, end = start + input->settings->chunk_size;
    end = end < MIN(input->size, owned.end) && can_measure(reading, plan) ? find_cut(input, end) : 0;
    if (end <= source->position)
        return STEP_END;
    reading->reader.carried.size = 0;
    piece_reset(piece, reading, start);
    piece->owned = owned;
    piece->load = load;
    piece->size = end - start;
    if (!interrupt_count_read(&input->settings->tool.interrupt, end - source->position, error))
        return STEP_FAILED;
    return step_from(source_jump(source, end, error) || error_place(error, "%s", source_display_name(input->path)));
}
