/* One line on a terminal's standard error, for work that takes longer than a second. */
#ifndef COMMON_PROGRESS_H
#define COMMON_PROGRESS_H

#include "common/tool.h"

/* Of a pipeline's tools, only one shows its line. */
void progress_start(Tool *tool, const char *const *paths, const ByteRange *ranges, size_t count);
/* Takes the line off the screen, to make way for other text. It comes back after a second. */
void progress_clear(void);
void progress_stop(void);
/* Ends the whole pipeline's line, since output is about to appear on the terminal. */
void progress_make_way(void);

#endif
