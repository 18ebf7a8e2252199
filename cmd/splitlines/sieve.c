#include "splitlines/sieve.h"

#include "base/scan.h"
#include "splitlines/format.h"
#include "splitlines/mapping.h"

#include <fcntl.h>
#include <unistd.h>

enum { STRETCH = 4 * 1024 * 1024, SIGHT = 4096, STEP = 4096, CACHE_LINE = 64 };

/* Line ends are listed a little at a time, so that the glances overlap with fetching the text ahead. */
static Slice pass_unwanted(Piece *piece, Slice text) {
    const Input *input = &piece->reading->input;
    const Settings *settings = input->settings;
    const ScanKernels *scan = scan_kernels();
    Glance glance = {{.input = input}, .key = piece->reading->time_name};
    const uint8_t *start = text.data, *stop = text.data + text.size;
    uint64_t feeds[STEP / 64 + 2];
    uint32_t ends[STEP + SCAN_SLACK];
    for (const uint8_t *at = start; at < stop; at += STEP) {
        Slice part = {at, MIN((size_t)(stop - at), (size_t)STEP)};
        scan->mark(part, (const uint8_t *)"\n", 1, (uint64_t *[]){feeds});
        for (size_t i = 0, count = scan->list(feeds, (part.size + 63) / 64, 0, ends); i < count; i++) {
            const uint8_t *end = at + ends[i];
            for (size_t ahead = 0; ahead < 4 * (size_t)CACHE_LINE; ahead += CACHE_LINE)
                __builtin_prefetch(end + 2 * STEP + ahead);
            Slice line = slice_between(start, end > start && end[-1] == '\r' ? end - 1 : end);
            int64_t second =
                line.size && line.size <= settings->max_line ? input->format->glance(&glance, line) : NO_TIME;
            if (second == NO_TIME || slice_may_hold(settings, second, second))
                return slice_between(start, stop);
            start = end + 1;
            piece->passed_lines++;
        }
    }
    return slice_between(start, stop);
}

static bool sift(Piece *piece, Error *error) {
    LineChunk *chunk = &piece->chunk;
    int descriptor = piece->reading->sieve_file;
    Slice text = mapping_open(descriptor, chunk->offset, piece->size);
    piece->passed_bytes = text.size - pass_unwanted(piece, text).size;
    mapping_close();
    size_t rest = piece->size - piece->passed_bytes;
    chunk->offset += piece->passed_bytes;
    uint8_t *room = buffer_reserve(&chunk->text, rest);
    if (!room)
        return error_memory(error);
    /* As for any log that is truncated while it is read, the text just ends. */
    ssize_t got = rest ? pread(descriptor, room, rest, (off_t)chunk->offset) : 0;
    chunk->text.size = (size_t)MAX(got, 0);
    return got >= 0 || error_system(error, "%s: cannot read", piece->reading->input.path);
}

static bool can_sift(Reading *reading, Plan *plan) {
    const Input *input = &reading->input;
    bool has_simple_lines =
        input->rule.ends == ENDS_LF && !input->joins_lines && input->settings->truncate == UINT64_MAX;
    bool reads_whole_file =
        input->source->file >= 0 && range_is_whole(input->source->owned) && !reading->order.is_trusted;
    if (!reading->is_barren || !input->settings->slices || !has_simple_lines || !reads_whole_file || plan->needs.lines)
        return false;
    PlanView view = plan_view(plan);
    if (!reading->has_sieve_file && slice_can_glance(input, &view)) {
        reading->time_name = view.inputs->fields[view.time_column].name;
        reading->sieve_file = fcntl(input->source->file, F_DUPFD_CLOEXEC, 0);
        reading->has_sieve_file = reading->sieve_file >= 0;
    }
    return reading->has_sieve_file;
}

Step sieve_next(Reading *reading, Plan *plan, Piece *piece, Error *error) {
    Source *source = reading->input.source;
    uint64_t start = source->position - reading->reader.carried.size, end = (start / STRETCH + 1) * STRETCH;
    uint8_t sight[SIGHT];
    if (end + SIGHT > reading->input.size || !can_sift(reading, plan) ||
        pread(source->file, sight, sizeof sight, (off_t)end) != sizeof sight)
        return STEP_END;
    const uint8_t *feed = memchr(sight, '\n', sizeof sight);
    if (!feed)
        return STEP_END;
    end += (size_t)(feed + 1 - sight);
    reading->reader.carried.size = 0;
    piece_reset(piece, reading, start);
    piece->load = sift;
    piece->size = end - start;
    return step_from(source_jump(source, end, error) || error_place(error, "%s", reading->input.path));
}
