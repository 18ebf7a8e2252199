#include "line/lines.h"

#include "base/scan.h"

static const uint8_t *find_separator(const LineRule *rule, Slice text, size_t from) {
    return memmem(text.data + from, text.size - from, rule->separator.data, rule->separator.size);
}

static size_t after_last(Slice text, size_t from, uint8_t byte) {
    const uint8_t *found = from < text.size ? memrchr(text.data + from, byte, text.size - from) : NULL;
    return found ? (size_t)(found + 1 - text.data) : 0;
}

size_t line_last_boundary(const LineRule *rule, Slice text, size_t clear) {
    if (rule->ends == ENDS_CUSTOM) {
        if (rule->separator.size == 1)
            return after_last(text, clear, rule->separator.data[0]);
        /* A separator may overlap itself, so only a search from the start finds the right ones. */
        size_t boundary = 0, from = clear - MIN(clear, rule->separator.size - 1);
        for (const uint8_t *found; (found = find_separator(rule, text, from));)
            from = boundary = (size_t)(found - text.data) + rule->separator.size;
        return boundary;
    }
    size_t boundary = after_last(text, clear, '\n');
    if (rule->ends == ENDS_LF || !text.size)
        return boundary;
    /* A CR that ended the clear bytes did not count then. */
    size_t from = MAX(boundary, clear ? clear - 1 : 0);
    size_t after_return = after_last((Slice){text.data, text.size - 1}, from, '\r');
    return MAX(boundary, after_return);
}

size_t line_first_end(const LineRule *rule, Slice text) {
    const uint8_t *found =
        rule->ends == ENDS_CUSTOM ? find_separator(rule, text, 0) : memchr(text.data, '\n', text.size);
    size_t end = found ? (size_t)(found - text.data) : text.size;
    if (rule->ends == ENDS_LF)
        return found && end && found[-1] == '\r' ? end - 1 : end;
    found = rule->ends == ENDS_ANY ? memchr(text.data, '\r', end) : NULL;
    return found ? (size_t)(found - text.data) : end;
}

/* Turns the marks of LFs in `ends` into those of terminators, where a CR LF is marked at its CR. */
static void combine_ends(LineEnds rule, uint64_t *ends, const uint64_t *returns, size_t words) {
    uint64_t carry = 0;
    for (size_t word = 0; word + 1 < words; word++) {
        uint64_t feeds = ends[word], before_feed = feeds >> 1 | ends[word + 1] << 63;
        uint64_t starts = rule == ENDS_ANY ? returns[word] : returns[word] & before_feed;
        ends[word] = starts | (feeds & ~(starts << 1 | carry));
        carry = starts >> 63;
    }
}

/* `ends` holds every place of the separator's first byte; keeps those where a separator really starts. */
static void confirm_separators(Slice separator, Slice text, uint64_t *ends) {
    size_t free_from = 0;
    for (size_t at = 0; (at = scan_next(ends, at, text.size)) < text.size; at++) {
        if (at >= free_from && slice_starts_with(slice_from(text, at), separator))
            free_from = at + separator.size;
        else
            ends[at / 64] &= ~(UINT64_C(1) << at % 64);
    }
}

bool line_mark(const LineRule *rule, Slice text, Slice other_bytes, LineMarks *marks, Error *error) {
    size_t words = scan_words(text.size);
    unsigned count = 1 + (unsigned)other_bytes.size;
    uint64_t *memory = (void *)buffer_reserve(&marks->memory, (count + 1) * words * sizeof *memory);
    if (!memory)
        return error_memory(error);
    uint8_t bytes[SCAN_MAX_BYTES] = {rule->ends == ENDS_CUSTOM ? rule->separator.data[0] : '\n'};
    uint64_t *bitmaps[SCAN_MAX_BYTES] = {marks->ends = memory};
    for (unsigned k = 1; k < count; k++) {
        bytes[k] = other_bytes.data[k - 1];
        bitmaps[k] = marks->others[k - 1] = memory + k * words;
    }
    bytes[count] = '\r';
    bitmaps[count] = memory + count * words;
    /* CRs are marked in the same pass only if the last text had some. */
    bool expected = marks->had_returns;
    bool may_have_returns = scan_kernels()->mark(text, bytes, expected ? count + 1 : count, bitmaps);
    marks->had_returns = may_have_returns && rule->ends != ENDS_CUSTOM;
    if (marks->had_returns && !expected)
        scan_kernels()->mark(text, bytes + count, 1, bitmaps + count);
    if (marks->had_returns)
        combine_ends(rule->ends, marks->ends, bitmaps[count], words);
    else if (rule->ends == ENDS_CUSTOM && rule->separator.size > 1)
        confirm_separators(rule->separator, text, marks->ends);
    return true;
}
