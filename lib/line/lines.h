/* Where lines end. */
#ifndef LINE_LINES_H
#define LINE_LINES_H

#include "base/buffer.h"

typedef enum {
    ENDS_ANY,    /* LF, CR LF or CR */
    ENDS_LF,     /* LF or CR LF; a lone CR is data */
    ENDS_CUSTOM, /* the separator, matched leftmost without overlap */
} LineEnds;

typedef struct {
    LineEnds ends;
    Slice separator; /* not empty */
} LineRule;

/* The length of the shortest terminator. */
static inline size_t line_least_terminator(const LineRule *rule) {
    return rule->ends == ENDS_CUSTOM ? rule->separator.size : 1;
}

/* The length of the terminator that starts at `at`: 0 at the end of the text. */
static inline size_t line_terminator_size(const LineRule *rule, Slice text, size_t at) {
    if (at >= text.size)
        return 0;
    if (rule->ends == ENDS_CUSTOM)
        return rule->separator.size;
    return text.data[at] == '\r' && at + 1 < text.size && text.data[at + 1] == '\n' ? 2 : 1;
}

/*
 * The end of the last terminator in `text`, which starts at a line's start, or 0. A CR at the very end does
 * not count, since an LF may follow. The first `clear` bytes are known to hold no whole terminator.
 */
size_t line_last_boundary(const LineRule *rule, Slice text, size_t clear);
/* Where the first terminator starts, or the size. */
size_t line_first_end(const LineRule *rule, Slice text);

/* Takes the first line off `text`, and gives it without its terminator. */
static inline Slice line_take(const LineRule *rule, Slice *text) {
    Slice line = {text->data, line_first_end(rule, *text)};
    *text = slice_from(*text, line.size + line_terminator_size(rule, *text, line.size));
    return line;
}

/* Bitmaps over a text, for base/scan.h. The memory is reused from text to text. */
typedef struct {
    uint64_t *ends;      /* the first byte of each terminator */
    uint64_t *others[2]; /* the bytes that the caller asked for */
    Buffer memory;
    bool had_returns;
} LineMarks;

/* Marks padded text that starts at a line's start, along with up to two other bytes, in one pass. */
bool line_mark(const LineRule *rule, Slice text, Slice other_bytes, LineMarks *marks, Error *error);

#endif
