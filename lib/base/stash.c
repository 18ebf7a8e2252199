#include "base/stash.h"

#include "base/file.h"

#include <unistd.h>

enum { MOST_HELD = 256 * 1024, WORTH_A_WRITE = 32 * 1024 };

static bool write_out(Stash *stash, Slice bytes, Error *error) {
    if (!stash->has_file) {
        stash->descriptor = file_temporary(error);
        stash->has_file = stash->descriptor >= 0;
    }
    return stash->has_file && file_write_temporary(stash->descriptor, bytes, error);
}

bool stash_add(Stash *stash, Slice bytes, Error *error) {
    stash->size += bytes.size;
    if (stash->tail.size + bytes.size > MOST_HELD) {
        if (!write_out(stash, buffer_slice(&stash->tail), error))
            return false;
        stash->tail.size = 0;
    }
    if (stash->has_file && !stash->tail.size && bytes.size >= WORTH_A_WRITE)
        return write_out(stash, bytes, error);
    buffer_append_slice(&stash->tail, bytes);
    return buffer_check(&stash->tail, error);
}

bool stash_fetch(const Stash *stash, uint64_t offset, size_t size, Buffer *to, Error *error) {
    uint64_t written = stash->size - stash->tail.size;
    size_t from_file = offset < written ? (size_t)MIN(size, written - offset) : 0;
    uint8_t *room = buffer_extend(to, size);
    if (!room)
        return error_memory(error);
    if (size > from_file)
        memcpy(room + from_file, stash->tail.data + (offset + from_file - written), size - from_file);
    return file_read_at(stash->descriptor, room, from_file, offset, error) ||
           error_place(error, "a temporary file in TMPDIR");
}

void stash_free(Stash *stash) {
    if (stash->has_file)
        close(stash->descriptor);
    buffer_free(&stash->tail);
    *stash = (Stash){0};
}
