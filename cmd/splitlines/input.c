#include "splitlines/input.h"

#include "line/split.h"
#include "splitlines/adapters.h"
#include "splitlines/format.h"

#include <time.h>

/* A slow pipe's head is what comes in this long after the first line. */
enum { HEAD_SIZE = 64 * 1024, HEAD_MILLISECONDS = 20 };

void input_set_format(Input *input, const Format *format) {
    const Slice separator = input->is_json_values ? slice_of(JSON_VALUE_SEPARATOR) : input->settings->separator,
                head = input->head;
    bool has_feeds = memchr(head.data, '\n', head.size) || !memchr(head.data, '\r', head.size);
    input->format = format;
    LineEnds line_ends = format->is_log && has_feeds ? ENDS_LF : ENDS_ANY;
    input->rule = (LineRule){separator.size ? ENDS_CUSTOM : line_ends, separator};
    input->skips_blanks = format->is_log;
    input->joins_lines = input->settings->record_start || format->starts_record;
    input->marked.size = 0;
}

bool input_starts_record(const Input *input, Matcher **matcher, Slice line) {
    const Regex *start = input->settings->record_start;
    if (slice_starts_with(line, slice_of(UNWRAP_FAULT_MARK)))
        return true;
    while (line.size && !line.data[0])
        line = slice_from(line, 1);
    return start ? regex_match(start, matcher, line, 0, &(Error){0}) != STEP_END : input->format->starts_record(line);
}

/* Takes the whole lines within `size` bytes, of which more than `known` bytes are worth waiting for. */
static bool peek_head(Input *input, size_t size, size_t known, Error *error) {
    Slice bytes = {0};
    Step step = STEP_OK;
    size_t boundary = 0;
    for (Deadline deadline = DEADLINE_NEVER; step == STEP_OK && bytes.size < size;) {
        size_t clear = bytes.size - boundary;
        step = source_peek(input->source, input->source->file >= 0 ? size : bytes.size + 1, deadline, &bytes, error);
        bytes.size = MIN(bytes.size, size);
        boundary += line_last_boundary(&input->rule, slice_from(bytes, boundary), clear);
        if (boundary > known && deadline == DEADLINE_NEVER)
            deadline = deadline_in(HEAD_MILLISECONDS);
    }
    input->head_is_all = step == STEP_END;
    input->has_paused = step == STEP_IDLE && boundary <= known;
    input->head = (Slice){bytes.data, input->head_is_all ? bytes.size : boundary};
    /* The source repeats its failure once the lines before it are read. */
    return step != STEP_FAILED || boundary > known;
}

Step input_extend_head(Input *input, Error *error) {
    size_t known = input->head.size;
    for (size_t size = MAX(2 * known, (size_t)HEAD_SIZE); !input->head_is_all; size *= 2) {
        if (!peek_head(input, size, known, error))
            return STEP_FAILED;
        if (input->head.size > known)
            return STEP_OK;
        if (input->has_paused || size > MIN(input->settings->max_line, input->settings->truncate))
            break;
    }
    return STEP_END;
}

static size_t first_line_size(const Input *input, Slice text) {
    size_t size = text.size;
    line_take(&input->rule, &text);
    return size - text.size;
}

void input_consume(Input *input, size_t size) {
    for (Slice rest = {input->head.data, size}; rest.size; input->next_line++)
        rest = slice_from(rest, first_line_size(input, rest));
    source_skip(input->source, size);
    input->head = slice_from(input->head, size);
}

bool input_refill_head(Input *input, Error *error) {
    input->head.size = 0;
    input->head_is_all = false;
    return input_extend_head(input, error) != STEP_FAILED;
}

static bool skip_lines(Input *input, Error *error) {
    for (uint64_t left = input->settings->skip; left; left--) {
        if (!input->head.size && !input_refill_head(input, error))
            return false;
        if (!input->head.size)
            return input->head_is_all || input->has_paused ||
                   error_set(error, "a line to skip is longer than --max-line");
        input_consume(input, first_line_size(input, input->head));
    }
    return !input->settings->skip || input_refill_head(input, error);
}

/* Truncating a log under a writer that does not append leaves a hole of NULs, which may be of any size. */
static bool skip_hole(Input *input, Error *error) {
    static const uint8_t zeros[512];
    const Settings *settings = input->settings;
    if (settings->separator.size || settings->format == FORMAT_LINES ||
        !source_starts_with(input->source, (Slice){zeros, sizeof zeros}))
        return true;
    input->source->peek_size = HEAD_SIZE;
    for (;;) {
        Slice bytes;
        Step step = source_peek(input->source, 1, DEADLINE_NEVER, &bytes, error);
        size_t count = 0;
        while (count < bytes.size && !bytes.data[count])
            count++;
        source_skip(input->source, count);
        if (step != STEP_OK || count < bytes.size)
            return step != STEP_FAILED;
    }
}

static bool open_text(Input *input, Error *error) {
    if (source_starts_with(input->source, slice_of(FRAME_MAGIC)))
        return error_set(error, "is a tuple stream already; read it with colscan or tuplecat");
    if (source_starts_with(input->source, slice_of("PAR1\x15")))
        return error_set(error, "is a Parquet file; read it with colscan");
    if (source_starts_with(input->source, slice_of("\xd0\xcf\x11\xe0")))
        return error_set(error, "is a Microsoft Office file; save it as CSV");
    const char *encoding = input->settings->encoding;
    if (!encoding && (source_starts_with(input->source, slice_of("\xff\xfe")) ||
                      source_starts_with(input->source, slice_of("\xfe\xff"))))
        encoding = "UTF-16";
    input->is_adapted = encoding;
    if (encoding)
        input->source = recode_stack(input->source, encoding, error);
    if (input->source)
        line_skip_order_mark(input->source);
    return input->source;
}

static bool adapt(Input *input, Error *error) {
    const Settings *settings = input->settings;
    const Format *stated = format_stated(input);
    input->is_json_values = settings->wrapper == WRAPPER_NONE && !settings->separator.size && !settings->record_start &&
                            (!stated || stated == &format_jsonl) && json_values_detect(input->source);
    input->is_adapted |= input->is_json_values || settings->wrapper != WRAPPER_NONE;
    if (settings->wrapper != WRAPPER_NONE)
        input->source = unwrap_stack(input->source, (Wrapper)settings->wrapper, settings->max_line, error);
    else if (input->is_json_values)
        input->source = json_values_stack(input->source, error);
    return input->source;
}

static bool is_blank(Slice text) {
    while (text.size && strchr(" \t\r\n" JSON_VALUE_SEPARATOR, text.data[0]))
        text = slice_from(text, 1);
    return !text.size;
}

static bool start_format(Input *input, Error *error) {
    if (!skip_hole(input, error) || !adapt(input, error))
        return false;
    input_set_format(input, &format_lines);
    if (!input_refill_head(input, error) || !skip_lines(input, error))
        return false;
    Step step = STEP_OK;
    while (step == STEP_OK && input->settings->format != FORMAT_LINES && input->head.size < HEAD_SIZE / 2 &&
           is_blank(input->head))
        step = input_extend_head(input, error);
    input->is_empty = (input->head_is_all || input->has_paused) && is_blank(input->head);
    return step != STEP_FAILED && format_choose(input, error);
}

bool input_start(Input *input, Error *error) {
    input->head = slice_of("");
    input->next_line = 1;
    if (!input->source || !open_text(input, error) || !start_format(input, error))
        return error_place(error, "%s", source_display_name(input->path));
    input->first_record = input->source->position;
    return true;
}

bool input_open(Input *input, const Settings *settings, const char *path, const Format *imposed, Error *error) {
    struct stat status;
    bool is_file = file_status(path, &status) && S_ISREG(status.st_mode);
    *input = (Input){settings,
                     path,
                     path,
                     imposed,
                     .modified = is_file ? status.st_mtime : time(NULL),
                     .size = is_file && !file_is_inherited(path) ? (uint64_t)status.st_size : 0};
    input->source = codec_reader_open(path, &settings->tool.decompression, &input->codec, error);
    return input_start(input, error);
}

bool input_has_blank_lines(const Input *input) {
    return input->is_empty && input->format == &format_lines && input->head.size;
}

/* A format's own state, such as being inside quotes, can be known only from the file's start. */
bool input_enters_anywhere(const Input *input) {
    return !input->is_adapted && !input->is_quoted && line_rule_is_local(&input->rule) &&
           !(input->codec && input->first_record > strlen(UTF8_ORDER_MARK));
}

static bool needs_start(const Input *input, ByteRange range, const InputNeeds *needs) {
    return !input_enters_anywhere(input) || needs->lines ||
           (input->codec ? needs->offsets : range.start < input->first_record);
}

/* They end a record of the split before. */
static bool skip_joined_lines(Input *input, Error *error) {
    Matcher *matcher = NULL;
    bool sound = input_refill_head(input, error);
    while (sound && input->head.size) {
        Slice line = {input->head.data, line_first_end(&input->rule, input->head)};
        if (input_starts_record(input, &matcher, line))
            break;
        input_consume(input, first_line_size(input, input->head));
        sound = input->head.size || input_refill_head(input, error);
    }
    matcher_free(matcher);
    return sound;
}

static bool enter_range(Input *input, ByteRange range, const InputNeeds *needs, Error *error) {
    if (input->is_adapted) {
        input->source->has_first_byte = !range.start;
        input->source->owned.end = range.start ? 0 : UINT64_MAX;
        return true;
    }
    bool from_start = needs_start(input, range, needs);
    input_close(input);
    input->source =
        codec_reader_open_range(input->path, &input->settings->tool.decompression, range, from_start, error);
    if (!input->source)
        return false;
    input->is_mid_file = input->source->is_mid_file;
    if (!input->is_mid_file)
        return source_pass(input->source, input->first_record, error);
    input->next_line = 1;
    return line_skip_rest(&input->rule, input->source, error) &&
           (!input->joins_lines || skip_joined_lines(input, error));
}

bool input_enter_range(Input *input, ByteRange range, const InputNeeds *needs, Error *error) {
    return range_is_whole(range) || enter_range(input, range, needs, error) ||
           error_place(error, "%s", source_display_name(input->path));
}

void input_close(Input *input) {
    source_close(input->source);
    input->source = NULL;
}

void input_free(Input *input) {
    input_close(input);
    arena_free(&input->arena);
}
