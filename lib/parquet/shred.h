/* Takes nested values apart for the leaves of a file to be written. */
#ifndef PARQUET_SHRED_H
#define PARQUET_SHRED_H

#include "parquet/layout.h"

typedef struct {
    /* `value` is NULL below the leaf's own definition level. */
    bool (*take)(void *context, const Branch *leaf, const Value *value, uint32_t repetition, uint32_t definition,
                 Error *error);
    void *context;
    const FileLayout *layout;
    Error *error;
} Shredder;

/* Gives each leaf of a top-level column its part of one row's value. */
bool shred_row(const Shredder *shredder, const Branch *column, const Value *value);
/* Says that the value does not fit the branch's type. Returns false. */
bool shred_misfit(const Branch *branch, const Value *value, Error *error);

#endif
