/*
 * Which split owns a line, as in Hadoop: the one that has its anchor. That is the last byte of the line end before
 * it, or the first byte of a custom separator; the first line's anchor is the file's start.
 */
#ifndef LINE_SPLIT_H
#define LINE_SPLIT_H

#include "base/source.h"
#include "line/lines.h"

/* The starts of the lines that the source's range owns, so far as that is known yet. */
ByteRange line_owned_starts(const LineRule *rule, const Source *source);

/* Whether the terminators that follow any byte can be told without the bytes before it. */
bool line_rule_is_local(const LineRule *rule);

/* Consumes up to and with the next terminator, however far that is. */
bool line_skip_rest(const LineRule *rule, Source *source, Error *error);

/* Stacks on `below`, which it takes, a source of only the lines that it owns, with their ends. Those are LFs. */
Source *line_split_stack(Source *below, Error *error);

#endif
