/* The pattern of --route, such as 'out/status={status}/{unique}.parquet', and the path that it gives each row. */
#ifndef TUPLECAT_PATTERN_H
#define TUPLECAT_PATTERN_H

#include "base/zone.h"
#include "tuple/vector.h"

/* Zero-initialise it to start. */
typedef struct {
    Buffer parts, path, text;
    char unique[40];
} Pattern;

/* Borrows the text. The pattern must not move after this; free it either way. */
bool pattern_parse(Pattern *pattern, const char *text, Error *error);
/* Finds the columns that it names. In an open schema, one that is missing counts as null. */
bool pattern_bind(Pattern *pattern, const Schema *schema, Error *error);
/* Fails if the schema that was last bound lacks one of them. */
bool pattern_check_columns(const Pattern *pattern, const Schema *schema, Error *error);
/* Whether the column makes a whole folder of the form name={name}. */
bool pattern_has_partition(const Pattern *pattern, uint32_t column);
/* The path lasts until the next call. */
bool pattern_expand(Pattern *pattern, const Batch *batch, uint32_t row, const Zone *zone, Slice *path, Error *error);
void pattern_free(Pattern *pattern);

#endif
