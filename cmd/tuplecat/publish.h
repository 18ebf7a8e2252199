/* Files that are written under hidden names, and get their own only when all of them are whole. */
#ifndef TUPLECAT_PUBLISH_H
#define TUPLECAT_PUBLISH_H

#include "base/arena.h"
#include "base/error.h"

/* Makes the path's folders, and sets a hidden name in the last, from the arena. It has the path's ending. */
bool publish_prepare(const char *path, const char **hidden, Arena *arena, Error *error);
/* A file that is replaced passes on its mode. */
bool publish_reveal(const char *hidden, const char *path, bool may_replace, Error *error);

#endif
