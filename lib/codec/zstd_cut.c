/* Cutting zstd into its frames, by the sizes in their blocks' headers. */
#include "base/file.h"
#include "codec/cutter.h"
#include "codec/zstd.h"

#include <sys/stat.h>

enum { BLOCK_SIZE = 128 * 1024, MOST_PLAIN = UNIT_MAX_PLAIN / 2, SEEK_FOOTER_SIZE = 9, PATIENCE_MILLISECONDS = 20 };

const uint8_t zstd_promise[16] = {0x5d, 0x2a, 0x4d, 0x18, 8, 0, 0, 0, 's', 'e', 'e', 'k', 'a', 'b', 'l', 'e'};

bool zstd_expects_more(Slice head, bool expected) {
    return slice_starts_with(head, (Slice){zstd_promise, sizeof zstd_promise}) ||
           (expected && load32(head.data) != ZSTD_SEEK_TABLE_MAGIC);
}

/* Up to eight bytes of the frame. In a frame that is only passed over, they are all that is read. */
static bool read_number(Cutter *cutter, size_t at, size_t size, uint64_t *number) {
    Source *below = cutter->below;
    Slice bytes;
    *number = 0;
    if (below->position < cutter->skips_before)
        return file_read_at(below->file, number, size, below->position + at, &(Error){0});
    bool there = cutter_peek(cutter, at + size, &bytes) == CUT_UNIT;
    *number = there ? load_short(bytes.data + at, size) : 0;
    return there;
}

/* 0 if it is too large, or not whole. */
static size_t frame_size(Cutter *cutter) {
    uint64_t magic, descriptor, number;
    if (!read_number(cutter, 0, 4, &magic) || !read_number(cutter, 4, 4, &descriptor))
        return 0;
    if (magic != ZSTD_FRAME_MAGIC)
        return (magic & ~UINT64_C(15)) == (ZSTD_SEEK_TABLE_MAGIC & ~15U) && descriptor < MOST_PLAIN ? 8 + descriptor
                                                                                                    : 0;
    bool is_single = descriptor >> 5 & 1;
    size_t size_bytes = descriptor >> 6 & 3 ? 1U << (descriptor >> 6 & 3) : is_single,
           at = 5 + !is_single + (1U << (descriptor & 3)) / 2;
    if (!read_number(cutter, at, size_bytes, &number) || number > MOST_PLAIN)
        return 0;
    at += size_bytes;
    for (size_t blocks = 0;
         at < MOST_PLAIN && (size_bytes || blocks < MOST_PLAIN / BLOCK_SIZE) && read_number(cutter, at, 3, &number);
         blocks++) {
        at += 3 + ((number >> 1 & 3) == 1 ? 1 : number >> 3);
        if (number & 1)
            return read_number(cutter, at + (descriptor & 4) - 1, 1, &number) ? at + (descriptor & 4) : 0;
    }
    return 0;
}

static Cut cut(Cutter *cutter, Unit *unit, Error *error) {
    Slice head;
    /* A frame that comes slowly is better decoded as it comes. */
    cutter->deadline = MIN(cutter->deadline, deadline_in(PATIENCE_MILLISECONDS));
    size_t size = frame_size(cutter);
    if (!size || cutter_peek(cutter, MIN(size, sizeof zstd_promise), &head) != CUT_UNIT)
        return CUT_NONE;
    unit->position = cutter->below->position;
    if (unit->position >= cutter->stops_at)
        return CUT_STOPPED;
    bool expects_more = zstd_expects_more(head, cutter->expects_more);
    Cut taken = cutter_take(cutter, size, unit, error);
    if (taken == CUT_UNIT)
        cutter->expects_more = expects_more;
    return taken == CUT_IDLE ? CUT_NONE : taken;
}

/* Uses the seek table if it accounts for the whole file. Otherwise the frames are walked from the start. */
static bool seek(Cutter *cutter, uint64_t offset, uint64_t limit, Error *error) {
    (void)limit;
    int file = cutter->below->file;
    struct stat status;
    uint8_t footer[SEEK_FOOTER_SIZE];
    if (fstat(file, &status) != 0 || status.st_size < SEEK_FOOTER_SIZE ||
        !file_read_at(file, footer, sizeof footer, (uint64_t)status.st_size - sizeof footer, error) ||
        load32(footer + 5) != ZSTD_SEEK_FOOTER_MAGIC)
        return true;
    uint64_t entry = footer[4] >> 7 ? 12 : 8, size = entry * load32(footer),
             end = (uint64_t)status.st_size - sizeof footer, total = 0, found = 0;
    Buffer table = {0};
    bool readable = size + 8 <= end && size <= MOST_PLAIN && buffer_extend(&table, size) &&
                    file_read_at(file, table.data, size, end - size, error);
    for (size_t at = 0; readable && at < size; at += entry) {
        found = total <= offset ? total : found;
        total += load32(table.data + at);
    }
    buffer_free(&table);
    return !readable || total + 8 + size != end || source_jump(cutter->below, found, error);
}

const CutterSteps zstd_cutting = {.cut = cut, .seek = seek};
