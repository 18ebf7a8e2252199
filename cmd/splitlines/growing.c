#include "splitlines/growing.h"

#include "base/crc32c.h"
#include "base/file.h"

#include <errno.h>
#include <unistd.h>

bool print_take(int descriptor, uint64_t size, Print *print) {
    uint8_t head[PRINT_SPAN], tail[PRINT_SPAN];
    size_t span = MIN(size, (uint64_t)PRINT_SPAN);
    Error ignored;
    if (!file_read_at(descriptor, head, span, 0, &ignored) ||
        !file_read_at(descriptor, tail, span, size - span, &ignored))
        return false;
    *print = (Print){size, crc32c((Slice){head, span}), crc32c((Slice){tail, span})};
    return true;
}

Print growing_print(const Growing *growing) {
    return (Print){growing->given, crc32c(buffer_slice(&growing->head)), crc32c(buffer_slice(&growing->tail))};
}

void growing_expect(Growing *growing, Print print) {
    Print found;
    if (!growing->text && !(print_take(growing->descriptor, print.size, &found) && print_equal(found, print)))
        growing->is_stale = true;
}

static bool remember(Growing *growing, Slice bytes, Error *error) {
    buffer_append(&growing->head, bytes.data, MIN(bytes.size, PRINT_SPAN - growing->head.size));
    buffer_append_slice(&growing->tail, slice_from(bytes, bytes.size - MIN(bytes.size, (size_t)PRINT_SPAN)));
    if (growing->tail.size > PRINT_SPAN)
        buffer_drop(&growing->tail, growing->tail.size - PRINT_SPAN);
    growing->given += bytes.size;
    return buffer_check(&growing->head, error) && buffer_check(&growing->tail, error);
}

/* What was read counts only if the bytes before it are still there afterwards. */
static Step read_plain(Growing *growing, uint8_t *to, size_t room, size_t *size, Error *error) {
    if (growing->is_stale || growing->given >= growing->limit)
        return growing->ends && !growing->is_stale ? STEP_END : STEP_IDLE;
    ssize_t got;
    do
        got = pread(growing->descriptor, to, MIN(room, growing->limit - growing->given), (off_t)growing->given);
    while (got < 0 && errno == EINTR);
    if (got < 0)
        return step_from(error_system(error, "cannot read"));
    growing->is_stale = !got;
    growing_expect(growing, growing_print(growing));
    *size = growing->is_stale ? 0 : (size_t)got;
    return growing->is_stale ? STEP_IDLE : STEP_OK;
}

static Step fill(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    (void)deadline;
    Growing *growing = (Growing *)source;
    Step step = STEP_END;
    if (growing->text)
        step = source_read(growing->text, to, room, size, DEADLINE_NEVER, error);
    else if (growing->descriptor >= 0)
        step = read_plain(growing, to, room, size, error);
    source->ignored_from = growing->text ? growing->text->ignored_from : 0;
    return step == STEP_OK ? step_from(remember(growing, (Slice){to, *size}, error)) : step;
}

static void leave_file(Growing *growing) {
    source_close(growing->text);
    if (growing->descriptor >= 0)
        close(growing->descriptor);
}

static void release(Source *source) {
    Growing *growing = (Growing *)source;
    leave_file(growing);
    buffer_free(&growing->head);
    buffer_free(&growing->tail);
}

Growing *growing_create(Error *error) {
    Growing *growing = source_create(sizeof *growing, NULL, error);
    if (!growing)
        return NULL;
    growing->source.fill = fill;
    growing->source.release = release;
    growing->descriptor = -1;
    return growing;
}

bool growing_move(Growing *growing, int descriptor, Source *decoded, Error *error) {
    leave_file(growing);
    growing->descriptor = descriptor;
    growing->text = decoded;
    growing->is_stale = false;
    return !decoded || source_pass(decoded, growing->given, error);
}

void growing_allow(Growing *growing, uint64_t limit, bool ends) {
    growing->limit = limit;
    growing->ends = ends;
}

bool growing_skip_to(Growing *growing, uint64_t position, Error *error) {
    Source *source = &growing->source;
    position = growing->text ? position : MIN(position, growing->limit);
    /* The print is then made anew from the bytes that lead up to the position. */
    if (!growing->text && growing->head.size == PRINT_SPAN && position > growing->given + PRINT_SPAN) {
        uint8_t tail[PRINT_SPAN];
        growing->is_stale |= !file_read_at(growing->descriptor, tail, PRINT_SPAN, position - PRINT_SPAN, &(Error){0});
        if (growing->is_stale)
            return true;
        source_skip(source, growing->given - source->position);
        source->position = position;
        growing->given = position - PRINT_SPAN;
        return remember(growing, (Slice){tail, PRINT_SPAN}, error);
    }
    return source_pass(source, position, error);
}
