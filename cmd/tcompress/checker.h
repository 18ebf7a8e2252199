/* Checks a tuple stream as its bytes pass, and takes on its status. */
#ifndef TCOMPRESS_CHECKER_H
#define TCOMPRESS_CHECKER_H

#include "common/tool.h"

/* Stacks on `below`, which it takes. Gives the same bytes, each frame once it has been checked. */
Source *checker_stack(Source *below, const char *path, Error *error);

/* A BlockCutter for such bytes. Its context is a zeroed uint64_t. */
size_t checker_cut_at_frame(void *context, Slice bytes);

#endif
