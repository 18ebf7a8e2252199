/* An index: the time span of each block of a file's records, and where decompression can begin. It is a cache. */
#ifndef SPLITLINES_INDEX_H
#define SPLITLINES_INDEX_H

#include "codec/restart.h"
#include "splitlines/fingerprint.h"
#include "splitlines/input.h"
#include "splitlines/view.h"

enum { INDEX_MAX_BLOCK = 4 * LARGEST_MAX_LINE };

/* Whole records. Each block starts where the one before it ends. */
typedef struct {
    uint64_t offset, line;
    int64_t earliest, latest; /* in seconds */
    uint32_t size, has_timeless;
} IndexBlock;

typedef struct {
    Restart restart;
    uint64_t window_offset; /* in the index's file */
    uint32_t window_size, window_crc;
} IndexRestart;

/* Zero-initialise it. */
typedef struct Index {
    Buffer blocks, restarts;
    uint64_t next_line; /* after the last block */
    bool is_open;
    int file, log;   /* descriptors: the index's own, and the indexed file's */
    bool is_current; /* making it again would change nothing */
} Index;

/* A plain file may grow, so the text after the last block is to be read as usual. Any other is indexed to its end. */
static inline bool index_is_partial(const Input *input) { return !input->codec && !input->is_adapted; }

/* Where the last block ends. There must be one. */
uint64_t index_text_end(const Index *index);
/* Also false where gzip's restarts are so far apart that the text between two would take much memory. */
bool index_has_usable_restarts(const Index *index, uint64_t log_size);

/* Opens the index that matches the input's content and options. Without one, or with a damaged one, it is false. */
bool index_open(Index *index, const Input *input, const PlanView *plan);
/* Appends the restart's window. False if it is damaged. */
bool index_read_window(const Index *index, const IndexRestart *restart, Buffer *window);
void index_close(Index *index);

#endif
