/* The values that `list` keeps, logged as they come. At the end they are dealt out to their groups, unsorted. */
#ifndef COLSCAN_ITEM_LOG_H
#define COLSCAN_ITEM_LOG_H

#include "colscan/aggregate.h"

typedef struct {
    uint32_t group, size;
} LogEntry;

/* Entries among whose rows lie none of any other section, in this log or another. */
typedef struct {
    uint64_t order;
    size_t first_entry, first_byte;
} LogSection;

/* Zero-initialise it. */
typedef struct {
    Buffer sections, entries;
    Buffer values; /* tagged, end to end */
    bool is_open;  /* later rows of the same job may join the last section */
} ItemLog;

void item_log_free(ItemLog *log);
size_t item_log_memory(const ItemLog *log);

/* Each is false if memory ran out. `order` is the batch's, or the first value's. */
bool item_log_add_rows(ItemLog *log, const Targets *targets, const Vector *values, uint64_t order);
/* `is_latest`: no row added so far comes after these values. */
bool item_log_add(ItemLog *log, uint32_t group, Slice values, uint64_t order, bool is_latest);

typedef bool ItemTaker(void *context, uint32_t group, uint64_t order, Slice values, Error *error);

/* Gives each group's values in each section. */
bool item_log_give(const ItemLog *log, uint32_t group_count, ItemTaker *take, void *context, Error *error);
/* Gives the states all their values from these logs, in the order of the rows. Ignores the targets' rows. */
bool item_log_deal(const ItemLog *logs, size_t log_count, Folding *folding, const Targets *targets, unsigned threads);

#endif
