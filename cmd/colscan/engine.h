/* Runs a query over batches from any input, on all threads. */
#ifndef COLSCAN_ENGINE_H
#define COLSCAN_ENGINE_H

#include "colscan/query.h"
#include "colscan/summary.h"
#include "common/streams.h"

typedef struct {
    Evaluator evaluator;
    const BoundQuery *bound; /* the last that it used */
    uint64_t unnested;       /* the order of the next item */
    bool has_written;        /* rows of the batch in hand */
} Worker;

typedef struct {
    Settings *settings;
    Query *query;
    Sink *sink;
    unsigned threads;
    Worker *workers;
    pthread_mutex_t lock; /* over the bindings */
    Buffer bindings;      /* BoundQuery * */
    Arena arena;
    uint32_t first_count;
    const BoundQuery *latest;
    bool streams_windows; /* each window is written as time passes it */
    Value closed_before;
    bool has_late_rows;
    Grouping grouping;
    Sorter sorter;
    Summary summary;
    Job job; /* for what is written outside the pool */
} Engine;

/* `input` is the schema known at the start. */
bool engine_open(Engine *engine, Settings *settings, Query *query, Sink *sink, const Schema *input, Error *error);
/* Whether rows go out as they come in. */
bool engine_streams_rows(const Engine *engine);
/* Holds for the batches that this worker takes from now on. */
void engine_use_fields(Engine *engine, unsigned worker, FieldColumns fields);
Consumer engine_consumer(Engine *engine);
/* On any thread. NULL on failure. */
const BoundQuery *engine_bind(Engine *engine, const Schema *input, Error *error);
/* Writes what had to wait for the input's end. */
bool engine_finish(Engine *engine, Error *error);
/* After the sink is closed, which borrows its schemas. */
void engine_close(Engine *engine);

#endif
