/* Where the text comes from: the operands as they stand, or logs that grow and are rotated. */
#ifndef SPLITLINES_FEED_H
#define SPLITLINES_FEED_H

#include "splitlines/plan.h"
#include "splitlines/sorted.h"

/* An input on its way through the threads. */
typedef struct {
    Input input;

    /* For producing. */
    LineReader reader;
    LineMarks marks;
    Matcher *matcher;
    uint64_t produced_line;
    uint64_t ignored_from; /* as in a Source; set with the last piece */
    _Atomic bool was_cut_inside_record;

    /* For stretches, which may be read after the source is closed. */
    bool has_stretch_file;
    int stretch_file;

    /* For consuming. */
    LineChunk unfinished; /* starts where the records that are written end */
    size_t retry_size;
    Order order;
    _Atomic bool is_consumed; /* to its last piece */
} Reading;

/* A thread's share of one input. */
typedef struct Piece Piece;

struct Piece {
    Reading *reading;
    LineChunk chunk;
    uint64_t line;   /* of the chunk's start; 0 if it is not counted */
    ByteRange owned; /* the starts of the split's records */
    bool has_sequel; /* it ends a file, and another follows at once */
    /* May be NULL. If not, it fills the chunk's text, on any thread. */
    bool (*load)(Piece *piece, Error *error);
    size_t size;               /* of the text to load */
    const struct Index *index; /* that `load` goes by, if any */
};

typedef struct Feed Feed;

struct Feed {
    /* Before any row is written: gives the plan the inputs that can be seen in advance. */
    bool (*survey)(Feed *feed, Error *error);
    /* STEP_IDLE: nothing came by the deadline. Errors name the file. */
    Step (*next)(Feed *feed, Piece *piece, Deadline deadline, Error *error);
    /* May be NULL. In order: these bytes of the input are whole records, of these times. */
    bool (*note)(Feed *feed, const Input *input, const LineChunk *chunk, size_t size, TimeSpan times, Error *error);
    Settings *settings;
    Plan *plan;
};

/* Empties the piece for the reading's text at `offset`, which is owned whole. It keeps its memory. */
void piece_reset(Piece *piece, Reading *reading, uint64_t offset);
/* Room for its text and for what the parser adds, which would otherwise have to move it. NULL on failure. */
uint8_t *piece_reserve(Piece *piece, size_t size);

/* Reads on from where the input's source is. */
void reading_start(Reading *reading);
/* Takes the next whole lines. */
Step reading_next(Reading *reading, const Plan *plan, Piece *piece, Deadline deadline, Error *error);
/* Frees what producing needs, the source too. */
void reading_stop(Reading *reading);
/* Frees what its pieces need, once they are consumed. */
void reading_finish(Reading *reading);
void reading_free(Reading *reading);

#endif
