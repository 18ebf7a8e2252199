/* --split and --range: which bytes of each operand this run is to read. */
#ifndef COMMON_SPLIT_H
#define COMMON_SPLIT_H

#include "common/tool.h"

/*
 * A range for each path, from the tool's arena: empty for a file that lies outside the split, and without an
 * end where it takes in the file's. NULL on failure.
 */
ByteRange *split_ranges(Tool *tool, const char *const *paths, size_t count, Error *error);

static inline bool range_is_empty(ByteRange range) { return range.start >= range.end; }

#endif
