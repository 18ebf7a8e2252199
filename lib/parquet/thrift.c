#include "parquet/thrift.h"

enum { MAX_DEPTH = 32 };

static Thrift enter(Thrift *thrift, bool in_list) {
    thrift->pending = false;
    if (thrift->depth >= MAX_DEPTH)
        cursor_fail(thrift->cursor);
    return (Thrift){.cursor = thrift->cursor, .in_list = in_list, .depth = thrift->depth + 1};
}

Thrift thrift_struct(Thrift *thrift) {
    return thrift->type == THRIFT_STRUCT ? enter(thrift, false) : (Thrift){.cursor = thrift->cursor, .in_list = true};
}

Thrift thrift_list(Thrift *thrift) {
    if (thrift->type != THRIFT_LIST && thrift->type != THRIFT_SET)
        return (Thrift){.cursor = thrift->cursor, .in_list = true};
    Thrift list = enter(thrift, true);
    uint8_t header = cursor_byte(list.cursor);
    Uint128 count = header >> 4 == 15 ? cursor_varint(list.cursor) : (Uint128)(header >> 4);
    if (count > cursor_left(list.cursor))
        cursor_fail(list.cursor);
    list.type = (ThriftType)(header & 15);
    list.left = list.cursor->failed ? 0 : (size_t)count;
    return list;
}

static void skip(Thrift *thrift);

static void skip_map(Thrift *thrift) {
    Thrift entries = enter(thrift, true);
    Uint128 count = cursor_varint(entries.cursor);
    uint8_t types = count ? cursor_byte(entries.cursor) : 0;
    for (Uint128 i = 0; i / 2 < count && !entries.cursor->failed; i++) {
        entries.type = (ThriftType)(i % 2 ? types & 15 : types >> 4);
        skip(&entries);
    }
}

static void skip(Thrift *thrift) {
    if (thrift->type == THRIFT_TRUE || thrift->type == THRIFT_FALSE) {
        thrift_boolean(thrift);
    } else if (thrift->type >= THRIFT_I8 && thrift->type <= THRIFT_I64) {
        thrift_integer(thrift);
    } else if (thrift->type == THRIFT_DOUBLE) {
        cursor_take(thrift->cursor, 8);
    } else if (thrift->type == THRIFT_BINARY) {
        thrift_binary(thrift);
    } else if (thrift->type == THRIFT_MAP) {
        skip_map(thrift);
    } else if (thrift->type == THRIFT_STRUCT || thrift->type == THRIFT_LIST || thrift->type == THRIFT_SET) {
        for (Thrift inner = thrift->type == THRIFT_STRUCT ? thrift_struct(thrift) : thrift_list(thrift);
             thrift_next(&inner);)
            continue;
    } else {
        cursor_fail(thrift->cursor);
    }
}

bool thrift_next(Thrift *thrift) {
    if (thrift->pending)
        skip(thrift);
    if (thrift->in_list) {
        thrift->pending = thrift->left && !thrift->cursor->failed;
        thrift->left -= thrift->pending;
        return thrift->pending;
    }
    uint8_t header = cursor_byte(thrift->cursor);
    thrift->type = (ThriftType)(header & 15);
    if (thrift->type != THRIFT_STOP)
        thrift->id = (int16_t)(header >> 4 ? thrift->id + (header >> 4) : zigzag_decode(cursor_varint(thrift->cursor)));
    thrift->pending = thrift->type != THRIFT_STOP && !thrift->cursor->failed;
    return thrift->pending;
}

int64_t thrift_integer(Thrift *thrift) {
    if (thrift->type < THRIFT_I8 || thrift->type > THRIFT_I64)
        return 0;
    thrift->pending = false;
    return thrift->type == THRIFT_I8 ? (int8_t)cursor_byte(thrift->cursor)
                                     : (int64_t)zigzag_decode(cursor_varint(thrift->cursor));
}

bool thrift_boolean(Thrift *thrift) {
    if (thrift->type != THRIFT_TRUE && thrift->type != THRIFT_FALSE)
        return false;
    thrift->pending = false;
    return (thrift->in_list ? cursor_byte(thrift->cursor) : thrift->type) == THRIFT_TRUE;
}

Slice thrift_binary(Thrift *thrift) {
    if (thrift->type != THRIFT_BINARY)
        return (Slice){0};
    thrift->pending = false;
    return cursor_text(thrift->cursor);
}

int thrift_union_member(Thrift *thrift) {
    int member = 0;
    for (Thrift members = thrift_struct(thrift); thrift_next(&members);)
        member = members.id;
    return member;
}

static void put_field(ThriftWriter *writer, int id, ThriftType type) {
    bool is_near = id - writer->id <= 15;
    buffer_append_byte(writer->out, (uint8_t)((is_near ? id - writer->id : 0) << 4 | (int)type));
    if (!is_near)
        buffer_append_varint(writer->out, zigzag_encode(id));
    writer->id = id;
}

void thrift_put_boolean(ThriftWriter *writer, int id, bool value) {
    put_field(writer, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_integer(ThriftWriter *writer, int id, ThriftType type, int64_t value) {
    put_field(writer, id, type);
    buffer_append_varint(writer->out, zigzag_encode(value));
}

void thrift_put_binary(ThriftWriter *writer, int id, Slice bytes) {
    put_field(writer, id, THRIFT_BINARY);
    buffer_append_text(writer->out, bytes);
}

void thrift_put_list(ThriftWriter *writer, int id, ThriftType type, size_t count) {
    put_field(writer, id, THRIFT_LIST);
    buffer_append_byte(writer->out, (uint8_t)(MIN(count, (size_t)15) << 4 | type));
    if (count >= 15)
        buffer_append_varint(writer->out, count);
}

ThriftWriter thrift_put_struct(ThriftWriter *writer, int id) {
    put_field(writer, id, THRIFT_STRUCT);
    return (ThriftWriter){writer->out, 0};
}

void thrift_put_member(ThriftWriter *writer, int id, int member) {
    ThriftWriter choice = thrift_put_struct(writer, id), empty = thrift_put_struct(&choice, member);
    thrift_end(&empty);
    thrift_end(&choice);
}
