/* What the command line asked of splitlines. */
#ifndef SPLITLINES_SETTINGS_H
#define SPLITLINES_SETTINGS_H

#include "common/sink.h"

typedef enum { BAD_WARN, BAD_FAIL, BAD_SKIP, BAD_KEEP } BadPolicy;

enum { DEFAULT_MAX_LINE = 64 * 1024 * 1024, LARGEST_MAX_LINE = 128 * 1024 * 1024 };
enum { FORMAT_UNSET = -1, FORMAT_LINES };

typedef struct {
    Tool tool;
    SinkOptions output;
    int format, bad;
    const char *columns, *grep, *schema, *delimiter, *record_separator, *encoding, *rejects;
    Texts nulls;
    bool no_header, decimal_comma, unescape, zero_terminated, describe;
    uint64_t skip, truncate, max_line;

    /* Worked out from those. */
    uint64_t chunk_size;
    Slice separator;    /* of records; empty for line ends */
    int delimiter_byte; /* or -1 */
    Field declared;     /* its children are --schema's columns */
} Settings;

bool settings_read(Settings *settings, int argc, char **argv, Error *error);

#endif
