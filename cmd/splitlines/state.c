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

enum { VERSION = 1, CRC_SIZE = 4, MAX_SIZE = 256 * 1024 * 1024 };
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

static void append_mark(Buffer *out, const Mark *mark) {
    append_name(out, mark->path);
    append_name(out, mark->operand);
    append_name(out, mark->format ? mark->format->name : "");
    buffer_append_varint(out, mark->id.inode);
    buffer_append_varint(out, (uint64_t)mark->id.born);
    buffer_append_varint(out, (uint64_t)mark->modified);
    buffer_append_varint(out, mark->print.size);
    buffer_append_varint(out, mark->print.head);
    buffer_append_varint(out, mark->print.tail);
    buffer_append_varint(out, mark->done);
    buffer_append_varint(out, mark->line);
    buffer_append_byte(out, (mark->is_compressed ? MARK_COMPRESSED : 0) | (mark->is_rotated ? MARK_ROTATED : 0) |
                                (mark->is_copy ? MARK_COPY : 0) | (mark->has_rest ? MARK_REST : 0) |
                                (mark->was_calm ? MARK_CALM : 0));
}

static Mark take_mark(Cursor *cursor) {
    Mark mark = {0};
    mark.path = take_name(cursor);
    mark.operand = take_name(cursor);
    const Format *format = format_find(slice_of(take_name(cursor)));
    mark.format = format && format->is_log ? format : NULL;
    mark.id.inode = (uint64_t)cursor_varint(cursor);
    mark.id.born = (int64_t)cursor_varint(cursor);
    mark.modified = (int64_t)cursor_varint(cursor);
    mark.print.size = (uint64_t)cursor_varint(cursor);
    mark.print.head = (uint32_t)cursor_varint(cursor);
    mark.print.tail = (uint32_t)cursor_varint(cursor);
    mark.done = (uint64_t)cursor_varint(cursor);
    mark.line = (uint64_t)cursor_varint(cursor);
    uint8_t flags = cursor_byte(cursor);
    mark.is_compressed = flags & MARK_COMPRESSED;
    mark.is_rotated = flags & MARK_ROTATED;
    mark.is_copy = flags & MARK_COPY;
    mark.has_rest = flags & MARK_REST;
    mark.was_calm = flags & MARK_CALM;
    return mark;
}

static void encode_marks(Buffer *out, const Tail *tail) {
    Buffer marks = {0};
    logs_collect(&tail->logs, &marks);
    out->size = 0;
    buffer_append_varint(out, BUFFER_COUNT(&marks, Mark));
    BUFFER_EACH (const Mark, mark, &marks)
        append_mark(out, mark);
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
        Mark mark = take_mark(&cursor);
        if (!cursor.failed && !logs_add(&tail->logs, &mark, error))
            return false;
    }
    return !cursor.failed || explain_damage(state, error);
}

static bool explain_other_file(const State *state, Error *error) {
    return error_set(error, "%s: is not a state file of splitlines; give --state a name of its own", state->path);
}

static bool decode(State *state, Slice bytes, Error *error) {
    if (!slice_starts_with(bytes, slice_of(MAGIC)))
        return explain_other_file(state, error);
    Cursor cursor = cursor_over(slice_from(bytes, strlen(MAGIC)));
    uint8_t version = cursor_byte(&cursor);
    if (cursor_left(&cursor) < CRC_SIZE ||
        crc32c((Slice){bytes.data, bytes.size - CRC_SIZE}) != load32(cursor.end - CRC_SIZE))
        return explain_damage(state, error);
    if (version != VERSION)
        return error_set(error, "%s: the state file is of version %d, from a later release", state->path, version);
    uint64_t rejects = (uint64_t)cursor_varint(&cursor); /* stored from 1, with 0 for none */
    state->has_pending_rejects = rejects > 0;
    state->rejects_from = rejects ? rejects - 1 : 0;
    buffer_append_slice(&state->committed, cursor_text(&cursor));
    buffer_append_slice(&state->pending, cursor_text(&cursor));
    return (cursor_left(&cursor) == CRC_SIZE || explain_damage(state, error)) &&
           buffer_check(&state->committed, error) && buffer_check(&state->pending, error);
}

static bool load(State *state, Error *error) {
    struct stat status;
    Buffer bytes = {0};
    int descriptor = open(state->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT || error_system(error, "%s", state->path);
    bool loaded = (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= MAX_SIZE) ||
                  explain_other_file(state, error);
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
    buffer_append_varint(&out, state->has_pending_rejects ? state->rejects_from + 1 : 0);
    buffer_append_text(&out, buffer_slice(&state->committed));
    buffer_append_text(&out, buffer_slice(&state->pending));
    buffer_append_number(&out, crc32c(buffer_slice(&out)), CRC_SIZE);
    out.failed |= state->committed.failed || state->pending.failed;
    state->is_prepared = buffer_check(&out, error) && output_file_open(&state->file, state->path, error);
    bool written = state->is_prepared && output_file_write(&state->file, buffer_slice(&out), error);
    buffer_free(&out);
    return written;
}

bool state_end_run(State *state, Error *error) { return output_file_commit(&state->file, error); }

static bool save(State *state, Error *error) { return prepare(state, error) && state_end_run(state, error); }

static bool withdraw_rejects(State *state, const char *path, Error *error) {
    struct stat status;
    uint64_t size = path && stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    uint64_t kept = state->has_pending_rejects ? MIN(size, state->rejects_from) : size;
    state->has_pending_rejects = path != NULL;
    state->rejects_from = kept;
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
    if (!scanned) {
        /* The withdrawn run must not be committed later. */
        if (had_pending)
            (void)save(state, &(Error){0});
        return false;
    }
    encode_marks(&state->committed, tail);
    return save(state, error);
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
    state->has_pending_rejects = false;
    return save(state, error);
}
