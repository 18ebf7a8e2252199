/*
 * Where units can be cut, they are decoded apart. Any other member goes through one stream decoder, and belongs
 * to whoever owns the unit before it. A file whose first member is such a one cannot be split.
 */
#include "codec/reader.h"

#include "codec/units.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { INPUT_SIZE = 128 * 1024 };

typedef enum { SPLITS_UNKNOWN, SPLITS_NO, SPLITS_YES } Splits;

typedef struct {
    Source source;
    Decoder decoder; /* `finished` between members */
    Units units;
    Slice ready;
    uint64_t delivered, members;
    ByteRange range;
    Splits splits;
    bool drops_unowned, failed;
    Error failure; /* held back until the bytes decoded before it are delivered */
} CodecSource;

static Step skip_zeros(Source *below, Deadline deadline, Error *error) {
    for (;;) {
        Slice input;
        Step step = source_peek(below, 1, deadline, &input, error);
        if (step != STEP_OK)
            return step;
        size_t zeros = 0;
        while (zeros < input.size && !input.data[zeros])
            zeros++;
        source_skip(below, zeros);
        if (zeros < input.size)
            return STEP_OK;
    }
}

/* STEP_OK: a member starts here. */
static Step find_member(CodecSource *reader, Deadline deadline, Error *error) {
    Source *below = reader->source.below;
    const Codec *codec = reader->decoder.codec;
    Slice input;
    if (!below->position)
        return STEP_OK;
    Step step = codec->magic || codec == &codec_deflate ? skip_zeros(below, deadline, error)
                                                        : source_peek(below, 1, deadline, &input, error);
    if (step == STEP_OK && codec->magic) {
        Magic match = codec_match(codec, below, deadline);
        if (match == MAGIC_PARTIAL && !below->ended && !below->failure)
            return STEP_IDLE;
        if (match == MAGIC_NO) {
            reader->source.ignored_from = below->position;
            step = STEP_END;
        }
    }
    if (step == STEP_END && reader->units.cutter.expects_more)
        return step_from(error_set(error, "offset %" PRIu64 ": the %s data is cut short: its end marker is missing",
                                   below->position, codec->name));
    return step;
}

/* The next split finds its first unit by a signature, so none may lie between this one's end and that unit. */
static bool check_boundary(CodecSource *reader, uint64_t position, Error *error) {
    const CutterSteps *steps = reader->units.codec->cutting;
    Source *below = reader->source.below;
    uint64_t resume = below->position;
    if (!steps->guesses || steps->settle)
        return true;
    if (!steps->seek(&reader->units.cutter, reader->range.end, position, error))
        return false;
    return below->position >= position
               ? source_jump(below, resume, error)
               : error_set(error,
                           "offset %" PRIu64 ": the file cannot be split here, as it holds another one uncompressed",
                           below->position);
}

/* The unit at `position` is the first of the range, or the first past it. */
static Step pass_boundary(CodecSource *reader, uint64_t position, Error *error) {
    ByteRange *owned = &reader->source.owned;
    reader->units.cutter.stops_at = reader->range.end;
    reader->units.cutter.skips_before = 0;
    reader->source.below->peek_size = INPUT_SIZE;
    owned->start = MIN(owned->start, reader->delivered);
    reader->drops_unowned &= position >= reader->range.end;
    if (position < reader->range.end)
        return STEP_OK;
    owned->end = reader->delivered;
    reader->units.cutter.stops_at = UINT64_MAX;
    reader->units.threads = 1;
    return reader->drops_unowned ? STEP_END : step_from(check_boundary(reader, position, error));
}

/* The units ran out in a member that the stream decoder cannot take up. The cutter knows if that is its end. */
static Step end_inside_member(CodecSource *reader, Error *error) {
    Units *units = &reader->units;
    reader->source.ignored_from = units->cutter.ignored_from;
    if (reader->source.below->failure) {
        *error = *reader->source.below->failure;
        return STEP_FAILED;
    }
    return units->codec->cutting->settle(&units->cutter, NULL, NULL, error) == STEP_FAILED ? STEP_FAILED : STEP_END;
}

/* Sets `ready`, or starts the stream decoder, or does neither and is to be called again. */
static Step next_piece(CodecSource *reader, Deadline deadline, Error *error) {
    Units *units = &reader->units;
    const CutterSteps *steps = units->codec->cutting;
    bool was_inside = units->errand.is_running || units->cutter.is_inside;
    Step step = was_inside ? STEP_OK : find_member(reader, deadline, error);
    if (step != STEP_OK)
        return step;
    uint64_t position = units->errand.is_running ? 0 : reader->source.below->position;
    Cut cut = steps && reader->splits != SPLITS_NO ? units_next(units, deadline, &reader->ready, error) : CUT_NONE;
    if (cut == CUT_IDLE || cut == CUT_FAILED)
        return cut == CUT_IDLE ? STEP_IDLE : STEP_FAILED;
    if (reader->splits == SPLITS_UNKNOWN)
        reader->splits = cut != CUT_NONE || reader->source.below->position > 0 ? SPLITS_YES : SPLITS_NO;
    if (cut != CUT_NONE)
        return cut == CUT_STOPPED ? pass_boundary(reader, units->own.unit.position, error) : STEP_OK;
    if (steps && units->cutter.is_inside)
        return end_inside_member(reader, error);
    if (was_inside || reader->source.below->position != position)
        return STEP_OK;
    if (reader->splits == SPLITS_NO && reader->range.start)
        return STEP_END;
    reader->members++;
    reader->decoder.expects_more = units->cutter.expects_more;
    return step_from(decoder_reset(&reader->decoder, error));
}

static Step decode_some(CodecSource *reader, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    Source *below = reader->source.below;
    Decoder *decoder = &reader->decoder;
    Slice input;
    Step step = source_peek(below, decoder_needs_input(decoder) ? 1 : 0, deadline, &input, error);
    if (step == STEP_IDLE || step == STEP_FAILED)
        return step;
    decoder_give(decoder, input);
    if (step == STEP_END)
        decoder_finish(decoder);
    bool decoded = decoder_run(decoder, to, room, size, error);
    source_skip(below, input.size - decoder->input.size);
    reader->units.cutter.expects_more = decoder->expects_more;
    if (reader->drops_unowned)
        *size = 0;
    return step_from(decoded || error_place(error, "offset %" PRIu64, below->position));
}

static Step fill_decoded(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    CodecSource *reader = (CodecSource *)source;
    Step step = reader->failed ? STEP_FAILED : STEP_OK;
    while (step == STEP_OK && !*size && !reader->ready.size)
        step = reader->decoder.finished ? next_piece(reader, deadline, &reader->failure)
                                        : decode_some(reader, to, room, size, deadline, &reader->failure);
    if (reader->ready.size) {
        *size = MIN(room, reader->ready.size);
        memcpy(to, reader->ready.data, *size);
        reader->ready = slice_from(reader->ready, *size);
    }
    reader->delivered += *size;
    reader->failed = step == STEP_FAILED;
    if (reader->failed)
        *error = reader->failure;
    return *size ? STEP_OK : step;
}

static Slice lend_decoded(Source *source) {
    CodecSource *reader = (CodecSource *)source;
    Slice bytes = reader->ready;
    reader->delivered += bytes.size;
    reader->ready.size = 0;
    return bytes;
}

static void release_decoded(Source *source) {
    units_free(&((CodecSource *)source)->units);
    decoder_close(&((CodecSource *)source)->decoder);
}

Source *codec_reader_stack(Source *below, const Codec *codec, const Decompression *how, Error *error) {
    CodecSource *reader = source_create(sizeof *reader, below, error);
    if (!reader)
        return NULL;
    below->peek_size = INPUT_SIZE;
    reader->source.fill = fill_decoded;
    reader->source.lend = lend_decoded;
    reader->source.release = release_decoded;
    reader->range = WHOLE_FILE;
    reader->units = (Units){
        .codec = codec,
        .cutter = {.below = below, .stops_at = UINT64_MAX},
        .threads = how->threads,
        .is_regular = below->file >= 0,
        .counts_units = how->counts_blocks,
    };
    reader->units.cutter.state = codec->cutting ? calloc(1, codec->cutting->state_size + 1) : NULL;
    if ((!codec->cutting || reader->units.cutter.state || error_memory(error)) &&
        decoder_open(&reader->decoder, codec, error)) {
        reader->decoder.finished = true;
        return &reader->source;
    }
    source_close(&reader->source);
    return NULL;
}

Source *codec_reader_open(const char *path, const Decompression *how, const Codec **codec, Error *error) {
    *codec = NULL;
    Source *source = source_open(path, how->interrupt, error);
    if (source && !codec_detect(source, path, codec, error)) {
        source_close(source);
        return NULL;
    }
    return *codec ? codec_reader_stack(source, *codec, how, error) : source;
}

/* Moves to where the cutter can start, or ends the source if the range has no unit. */
static bool enter_range(CodecSource *reader, uint64_t offset, Error *error) {
    Cutter *cutter = &reader->units.cutter;
    const CutterSteps *steps = reader->units.codec->cutting;
    Slice bytes;
    reader->drops_unowned = true;
    cutter->stops_at = 0;
    Cut first = steps ? units_next(&reader->units, DEADLINE_NEVER, &bytes, error) : CUT_NONE;
    cutter->stops_at = cutter->skips_before = reader->range.start;
    cutter->below->peek_size = steps && steps->guesses ? INPUT_SIZE / 8 : 256;
    if (first != CUT_STOPPED) {
        reader->splits = SPLITS_NO;
        reader->source.ended = true;
        return first != CUT_FAILED;
    }
    reader->splits = SPLITS_YES;
    if (steps->seek && !steps->seek(cutter, offset, reader->range.end, error))
        return false;
    reader->source.ended = steps->guesses && (cutter->below->position >= reader->range.end ||
                                              source_peek(cutter->below, 1, DEADLINE_NEVER, &bytes, error) == STEP_END);
    return true;
}

Source *codec_reader_open_range(const char *path, const Decompression *how, ByteRange range, bool from_start,
                                Error *error) {
    for (uint64_t offset = range.start;;) {
        const Codec *codec;
        if (strcmp(path, "-") == 0)
            lseek(STDIN_FILENO, 0, SEEK_SET);
        Source *source = codec_reader_open(path, how, &codec, error);
        CodecSource *reader = codec ? (CodecSource *)source : NULL;
        if (!source)
            return NULL;
        source->owned = reader ? (ByteRange){range.start ? UINT64_MAX : 0, UINT64_MAX} : range;
        source->has_first_byte = !range.start;
        if (reader) {
            reader->range = range;
            reader->units.cutter.stops_at = range.start ? range.start : range.end;
        }
        if (from_start || !range.start)
            return source;
        source->is_mid_file = true;
        bool entered = reader ? enter_range(reader, offset, error) : source_jump(source, offset, error);
        /* Only decoding tells a bzip2 block from bits that look like one. */
        bool guessed = entered && reader && !source->ended && codec->cutting->settle;
        offset = guessed ? source->below->position + 1 : 0;
        if (entered && (!guessed || source_peek(source, 1, DEADLINE_NEVER, &(Slice){0}, error) != STEP_FAILED))
            return source;
        bool gives_up = !entered || error->kind == ERROR_CANCELED || source->below->failure;
        source_close(source);
        if (gives_up)
            return NULL;
    }
}

void codec_reader_count(const Source *source, uint64_t *blocks, bool *is_splittable) {
    const CodecSource *reader = (const CodecSource *)source;
    *blocks = reader->members + reader->units.count;
    *is_splittable = reader->splits == SPLITS_YES && (reader->units.count > 1 || reader->units.codec->cutting->guesses);
}
