/*
 * The folder of indexes. Each file there is named after the log's first bytes and the options, and holds a stamp, the
 * windows, the blocks, the restarts, the log's path and a trailer. The stamp alone is ever changed in place.
 */
#ifndef SPLITLINES_INDEX_CACHE_H
#define SPLITLINES_INDEX_CACHE_H

#include "splitlines/index.h"

enum { INDEX_LAYOUT = 1 };
/* A smaller plain file is read sooner than its index is found. */
enum { INDEX_SMALLEST = 16 * 1024 };

typedef struct {
    uint64_t size, checksum, head, inode; /* of the log */
    int64_t modified;
    uint64_t block_count, restart_count, path_size, next_line;
    uint32_t is_partial, layout, spare;
    uint32_t crc; /* of all from the blocks on */
} IndexTrailer;

uint64_t index_hash_head(int log);
/* Writes up to PATH_MAX bytes. False if there is no such folder to be had. */
bool index_find_name(char *name, int log, const Input *input, const PlanView *plan);
/* Appends all from the blocks on. False if the file is damaged, or not the user's own. */
bool index_read_tables(int file, IndexTrailer *trailer, Buffer *tables);
const char *index_path_in(const Buffer *tables, const IndexTrailer *trailer);

/* Removes the indexes whose files have gone or changed. */
void index_sweep(void);

#endif
