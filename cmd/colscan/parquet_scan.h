/* Reads a run of Parquet operands on all threads, and hands their batches to a consumer. */
#ifndef COLSCAN_PARQUET_SCAN_H
#define COLSCAN_PARQUET_SCAN_H

#include "colscan/engine.h"
#include "colscan/operands.h"

bool parquet_scan(Operands *operands, size_t first, size_t count, Engine *engine, const Consumer *consumer,
                  Error *error);

#endif
