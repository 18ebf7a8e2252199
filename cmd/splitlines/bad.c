#include "splitlines/bad.h"

#include "base/scan.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

bool bad_log_open(BadLog *log, const Settings *settings, Error *error) {
    log->settings = settings;
    log->rejects.descriptor = -1;
    /* A follower has no end at which the file could appear. */
    bool appends = settings->appended_rejects || settings->follows;
    log->saves = settings->rejects && (appends || output_file_open(&log->rejects, settings->rejects, error));
    return log->saves || !settings->rejects;
}

static bool save(BadLog *log, const Buffer *records, Error *error) {
    if (!log->saves)
        return true;
    if (!buffer_check(records, error))
        return false;
    if (!records->size)
        return true;
    bool is_open = log->rejects.descriptor >= 0 || output_file_append(&log->rejects, log->settings->rejects, error);
    return is_open && output_file_write(&log->rejects, buffer_slice(records), error);
}

/* Under --state a status of 3 would keep the run from being committed, and so come back for ever. */
static Status loss_status(const BadLog *log) { return log->settings->state ? STATUS_DONE : STATUS_PARTIAL; }

void bad_notes_clear(BadNotes *notes) {
    notes->count = notes->records.size = 0;
    notes->incomplete = false;
}

void bad_notes_add(BadNotes *notes, Parser *parser) {
    const Settings *settings = parser->input->settings;
    for (uint32_t row = 0; parser->faults && row < parser->rows; row++) {
        if (!parser->faults[row])
            continue;
        Slice record = parser_slice(parser, parser->records[row]);
        if (notes->count < BAD_SHOWN && parser->explains) {
            BadExample *example = &notes->examples[notes->count];
            example->line = scan_kernels()->count(parser->marks.ends, parser->records[row].start);
            example->offset = parser->records[row].start;
            snprintf(example->text, sizeof example->text, "%s: %s", parser->faults[row], text_excerpt(record).text);
        }
        notes->count++;
        if (settings->rejects) {
            buffer_append_slice(&notes->records, record);
            buffer_append_slice(&notes->records, settings->separator.size ? settings->separator : slice_of("\n"));
        }
        while (settings->bad == BAD_FAIL && selection_extent(parser->selection) > row)
            parser->selection.count--;
    }
}

/* A split that starts in mid-file does not know its line numbers. */
static bool explain(const BadExample *example, const Input *input, uint64_t offset, Error *error) {
    bool by_offset = input->is_mid_file && !input->codec;
    return error_set(error, "%s: %s %" PRIu64 "%s: %s", source_display_name(input->path), by_offset ? "offset" : "line",
                     by_offset ? offset + example->offset : input->next_line + example->line,
                     input->is_mid_file && !by_offset ? " of the split" : "", example->text);
}

bool bad_log_take(BadLog *log, BadNotes *notes, const Input *input, uint64_t offset, Error *error) {
    const Settings *settings = log->settings;
    if (notes->count && settings->bad == BAD_FAIL)
        return explain(&notes->examples[0], input, offset, error);
    /* A record that could not be kept whole is lost, whatever was meant to keep it. */
    bool lost = settings->bad != BAD_SKIP && (notes->incomplete || (settings->bad == BAD_WARN && !log->saves));
    for (uint64_t i = 0; lost && i < notes->count && log->lost + i < BAD_SHOWN; i++) {
        Error message;
        explain(&notes->examples[i], input, offset, &message);
        report_problem(loss_status(log), "%s", message.message);
    }
    log->lost += lost ? notes->count : 0;
    log->explained = log->lost >= BAD_SHOWN;
    bool taken = save(log, &notes->records, error);
    bad_notes_clear(notes);
    return taken;
}

bool bad_log_close(BadLog *log, bool succeeded, Error *error) {
    if (log->lost && succeeded)
        report_problem(loss_status(log), "%" PRIu64 " bad record%s left out%s", log->lost,
                       log->lost == 1 ? " was" : "s were",
                       log->saves || log->settings->bad == BAD_KEEP ? " in part; raise --max-line"
                                                                    : "; see --bad, --rejects and -f");
    if (log->saves && succeeded && log->rejects.descriptor >= 0)
        return output_file_commit(&log->rejects, error);
    if (log->saves)
        output_file_abandon(&log->rejects);
    return true;
}
