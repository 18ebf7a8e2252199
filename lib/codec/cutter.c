#include "codec/cutter.h"

Cut cutter_peek(Cutter *cutter, size_t size, Slice *bytes) {
    Step step = source_peek(cutter->below, size, cutter->deadline, bytes, &(Error){0});
    if (step == STEP_OK)
        return CUT_UNIT;
    return step == STEP_IDLE ? CUT_IDLE : CUT_NONE;
}

Cut cutter_take(Cutter *cutter, size_t size, Unit *unit, Error *error) {
    Source *below = cutter->below;
    Slice bytes;
    if (unit->position < cutter->skips_before)
        return source_jump(below, below->position + size, error) ? CUT_UNIT : CUT_FAILED;
    Cut cut = cutter_peek(cutter, size, &bytes);
    if (cut == CUT_UNIT) {
        buffer_append(&unit->stored, bytes.data, size);
        source_skip(below, size);
    }
    return cut;
}

bool unit_decode(Decoder *decoder, Slice members, Buffer *plain, Error *error) {
    if (decoder->codec->cutting->decode_quickly)
        decoder->codec->cutting->decode_quickly(&members, plain);
    decoder_give(decoder, members);
    while (decoder->input.size) {
        if (!decoder_reset(decoder, error))
            return false;
        decoder_finish(decoder);
        for (size_t size; !decoder->finished; plain->size += size) {
            if (plain->size > 4 * (size_t)UNIT_MAX_PLAIN)
                return error_set(error, "damaged %s data (a block is too large)", decoder->codec->name);
            uint8_t *room = buffer_reserve(plain, 128 * KIB);
            if (!room)
                return error_memory(error);
            if (!decoder_run(decoder, room, plain->capacity - plain->size, &size, error))
                return false;
        }
    }
    return true;
}
