/* What all four programs do at their start and their end. */
#ifndef COMMON_TOOL_H
#define COMMON_TOOL_H

#include "base/output_file.h"
#include "base/zone.h"
#include "codec/reader.h"
#include "common/options.h"
#include "common/report.h"

#include <stddef.h>

typedef struct {
    _Atomic uint64_t rows_read, bytes_read, blocks_read, blocks_skipped, bytes_skipped, rows_written;
    _Atomic uint64_t bytes_covered; /* for progress: of files that are not read through a source */
} Stats;

/* The first member of each command's settings. */
typedef struct {
    const char *output, *zone_name, *split, *range;
    uint64_t jobs;
    bool shows_stats;

    const char *name;
    bool output_is_dash;
    Texts operands;
    unsigned threads;
    Zone *zone;
    Interrupt interrupt;
    Decompression decompression;
    Stats stats;
    Arena arena; /* lasts as long as the program */
} Tool;

#define TOOL_OUTPUT_OPTION(help) \
    { "output", 'o', OPTION_FILE, offsetof(Tool, output), "FILE", help, NULL }
#define TOOL_ZONE_OPTION(help) \
    { "tz", 0, OPTION_TEXT, offsetof(Tool, zone_name), "ZONE", help, NULL }
#define TOOL_SPLIT_OPTIONS \
    {"split", 0, OPTION_TEXT, offsetof(Tool, split), "K/N", "read only the Kth of N parts of the input", NULL}, { \
        "range", 0, OPTION_TEXT, offsetof(Tool, range), "START:END", "read only what these bytes of one file own", \
            NULL \
    }
#define TOOL_JOBS_OPTION \
    { "jobs", 'j', OPTION_COUNT, offsetof(Tool, jobs), "N", "threads (default: the usable CPUs)", NULL }
#define TOOL_STATS_OPTION \
    { "stats", 0, OPTION_FLAG, offsetof(Tool, shows_stats), NULL, "print what was read and skipped", NULL }

bool tool_start(Tool *tool, const Command *command, int argc, char **argv, Error *error);
/* Returns the exit status. */
int tool_finish(Tool *tool);

/*
 * From now on, the first SIGINT, SIGTERM or SIGHUP only asks the program to end. If `seconds` is not 0, the signal
 * takes effect after so long, unless tool_is_ending is called by then.
 */
void tool_end_gently(unsigned seconds);
bool tool_is_asked_to_end(void);
void tool_is_ending(void);
/* Dies of the signal that asked for the end. */
void tool_give_in(void);

/* Removes the file's temporary name, if it has one, when a signal ends the program. NULL: no file. */
void tool_guard_output(const OutputFile *file);

#endif
