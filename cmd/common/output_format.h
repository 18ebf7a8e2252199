/* The formats that rows can be written in, and the names and file endings that ask for them. */
#ifndef COMMON_OUTPUT_FORMAT_H
#define COMMON_OUTPUT_FORMAT_H

#include "tuple/text_format.h"

typedef enum {
    OUTPUT_TABLE,
    OUTPUT_TSV,
    OUTPUT_CSV,
    OUTPUT_EXCEL,
    OUTPUT_JSONL,
    OUTPUT_JSON,
    OUTPUT_LINES,
    OUTPUT_PIG,
    OUTPUT_PARQUET,
    OUTPUT_TUPLES,
    OUTPUT_TEXT, /* a table, TSV or lines, as suits the place and the columns */
    OUTPUT_UNSET,
} OutputFormat;

/* For an option's choices. */
const char *output_format_name(int format);
/* For a format that has a name. NULL for Parquet and tuples. */
const TextFormat *output_format_text(OutputFormat format);
/* `asked` if it is set, else by the ending of `path` (which may be NULL) under any codec's, else OUTPUT_UNSET. */
OutputFormat output_format_choose(int asked, const char *path);
/* A usage error if the path's ending asks for a codec that the format cannot go through. */
bool output_format_check_path(OutputFormat format, const char *path, Error *error);

#endif
