/* What the files that read CSV and TSV share. */
#ifndef SPLITLINES_CSV_H
#define SPLITLINES_CSV_H

#include "splitlines/parser.h"

typedef struct {
    uint8_t marked[2];    /* the separator and the quote */
    bool forgives_quotes; /* a field whose quoting is not well formed is taken as it stands */
    bool trims;           /* blanks around fields are layout */
} CsvDialect;

/* The places of the separators and line ends that lie outside quotes. It lasts from text to text. */
typedef struct {
    Buffer bitmaps;
    const uint64_t *separators; /* record ends included */
    const uint32_t *ranks;      /* how many of those come before each word */
    Buffer broken;              /* uint32_t: the opening quotes of malformed fields */
    bool has_doubled_quotes;
    bool ends_inside; /* the last record continues past the text */
    size_t next_broken;
    uint32_t next_rank;
} CsvIndex;

/* A format's `index`. It clears the marks of quotes that are only data. */
bool csv_index(Parser *parser, Error *error);
size_t csv_prefer_cut(const Input *input, Slice lines);

typedef struct {
    Span span;
    uint32_t fields;
    bool is_broken; /* it has a malformed quoted field */
} CsvRecord;

/* False if no whole record is left. */
bool csv_next_record(Parser *parser, CsvRecord *record);
/* Whether it has nothing but blanks and separators. */
bool csv_is_empty(const Parser *parser, const CsvRecord *record);
/* The value, without its quotes, of the field that starts at `*at`, which moves to the next. */
Span csv_take_field(Parser *parser, uint32_t *at);

/* Whether --null, --unescape or --decimal-comma is given. */
bool csv_has_options(const Settings *settings);
/* Applies those to the selected rows. A null is left empty. */
void csv_apply_options(Parser *parser, Span *spans);

/* A format's `start`: finds the dialect and the columns. */
bool csv_start(Input *input, Error *error);

#endif
