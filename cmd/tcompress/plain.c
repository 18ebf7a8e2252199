#include "tcompress/plain.h"

#include "common/split.h"
#include "line/split.h"
#include "tcompress/checker.h"

static bool takes_plain_input(const Settings *settings, const char *path) {
    bool copies = settings->forces && (settings->to_stdout || strcmp(path, "-") == 0);
    return !settings->decompresses || settings->lists || settings->tool.split || settings->tool.range || copies;
}

/* With -C, input that is compressed already is recoded. Without, as gzip does, its bytes are compressed as they are. */
static bool open_decoded(PlainSource *plain, const char *path, Error *error) {
    Settings *settings = plain->settings;
    Slice head;
    plain->codec = NULL;
    if (!settings->decompresses && !settings->recodes) {
        plain->current = source_open(path, &settings->tool.interrupt, error);
        return plain->current;
    }
    plain->current = codec_reader_open(path, &settings->tool.decompression, &plain->codec, error);
    if (!plain->current || plain->codec || takes_plain_input(settings, path))
        return plain->current;
    if (source_peek(plain->current, 1, DEADLINE_NEVER, &head, error) == STEP_END)
        return error_set(error, "is empty, so it is not compressed data");
    return (settings->tests && source_starts_with(plain->current, slice_of(FRAME_MAGIC))) ||
           error_set(error, "is not in a compressed format that tcompress knows");
}

static bool open_operand(PlainSource *plain, const char *path, ByteRange range, Error *error) {
    if (!open_decoded(plain, path, error))
        return false;
    bool is_tuples = source_starts_with(plain->current, slice_of(FRAME_MAGIC));
    plain->all_tuples &= is_tuples && range_is_whole(range);
    if (range_is_whole(range)) {
        if (is_tuples)
            plain->current = checker_stack(plain->current, path, error);
        return plain->current;
    }
    source_close(plain->current);
    plain->current = codec_reader_open_range(path, &plain->settings->tool.decompression, range, false, error);
    if (plain->current)
        plain->current = line_split_stack(plain->current, error);
    return plain->current;
}

static Step open_next(PlainSource *plain, Error *error) {
    while (plain->next < plain->count && range_is_empty(plain->ranges[plain->next]))
        plain->next++;
    if (plain->next == plain->count)
        return STEP_END;
    const char *path = plain->paths[plain->next];
    return step_from(open_operand(plain, path, plain->ranges[plain->next++], error) ||
                     error_place(error, "%s", source_display_name(path)));
}

static void close_current(PlainSource *plain) {
    const Source *bottom = plain->current, *decoded = NULL;
    for (; bottom->below; bottom = bottom->below)
        decoded = bottom;
    plain->stored_size += bottom->position;
    if (plain->codec && decoded) {
        codec_reader_count(decoded, &plain->blocks, &plain->is_splittable);
        plain->settings->tool.stats.blocks_read += plain->blocks;
        plain->has_junk |= decoded->ignored_from > 0;
        if (plain->settings->quiet && decoded->ignored_from)
            report_status(STATUS_PARTIAL, slice_of(""));
        else
            report_ignored_bytes(plain->paths[plain->next - 1], decoded->ignored_from);
    }
    source_close(plain->current);
    plain->current = NULL;
}

static Step fill_plain(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    PlainSource *plain = (PlainSource *)source;
    for (;; close_current(plain)) {
        Step step = plain->current ? STEP_OK : open_next(plain, error);
        if (step != STEP_OK)
            return step;
        step = source_read(plain->current, to, room, size, deadline, error);
        plain->settings->tool.stats.bytes_read += *size;
        if (step == STEP_FAILED)
            (void)error_place(error, "%s", source_display_name(plain->paths[plain->next - 1]));
        if (step != STEP_END)
            return step;
    }
}

static Slice lend_plain(Source *source) {
    PlainSource *plain = (PlainSource *)source;
    Slice bytes = plain->current ? source_borrow(plain->current) : slice_of("");
    plain->settings->tool.stats.bytes_read += bytes.size;
    return bytes;
}

static void release_plain(Source *source) { source_close(((PlainSource *)source)->current); }

PlainSource *plain_open(Settings *settings, const char *const *paths, const ByteRange *ranges, size_t count,
                        Error *error) {
    PlainSource *plain = source_create(sizeof *plain, NULL, error);
    if (!plain)
        return NULL;
    *plain = (PlainSource){plain->source, settings, paths, ranges, count, .all_tuples = count == 1};
    plain->source.fill = fill_plain;
    plain->source.lend = lend_plain;
    plain->source.release = release_plain;
    if (open_next(plain, error) != STEP_FAILED)
        return plain;
    source_close(&plain->source);
    return NULL;
}
