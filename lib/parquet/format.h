/* The numbers that the Parquet format gives to things. */
#ifndef PARQUET_FORMAT_H
#define PARQUET_FORMAT_H

#include <stdbool.h>
#include <stddef.h>

#define PARQUET_MAGIC "PAR1"
#define PARQUET_ENCRYPTED_MAGIC "PARE"

enum { PARQUET_MAX_PAGE = 512 * 1024 * 1024, PARQUET_MAX_FOOTER = 256 * 1024 * 1024 };

typedef enum {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTES,
    PHYSICAL_FIXED,
    PHYSICAL_NONE,
} Physical;

typedef enum { REPETITION_REQUIRED, REPETITION_OPTIONAL, REPETITION_REPEATED } Repetition;

typedef enum {
    LOGICAL_NONE,
    LOGICAL_STRING,
    LOGICAL_MAP,
    LOGICAL_LIST,
    LOGICAL_ENUM,
    LOGICAL_DECIMAL,
    LOGICAL_DATE,
    LOGICAL_TIME,
    LOGICAL_TIMESTAMP,
    LOGICAL_INTERVAL,
    LOGICAL_INTEGER,
    LOGICAL_NULL,
    LOGICAL_JSON,
    LOGICAL_BSON,
    LOGICAL_UUID,
    LOGICAL_FLOAT16,
} Logical;

/* The members of the union TimeUnit. Each has three digits more than the one before. */
enum { UNIT_MILLIS = 1, UNIT_MICROS, UNIT_NANOS };
enum { DIGITS_PER_TIME_UNIT = 3 };

/* The older annotation. */
enum {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8,
    CONVERTED_MAP,
    CONVERTED_MAP_KEY_VALUE,
    CONVERTED_LIST,
    CONVERTED_ENUM,
    CONVERTED_DECIMAL,
    CONVERTED_DATE,
    CONVERTED_TIME_MILLIS,
    CONVERTED_TIME_MICROS,
    CONVERTED_TIMESTAMP_MILLIS,
    CONVERTED_TIMESTAMP_MICROS,
    CONVERTED_UINT_8,
    CONVERTED_UINT_64 = 14,
    CONVERTED_JSON = 19,
    CONVERTED_BSON,
    CONVERTED_INTERVAL,
};

typedef enum {
    ENCODING_PLAIN,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE,
    ENCODING_BIT_PACKED,
    ENCODING_DELTA,
    ENCODING_DELTA_LENGTHS,
    ENCODING_DELTA_BYTES,
    ENCODING_RLE_DICTIONARY,
    ENCODING_STREAM_SPLIT,
    ENCODING_COUNT,
} Encoding;

typedef enum { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageType;

typedef enum {
    PACKING_NONE,
    PACKING_SNAPPY,
    PACKING_GZIP,
    PACKING_LZO,
    PACKING_BROTLI,
    PACKING_OLD_LZ4,
    PACKING_ZSTD,
    PACKING_LZ4,
    PACKING_COUNT,
} Packing;

/* The standard name of a list's child, or of a map's first or second. */
static inline const char *parquet_item_name(bool is_map, size_t child) {
    if (!is_map)
        return "element";
    return child ? "value" : "key";
}

enum { BOUNDARY_UNORDERED };

enum { ORDER_BY_TYPE = 1, ORDER_IEEE_TOTAL, ORDER_INT96 };

#endif
