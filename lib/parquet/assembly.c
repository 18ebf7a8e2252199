#include "parquet/assembly.h"

enum { WRITE_SIZE = 256 * 1024 };

/* A stored chunk, whose list of pages it borrows, and the sums over them. */
typedef struct {
    const Branch *leaf;
    Physical physical;
    WrittenPage dictionary; /* of no size if there is none */
    const WrittenPage *pages;
    size_t page_count;
    Slice bloom;
    uint64_t size, plain_size, levels, nulls, coded_pages;
    Extremes extremes;
} StoredChunk;

static bool fetch_chunk(Assembly *assembly, size_t leaf, ChunkPlace place, StoredChunk *chunk, Error *error) {
    assembly->list.size = 0;
    if (!stash_fetch(&assembly->store->stash, place.offset, (size_t)place.pages_size + place.bloom_size,
                     &assembly->list, error))
        return false;
    WrittenPage *pages = BUFFER_ITEMS(&assembly->list, WrittenPage);
    *chunk = (StoredChunk){.leaf = layout_leaf(assembly->layout, leaf),
                           .pages = pages,
                           .bloom = slice_from(buffer_slice(&assembly->list), place.pages_size)};
    chunk->physical = typing_physical(&chunk->leaf->type);
    for (const WrittenPage *page = pages; page < pages + place.pages_size / sizeof *pages; page++) {
        chunk->size += page->size;
        chunk->plain_size += page->plain_size;
        if (page->type == PAGE_DICTIONARY) {
            chunk->dictionary = *page;
            continue;
        }
        chunk->levels += page->levels;
        chunk->nulls += page->nulls;
        chunk->coded_pages += page->encoding == ENCODING_RLE_DICTIONARY;
        extremes_merge(&chunk->extremes, chunk->physical, &page->bounds);
        pages[chunk->page_count++] = *page;
    }
    return true;
}

static uint64_t position(const Assembly *assembly) { return assembly->written + assembly->out.size; }

static bool write_out(Assembly *assembly, size_t least, Error *error) {
    Slice bytes = buffer_slice(&assembly->out);
    if (bytes.size < least)
        return buffer_check(&assembly->out, error);
    assembly->written += bytes.size;
    assembly->out.size = 0;
    return buffer_check(&assembly->out, error) && output_file_write(assembly->file, bytes, error);
}

static bool copy_page(Assembly *assembly, const WrittenPage *page, Error *error) {
    return stash_fetch(&assembly->store->stash, page->offset, page->size, &assembly->out, error) &&
           write_out(assembly, WRITE_SIZE, error);
}

/* Appends nothing if a page with values has no bounds. */
static void append_column_index(Buffer *out, const StoredChunk *chunk) {
    const WrittenPage *pages = chunk->pages;
    size_t count = chunk->page_count, start = out->size;
    bool bounded = !chunk->extremes.has_nan;
    ThriftWriter index = {out, 0};
    thrift_put_list(&index, INDEX_NULL_PAGES, THRIFT_TRUE, count);
    for (size_t i = 0; i < count; i++)
        buffer_append_byte(out, pages[i].bounds.has_values ? THRIFT_FALSE : THRIFT_TRUE);
    for (int id = INDEX_MINS; id <= INDEX_MAXES; id++) {
        thrift_put_list(&index, id, THRIFT_BINARY, count);
        for (size_t i = 0; i < count; i++) {
            Extremes bounds = pages[i].bounds;
            bounded &= !bounds.has_values || extremes_round(&bounds, chunk->physical);
            buffer_append_text(out, extreme_slice(id == INDEX_MINS ? &bounds.min : &bounds.max));
        }
    }
    thrift_put_integer(&index, INDEX_ORDER, THRIFT_I32, BOUNDARY_UNORDERED);
    thrift_put_list(&index, INDEX_NULLS, THRIFT_I64, count);
    for (size_t i = 0; i < count; i++)
        buffer_append_varint(out, zigzag_encode(pages[i].nulls));
    thrift_end(&index);
    out->size = bounded ? out->size : start;
}

static void append_offset_index(Buffer *out, const StoredChunk *chunk, uint64_t offset) {
    ThriftWriter index = {out, 0};
    uint64_t row = 0;
    thrift_put_list(&index, OFFSET_INDEX_LOCATIONS, THRIFT_STRUCT, chunk->page_count);
    for (const WrittenPage *page = chunk->pages; page < chunk->pages + chunk->page_count; page++) {
        ThriftWriter place = {out, 0};
        thrift_put_integer(&place, LOCATION_OFFSET, THRIFT_I64, (int64_t)offset);
        thrift_put_integer(&place, LOCATION_SIZE, THRIFT_I32, (int64_t)page->size);
        thrift_put_integer(&place, LOCATION_FIRST_ROW, THRIFT_I64, (int64_t)row);
        thrift_end(&place);
        offset += page->size;
        row += page->rows;
    }
    thrift_end(&index);
}

static void append_statistics(ThriftWriter *metadata, const StoredChunk *chunk) {
    ThriftWriter statistics = thrift_put_struct(metadata, METADATA_STATISTICS);
    Extremes bounds = chunk->extremes;
    thrift_put_integer(&statistics, STATISTICS_NULLS, THRIFT_I64, (int64_t)chunk->nulls);
    if (extremes_round(&bounds, chunk->physical)) {
        thrift_put_binary(&statistics, STATISTICS_MAX, extreme_slice(&bounds.max));
        thrift_put_binary(&statistics, STATISTICS_MIN, extreme_slice(&bounds.min));
        thrift_put_boolean(&statistics, STATISTICS_IS_MAX_EXACT, chunk->extremes.max.size <= EXTREME_SIZE);
        thrift_put_boolean(&statistics, STATISTICS_IS_MIN_EXACT, chunk->extremes.min.size <= EXTREME_SIZE);
        if (kind_is_real(chunk->leaf->type.kind))
            thrift_put_integer(&statistics, STATISTICS_NANS, THRIFT_I64, 0);
    }
    thrift_end(&statistics);
}

static void append_page_count(Buffer *out, PageType type, Encoding encoding, uint64_t pages) {
    ThriftWriter count = {out, 0};
    thrift_put_integer(&count, PAGE_COUNT_TYPE, THRIFT_I32, type);
    thrift_put_integer(&count, PAGE_COUNT_ENCODING, THRIFT_I32, encoding);
    thrift_put_integer(&count, PAGE_COUNT_PAGES, THRIFT_I32, (int64_t)pages);
    thrift_end(&count);
}

/* Tells readers whether the dictionary has every value, so that they may filter on it alone. */
static void append_page_counts(ThriftWriter *metadata, const StoredChunk *chunk) {
    uint64_t plain_pages = chunk->page_count - chunk->coded_pages;
    thrift_put_list(metadata, METADATA_PAGE_COUNTS, THRIFT_STRUCT, (chunk->coded_pages ? 2 : 0) + (plain_pages > 0));
    if (chunk->coded_pages) {
        append_page_count(metadata->out, PAGE_DICTIONARY, ENCODING_PLAIN, 1);
        append_page_count(metadata->out, PAGE_DATA, ENCODING_RLE_DICTIONARY, chunk->coded_pages);
    }
    if (plain_pages)
        append_page_count(metadata->out, PAGE_DATA, ENCODING_PLAIN, plain_pages);
}

/* An offset, and in the next field a size. */
static void put_extent(ThriftWriter *writer, int id, uint64_t start, uint64_t end) {
    if (end > start) {
        thrift_put_integer(writer, id, THRIFT_I64, (int64_t)start);
        thrift_put_integer(writer, id + 1, THRIFT_I32, (int64_t)(end - start));
    }
}

/* For a chunk that was written at `offset`: writes its indexes, and keeps its ColumnChunk for the footer. */
static void describe(Assembly *assembly, const StoredChunk *chunk, uint64_t offset) {
    Buffer *footer = &assembly->groups;
    uint64_t data_offset = offset + chunk->dictionary.size, bloom = position(assembly);
    buffer_append_slice(&assembly->out, chunk->bloom);
    uint64_t column_index = position(assembly);
    append_column_index(&assembly->out, chunk);
    uint64_t offset_index = position(assembly);
    append_offset_index(&assembly->out, chunk, data_offset);

    ThriftWriter column = {footer, 0};
    thrift_put_integer(&column, CHUNK_FILE_OFFSET, THRIFT_I64, 0);
    ThriftWriter metadata = thrift_put_struct(&column, CHUNK_METADATA);
    thrift_put_integer(&metadata, METADATA_PHYSICAL, THRIFT_I32, chunk->physical);
    static const Encoding encodings[] = {ENCODING_PLAIN, ENCODING_RLE, ENCODING_RLE_DICTIONARY};
    size_t encoding_count = COUNT_OF(encodings) - !chunk->coded_pages;
    thrift_put_list(&metadata, METADATA_ENCODINGS, THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        buffer_append_varint(footer, zigzag_encode(encodings[i]));
    layout_append_path(&metadata, METADATA_PATH, chunk->leaf);
    thrift_put_integer(&metadata, METADATA_PACKING, THRIFT_I32, page_packing());
    thrift_put_integer(&metadata, METADATA_VALUES, THRIFT_I64, (int64_t)chunk->levels);
    thrift_put_integer(&metadata, METADATA_PLAIN_SIZE, THRIFT_I64, (int64_t)chunk->plain_size);
    thrift_put_integer(&metadata, METADATA_SIZE, THRIFT_I64, (int64_t)chunk->size);
    thrift_put_integer(&metadata, METADATA_DATA_OFFSET, THRIFT_I64, (int64_t)data_offset);
    if (chunk->coded_pages)
        thrift_put_integer(&metadata, METADATA_DICTIONARY_OFFSET, THRIFT_I64, (int64_t)offset);
    append_statistics(&metadata, chunk);
    append_page_counts(&metadata, chunk);
    put_extent(&metadata, METADATA_BLOOM_OFFSET, bloom, column_index);
    thrift_end(&metadata);
    put_extent(&column, CHUNK_OFFSET_INDEX, offset_index, position(assembly));
    put_extent(&column, CHUNK_COLUMN_INDEX, column_index, offset_index);
    thrift_end(&column);
}

static void begin_file(Assembly *assembly) {
    if (!position(assembly))
        buffer_append_string(&assembly->out, PARQUET_MAGIC);
}

/* Its indexes follow each group, so that only the footer waits in memory. */
bool assembly_add_group(Assembly *assembly, const ChunkPlace *places, uint64_t rows, Error *error) {
    begin_file(assembly);
    size_t leaf_count = layout_leaf_count(assembly->layout);
    uint64_t start = position(assembly), end = start, plain_size = 0;
    StoredChunk chunk;
    for (size_t leaf = 0; leaf < leaf_count; leaf++) {
        if (!fetch_chunk(assembly, leaf, places[leaf], &chunk, error) || !copy_page(assembly, &chunk.dictionary, error))
            return false;
        for (size_t i = 0; i < chunk.page_count; i++)
            if (!copy_page(assembly, &chunk.pages[i], error))
                return false;
    }
    ThriftWriter entry = {&assembly->groups, 0};
    thrift_put_list(&entry, ROW_GROUP_CHUNKS, THRIFT_STRUCT, leaf_count);
    for (size_t leaf = 0; leaf < leaf_count; leaf++) {
        if (!fetch_chunk(assembly, leaf, places[leaf], &chunk, error) || !write_out(assembly, WRITE_SIZE, error))
            return false;
        describe(assembly, &chunk, end);
        end += chunk.size;
        plain_size += chunk.plain_size;
    }
    thrift_put_integer(&entry, ROW_GROUP_PLAIN_SIZE, THRIFT_I64, (int64_t)plain_size);
    thrift_put_integer(&entry, ROW_GROUP_ROWS, THRIFT_I64, (int64_t)rows);
    thrift_put_integer(&entry, ROW_GROUP_OFFSET, THRIFT_I64, (int64_t)start);
    thrift_put_integer(&entry, ROW_GROUP_SIZE, THRIFT_I64, (int64_t)(end - start));
    thrift_end(&entry);
    assembly->rows += rows;
    assembly->group_count++;
    return buffer_check(&assembly->groups, error);
}

bool assembly_finish(Assembly *assembly, Error *error) {
    begin_file(assembly);
    Buffer *out = &assembly->out;
    size_t start = out->size, leaf_count = layout_leaf_count(assembly->layout);
    ThriftWriter footer = {out, 0};
    thrift_put_integer(&footer, FOOTER_VERSION, THRIFT_I32, 1);
    layout_append_schema(&footer, FOOTER_SCHEMA, assembly->layout);
    thrift_put_integer(&footer, FOOTER_ROWS, THRIFT_I64, (int64_t)assembly->rows);
    thrift_put_list(&footer, FOOTER_GROUPS, THRIFT_STRUCT, assembly->group_count);
    buffer_append_slice(out, buffer_slice(&assembly->groups));
    thrift_put_binary(&footer, FOOTER_WRITER, slice_of("tuplekit version " TUPLEKIT_VERSION));
    thrift_put_list(&footer, FOOTER_ORDERS, THRIFT_STRUCT, leaf_count);
    for (size_t i = 0; i < leaf_count; i++) {
        ThriftWriter order = {out, 0};
        ThriftWriter member = thrift_put_struct(&order, ORDER_BY_TYPE);
        thrift_end(&member);
        thrift_end(&order);
    }
    thrift_end(&footer);
    if (out->size - start > PARQUET_MAX_FOOTER)
        return error_set(error, "the Parquet footer is over the limit of %d MiB; write several files",
                         PARQUET_MAX_FOOTER >> 20);
    buffer_append_number(out, out->size - start, 4);
    buffer_append_string(out, PARQUET_MAGIC);
    return write_out(assembly, 0, error);
}

void assembly_free(Assembly *assembly) {
    buffer_free(&assembly->out);
    buffer_free(&assembly->groups);
    buffer_free(&assembly->list);
}
