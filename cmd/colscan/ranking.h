/* Finds each group's quantiles among its samples, on all threads and without sorting them. */
#ifndef COLSCAN_RANKING_H
#define COLSCAN_RANKING_H

#include "colscan/group_table.h"

/* For a table that all others are merged into, after group_items_list. Gives each quantile the items that it needs. */
bool ranking_run(GroupTable *table, unsigned threads, Error *error);

#endif
