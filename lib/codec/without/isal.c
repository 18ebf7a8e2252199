/* Streamed inflate by zlib, which carries on from the header that it read. */
#include "codec/flate.h"

bool flate_body_start(void **state, Error *error) {
    (void)state;
    (void)error;
    return true;
}

bool flate_body_run(void *state, Decoder *decoder, z_stream *stream, Error *error) {
    (void)state;
    return flate_run_zlib(decoder, stream, Z_NO_FLUSH, error);
}

bool flate_resume(Slice *input, unsigned bit, Slice history, uint8_t *to, size_t *size) {
    z_stream stream = {.next_in = input->data + 1, .avail_in = (uInt)input->size - 1, .avail_out = (uInt)*size};
    stream.next_out = to;
    bool ready = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                 inflatePrime(&stream, 8 - (int)bit, input->data[0] >> bit) == Z_OK &&
                 inflateSetDictionary(&stream, history.data, (uInt)history.size) == Z_OK;
    bool sound = ready && (inflate(&stream, Z_NO_FLUSH) == Z_STREAM_END || !stream.avail_out);
    *size -= stream.avail_out;
    *input = slice_from(*input, input->size - stream.avail_in);
    inflateEnd(&stream);
    return sound;
}

uint32_t flate_crc32(Slice bytes) { return flate_compressor_crc32(bytes); }
