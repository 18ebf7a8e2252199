#include "common/table.h"

#include "base/number.h"
#include "base/take.h"
#include "base/text.h"

#include <math.h>

enum { HOLD_SIZE = 1024 * 1024, HOLD_MILLISECONDS = 50, GAP = 2, NARROWEST = 8, BAR_WIDTH = 40 };

static size_t column_count(const Table *table) { return BUFFER_COUNT(&table->columns, TableColumn); }

/* Shortens `text` to at most `limit` columns of the screen, and returns how many it takes. */
static size_t fit(Slice *text, size_t limit) {
    size_t at = MIN(text_ascii_size(*text), limit), width = at;
    for (size_t size; at < text->size; at += size) {
        uint32_t character;
        size = text_decode(slice_from(*text, at), &character);
        size = MAX(size, (size_t)1);
        size_t wider = width + text_character_width(character);
        if (wider > limit)
            break;
        width = wider;
    }
    text->size = at;
    return width;
}

static bool is_number(Slice cell) {
    return number_parse_plain(cell.data, cell.size, &(int64_t){0}, &(unsigned){0}) ||
           numeral_parse(cell, &(Numeral){0});
}

static double bar_value(Slice cell) {
    Numeral numeral;
    double value = numeral_parse(cell, &numeral) ? numeral_to_double(&numeral) : 0;
    return isfinite(value) ? value : 0;
}

static void measure(Table *table, Slice rows, bool starts_with_header) {
    TableColumn *columns = BUFFER_ITEMS(&table->columns, TableColumn);
    for (bool header = starts_with_header; rows.size; header = false) {
        Slice row = take_until(&rows, '\n');
        for (size_t i = 0; i < column_count(table); i++) {
            Slice cell = take_until(&row, '\t');
            size_t width = header && table->hides_header ? 0 : fit(&cell, SIZE_MAX);
            columns[i].natural = MAX(columns[i].natural, width);
            columns[i].has_text = columns[i].has_text || (!header && cell.size && !is_number(cell));
            if (starts_with_header && !header && i + 1 == table->bar_column)
                table->bar_scale = MAX(fabs(bar_value(cell)), table->bar_scale); /* no fmax: libm takes time to load */
        }
    }
}

/* Sets the widths with text columns cut to `cap`, and returns their total. */
static size_t apply_cap(Table *table, size_t cap) {
    TableColumn *columns = BUFFER_ITEMS(&table->columns, TableColumn);
    size_t total = table->bar_column ? BAR_WIDTH / 2 + GAP : 0;
    for (size_t i = 0; i < column_count(table); i++) {
        columns[i].width = columns[i].has_text ? MIN(columns[i].natural, cap) : columns[i].natural;
        total += columns[i].width + (i ? GAP : 0);
    }
    return total;
}

static size_t choose_widths(Table *table) {
    if (!table->screen_width)
        return apply_cap(table, SIZE_MAX);
    size_t cap = MAX(table->screen_width, (size_t)NARROWEST);
    while (cap > NARROWEST && apply_cap(table, cap) > table->screen_width)
        cap--;
    return apply_cap(table, cap);
}

/* A negative value is drawn hatched, and one past the scale of the first rows ends in an arrow. */
static void append_bar(const Table *table, double value, size_t used, Buffer *out) {
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t width = BAR_WIDTH;
    if (table->screen_width)
        width = MIN(width, BAR_WIDTH / 2 + table->screen_width - MIN(used, table->screen_width));
    bool over = fabs(value) > table->bar_scale;
    size_t length = over ? 8 * (width - 1) : (size_t)ceil(fabs(value) / table->bar_scale * 8 * (double)width);
    size_t cells = value < 0 ? (length + 7) / 8 : length / 8;
    for (size_t i = 0; i < cells; i++)
        buffer_append_string(out, value < 0 ? "▒" : "█");
    if (over)
        buffer_append_string(out, "▶");
    else if (value > 0)
        buffer_append_string(out, eighths[length % 8]);
}

static void append_row(Table *table, Slice row, bool header, size_t total_width, Buffer *out) {
    const TableColumn *columns = BUFFER_ITEMS(&table->columns, TableColumn);
    size_t blanks = 0;
    double bar = 0;
    buffer_append_string(out, header && table->colored ? "\033[1m" : "");
    for (size_t i = 0; i < column_count(table); i++) {
        Slice whole = take_until(&row, '\t'), cell = whole;
        size_t width = fit(&cell, columns[i].width);
        bool cut = cell.size < whole.size;
        if (cut)
            width = fit(&cell, columns[i].width - 1) + 1;
        blanks += columns[i].has_text ? 0 : columns[i].width - width;
        if (whole.size) {
            buffer_append_repeated(out, ' ', blanks);
            buffer_append_slice(out, cell);
            if (cut)
                buffer_append_string(out, "…");
            blanks = 0;
        }
        blanks += GAP + (columns[i].has_text ? columns[i].width - width : 0);
        if (!header && i + 1 == table->bar_column)
            bar = bar_value(whole);
    }
    if (bar != 0) {
        buffer_append_repeated(out, ' ', blanks);
        append_bar(table, bar, total_width, out);
    }
    buffer_append_string(out, header && table->colored ? "\033[0m\n" : "\n");
}

static void append_rows(Table *table, Slice rows, bool starts_with_header, Buffer *out) {
    measure(table, rows, starts_with_header);
    size_t total_width = choose_widths(table);
    for (bool header = starts_with_header; rows.size; header = false) {
        Slice row = take_until(&rows, '\n');
        if (!header || !table->hides_header)
            append_row(table, row, header, total_width, out);
    }
}

void table_flush(Table *table, Buffer *out) {
    if (!table->started || table->released)
        return;
    table->released = true;
    out->failed |= table->held.failed || table->columns.failed;
    append_rows(table, buffer_slice(&table->held), true, out);
}

void table_start(Table *table, Slice header, size_t columns, Buffer *out) {
    table_flush(table, out);
    if (table->started && !table->hides_header)
        buffer_append_byte(out, '\n');
    table->started = true;
    table->released = false;
    table->release_at = deadline_in(HOLD_MILLISECONDS);
    table->held.size = table->columns.size = 0;
    buffer_append_repeated(&table->columns, 0, columns * sizeof(TableColumn));
    buffer_append_slice(&table->held, header);
}

void table_add(Table *table, Slice rows, Buffer *out) {
    if (table->released) {
        append_rows(table, rows, false, out);
        return;
    }
    buffer_append_slice(&table->held, rows);
    if (table->held.size >= HOLD_SIZE || deadline_in(0) >= table->release_at)
        table_flush(table, out);
}

void table_free(Table *table) {
    buffer_free(&table->columns);
    buffer_free(&table->held);
}
