/* The start of a CSV or TSV file: its separator, what stands above the header, and the column names. */
#include "splitlines/csv.h"
#include "splitlines/format.h"

enum { SAMPLE_RECORDS = 40, MOST_TITLES = 10 };

typedef struct {
    CsvRecord record;
    size_t start, next;
    uint32_t filled, numbers; /* its fields that are not empty, and those that are numbers */
    bool after_empty_row;
} SampleRow;

/* The first rows that are not empty, as one separator reads them. */
typedef struct {
    Input *input;
    CsvDialect *dialect;
    Arena arena;
    Buffer text;
    Parser parser;
    SampleRow rows[SAMPLE_RECORDS];
    size_t count, header;
} Sample;

static void study_row(Sample *sample, SampleRow *row) {
    for (uint32_t i = 0, at = row->record.span.start; i < row->record.fields; i++) {
        Numeral numeral;
        Slice field = slice_trim(parser_slice(&sample->parser, csv_take_field(&sample->parser, &at)));
        row->filled += field.size > 0;
        row->numbers += numeral_parse(field, &numeral);
    }
    sample->text.size = sample->parser.text.size;
}

static bool take_sample(Sample *sample, uint8_t separator, Error *error) {
    Input *input = sample->input;
    Parser *parser = &sample->parser;
    sample->dialect->marked[0] = separator;
    sample->dialect->forgives_quotes = separator == '\t';
    input->is_quoted = !(separator == '\t' && input->settings->unescape);
    sample->text.size = sample->count = 0;
    buffer_append_slice(&sample->text, input->head);
    if (!buffer_check(&sample->text, error) || !parser_begin(parser, input, &sample->text, input->head_is_all, error))
        return false;
    SampleRow row = {0};
    while (sample->count < SAMPLE_RECORDS && csv_next_record(parser, &row.record)) {
        row.start = row.record.span.start;
        row.next = parser->at;
        bool empty = csv_is_empty(parser, &row.record);
        if (!empty) {
            study_row(sample, &row);
            sample->rows[sample->count++] = row;
        }
        row = (SampleRow){.after_empty_row = empty};
    }
    return true;
}

/* How many rows from `first` on have as many fields as that one. */
static size_t agreement(const Sample *sample, size_t first) {
    size_t count = 0;
    for (size_t i = first; i < sample->count; i++)
        count +=
            sample->rows[i].record.fields == sample->rows[first].record.fields && !sample->rows[i].record.is_broken;
    return count;
}

/* A title is far shorter than the table's rows, or is one cell at the start of a row that a spreadsheet padded. */
static bool could_be_title(const Sample *sample, const SampleRow *row, const SampleRow *header) {
    uint8_t lead = sample->text.data[row->start];
    if (row->record.fields == header->record.fields)
        return row->filled == 1 && lead != sample->dialect->marked[0];
    return row->filled == 1 || lead == '#' || (row->filled < header->filled && header->after_empty_row);
}

/* It has names in nearly all its fields, and four in five of the rows from it on are as wide. */
static bool could_be_header(const Sample *sample, size_t at) {
    const SampleRow *header = &sample->rows[at];
    for (size_t i = 0; i < at; i++)
        if (!could_be_title(sample, &sample->rows[i], header))
            return false;
    bool has_names = header->filled > 1 && header->filled + 1 >= header->record.fields && !header->numbers;
    return has_names && 5 * agreement(sample, at) >= 4 * (sample->count - at);
}

/* Passes over titles only where the row below them is plainly a header; otherwise the rows are reported as bad. */
static size_t find_header(const Sample *sample) {
    const Settings *settings = sample->input->settings;
    if (settings->no_header || settings->skip)
        return 0;
    for (size_t at = 1; at + 1 < sample->count && at <= MOST_TITLES; at++) {
        const SampleRow *row = &sample->rows[at], *next = row + 1;
        bool changes_width = row->filled > 2 && sample->rows[0].record.fields != row->record.fields;
        if ((row->after_empty_row || next->numbers || changes_width) && could_be_header(sample, at))
            return at;
    }
    return 0;
}

/* The likeliest first. */
static const char *separators_to_try(const Input *input) {
    if (input->format == &format_tsv)
        return "\t,;|";
    return input->settings->decimal_comma ? ";\t|," : ",;\t|";
}

/* The separator that gives the header several fields and the most rows the same number; then the most fields. */
static bool choose_separator(Sample *sample, uint8_t *best, Error *error) {
    const char *candidates = separators_to_try(sample->input);
    size_t most_rows = 0;
    uint32_t most_fields = 0;
    *best = (uint8_t)candidates[0];
    for (const char *candidate = candidates; *candidate; candidate++) {
        if (!take_sample(sample, (uint8_t)*candidate, error))
            return false;
        size_t header = find_header(sample);
        uint32_t fields = sample->count ? sample->rows[header].record.fields : 0;
        if (fields <= 1)
            continue;
        size_t rows = header + agreement(sample, header);
        if (rows > most_rows || (rows == most_rows && fields > most_fields)) {
            most_rows = rows;
            most_fields = fields;
            *best = (uint8_t)*candidate;
        }
        /* A name that says TSV is believed whenever tabs give a table. */
        if (*candidate == '\t' && sample->input->format == &format_tsv)
            break;
    }
    return true;
}

/* Excel's "sep=;" first line. Returns the separator, or -1. */
static int take_separator_line(Input *input) {
    const size_t prefix = strlen("sep=");
    Slice rest = input->head, line = line_take(&input->rule, &rest);
    if (line.size >= 2 && line.data[0] == '"' && line.data[line.size - 1] == '"')
        line = (Slice){line.data + 1, line.size - 2};
    if (line.size != prefix + 1 || !slice_is_word((Slice){line.data, prefix}, "sep=") || line.data[prefix] == '"')
        return -1;
    input_consume(input, input->head.size - rest.size);
    return line.data[prefix];
}

/* Reads on until the header and a row are in sight, or cannot be. */
static bool study_head(Sample *sample, Error *error) {
    Input *input = sample->input;
    int stated = take_separator_line(input);
    if (input->settings->delimiter)
        stated = input->settings->delimiter_byte;
    size_t wanted_rows = input->settings->no_header ? 1 : 2;
    for (Step step = STEP_OK; step != STEP_FAILED; step = input_extend_head(input, error)) {
        uint8_t separator = (uint8_t)stated;
        if ((stated < 0 && !choose_separator(sample, &separator, error)) || !take_sample(sample, separator, error))
            return false;
        sample->header = find_header(sample);
        if (sample->count >= wanted_rows || step == STEP_END)
            return sample->count || input->head_is_all || error_set(error, "the first row is longer than --max-line");
    }
    return false;
}

/* "a, b, c" is laid out with blanks, and so will its rows be. */
static bool has_blank_layout(Sample *sample, const CsvRecord *header) {
    bool all = header->fields > 1 && sample->dialect->marked[0] != ' ';
    for (uint32_t i = 0, at = header->span.start; all && i + 1 < header->fields; i++) {
        csv_take_field(&sample->parser, &at);
        all = sample->text.data[at] == ' ';
    }
    return all;
}

static bool name_columns(Sample *sample, const CsvRecord *header, Error *error) {
    Input *input = sample->input;
    if (header->is_broken && !input->settings->no_header)
        return error_set(error,
                         "the header has a quoted name that is never closed, or has text after its closing quote");
    if (header->fields > SCHEMA_MAX_COLUMNS)
        return error_set(error, "%u columns are more than the limit of %d", header->fields, SCHEMA_MAX_COLUMNS);
    if (memchr(sample->text.data + header->span.start, 0, header->span.size) && !input->settings->no_header)
        return error_set(error, "the header has NUL bytes; if the file is UTF-16, use --encoding UTF-16LE or UTF-16BE");
    Field *fields = ARENA_ARRAY(&input->arena, Field, header->fields);
    for (uint32_t i = 0, at = header->span.start; fields && i < header->fields; i++) {
        Slice name = input->settings->no_header
                         ? settings_declared_name(input->settings, i)
                         : slice_trim(parser_slice(&sample->parser, csv_take_field(&sample->parser, &at)));
        fields[i] = (Field){.name = {arena_copy(&input->arena, name.data, name.size), name.size}, .kind = KIND_UNTYPED};
        if (!fields[i].name.data)
            return error_memory(error);
    }
    input->schema = (Schema){.fields = fields, .count = header->fields, .time_column = NO_COLUMN};
    return (fields && schema_make_names_unique(fields, header->fields, &input->arena)) || error_memory(error);
}

static bool read_header(Sample *sample, Error *error) {
    Input *input = sample->input;
    if (!study_head(sample, error))
        return false;
    input->is_empty = !sample->count;
    if (input->is_empty)
        return true;
    const SampleRow *header = &sample->rows[sample->header];
    sample->dialect->trims = !input->settings->no_header && has_blank_layout(sample, &header->record);
    if ((sample->dialect->trims && !take_sample(sample, sample->dialect->marked[0], error)) ||
        !name_columns(sample, &header->record, error))
        return false;
    if (!input->settings->no_header)
        input_consume(input, header->next);
    return true;
}

bool csv_start(Input *input, Error *error) {
    if (input->settings->truncate != UINT64_MAX)
        return error_usage(error, "--truncate would cut the fields of a table; use it with -f lines");
    Sample sample = {.input = input, .dialect = ARENA_ZEROED(&input->arena, CsvDialect, 1)};
    if (!sample.dialect)
        return error_memory(error);
    sample.dialect->marked[1] = '"';
    sample.parser.arena = &sample.arena;
    input->marked = (Slice){sample.dialect->marked, 2};
    input->detail = sample.dialect;
    input->schema = (Schema){.time_column = NO_COLUMN};
    bool started = read_header(&sample, error);
    parser_free(&sample.parser);
    buffer_free(&sample.text);
    arena_free(&sample.arena);
    return started;
}
