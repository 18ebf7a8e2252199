/* Thrift's compact protocol, in which Parquet's footer and page headers are written. */
#ifndef PARQUET_THRIFT_H
#define PARQUET_THRIFT_H

#include "base/buffer.h"
#include "parquet/fields.h"

typedef enum {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_I8,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
} ThriftType;

/* Walks a struct's fields or a list's items. A value that is not taken is skipped; faults fail the cursor. */
typedef struct {
    Cursor *cursor;
    int id;
    ThriftType type;
    bool pending, in_list;
    size_t left; /* of a list's items */
    int depth;
} Thrift;

static inline Thrift thrift_top(Cursor *cursor) { return (Thrift){.cursor = cursor}; }

bool thrift_next(Thrift *thrift);

/* Each takes the current value. One of another type counts as not there. */
int64_t thrift_integer(Thrift *thrift);
bool thrift_boolean(Thrift *thrift);
Slice thrift_binary(Thrift *thrift);
/* The result must be walked to its end. A list's `left` is at most the bytes that remain. */
Thrift thrift_struct(Thrift *thrift);
Thrift thrift_list(Thrift *thrift);
/* The number of a union's member, whose value is skipped. */
int thrift_union_member(Thrift *thrift);

/* Writes one struct's fields, in ascending order. */
typedef struct {
    Buffer *out;
    int id;
} ThriftWriter;

void thrift_put_boolean(ThriftWriter *writer, int id, bool value);
void thrift_put_integer(ThriftWriter *writer, int id, ThriftType type, int64_t value);
void thrift_put_binary(ThriftWriter *writer, int id, Slice bytes);
/* The items follow, written straight to the buffer; each struct among them takes a writer of its own. */
void thrift_put_list(ThriftWriter *writer, int id, ThriftType type, size_t count);
ThriftWriter thrift_put_struct(ThriftWriter *writer, int id);
/* A union whose member is an empty struct. */
void thrift_put_member(ThriftWriter *writer, int id, int member);

static inline void thrift_end(ThriftWriter *writer) { buffer_append_byte(writer->out, THRIFT_STOP); }

#endif
