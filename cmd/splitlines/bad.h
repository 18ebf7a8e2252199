/* Bad records: noted by jobs on any thread, then reported in order. */
#ifndef SPLITLINES_BAD_H
#define SPLITLINES_BAD_H

#include "base/output_file.h"
#include "splitlines/parser.h"

enum { BAD_SHOWN = 5 };

typedef struct {
    uint64_t line, offset; /* within the job's text, from 0 */
    char text[560];
} BadExample;

/* One job's. Zero-initialise it. */
typedef struct {
    uint64_t count;
    bool incomplete; /* a record was too long to keep whole */
    BadExample examples[BAD_SHOWN];
    Buffer records;
} BadNotes;

/* Zero-initialise it. */
typedef struct {
    const Settings *settings;
    uint64_t lost;
    _Atomic bool explained; /* no more examples will be shown */
    bool saves;
    OutputFile rejects;
} BadLog;

bool bad_log_open(BadLog *log, const Settings *settings, Error *error);
/* Reports and empties the notes of the input's next text, which is at `offset`. Fails under --bad fail. */
bool bad_log_take(BadLog *log, BadNotes *notes, const Input *input, uint64_t offset, Error *error);
/* Sums up, and keeps the rejects file if `succeeded`. */
bool bad_log_close(BadLog *log, bool succeeded, Error *error);

/* Notes the parser's batch. Under --bad fail, it also cuts the selection short at the first bad row. */
void bad_notes_add(BadNotes *notes, Parser *parser);
void bad_notes_clear(BadNotes *notes);

#endif
