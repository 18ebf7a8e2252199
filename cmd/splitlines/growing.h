/* Reading a log that grows, and that may be truncated or move to another file at any moment. */
#ifndef SPLITLINES_GROWING_H
#define SPLITLINES_GROWING_H

#include "base/source.h"

enum { PRINT_SPAN = 4096 };

/* How a text of some size is known again: by the CRC-32C of its first and of its last PRINT_SPAN bytes. */
typedef struct {
    uint64_t size;
    uint32_t head, tail;
} Print;

static inline bool print_equal(Print a, Print b) { return a.size == b.size && a.head == b.head && a.tail == b.tail; }

/* Of a regular file's first `size` bytes. False if it has fewer. */
bool print_take(int descriptor, uint64_t size, Print *print);

/* Gives STEP_IDLE at once, whatever the deadline, when it has no more for now. Its members are for reading only. */
typedef struct {
    Source source;
    Source *text; /* where the bytes now are */
    int descriptor;
    uint64_t limit;
    bool ends;         /* at the limit */
    bool is_stale;     /* the file no longer holds what was read from it */
    uint64_t given;    /* so far */
    Buffer head, tail; /* of that */
} Growing;

Growing *growing_create(Error *error);
/*
 * Goes on in this file, which it takes. `decoded` is NULL, or the file's text from its start, which it also takes,
 * even on failure.
 */
bool growing_move(Growing *growing, int descriptor, Source *decoded, Error *error);
void growing_allow(Growing *growing, uint64_t limit, bool ends);
/* Consumes up to `position`, or as far as there is text. */
bool growing_skip_to(Growing *growing, uint64_t position, Error *error);
/* Makes it stale unless its plain file still begins so. */
void growing_expect(Growing *growing, Print print);
/* Of all that it has read. */
Print growing_print(const Growing *growing);

#endif
