#include "tcompress/settings.h"

#define AT(member) offsetof(Settings, member)

static const char *codec_name(int index) { return codecs[index] ? codecs[index]->name : NULL; }

static const Option options[] = {
    {"What to do (default: compress):", .type = OPTION_HEADING},
    {"decompress", 'd', OPTION_FLAG, AT(decompresses), NULL, "decompress, whatever the codec", NULL},
    {"test", 't', OPTION_FLAG, AT(tests), NULL, "decompress only to check", NULL},
    {"list", 'l', OPTION_FLAG, AT(lists), NULL, "show codec, sizes, blocks and if it can be split", NULL},
    {"codec", 'C', OPTION_CHOICE, AT(codec_index), "CODEC", "write this (default: gzip); recodes", codec_name},
    {"level", 0, OPTION_DIGITS, AT(level), "N", "1 is fastest, 9 smallest; zstd goes to 19", NULL},
    {"Files:", .type = OPTION_HEADING},
    {"stdout", 'c', OPTION_FLAG, AT(to_stdout), NULL, "write to standard output", NULL},
    TOOL_OUTPUT_OPTION("write FILE, whose ending picks the codec"),
    {"keep", 'k', OPTION_FLAG, AT(keeps), NULL, "keep the sources (the default)", NULL},
    {"rm", 0, OPTION_FLAG, AT(removes), NULL, "remove each source, if unchanged, when done", NULL},
    {"force", 'f', OPTION_FLAG, AT(forces), NULL, "replace files; with -dc, copy plain input", NULL},
    {"General:", .type = OPTION_HEADING},
    {"quiet", 'q', OPTION_FLAG, AT(quiet), NULL, "show no warnings and no progress", NULL},
    {"verbose", 'v', OPTION_FLAG, AT(verbose), NULL, "show each file's sizes", NULL},
    TOOL_SPLIT_OPTIONS,
    TOOL_JOBS_OPTION,
    TOOL_STATS_OPTION,
    {0},
};

static const Command command = {
    "tcompress",
    "[OPTION]... [FILE]...",
    "compress and decompress, on all threads, in splittable form",
    "  tcompress --rm access.log.1\n"
    "  tcompress -dc access.log.2.gz old.log.bz2 | less\n"
    "  tcompress -C zstd access.log.2.gz\n"
    "  tar -I tcompress -cf logs.tar.gz logs\n",
    options,
};

static bool choose_codec(Settings *settings, Error *error) {
    const char *output = settings->tool.output;
    const Codec *named = output ? codec_for_path(output) : NULL;
    /* `tar -I 'tcompress -C zstd'` adds -d to read, so -C must then do no harm. */
    if (settings->decompresses)
        return !named || error_usage(error, "%s would not be compressed; to recode, leave out -d", output);
    settings->recodes = settings->codec_index != UNSET || named;
    if (settings->codec_index != UNSET)
        settings->codec = codecs[settings->codec_index];
    else
        settings->codec = named ? named : &codec_gzip;
    if (named && strcmp(named->ending, settings->codec->ending) != 0)
        return error_usage(error, "-C %s does not go with the name %s", settings->codec->name, output);
    if (!codec_check_built(settings->codec, error))
        return false;
    int most = settings->codec->encoding->max_level;
    return settings->level == UNSET || (settings->level >= 1 && settings->level <= most) ||
           error_usage(error, "%s has the levels 1 to %d", settings->codec->name, most);
}

static bool check_combination(const Settings *settings, Error *error) {
    const Tool *tool = &settings->tool;
    if (tool->output && (settings->to_stdout || settings->only_looks))
        return error_usage(error, "-o does not go with -c, -t or -l");
    if (settings->removes &&
        (settings->keeps || settings->to_stdout || settings->only_looks || tool->split || tool->range))
        return error_usage(error, "--rm does not go with -k, -c, -t, -l, --split or --range");
    if ((tool->split || tool->range) && (settings->lists || !(settings->to_stdout || tool->output || settings->tests)))
        return error_usage(error, "--split and --range need -c, -o or -t");
    return true;
}

bool settings_read(Settings *settings, int argc, char **argv, Error *error) {
    *settings = (Settings){.codec_index = UNSET, .level = UNSET};
    Tool *tool = &settings->tool;
    if (!tool_start(tool, &command, argc, argv, error))
        return false;
    settings->only_looks = settings->tests || settings->lists;
    settings->decompresses |= settings->only_looks;
    settings->to_stdout |= tool->output_is_dash;
    tool->decompression.counts_blocks = settings->lists;
    return choose_codec(settings, error) && check_combination(settings, error);
}
