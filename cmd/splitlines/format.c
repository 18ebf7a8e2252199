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

/* Where two logs fit equally well, the earlier wins. */
static const Format *const formats[] = {
    [FORMAT_LINES] = &format_lines,
    &format_csv,
    &format_tsv,
    &format_jsonl,
    &format_access,
    &format_error,
    &format_log4j,
    &format_syslog,
    &format_logfmt,
    &format_pig,
};

const char *format_name(int index) { return index < (int)COUNT_OF(formats) ? formats[index]->name : NULL; }

const Format *format_find(Slice name) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (slice_is_word(name, formats[i]->name))
            return formats[i];
    return NULL;
}

static const Format *find_by_ending(const char *path) {
    Slice name = codec_strip_ending(path);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        for (size_t k = 0; k < COUNT_OF(formats[i]->endings) && formats[i]->endings[k]; k++)
            if (file_name_ends_with(name, formats[i]->endings[k]))
                return formats[i];
    return NULL;
}

bool format_has_ending(const char *path) { return find_by_ending(path); }

const Format *format_stated(const Input *input) {
    const Settings *settings = input->settings;
    if (input->is_json_values)
        return &format_jsonl;
    if (settings->regex || settings->log_format)
        return settings->regex ? &format_regex : &format_custom;
    if (settings->format != FORMAT_UNSET)
        return formats[settings->format];
    const Format *format = settings->wrapper == WRAPPER_NONE ? find_by_ending(input->name) : NULL;
    if (format)
        return format;
    return settings->delimiter || settings->no_header || settings->decimal_comma ? &format_csv : input->imposed;
}

/* Each log's own parser is tried on the first records. */
bool format_choose(Input *input, Error *error) {
    enum { TRIAL_RECORDS = 50 };
    const Format *best = format_stated(input);
    bool is_settled = best, is_started = false;
    for (uint32_t i = 0, most = 0, sound, bad; !is_settled && i < COUNT_OF(formats); i++) {
        if (!formats[i]->is_log)
            continue;
        input_set_format(input, formats[i]);
        if (!formats[i]->start(input, error) || !parser_try(&(Parser){0}, input, TRIAL_RECORDS, &sound, &bad, error))
            return false;
        if (sound > bad && sound > most) {
            best = formats[i];
            most = sound;
            is_started = is_settled = !bad && (sound == TRIAL_RECORDS || !input->joins_lines);
        }
    }
    if (!is_started)
        input_set_format(input, best ? best : &format_lines);
    if (input->joins_lines && input->format->find_records)
        return error_usage(error, "--record-start does not go with a table, whose quotes join its lines");
    return is_started || input->format->start(input, error);
}
