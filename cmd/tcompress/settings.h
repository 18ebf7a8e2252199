/* What the command line asked of tcompress. */
#ifndef TCOMPRESS_SETTINGS_H
#define TCOMPRESS_SETTINGS_H

#include "common/tool.h"

enum { UNSET = -1 };

typedef struct {
    Tool tool;
    int codec_index, level;
    bool decompresses, to_stdout, keeps, forces, tests, lists, quiet, verbose, removes;

    const Codec *codec; /* to write; NULL when decompressing */
    bool only_looks;    /* -t or -l: nothing is written */
    bool recodes;       /* compressed input is decompressed first */
} Settings;

bool settings_read(Settings *settings, int argc, char **argv, Error *error);

#endif
