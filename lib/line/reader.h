/* Cuts a source into chunks of whole lines, which threads can then split into lines on their own. */
#ifndef LINE_READER_H
#define LINE_READER_H

#include "base/source.h"
#include "line/lines.h"

enum { LINE_CHUNK_SIZE = 256 * 1024 };

#define UTF8_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    Buffer text;
    uint64_t offset;  /* of its first byte in the source */
    uint64_t dropped; /* nonzero: it is one overlong line, with this many more bytes, terminator included */
    bool last;        /* the source ends here, so the last line may lack a terminator */
    bool ends_record; /* more may follow, but not of its last record */
    bool idle;        /* it is short because the source had no more for now */
} LineChunk;

typedef struct {
    Source *source; /* borrowed */
    LineRule rule;
    size_t chunk_size;
    size_t longest; /* of a longer line, only a little more than this is kept */
    /* May be NULL. Given whole lines, may name an earlier line boundary as a better place to cut. */
    size_t (*prefer_cut)(void *context, Slice lines);
    /* May be NULL. If not, a chunk ends only before a line that starts a record. */
    bool (*starts_record)(void *context, Slice line);
    void *context;
    size_t held_size; /* of a last record whose further lines may be on their way */
    Deadline release_at;
    bool is_impatient; /* such a record goes out as soon as the source is idle */
    Buffer carried;
    bool ended;
} LineReader;

/* Passes over a UTF-8 byte-order mark at the source's position. */
void line_skip_order_mark(Source *source);

/* Fills `chunk`, reusing its buffer. The last chunk may be empty. STEP_IDLE: no whole line by the deadline. */
Step line_reader_next(LineReader *reader, LineChunk *chunk, Deadline deadline, Error *error);
void line_reader_free(LineReader *reader);

#endif
