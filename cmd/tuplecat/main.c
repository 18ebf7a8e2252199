/* tuplecat: tuples in, any format out. */
#include "common/progress.h"
#include "common/split.h"
#include "parquet/file.h"
#include "tuplecat/merge.h"
#include "tuplecat/route.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Tool tool;
    SinkOptions output;
    const char *schema_from, *route;
    bool merges, force;
    ParquetFile model;
} Settings;

#define AT(member) offsetof(Settings, member)

static const Option options[] = {
    {"Output:", .type = OPTION_HEADING},
    {"to", 't', OPTION_CHOICE, AT(output.format), "FORMAT", "the format (default: table on a terminal, else tsv)",
     output_format_name},
    TOOL_OUTPUT_OPTION("write FILE, whose ending picks format and codec"),
    {"no-header", 0, OPTION_FLAG, AT(output.no_header), NULL, "leave out the column names", NULL},
    {"limit", 'n', OPTION_COUNT, AT(output.limit), "N", "stop after N rows", NULL},
    {"bar", 0, OPTION_TEXT, AT(output.bar), "COLUMN", "draw a table with a bar for COLUMN beside each row", NULL},
    TOOL_ZONE_OPTION("write timestamps in ZONE (default: UTC)"),
    {"Parquet:", .type = OPTION_HEADING},
    {"schema-from", 0, OPTION_FILE, AT(schema_from), "FILE", "take the columns' types from this Parquet file", NULL},
    {"bloom", 0, OPTION_TEXT, AT(output.bloom), "LIST", "give these columns Bloom filters", NULL},
    {"Several streams or files:", .type = OPTION_HEADING},
    {"merge", 0, OPTION_FLAG, AT(merges), NULL, "interleave the streams in time order", NULL},
    {"route", 0, OPTION_TEXT, AT(route), "PATTERN", "write each row to its file: 'out/{status}.csv'", NULL},
    {"force", 0, OPTION_FLAG, AT(force), NULL, "let --route replace files", NULL},
    {"General:", .type = OPTION_HEADING},
    TOOL_SPLIT_OPTIONS,
    TOOL_JOBS_OPTION,
    TOOL_STATS_OPTION,
    {0},
};

static const Command command = {
    "tuplecat",
    "[OPTION]... [FILE]...",
    "write tuple streams as a table, TSV, CSV, JSON or Parquet",
    "  splitlines access.log | colscan -g status | tuplecat\n"
    "  splitlines access.log | tuplecat -o day.csv.gz\n"
    "  tuplecat -t jsonl monday.tup tuesday.tup\n",
    options,
};

static bool read_model(Settings *settings, Error *error) {
    int descriptor = open(settings->schema_from, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_system(error, "%s: cannot read", settings->schema_from);
    bool opened = parquet_open(&settings->model, descriptor, error) || error_place(error, "%s", settings->schema_from);
    close(descriptor);
    settings->output.pinned = &settings->model.schema;
    return opened;
}

static bool check_settings(Settings *settings, Error *error) {
    SinkOptions *output = &settings->output;
    if (output->bar && output->format != OUTPUT_UNSET && output->format != OUTPUT_TABLE)
        return error_usage(error, "--bar draws a table, so it cannot go with -t %s",
                           output_format_name(output->format));
    if (output->bar)
        output->format = OUTPUT_TABLE;
    const Tool *tool = &settings->tool;
    OutputFormat format = output_format_choose(output->format, settings->route ? settings->route : tool->output);
    if ((settings->schema_from || output->bloom) && format != OUTPUT_PARQUET)
        return error_usage(error, "--schema-from and --bloom are for Parquet; add -t parquet");
    if (settings->route && (tool->output || !*settings->route))
        return error_usage(error, "--route takes a pattern that names the files, so it cannot go with -o");
    if (settings->merges && (tool->split || tool->range))
        return error_usage(error, "--merge reads whole streams, so it cannot go with --split or --range");
    output->zone = tool->zone_name ? tool->zone : NULL;
    return !settings->schema_from || read_model(settings, error);
}

static bool copy(Streams *streams, const Consumer *consumer, bool merges, Error *error) {
    Tool *tool = streams->tool;
    size_t count = tool->operands.count;
    StreamOperand *operands = ARENA_ZEROED(&tool->arena, StreamOperand, count);
    if (!operands)
        return error_memory(error);
    const ByteRange *ranges = split_ranges(tool, tool->operands.items, count, error);
    bool copied = ranges;
    if (ranges)
        progress_start(tool, tool->operands.items, ranges, count);
    for (size_t i = 0; copied && i < count; i++) {
        operands[i] = (StreamOperand){.path = tool->operands.items[i], .range = ranges[i]};
        if (i == 0 || file_opens_early(operands[i].path))
            copied = stream_open(streams, &operands[i], error) && stream_survey(streams, &operands[i], error);
    }
    /* The Parquet writer has threads of its own, and only copying is left to those that read. */
    unsigned threads = streams->sink->format == OUTPUT_PARQUET ? (tool->threads + 1) / 2 : tool->threads;
    copied = copied && (merges ? merge_streams(streams, operands, count, consumer, error)
                               : streams_read(streams, operands, count, consumer, threads, error));
    for (size_t i = 0; i < count; i++)
        source_close(operands[i].source);
    return copied;
}

int main(int argc, char **argv) {
    static Settings settings = {.output = {.format = OUTPUT_UNSET, .fallback = OUTPUT_TEXT, .limit = NO_LIMIT}};
    static Sink sink;
    Tool *tool = &settings.tool;
    SchemaUnion all = {0};
    Error error;
    bool done = tool_start(tool, &command, argc, argv, &error) && check_settings(&settings, &error);
    /* With --route, standard output gets nothing. */
    const SinkOptions *output =
        settings.route ? &(SinkOptions){.format = OUTPUT_TSV, .limit = NO_LIMIT} : &settings.output;
    Router router = {tool, &settings.output, settings.route, .force = settings.force};
    Consumer consumer = settings.route ? router_consumer(&router) : consumer_for_sink(&sink);
    done = done && (!settings.route || router_open(&router, &error)) && sink_open(&sink, tool, output, &error) &&
           copy(&(Streams){.tool = tool, .sink = &sink, .all = &all}, &consumer, settings.merges, &error) &&
           (!settings.route || router_finish(&router, &error));
    sink_close(&sink, tool, output, done ? NULL : &error);
    router_close(&router);
    parquet_close(&settings.model);
    schema_union_free(&all);
    return tool_finish(tool);
}
