/* Finishes groups from their sorted parts, one group at a time. */
#ifndef COLSCAN_PASSAGE_H
#define COLSCAN_PASSAGE_H

#include "colscan/finisher.h"

typedef struct {
    Grouping *grouping;
    Finisher finisher;
    GroupTable single; /* the states of the group in hand */
    Buffer key, key_texts, item_text, bytes;
    bool has_part;
    bool stays;    /* the group's window is still open, so it goes back into a table */
    uint64_t part; /* see group_table_save */
    uint64_t item_count;
    Value item;
} Passage;

/* Close it either way. */
bool passage_open(Passage *passage, Grouping *grouping, const GroupOutput *output, Error *error);
void passage_close(Passage *passage);

/* Takes stored records that lie end to end. `ends_group`: no later record is of their last group. */
bool passage_take(Passage *passage, Slice records, bool ends_group, Error *error);

#endif
