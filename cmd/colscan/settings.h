/* What the command line asked of colscan. */
#ifndef COLSCAN_SETTINGS_H
#define COLSCAN_SETTINGS_H

#include "common/sink.h"

enum { FAIL_NEVER = -1, FAIL_IF_ANY, FAIL_IF_NONE };

typedef struct {
    Tool tool;
    SinkOptions output;
    Texts where, having;
    const char *columns, *group, *aggregate, *sort, *window, *int96_zone;
    int fail_if;
    uint64_t memory;
    bool partial, merge, summary, describe, check;
} Settings;

bool settings_read(Settings *settings, int argc, char **argv, Error *error);

#endif
