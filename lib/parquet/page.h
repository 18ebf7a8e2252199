/* Page headers, and getting at a page's plain bytes. */
#ifndef PARQUET_PAGE_H
#define PARQUET_PAGE_H

#include "codec/codec.h"
#include "parquet/file.h"

typedef struct {
    PageType type;
    Extent body;
    int64_t plain_size, values, rows; /* `rows` is -1 if the header does not say */
    Encoding encoding, definition_encoding, repetition_encoding;
    int64_t definition_size, repetition_size; /* in version 2 */
    bool is_compressed, has_crc;
    uint32_t crc;
} PageHeader;

/* One thread's, for all its columns. Zero-initialise it. */
typedef struct {
    Buffer stored;
    Decoder decoders[PACKING_COUNT + 1];
    uint64_t bytes_read;
} PageReader;

bool page_read_header(PageReader *reader, const ParquetFile *file, int64_t offset, PageHeader *header, Error *error);
/* Checks and decompresses. In version 2 the levels come first, as they are stored. */
bool page_read_body(PageReader *reader, const ParquetFile *file, Packing packing, const PageHeader *header,
                    Buffer *plain, Error *error);
void page_reader_free(PageReader *reader);

/* The size of a stored value, or 0 for booleans and byte arrays. */
size_t element_width(const Element *element);

/*
 * Rewrites the values of an encoding that has no reader of its own as PLAIN ones, of which there are at most
 * `most`. `previous` is the last byte array of the page before, and becomes this page's.
 */
bool page_transcode(const Element *element, Encoding encoding, Slice values, size_t most, Buffer *plain,
                    Buffer *previous, Error *error);

#endif
