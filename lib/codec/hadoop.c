#include "codec/hadoop.h"

/* Hadoop's buffer is 256 KiB unless configured otherwise. */
enum { MAX_CHUNK = 64 * 1024 * 1024 };

bool hadoop_reset(Decoder *decoder, Error *error) {
    (void)error;
    HadoopState *state = decoder->state;
    state->place = AT_BLOCK_SIZE;
    state->gathered.size = state->plain.size = state->plain_used = 0;
    return true;
}

static bool decode_chunk(HadoopState *state, ChunkDecoder *decode) {
    size_t room = MIN(state->block_left, (uint32_t)MAX_CHUNK);
    state->plain.size = state->plain_used = 0;
    uint8_t *to = buffer_reserve(&state->plain, room);
    if (!to || !decode(buffer_slice(&state->gathered), to, room, &state->plain.size))
        return false;
    state->block_left -= (uint32_t)state->plain.size;
    return true;
}

/* Takes input towards the next size or chunk, and acts on it once it is whole. */
static bool gather(Decoder *decoder, ChunkDecoder *decode) {
    HadoopState *state = decoder->state;
    size_t wanted = state->place == AT_CHUNK ? state->chunk_size : 4;
    size_t taken = MIN(wanted - state->gathered.size, decoder->input.size);
    buffer_append(&state->gathered, decoder->input.data, taken);
    decoder_advance(decoder, decoder->input.size - taken, decoder->room);
    if (state->gathered.size < wanted)
        return !state->gathered.failed;
    bool sound = true;
    if (state->place == AT_CHUNK) {
        sound = decode_chunk(state, decode);
    } else if (state->place == AT_BLOCK_SIZE) {
        state->block_left = __builtin_bswap32(load32(state->gathered.data));
    } else {
        state->chunk_size = __builtin_bswap32(load32(state->gathered.data));
        sound = state->chunk_size > 0 && state->chunk_size <= MAX_CHUNK;
    }
    state->place = state->place == AT_CHUNK_SIZE ? AT_CHUNK : AT_CHUNK_SIZE;
    state->gathered.size = 0;
    return sound;
}

bool hadoop_run(Decoder *decoder, ChunkDecoder *decode, Error *error) {
    HadoopState *state = decoder->state;
    if (state->plain_used == state->plain.size && !gather(decoder, decode))
        return buffer_check(&state->gathered, error) && buffer_check(&state->plain, error) &&
               error_set(error, "damaged, or not %s data", decoder->codec->name);
    size_t size = slice_give(buffer_slice(&state->plain), &state->plain_used, decoder->output, decoder->room);
    decoder_advance(decoder, decoder->input.size, decoder->room - size);
    decoder->finished = state->place == AT_CHUNK_SIZE && !state->block_left && state->plain_used == state->plain.size;
    return true;
}

bool hadoop_run_raw(Decoder *decoder, ChunkDecoder *decode, Error *error) {
    size_t size;
    decoder->finished = decode(decoder->input, decoder->output, decoder->room, &size);
    decoder_advance(decoder, 0, decoder->room - size);
    return decoder->finished || error_set(error, "damaged %s data", decoder->codec->name);
}

void hadoop_release(Decoder *decoder) {
    HadoopState *state = decoder->state;
    buffer_free(&state->gathered);
    buffer_free(&state->plain);
}

void hadoop_join(Joiner *joiner, const PackedBlock *block, Buffer *out) {
    if (block) {
        buffer_append_number(out, __builtin_bswap32((uint32_t)block->plain.size), 4);
        buffer_append_number(out, __builtin_bswap32((uint32_t)block->bytes.size), 4);
        buffer_append_slice(out, buffer_slice(&block->bytes));
    } else if (!joiner->blocks) {
        /* Only an empty file gets an empty block: Hadoop ignores whatever follows one. */
        buffer_append_number(out, 0, 4);
    }
}
