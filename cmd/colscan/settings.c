#include "colscan/settings.h"

#include "base/cpu.h"

#define AT(member) offsetof(Settings, member)

enum { LEAST_MEMORY = 64 * 1024 };

static const char *alert_name(int when) { return when == FAIL_IF_ANY ? "any" : when == FAIL_IF_NONE ? "none" : NULL; }

static const Option options[] = {
    {"The query, in the order that it runs:", .type = OPTION_HEADING},
    {"where", 'w', OPTION_MANY, AT(where), "EXPR", "keep the rows where EXPR is true", NULL},
    {"columns", 'c', OPTION_LIST, AT(columns), "LIST", "select or compute: '*, bytes / 1024 as kb'", NULL},
    {"window", 0, OPTION_TEXT, AT(window), "SPAN", "group by time first: 1m, 1h, 1d", NULL},
    {"group", 'g', OPTION_LIST, AT(group), "LIST", "group by these; alone, it counts", NULL},
    {"aggregate", 'a', OPTION_LIST, AT(aggregate), "LIST", "for each group: 'count(*) as n, sum(bytes)'", NULL},
    {"having", 0, OPTION_MANY, AT(having), "EXPR", "keep the groups where EXPR is true", NULL},
    {"sort", 's', OPTION_LIST, AT(sort), "LIST", "sort, with nulls last: 'n desc, path'", NULL},
    {"limit", 'n', OPTION_COUNT, AT(output.limit), "N", "stop after N rows", NULL},
    {"fail-if", 0, OPTION_CHOICE, AT(fail_if), "WHEN", "exit with status 4 if there are rows, or none", alert_name},
    {"In parts:", .type = OPTION_HEADING},
    TOOL_SPLIT_OPTIONS,
    {"partial", 0, OPTION_FLAG, AT(partial), NULL, "write the aggregates' state, not their results", NULL},
    {"merge", 0, OPTION_FLAG, AT(merge), NULL, "read such states, given the same -g and -a", NULL},
    {"Looking at files:", .type = OPTION_HEADING},
    {"describe", 0, OPTION_FLAG, AT(describe), NULL, "print the columns and how they are stored", NULL},
    {"summary", 0, OPTION_FLAG, AT(summary), NULL, "profile each column", NULL},
    {"check", 0, OPTION_FLAG, AT(check), NULL, "decode everything, and require equal schemas", NULL},
    {"int96-tz", 0, OPTION_TEXT, AT(int96_zone), "ZONE", "INT96 times are wall-clock times in ZONE", NULL},
    {"General:", .type = OPTION_HEADING},
    TOOL_OUTPUT_OPTION("write FILE, whose ending picks format and codec"),
    TOOL_ZONE_OPTION("the zone of literals and days (default: local)"),
    {"memory", 0, OPTION_SIZE, AT(memory), "SIZE", "for sorting and grouping (default: 1G)", NULL},
    TOOL_JOBS_OPTION,
    TOOL_STATS_OPTION,
    {0},
};

static const Command command = {
    "colscan",
    "[OPTION]... [FILE]...",
    "filter, group and sort tuple streams and Parquet files",
    "  splitlines access.log | colscan -w 'status >= 500' -g path -s '2 desc' -n 10\n"
    "  colscan events.parquet -g status -a 'count(*), quantile(bytes, 0.99)'\n"
    "  splitlines app.jsonl | colscan --window 1m -g level | tuplecat\n",
    options,
};

static bool check_combinations(const Settings *settings, Error *error) {
    bool groups = settings->group || settings->aggregate || settings->window;
    bool finishes = settings->having.count || settings->sort || settings->output.limit != NO_LIMIT ||
                    settings->fail_if != FAIL_NEVER;
    if (!groups && (settings->having.count || settings->partial || settings->merge))
        return error_usage(error, "--having, --partial and --merge need -g, -a or --window");
    if (settings->partial && finishes)
        return error_usage(error,
                           "--having, -s, -n and --fail-if need whole results: give them to --merge, not to --partial");
    if (settings->merge && (settings->where.count || settings->columns))
        return error_usage(error, "-w and -c act on rows: give them to --partial, not to --merge");
    if (settings->summary && (groups || finishes))
        return error_usage(error, "--summary goes only with -w and -c; pipe it into another colscan for the rest");
    if (settings->check && (groups || finishes || settings->where.count || settings->columns || settings->summary ||
                            settings->describe || settings->tool.output))
        return error_usage(error, "--check takes no query, and writes nothing");
    return settings->memory >= LEAST_MEMORY ||
           error_usage(error, "--memory takes at least 64K; a size needs its unit, as in 256M");
}

bool settings_read(Settings *settings, int argc, char **argv, Error *error) {
    *settings = (Settings){.output = {.format = OUTPUT_UNSET, .fallback = OUTPUT_TUPLES, .limit = NO_LIMIT},
                           .fail_if = FAIL_NEVER,
                           .memory = UINT64_MAX};
    bool started = tool_start(&settings->tool, &command, argc, argv, error);
    if (settings->describe || settings->check)
        settings->output.format = OUTPUT_LINES;
    if (!started)
        return false;
    if (settings->memory == UINT64_MAX) {
        uint64_t quarter = cpu_memory() / 4;
        settings->memory = MIN(quarter, GIB);
    }
    settings->output.zone = settings->tool.zone_name ? settings->tool.zone : NULL;
    return check_combinations(settings, error);
}
