/* tuplecat: tuples in, any format out. */
#include "common/progress.h"
#include "common/split.h"
#include "common/streams.h"

typedef struct {
    Tool tool;
    SinkOptions output;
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
    {"General:", .type = OPTION_HEADING},
    TOOL_SPLIT_OPTIONS,
    TOOL_JOBS_OPTION,
    TOOL_STATS_OPTION,
    {0},
};

static const Command command = {
    "tuplecat",
    "[OPTION]... [FILE]...",
    "write tuple streams as a table, TSV, CSV or JSON",
    "  splitlines access.log | colscan -g status | tuplecat\n"
    "  splitlines access.log | tuplecat -o day.csv.gz\n"
    "  tuplecat -t jsonl monday.tup tuesday.tup\n",
    options,
};

static bool check_settings(Settings *settings, Error *error) {
    SinkOptions *output = &settings->output;
    if (output->bar && output->format != OUTPUT_UNSET && output->format != OUTPUT_TABLE)
        return error_usage(error, "--bar draws a table, so it cannot go with -t %s",
                           output_format_name(output->format));
    if (output->bar)
        output->format = OUTPUT_TABLE;
    output->zone = settings->tool.zone_name ? settings->tool.zone : NULL;
    return true;
}

static bool copy(Streams *streams, Error *error) {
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
    Consumer consumer = consumer_for_sink(streams->sink);
    copied = copied && streams_read(streams, operands, count, &consumer, tool->threads, error);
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
    bool done = tool_start(tool, &command, argc, argv, &error) && check_settings(&settings, &error) &&
                sink_open(&sink, tool, &settings.output, &error) &&
                copy(&(Streams){.tool = tool, .sink = &sink, .all = &all}, &error);
    sink_close(&sink, tool, &settings.output, done ? NULL : &error);
    schema_union_free(&all);
    return tool_finish(tool);
}
