#include "codec/reader.h"

#include <inttypes.h>

enum { INPUT_SIZE = 128 * 1024 };

typedef struct {
    Source source;
    Decoder decoder;
    bool failed;
    Error failure; /* held back until the bytes decoded before it are delivered */
} CodecSource;

/* Takes what is there, in as large a piece as one read gives. */
static Step peek_input(Source *below, Deadline deadline, Slice *input, Error *error) {
    below->peek_size = INPUT_SIZE;
    return source_peek(below, 1, deadline, input, error);
}

static Step skip_zeros(Source *below, Deadline deadline, Error *error) {
    for (;;) {
        Slice input;
        Step step = peek_input(below, deadline, &input, error);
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

static Step next_member(CodecSource *reader, Deadline deadline, Error *error) {
    Source *below = reader->source.below;
    const Codec *codec = reader->decoder.codec;
    Slice input;
    Step step = codec->magic || codec == &codec_deflate ? skip_zeros(below, deadline, error)
                                                        : peek_input(below, deadline, &input, error);
    if (step == STEP_OK && codec->magic) {
        Magic match = codec_match(codec, below, deadline);
        if (match == MAGIC_PARTIAL && !below->ended && !below->failure)
            return STEP_IDLE;
        if (match == MAGIC_NO) {
            reader->source.ignored_from = below->position;
            step = STEP_END;
        }
    }
    if (step == STEP_END && reader->decoder.expects_more)
        return step_from(error_set(error, "offset %" PRIu64 ": the %s data is cut short: its end marker is missing",
                                   below->position, codec->name));
    return step == STEP_OK ? step_from(decoder_reset(&reader->decoder, error)) : step;
}

static Step decode_some(CodecSource *reader, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    Source *below = reader->source.below;
    Decoder *decoder = &reader->decoder;
    Step step = decoder->finished ? next_member(reader, deadline, error) : STEP_OK;
    if (step != STEP_OK)
        return step;
    Slice input;
    step = decoder_needs_input(decoder) ? peek_input(below, deadline, &input, error)
                                        : source_peek(below, 0, deadline, &input, error);
    if (step == STEP_IDLE || step == STEP_FAILED)
        return step;
    decoder_give(decoder, input);
    if (step == STEP_END)
        decoder_finish(decoder);
    bool decoded = decoder_run(decoder, to, room, size, error);
    source_skip(below, input.size - decoder->input.size);
    return step_from(decoded || error_place(error, "offset %" PRIu64, below->position));
}

static Step fill_decoded(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    CodecSource *reader = (CodecSource *)source;
    while (!reader->failed) {
        Step step = decode_some(reader, to, room, size, deadline, &reader->failure);
        reader->failed = step == STEP_FAILED;
        if (*size || step == STEP_END || step == STEP_IDLE)
            return *size ? STEP_OK : step;
    }
    *error = reader->failure;
    return STEP_FAILED;
}

static void release_decoded(Source *source) { decoder_close(&((CodecSource *)source)->decoder); }

Source *codec_reader_stack(Source *below, const Codec *codec, Error *error) {
    CodecSource *reader = source_create(sizeof *reader, below, error);
    if (!reader)
        return NULL;
    reader->source.fill = fill_decoded;
    reader->source.release = release_decoded;
    if (decoder_open(&reader->decoder, codec, error))
        return &reader->source;
    source_close(&reader->source);
    return NULL;
}

Source *codec_reader_open(const char *path, const Interrupt *interrupt, const Codec **codec, Error *error) {
    *codec = NULL;
    Source *source = source_open(path, interrupt, error);
    if (source && !codec_detect(source, path, codec, error)) {
        source_close(source);
        return NULL;
    }
    return *codec ? codec_reader_stack(source, *codec, error) : source;
}
