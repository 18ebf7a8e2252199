/* One operand, opened and read up to its first record. */
#ifndef SPLITLINES_INPUT_H
#define SPLITLINES_INPUT_H

#include "line/reader.h"
#include "splitlines/settings.h"

typedef struct Format Format;

typedef struct {
    const Settings *settings;
    const char *path;
    Source *source;
    const Codec *codec;
    Slice head;       /* the next whole lines, valid while the format is chosen and started */
    bool head_is_all; /* the source ends with them */
    bool is_empty;    /* it has no records and no header, so it says nothing about the format */
    bool is_adapted;  /* its text is not the file's own bytes, so it cannot be split */
    bool is_json_values, joins_lines;
    int64_t modified; /* seconds since 1970 */
    bool is_mid_file; /* so its lines are counted from the start of the split */
    uint64_t next_line;
    const Format *format;
    LineRule rule;

    /* Set by the format. */
    Schema schema;
    Slice marked; /* the bytes that it wants bitmaps of */
    bool skips_blanks, is_quoted;
    unsigned first_month; /* of a log without years, or 0 */
    const void *detail;

    uint32_t *places; /* of its columns among those of all inputs */
    Arena arena;
} Input;

/* Sets everything but `places`. Errors name the file. */
bool input_open(Input *input, const Settings *settings, const char *path, Error *error);
/* The true places that the output needs, which may take reading from the file's start. */
typedef struct {
    bool lines, offsets;
} InputNeeds;

/* Leaves the source at or before the first record that the range owns, and sets its `owned`. */
bool input_enter_range(Input *input, ByteRange range, const InputNeeds *needs, Error *error);
/* Frees the source, and keeps what jobs in flight still use. */
void input_close(Input *input);
void input_free(Input *input);

/* For formats. */

/* Also sets what follows from it, such as the line rule. */
void input_set_format(Input *input, const Format *format);
/* For an input that joins lines. */
bool input_starts_record(const Input *input, Matcher **matcher, Slice line);
/* Makes the head longer by at least a line. STEP_END: it cannot be, or would pass --max-line. */
Step input_extend_head(Input *input, Error *error);
/* Consumes the head's first `size` bytes, which are whole lines. */
void input_consume(Input *input, size_t size);

#endif
