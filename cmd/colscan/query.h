/* The options as expressions: parsed, with names resolved among themselves, and ready to bind to a schema. */
#ifndef COLSCAN_QUERY_H
#define COLSCAN_QUERY_H

#include "colscan/program.h"
#include "colscan/settings.h"

/* With groups, `results`, `having` and `sort` read slots: the keys, then the aggregates. */
typedef struct {
    const Settings *settings;
    Program program;
    Expr *where, *having;
    Expr *unnested; /* the list that -c unnests, which becomes slot 0 */
    Items selected, keys, results, sort;
    Expr **aggregates;
    uint32_t aggregate_count;
    bool groups, has_star;
    Slice note;   /* the keys and aggregates, as a partial result records them */
    Buffer names; /* Slice: all that could name an input column */
} Query;

/* The conditions of -w or --having as one expression, or NULL if there are none. */
bool query_parse_conditions(const Texts *texts, const char *option, Expr **all, Arena *arena, Error *error);

bool query_parse(Query *query, Settings *settings, Error *error);
/* Given the columns known at the start, which win in -w over names that -c makes. */
bool query_prepare(Query *query, const Schema *input, Error *error);
void query_free(Query *query);

/* The query on one schema. */
typedef struct {
    Binding binding;
    const Schema *output;
    const Field *slots;
    /* For each output column: its expression, or else the input column that a star stands for. */
    const Expr **sources;
    uint32_t *places;
    bool *wanted; /* by input column */
} BoundQuery;

/* A star stands for the `first_count` columns known at the start; later ones go at the end. */
bool query_bind(const Query *query, const Schema *input, uint32_t first_count, BoundQuery *bound, Arena *arena,
                Error *error);

#endif
