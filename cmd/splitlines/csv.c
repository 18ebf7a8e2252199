/* CSV and TSV: records and fields from the index of separators. */
#include "splitlines/csv.h"

#include "base/cpu.h"
#include "base/scan.h"
#include "splitlines/format.h"

ALWAYS_INLINE bool next_record(Parser *parser, CsvIndex *index, CsvRecord *record) {
    const uint32_t *separators = BUFFER_ITEMS(&index->separators, uint32_t),
                   *broken = BUFFER_ITEMS(&index->broken, uint32_t);
    if (parser->at >= parser->text.size)
        return false;
    uint32_t end = BUFFER_ITEMS(&parser->ends, uint32_t)[parser->next_end];
    if (end == parser->text.size && index->ends_inside)
        return false;
    size_t first = index->next_separator, last = first + parser->input->schema.count - 1;
    if (UNLIKELY(last >= BUFFER_COUNT(&index->separators, uint32_t) || separators[last] != end))
        for (last = first; separators[last] != end;)
            last++;
    *record = (CsvRecord){span_between(parser->at, end), (uint32_t)first, (uint32_t)(last + 1 - first), UINT32_MAX};
    if (UNLIKELY(broken[index->next_broken] < end))
        record->broken_at = broken[index->next_broken++];
    index->next_separator = last + 1;
    parser->next_end++;
    parser->at = end + line_terminator_size(&parser->input->rule, parser->text, end);
    return true;
}

bool csv_next_record(Parser *parser, CsvRecord *record) { return next_record(parser, parser->state, record); }

bool csv_is_empty(const Parser *parser, const CsvRecord *record) {
    Slice text = parser_slice(parser, record->span);
    /* Ctrl-Z is how DOS ends a file. */
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != parser->input->marked.data[0] && text.data[i] != ' ' && text.data[i] != '\t' &&
            text.data[i] != 0x1a)
            return false;
    return true;
}

static void reject_record(Parser *parser, const CsvRecord *record) {
    uint32_t columns = parser->input->schema.count;
    if (record->broken_at != UINT32_MAX)
        parser_reject(parser, parser->rows, "a quoted field is never closed, or has text after its closing quote");
    else
        parser_reject_because(parser, parser->rows, "%u field%s, but the first row has %u%s", record->fields,
                              record->fields == 1 ? "" : "s", columns,
                              columns == 1 ? " (for a title above the header use --skip, for another separator -d)"
                                           : "");
}

/* Spreadsheets write an empty row as bare separators, but tuplecat's TSV means a row of nulls by it. */
static bool is_skipped(const Parser *parser, const CsvRecord *record) {
    const Input *input = parser->input;
    bool fits = record->fields == input->schema.count;
    return input->schema.count > 1 && !(fits && !input->is_quoted) && csv_is_empty(parser, record);
}

static bool find_records(Parser *parser, Error *error) {
    CsvIndex *index = parser->state;
    index->firsts = ARENA_ARRAY(parser->arena, uint32_t, parser->row_limit);
    if (!index->firsts)
        return error_memory(error);
    const uint32_t columns = parser->input->schema.count;
    const uint8_t separator = parser->input->marked.data[0];
    for (CsvRecord record; parser->rows < parser->row_limit && next_record(parser, index, &record);) {
        uint8_t lead = parser->text.data[record.span.start];
        if (UNLIKELY(lead <= ' ' || lead == separator || !record.span.size) && is_skipped(parser, &record))
            continue;
        if (UNLIKELY(record.fields != columns || record.broken_at != UINT32_MAX))
            reject_record(parser, &record);
        parser->records[parser->rows] = record.span;
        index->firsts[parser->rows++] = record.first;
    }
    return true;
}

static uint8_t *undouble_quotes(uint8_t *to, Slice value) {
    for (size_t i = 0; i < value.size; i += 1 + (value.data[i] == '"'))
        *to++ = value.data[i];
    return to;
}

ALWAYS_INLINE Span take_field(Parser *parser, const CsvIndex *index, bool trims, size_t start, size_t end) {
    const uint8_t *text = parser->text.data;
    while (trims && start < end && text[start] == ' ')
        start++;
    while (trims && start < end && text[end - 1] == ' ')
        end--;
    size_t quoted = scan_test(parser->marks.others[1], start);
    Span span = span_between(start + quoted, end - quoted);
    if (UNLIKELY(index->has_doubled_quotes) && quoted && scan_next(parser->marks.others[1], span.start, end) < end - 1)
        parser_decode(parser, &span, undouble_quotes);
    return span;
}

Span csv_field(Parser *parser, const CsvRecord *record, uint32_t field) {
    const CsvIndex *index = parser->state;
    const uint32_t *end = BUFFER_ITEMS(&index->separators, uint32_t) + record->first + field;
    return take_field(parser, index, ((const CsvDialect *)parser->input->detail)->trims,
                      field ? end[-1] + 1 : record->span.start, *end);
}

ALWAYS_INLINE bool take_column_body(Parser *parser, uint32_t field, Span *restrict spans) {
    const CsvIndex index = *(const CsvIndex *)parser->state;
    const uint32_t *separators = BUFFER_ITEMS(&index.separators, uint32_t) + field;
    const Selection selection = parser->selection;
    const bool trims = ((const CsvDialect *)parser->input->detail)->trims;
    bool any_empty = false;
    for (uint32_t i = 0; i < selection.count; i++) {
        uint32_t row = selection.rows[i];
        const uint32_t *end = separators + index.firsts[row];
        spans[row] = take_field(parser, &index, trims, field ? end[-1] + 1 : parser->records[row].start, *end);
        any_empty |= !spans[row].size;
    }
    return any_empty;
}
CPU_CLONES(bool, take_column, (Parser * parser, uint32_t field, Span *spans), (parser, field, spans))

static uint8_t *unescape(uint8_t *to, Slice value) {
    for (size_t i = 0; i < value.size; i++) {
        uint8_t next = value.data[i] == '\\' && i + 1 < value.size ? value.data[i + 1] : 0;
        uint8_t meant = next == 't' ? '\t' : next == 'n' ? '\n' : next == 'r' ? '\r' : next == '\\' ? next : 0;
        *to++ = meant ? meant : value.data[i];
        i += meant != 0;
    }
    return to;
}

/* [sign] digits, maybe grouped in threes by points, then maybe a comma and digits. */
static bool has_decimal_comma(Slice text) {
    size_t at = text.size && (text.data[0] == '-' || text.data[0] == '+'), run = 0, groups = 0;
    bool zero_first = at < text.size && text.data[at] == '0';
    for (; at < text.size && text.data[at] != ','; at++) {
        if (text.data[at] == '.' ? (groups++ ? run != 3 : run - 1 > 2 || zero_first) : !is_digit(text.data[at]))
            return false;
        run = text.data[at] == '.' ? 0 : run + 1;
    }
    if (!run || (groups && run != 3))
        return false;
    /* Three points and no comma could as well be an IPv4 address. */
    if (at == text.size)
        return groups && groups != 3;
    Numeral fraction;
    return at + 1 < text.size && is_digit(text.data[at + 1]) && numeral_parse(slice_from(text, at + 1), &fraction) &&
           !fraction.has_point;
}

static uint8_t *use_decimal_point(uint8_t *to, Slice value) {
    for (size_t i = 0; i < value.size; i++)
        if (value.data[i] != '.')
            *to++ = value.data[i] == ',' ? '.' : value.data[i];
    return to;
}

static void apply_options(Parser *parser, Span *spans) {
    const Settings *settings = parser->input->settings;
    for (uint32_t i = 0; i < parser->selection.count; i++) {
        Span *span = &spans[parser->selection.rows[i]];
        for (size_t k = 0; k < settings->nulls.count; k++)
            if (slice_equal(parser_slice(parser, *span), slice_of(settings->nulls.items[k])))
                span->size = 0;
        if (settings->unescape && memchr(parser->text.data + span->start, '\\', span->size))
            parser_decode(parser, span, unescape);
        else if (settings->decimal_comma && has_decimal_comma(parser_slice(parser, *span)))
            parser_decode(parser, span, use_decimal_point);
    }
}

static bool split(Parser *parser, Error *error) {
    const Settings *settings = parser->input->settings;
    bool has_options = settings->nulls.count || settings->unescape || settings->decimal_comma;
    for (uint32_t field = 0; field < parser->input->schema.count; field++) {
        if (!parser_wants(parser, field))
            continue;
        Span *spans = ARENA_ARRAY(parser->arena, Span, parser->rows);
        if (!spans)
            return error_memory(error);
        bool any_empty = take_column(parser, field, spans);
        if (has_options)
            apply_options(parser, spans);
        parser->fields[field] =
            (Vector){.layout = LAYOUT_TEXT, .kind = KIND_UNTYPED, .spans = spans, .base = parser->text.data};
        if ((any_empty || has_options) && !parser_set_text(parser, field, spans, NULL_IF_EMPTY, error))
            return false;
    }
    return true;
}

#define CSV_STEPS \
    .has_header = true, .start = csv_start, .index = csv_index, .find_records = find_records, .split = split, \
    .prefer_cut = csv_prefer_cut

const Format format_csv = {.name = "csv", .endings = {".csv"}, CSV_STEPS};
const Format format_tsv = {.name = "tsv", .endings = {".tsv"}, CSV_STEPS};
