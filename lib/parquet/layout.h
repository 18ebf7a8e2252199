/* The columns of a file to be written: their tree, its leaves, and how the footer spells them. */
#ifndef PARQUET_LAYOUT_H
#define PARQUET_LAYOUT_H

#include "parquet/thrift.h"
#include "parquet/typing.h"
#include "tuple/schema.h"

typedef struct Branch {
    Field type;                      /* a leaf's is the declared one, until it is settled */
    uint32_t definition, repetition; /* the levels at which it has a value */
    uint32_t first_leaf, end_leaf;
    bool is_required, is_pinned, has_bloom;
    const struct Branch *parent;
    struct Branch *children; /* NULL for a leaf */
} Branch;

typedef struct {
    Branch root;
    Buffer leaves; /* Branch * */
    Arena arena;
} FileLayout;

/* The first columns take their types from `pinned`, if it is not NULL. Borrows the schemas. Free it either way. */
bool layout_build(FileLayout *layout, const Schema *schema, const Schema *pinned, Error *error);
void layout_free(FileLayout *layout);

static inline size_t layout_leaf_count(const FileLayout *layout) { return BUFFER_COUNT(&layout->leaves, Branch *); }

static inline Branch *layout_leaf(const FileLayout *layout, size_t leaf) {
    return BUFFER_ITEMS(&layout->leaves, Branch *)[leaf];
}

/* Each appends a Thrift list: the footer's schema, and a leaf's path in it. */
void layout_append_schema(ThriftWriter *footer, int id, const FileLayout *layout);
void layout_append_path(ThriftWriter *metadata, int id, const Branch *leaf);

#endif
