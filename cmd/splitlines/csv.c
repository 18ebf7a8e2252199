/* CSV and TSV: records and fields from the index of separators. */
#include "splitlines/csv.h"

#include "base/bits.h"
#include "base/scan.h"
#include "splitlines/format.h"

/* The number of separators before `at`. */
ALWAYS_INLINE uint32_t rank_of(const uint64_t *separators, const uint32_t *ranks, size_t at) {
    return ranks[at / 64] + (uint32_t)__builtin_popcountll(separators[at / 64] & ((UINT64_C(1) << at % 64) - 1));
}

ALWAYS_INLINE bool next_record(Parser *parser, CsvIndex *index, CsvRecord *record) {
    const uint32_t *broken = BUFFER_ITEMS(&index->broken, uint32_t);
    if (parser->at >= parser->text.size)
        return false;
    uint32_t end = BUFFER_ITEMS(&parser->ends, uint32_t)[parser->next_end];
    if (end == parser->text.size && index->ends_inside)
        return false;
    uint32_t rank = 1 + rank_of(index->separators, index->ranks, end);
    *record = (CsvRecord){span_between(parser->at, end), rank - index->next_rank, false};
    if (UNLIKELY(broken[index->next_broken] < end)) {
        record->is_broken = true;
        index->next_broken++;
    }
    index->next_rank = rank;
    parser->next_end++;
    parser->at = end + line_terminator_size(&parser->input->rule, parser->text, end);
    return true;
}

bool csv_next_record(Parser *parser, CsvRecord *record) { return next_record(parser, parser->state, record); }

bool csv_is_empty(const Parser *parser, const CsvRecord *record) {
    Slice text = parser_slice(parser, record->span);
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != parser->input->marked.data[0] && text.data[i] != ' ' && text.data[i] != '\t' &&
            text.data[i] != DOS_END_OF_FILE)
            return false;
    return true;
}

static void reject_record(Parser *parser, uint32_t row, CsvRecord record) {
    uint32_t columns = parser->input->schema.count;
    if (record.is_broken)
        parser_reject(parser, row, "a quoted field is never closed, or has text after its closing quote");
    else
        parser_reject_because(
            parser, row, "%u field%s, but the first row has %u%s", record.fields, record.fields == 1 ? "" : "s",
            columns, columns == 1 ? " (for a title above the header use --skip, for another separator -d)" : "");
}

/* Spreadsheets write an empty row as bare separators, but tuplecat's TSV means a row of nulls by it. */
static bool is_skipped(const Parser *parser, CsvRecord record) {
    const Input *input = parser->input;
    bool fits = record.fields == input->schema.count;
    return input->schema.count > 1 && !(fits && !input->is_quoted) && csv_is_empty(parser, &record);
}

ALWAYS_INLINE bool find_records_body(Parser *parser, Error *error) {
    (void)error;
    /* Copies, which the compiler can keep in registers. */
    CsvIndex index = *(CsvIndex *)parser->state;
    Parser local = *parser;
    const uint32_t columns = parser->input->schema.count;
    const uint8_t separator = parser->input->marked.data[0];
    uint32_t rows = 0;
    for (CsvRecord record; rows < local.row_limit && next_record(&local, &index, &record);) {
        uint8_t lead = local.text.data[record.span.start];
        if (UNLIKELY(lead <= ' ' || lead == separator || !record.span.size) && is_skipped(parser, record))
            continue;
        if (UNLIKELY(record.fields != columns || record.is_broken))
            reject_record(parser, rows, record);
        local.records[rows++] = record.span;
    }
    *(CsvIndex *)parser->state = index;
    parser->rows = rows;
    parser->at = local.at;
    parser->next_end = local.next_end;
    return true;
}
CPU_CLONES(bool, find_records, (Parser * parser, Error *error), (parser, error))

static uint8_t *undouble_quotes(uint8_t *to, Slice value) {
    for (size_t i = 0; i < value.size; i += value.data[i] == '"' ? 2 : 1)
        *to++ = value.data[i];
    return to;
}

/* What the loops over fields read, in one place that the compiler can keep in registers. */
typedef struct {
    const uint8_t *text;
    size_t size;
    const uint64_t *separators, *quotes;
    const uint32_t *ranks;
    bool trims, has_doubled_quotes;
} Fields;

static Fields fields_of(const Parser *parser) {
    const CsvIndex *index = parser->state;
    const CsvDialect *dialect = parser->input->detail;
    return (Fields){.text = parser->text.data,
                    .size = parser->text.size,
                    .separators = index->separators,
                    .quotes = parser->marks.others[1],
                    .ranks = index->ranks,
                    .trims = dialect->trims,
                    .has_doubled_quotes = index->has_doubled_quotes};
}

ALWAYS_INLINE Span take_field(Parser *parser, const Fields *fields, size_t start, size_t end) {
    while (UNLIKELY(fields->trims) && start < end && fields->text[start] == ' ')
        start++;
    while (UNLIKELY(fields->trims) && start < end && fields->text[end - 1] == ' ')
        end--;
    size_t quoted = scan_test(fields->quotes, start);
    Span span = span_between(start + quoted, end - quoted);
    if (UNLIKELY(fields->has_doubled_quotes) && quoted && scan_next(fields->quotes, span.start, end) < end - 1)
        span = parser_decode(parser, span, undouble_quotes);
    return span;
}

Span csv_take_field(Parser *parser, uint32_t *at) {
    Fields fields = fields_of(parser);
    size_t start = *at, end = scan_next(fields.separators, start, fields.size);
    *at = (uint32_t)end + 1;
    return take_field(parser, &fields, start, end);
}

/* Passes over `count` separators by counting bits, so unwanted fields cost next to nothing. */
ALWAYS_INLINE size_t skip_fields(CpuLevel level, const Fields *fields, size_t at, unsigned count) {
    const uint32_t *ranks = fields->ranks, last = rank_of(fields->separators, ranks, at) + count - 1;
    size_t word = at / 64;
    /* The usual steps are taken without a branch. */
    word += ranks[word + 1] <= last;
    word += ranks[word + 1] <= last;
    while (ranks[word + 1] <= last)
        word++;
    return word * 64 + bits_select(level, fields->separators[word], last - ranks[word]) + 1;
}

/* starts[row] is `skipped` fields before the wanted one, and is left after it. Short loops overlap best. */
ALWAYS_INLINE bool take_column_body(CpuLevel level, Parser *parser, uint32_t *restrict starts, uint32_t skipped,
                                    bool is_last, Span *restrict spans) {
    const Fields fields = fields_of(parser);
    const uint32_t *first = parser->selection.rows, *stop = first + parser->selection.count;
    const Span *records = parser->records;
    for (const uint32_t *row = first; skipped && row < stop; row++)
        starts[*row] = (uint32_t)(skipped == 1 ? scan_next_certain(fields.separators, starts[*row]) + 1
                                               : skip_fields(level, &fields, starts[*row], skipped));
    bool any_empty = false, plain = !fields.trims && !fields.has_doubled_quotes;
    for (const uint32_t *row = first; row < stop; row++) {
        size_t at = *row, start = starts[at],
               end = is_last ? records[at].start + records[at].size : scan_next_certain(fields.separators, start);
        size_t quoted = fields.quotes[start / 64] >> start % 64 & plain;
        starts[at] = (uint32_t)end + 1;
        spans[at] = span_between(start + quoted, end - quoted);
        any_empty |= start + 2 * quoted == end;
    }
    for (const uint32_t *row = first; !plain && row < stop; row++) {
        spans[*row] = take_field(parser, &fields, spans[*row].start, spans[*row].start + spans[*row].size);
        any_empty |= !spans[*row].size;
    }
    return any_empty;
}
CPU_CLONES_BY_LEVEL(bool, take_column, (Parser * parser, uint32_t *starts, uint32_t skipped, bool is_last, Span *spans),
                    (parser, starts, skipped, is_last, spans))

static bool split(Parser *parser, Error *error) {
    bool has_options = csv_has_options(parser->input->settings);
    uint32_t *starts = ARENA_ARRAY(parser->arena, uint32_t, parser->rows), count = parser->input->schema.count;
    if (!starts)
        return error_memory(error);
    for (uint32_t row = 0; row < parser->rows; row++)
        starts[row] = parser->records[row].start;
    for (uint32_t field = 0, next = 0; field < count; field++) {
        if (!parser_wants(parser, field))
            continue;
        Span *spans = ARENA_ARRAY(parser->arena, Span, parser->rows);
        if (!spans)
            return error_memory(error);
        bool any_empty = take_column(parser, starts, field - next, field + 1 == count, spans);
        next = field + 1;
        if (has_options)
            csv_apply_options(parser, spans);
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
