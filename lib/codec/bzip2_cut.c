/*
 * Cutting bzip2 at its 48-bit markers, which lie at any bit. A unit runs from one marker to the next, and its
 * note holds its first bit and its length in bits. The same bits can occur inside a block: the two halves then
 * fail to decode, and are joined and tried again.
 */
#include "codec/bzip2.h"
#include "codec/cutter.h"

#include <inttypes.h>
#include <pthread.h>

/* No block is larger, whatever its codes. */
enum { MAX_BLOCK = 3 * 1024 * 1024, MARKER_BYTES = 7, MOST_JOINS = 16 };

typedef struct {
    unsigned bit; /* of the marker in the source's next byte */
    size_t clear; /* how far the search for the next one has come */
    bool is_first;
    /* While settling. */
    uint32_t checksum;
    bool unchecked, has_ended;
    Unit failed;
    unsigned joins;
} Bzip2Cutter;

/* Whatever its alignment, a marker fixes its second and third bytes. A bit for each such pair. */
static uint8_t pairs[1 << 13];

static void fill_pairs(void) {
    for (unsigned i = 0; i < 16; i++) {
        uint16_t pair = __builtin_bswap16((uint16_t)((i < 8 ? BZIP2_BLOCK_MARKER : BZIP2_END_MARKER) >> (24 + i % 8)));
        pairs[pair / 8] |= (uint8_t)(1 << pair % 8);
    }
}

/* The first marker at or after bit `from` that lies wholly in the bytes, or SIZE_MAX. */
static size_t find_marker(Slice bytes, size_t from) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_pairs);
    for (size_t at = from / 8; at + 6 <= bytes.size; at++) {
        unsigned pair = load16(bytes.data + at + 1);
        for (size_t bit = 8 * at; UNLIKELY(pairs[pair / 8] >> pair % 8 & 1) && bit < 8 * at + 8; bit++) {
            uint64_t bits = bzip2_bits(bytes.data, bit, BZIP2_MARKER_BITS);
            if (bit >= from && bit + BZIP2_MARKER_BITS <= 8 * bytes.size &&
                (bits == BZIP2_BLOCK_MARKER || bits == BZIP2_END_MARKER))
                return bit;
        }
    }
    return SIZE_MAX;
}

static size_t first_bit(const Unit *unit) { return unit->note % 8; }

static size_t bit_count(const Unit *unit) { return unit->note / 8; }

static size_t end_bit(const Unit *unit) { return first_bit(unit) + bit_count(unit); }

static uint64_t make_note(size_t first, size_t count) { return 8 * count + first; }

static bool damaged_at(uint64_t position, Error *error) {
    return error_set(error, "offset %" PRIu64 ": damaged bzip2 data", position);
}

static Cut cut(Cutter *cutter, Unit *unit, Error *error) {
    Bzip2Cutter *state = cutter->state;
    Slice bytes;
    Cut found = cutter_peek(cutter, cutter->is_inside ? 1 : CODEC_MAGIC_MAX, &bytes);
    if (found != CUT_UNIT || (!cutter->is_inside && codec_bzip2.magic(bytes) != MAGIC_YES))
        return found == CUT_IDLE ? found : CUT_NONE;
    if (!cutter->is_inside) {
        state->is_first = !cutter->below->position;
        source_skip(cutter->below, BZIP2_HEADER_BITS / 8);
        cutter->is_inside = true;
        return CUT_AGAIN;
    }
    unit->position = state->is_first ? 0 : cutter->below->position;
    if (unit->position >= cutter->stops_at)
        return CUT_STOPPED;
    size_t next;
    while ((next = find_marker(bytes, MAX(state->clear, state->bit + 1))) == SIZE_MAX && found == CUT_UNIT &&
           bytes.size < MAX_BLOCK) {
        state->clear = 8 * (bytes.size - MIN(bytes.size, (size_t)MARKER_BYTES));
        found = cutter_peek(cutter, bytes.size + 1, &bytes);
    }
    if (next == SIZE_MAX && found == CUT_IDLE)
        return found;
    next = MIN(next, 8 * bytes.size);
    buffer_append(&unit->stored, bytes.data, (next + 7) / 8);
    unit->note = make_note(state->bit, next - state->bit);
    source_skip(cutter->below, next / 8);
    state->bit = next % 8;
    state->clear = 0;
    state->is_first = false;
    return buffer_check(&unit->stored, error) ? CUT_UNIT : CUT_FAILED;
}

static bool seek(Cutter *cutter, uint64_t offset, uint64_t limit, Error *error) {
    Bzip2Cutter *state = cutter->state;
    Source *below = cutter->below;
    /* As in Hadoop, the first block belongs to whoever has the first byte. */
    Step step = step_from(source_jump(below, MAX(offset, BZIP2_HEADER_BITS / 8 + 1), error));
    cutter->is_inside = state->unchecked = true;
    state->is_first = false;
    for (Slice bytes; step == STEP_OK && below->position < limit;) {
        step = source_peek(below, 2 * (size_t)MARKER_BYTES, DEADLINE_NEVER, &bytes, error);
        size_t found = find_marker(bytes, 0);
        state->bit = found % 8;
        if (found == SIZE_MAX) {
            /* A marker may start in the last bytes. */
            source_skip(below, bytes.size - (step == STEP_OK ? MARKER_BYTES : 0));
        } else if (bzip2_bits(bytes.data, found, BZIP2_MARKER_BITS) == BZIP2_BLOCK_MARKER) {
            source_skip(below, found / 8);
            return true;
        } else {
            source_skip(below, found / 8 + 1);
        }
    }
    return step != STEP_FAILED;
}

static bool starts_with_marker(const Unit *unit, uint64_t marker) {
    return bit_count(unit) >= BZIP2_MARKER_BITS &&
           bzip2_bits(unit->stored.data, first_bit(unit), BZIP2_MARKER_BITS) == marker;
}

static uint32_t stated_checksum(const Unit *unit) {
    return (uint32_t)bzip2_bits(unit->stored.data, first_bit(unit) + BZIP2_MARKER_BITS, BZIP2_CRC_BITS);
}

static bool wrap(const Unit *unit, Buffer *member) {
    if (!starts_with_marker(unit, BZIP2_BLOCK_MARKER))
        return false;
    Joiner joiner = {.checksum = stated_checksum(unit)};
    buffer_append_string(member, "BZh9");
    bzip2_append_bits(&joiner, unit->stored.data, first_bit(unit), end_bit(unit), member);
    bzip2_append_end(&joiner, member);
    return true;
}

/* Tries the failed unit again with this one after it. */
static Step rejoin(Bzip2Cutter *state, Unit *unit, Decoder *decoder, Error *error) {
    Unit *failed = &state->failed;
    Buffer member = {0};
    if (state->joins++) {
        failed->stored.size = end_bit(failed) / 8;
        failed->note = make_note(first_bit(failed), bit_count(failed) + bit_count(unit));
    } else {
        *failed = (Unit){unit->position, failed->stored, unit->note, .decoded = false};
        failed->stored.size = 0;
    }
    buffer_append_slice(&failed->stored, buffer_slice(&unit->stored));
    unit->plain.size = 0;
    bool decoded = state->joins > 1 && !failed->stored.failed && wrap(failed, &member) && !member.failed &&
                   unit_decode(decoder, buffer_slice(&member), &unit->plain, error);
    buffer_free(&member);
    if (decoded) {
        state->joins = 0;
        state->checksum = bzip2_add_crc(state->checksum, stated_checksum(failed));
    } else {
        unit->plain.size = 0;
    }
    return step_from(state->joins < MOST_JOINS || damaged_at(failed->position, error));
}

/* After the end marker come the checksum, padding, perhaps zeros, and the next stream's header or nothing. */
static Step take_end(Cutter *cutter, const Unit *unit, Error *error) {
    Bzip2Cutter *state = cutter->state;
    size_t at = 0;
    if (!state->has_ended) {
        at = (first_bit(unit) + BZIP2_MARKER_BITS + BZIP2_CRC_BITS + 7) / 8;
        if (at > end_bit(unit) / 8)
            return STEP_OK;
        if (!state->unchecked && stated_checksum(unit) != state->checksum)
            return step_from(error_set(error,
                                       "offset %" PRIu64 ": damaged bzip2 data (the stream's checksum does not match)",
                                       unit->position));
        state->checksum = 0;
        state->unchecked = false;
    }
    while (at < unit->stored.size && !unit->stored.data[at])
        at++;
    Slice rest = slice_from(buffer_slice(&unit->stored), at);
    state->has_ended = !rest.size;
    if (!rest.size || codec_bzip2.magic(rest) == MAGIC_PARTIAL)
        return STEP_OK;
    cutter->ignored_from = (unit->position ? unit->position : BZIP2_HEADER_BITS / 8) + at;
    state->has_ended = true;
    return STEP_END;
}

static bool check_ended(const Cutter *cutter, Error *error) {
    const Bzip2Cutter *state = cutter->state;
    if (state->has_ended)
        return true;
    if (state->joins > 1)
        return damaged_at(state->failed.position, error);
    return error_set(error, "offset %" PRIu64 ": the bzip2 data is cut short", cutter->below->position);
}

static Step settle(Cutter *cutter, Unit *unit, Decoder *decoder, Error *error) {
    Bzip2Cutter *state = cutter->state;
    if (!unit)
        return step_from(check_ended(cutter, error));
    if (!state->joins && (state->has_ended || starts_with_marker(unit, BZIP2_END_MARKER))) {
        unit->plain.size = 0;
        return take_end(cutter, unit, error);
    }
    if (state->joins || !unit->decoded)
        return rejoin(state, unit, decoder, error);
    state->checksum = bzip2_add_crc(state->checksum, stated_checksum(unit));
    return STEP_OK;
}

static void release(Cutter *cutter) { buffer_free(&((Bzip2Cutter *)cutter->state)->failed.stored); }

const CutterSteps bzip2_cutting = {
    .state_size = sizeof(Bzip2Cutter),
    .cut = cut,
    .seek = seek,
    .guesses = true,
    .wrap = wrap,
    .settle = settle,
    .release = release,
};
