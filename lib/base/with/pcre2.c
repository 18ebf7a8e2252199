#include "base/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

struct Regex {
    pcre2_code *code;
    uint32_t groups;
    bool compiled; /* to machine code */
};

struct Matcher {
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    uint32_t room;
    const PCRE2_SIZE *bounds;
    unsigned found;
    const uint8_t *text;
};

static void explain(int code, ErrorKind kind, Error *error) {
    PCRE2_UCHAR message[200];
    pcre2_get_error_message(code, message, sizeof message);
    error_format(error, kind, "%s", (const char *)message);
}

Regex *regex_compile(Slice pattern, unsigned flags, Error *error) {
    uint32_t options =
        PCRE2_DOLLAR_ENDONLY |
        (flags & REGEX_BYTES ? PCRE2_NEVER_UTF : PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C) |
        (flags & REGEX_DOT_ALL ? PCRE2_DOTALL : 0) | (flags & REGEX_IGNORE_CASE ? PCRE2_CASELESS : 0);
    int problem;
    PCRE2_SIZE offset;
    pcre2_code *code = pcre2_compile(pattern.data, pattern.size, options, &problem, &offset, NULL);
    if (!code) {
        explain(problem, ERROR_USAGE, error);
        (void)error_place(error, "at character %zu of the pattern", offset + 1);
        return NULL;
    }
    Regex *regex = malloc(sizeof *regex);
    if (!regex) {
        (void)error_memory(error);
        pcre2_code_free(code);
        return NULL;
    }
    *regex = (Regex){.code = code, .compiled = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0};
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->groups);
    return regex;
}

void regex_free(Regex *regex) {
    if (regex)
        pcre2_code_free(regex->code);
    free(regex);
}

unsigned regex_group_count(const Regex *regex) { return regex->groups; }

const char *regex_group_name(const Regex *regex, unsigned group) {
    uint32_t count, size;
    PCRE2_SPTR table;
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(regex->code, PCRE2_INFO_NAMETABLE, (void *)&table);
    for (uint32_t i = 0; i < count; i++, table += size)
        if ((unsigned)(table[0] << 8 | table[1]) == group)
            return (const char *)table + 2;
    return NULL;
}

static bool prepare(Matcher **slot, uint32_t groups) {
    if (*slot && (*slot)->room > groups)
        return true;
    matcher_free(*slot);
    Matcher *matcher = *slot = calloc(1, sizeof *matcher);
    if (!matcher)
        return false;
    matcher->data = pcre2_match_data_create(groups + 1, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    matcher->stack = pcre2_jit_stack_create(32 * KIB, 32 * MIB, NULL);
    if (!matcher->data || !matcher->context)
        return false;
    pcre2_jit_stack_assign(matcher->context, NULL, matcher->stack);
    matcher->bounds = pcre2_get_ovector_pointer(matcher->data);
    matcher->room = groups + 1;
    return true;
}

Step regex_match(const Regex *regex, Matcher **slot, Slice text, size_t from, Error *error) {
    if (!prepare(slot, regex->groups))
        return step_from(error_memory(error));
    Matcher *matcher = *slot;
    int result = (regex->compiled ? pcre2_jit_match : pcre2_match)(regex->code, text.data, text.size, from, 0,
                                                                   matcher->data, matcher->context);
    matcher->text = text.data;
    matcher->found = (unsigned)MAX(result, 0);
    if (result >= PCRE2_ERROR_NOMATCH)
        return result >= 0 ? STEP_OK : STEP_END;
    explain(result, ERROR_FAILED, error);
    return step_from(error_place(error, "the pattern backtracks too much"));
}

bool matcher_group(const Matcher *matcher, unsigned group, Slice *part) {
    const PCRE2_SIZE *bounds = matcher->bounds + 2 * (size_t)group;
    bool set = group < matcher->found && bounds[0] != PCRE2_UNSET;
    *part = set ? (Slice){matcher->text + bounds[0], bounds[1] - MIN(bounds[0], bounds[1])} : (Slice){matcher->text, 0};
    return set;
}

void matcher_free(Matcher *matcher) {
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_jit_stack_free(matcher->stack);
    free(matcher);
}
