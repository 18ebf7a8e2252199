/* What the command line asked of splitlines. */
#ifndef SPLITLINES_SETTINGS_H
#define SPLITLINES_SETTINGS_H

#include "base/regex.h"
#include "common/sink.h"

typedef enum { BAD_WARN, BAD_FAIL, BAD_SKIP, BAD_KEEP } BadPolicy;

typedef enum { WRAPPER_NONE = -1, WRAPPER_DOCKER, WRAPPER_CRI } Wrapper;

enum { DEFAULT_MAX_LINE = 64 * 1024 * 1024, LARGEST_MAX_LINE = 128 * 1024 * 1024 };
enum { FORMAT_UNSET = -1, FORMAT_LINES };

typedef struct {
    Tool tool;
    SinkOptions output;
    int format, bad, wrapper;
    const char *log_format_text, *regex_text, *record_start_text, *time, *time_format;
    const char *since_text, *until_text, *sorted, *state;
    bool indexes, follows, commits;
    uint64_t year;
    const char *columns, *grep, *schema, *delimiter, *record_separator, *encoding, *rejects;
    Texts nulls;
    bool no_header, decimal_comma, unescape, zero_terminated, describe;
    uint64_t skip, truncate, max_line;

    /* Worked out from those. */
    uint64_t chunk_size;
    Slice separator;    /* of records; empty for line ends */
    int delimiter_byte; /* or -1 */
    Field declared;     /* its children are --schema's columns */
    const struct LogFormat *log_format;
    Regex *regex, *record_start;
    int epoch_digits; /* after the seconds, for an epoch --time-format; else -1 */
    bool time_has_year, slices;
    Int128 since, until;              /* in nanoseconds */
    int64_t first_second, end_second; /* the whole seconds that those touch */
    int64_t slack;                    /* in seconds */
    const char *appended_rejects;     /* the file that --state saves bad records in, if it does */
} Settings;

bool settings_read(Settings *settings, int argc, char **argv, Error *error);
void settings_free(Settings *settings);

/* Without a header, --schema names the columns in order, unless it uses the names c1, c2... Empty if it does not. */
Slice settings_declared_name(const Settings *settings, uint32_t column);

#endif
