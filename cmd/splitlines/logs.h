/* The files of some logs, each with its mark, kept up to date through rotations. */
#ifndef SPLITLINES_LOGS_H
#define SPLITLINES_LOGS_H

#include "splitlines/feed.h"
#include "splitlines/lineage.h"

typedef struct Log Log;

struct Log {
    Mark mark;
    const Heir *heir; /* until the next scan; NULL if no listed file continues it */
    Log *original;    /* of a copy */
    Print expected;   /* the most that is known of its file's start */
    bool is_final;    /* its writer has moved on, so its last line is whole as it is */
    bool is_settled;  /* it has been still for so long that its last record is whole */

    /* The reader's own. A log that has a reading outlasts its file. */
    Reading *reading;
    Growing *growing; /* at the bottom of the reading's source, while that is open */
    bool has_rested;
    uint64_t end_of_text; /* where the reading stopped */
};

/* Zero-initialise it. */
typedef struct {
    Log **all; /* oldest first */
    size_t count;
    Lineage lineage;
    bool was_scanned;
    Buffer room;
} Logs;

/* Copies the mark. */
bool logs_add(Logs *logs, const Mark *mark, Error *error);
/* Finds each log's file and any new ones, and reports what has vanished. Forgets the logs that are over. */
bool logs_scan(Logs *logs, const Settings *settings, Error *error);
/* Appends a Mark for each, which lasts until the next scan. */
void logs_collect(const Logs *logs, Buffer *marks);
/* Whether its file may have text after its mark. */
bool log_has_news(const Log *log);
/* Sets the mark by all that was read of the file. */
void log_note_progress(Log *log, Print print, bool is_at_end);
/* Their readings must be freed already. */
void logs_free(Logs *logs);

#endif
