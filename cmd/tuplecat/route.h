/* Sends each row to the file that its values name. The rows wait in one spool, so only one file is open at a time. */
#ifndef TUPLECAT_ROUTE_H
#define TUPLECAT_ROUTE_H

#include "common/streams.h"
#include "tuplecat/pattern.h"

/* Zero-initialise it, and set the first four members, which it borrows. */
typedef struct {
    Tool *tool;
    const SinkOptions *options;
    const char *pattern_text;
    bool force;

    OutputFormat format;
    Pattern pattern;
    Buffer targets;
    Names by_path;
    const Schema *input, *output;
    uint32_t *kept; /* the input's column for each of the output's */
    uint64_t rows;
    uint64_t held; /* the bytes that the targets have not yet spooled */
    Spool spool;
    ParquetWriter parquet;
    Arena arena, scratch;
} Router;

/* Close it either way. */
bool router_open(Router *router, Error *error);
Consumer router_consumer(Router *router);
/* Writes the files under hidden names, and then gives them their own. */
bool router_finish(Router *router, Error *error);
void router_close(Router *router);

#endif
