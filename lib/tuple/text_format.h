/* Batches as rows of text. */
#ifndef TUPLE_TEXT_FORMAT_H
#define TUPLE_TEXT_FORMAT_H

#include "tuple/value_text.h"
#include "tuple/vector.h"

/* A value's final text, which is padded. */
typedef struct {
    const uint8_t *data;
    uint32_t size;
    bool quoted;   /* it goes between double quotes */
    bool left_out; /* its key does not appear at all */
} Cell;

typedef struct TextFormat TextFormat;

struct TextFormat {
    const char *start; /* of the file */
    const char *row_end;
    uint8_t separator;
    bool has_header, is_json;
    bool is_array;      /* rows start with a comma, which the first row must lose */
    uint8_t special[4]; /* the bytes that call for `escape` */
    bool unprintable_is_special, guards_formulas, quotes_empty;
    /* Appends text that has special bytes, and sets whether it needs quotes. False: the format cannot hold it. */
    bool (*escape)(Buffer *out, Slice text, bool *quoted, TextContext *context);
    void (*append_value)(Buffer *out, const Value *value, TextContext *context);
};

extern const TextFormat text_tsv, text_csv, text_excel, text_jsonl, text_json, text_lines, text_pig;
/* Tab-separated cells that are safe on a terminal, for a table to align. */
extern const TextFormat text_visible;

/* One thread's reusable memory. Zero-initialise it, and set the context's zone. */
typedef struct {
    TextContext context;
    Arena arena;
    Buffer escaped, spelled;
} TextScratch;

bool text_append_header(Buffer *out, const TextFormat *format, const Schema *schema, TextScratch *scratch,
                        Error *error);
bool text_append_rows(Buffer *out, const TextFormat *format, const Batch *batch, TextScratch *scratch, Error *error);
void text_scratch_free(TextScratch *scratch);

/* Fills cells[i * stride] for the selection's ith row, from the scratch arena. Adds their sizes to `total`. */
bool text_make_cells(const TextFormat *format, Vector vector, Selection selection, Cell *cells, size_t stride,
                     size_t *total, TextScratch *scratch, Error *error);

#endif
