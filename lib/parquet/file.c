#include "parquet/file.h"

#include "base/file.h"
#include "base/text.h"
#include "parquet/thrift.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    TRAILER_SIZE = 8,
    USUAL_SCHEMA_SIZE = 8 * 1024,
    DICTIONARY_ENCODINGS = 1 << ENCODING_PLAIN_DICTIONARY | 1 << ENCODING_RLE_DICTIONARY
};

typedef struct {
    ParquetFile *file;
    Buffer elements, groups, chunks, orders;
    Slice spark_version;
    bool is_encrypted, has_outside_chunks;
    bool stops_at_schema;
} Footer;

static void read_logical(Thrift *field, Element *element) {
    for (Thrift member = thrift_struct(field); thrift_next(&member);) {
        element->logical = member.id > 0 && member.id <= LOGICAL_FLOAT16 ? (Logical)member.id : LOGICAL_BSON;
        bool is_time = member.id == LOGICAL_TIME || member.id == LOGICAL_TIMESTAMP;
        for (Thrift detail = thrift_struct(&member); thrift_next(&detail);) {
            if (member.id == LOGICAL_DECIMAL && detail.id == DECIMAL_TYPE_SCALE)
                element->scale = thrift_integer(&detail);
            else if (member.id == LOGICAL_DECIMAL && detail.id == DECIMAL_TYPE_PRECISION)
                element->precision = thrift_integer(&detail);
            else if (is_time && detail.id == TIME_TYPE_IS_UTC)
                element->is_local = !thrift_boolean(&detail);
            else if (is_time && detail.id == TIME_TYPE_UNIT)
                element->scale = DIGITS_PER_TIME_UNIT * (int64_t)thrift_union_member(&detail);
            else if (member.id == LOGICAL_INTEGER && detail.id == INTEGER_TYPE_IS_SIGNED)
                element->is_unsigned = !thrift_boolean(&detail);
        }
    }
}

static void apply_converted(int64_t converted, Element *element) {
    static const Logical meanings[] = {
        LOGICAL_STRING, LOGICAL_MAP,       LOGICAL_MAP,       LOGICAL_LIST,
        LOGICAL_ENUM,   LOGICAL_DECIMAL,   LOGICAL_DATE,      LOGICAL_TIME,
        LOGICAL_TIME,   LOGICAL_TIMESTAMP, LOGICAL_TIMESTAMP, [CONVERTED_JSON] = LOGICAL_JSON,
        LOGICAL_BSON,   LOGICAL_INTERVAL,
    };
    if (converted < 0 || converted >= (int64_t)COUNT_OF(meanings))
        return;
    element->logical = meanings[converted];
    element->is_unsigned = converted >= CONVERTED_UINT_8 && converted <= CONVERTED_UINT_64;
    if (converted >= CONVERTED_TIME_MILLIS && converted <= CONVERTED_TIMESTAMP_MICROS)
        element->scale = converted == CONVERTED_TIME_MILLIS || converted == CONVERTED_TIMESTAMP_MILLIS ? 3 : 6;
}

static Element read_element(Thrift *item) {
    Element element = {.physical = PHYSICAL_NONE};
    int64_t converted = CONVERTED_NONE;
    for (Thrift field = thrift_struct(item); thrift_next(&field);)
        switch (field.id) {
        case ELEMENT_PHYSICAL: element.physical = (Physical)thrift_integer(&field); break;
        case ELEMENT_FIXED_SIZE: element.fixed_size = thrift_integer(&field); break;
        case ELEMENT_REPETITION: element.repetition = (Repetition)thrift_integer(&field); break;
        case ELEMENT_NAME: element.name = thrift_binary(&field); break;
        case ELEMENT_CHILD_COUNT: element.child_count = thrift_integer(&field); break;
        case ELEMENT_CONVERTED: converted = thrift_integer(&field); break;
        case ELEMENT_SCALE: element.scale = thrift_integer(&field); break;
        case ELEMENT_PRECISION: element.precision = thrift_integer(&field); break;
        case ELEMENT_LOGICAL: read_logical(&field, &element); break;
        default: break;
        }
    if (element.logical == LOGICAL_NONE)
        apply_converted(converted, &element);
    return element;
}

static void read_statistics(Thrift *item, Statistics *statistics) {
    for (Thrift field = thrift_struct(item); thrift_next(&field);)
        switch (field.id) {
        case STATISTICS_OLD_MAX: statistics->old_max = thrift_binary(&field); break;
        case STATISTICS_OLD_MIN: statistics->old_min = thrift_binary(&field); break;
        case STATISTICS_NULLS: statistics->nulls = thrift_integer(&field); break;
        case STATISTICS_MAX: statistics->max = thrift_binary(&field); break;
        case STATISTICS_MIN: statistics->min = thrift_binary(&field); break;
        case STATISTICS_NANS: statistics->nans = thrift_integer(&field); break;
        default: break;
        }
}

static uint32_t encoding_bit(int64_t encoding) { return 1U << (encoding >= 0 && encoding < 31 ? encoding : 31); }

static bool has_only_codes(Thrift *list) {
    uint32_t used = 0;
    for (Thrift item = thrift_list(list); thrift_next(&item);) {
        int64_t type = PAGE_DATA, encoding = ENCODING_PLAIN;
        for (Thrift field = thrift_struct(&item); thrift_next(&field);) {
            if (field.id == PAGE_COUNT_TYPE)
                type = thrift_integer(&field);
            else if (field.id == PAGE_COUNT_ENCODING)
                encoding = thrift_integer(&field);
        }
        if (type == PAGE_DATA || type == PAGE_DATA_V2)
            used |= encoding_bit(encoding);
    }
    return used && !(used & ~DICTIONARY_ENCODINGS);
}

static void read_chunk_details(Thrift *item, Chunk *chunk) {
    int64_t dictionary_offset = 0;
    for (Thrift field = thrift_struct(item); thrift_next(&field);)
        switch (field.id) {
        case METADATA_ENCODINGS:
            for (Thrift encoding = thrift_list(&field); thrift_next(&encoding);)
                chunk->encodings |= encoding_bit(thrift_integer(&encoding));
            break;
        case METADATA_PACKING: chunk->packing = (Packing)thrift_integer(&field); break;
        case METADATA_VALUES: chunk->values = thrift_integer(&field); break;
        case METADATA_PLAIN_SIZE: chunk->plain_size = thrift_integer(&field); break;
        case METADATA_SIZE: chunk->bytes.size = thrift_integer(&field); break;
        case METADATA_DATA_OFFSET: chunk->bytes.offset = thrift_integer(&field); break;
        case METADATA_DICTIONARY_OFFSET: dictionary_offset = thrift_integer(&field); break;
        case METADATA_STATISTICS: read_statistics(&field, &chunk->statistics); break;
        case METADATA_PAGE_COUNTS: chunk->only_codes = has_only_codes(&field); break;
        case METADATA_BLOOM_OFFSET: chunk->bloom_offset = thrift_integer(&field); break;
        default: break;
        }
    /* Some writers mean "none" by an offset of 0. */
    if (dictionary_offset > 0 && (dictionary_offset < chunk->bytes.offset || !chunk->bytes.offset))
        chunk->bytes.offset = dictionary_offset;
    /* Under the old numbering the dictionary page is not PLAIN, so a fallback would show. */
    chunk->only_codes |=
        (chunk->encodings & ~(1U << ENCODING_RLE | 1U << ENCODING_BIT_PACKED)) == 1U << ENCODING_PLAIN_DICTIONARY;
}

static void read_chunk(Footer *footer, Thrift *item) {
    Chunk chunk = {.values = -1, .statistics = {.nulls = -1, .nans = -1}};
    for (Thrift field = thrift_struct(item); thrift_next(&field);)
        switch (field.id) {
        case CHUNK_FILE_PATH: footer->has_outside_chunks |= thrift_binary(&field).size > 0; break;
        case CHUNK_METADATA: read_chunk_details(&field, &chunk); break;
        case CHUNK_OFFSET_INDEX: chunk.offset_index.offset = thrift_integer(&field); break;
        case CHUNK_OFFSET_INDEX_SIZE: chunk.offset_index.size = thrift_integer(&field); break;
        case CHUNK_COLUMN_INDEX: chunk.column_index.offset = thrift_integer(&field); break;
        case CHUNK_COLUMN_INDEX_SIZE: chunk.column_index.size = thrift_integer(&field); break;
        case CHUNK_ENCRYPTION: footer->is_encrypted = true; break;
        default: break;
        }
    /* A chunk without its details is a byte in the footer, and must not be worth far more in memory. */
    if (chunk.values < 0 || chunk.bytes.offset < 0 || chunk.bytes.size < 0)
        cursor_fail(item->cursor);
    buffer_append(&footer->chunks, &chunk, sizeof chunk);
}

static void read_group(Footer *footer, Thrift *item) {
    RowGroup group = {.rows = -1};
    for (Thrift field = thrift_struct(item); thrift_next(&field);)
        switch (field.id) {
        case ROW_GROUP_CHUNKS:
            for (Thrift chunk = thrift_list(&field); thrift_next(&chunk); group.chunk_count++)
                read_chunk(footer, &chunk);
            break;
        case ROW_GROUP_ROWS: group.rows = thrift_integer(&field); break;
        case ROW_GROUP_SIZE: group.size = thrift_integer(&field); break;
        default: break;
        }
    if (group.rows < 0)
        cursor_fail(item->cursor);
    buffer_append(&footer->groups, &group, sizeof group);
}

static void read_key_value(Footer *footer, Thrift *item) {
    Slice key = {0}, value = {0};
    for (Thrift field = thrift_struct(item); thrift_next(&field);) {
        if (field.id == PAIR_KEY)
            key = thrift_binary(&field);
        else if (field.id == PAIR_VALUE)
            value = thrift_binary(&field);
    }
    if (slice_equal(key, slice_of("org.apache.spark.version")))
        footer->spark_version = value;
    footer->file->julian_dates |= slice_equal(key, slice_of("org.apache.spark.legacyDateTime"));
    footer->file->julian_int96 |= slice_equal(key, slice_of("org.apache.spark.legacyINT96"));
}

static void read_list_item(Footer *footer, int id, Thrift *item) {
    if (id == FOOTER_SCHEMA) {
        Element element = read_element(item);
        buffer_append(&footer->elements, &element, sizeof element);
        if (!element.name.data)
            cursor_fail(item->cursor);
    } else if (id == FOOTER_GROUPS) {
        read_group(footer, item);
    } else if (id == FOOTER_KEY_VALUES) {
        read_key_value(footer, item);
    } else if (id == FOOTER_ORDERS) {
        buffer_append_byte(&footer->orders, (uint8_t)thrift_union_member(item));
    }
}

static bool refuse_encrypted(Error *error) {
    return error_set(error, "the Parquet file is encrypted, and tuplekit cannot read those");
}

static bool read_footer(Footer *footer, Slice bytes, Error *error) {
    Cursor cursor = cursor_over(bytes);
    for (Thrift field = thrift_top(&cursor);
         !(footer->stops_at_schema && footer->elements.size) && thrift_next(&field);) {
        for (Thrift item = thrift_list(&field); thrift_next(&item);)
            read_list_item(footer, field.id, &item);
        if (field.id == FOOTER_ROWS)
            footer->file->rows = thrift_integer(&field);
        if (field.id == FOOTER_WRITER)
            footer->file->writer = thrift_binary(&field);
        footer->is_encrypted |= field.id == FOOTER_ENCRYPTION;
    }
    if (footer->is_encrypted)
        return refuse_encrypted(error);
    if (footer->has_outside_chunks)
        return error_set(error, "this is a summary of other Parquet files, and has no rows of its own");
    return (!cursor.failed || error_set(error, "the Parquet footer is damaged")) &&
           buffer_check(&footer->elements, error) && buffer_check(&footer->groups, error) &&
           buffer_check(&footer->chunks, error) && buffer_check(&footer->orders, error);
}

static bool check_group(const ParquetFile *file, RowGroup *group, Error *error) {
    if (group->chunk_count != file->leaf_count)
        return error_set(error, "its columns are not those of the schema");
    int64_t size = 0;
    for (uint32_t i = 0; i < file->leaf_count; i++) {
        const Chunk *chunk = &group->chunks[i];
        Slice name = file->leaves[i].path;
        if (group->rows && (chunk->bytes.offset < 4 || chunk->bytes.offset > file->data_end ||
                            chunk->bytes.size > file->data_end - chunk->bytes.offset))
            return error_set(error, "column '%s': its data lies outside the file", text_excerpt(name).text);
        if (file->leaves[i].max_repetition ? chunk->values < group->rows : chunk->values != group->rows)
            return error_set(error, "column '%s': it has %" PRId64 " values for %" PRId64 " rows",
                             text_excerpt(name).text, chunk->values, group->rows);
        size += group->rows ? chunk->bytes.size : 0;
    }
    group->size = group->size > 0 && group->size <= file->data_end ? group->size : size;
    int64_t start = file->leaf_count && group->rows ? group->chunks[0].bytes.offset : 0;
    group->midpoint = MIN(start + group->size / 2, file->data_end);
    return true;
}

static bool take_groups(Footer *footer, Error *error) {
    ParquetFile *file = footer->file;
    Chunk *chunks = arena_copy(&file->arena, footer->chunks.data, footer->chunks.size);
    file->groups = arena_copy(&file->arena, footer->groups.data, footer->groups.size);
    file->group_count = (uint32_t)BUFFER_COUNT(&footer->groups, RowGroup);
    if (!chunks || !file->groups)
        return error_memory(error);
    Int128 rows = 0;
    for (uint32_t i = 0; i < file->group_count; i++) {
        RowGroup *group = &file->groups[i];
        group->chunks = chunks + (size_t)i * file->leaf_count;
        rows += group->rows;
        if (!check_group(file, group, error))
            return error_place(error, "row group %u", i + 1);
    }
    /* The first versions of parquet-rs never filled in the total. */
    if (!file->rows && slice_starts_with(file->writer, slice_of("parquet-rs version 0.")))
        file->rows = (int64_t)rows;
    return rows == file->rows ||
           error_set(error, "the footer counts %" PRId64 " rows, but its row groups have %" PRId64, file->rows,
                     (int64_t)rows);
}

static void note_writer(const Footer *footer) {
    ParquetFile *file = footer->file;
    Slice prefix = slice_of("parquet-mr version 1."), spark = footer->spark_version;
    if (slice_starts_with(file->writer, prefix)) {
        Slice minor = slice_from(file->writer, prefix.size);
        file->is_old_parquet_mr = minor.size < 2 || (minor.data[0] < '8' && !is_digit(minor.data[1]));
    }
    file->is_old_parquet_mr |= slice_equal(file->writer, slice_of("parquet-mr"));
    file->julian_dates |= spark.size && slice_compare(spark, slice_of("3.0.0")) < 0;
    file->julian_int96 |= spark.size && slice_compare(spark, slice_of("3.1.0")) < 0;
    for (uint32_t i = 0; footer->orders.size == file->leaf_count && i < file->leaf_count; i++)
        file->leaves[i].order = footer->orders.data[i];
}

static bool fetch_footer(ParquetFile *file, size_t most, Slice *bytes, Error *error) {
    uint8_t trailer[TRAILER_SIZE] = {0};
    if (file->size >= 4 + TRAILER_SIZE &&
        !file_read_at(file->descriptor, trailer, sizeof trailer, file->size - sizeof trailer, error))
        return false;
    if (memcmp(trailer + 4, PARQUET_ENCRYPTED_MAGIC, 4) == 0)
        return refuse_encrypted(error);
    if (memcmp(trailer + 4, PARQUET_MAGIC, 4) != 0)
        return error_set(error, "the Parquet file has no footer: it is cut short, or still being written");
    size_t size = load32(trailer);
    if (size > file->size - 4 - TRAILER_SIZE)
        return error_set(error, "the Parquet footer is damaged: it claims to be larger than the file");
    if (size > PARQUET_MAX_FOOTER)
        return error_set(error, "the Parquet footer is over the limit of %d MiB", PARQUET_MAX_FOOTER >> 20);
    file->data_end = (int64_t)(file->size - TRAILER_SIZE - size);
    size = MIN(size, most);
    uint8_t *room = arena_allocate(&file->arena, size);
    *bytes = (Slice){room, size};
    return room ? file_read_at(file->descriptor, room, size, (uint64_t)file->data_end, error) : error_memory(error);
}

static bool open_file(ParquetFile *file, int descriptor, bool stops_at_schema, Error *error) {
    struct stat status;
    *file = (ParquetFile){.descriptor = descriptor, .identity = dictionary_new_identity()};
    if (fstat(descriptor, &status) != 0)
        return error_system(error, "cannot read");
    file->size = (uint64_t)status.st_size;
    Footer footer = {.file = file, .stops_at_schema = stops_at_schema};
    Slice bytes;
    bool opened = fetch_footer(file, stops_at_schema ? USUAL_SCHEMA_SIZE : SIZE_MAX, &bytes, error) &&
                  read_footer(&footer, bytes, error) &&
                  parquet_build_schema(file, BUFFER_ITEMS(&footer.elements, Element),
                                       BUFFER_COUNT(&footer.elements, Element), error) &&
                  take_groups(&footer, error);
    if (opened)
        note_writer(&footer);
    buffer_free(&footer.elements);
    buffer_free(&footer.groups);
    buffer_free(&footer.chunks);
    buffer_free(&footer.orders);
    return opened;
}

bool parquet_open(ParquetFile *file, int descriptor, Error *error) { return open_file(file, descriptor, false, error); }

bool parquet_open_schema(ParquetFile *file, int descriptor, Error *error) {
    if (open_file(file, descriptor, true, error))
        return true;
    parquet_close(file);
    return parquet_open(file, descriptor, error);
}

void parquet_close(ParquetFile *file) { arena_free(&file->arena); }
