/* The plain bytes of a run of operands, end to end, as one source. */
#ifndef TCOMPRESS_PLAIN_H
#define TCOMPRESS_PLAIN_H

#include "tcompress/settings.h"

typedef struct {
    Source source;
    Settings *settings;
    const char *const *paths;
    const ByteRange *ranges;
    size_t count, next;
    Source *current;
    const Codec *codec; /* of the operand last opened */
    bool all_tuples;
    uint64_t stored_size, blocks;
    bool is_splittable, has_junk;
} PlainSource;

/* Opens the first operand. Errors name the files, also when reading. */
PlainSource *plain_open(Settings *settings, const char *const *paths, const ByteRange *ranges, size_t count,
                        Error *error);

#endif
