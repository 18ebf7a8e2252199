/* colscan: Parquet or tuples in, fewer tuples out. */
#include "colscan/parquet_scan.h"
#include "common/describe.h"
#include "tuple/demand.h"

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    Settings settings;
    Query query;
    Sink sink;
    SchemaUnion all;
    Streams streams;
    Operands operands;
    Engine engine;
} Colscan;

/* The sooner a producer learns which columns are used, the less it sends. */
static void tell_producer(const Colscan *colscan) {
    const Query *query = &colscan->query;
    const Settings *settings = &colscan->settings;
    if (!query->has_star && !settings->merge && !settings->describe && file_is_pipe(STDIN_FILENO))
        demand_publish(STDIN_FILENO, BUFFER_ITEMS(&query->names, Slice), BUFFER_COUNT(&query->names, Slice),
                       settings->window);
}

static bool survey(Colscan *colscan, Buffer *description, Error *error) {
    Tool *tool = &colscan->settings.tool;
    colscan->streams = (Streams){.tool = tool, .sink = &colscan->sink, .all = &colscan->all};
    colscan->operands = (Operands){.settings = &colscan->settings, .streams = &colscan->streams};
    for (size_t i = 0; i < tool->operands.count; i++)
        if (strcmp(tool->operands.items[i], "-") == 0)
            tell_producer(colscan);
    return operands_list(&colscan->operands, error) && operands_survey(&colscan->operands, description, error);
}

static bool read_operands(Colscan *colscan, Error *error) {
    Operands *operands = &colscan->operands;
    Consumer consumer = engine_consumer(&colscan->engine);
    bool sound = true;
    for (size_t first = 0, end = 0; sound && first < operands->count && !colscan->streams.satisfied; first = end) {
        bool is_parquet = operands->details[first].is_parquet;
        while (end < operands->count && operands->details[end].is_parquet == is_parquet)
            end++;
        sound = is_parquet ? parquet_scan(operands, first, end - first, &colscan->engine, &consumer, error)
                           : streams_read(&colscan->streams, operands->items + first, end - first, &consumer,
                                          colscan->engine.threads, error);
    }
    return sound;
}

static bool check_columns(Colscan *colscan, bool at_end, Error *error) {
    const Binding *binding = &colscan->engine.latest->binding;
    const Schema *input = binding->input;
    const Reference *missing;
    for (size_t index = 0; (missing = program_next_missing(&colscan->query.program, binding, &index));) {
        if (!input->open && (at_end || !colscan->streams.unsettled))
            return missing->variant == COLUMN_TIME
                       ? error_usage(error, "--window needs a time column; name one with splitlines --time, or use -g "
                                            "\"time_bucket('1m', COLUMN)\"")
                       : schema_explain_missing(input, missing->name, error);
        if (at_end && colscan->settings.tool.stats.rows_read) {
            schema_explain_missing(input, missing->name, error);
            report_message("warning: %s", error->message);
        }
    }
    return true;
}

static void raise_alert(const Colscan *colscan) {
    uint64_t rows = colscan->settings.tool.stats.rows_written;
    if (colscan->settings.fail_if == FAIL_IF_ANY && rows)
        report_problem(STATUS_ALERT, "--fail-if any: the result has %" PRIu64 " row%s", rows, rows == 1 ? "" : "s");
    if (colscan->settings.fail_if == FAIL_IF_NONE && !rows)
        report_problem(STATUS_ALERT, "--fail-if none: the result has no rows");
}

static bool describe(Colscan *colscan, Error *error) {
    Buffer text = {0}, files = {0};
    bool printed = survey(colscan, &files, error);
    if (printed) {
        buffer_append_string(&text, "columns:\n");
        describe_schema(&text, colscan->all.schema);
        buffer_append_slice(&text, buffer_slice(&files));
        printed = buffer_check(&files, error) && describe_print(&text, &colscan->settings.tool, error);
    }
    buffer_free(&text);
    buffer_free(&files);
    return printed;
}

static bool run(Colscan *colscan, Error *error) {
    Settings *settings = &colscan->settings;
    Engine *engine = &colscan->engine;
    if (!query_parse(&colscan->query, settings, error))
        return false;
    if (settings->describe)
        return describe(colscan, error);
    if (!sink_open(&colscan->sink, &settings->tool, &settings->output, error) || !survey(colscan, NULL, error) ||
        !query_prepare(&colscan->query, colscan->all.schema, error) ||
        !engine_open(engine, settings, &colscan->query, &colscan->sink, colscan->all.schema, error) ||
        !check_columns(colscan, false, error) || !read_operands(colscan, error) ||
        !check_columns(colscan, true, error) || !(settings->check || engine_finish(engine, error)))
        return false;
    raise_alert(colscan);
    return true;
}

int main(int argc, char **argv) {
    Colscan colscan = {0};
    Settings *settings = &colscan.settings;
    Error error;
    bool done = settings_read(settings, argc, argv, &error) && run(&colscan, &error);
    sink_close(&colscan.sink, &settings->tool, &settings->output, done ? NULL : &error);
    operands_free(&colscan.operands);
    engine_close(&colscan.engine);
    query_free(&colscan.query);
    schema_union_free(&colscan.all);
    return tool_finish(&settings->tool);
}
