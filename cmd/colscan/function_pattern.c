/* Functions that match text against a pattern compiled once: regular expressions and subnets. */
#include "base/text.h"
#include "colscan/function.h"

#include <arpa/inet.h>

typedef struct {
    Regex *regex;
    bool replaces_all;
} CompiledRegex;

/* The variant is the place of the optional flags. */
static bool compile_regex(Program *program, Expr *expr, Error *error) {
    Slice pattern, flags = slice_of("");
    uint32_t place = (uint32_t)expr->function->variant;
    if (!function_literal(expr, 1, &pattern, error) ||
        (expr->count > place && !function_literal(expr, place, &flags, error)))
        return false;
    for (size_t i = 0; i < flags.size; i++)
        if (flags.data[i] != 'i' && flags.data[i] != 'c' && flags.data[i] != 'g')
            return error_usage(error, "the flags are i (ignore case), c (match case) and g (replace all)");
    CompiledRegex compiled = {
        regex_compile(pattern, memchr(flags.data, 'i', flags.size) ? REGEX_IGNORE_CASE : 0, error),
        memchr(flags.data, 'g', flags.size)};
    if (!compiled.regex)
        return false;
    buffer_append(&program->regexes, (const void *)&compiled.regex, sizeof(Regex *));
    expr->prepared = arena_copy(program->arena, &compiled, sizeof compiled);
    return expr->prepared || error_memory(error);
}

static Step match(Call *call, size_t from) {
    Evaluator *evaluator = call->evaluator;
    return regex_match(((const CompiledRegex *)call->expr->prepared)->regex, &evaluator->matcher, call->args[0].text,
                       from, evaluator->error);
}

static bool regexp_matches(Call *call, Value *result) {
    Step step = match(call, 0);
    *result = value_boolean(step == STEP_OK);
    return step != STEP_FAILED;
}

static bool regexp_extract(Call *call, Value *result) {
    Int128 group = call->expr->count > 2 ? call->args[2].integer : 0;
    if (group < 0 || group > regex_group_count(((const CompiledRegex *)call->expr->prepared)->regex))
        return evaluator_reject(call->evaluator, call->expr->args[2], &call->args[2],
                                "is not the number of a group in the pattern");
    Step step = match(call, 0);
    *result = value_text(KIND_STRING, (Slice){call->args[0].text.data, 0});
    if (step == STEP_OK)
        matcher_group(call->evaluator->matcher, (unsigned)group, &result->text);
    return step != STEP_FAILED;
}

static void append_replacement(Buffer *out, Slice replacement, const Matcher *matcher) {
    for (size_t i = 0; i < replacement.size; i++) {
        uint8_t next = replacement.data[i] == '\\' && i + 1 < replacement.size ? replacement.data[i + 1] : 0;
        Slice part = {replacement.data + i, 1};
        if (is_digit(next))
            matcher_group(matcher, next - '0', &part);
        buffer_append_slice(out, part);
        i += is_digit(next) || next == '\\';
    }
}

static bool regexp_replace(Call *call, Value *result) {
    Slice text = call->args[0].text, found;
    Buffer *out = &call->evaluator->text;
    size_t copied = 0, from = 0;
    Step step = STEP_OK;
    out->size = 0;
    for (bool again = true, first = true; again && (step = match(call, from)) == STEP_OK; first = false) {
        matcher_group(call->evaluator->matcher, 0, &found);
        size_t start = MAX((size_t)(found.data - text.data), copied);
        /* An empty match right after another does not count. */
        if (first || found.size || start > copied) {
            buffer_append(out, text.data + copied, start - copied);
            append_replacement(out, call->args[2].text, call->evaluator->matcher);
            copied = MIN(start + found.size, text.size);
        }
        again = ((const CompiledRegex *)call->expr->prepared)->replaces_all && start < text.size;
        from = found.size || !again ? copied : start + text_character_size(slice_from(text, start));
    }
    buffer_append_slice(out, slice_from(text, copied));
    return step != STEP_FAILED && evaluator_take_text(call->evaluator, result);
}

typedef struct {
    Uint128 address, mask;
} Subnet;

/* IPv4 addresses are taken in their IPv6 form, so that ::ffff:10.0.0.1 is in 10.0.0.0/8. */
static bool parse_address(Slice text, Uint128 *address, unsigned *bits) {
    char terminated[INET6_ADDRSTRLEN] = "";
    uint8_t bytes[16] = {[10] = 0xff, 0xff};
    if (text.size >= sizeof terminated || memchr(text.data, 0, text.size))
        return false;
    memcpy(terminated, text.data, text.size);
    *bits = memchr(text.data, ':', text.size) ? 128 : 32;
    bool parsed =
        (*bits == 32 ? inet_pton(AF_INET, terminated, bytes + 12) : inet_pton(AF_INET6, terminated, bytes)) == 1;
    *address = (Uint128)__builtin_bswap64(load64(bytes)) << 64 | __builtin_bswap64(load64(bytes + 8));
    return parsed;
}

static bool compile_subnet(Program *program, Expr *expr, Error *error) {
    Slice text;
    if (!function_literal(expr, 1, &text, error))
        return false;
    const uint8_t *slash = memchr(text.data, '/', text.size), *end = text.data + text.size;
    Subnet subnet;
    unsigned bits;
    bool parsed = parse_address(slash ? slice_between(text.data, slash) : text, &subnet.address, &bits);
    int64_t length = parsed && !slash ? (int64_t)bits : -1;
    size_t digits = slash ? (size_t)(end - slash - 1) : 0;
    if (parsed && digits >= 1 && digits <= 3)
        length = number_parse_short(slash + 1, digits);
    if (length < 0 || length > bits)
        return error_usage(error, "'%s' is not a subnet such as 10.0.0.0/8 or 2001:db8::/32", text_excerpt(text).text);
    subnet.mask = bits - length == 128 ? 0 : ~(Uint128)0 << (bits - length);
    expr->prepared = arena_copy(program->arena, &subnet, sizeof subnet);
    return expr->prepared || error_memory(error);
}

static bool in_subnet(Call *call, Value *result) {
    const Subnet *subnet = call->expr->prepared;
    Uint128 address;
    unsigned bits;
    *result = value_boolean(parse_address(call->args[0].text, &address, &bits) &&
                            !((address ^ subnet->address) & subnet->mask));
    return true;
}

const Function pattern_functions[] = {
    {"regexp_matches", 2, 3, "s", regexp_matches, KIND_BOOLEAN, 2, .prepare = compile_regex},
    {"regexp_extract", 2, 4, "ssis", regexp_extract, KIND_STRING, 3, .prepare = compile_regex},
    {"regexp_replace", 3, 4, "s", regexp_replace, KIND_STRING, 3, .prepare = compile_regex},
    {"in_subnet", 2, 2, "s", in_subnet, KIND_BOOLEAN, .prepare = compile_subnet},
    {0},
};
