/* Cutting BGZF into its members. */
#include "codec/cutter.h"
#include "codec/flate.h"
#include "codec/gzip.h"

/* The time, the level and the system may be anything. */
static bool is_header(const uint8_t *bytes) {
    return memcmp(bytes, bgzf_header, 4) == 0 && memcmp(bytes + 10, bgzf_header + 10, 6) == 0;
}

static Cut cut(Cutter *cutter, Unit *unit, Error *error) {
    Slice bytes;
    Cut found = cutter_peek(cutter, BGZF_HEADER_SIZE, &bytes);
    size_t size = found == CUT_UNIT && is_header(bytes.data) ? bgzf_member_size(bytes.data) : 0;
    if (size < BGZF_HEADER_SIZE + BGZF_TRAILER_SIZE)
        return found == CUT_IDLE ? found : CUT_NONE;
    unit->position = cutter->below->position;
    if (unit->position >= cutter->stops_at)
        return CUT_STOPPED;
    found = cutter_peek(cutter, size, &bytes);
    if (found != CUT_UNIT)
        return found;
    cutter->expects_more = load32(bytes.data + size - 4) > 0;
    return cutter_take(cutter, size, unit, error);
}

static bool seek(Cutter *cutter, uint64_t offset, uint64_t limit, Error *error) {
    Source *below = cutter->below;
    if (!source_jump(below, offset, error))
        return false;
    for (Slice bytes; below->position < limit;) {
        Step step = source_peek(below, BGZF_HEADER_SIZE, DEADLINE_NEVER, &bytes, error);
        if (step != STEP_OK)
            return step == STEP_END && source_jump(below, below->position + bytes.size, error);
        if (is_header(bytes.data))
            break;
        const uint8_t *next = memchr(bytes.data + 1, bgzf_header[0], bytes.size - 1);
        source_skip(below, next ? (size_t)(next - bytes.data) : bytes.size);
    }
    return true;
}

const CutterSteps gzip_cutting = {.cut = cut, .seek = seek, .guesses = true, .decode_quickly = flate_decode_bgzf};
