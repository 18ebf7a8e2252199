/* A stream of bytes that can be peeked at, so that formats are recognised on pipes too. Sources stack. */
#ifndef BASE_SOURCE_H
#define BASE_SOURCE_H

#include "base/buffer.h"

/* A moment on the monotonic clock, in milliseconds. */
typedef int64_t Deadline;
#define DEADLINE_NEVER INT64_MAX

Deadline deadline_in(int milliseconds);

/* Ends the waits of the sources that share it: on request, or when the reader of `output` goes away. */
typedef struct {
    int wake;
    int output;                  /* or -1 */
    _Atomic uint64_t bytes_read; /* by all those sources */
} Interrupt;

bool interrupt_open(Interrupt *interrupt, int output, Error *error);
void interrupt_raise(const Interrupt *interrupt);
void interrupt_clear(const Interrupt *interrupt);
/* Sleeps until the deadline, unless it is raised, and returns whether it is. */
bool interrupt_wait(const Interrupt *interrupt, Deadline deadline);

/* Adds to `bytes_read`. Reading a file never waits, so this also fails now and then if it is raised. */
bool interrupt_count_read(const Interrupt *interrupt, uint64_t size, Error *error);

static inline bool interrupt_is_raised(const Interrupt *interrupt) { return interrupt_wait(interrupt, 0); }

/* The bytes of a file from `start` up to `end`. */
typedef struct {
    uint64_t start, end;
} ByteRange;

#define WHOLE_FILE ((ByteRange){0, UINT64_MAX})

static inline bool range_is_whole(ByteRange range) { return !range.start && range.end == UINT64_MAX; }

typedef struct Source Source;

struct Source {
    /* Gives at least one byte on STEP_OK. STEP_IDLE: none came by the deadline. Errors name no file. */
    Step (*fill)(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error);
    /* May be NULL. Gives, without a copy, whatever bytes it holds ready; they last until the next call. */
    Slice (*lend)(Source *source);
    /* May be NULL. Frees what the source holds, but not itself or `below`. */
    void (*release)(Source *source);
    Source *below;         /* owned */
    int file;              /* the descriptor, if these are exactly the bytes of a regular file; else -1 */
    uint64_t position;     /* of the next byte to be consumed */
    uint64_t ignored_from; /* nonzero: where junk began in `below`, after the compressed data */
    /* The positions that a split owns. Each end is UINT64_MAX until it is known, which is before it is passed. */
    ByteRange owned;
    bool has_first_byte;
    bool is_mid_file; /* it starts at the first of those, after bytes that it never showed */
    Buffer ahead;
    size_t ahead_used;
    size_t peek_size; /* the least that a peek asks for at once */
    bool ended;
    Error *failure; /* met while peeking; reported once the bytes before it are consumed */
};

/* A zeroed struct of `size` bytes that starts with a Source. Takes `below`, even on failure. */
void *source_create(size_t size, Source *below, Error *error);
void source_close(Source *source);

/* "-" is standard input. `interrupt` may be NULL, and must outlive the source. */
Source *source_open(const char *path, const Interrupt *interrupt, Error *error);
/* Reads from the descriptor's current place, and leaves it open. */
Source *source_from_descriptor(int descriptor, const Interrupt *interrupt, Error *error);
/* The name of `path` in messages. */
const char *source_display_name(const char *path);

/*
 * Shows what lies ahead, valid until the next call: at least `size` padded bytes on STEP_OK, else all that
 * came before the end, the deadline or a failure.
 */
Step source_peek(Source *source, size_t size, Deadline deadline, Slice *bytes, Error *error);
/* Passes over bytes that were peeked at. */
void source_skip(Source *source, size_t size);
/* For a regular file. */
bool source_jump(Source *source, uint64_t position, Error *error);
/* For any source: consumes up to `position`, or to the end or a pause. */
bool source_pass(Source *source, uint64_t position, Error *error);
/* Consumes between 1 and `room` bytes on STEP_OK. */
Step source_read(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error);
/* Consumes whatever bytes the source can give without a copy or a wait; often none. They last until the next call. */
Slice source_borrow(Source *source);
/* Whether the source starts with `magic`. Waits only while the bytes so far agree with it. */
bool source_starts_with(Source *source, Slice magic);

#endif
