/* Cutting xz into the blocks whose headers state their sizes. Each is wrapped as a stream of its own. */
#include "codec/cutter.h"
#include "codec/xz.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    lzma_stream_flags flags;
    lzma_index_hash *index; /* what the stream's own index must say */
    bool has_cut;
} XzCutter;

/* CUT_NONE: it is damaged, states no sizes, or is too large. */
static Cut peek_block(Cutter *cutter, size_t at, size_t most, lzma_block *block) {
    lzma_filter filters[LZMA_FILTERS_MAX + 1];
    Slice bytes;
    Cut found = cutter_peek(cutter, at + 1, &bytes);
    if (found != CUT_UNIT || !bytes.data[at])
        return found == CUT_IDLE ? found : CUT_NONE;
    *block = (lzma_block){.check = ((XzCutter *)cutter->state)->flags.check,
                          .filters = filters,
                          .header_size = lzma_block_header_size_decode(bytes.data[at])};
    found = cutter_peek(cutter, at + block->header_size, &bytes);
    if (found != CUT_UNIT || lzma_block_header_decode(block, NULL, bytes.data + at) != LZMA_OK)
        return found == CUT_IDLE ? found : CUT_NONE;
    for (size_t i = 0; filters[i].id != LZMA_VLI_UNKNOWN; i++)
        free(filters[i].options);
    block->filters = NULL;
    return block->uncompressed_size <= most && block->compressed_size <= 2 * most ? CUT_UNIT : CUT_NONE;
}

static Cut enter_stream(Cutter *cutter, Unit *unit, Error *error) {
    XzCutter *xz = cutter->state;
    lzma_block block;
    Slice bytes;
    Cut found = cutter_peek(cutter, LZMA_STREAM_HEADER_SIZE, &bytes);
    if (found == CUT_UNIT)
        found = lzma_stream_header_decode(&xz->flags, bytes.data) == LZMA_OK
                    ? peek_block(cutter, LZMA_STREAM_HEADER_SIZE, UNIT_MAX_PLAIN, &block)
                    : CUT_NONE;
    if (found != CUT_UNIT)
        return found;
    unit->position = cutter->below->position;
    xz->index = lzma_index_hash_init(xz->index, NULL);
    source_skip(cutter->below, LZMA_STREAM_HEADER_SIZE);
    cutter->is_inside = true;
    return xz->index || error_memory(error) ? CUT_UNIT : CUT_FAILED;
}

static Cut explain(const Cutter *cutter, Error *error) {
    const Source *below = cutter->below;
    if (below->failure)
        *error = *below->failure;
    else
        (void)error_set(error, "offset %" PRIu64 ": %s", below->position,
                        below->ended ? "the xz data is cut short" : "damaged xz data, or a block unlike the first");
    return CUT_FAILED;
}

static Cut leave_stream(Cutter *cutter, Error *error) {
    XzCutter *xz = cutter->state;
    lzma_stream_flags footer;
    lzma_ret result = LZMA_OK;
    Slice bytes;
    cutter->deadline = DEADLINE_NEVER;
    for (size_t used = 0; result == LZMA_OK && cutter_peek(cutter, 1, &bytes) == CUT_UNIT;
         source_skip(cutter->below, used)) {
        used = 0;
        result = lzma_index_hash_decode(xz->index, bytes.data, &used, bytes.size);
    }
    if (result != LZMA_STREAM_END || cutter_peek(cutter, LZMA_STREAM_HEADER_SIZE, &bytes) != CUT_UNIT ||
        lzma_stream_footer_decode(&footer, bytes.data) != LZMA_OK ||
        footer.backward_size != lzma_index_hash_size(xz->index) ||
        lzma_stream_flags_compare(&xz->flags, &footer) != LZMA_OK)
        return explain(cutter, error);
    source_skip(cutter->below, LZMA_STREAM_HEADER_SIZE);
    cutter->is_inside = false;
    return CUT_AGAIN;
}

static Cut cut(Cutter *cutter, Unit *unit, Error *error) {
    XzCutter *xz = cutter->state;
    lzma_block block;
    Slice bytes;
    Cut found = cutter->is_inside ? CUT_UNIT : enter_stream(cutter, unit, error);
    if (found != CUT_UNIT)
        return found;
    if (cutter_peek(cutter, 1, &bytes) == CUT_UNIT && !bytes.data[0])
        return leave_stream(cutter, error);
    found = peek_block(cutter, 0, 4 * (size_t)UNIT_MAX_PLAIN, &block);
    unit->position = xz->has_cut ? cutter->below->position : 0;
    if (found == CUT_UNIT && unit->position >= cutter->stops_at)
        return CUT_STOPPED;
    size_t start = unit->stored.size;
    xz_append_header(&xz->flags, &unit->stored);
    if (found == CUT_UNIT)
        found = cutter_take(cutter, lzma_block_total_size(&block), unit, error);
    if (found != CUT_UNIT) {
        unit->stored.size = start;
        return found == CUT_NONE ? explain(cutter, error) : found;
    }
    uint64_t stored_size = lzma_block_unpadded_size(&block);
    uint8_t sizes[2 * VARINT_MAX];
    uint8_t *sizes_end = varint_put(varint_put(sizes, stored_size), block.uncompressed_size);
    xz_append_end(&xz->flags, 1, slice_between(sizes, sizes_end), &unit->stored);
    xz->has_cut = true;
    lzma_ret result = lzma_index_hash_append(xz->index, stored_size, block.uncompressed_size);
    return xz_check(result, error) ? CUT_UNIT : CUT_FAILED;
}

static void release(Cutter *cutter) { lzma_index_hash_end(((XzCutter *)cutter->state)->index, NULL); }

const CutterSteps xz_cutting = {.state_size = sizeof(XzCutter), .cut = cut, .release = release};
