/* Surveys and encodes the columns of one row group, a slab of rows at a time, on all threads. */
#ifndef PARQUET_GROUP_WRITER_H
#define PARQUET_GROUP_WRITER_H

#include "base/pool.h"
#include "parquet/chunk_store.h"
#include "tuple/slab.h"

typedef struct {
    Field declared;
    Needs needs; /* of all the values seen, in any group */
    ChunkWriter chunk;
    RawPages packing; /* the last slab's pages, which are compressed while this one's are made */
    Buffer pages;     /* the stored ones */
    Buffer kept;      /* what the owner notes for each row group */
} LeafWriter;

typedef struct {
    Field declared;
    bool surveys, encodes; /* what is to be done with its values */
    bool may_give_up;      /* a value that needs another type then only clears `encodes` */
    bool escaped;          /* some text in this group was not UTF-8 */
    bool lacks_survey;     /* its declared type changed, so `needs` may not cover the earlier values */
} ColumnWriter;

typedef struct GroupWorker GroupWorker;

/* Zero-initialise it, and set the first four members. It borrows the spool and the store. */
typedef struct {
    Spool *spool;
    ChunkStore *store;
    unsigned threads;
    Lobby lobby;
    FileLayout layout;
    LeafWriter *leaves;
    ColumnWriter *columns;
    bool *omitted; /* by column, for the owner to set: those that group_add leaves out of the spool */
    GroupWorker *workers;
    Buffer tasks;
} GroupWriter;

/*
 * Follows the spool's schema. What is known of a column stays, if it still holds. In the midst of a group, the columns
 * that are new or changed are only surveyed from here on.
 */
bool group_lay_out(GroupWriter *group, const Schema *pinned, Error *error);
/* Whether that would stop the encoding of a column that the spool lacks. */
bool group_must_end(const GroupWriter *group);
/* Gives each leaf the type for what it has seen. */
void group_choose_types(GroupWriter *group);
/* Whether further values could tell anything about the column's types. */
bool group_is_undecided(const GroupWriter *group, uint32_t column);

static inline uint32_t group_column_count(const GroupWriter *group) { return group->layout.root.type.child_count; }

static inline const Branch *group_column(const GroupWriter *group, uint32_t column) {
    return &group->layout.root.children[column];
}

/* Starts the columns whose `encodes` is set. */
void group_start(GroupWriter *group);
/* Unless `runs` is NULL, it also adds the slab to the spool, without the omitted columns. */
bool group_add(GroupWriter *group, const Slab *slab, Buffer *runs, Error *error);
/* Whether the lists of pages and hashes have all the memory that they should. */
bool group_is_full(const GroupWriter *group);
/* About the part of that memory, up to 1 for all of it, that so many rows of the column take. */
double group_list_share(const GroupWriter *group, uint32_t column, uint64_t rows);
/* Stores the last pages. The chunks of the columns that are still encoded are then ready for chunk_store_finish. */
bool group_finish(GroupWriter *group, uint64_t input_size, Error *error);
void group_free(GroupWriter *group);

#endif
