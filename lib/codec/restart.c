#include "codec/restart.h"

#include "codec/flate.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { HISTORY = 32 * 1024, SPACING = 256 * 1024, TEXT_PER_WINDOW_BYTE = 128, TRAILER_SIZE = 8 };

typedef struct {
    const char *path;
    const Decompression *how;
    RestartVisitor *visit;
    void *context;
    uint64_t plain, due;
    uint8_t text[SPACING], history[HISTORY], packed[HISTORY + KIB];
} Finder;

/* Adds the size of what the range owns, or of its first piece if not `whole`. */
static bool measure_range(Finder *finder, ByteRange range, bool whole, Error *error) {
    Source *source = codec_reader_open_range(finder->path, finder->how, range, false, error);
    if (!source)
        return false;
    Step step;
    size_t size;
    do
        step = source_read(source, finder->text, sizeof finder->text, &size, DEADLINE_NEVER, error);
    while (whole && step == STEP_OK && source->position < source->owned.end);
    finder->plain += MIN(source->position, source->owned.end);
    source_close(source);
    return step != STEP_FAILED;
}

static bool find_ranges(Finder *finder, uint64_t size, Error *error) {
    for (uint64_t start = 0; start < size; start += SPACING) {
        Restart restart = {8 * start, finder->plain};
        if (!measure_range(finder, (ByteRange){start, start + SPACING}, true, error) ||
            (finder->plain > restart.plain && !finder->visit(finder->context, restart, (Slice){0}, error)))
            return false;
    }
    return true;
}

static bool note_block(Finder *finder, z_stream *stream, uint64_t position, Error *error) {
    uInt size = sizeof finder->history;
    uLongf packed = sizeof finder->packed;
    inflateGetDictionary(stream, finder->history, &size);
    if (compress(finder->packed, &packed, finder->history, size) != Z_OK)
        return error_memory(error);
    finder->due = finder->plain + MAX((uint64_t)SPACING, TEXT_PER_WINDOW_BYTE * packed);
    return finder->visit(finder->context,
                         (Restart){8 * position - (stream->data_type & ZLIB_UNUSED_BITS), finder->plain},
                         (Slice){finder->packed, packed}, error);
}

/* Only zlib stops between deflate's blocks. Damage ends the search, and is for the file's reader to report. */
static bool find_blocks(Finder *finder, Error *error) {
    z_stream stream = {0};
    Source *source = source_open(finder->path, finder->how->interrupt, error);
    Step step = step_from(source && (inflateInit2(&stream, 16 + MAX_WBITS) == Z_OK || error_memory(error)));
    for (Slice input; step == STEP_OK && (step = source_peek(source, 1, DEADLINE_NEVER, &input, error)) == STEP_OK;) {
        if (!stream.total_in && !input.data[0]) {
            source_skip(source, 1);
            continue;
        }
        stream.next_in = input.data;
        stream.avail_in = (uInt)input.size;
        stream.next_out = finder->text;
        stream.avail_out = sizeof finder->text;
        int result = inflate(&stream, Z_BLOCK);
        source_skip(source, input.size - stream.avail_in);
        finder->plain += sizeof finder->text - stream.avail_out;
        if (result == Z_STREAM_END)
            inflateReset(&stream);
        else if (result != Z_OK)
            step = STEP_END;
        else if ((stream.data_type & (ZLIB_AT_BLOCK_START | ZLIB_IN_LAST_BLOCK)) == ZLIB_AT_BLOCK_START &&
                 finder->plain >= finder->due)
            step = step_from(note_block(finder, &stream, source->position, error));
    }
    inflateEnd(&stream);
    source_close(source);
    return step != STEP_FAILED;
}

static bool find_restarts(Finder *finder, const Codec *codec, uint64_t size, Error *error) {
    /* Only in a file that can be split does a range without the first byte own anything. */
    if (!measure_range(finder, (ByteRange){1, UINT64_MAX}, false, error))
        return false;
    bool is_splittable = finder->plain > 0;
    finder->plain = 0;
    if (is_splittable)
        return find_ranges(finder, size, error);
    return codec != &codec_gzip || find_blocks(finder, error);
}

bool restart_find_all(const char *path, const Decompression *how, RestartVisitor *visit, void *context, Error *error) {
    const Codec *codec;
    struct stat status;
    Source *source = codec_reader_open(path, how, &codec, error);
    source_close(source);
    if (!source || !codec)
        return source;
    if (stat(path, &status) != 0)
        return error_system(error, "cannot read");
    Finder *finder = calloc(1, sizeof *finder);
    if (!finder)
        return error_memory(error);
    finder->path = path;
    finder->how = how;
    finder->visit = visit;
    finder->context = context;
    bool found = find_restarts(finder, codec, (uint64_t)status.st_size, error);
    free(finder);
    return found;
}

static bool decode_members(Slice stored, uint8_t *to, size_t size, Error *error) {
    Decoder decoder;
    bool sound = decoder_open(&decoder, &codec_gzip, error);
    decoder_give(&decoder, stored);
    for (size_t done = 0, made = 0; sound && done < size; done += made) {
        while (decoder.input.size && !decoder.input.data[0])
            decoder.input = slice_from(decoder.input, 1);
        sound = decoder_reset(&decoder, error);
        decoder_finish(&decoder);
        sound = sound && decoder_run(&decoder, to + done, size - done, &made, error);
    }
    decoder_close(&decoder);
    return sound;
}

bool restart_inflate(Restart restart, Slice window, Slice stored, uint8_t *to, size_t size, Error *error) {
    uint8_t history[HISTORY];
    uLongf known = sizeof history;
    size_t made = size;
    if (!stored.size || uncompress(history, &known, window.data, window.size) != Z_OK ||
        !flate_resume(&stored, restart.bit % 8, (Slice){history, known}, to, &made))
        return error_set(error, "damaged gzip data");
    return made == size ||
           decode_members(slice_from(stored, MIN(stored.size, (size_t)TRAILER_SIZE)), to + made, size - made, error);
}
