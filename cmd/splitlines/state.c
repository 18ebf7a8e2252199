/* The format is in splitlines(1). Every later release must read it. */
#include "splitlines/state.h"

#include "base/crc32c.h"
#include "splitlines/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define MAGIC "\x89TUPSTATE"

enum { VERSION = 1, MAX_SIZE = 256 * 1024 * 1024 };
enum { MARK_COMPRESSED = 1, MARK_ROTATED = 2, MARK_COPY = 4, MARK_REST = 8, MARK_CALM = 16 };

static void append_name(Buffer *out, const char *name) {
    buffer_append_text(out, (Slice){(const uint8_t *)name, strlen(name) + 1});
}

static const char *take_name(Cursor *cursor) {
    Slice name = cursor_text(cursor);
    if (!name.size || name.data[name.size - 1])
        cursor_fail(cursor);
    return cursor->failed ? "" : (const char *)name.data;
}

static void encode_marks(Buffer *out, const Tail *tail) {
    Buffer marks = {0};
    logs_collect(&tail->logs, &marks);
    out->size = 0;
    buffer_append_varint(out, BUFFER_COUNT(&marks, Mark));
    for (size_t i = 0; i < BUFFER_COUNT(&marks, Mark); i++) {
        const Mark *mark = BUFFER_ITEMS(&marks, Mark) + i;
        const uint64_t numbers[] = {mark->id.inode,
                                    (uint64_t)mark->id.born,
                                    (uint64_t)mark->modified,
                                    mark->print.size,
                                    mark->print.head,
                                    mark->print.tail,
                                    mark->done,
                                    mark->line};
        append_name(out, mark->path);
        append_name(out, mark->operand);
        append_name(out, mark->format ? mark->format->name : "");
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            buffer_append_varint(out, numbers[k]);
        buffer_append_byte(out, (uint8_t)(mark->is_compressed * MARK_COMPRESSED | mark->is_rotated * MARK_ROTATED |
                                          mark->is_copy * MARK_COPY | mark->has_rest * MARK_REST |
                                          mark->was_calm * MARK_CALM));
    }
    out->failed |= marks.failed;
    buffer_free(&marks);
}

static bool explain_damage(const State *state, Error *error) {
    return error_set(error, "%s: the state file is damaged; restore it, or remove it to read the logs from their start",
                     state->path);
}

static bool decode_marks(const State *state, Tail *tail, Error *error) {
    Cursor cursor = cursor_over(buffer_slice(&state->committed));
    for (Uint128 left = state->committed.size ? cursor_varint(&cursor) : 0; left && !cursor.failed; left--) {
        const char *path = take_name(&cursor), *operand = take_name(&cursor);
        const Format *format = format_find(slice_of(take_name(&cursor)));
        uint64_t numbers[8];
        for (size_t k = 0; k < COUNT_OF(numbers); k++)
            numbers[k] = (uint64_t)cursor_varint(&cursor);
        uint8_t flags = cursor_byte(&cursor);
        Mark mark = {path,
                     operand,
                     {numbers[0], (int64_t)numbers[1]},
                     (int64_t)numbers[2],
                     {numbers[3], (uint32_t)numbers[4], (uint32_t)numbers[5]},
                     numbers[6],
                     numbers[7],
                     flags & MARK_COMPRESSED,
                     flags & MARK_ROTATED,
                     flags & MARK_COPY,
                     flags & MARK_REST,
                     flags & MARK_CALM,
                     format && format->is_log ? format : NULL,
                     NULL};
        if (!cursor.failed && !logs_add(&tail->logs, &mark, error))
            return false;
    }
    return !cursor.failed || explain_damage(state, error);
}

static bool decode(State *state, Slice bytes, Error *error) {
    if (!slice_starts_with(bytes, slice_of(MAGIC)))
        return error_set(error, "%s: is not a state file of splitlines; give --state a name of its own", state->path);
    Cursor cursor = cursor_over(slice_from(bytes, strlen(MAGIC)));
    uint8_t version = cursor_byte(&cursor);
    if (cursor_left(&cursor) < 4 || crc32c((Slice){bytes.data, bytes.size - 4}) != load32(cursor.end - 4))
        return explain_damage(state, error);
    if (version != VERSION)
        return error_set(error, "%s: the state file is of version %d, from a later release", state->path, version);
    state->rejects_from = (uint64_t)cursor_varint(&cursor);
    buffer_append_slice(&state->committed, cursor_text(&cursor));
    buffer_append_slice(&state->pending, cursor_text(&cursor));
    return (cursor_left(&cursor) == 4 || explain_damage(state, error)) && buffer_check(&state->committed, error) &&
           buffer_check(&state->pending, error);
}

static bool load(State *state, Error *error) {
    struct stat status;
    Buffer bytes = {0};
    int descriptor = open(state->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || error_system(error, "%s", state->path);
    bool loaded = (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_SIZE) ||
                  decode(state, slice_of(""), error);
    if (loaded && status.st_size)
        loaded =
            (buffer_extend(&bytes, (size_t)status.st_size) || error_memory(error)) &&
            (file_read_at(descriptor, bytes.data, bytes.size, 0, error) || error_place(error, "%s", state->path)) &&
            decode(state, buffer_slice(&bytes), error);
    close(descriptor);
    buffer_free(&bytes);
    return loaded;
}

/* To wait would be to read the same lines once the other run has ended, before it is committed. */
bool state_open(State *state, const char *path, Error *error) {
    char name[PATH_MAX + 8];
    snprintf(name, sizeof name, "%s.lock", path);
    state->path = path;
    state->lock = open(name, O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    state->is_locked = state->lock >= 0;
    if (state->lock >= 0 && flock(state->lock, LOCK_EX | LOCK_NB) == 0)
        return load(state, error);
    return errno == EWOULDBLOCK ? error_set(error, "%s: another run is using this state", path)
                                : error_system(error, "%s: cannot lock", name);
}

void state_close(State *state) {
    if (state->is_prepared)
        output_file_abandon(&state->file);
    if (state->is_locked)
        close(state->lock);
    buffer_free(&state->committed);
    buffer_free(&state->pending);
}

static bool prepare(State *state, Error *error) {
    Buffer out = {0};
    buffer_append_string(&out, MAGIC);
    buffer_append_byte(&out, VERSION);
    buffer_append_varint(&out, state->rejects_from);
    buffer_append_text(&out, buffer_slice(&state->committed));
    buffer_append_text(&out, buffer_slice(&state->pending));
    buffer_append_number(&out, crc32c(buffer_slice(&out)), 4);
    out.failed |= state->committed.failed || state->pending.failed;
    state->is_prepared = buffer_check(&out, error) && output_file_open(&state->file, state->path, error);
    bool written = state->is_prepared && output_file_write(&state->file, buffer_slice(&out), error);
    buffer_free(&out);
    return written;
}

bool state_end_run(State *state, Error *error) { return output_file_commit(&state->file, error); }

static bool withdraw_rejects(State *state, const char *path, Error *error) {
    struct stat status;
    uint64_t size = path && stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    uint64_t kept = state->rejects_from ? MIN(size, state->rejects_from - 1) : size;
    state->rejects_from = path ? kept + 1 : 0;
    return kept == size || truncate(path, (off_t)kept) == 0 || error_system(error, "%s: cannot write", path);
}

/* The marks are saved as the scan found them, so that a run that fails still remembers which files were there. */
bool state_begin_run(State *state, Tail *tail, Error *error) {
    const Settings *settings = tail->feed.settings;
    bool had_pending = state->pending.size;
    state->pending.size = 0;
    if (!decode_marks(state, tail, error) || !withdraw_rejects(state, settings->appended_rejects, error))
        return false;
    bool scanned = logs_scan(&tail->logs, settings, error);
    if (scanned)
        encode_marks(&state->committed, tail);
    Error unsaved, *cause = scanned ? error : &unsaved;
    return (scanned || had_pending) && prepare(state, cause) && state_end_run(state, cause) && scanned;
}

bool state_prepare_end(State *state, Tail *tail, Error *error) {
    tail_settle(tail);
    encode_marks(&state->pending, tail);
    return prepare(state, error);
}

bool state_commit(State *state, Error *error) {
    if (!state->pending.size)
        return error_set(error, "%s: nothing to commit: the last run was cut short, or is committed already",
                         state->path);
    buffer_free(&state->committed);
    state->committed = state->pending;
    state->pending = (Buffer){0};
    state->rejects_from = 0;
    return prepare(state, error) && state_end_run(state, error);
}
