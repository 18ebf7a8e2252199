#include "parquet/page.h"

#include "base/file.h"
#include "codec/flate.h"
#include "parquet/thrift.h"

#include <inttypes.h>

enum { USUAL_HEADER = 256, MAX_HEADER = 16 * 1024 * 1024, BEST_RATIO = 1100 };

size_t element_width(const Element *element) {
    static const size_t widths[PHYSICAL_NONE + 1] = {
        [PHYSICAL_INT32] = 4, [PHYSICAL_INT64] = 8, [PHYSICAL_INT96] = 12, [PHYSICAL_FLOAT] = 4, [PHYSICAL_DOUBLE] = 8};
    return element->physical == PHYSICAL_FIXED ? (size_t)element->fixed_size : widths[element->physical];
}

static void read_v1_details(Thrift *item, PageHeader *header) {
    for (Thrift field = thrift_struct(item); thrift_next(&field);)
        switch (field.id) {
        case V1_VALUES: header->values = thrift_integer(&field); break;
        case V1_ENCODING: header->encoding = (Encoding)thrift_integer(&field); break;
        case V1_DEFINITION_ENCODING: header->definition_encoding = (Encoding)thrift_integer(&field); break;
        case V1_REPETITION_ENCODING: header->repetition_encoding = (Encoding)thrift_integer(&field); break;
        default: break;
        }
}

static void read_v2_details(Thrift *item, PageHeader *header) {
    for (Thrift field = thrift_struct(item); thrift_next(&field);)
        switch (field.id) {
        case V2_VALUES: header->values = thrift_integer(&field); break;
        case V2_ROWS: header->rows = thrift_integer(&field); break;
        case V2_ENCODING: header->encoding = (Encoding)thrift_integer(&field); break;
        case V2_DEFINITION_SIZE: header->definition_size = thrift_integer(&field); break;
        case V2_REPETITION_SIZE: header->repetition_size = thrift_integer(&field); break;
        case V2_IS_COMPRESSED: header->is_compressed = thrift_boolean(&field); break;
        default: break;
        }
}

static void parse_header(Cursor *cursor, PageHeader *header) {
    *header = (PageHeader){.type = PAGE_INDEX, .body.size = -1, .plain_size = -1, .rows = -1, .is_compressed = true};
    for (Thrift field = thrift_top(cursor); thrift_next(&field);)
        switch (field.id) {
        case HEADER_TYPE: header->type = (PageType)thrift_integer(&field); break;
        case HEADER_PLAIN_SIZE: header->plain_size = thrift_integer(&field); break;
        case HEADER_SIZE: header->body.size = thrift_integer(&field); break;
        case HEADER_CRC:
            header->has_crc = true;
            header->crc = (uint32_t)thrift_integer(&field);
            break;
        case HEADER_DATA:
        case HEADER_DICTIONARY: read_v1_details(&field, header); break;
        case HEADER_DATA_V2: read_v2_details(&field, header); break;
        default: break;
        }
}

static bool is_sound(const PageHeader *header, int64_t data_end) {
    int64_t smaller = MIN(header->body.size, header->plain_size);
    return smaller >= 0 && header->body.size <= data_end - header->body.offset && header->values >= 0 &&
           header->values <= INT32_MAX && header->rows <= header->values && header->definition_size >= 0 &&
           header->repetition_size >= 0 && header->definition_size <= smaller &&
           header->repetition_size <= smaller - header->definition_size;
}

bool page_read_header(PageReader *reader, const ParquetFile *file, int64_t offset, PageHeader *header, Error *error) {
    size_t available = (size_t)MAX(file->data_end - offset, 0);
    /* A header's size is not stated, and its statistics may be long. */
    for (size_t size = USUAL_HEADER;; size *= 16) {
        size = MIN(size, available);
        uint8_t *bytes = buffer_reserve(&reader->stored, size);
        if (!(bytes ? file_read_at(file->descriptor, bytes, size, (uint64_t)offset, error) : error_memory(error)))
            return false;
        Cursor cursor = cursor_over((Slice){bytes, size});
        parse_header(&cursor, header);
        header->body.offset = offset + (cursor.at - bytes);
        if (!cursor.failed && is_sound(header, file->data_end))
            return true;
        if (!cursor.failed || size == available || size >= MAX_HEADER)
            return error_set(error, "offset %" PRId64 ": a page header is damaged", offset);
    }
}

static bool decode_with(PageReader *reader, size_t slot, const Codec *codec, Slice stored, uint8_t *to, size_t size,
                        Error *error) {
    Decoder *decoder = &reader->decoders[slot];
    return (decoder->state || decoder_open(decoder, codec, error)) &&
           decoder_run_whole(decoder, stored, to, size, error);
}

static bool decompress(PageReader *reader, Packing packing, Slice stored, uint8_t *to, size_t size, Error *error) {
    static const Codec *const codecs_by_packing[PACKING_COUNT] = {
        [PACKING_SNAPPY] = &codec_raw_snappy,  [PACKING_GZIP] = &codec_gzip, [PACKING_BROTLI] = &codec_brotli,
        [PACKING_OLD_LZ4] = &codec_hadoop_lz4, [PACKING_ZSTD] = &codec_zstd, [PACKING_LZ4] = &codec_raw_lz4,
    };
    if (packing >= PACKING_COUNT || !codecs_by_packing[packing])
        return error_set(error, "it is compressed with %s, which tuplekit cannot read",
                         packing == PACKING_LZO ? "LZO" : "an unknown codec");
    /* Writers have meant three different things by the old LZ4. */
    return decode_with(reader, packing, codecs_by_packing[packing], stored, to, size, error) ||
           (packing == PACKING_OLD_LZ4 && (decode_with(reader, PACKING_COUNT, &codec_lz4, stored, to, size, error) ||
                                           decode_with(reader, PACKING_LZ4, &codec_raw_lz4, stored, to, size, error)));
}

static bool read_body(PageReader *reader, const ParquetFile *file, Packing packing, const PageHeader *header,
                      Buffer *plain, Error *error) {
    size_t stored_size = (size_t)header->body.size,
           levels = (size_t)(header->definition_size + header->repetition_size);
    bool as_stored = packing == PACKING_NONE || !header->is_compressed;
    size_t size = as_stored ? stored_size : (size_t)header->plain_size;
    if (MAX(size, stored_size) > PARQUET_MAX_PAGE)
        return error_set(error, "a page is over the limit of %d MiB", PARQUET_MAX_PAGE >> 20);
    /* None of these three can shrink anything further. */
    if ((packing == PACKING_SNAPPY || packing == PACKING_GZIP || packing == PACKING_LZ4) &&
        size / BEST_RATIO > stored_size)
        return error_set(error, "a page header is damaged");
    plain->size = 0;
    uint8_t *to = buffer_extend(plain, size), *stored = as_stored ? to : buffer_reserve(&reader->stored, stored_size);
    if (!to || !stored)
        return error_memory(error);
    if (!file_read_at(file->descriptor, stored, stored_size, (uint64_t)header->body.offset, error))
        return false;
    reader->bytes_read += stored_size;
    if (header->has_crc && flate_crc32((Slice){stored, stored_size}) != header->crc)
        return error_set(error, "a page's checksum does not match");
    if (as_stored)
        return true;
    memcpy(to, stored, levels);
    return size == levels || decompress(reader, packing, (Slice){stored + levels, stored_size - levels}, to + levels,
                                        size - levels, error);
}

bool page_read_body(PageReader *reader, const ParquetFile *file, Packing packing, const PageHeader *header,
                    Buffer *plain, Error *error) {
    return read_body(reader, file, packing, header, plain, error) ||
           error_place(error, "offset %" PRId64, header->body.offset);
}

void page_reader_free(PageReader *reader) {
    buffer_free(&reader->stored);
    for (size_t i = 0; i < COUNT_OF(reader->decoders); i++)
        decoder_close(&reader->decoders[i]);
}
