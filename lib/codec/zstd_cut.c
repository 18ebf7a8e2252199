/* Cutting zstd into its frames, by the sizes in their blocks' headers. */
#include "base/file.h"
#include "codec/cutter.h"
#include "codec/zstd.h"

#include <sys/stat.h>

enum { BLOCK_SIZE = 128 * 1024, MOST_PLAIN = UNIT_MAX_PLAIN / 2, PATIENCE_MILLISECONDS = 20 };

/* The layout of a frame, from RFC 8878. */
enum { MAGIC_SIZE = 4, SKIPPABLE_HEADER_SIZE = 8, BLOCK_HEADER_SIZE = 3, CHECKSUM_SIZE = 4 };
enum { FRAME_HAS_CHECKSUM = 0x04, FRAME_IS_SINGLE_SEGMENT = 0x20, BLOCK_IS_LAST = 1, BLOCK_TYPE_REPEAT = 1 };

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
static size_t data_frame_size(Cutter *cutter, uint8_t descriptor) {
    static const uint8_t dictionary_id_sizes[] = {0, 1, 2, 4};
    bool is_single = descriptor & FRAME_IS_SINGLE_SEGMENT;
    const uint8_t length_sizes[] = {is_single ? 1 : 0, 2, 4, 8};
    size_t length_size = length_sizes[descriptor >> 6], window_size = is_single ? 0 : 1;
    size_t at = MAGIC_SIZE + sizeof descriptor + window_size + dictionary_id_sizes[descriptor & 3];
    uint64_t length, header;
    if (!read_number(cutter, at, length_size, &length) || length > MOST_PLAIN)
        return 0;
    at += length_size;
    /* In a frame that does not state its plain length, the count of blocks bounds it. */
    size_t most_blocks = length_size ? SIZE_MAX : MOST_PLAIN / BLOCK_SIZE;
    for (size_t blocks = 0; at < MOST_PLAIN && blocks < most_blocks; blocks++) {
        if (!read_number(cutter, at, BLOCK_HEADER_SIZE, &header))
            return 0;
        uint64_t type = header >> 1 & 3, size = header >> 3;
        at += BLOCK_HEADER_SIZE + (type == BLOCK_TYPE_REPEAT ? 1 : size);
        if (header & BLOCK_IS_LAST) {
            size_t end = at + (descriptor & FRAME_HAS_CHECKSUM ? CHECKSUM_SIZE : 0);
            return read_number(cutter, end - 1, 1, &(uint64_t){0}) ? end : 0;
        }
    }
    return 0;
}

/* The same for any frame. The magic numbers of the skippable ones differ in their last four bits. */
static size_t frame_size(Cutter *cutter) {
    uint64_t magic, next;
    if (!read_number(cutter, 0, MAGIC_SIZE, &magic) || !read_number(cutter, MAGIC_SIZE, 4, &next))
        return 0;
    if (magic == ZSTD_FRAME_MAGIC)
        return data_frame_size(cutter, (uint8_t)next);
    bool is_skippable = magic >> 4 == ZSTD_SEEK_TABLE_MAGIC >> 4;
    return is_skippable && next < MOST_PLAIN ? SKIPPABLE_HEADER_SIZE + next : 0;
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
    uint8_t footer[ZSTD_SEEK_FOOTER_SIZE];
    if (fstat(file, &status) != 0 || status.st_size < ZSTD_SEEK_FOOTER_SIZE ||
        !file_read_at(file, footer, sizeof footer, (uint64_t)status.st_size - sizeof footer, error) ||
        load32(footer + 5) != ZSTD_SEEK_FOOTER_MAGIC)
        return true;
    bool has_checksums = footer[4] >> 7;
    uint64_t entry = ZSTD_SEEK_ENTRY_SIZE + (has_checksums ? CHECKSUM_SIZE : 0), size = entry * load32(footer);
    uint64_t end = (uint64_t)status.st_size - sizeof footer, total = 0, found = 0;
    Buffer table = {0};
    bool readable = SKIPPABLE_HEADER_SIZE + size <= end && size <= MOST_PLAIN && buffer_extend(&table, size) &&
                    file_read_at(file, table.data, size, end - size, error);
    for (size_t at = 0; readable && at < size; at += entry) {
        if (total <= offset)
            found = total;
        total += load32(table.data + at);
    }
    buffer_free(&table);
    return !readable || total + SKIPPABLE_HEADER_SIZE + size != end || source_jump(cutter->below, found, error);
}

const CutterSteps zstd_cutting = {.cut = cut, .seek = seek};
