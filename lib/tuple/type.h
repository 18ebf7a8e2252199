/* The types of columns and values. The numbers are part of the stream format: see tuples(5). */
#ifndef TUPLE_TYPE_H
#define TUPLE_TYPE_H

#include "base/arena.h"
#include "base/buffer.h"

typedef enum {
    KIND_NULL, /* a column of nothing but nulls */
    KIND_BOOLEAN,
    KIND_INT,
    KIND_LONG,
    KIND_BIGINTEGER,
    KIND_DECIMAL,
    KIND_FLOAT,
    KIND_DOUBLE,
    KIND_DATE,
    KIND_TIME,
    KIND_TIMESTAMP,       /* an instant */
    KIND_LOCAL_TIMESTAMP, /* a wall-clock reading, in no zone */
    KIND_UNTYPED,         /* text that nothing has given a type yet */
    KIND_STRING,
    KIND_BYTES,
    KIND_JSON, /* an object or array that nothing has needed to parse yet */
    KIND_STRUCT,
    KIND_LIST,
    KIND_MAP,
    KIND_ANY, /* a column whose values each have their own kind */
    KIND_COUNT,
} Kind;

enum { SCALE_VARIES = 255, TIME_MAX_SCALE = 9, TYPE_MAX_DEPTH = 200 };

/* A name and its type. It borrows the name and the children. */
typedef struct Field {
    Slice name;
    Kind kind;
    uint8_t scale;     /* digits after the point, for decimals and for seconds */
    uint8_t precision; /* a decimal's digits in all; 0 if unknown */
    uint32_t child_count;
    const struct Field *children; /* a struct's fields, a list's element, or a map's key and value */
} Field;

#define FIELD_NAME(text) .name = {(const uint8_t *)(text), sizeof(text) - 1}

static inline bool kind_is_integer(Kind kind) { return kind >= KIND_INT && kind <= KIND_BIGINTEGER; }

static inline bool kind_is_exact(Kind kind) { return kind >= KIND_INT && kind <= KIND_DECIMAL; }

static inline bool kind_is_real(Kind kind) { return kind == KIND_FLOAT || kind == KIND_DOUBLE; }

static inline bool kind_is_number(Kind kind) { return kind >= KIND_INT && kind <= KIND_DOUBLE; }

static inline bool kind_is_timestamp(Kind kind) { return kind == KIND_TIMESTAMP || kind == KIND_LOCAL_TIMESTAMP; }

/* A point on the calendar. */
static inline bool kind_is_moment(Kind kind) { return kind == KIND_DATE || kind_is_timestamp(kind); }

static inline bool kind_is_text(Kind kind) { return kind >= KIND_UNTYPED && kind <= KIND_JSON; }

static inline bool kind_is_nested(Kind kind) { return kind >= KIND_STRUCT && kind <= KIND_MAP; }

/* Held as an integer and a scale. */
static inline bool kind_is_counted(Kind kind) {
    return kind >= KIND_BOOLEAN && kind <= KIND_LOCAL_TIMESTAMP && !kind_is_real(kind);
}

static inline bool kind_has_scale(Kind kind) {
    return kind == KIND_DECIMAL || kind == KIND_TIME || kind_is_timestamp(kind);
}

const char *kind_name(Kind kind);

/* Appends the type as --schema spells it. */
void type_append_name(Buffer *out, const Field *type);
bool type_equal(const Field *a, const Field *b);
/* A deep copy, names included. */
bool type_copy(Field *to, const Field *from, Arena *arena);
/* Widens `type` so that it also holds every value of `other`. Sets `possible`; false if memory ran out. */
bool type_widen(Field *type, const Field *other, Arena *arena, bool *possible);

/* Parses a type such as long, decimal(10,2), list<int> or Pig's bag{(a:int)} off the front of `text`. */
bool type_parse(Slice *text, Field *type, Arena *arena, Error *error);
/* Parses all of "name:type, ..." as the children of a struct. */
bool type_parse_fields(Slice text, Field *fields, Arena *arena, Error *error);
/* Takes a name off the front of `text`: in double quotes, or up to one of the `stops`. */
bool type_parse_name(Slice *text, const char *stops, Slice *name, Arena *arena, Error *error);

#endif
