/* A stream's columns, and the union of several inputs' columns. */
#ifndef TUPLE_SCHEMA_H
#define TUPLE_SCHEMA_H

#include "base/names.h"
#include "tuple/type.h"

enum { SCHEMA_MAX_COLUMNS = 65536 };

#define NO_COLUMN NAME_MISSING

/* Never changes once made, so threads may share it. */
typedef struct {
    const Field *fields;
    uint32_t count;
    uint32_t time_column; /* or NO_COLUMN */
    bool open;            /* columns may yet be appended */
    bool followed;        /* the input has no end to wait for */
    Slice note;           /* what partial aggregates were computed by; usually empty */
    uint64_t version;     /* greater in a later schema of the same stream */
} Schema;

/* By exact name, else ignoring case if that leaves one. NO_COLUMN otherwise. */
uint32_t schema_find(const Schema *schema, Slice name);
/* Fills a usage error that suggests the nearest name and lists the columns. Returns false. */
bool schema_explain_missing(const Schema *schema, Slice name, Error *error);

/* An empty name becomes cN, and a repeated one gets _2, _3... Names that are really there keep their spelling. */
bool schema_make_names_unique(Field *fields, uint32_t count, Arena *arena);

/* Finds, among the names it is shown, the one that a misspelling most likely meant. */
typedef struct {
    Slice wanted, best; /* `best` stays empty if none is near */
    unsigned distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, Slice candidate);

/* Columns match by name and keep their first place; types widen. Zero-initialise it to start. */
typedef struct {
    const Schema *schema; /* NULL before the first addition. Each version lives as long as the union. */
    Field *fields;
    uint32_t capacity;
    Names exact, folded;
    Arena arena;
} SchemaUnion;

/* Copies what it needs of `schema`. Sets places[i], if not NULL, to the union's number for column i. */
bool schema_union_add(SchemaUnion *all, const Schema *schema, uint32_t *places, Error *error);
/* Adds one column with a new name, after a first schema_union_add. */
bool schema_union_append(SchemaUnion *all, const Field *field, bool is_time, Error *error);
void schema_union_free(SchemaUnion *all);

#endif
