/* How a file stores its columns, for people to read. */
#include "base/text.h"
#include "parquet/bounds.h"
#include "tuple/value_text.h"

#include <inttypes.h>

static void append_bound(Buffer *out, const char *label, const Value *value) {
    Buffer text = {0};
    value_append_text(&text, value, &(TextContext){0});
    if (value->kind)
        buffer_printf(out, ", %s %s", label, text_excerpt(buffer_slice(&text)).text);
    buffer_free(&text);
}

static void describe_chunk(const ParquetFile *file, uint32_t group, uint32_t leaf, Buffer *out, Arena *arena) {
    static const char *const physicals[] = {"BOOLEAN", "INT32",  "INT64",      "INT96",
                                            "FLOAT",   "DOUBLE", "BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"};
    static const char *const packings[] = {"UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "LZ4", "ZSTD", "LZ4_RAW"};
    static const char *const encodings[] = {
        "PLAIN",          "GROUP_VAR_INT",       "PLAIN_DICTIONARY",        "RLE",
        "BIT_PACKED",     "DELTA_BINARY_PACKED", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY",
        "RLE_DICTIONARY", "BYTE_STREAM_SPLIT"};
    const Chunk *chunk = &file->groups[group].chunks[leaf];
    buffer_printf(out, "  %s: %s, %s,", text_excerpt(file->leaves[leaf].path).text,
                  physicals[file->leaves[leaf].element->physical],
                  chunk->packing < PACKING_COUNT ? packings[chunk->packing] : "unknown codec");
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        if (chunk->encodings >> i & 1)
            buffer_printf(out, " %s", encodings[i]);
    buffer_printf(out, ", %" PRId64 " bytes (%" PRId64 " uncompressed)", chunk->bytes.size, chunk->plain_size);
    if (chunk->statistics.nulls >= 0)
        buffer_printf(out, ", %" PRId64 " nulls", chunk->statistics.nulls);
    Bounds bounds = parquet_chunk_bounds(file, group, leaf, arena);
    append_bound(out, "min", &bounds.min);
    append_bound(out, "max", &bounds.max);
    buffer_printf(out, "%s%s\n", chunk->column_index.offset ? ", page index" : "",
                  chunk->bloom_offset ? ", Bloom filter" : "");
}

void parquet_describe(const ParquetFile *file, Buffer *out) {
    Arena arena = {0};
    buffer_printf(out, "Parquet, %" PRId64 " rows in %u row group%s, written by %s\n", file->rows, file->group_count,
                  file->group_count == 1 ? "" : "s",
                  file->writer.size ? text_excerpt(file->writer).text : "an unnamed program");
    for (uint32_t group = 0; group < file->group_count; group++, arena_reset(&arena)) {
        buffer_printf(out, "row group %u: %" PRId64 " rows, %" PRId64 " bytes\n", group + 1, file->groups[group].rows,
                      file->groups[group].size);
        for (uint32_t leaf = 0; leaf < file->leaf_count; leaf++)
            describe_chunk(file, group, leaf, out, &arena);
    }
    arena_free(&arena);
}
