/* Regular expressions, by PCRE2. Patterns are UTF-8; the text may be any bytes. */
#ifndef BASE_REGEX_H
#define BASE_REGEX_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct Regex Regex;
/* One thread's room for matching, made on first use, and good for any pattern. */
typedef struct Matcher Matcher;

enum { REGEX_DOT_ALL = 1, REGEX_IGNORE_CASE = 2, REGEX_BYTES = 4 /* a dot is a byte, not a character */ };

/* Failures are usage errors. */
Regex *regex_compile(Slice pattern, unsigned flags, Error *error);
void regex_free(Regex *regex);
unsigned regex_group_count(const Regex *regex);
/* NULL for a group without a name. */
const char *regex_group_name(const Regex *regex, unsigned group);

/* STEP_END: no match at or after `from`. STEP_FAILED: the pattern needs too much time or memory. */
Step regex_match(const Regex *regex, Matcher **matcher, Slice text, size_t from, Error *error);
/* A part of the text that last matched; group 0 is the whole match. False if the group took no part. */
bool matcher_group(const Matcher *matcher, unsigned group, Slice *part);
void matcher_free(Matcher *matcher);

#endif
