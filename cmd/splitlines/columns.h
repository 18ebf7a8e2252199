/* For formats that fill their fields a row at a time. */
#ifndef SPLITLINES_COLUMNS_H
#define SPLITLINES_COLUMNS_H

#include "base/take.h"
#include "splitlines/log_text.h"

/* Fields that are not wanted all share one array, which is cheaper than asking about each. */
typedef struct {
    Parser *parser;
    Span **spans; /* by field, then by row */
    Value *times; /* by row */
    TimeReader time_reader;
    WebDay web_day;
} Columns;

/* Fills one row, and returns why it is bad, or NULL. */
typedef const char *RowSplitter(Columns *columns, uint32_t row, Slice record);

/*
 * A format's whole `split`. `most` counts the fields that the splitter fills, which may be more than the schema
 * has. A field of timestamps comes from `times`; one of another type than text is read from its span.
 */
bool columns_split(Parser *parser, uint32_t most, RowSplitter *split_row, NullRule rule, Error *error);

static inline void columns_set(const Columns *columns, uint32_t field, uint32_t row, Slice text) {
    columns->spans[field][row] = (Span){(uint32_t)(text.data - columns->parser->text.data), (uint32_t)text.size};
}

#endif
