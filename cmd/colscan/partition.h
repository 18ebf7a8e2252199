/* The columns that `key=value` folders give their files. */
#ifndef COLSCAN_PARTITION_H
#define COLSCAN_PARTITION_H

#include "colscan/query.h"

/* The values are untyped. */
typedef struct {
    Field *fields;
    Value *values;
    uint32_t count;
} Partition;

/* False if memory ran out. */
bool partition_from_path(const char *path, Partition *partition, Arena *arena);

/* -w on its own, to be tried on folders' names before any file in them is opened. */
typedef struct {
    Program program;
    Expr *where;
    Arena scratch;
} PartitionFilter;

bool partition_filter_open(PartitionFilter *filter, Settings *settings, Error *error);
bool partition_is_ruled_out(PartitionFilter *filter, const Partition *partition);
void partition_filter_close(PartitionFilter *filter);

#endif
