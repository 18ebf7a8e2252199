#include "base/source.h"

#include <stdlib.h>
#include <unistd.h>

enum { PEEK_SIZE = 16 * 1024, PASS_SIZE = 128 * 1024 };

void *source_create(size_t size, Source *below, Error *error) {
    Source *source = calloc(1, size);
    if (!source) {
        source_close(below);
        (void)error_memory(error);
        return NULL;
    }
    source->below = below;
    source->file = -1;
    source->owned = WHOLE_FILE;
    source->has_first_byte = true;
    source->peek_size = PEEK_SIZE;
    return source;
}

void source_close(Source *source) {
    for (Source *below; source; source = below) {
        below = source->below;
        if (source->release)
            source->release(source);
        buffer_free(&source->ahead);
        free(source->failure);
        free(source);
    }
}

/* What has been peeked at and not yet consumed. */
static size_t held_size(const Source *source) { return source->ahead.size - source->ahead_used; }

static Step fill(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    *size = 0;
    if (source->failure) {
        *error = *source->failure;
        return STEP_FAILED;
    }
    if (source->ended)
        return STEP_END;
    Step step = source->fill(source, to, room, size, deadline, error);
    source->ended = step == STEP_END;
    if (step == STEP_FAILED) {
        source->failure = malloc(sizeof *error);
        if (source->failure)
            *source->failure = *error;
    }
    return step;
}

Step source_peek(Source *source, size_t size, Deadline deadline, Slice *bytes, Error *error) {
    Buffer *ahead = &source->ahead;
    Step step = STEP_OK;
    while (step == STEP_OK && held_size(source) < size) {
        buffer_drop(ahead, source->ahead_used);
        source->ahead_used = 0;
        size_t room = MAX(size - ahead->size, source->peek_size), added = 0;
        uint8_t *to = buffer_reserve(ahead, room);
        step = to ? fill(source, to, room, &added, deadline, error) : step_from(error_memory(error));
        ahead->size += added;
    }
    *bytes = slice_from(buffer_slice(ahead), source->ahead_used);
    return step;
}

void source_skip(Source *source, size_t size) {
    source->ahead_used += size;
    source->position += size;
}

bool source_jump(Source *source, uint64_t position, Error *error) {
    if (position >= source->position && position - source->position <= held_size(source)) {
        source_skip(source, position - source->position);
        return true;
    }
    source->position = position;
    source->ahead.size = source->ahead_used = 0;
    source->ended = false;
    return lseek(source->file, (off_t)position, SEEK_SET) >= 0 || error_system(error, "cannot seek");
}

bool source_pass(Source *source, uint64_t position, Error *error) {
    source->peek_size = MAX(source->peek_size, (size_t)PASS_SIZE);
    while (source->position < position) {
        Slice bytes;
        Step step = source_peek(source, 1, DEADLINE_NEVER, &bytes, error);
        if (step != STEP_OK)
            return step != STEP_FAILED;
        source_skip(source, MIN(bytes.size, position - source->position));
    }
    return true;
}

Step source_read(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    size_t held = held_size(source);
    if (held) {
        *size = MIN(held, room);
        memcpy(to, source->ahead.data + source->ahead_used, *size);
        source_skip(source, *size);
        return STEP_OK;
    }
    Step step = fill(source, to, room, size, deadline, error);
    source->position += *size;
    return step;
}

Slice source_borrow(Source *source) {
    Slice bytes = source->lend && !held_size(source) ? source->lend(source) : slice_of("");
    source->position += bytes.size;
    return bytes;
}

bool source_starts_with(Source *source, Slice magic) {
    Error reported_later;
    Slice head;
    for (size_t i = 0; i < magic.size; i++)
        if (source_peek(source, i + 1, DEADLINE_NEVER, &head, &reported_later) != STEP_OK ||
            head.data[i] != magic.data[i])
            return false;
    return true;
}
