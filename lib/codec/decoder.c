/* What every codec's decoder has in common. */
#include "codec/codec.h"

#include <stdlib.h>

bool decoder_open(Decoder *decoder, const Codec *codec, Error *error) {
    *decoder = (Decoder){.codec = codec};
    if (!codec_check_built(codec, error))
        return false;
    decoder->state = calloc(1, codec->decoding->state_size);
    return decoder->state ? decoder_reset(decoder, error) : error_memory(error);
}

void decoder_close(Decoder *decoder) {
    if (decoder->state)
        decoder->codec->decoding->release(decoder);
    free(decoder->state);
    decoder->state = NULL;
}

bool decoder_reset(Decoder *decoder, Error *error) {
    decoder->finished = decoder->input_finished = false;
    decoder->starved = true;
    return decoder->codec->decoding->reset(decoder, error);
}

void decoder_advance(Decoder *decoder, size_t input_left, size_t room_left) {
    decoder->bytes_in += decoder->input.size - input_left;
    decoder->input = slice_from(decoder->input, decoder->input.size - input_left);
    decoder->bytes_out += decoder->room - room_left;
    decoder->output += decoder->room - room_left;
    decoder->room = room_left;
}

bool decoder_run(Decoder *decoder, uint8_t *to, size_t room, size_t *size, Error *error) {
    /* The libraries count in 32 bits. */
    decoder->output = to;
    decoder->room = MIN(room, GIB);
    bool sound = true, moved = true;
    while (sound && moved && decoder->room && !decoder->finished) {
        uint64_t before = decoder->bytes_in + decoder->bytes_out;
        sound = decoder->codec->decoding->run(decoder, error);
        moved = decoder->bytes_in + decoder->bytes_out != before;
    }
    *size = (size_t)(decoder->output - to);
    decoder->starved = decoder->room > 0;
    if (sound && decoder_needs_input(decoder) && (decoder->input_finished || decoder->input.size))
        return error_set(error, decoder->input.size ? "damaged %s data" : "the %s data is cut short",
                         decoder->codec->name);
    return sound;
}

bool decoder_run_whole(Decoder *decoder, Slice input, uint8_t *to, size_t size, Error *error) {
    size_t done = 0;
    decoder_give(decoder, input);
    for (size_t made; done <= size && decoder->input.size; done += made) {
        if (!decoder_reset(decoder, error))
            return false;
        decoder_finish(decoder);
        /* One byte more than is due shows data that is too long. */
        if (!decoder_run(decoder, to + done, size + 1 - done, &made, error))
            return false;
    }
    return done == size || error_set(error, "damaged %s data (wrong size)", decoder->codec->name);
}
