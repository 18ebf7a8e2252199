#include "common/output_format.h"

#include "base/file.h"
#include "codec/codec.h"

static const struct {
    const char *name;
    const TextFormat *text;
} formats[] = {
    [OUTPUT_TABLE] = {"table", &text_visible}, [OUTPUT_TSV] = {"tsv", &text_tsv},
    [OUTPUT_CSV] = {"csv", &text_csv},         [OUTPUT_EXCEL] = {"excel", &text_excel},
    [OUTPUT_JSONL] = {"jsonl", &text_jsonl},   [OUTPUT_JSON] = {"json", &text_json},
    [OUTPUT_LINES] = {"lines", &text_lines},   [OUTPUT_PIG] = {"pig", &text_pig},
    [OUTPUT_PARQUET] = {"parquet", NULL},      [OUTPUT_TUPLES] = {"tuples", NULL},
};

const char *output_format_name(int format) { return format < (int)COUNT_OF(formats) ? formats[format].name : NULL; }

const TextFormat *output_format_text(OutputFormat format) { return formats[format].text; }

OutputFormat output_format_choose(int asked, const char *path) {
    static const struct {
        const char *ending;
        OutputFormat format;
    } endings[] = {
        {".parquet", OUTPUT_PARQUET}, {".tup", OUTPUT_TUPLES},  {".tsv", OUTPUT_TSV},
        {".csv", OUTPUT_CSV},         {".jsonl", OUTPUT_JSONL}, {".ndjson", OUTPUT_JSONL},
        {".json", OUTPUT_JSON},       {".txt", OUTPUT_TEXT},    {".log", OUTPUT_TEXT},
    };
    if (asked != OUTPUT_UNSET)
        return (OutputFormat)asked;
    for (size_t i = 0; path && i < COUNT_OF(endings); i++)
        if (file_name_ends_with(codec_strip_ending(path), endings[i].ending))
            return endings[i].format;
    return OUTPUT_UNSET;
}

bool output_format_check_path(OutputFormat format, const char *path, Error *error) {
    const Codec *codec = format == OUTPUT_PARQUET ? codec_for_path(path) : NULL;
    return !codec || error_usage(error, "%s: Parquet is compressed inside, so leave off %s", path, codec->ending);
}
