/* Brotli, which only Parquet files use here. */
#include "codec/optional.h"

#include <brotli/decode.h>

static void release(Decoder *decoder) { BrotliDecoderDestroyInstance(*(BrotliDecoderState **)decoder->state); }

static bool reset(Decoder *decoder, Error *error) {
    release(decoder);
    *(BrotliDecoderState **)decoder->state = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    return *(BrotliDecoderState **)decoder->state || error_memory(error);
}

static bool run(Decoder *decoder, Error *error) {
    Slice input = decoder->input;
    size_t room = decoder->room;
    BrotliDecoderResult result = BrotliDecoderDecompressStream(*(BrotliDecoderState **)decoder->state, &input.size,
                                                               &input.data, &room, &(uint8_t *){decoder->output}, NULL);
    decoder_advance(decoder, input.size, room);
    decoder->finished = result == BROTLI_DECODER_RESULT_SUCCESS;
    return result != BROTLI_DECODER_RESULT_ERROR || error_set(error, "damaged brotli data");
}

const DecoderSteps brotli_decoding = {sizeof(BrotliDecoderState *), reset, run, release};
