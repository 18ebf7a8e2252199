/* One operand, opened and read up to its first record. */
#ifndef SPLITLINES_INPUT_H
#define SPLITLINES_INPUT_H

#include "line/reader.h"
#include "splitlines/settings.h"

typedef struct Format Format;

typedef struct {
    const Settings *settings;
    const char *path;
    const char *name;      /* whose ending may tell the format */
    const Format *imposed; /* may be NULL: the format, unless the options or the name tell another */
    Source *source;
    const Codec *codec;
    Slice head;       /* the next whole lines, valid while the format is chosen and started */
    bool head_is_all; /* the source ends with them */
    bool has_paused;  /* it has no more whole lines for now, and does not wait for them */
    bool is_empty;    /* it has no records and no header, so it says nothing about the format */
    bool is_adapted;  /* its text is not the file's own bytes, so it cannot be split */
    bool is_json_values, joins_lines;
    _Atomic int64_t modified; /* seconds since 1970 */
    uint64_t size;            /* of a regular file that can be opened again; else 0 */
    uint64_t first_record;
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
bool input_open(Input *input, const Settings *settings, const char *path, const Format *imposed, Error *error);
/* The same, for one whose source is open, and whose first members, `codec` and `modified` are set. */
bool input_start(Input *input, Error *error);
/* They are records among lines, but say nothing against another format. */
bool input_has_blank_lines(const Input *input);
/* The true places that the output needs, which may take reading from the file's start. */
typedef struct {
    bool lines, offsets;
} InputNeeds;

/* Whether its records can be found from any offset on. */
bool input_enters_anywhere(const Input *input);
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
/* Makes the head the next lines, after the source has moved on. */
bool input_refill_head(Input *input, Error *error);
/* Makes the head longer by at least a line. STEP_END: it cannot be, or would pass --max-line. */
Step input_extend_head(Input *input, Error *error);
/* Consumes the head's first `size` bytes, which are whole lines. */
void input_consume(Input *input, size_t size);

#endif
