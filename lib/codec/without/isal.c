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
