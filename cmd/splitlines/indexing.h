/* --index: reads each operand's times, and saves its index. */
#ifndef SPLITLINES_INDEXING_H
#define SPLITLINES_INDEXING_H

#include "splitlines/settings.h"

bool indexing_run(Settings *settings, Error *error);

#endif
