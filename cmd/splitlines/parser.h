/* Turns a chunk of text into batches of records and fields, by the input's format. */
#ifndef SPLITLINES_PARSER_H
#define SPLITLINES_PARSER_H

#include "splitlines/input.h"
#include "splitlines/view.h"

/* A value may be decoded in up to this many steps, each of which copies it. */
enum { DECODING_STEPS = 3 };

/* Ctrl-Z */
enum { DOS_END_OF_FILE = 0x1a };

/* In a span that a format fills: the field is null. */
#define NULL_SPAN ((Span){UINT32_MAX, 0})

/* Zero-initialise it and set `arena`. It keeps its buffers from text to text. */
typedef struct {
    Arena *arena;         /* lasts for one batch */
    const PlanView *plan; /* NULL: no field is wanted */
    /* For an open schema, whose fields are the plan's own columns: finds a key's, or NO_COLUMN. May change the plan. */
    bool (*place_key)(void *owner, Slice name, uint32_t *column, Error *error);
    void *key_owner;
    uint32_t trial_rows;
    bool on_trial;   /* only the first records are looked at, to see whether they fit */
    ByteRange owned; /* where in the text the records that count start */
    bool explains;   /* faults are worth a detailed reason */

    /* The text. Decoded values are appended to its buffer, which has room for them, so one base serves all spans. */
    const Input *input;
    Buffer *buffer;
    Slice text;
    uint64_t texts; /* so far */
    bool is_last;
    bool has_candidates; /* a glance has left some record of it */
    LineMarks marks;
    bool has_all_marks; /* where most records may be dropped at a glance, only their ends are marked at first */
    Buffer ends;        /* uint32_t: where each record ends */
    size_t next_end;
    bool ends_are_lines; /* no record has more than one line */
    size_t at;           /* where the next record starts */
    Matcher *matcher;
    void *state; /* the format's own */
    void (*release_state)(void *state);

    /* The batch. */
    uint32_t rows, row_limit, first_owned, owned_rows;
    int64_t *seconds; /* each record's time or NO_TIME, if the plan needs times */
    Span *records;
    Selection selection; /* the records that are neither filtered out nor bad */
    const char **faults; /* why a row is bad, or NULL; no array if none is */
    const char **fault_room;
    uint32_t fault_count;
    uint32_t width;   /* for an open schema: the keys that the last batch had */
    bool is_too_wide; /* `split` gave up, for that many keys call for fewer rows */
    uint32_t field_count;
    Vector *fields; /* by the input's columns */
} Parser;

/* `is_last`: no text follows. */
bool parser_begin(Parser *parser, const Input *input, Buffer *text, bool is_last, Error *error);
/* Makes the next batch. After STEP_END, any text from `at` on is a record that continues in the next chunk. */
Step parser_next(Parser *parser, Error *error);
void parser_free(Parser *parser);
/* Runs a zeroed parser over up to `most` records of the head, counts them, and frees it. */
bool parser_try(Parser *parser, const Input *input, uint32_t most, uint32_t *sound, uint32_t *bad, Error *error);

/* For formats. */

static inline Slice parser_slice(const Parser *parser, Span span) {
    return (Slice){parser->text.data + span.start, span.size};
}

static inline Span span_between(size_t start, size_t end) { return (Span){(uint32_t)start, (uint32_t)(end - start)}; }

/* The field's column in the plan. */
static inline uint32_t parser_place(const Parser *parser, uint32_t field) {
    return parser->input->schema.open ? field : parser->input->places[field];
}

static inline bool parser_wants(const Parser *parser, uint32_t field) {
    return parser->plan && plan_needs(parser->plan, parser_place(parser, field));
}

static inline Vector parser_records(const Parser *parser, Kind kind) {
    return (Vector){.layout = LAYOUT_TEXT, .kind = kind, .spans = parser->records, .base = parser->text.data};
}

/* Lists the set bits of a bitmap over the text in `positions`, followed by the text's size. */
bool parser_list(const Parser *parser, const uint64_t *bitmap, Buffer *positions, Error *error);
/* Zeroed memory that lasts from text to text, for `state`. */
void *parser_state(Parser *parser, size_t size, void (*release)(void *state), Error *error);

/* Marks a row as bad. It stays in the selection until parser_drop_faults. */
void parser_reject(Parser *parser, uint32_t row, const char *reason);
void parser_reject_because(Parser *parser, uint32_t row, const char *format, ...) PRINTF_LIKE(3);
bool parser_drop_faults(Parser *parser, Error *error);

/* Reads one record into its row, and returns why it is bad, or NULL. */
typedef const char *RecordReader(void *context, uint32_t row, Span record);

/* Reads the selected records, until `*stopped` if that is not NULL. Inlined, so that `read` can be too. */
ALWAYS_INLINE void parser_read_each(Parser *parser, RecordReader *read, void *context, const bool *stopped) {
    const Selection selection = parser->selection;
    for (uint32_t i = 0; i < selection.count && !(stopped && *stopped); i++) {
        uint32_t row = selection.rows[i];
        const char *fault = read(context, row, parser->records[row]);
        if (UNLIKELY(fault))
            parser_reject(parser, row, fault);
    }
}

/* Writes a value's meaning to `to`, in no more bytes than it has, and returns the end. */
typedef uint8_t *Decode(uint8_t *to, Slice value);
/* Gives the span of the decoded text. */
Span parser_decode(Parser *parser, Span span, Decode *decode);

typedef enum { NULL_IF_MARKED, NULL_IF_EMPTY, NULL_IF_DASH } NullRule;

/* Makes the selected rows of `spans` a field of the schema's kind. NULL_SPAN is null under every rule. */
bool parser_set_text(Parser *parser, uint32_t field, Span *spans, NullRule rule, Error *error);

#endif
