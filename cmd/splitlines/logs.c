#include "splitlines/logs.h"

#include "base/names.h"
#include "splitlines/times.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { CALM_SECONDS = 3, SETTLED_SECONDS = 60 };

static void free_log(Log *log) {
    free((void *)log->mark.path);
    free((void *)log->mark.operand);
    free(log);
}

static void append_log(Buffer *list, Log *log) { buffer_append(list, (const void *)&log, sizeof(Log *)); }

static bool set_text(const char **text, const char *value) {
    char *copy = strdup(value);
    if (copy) {
        free((void *)*text);
        *text = copy;
    }
    return copy;
}

static void publish(Logs *logs) {
    logs->all = BUFFER_ITEMS(&logs->room, Log *);
    logs->count = BUFFER_COUNT(&logs->room, Log *);
}

bool logs_add(Logs *logs, const Mark *mark, Error *error) {
    Log **place = (void *)buffer_reserve(&logs->room, sizeof(Log *)), *log = place ? calloc(1, sizeof *log) : NULL;
    if (log) {
        *log = (Log){.mark = *mark};
        log->mark.path = log->mark.operand = NULL;
        *place = log;
        logs->room.size += sizeof(Log *);
    }
    publish(logs);
    return (log && set_text(&log->mark.path, mark->path) && set_text(&log->mark.operand, mark->operand)) ||
           error_memory(error);
}

/* A copy needs a mark only for the case that it turns out shorter than what was read of its original. */
void logs_collect(const Logs *logs, Buffer *marks) {
    for (size_t i = 0; i < logs->count; i++) {
        Log *log = logs->all[i];
        Mark mark = log->mark;
        const Log *original = log->original;
        mark.owner = log;
        if (original && mark.done != ALL_DONE) {
            mark.done = original->growing ? original->mark.print.size : original->mark.done;
            mark.line = original->growing ? 0 : original->mark.line;
        }
        if (!original || log->expected.size <= original->mark.print.size)
            buffer_append(marks, &mark, sizeof mark);
    }
}

static bool has_age(const LogFile *file, int seconds) { return file->modified / BILLION + seconds < time(NULL); }

bool log_has_news(const Log *log) {
    const Heir *heir = log->heir;
    return heir && !heir->original && log->mark.done != ALL_DONE &&
           (heir->codec || heir->file->size > log->mark.print.size || log->mark.has_rest);
}

void log_note_progress(Log *log, Print print, bool is_at_end) {
    Mark *mark = &log->mark;
    mark->print = print;
    if (is_at_end && log->heir && log->heir->codec) {
        mark->is_compressed = true;
        mark->print = log->heir->print;
        mark->done = ALL_DONE;
    }
}

static bool has_operand(const Listing *listing, const Mark *mark, bool as_that_file) {
    for (size_t i = 0; i < listing->count; i++) {
        const LogFile *file = &listing->files[i];
        if (strcmp(file->path, mark->path) == 0 && (file->is_named || !as_that_file))
            return true;
        if (strcmp(file->operand, mark->operand) == 0 && !(as_that_file && strpbrk(mark->operand, "*?[")))
            return true;
    }
    return false;
}

/* Returns whether the log is still of use: to be read to its end, or for a later run that names it again. */
static bool outlives_listing(const Logs *logs, const Log *log) {
    const Listing *listing = &logs->lineage.listing;
    const Mark *mark = &log->mark;
    LogFile found;
    bool is_in_place = rotation_examine(AT_FDCWD, mark->path, &found) && file_id_equal(found.id, mark->id);
    if (is_in_place && !has_operand(listing, mark, false))
        return true;
    bool may_have_had_more = mark->has_rest || (!mark->is_rotated && !mark->is_compressed && mark->print.size &&
                                                has_operand(listing, mark, true));
    if (!mark->is_copy && mark->done != ALL_DONE && (log->growing ? is_in_place : may_have_had_more))
        report_message("%s: was %s, and no rotated file holds what was read of it; any lines that were written after "
                       "its first %llu bytes have vanished unread",
                       mark->path, is_in_place ? "truncated" : "removed or replaced",
                       (unsigned long long)mark->print.size);
    return log->growing;
}

/* What was rotated before a log was first named is not news. Its print is for knowing it once it is compressed. */
static bool pass_over(Log *log, Error *error) {
    const Heir *heir = log->heir;
    Print print = {0};
    int descriptor = heir->codec ? -1 : rotation_open(heir->file, error);
    if (descriptor >= 0) {
        print_take(descriptor, heir->file->size, &print);
        close(descriptor);
    }
    log->mark.done = ALL_DONE;
    log_note_progress(log, print, true);
    return heir->codec || descriptor >= 0;
}

static bool take_file(Log *log, const Heir *heir, bool has_successor) {
    const LogFile *file = heir->file;
    Mark *mark = &log->mark;
    log->heir = heir;
    log->is_final = file->is_rotated && has_successor;
    log->is_settled = file->size == mark->print.size || has_age(file, SETTLED_SECONDS);
    log->expected = heir->original ? heir->print : mark->print;
    mark->id = file->id;
    mark->modified = file->modified;
    mark->is_rotated = file->is_rotated;
    mark->is_copy = heir->original || (mark->is_copy && mark->done == ALL_DONE);
    mark->was_calm = !heir->codec && has_age(file, CALM_SECONDS);
    if (heir->original)
        mark->print = heir->print;
    if (heir->codec && mark->done == ALL_DONE)
        log_note_progress(log, mark->print, true);
    return set_text(&mark->path, file->path) && set_text(&mark->operand, file->operand);
}

static bool check_missing(const Logs *logs, const LogFile *file, const Names *known, const Settings *settings,
                          Error *error) {
    const Listing *listing = &logs->lineage.listing;
    if (logs->was_scanned || names_find(known, slice_of(file->operand)) != NAME_MISSING ||
        names_find(known, slice_of(file->path)) != NAME_MISSING ||
        (file > listing->files && file[-1].rank == file->rank))
        return true;
    if (settings->follows)
        report_message("%s: does not exist yet; waiting for it", file->shown);
    return settings->follows || error_set(error, "%s: No such file or directory", file->shown);
}

/* Makes a log of each listed file, from the youngest on. `by_file` has those that have one already. */
static bool take_files(Logs *logs, Log **by_file, const Names *known, const Settings *settings, Error *error) {
    const Listing *listing = &logs->lineage.listing;
    bool has_successor = false;
    for (size_t i = listing->count; i-- > 0;) {
        const LogFile *file = &listing->files[i];
        const Heir *heir = &logs->lineage.heirs[i];
        has_successor &= i + 1 < listing->count && file[1].rank == file->rank;
        if (file->is_missing && !check_missing(logs, file, known, settings, error))
            return false;
        if (heir->is_passed_over || (file->is_hinted && !heir->mark))
            continue;
        if (!heir->mark && !logs_add(logs, &(Mark){.path = "", .operand = ""}, error))
            return false;
        Log *log = by_file[i] = heir->mark ? heir->mark->owner : logs->all[logs->count - 1];
        if (!take_file(log, heir, has_successor))
            return error_memory(error);
        log->original = heir->original ? by_file[heir->original - logs->lineage.heirs] : NULL;
        if (log->original && log->expected.size > log->original->expected.size)
            log->original->expected = log->expected;
        bool is_new_operand = !logs->was_scanned && names_find(known, slice_of(file->operand)) == NAME_MISSING;
        bool is_old_rotation = is_new_operand && !file->is_named && !heir->mark && !heir->original;
        if (is_old_rotation && !pass_over(log, error))
            return false;
        has_successor |= file->size && !heir->original;
    }
    return true;
}

/* The logs that no file continues come first, being the oldest. */
static bool reorder(Logs *logs, Log *const *by_file, Error *error) {
    Buffer order = {0};
    if (!buffer_reserve(&order, logs->room.size))
        return error_memory(error);
    for (size_t i = 0; i < logs->count; i++) {
        Log *log = logs->all[i];
        if (!log->heir && outlives_listing(logs, log))
            append_log(&order, log);
        else if (!log->heir)
            free_log(log);
    }
    for (size_t i = 0; i < logs->lineage.listing.count; i++)
        if (by_file[i])
            append_log(&order, by_file[i]);
    buffer_free(&logs->room);
    logs->room = order;
    publish(logs);
    return true;
}

/* An operand without a mark would be taken for a new one, and the files rotated since for old. */
static bool mark_bare_operands(Logs *logs, Error *error) {
    const Buffer *operands = &logs->lineage.listing.operands;
    Names marked = {0};
    bool sound = true;
    for (size_t i = 0; sound && i < logs->count; i++)
        sound =
            !logs->all[i]->heir || names_set(&marked, slice_of(logs->all[i]->mark.operand), 0) || error_memory(error);
    BUFFER_EACH (const char *, operand, operands)
        if (sound && names_find(&marked, slice_of(*operand)) == NAME_MISSING)
            sound = logs_add(logs, &(Mark){.path = *operand, .operand = *operand, .done = ALL_DONE}, error);
    names_free(&marked);
    return sound;
}

/* A copy, since the scan replaces the marks' texts. */
static bool note_name(Names *known, const char *name, Arena *arena) {
    Slice copy = {arena_copy(arena, name, strlen(name)), strlen(name)};
    return copy.data && names_set(known, copy, 0);
}

bool logs_scan(Logs *logs, const Settings *settings, Error *error) {
    Buffer marks = {0};
    Names known = {0};
    Arena texts = {0};
    logs_collect(logs, &marks);
    const Mark *all = BUFFER_ITEMS(&marks, Mark);
    size_t count = BUFFER_COUNT(&marks, Mark);
    for (size_t i = 0; i < count; i++) {
        ((Log *)all[i].owner)->mark = all[i];
        if (!logs->was_scanned &&
            !(note_name(&known, all[i].operand, &texts) && note_name(&known, all[i].path, &texts)))
            marks.failed = true;
    }
    for (size_t i = 0; i < logs->count; i++) {
        logs->all[i]->heir = NULL;
        logs->all[i]->original = NULL;
    }
    bool scanned =
        buffer_check(&marks, error) && lineage_trace(&logs->lineage, settings->tool.operands, all, count, error);
    Log **by_file = scanned ? ARENA_ZEROED(&texts, Log *, logs->lineage.listing.count) : NULL;
    scanned = scanned && (by_file || error_memory(error)) && take_files(logs, by_file, &known, settings, error) &&
              reorder(logs, by_file, error) && mark_bare_operands(logs, error);
    if (!scanned && error->kind == ERROR_CANCELED)
        (void)error_set(error, "%s: was rotated just as it was first read; try again",
                        settings->tool.operands.items[0]);
    logs->was_scanned = true;
    buffer_free(&marks);
    names_free(&known);
    arena_free(&texts);
    return scanned;
}

void logs_free(Logs *logs) {
    for (size_t i = 0; i < logs->count; i++)
        free_log(logs->all[i]);
    buffer_free(&logs->room);
    lineage_free(&logs->lineage);
}
