/* Streamed inflate and the CRC by ISA-L. */
#include "codec/flate.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>

bool flate_body_start(void **state, Error *error) {
    if (!*state)
        *state = malloc(sizeof(struct inflate_state));
    struct inflate_state *inflater = *state;
    if (!inflater)
        return error_memory(error);
    isal_inflate_init(inflater);
    inflater->crc_flag = ISAL_GZIP_NO_HDR_VER;
    return true;
}

bool flate_body_run(void *state, Decoder *decoder, z_stream *stream, Error *error) {
    (void)stream;
    struct inflate_state *inflater = state;
    inflater->next_in = (uint8_t *)decoder->input.data;
    inflater->avail_in = (uint32_t)decoder->input.size;
    inflater->next_out = decoder->output;
    inflater->avail_out = (uint32_t)decoder->room;
    int result = isal_inflate(inflater);
    if (result != ISAL_DECOMP_OK && result != ISAL_INCORRECT_CHECKSUM)
        return error_set(error, "damaged gzip data (invalid code or distance)");
    decoder_advance(decoder, inflater->avail_in, inflater->avail_out);
    decoder->finished = inflater->block_state == ISAL_BLOCK_FINISH;
    return result == ISAL_DECOMP_OK || error_set(error, "damaged gzip data (incorrect data check)");
}

bool flate_resume(Slice *input, unsigned bit, Slice history, uint8_t *to, size_t *size) {
    struct inflate_state inflater;
    isal_inflate_init(&inflater);
    isal_inflate_set_dict(&inflater, (uint8_t *)history.data, (uint32_t)history.size);
    inflater.read_in = input->data[0] >> bit;
    inflater.read_in_length = 8 - (int32_t)bit;
    inflater.next_in = (uint8_t *)input->data + 1;
    inflater.avail_in = (uint32_t)input->size - 1;
    inflater.next_out = to;
    inflater.avail_out = (uint32_t)*size;
    bool sound = isal_inflate(&inflater) == ISAL_DECOMP_OK;
    *size -= inflater.avail_out;
    *input = slice_from(*input, input->size - inflater.avail_in - (size_t)MAX(inflater.read_in_length, 0) / 8);
    return sound && (!inflater.avail_out || inflater.block_state == ISAL_BLOCK_FINISH);
}

uint32_t flate_crc32(Slice bytes) { return crc32_gzip_refl(0, bytes.data, bytes.size); }
