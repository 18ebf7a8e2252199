/* The feed of operands that are read once, from start to end or in the parts that matter. */
#ifndef SPLITLINES_OPERANDS_H
#define SPLITLINES_OPERANDS_H

#include "splitlines/indexed.h"

typedef struct {
    Reading reading;
    Indexed indexed;
} Operand;

typedef struct {
    Feed feed;
    Texts paths;
    Operand *all;
    size_t next, released;
    const ByteRange *ranges;
    bool is_started, uses_index; /* of the next */
    Buffer *description;         /* may be NULL; gets a line for each */
} Operands;

/* Borrows all. */
void operands_open(Operands *operands, Settings *settings, Plan *plan, Texts paths);
void operands_close(Operands *operands);

#endif
