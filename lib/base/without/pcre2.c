/* No pattern compiles, so nothing but regex_compile is ever reached with one. */
#include "base/regex.h"

Regex *regex_compile(Slice pattern, unsigned flags, Error *error) {
    (void)pattern, (void)flags;
    (void)error_usage(error, "this build has no regular expressions; install libpcre2-dev and build again");
    return NULL;
}

void regex_free(Regex *regex) { (void)regex; }

unsigned regex_group_count(const Regex *regex) {
    (void)regex;
    return 0;
}

const char *regex_group_name(const Regex *regex, unsigned group) {
    (void)regex, (void)group;
    return NULL;
}

Step regex_match(const Regex *regex, Matcher **matcher, Slice text, size_t from, Error *error) {
    (void)regex, (void)matcher, (void)text, (void)from, (void)error;
    return STEP_END;
}

bool matcher_group(const Matcher *matcher, unsigned group, Slice *part) {
    (void)matcher, (void)group, (void)part;
    return false;
}

void matcher_free(Matcher *matcher) { (void)matcher; }
