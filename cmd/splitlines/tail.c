/* Changes are found by looking at sizes and dates, which costs next to nothing and also works over NFS. */
#include "splitlines/tail.h"

#include "splitlines/fingerprint.h"
#include "splitlines/format.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { LOOK_MILLISECONDS = 40, RESCAN_MILLISECONDS = 1000, FILES_PER_MILLISECOND = 4 };

static void drop_reading(Log *log) {
    if (log->reading)
        reading_free(log->reading);
    free(log->reading);
    log->reading = NULL;
    log->growing = NULL;
}

/* STEP_IDLE: the file has moved on, and the next scan will find it. */
static Step enter_file(const Tail *tail, const Log *log, Growing *growing, Error *error) {
    const Heir *heir = log->heir;
    int descriptor = rotation_open(heir->file, error);
    if (descriptor < 0)
        return error->kind == ERROR_CANCELED ? STEP_IDLE : STEP_FAILED;
    Source *decoded =
        heir->codec ? lineage_decode(descriptor, heir->codec, &tail->feed.settings->tool.decompression, error) : NULL;
    growing_allow(growing, heir->file->size, log->is_final);
    return step_from((growing_move(growing, descriptor, decoded, error) && (decoded || !heir->codec)) ||
                     error_place(error, "%s", heir->file->shown));
}

/* Reads the log's file up to its first record. STEP_IDLE: there is none for now. STEP_END: nor will there be. */
static Step open_log(Tail *tail, Log *log, const Format *imposed, Error *error) {
    const LogFile *file = log->heir->file;
    log->reading = calloc(1, sizeof *log->reading);
    log->growing = log->reading ? growing_create(error) : NULL;
    if (!log->growing) {
        (void)error_memory(error);
        return STEP_FAILED;
    }
    Input *input = &log->reading->input;
    *input = (Input){tail->feed.settings, .imposed = imposed, .source = &log->growing->source,
                     .codec = log->heir->codec, .modified = file->modified / BILLION};
    input->path = arena_copy(&input->arena, file->shown, strlen(file->shown));
    input->name = format_has_ending(file->shown) ? file->shown : file->live;
    Step step = input->path ? enter_file(tail, log, log->growing, error) : step_from(error_memory(error));
    if (step != STEP_OK || !input_start(input, error))
        return step == STEP_IDLE ? step : STEP_FAILED;
    if (input->head_is_all && input_has_blank_lines(input) && tail->feed.plan->format == &format_lines)
        input->is_empty = false;
    growing_expect(log->growing, log->expected);
    if (log->growing->is_stale)
        return STEP_IDLE;
    if (!input->is_empty)
        return STEP_OK;
    return input->head_is_all ? STEP_END : STEP_IDLE;
}

static const Format *find_known_format(const Tail *tail, const Log *log) {
    for (size_t i = tail->logs.count; tail->knows_formats && i-- > 0;)
        if (tail->logs.all[i]->mark.format && strcmp(tail->logs.all[i]->mark.operand, log->mark.operand) == 0)
            return tail->logs.all[i]->mark.format;
    return NULL;
}

/* A file's first few lines say less about its format than its elders do, and a follower's format cannot change. */
static Step open_as_known(Tail *tail, Log *log, Error *error) {
    const Plan *plan = tail->feed.plan;
    Step step = open_log(tail, log, tail->feed.settings->follows && plan->uses ? plan->format : NULL, error);
    const Input *input = step == STEP_OK ? &log->reading->input : NULL;
    const Format *known =
        input && input->format == &format_lines && input->head.size < PRINT_SPAN ? find_known_format(tail, log) : NULL;
    if (input) {
        log->mark.format = input->format->is_log ? input->format : known;
        tail->knows_formats |= input->format->is_log;
    }
    if (!known)
        return step;
    drop_reading(log);
    return open_log(tail, log, known, error);
}

static bool look_at_log(Tail *tail, Log *log, bool adds, Error *error) {
    Step step = open_as_known(tail, log, error);
    if (step == STEP_OK && adds)
        step = step_from(plan_add_input(tail->feed.plan, &log->reading->input, error));
    drop_reading(log);
    return step != STEP_FAILED;
}

/* The formats are all learned before any is relied on. Where nothing is new, a live file still shows the columns. */
static bool look_at_logs(Tail *tail, Error *error) {
    Log **logs = tail->logs.all;
    size_t count = tail->logs.count;
    for (size_t i = 0; i < count; i++) {
        tail->knows_formats |= logs[i]->mark.format != NULL;
        if (log_has_news(logs[i]) && !look_at_log(tail, logs[i], false, error))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (log_has_news(logs[i]) && !look_at_log(tail, logs[i], true, error))
            return false;
    for (size_t i = 0; i < count && !tail->feed.plan->format; i++)
        if (logs[i]->heir && !logs[i]->mark.is_rotated && !look_at_log(tail, logs[i], true, error))
            return false;
    return true;
}

static uint64_t find_signature(const Listing *listing) {
    uint64_t signature = 0;
    BUFFER_EACH (const char *, path, &listing->watched) {
        LogFile file = {0};
        rotation_examine(AT_FDCWD, *path, &file);
        signature = fingerprint_mix(fingerprint_mix(fingerprint_mix(signature, file.id.inode), file.size),
                                    (uint64_t)file.modified);
    }
    return signature;
}

/* Points each open log at where its text now is. */
static bool follow_files(Tail *tail, Error *error) {
    for (size_t i = 0; i < tail->logs.count; i++) {
        Log *log = tail->logs.all[i];
        LogFile open = {0};
        if (!log->growing)
            continue;
        rotation_examine(log->growing->descriptor, "", &open);
        bool has_moved = log->heir && (log->growing->is_stale || !file_id_equal(open.id, log->heir->file->id));
        if (has_moved && enter_file(tail, log, log->growing, error) == STEP_FAILED)
            return false;
        if (!has_moved)
            growing_allow(log->growing, log->heir ? log->heir->file->size : open.size, !log->heir || log->is_final);
        log->reading->input.modified = open.modified / BILLION;
    }
    return true;
}

/* Waits for the next look, and scans if anything has changed. */
static bool look_again(Tail *tail, Error *error) {
    const Listing *listing = &tail->logs.lineage.listing;
    if (interrupt_wait(&tail->feed.settings->tool.interrupt, tail->look_at))
        return error_canceled(error);
    uint64_t signature = find_signature(listing);
    Deadline now = deadline_in(0);
    tail->look_at = now + LOOK_MILLISECONDS + (Deadline)listing->count / FILES_PER_MILLISECOND;
    tail->is_ending = tool_is_asked_to_end();
    tail->next = 0;
    if (signature == tail->signature && now < tail->rescan_at && !tail->is_ending)
        return true;
    tail->signature = signature;
    tail->rescan_at = tail->look_at + RESCAN_MILLISECONDS;
    return logs_scan(&tail->logs, tail->feed.settings, error) && follow_files(tail, error);
}

static bool survey(Feed *feed, Error *error) {
    Tail *tail = (Tail *)feed;
    bool sound = tail->logs.was_scanned || logs_scan(&tail->logs, feed->settings, error);
    sound = sound && look_at_logs(tail, error);
    while (sound && feed->settings->follows && !feed->plan->format && !tail->is_ending)
        sound = look_again(tail, error) && look_at_logs(tail, error);
    return sound && (feed->plan->format || plan_add_empty_input(feed->plan, NULL, error)) &&
           plan_start(feed->plan, error);
}

static Step start_log(Tail *tail, Log *log, Error *error) {
    Step step = open_as_known(tail, log, error);
    if (step == STEP_END)
        log_note_progress(log, growing_print(log->growing), true);
    if (step != STEP_OK)
        return step;
    Reading *reading = log->reading;
    Input *input = &reading->input;
    const Mark *mark = &log->mark;
    if (mark->done > input->source->position) {
        input->next_line = mark->line;
        input->is_mid_file = !mark->line;
        if (!(input->is_adapted ? source_pass(input->source, mark->done, error)
                                : growing_skip_to(log->growing, mark->done, error)))
            return step_from(error_place(error, "%s", input->path));
        growing_expect(log->growing, log->expected);
    }
    reading->produced_line = input->next_line;
    reading->unfinished.offset = input->source->position;
    reading_start(reading);
    return log->growing->is_stale ? STEP_IDLE : step_from(plan_add_input(tail->feed.plan, input, error));
}

/* A follower's reading is the consumer's to finish; any other stays with its log, for tail_settle. */
static bool stop_log(Tail *tail, Log *log, bool is_at_end, Error *error) {
    Reading *reading = log->reading;
    Slice last = buffer_slice(&log->growing->tail);
    log->end_of_text = reading->input.source->position;
    log->mark.has_rest = !is_at_end && reading->input.is_adapted && last.size && last.data[last.size - 1] > '\r';
    log->mark.done = MAX(log->mark.done, is_at_end ? log->end_of_text : 0);
    log->mark.line = tail->feed.plan->needs.lines ? reading->produced_line : 0;
    log_note_progress(log, growing_print(log->growing), is_at_end);
    reading_stop(reading);
    log->growing = NULL;
    if (!tail->feed.settings->follows)
        return true;
    log->reading = NULL;
    log->mark.is_copy |= !log->heir;
    buffer_append(&tail->retired, (const void *)&reading, sizeof(Reading *));
    return buffer_check(&tail->retired, error);
}

static Step read_log(Tail *tail, Log *log, Piece *piece, Error *error) {
    bool follows = tail->feed.settings->follows;
    if (!log->reading && log_has_news(log)) {
        Step step = start_log(tail, log, error);
        if (step != STEP_OK)
            drop_reading(log);
        if (step == STEP_FAILED)
            return step;
    }
    if (!log->reading || !log->growing)
        return STEP_IDLE;
    log->reading->reader.is_impatient = follows ? tail->is_ending : log->is_settled;
    if (!log->heir && log->growing->is_stale)
        growing_move(log->growing, -1, NULL, error);
    Step step = reading_next(log->reading, tail->feed.plan, piece, DEADLINE_NEVER, error);
    /* An empty piece has the consumer look again at a record that it has left unfinished. */
    if (step == STEP_IDLE && !log->has_rested)
        step = STEP_OK;
    log->has_rested = piece->chunk.idle;
    if (follows)
        log->mark.print = growing_print(log->growing);
    if ((step == STEP_OK && piece->chunk.last) || (step == STEP_IDLE && !follows))
        return stop_log(tail, log, step == STEP_OK, error) ? step : STEP_FAILED;
    return step;
}

static void free_retired(Tail *tail, bool all) {
    Reading **readings = BUFFER_ITEMS(&tail->retired, Reading *);
    size_t count = 0;
    for (; count < BUFFER_COUNT(&tail->retired, Reading *) && (all || readings[count]->is_consumed); count++) {
        reading_free(readings[count]);
        free(readings[count]);
    }
    if (count)
        buffer_drop(&tail->retired, count * sizeof(Reading *));
}

static Step next(Feed *feed, Piece *piece, Deadline deadline, Error *error) {
    Tail *tail = (Tail *)feed;
    free_retired(tail, false);
    do {
        for (; tail->next < tail->logs.count; tail->next++) {
            Step step = read_log(tail, tail->logs.all[tail->next], piece, error);
            tail->has_given |= step == STEP_OK;
            if (step != STEP_IDLE)
                return step;
        }
        if (!feed->settings->follows || tail->is_ending)
            return STEP_END;
        /* Time has come as far as the lines say only once all files are read. */
        if (tail->has_given || deadline_in(0) >= deadline) {
            tail->has_given = false;
            return STEP_IDLE;
        }
    } while (look_again(tail, error));
    return STEP_FAILED;
}

void tail_open(Tail *tail, Settings *settings, Plan *plan) {
    *tail = (Tail){{survey, next, .settings = settings, .plan = plan}, .next = 0};
}

void tail_settle(Tail *tail) {
    for (size_t i = 0; i < tail->logs.count; i++) {
        Log *log = tail->logs.all[i];
        if (!log->reading || log->mark.done == ALL_DONE)
            continue;
        log->mark.done = MAX(log->mark.done, log->reading->unfinished.offset);
        log->mark.line = log->reading->input.is_mid_file ? 0 : log->reading->input.next_line;
        log->mark.has_rest |= log->mark.done < log->end_of_text;
    }
}

void tail_close(Tail *tail) {
    for (size_t i = 0; i < tail->logs.count; i++)
        drop_reading(tail->logs.all[i]);
    free_retired(tail, true);
    buffer_free(&tail->retired);
    logs_free(&tail->logs);
}
