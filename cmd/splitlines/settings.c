#include "splitlines/settings.h"

#include "base/time_format.h"
#include "splitlines/format.h"
#include "splitlines/log_format.h"
#include "splitlines/slice.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define AT(member) offsetof(Settings, member)

static const char *bad_policy_name(int policy) {
    static const char *const names[] = {"warn", "fail", "skip", "keep", NULL};
    return names[policy];
}

static const char *wrapper_name(int wrapper) {
    static const char *const names[] = {"docker", "cri", NULL};
    return names[wrapper];
}

static const Option options[] = {
    {"Format:", .type = OPTION_HEADING},
    {"format", 'f', OPTION_CHOICE, AT(format), "FORMAT", "the format (default: by name, then by content)", format_name},
    {"log-format", 0, OPTION_TEXT, AT(log_format_text), "STRING", "a pasted nginx log_format or Apache LogFormat",
     NULL},
    {"regex", 0, OPTION_TEXT, AT(regex_text), "PATTERN", "its named groups are the columns", NULL},
    {"unwrap", 0, OPTION_CHOICE, AT(wrapper), "RUNTIME", "first strip a container log's wrapper", wrapper_name},
    {"schema", 0, OPTION_LIST, AT(schema), "LIST", "declare types: 'id:long,at:timestamp'", NULL},
    {"describe", 0, OPTION_FLAG, AT(describe), NULL, "print the format and the columns, and stop", NULL},
    {"encoding", 0, OPTION_TEXT, AT(encoding), "NAME", "convert from this character set to UTF-8", NULL},
    {"Time:", .type = OPTION_HEADING},
    {"since", 0, OPTION_TEXT, AT(since_text), "TIME", "keep from TIME on: 2026-03-01T14:00, 2h, today", NULL},
    {"until", 0, OPTION_TEXT, AT(until_text), "TIME", "keep what is before TIME", NULL},
    {"sorted", 0, OPTION_OPTIONAL, AT(sorted), "SLACK", "lines are in order, within SLACK (5m): bisect", NULL},
    {"index", 0, OPTION_FLAG, AT(indexes), NULL, "index the files, so that slices skip the rest", NULL},
    {"time", 0, OPTION_TEXT, AT(time), "COLUMN", "the column that holds the time", NULL},
    {"time-format", 0, OPTION_TEXT, AT(time_format), "CODES", "as strptime's, or epoch, epoch_ms, epoch_us", NULL},
    {"year", 0, OPTION_COUNT, AT(year), "YEAR", "for times without one (default: the file's)", NULL},
    TOOL_ZONE_OPTION("the zone of times without one (default: local)"),
    {"Growing logs:", .type = OPTION_HEADING},
    {"state", 0, OPTION_FILE, AT(state), "FILE", "read only what is new since the last --commit", NULL},
    {"commit", 0, OPTION_FLAG, AT(commits), NULL, "accept the last run with this --state", NULL},
    {"follow", 'F', OPTION_FLAG, AT(follows), NULL, "go on reading as the files grow and are rotated", NULL},
    {"Selecting:", .type = OPTION_HEADING},
    {"columns", 'c', OPTION_LIST, AT(columns), "LIST", "keep these; also *, _raw, _file, _offset, _line", NULL},
    {"grep", 0, OPTION_TEXT, AT(grep), "TEXT", "keep the records that contain TEXT", NULL},
    {"skip", 0, OPTION_COUNT, AT(skip), "N", "pass over each file's first N lines", NULL},
    {"CSV and TSV:", .type = OPTION_HEADING},
    {"delimiter", 'd', OPTION_TEXT, AT(delimiter), "CHAR", "the field separator (default: from the header)", NULL},
    {"no-header", 0, OPTION_FLAG, AT(no_header), NULL, "the first row is data; columns are c1, c2...", NULL},
    {"null", 0, OPTION_MANY, AT(nulls), "TEXT", "also read TEXT as null", NULL},
    {"decimal-comma", 0, OPTION_FLAG, AT(decimal_comma), NULL, "read 1.234,5 as 1234.5", NULL},
    {"unescape", 0, OPTION_FLAG, AT(unescape), NULL, "read \\t, \\n, \\r and \\\\ in fields", NULL},
    {"Records:", .type = OPTION_HEADING},
    {"record-sep", 0, OPTION_TEXT, AT(record_separator), "STRING", "records end with STRING", NULL},
    {"record-start", 0, OPTION_TEXT, AT(record_start_text), "REGEX", "other lines join the record before", NULL},
    {"zero-terminated", 'z', OPTION_FLAG, AT(zero_terminated), NULL, "records end with a NUL byte", NULL},
    {"truncate", 0, OPTION_SIZE, AT(truncate), "N", "keep each line's first N bytes", NULL},
    {"max-line", 0, OPTION_SIZE, AT(max_line), "SIZE", "a longer record is bad (default: 64M)", NULL},
    {"bad", 0, OPTION_CHOICE, AT(bad), "POLICY", "what to do with bad records (default: warn)", bad_policy_name},
    {"rejects", 0, OPTION_FILE, AT(rejects), "FILE", "save bad records in FILE", NULL},
    {"General:", .type = OPTION_HEADING},
    TOOL_OUTPUT_OPTION("write FILE, whose ending picks format and codec"),
    TOOL_SPLIT_OPTIONS,
    TOOL_JOBS_OPTION,
    TOOL_STATS_OPTION,
    {0},
};

static const Command command = {
    "splitlines",
    "[OPTION]... [FILE]...",
    "read logs and tables, plain or compressed, as tuples",
    "  splitlines access.log access.log.2.gz | colscan -g status | tuplecat\n"
    "  splitlines --since 2h -c time,path --grep /login access.log\n"
    "  splitlines -F access.log | colscan --window 1m -g status | tuplecat\n"
    "  splitlines --schema 'id:long' orders.csv -o orders.jsonl\n",
    options,
};

static bool read_separators(Settings *settings, Error *error) {
    Arena *arena = &settings->tool.arena;
    const char *separator = settings->zero_terminated ? "\\0" : settings->record_separator;
    if (settings->zero_terminated && settings->record_separator)
        return error_usage(error, "-z and --record-sep cannot go together");
    if (separator && !options_unescape(separator, &settings->separator, arena, error))
        return false;
    if (separator && !settings->separator.size)
        return error_usage(error, "--record-sep cannot be empty");
    Slice delimiter;
    if (!settings->delimiter)
        return true;
    if (!options_unescape(strcmp(settings->delimiter, "tab") == 0 ? "\t" : settings->delimiter, &delimiter, arena,
                          error))
        return false;
    Slice record_ends = separator ? settings->separator : slice_of("\r\n");
    if (delimiter.size != 1 || delimiter.data[0] == '"' ||
        memchr(record_ends.data, delimiter.data[0], record_ends.size))
        return error_usage(error, "-d takes one byte that is neither a quote nor part of a record's end");
    settings->delimiter_byte = delimiter.data[0];
    return true;
}

/* Unless the pattern itself needs Unicode, a dot is a byte, so that it also passes text that is not UTF-8. */
static bool compile(const char *pattern, const char *option, Regex **regex, Error *error) {
    bool is_plain = pattern && !strstr(pattern, "\\p{");
    for (const char *at = pattern; is_plain && *at; at++)
        is_plain = (uint8_t)*at < 0x80;
    *regex = pattern ? regex_compile(slice_of(pattern), REGEX_DOT_ALL | (is_plain ? REGEX_BYTES : 0), error) : NULL;
    return !pattern || *regex || error_place(error, "%s", option);
}

static size_t count_true(const bool *flags, size_t size) {
    size_t count = 0;
    for (size_t i = 0; i < size; i++)
        if (flags[i])
            count++;
    return count;
}

static bool read_patterns(Settings *settings, Error *error) {
    const bool named[] = {settings->format != FORMAT_UNSET, settings->regex_text != NULL,
                          settings->log_format_text != NULL};
    if (count_true(named, COUNT_OF(named)) > 1)
        return error_usage(error, "-f, --regex and --log-format each name the format; give one");
    if (settings->log_format_text) {
        settings->log_format = log_format_compile(settings->log_format_text, &settings->tool.arena, error);
        if (!settings->log_format)
            return error_place(error, "--log-format");
    }
    return compile(settings->regex_text, "--regex", &settings->regex, error) &&
           compile(settings->record_start_text, "--record-start", &settings->record_start, error);
}

static bool read_time_format(Settings *settings, Error *error) {
    static const char *const epochs[] = {"epoch", "epoch_ms", "epoch_us", "epoch_ns"};
    const char *format = settings->time_format;
    if (settings->year > 9999 || (settings->year && settings->year < 1000))
        return error_usage(error, "--year takes four digits");
    for (size_t i = 0; format && i < COUNT_OF(epochs); i++)
        if (strcmp(format, epochs[i]) == 0)
            settings->epoch_digits = 3 * (int)i;
    if (format && settings->epoch_digits < 0 && !strchr(format, '%'))
        return error_usage(
            error, "--time-format takes epoch, epoch_ms, epoch_us, epoch_ns, or codes such as '%%d.%%m.%%Y %%H:%%M'");
    settings->time_has_year = format && time_format_has_year(slice_of(format));
    return !format || time_format_check(slice_of(format), true, error) || error_place(error, "--time-format");
}

static bool check_modes(const Settings *settings, Error *error) {
    const Tool *tool = &settings->tool;
    const bool given[] = {settings->indexes, settings->follows, settings->state != NULL, settings->describe};
    size_t modes = count_true(given, COUNT_OF(given));
    if (modes > 1)
        return error_usage(error, "--index, --state, -F and --describe each choose what to do; give one");
    if (modes && !settings->describe && (tool->split || tool->range))
        return error_usage(error, "--split and --range cannot go with --index, --state or -F");
    if (settings->commits && !settings->state)
        return error_usage(error, "--commit needs --state");
    if (settings->indexes && (settings->since_text || settings->until_text || tool->output))
        return error_usage(error, "--index writes no rows; run it first, and a later --since or --until uses it");
    for (size_t i = 0; settings->state && !settings->commits && i < tool->operands.count; i++)
        if (strcmp(tool->operands.items[i], "-") == 0)
            return error_usage(error, "--state needs the log's name, since a pipe cannot be read again");
    return true;
}

static bool apply_modes(Settings *settings, Error *error) {
    if (settings->state && settings->bad == BAD_WARN && !settings->rejects) {
        char *name = arena_allocate(&settings->tool.arena, strlen(settings->state) + sizeof ".rejects");
        if (!name)
            return error_memory(error);
        sprintf(name, "%s.rejects", settings->state);
        settings->rejects = settings->appended_rejects = name;
    }
    if (settings->indexes) {
        settings->columns = "_offset";
        settings->grep = NULL;
    }
    return true;
}

bool settings_read(Settings *settings, int argc, char **argv, Error *error) {
    *settings = (Settings){
        .output = {.format = OUTPUT_UNSET, .fallback = OUTPUT_TUPLES, .limit = NO_LIMIT},
        .format = FORMAT_UNSET,
        .truncate = UINT64_MAX,
        .max_line = DEFAULT_MAX_LINE,
        .delimiter_byte = -1,
        .wrapper = WRAPPER_NONE,
        .epoch_digits = -1,
    };
    Tool *tool = &settings->tool;
    if (!tool_start(tool, &command, argc, argv, error) || !check_modes(settings, error) ||
        !apply_modes(settings, error) || !read_separators(settings, error) || !read_patterns(settings, error) ||
        !read_time_format(settings, error) || !slice_read_bounds(settings, error))
        return false;
    if (settings->max_line < 1 || settings->max_line > LARGEST_MAX_LINE)
        return error_usage(error, "--max-line takes 1 to %dM", LARGEST_MAX_LINE >> 20);
    const char *chunk_size = getenv("TUPLEKIT_CHUNK_SIZE");
    if (!chunk_size || !options_parse_count(chunk_size, &settings->chunk_size) || !settings->chunk_size ||
        settings->chunk_size > 16 * MIB)
        settings->chunk_size = LINE_CHUNK_SIZE;
    if (!settings->truncate)
        return error_usage(error, "--truncate takes at least 1");
    if (settings->schema && !type_parse_fields(slice_of(settings->schema), &settings->declared, &tool->arena, error))
        return error_place(error, "--schema");
    if (argc == 1 && isatty(STDIN_FILENO))
        return error_usage(error, "no input: name a file, or pipe text in; try --help");
    return true;
}

void settings_free(Settings *settings) {
    regex_free(settings->regex);
    regex_free(settings->record_start);
}

Slice settings_declared_name(const Settings *settings, uint32_t column) {
    const Field *declared = &settings->declared;
    Slice first = declared->child_count ? declared->children[0].name : slice_of("");
    bool numbered = first.size > 1 && first.data[0] == 'c' && is_digit(first.data[1]);
    return column < declared->child_count && !numbered ? declared->children[column].name : slice_of("");
}
