/* Sources that turn wrapped text into plain records, ahead of the format. Each takes `below`, even on failure. */
#ifndef SPLITLINES_ADAPTERS_H
#define SPLITLINES_ADAPTERS_H

#include "splitlines/settings.h"

/* Starts a line that was not in the wrapper's form, so that it can be reported in its place. */
#define UNWRAP_FAULT_MARK "\x01\xff\x02\xfe"

/* Strips Docker's or the CRI's wrapper from each line, and rejoins partial lines. */
Source *unwrap_stack(Source *below, Wrapper wrapper, size_t longest, Error *error);

#define JSON_VALUE_SEPARATOR "\x1e"

/* Whether the source starts as one JSON array of objects, or as objects spread over lines. */
bool json_values_detect(Source *source);
/* Gives the same bytes, but for that separator after each object, and blanks for the array's own punctuation. */
Source *json_values_stack(Source *below, Error *error);

/* Converts from `encoding` to UTF-8. */
Source *recode_stack(Source *below, const char *encoding, Error *error);

#endif
