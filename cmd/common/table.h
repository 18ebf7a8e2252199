/* Aligns rows for people to read. Zero-initialise it, and set the first members. */
#ifndef COMMON_TABLE_H
#define COMMON_TABLE_H

#include "base/source.h"

typedef struct {
    size_t width, natural; /* as shown, and as it would be with room for all */
    bool has_text;         /* otherwise it is aligned to the right, and never cut */
} TableColumn;

typedef struct {
    size_t screen_width; /* 0: no limit */
    bool colored, hides_header;
    size_t bar_column; /* counted from 1; 0: no bars */

    Buffer columns, held;
    Deadline release_at;
    bool released, started;
    double bar_scale;
} Table;

/* Each appends to `out` whatever is ready to show. Headers and rows are in the form of text_visible. */

/* Starts a table, or another below the last. */
void table_start(Table *table, Slice header, size_t columns, Buffer *out);
/* The first rows are held, for a short time, to choose the widths by. */
void table_add(Table *table, Slice rows, Buffer *out);
void table_flush(Table *table, Buffer *out);
void table_free(Table *table);

#endif
