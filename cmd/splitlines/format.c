/* The registry of formats, and the choice among them. */
#include "splitlines/format.h"

static bool start_lines(Input *input, Error *error) {
    (void)error;
    static const Field line = {FIELD_NAME("line"), .kind = KIND_UNTYPED};
    input->schema = (Schema){.fields = &line, .count = 1, .time_column = NO_COLUMN};
    return true;
}

static bool split_lines(Parser *parser, Error *error) {
    (void)error;
    parser->fields[0] = parser_records(parser, KIND_UNTYPED);
    return true;
}

const Format format_lines = {.name = "lines", .start = start_lines, .split = split_lines};

static const Format *const formats[] = {[FORMAT_LINES] = &format_lines, &format_csv, &format_tsv, &format_access};

const char *format_name(int index) { return index < (int)COUNT_OF(formats) ? formats[index]->name : NULL; }

static const Format *find_by_ending(const char *path) {
    Slice name = codec_strip_ending(path);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (size_t k = 0; k < COUNT_OF(formats[i]->endings) && formats[i]->endings[k]; k++)
            if (file_name_ends_with(name, formats[i]->endings[k]))
                return formats[i];
    return NULL;
}

/* Runs the format's own parser over the first records. */
static bool most_lines_fit(Input *input, const Format *format, bool *fit, Error *error) {
    Arena arena = {0};
    Buffer text = {0};
    Parser parser = {.arena = &arena, .on_trial = true, .owned = WHOLE_FILE};
    input->format = format;
    input_set_line_rule(input);
    buffer_append_slice(&text, input->head);
    Step step = step_from(buffer_check(&text, error) && format->start(input, error) &&
                          parser_begin(&parser, input, &text, true, error));
    if (step == STEP_OK)
        step = parser_next(&parser, error);
    *fit = step == STEP_OK && parser.selection.count > parser.fault_count;
    parser_free(&parser);
    buffer_free(&text);
    arena_free(&arena);
    return step != STEP_FAILED;
}

bool format_choose(Input *input, Error *error) {
    const Settings *settings = input->settings;
    const Format *format = settings->format == FORMAT_UNSET ? find_by_ending(input->path) : formats[settings->format];
    if (!format && (settings->delimiter || settings->no_header || settings->decimal_comma))
        format = &format_csv;
    for (size_t i = 0; !format && i < COUNT_OF(formats); i++) {
        bool fit = false;
        if (formats[i]->is_log && !most_lines_fit(input, formats[i], &fit, error))
            return false;
        format = fit ? formats[i] : NULL;
    }
    input->format = format ? format : &format_lines;
    return true;
}
